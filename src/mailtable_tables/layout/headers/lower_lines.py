"""The rows between a header and the data: units, more names and descriptions."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from mailtable_tables.frames.chunks import Row
from mailtable_tables.layout.cell_patterns import (
    VALUE,
    classify_cell,
    get_non_empty_indexes,
    is_value,
    is_word,
)
from mailtable_tables.layout.headers.names import Header

_is_bracketed = re.compile(r"\s*(?:\[[^]]*\]|\([^)]*\))\s*").fullmatch
# Also with a quarter or a month: 2026 Q1.
_is_year = re.compile(r"(?:1[6-9]|20)\d\d(?:[ -]\w{2,3})?").fullmatch
_UNIT_SYMBOLS = tuple("$€£¥%")
_COMPARED_ROW_COUNT = 6
_MAX_NAME_LINES = 4
# A record may have a few different words, such as `closed` and `withheld`, instead of numbers.
_MIN_DISTINCT_NAMES = 3
_MIN_DESCRIPTION_WORDS = 6


class _TextLine(NamedTuple):
    """A row without values, compared with the records below it."""

    # The words and symbols that are above columns of values, and in no record.
    names: list[str]
    # Whether the row has a word of its own in another column, as a record would.
    has_label: bool
    record_count: int


def skip_units(header: Header, rows_below: Iterator[Row]) -> Header:
    first_row = next(rows_below, None)
    if first_row is None:
        return header
    if has_bracketed_units(first_row.cells):
        second_row = next(rows_below, None)
        is_units = not (second_row and has_bracketed_units(second_row.cells))
    else:
        is_units = not first_row.cells[0].strip() and _is_units_row(
            [first_row, *islice(rows_below, _COMPARED_ROW_COUNT)]
        )
    return Header(header.rows, first_row.number) if is_units else header


def has_bracketed_units(cells: Sequence[str]) -> bool:
    """Return whether a row has only cells like `[kWh]`, not `(1.50)`, besides a first one."""
    texts = list(filter(str.strip, cells))
    has_units = any(map(str.strip, cells[1:]))
    return has_units and all(_is_bracketed(text) and not is_value(text) for text in texts)


def _compare_with_records(
    rows_below: Sequence[Row], header_cells: Sequence[str] = ()
) -> list[_TextLine]:
    """Describe each of the first of `rows_below` that have no value."""
    text_rows = list(takewhile(lambda row: not any(map(is_value, row.cells)), rows_below))
    lines = []
    for row in text_rows[:_MAX_NAME_LINES]:
        cells = [cell.strip() for cell in row.cells]
        records = [each.cells for each in rows_below[len(text_rows) :]]
        records = [record for record in records if len(record) == len(cells)]
        recurring_cells = {cell.strip() for record in records for cell in record}
        names, has_label = [], False
        for index in get_non_empty_indexes(cells):
            cell, column = cells[index], [record[index] for record in records]
            if sum(map(is_value, column)) <= 2 * sum(map(is_word, column)):
                has_label |= is_word(cell) and row.cells[index] not in header_cells[index:][:1]
            elif cell in _UNIT_SYMBOLS or is_word(cell):
                names += [] if cell in recurring_cells else [cell]
        lines.append(_TextLine(names, has_label, len(records)))
    return lines


def _is_units_row(rows_below: Sequence[Row]) -> bool:
    """Return whether the first row alone has no first cell, and has only words above values."""
    row, *others = rows_below
    records = [other.cells for other in others if len(other.cells) == len(row.cells)]
    if len(records) < 2 or not all(cells[0].strip() for cells in records):
        return False
    lines = _compare_with_records(rows_below)
    return bool(lines) and len(lines[0].names) == len(get_non_empty_indexes(row.cells))


def count_name_lines(header: Row, rows_below: Sequence[Row]) -> int:
    """Count the first of `rows_below` that have words where records have values, and are none."""

    def is_name_line(line: _TextLine) -> bool:
        has_many_names = len(set(line.names)) >= _MIN_DISTINCT_NAMES
        is_plain = has_many_names or not line.has_label
        return len(line.names) > 1 and line.record_count > 1 and is_plain

    return len(list(takewhile(is_name_line, _compare_with_records(rows_below, header.cells))))


def find_header_continuation_end(rows_below: Sequence[Row]) -> int | None:
    """If the header may continue with units or more names, return the number of its last row."""
    lines = _compare_with_records(rows_below)
    if not lines:
        return None
    line, width = lines[0], len(rows_below[0].cells)
    if line.record_count < 2 or len(lines) > 1:  # Weaker evidence, so more columns must agree.
        min_name_count = 3
    else:
        # With one column of values, a title such as `Unit, Percent` is as wide as the header.
        is_only_word = width == 2 and line.record_count > 2
        min_name_count = 1 if is_only_word or (width > 1 and not line.has_label) else 2
    has_names = len(line.names) >= min_name_count
    first_indexes = get_non_empty_indexes(rows_below[-1].cells)[:1]
    is_heading = get_non_empty_indexes(rows_below[0].cells) == first_indexes
    return rows_below[len(lines) - 1].number if has_names and not is_heading else None


def has_descriptions(row: Row) -> bool:
    """Return whether most cells of `row` are sentences, which are too long for names."""
    word_counts = [len(cell.split()) for cell in row.cells if cell.strip()]
    return sum(word_counts) >= _MIN_DESCRIPTION_WORDS * len(word_counts)


def find_description_end(rows_below: Sequence[Row]) -> int | None:
    """If labelled rows stand between the header and a column of dates, return the last's number."""
    undated_rows = list(
        takewhile(lambda row: is_word(row.cells[0]) and not _is_year(row.cells[0]), rows_below)
    )
    first_cells = [row.cells[0].strip() for row in rows_below[len(undated_rows) :][:4]]
    has_dates = len(first_cells) > 2 and all(
        classify_cell(cell) is VALUE or _is_year(cell) for cell in first_cells
    )
    # A row with nothing but a first cell is a heading.
    has_details = len(undated_rows) > 1 and any(any(row.cells[1:]) for row in undated_rows)
    if has_dates and has_details and not any(map(is_value, undated_rows[-1].cells)):
        return undated_rows[-1].number
    return None


def is_description(rows: Sequence[Row]) -> bool:
    """Return whether several of `rows`, from the first on, have words instead of values."""
    has_words = [
        any(map(is_word, row.cells[1:])) and not any(map(is_value, row.cells)) for row in rows
    ]
    is_first_record = any(map(is_value, rows[0].cells))
    return not is_first_record and sum(has_words) > 1
