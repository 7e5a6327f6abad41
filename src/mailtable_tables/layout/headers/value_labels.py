"""Values that label columns, such as years, dates, age ranges and column numbers."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from itertools import pairwise

from mailtable_tables.frames.chunks import Row
from mailtable_tables.layout.cell_patterns import (
    NUMBER,
    VALUE,
    classify_cell,
    get_non_empty_indexes,
    is_value,
    is_word,
)

_SEARCHED_ROW_COUNT = 30
_COMPARED_ROW_COUNT = 12
_MIN_COMPARED_ROWS = 2
# The search ends after this many consecutive records.
_MAX_RECORD_COUNT = 3
_MIN_NUMBERED_COLUMNS = 3
_is_year = re.compile(r"19[5-9]\d|20[0-4]\d").fullmatch
_is_scale = re.compile(r"[$€£¥]? ?'?000").fullmatch
_is_number_spelling = re.compile(r"(?i)[-+]?[\d,]*\.?\d*(?:e[-+]?\d+)?").fullmatch
_match_column_number = re.compile(r"\(?(\d{1,3})\)?").fullmatch


class _Format(Enum):
    YEAR = auto()
    # A date, or a range such as 15-64.
    PERIOD = auto()
    PERCENTAGE = auto()
    # Such as £000.
    SCALE = auto()


def mask_value_labels(rows: Sequence[Row]) -> list[Row]:
    """Return `rows` with a letter before each value that labels a column, to make it a word."""
    masked_rows = list(rows)
    record_count = 0
    for index, row in enumerate(rows[:_SEARCHED_ROW_COUNT]):
        rows_below = [other.cells for other in rows[index + 1 : index + 1 + _COMPARED_ROW_COUNT]]
        above = masked_rows[index - 1].cells if index else []
        if has_value_labels(row.cells, rows_below) and not _can_be_record(row.cells, above):
            cells = [f"x{cell.strip()}" if is_value(cell) else cell for cell in row.cells]
            masked_rows[index] = Row(row.number, cells)
            continue
        is_record = sum(map(is_value, row.cells)) > 1 or len(row.cells) == 2
        record_count = record_count + 1 if is_record and any(map(is_value, row.cells)) else 0
        if record_count == _MAX_RECORD_COUNT:
            break
    return masked_rows


def has_value_labels(cells: Sequence[str], records: Sequence[Sequence[str]]) -> bool:
    """Return whether `cells` has values, and each labels its column in `records`."""
    values = {index: cell.strip() for index, cell in enumerate(cells) if is_value(cell)}
    records = [record for record in records if len(record) == len(cells)]
    if not values or len(records) < _MIN_COMPARED_ROWS:
        return False
    if are_column_numbers(cells, records):
        return True
    if not all(_is_label(cell, [record[i] for record in records]) for i, cell in values.items()):
        return False
    # A pair such as `Date, 31/03/2026` above a wider table is an export detail.
    width = max(len(get_non_empty_indexes(record)) for record in records)
    return set(values.values()) != {"2000"} and len(get_non_empty_indexes(cells)) * 2 > width


def are_column_numbers(cells: Sequence[str], records: Sequence[Sequence[str]]) -> bool:
    """Return whether `cells` count up from 0, 1 or 2, where a record would have a word."""
    indexes = get_non_empty_indexes(cells)
    # The columns of row labels may have letters instead.
    indexes = [i for i in indexes if not (len(cells[i]) == 1 and cells[i].isalpha() and i < 2)]
    matches = [_match_column_number(cells[index].strip()) for index in indexes]
    numbers = [int(match[1]) for match in matches if match]
    if len(numbers) < max(len(indexes), _MIN_NUMBERED_COLUMNS) or numbers[0] > 2:
        return False
    if any(right - left != 1 for left, right in pairwise(numbers)):
        return False
    return any(
        all(is_word(record[index]) and len(record[index]) > 1 for record in records[:3])
        for index in range(indexes[-1] + 1)
    )


def _can_be_record(cells: Sequence[str], above: Sequence[str]) -> bool:
    """Return whether a row with its own text is below a full header, as `Rent, 2000, 2040` is."""
    if len(get_non_empty_indexes(above)) < len(get_non_empty_indexes(cells)):
        return False
    pairs = zip(cells, above, strict=False)
    return any(is_word(cell) and len(cell) > 1 and cell != upper for cell, upper in pairs)


def _is_label(cell: str, column: Sequence[str]) -> bool:
    """Return whether `cell` has a format that the numbers in `column` do not have."""
    cell_format = _get_format(cell)
    if cell_format is None:
        return False
    texts = [text.strip() for text in column]
    numbers = [text for text in texts if classify_cell(text) is NUMBER]
    formats = list(map(_get_format, texts))
    # A tenth of a column of counts may look like years.
    max_count = len(numbers) // 10 if cell_format is _Format.YEAR else 0
    has_numbers = len(numbers) > sum(map(is_word, texts))
    return has_numbers and formats.count(cell_format) <= max_count


def _get_format(cell: str) -> _Format | None:
    if _is_year(cell):
        return _Format.YEAR
    if _is_scale(cell):
        return _Format.SCALE
    kind = classify_cell(cell)
    if kind is VALUE and not _is_number_spelling(cell):
        return _Format.PERIOD
    return _Format.PERCENTAGE if kind is NUMBER and cell.endswith("%") else None
