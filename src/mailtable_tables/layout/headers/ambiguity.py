"""Signs that a detected header, or the lack of one, does not describe the table."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from mailtable_contracts.row_options import MAX_HEADER_ROWS
from mailtable_tables.errors import CandidateFix, InvalidFileError
from mailtable_tables.frames.chunks import Row
from mailtable_tables.layout.cell_patterns import (
    NUMBER,
    classify_cell,
    find_heading_indexes,
    get_non_empty_indexes,
    is_value,
    is_word,
)
from mailtable_tables.layout.headers.names import count_indistinct_names, join_header_rows
from mailtable_tables.layout.refusals import describe_row
from mailtable_tables.layout.roles.sparse_records import has_same_format, is_phrase

_COMPARED_ROW_COUNT = 30
# The leading rows of a table without a header that are tested for being one.
_HEADER_CANDIDATE_COUNT = 5
# A header's lines may have one blank row between them.
_MAX_LINE_DISTANCE = 2
_MIN_NUMBERED_COLUMNS = 4
_MIN_LENGTH_DIFFERENCE = 4
_MIN_RECORDS = 3
_MIN_SORTED_ROWS = 10
# Accents and case make some pairs of a sorted list appear out of order.
_MIN_SORTED_SHARE = 0.9
_is_plain_number = re.compile(r"(?i)-?\d+(?:\.\d+)?(?:e[-+]?\d+)?").fullmatch


def complete_header(header_rows: list[Row], rows: Sequence[Row], end_number: int) -> list[Row]:
    """Return `header_rows`, with the lines above if only they tell the columns apart.

    Raise InvalidFileError if names are missing or repeated, and another row may have them.
    """
    names = [name.strip() for name in join_header_rows(header_rows)]
    numbers = [row.number for row in header_rows]
    rows_below = [row for row in rows if row.number > end_number][:_COMPARED_ROW_COUNT]
    used_indexes = sorted(
        {index for row in rows_below for index in get_non_empty_indexes(row.cells[: len(names)])}
    )
    indistinct_count = count_indistinct_names(header_rows, used_indexes)
    if not indistinct_count:
        return header_rows
    upper_rows = _list_upper_lines(rows, header_rows[0], used_indexes[0])
    joined_rows = header_rows
    for line in upper_rows[::-1][: MAX_HEADER_ROWS - len(header_rows)]:
        joined_rows = [line, *joined_rows]
        # A single cell, such as a unit, may be above a single unnamed column by chance.
        has_evidence = indistinct_count > 1 or len(get_non_empty_indexes(line.cells)) > 1
        if has_evidence and not count_indistinct_names(joined_rows, used_indexes):
            return joined_rows
    if sum(not names[index] for index in used_indexes) > max(1, len(used_indexes) / 2):
        widest = max(rows_below, key=lambda row: sum(map(is_word, row.cells)))
        choices = [[widest.number], [*numbers, rows_below[0].number], numbers]
        reading = "may be the header, or may be a title, because most columns have no name in it"
        raise _build_error(header_rows[0], reading, _list_header_keys(choices))
    if count_indistinct_names(joined_rows, used_indexes) >= indistinct_count:
        return header_rows
    choices = [[row.number for row in joined_rows], numbers]
    reading = (
        f"may start the header, or the header may include row {upper_rows[-1].number}, because "
        "some names are missing or repeated"
    )
    raise _build_error(header_rows[0], reading, _list_header_keys(choices))


def reject_side_table(header_rows: Sequence[Row], rows_below: Sequence[Row]) -> None:
    """Raise InvalidFileError if the columns beyond an empty one may be another table."""
    names = join_header_rows(header_rows)
    if all(map(str.strip, names)):
        return
    row_indexes = [get_non_empty_indexes(row.cells[: len(names)]) for row in rows_below]
    indexes = sorted(set().union(*row_indexes))
    for left, right in pairwise(indexes):
        if all(map(str.strip, names[left + 1 : right])):
            continue
        # A note has one cell, so a side ends with its last row that has several.
        left_length = right_length = 0
        for position, filled in enumerate(row_indexes, 1):
            left_count = bisect_left(filled, right)
            left_length = position if left_count > 1 else left_length
            right_length = position if len(filled) - left_count > 1 else right_length
        shorter, longer = sorted((left_length, right_length))
        ends_apart = longer - shorter >= max(_MIN_LENGTH_DIFFERENCE, longer // 4)
        repeats_first_name = is_word(names[right]) and names[right] == names[indexes[0]]
        if shorter and (ends_apart or repeats_first_name):
            evidence = "have a different number of rows" if ends_apart else "repeat the first name"
            reading = (
                f"may name one table, or the fields from {right + 1} on may be another, because "
                f"they follow an empty column and {evidence}. To load only "
                "one table, list only its columns in the feed"
            )
            keys = _list_header_keys([[row.number for row in header_rows]])
            raise _build_error(header_rows[0], reading, keys)


def reject_possible_header(rows: Sequence[Row], start_index: int) -> None:
    """Raise InvalidFileError if the data from `start_index` on may have a header."""
    first_row, *rows_below = rows[start_index : start_index + _COMPARED_ROW_COUNT]
    width = len(get_non_empty_indexes(first_row.cells))
    lines_above = [
        row
        for row in rows[:start_index]
        if len(row.cells) == len(first_row.cells)
        and sum(map(is_word, row.cells)) * 2 > max(2, width)
    ]
    headers = [
        row
        for index, row in enumerate(rows_below[:_HEADER_CANDIDATE_COUNT])
        if _is_above_values(row, rows_below[index + 1 :])
    ]
    if _has_column_labels(first_row, rows_below):
        headers.append(first_row)
    if header := next(iter(headers + lines_above[::-1]), None):
        keys: list[dict[str, object]] = [
            {"header_row": header.number},
            {"header_row": "none", "first_row": first_row.number},
        ]
        raise _build_error(header, "may be the header, or the table may have none", keys)


def reject_possible_record(header: Row, rows_below: Sequence[Row]) -> None:
    """Raise InvalidFileError if `header` is above no values, and resembles the rows below it."""
    records = [row.cells for row in rows_below if len(row.cells) == len(header.cells)]
    records = [cells for cells in records if cells != header.cells][:_COMPARED_ROW_COUNT]
    if len(records) < _MIN_RECORDS or any(find_heading_indexes(header.cells, r) for r in records):
        return
    has_similar_cell = False
    for name, *column in zip(header.cells, *records, strict=True):
        cells = list(filter(None, column))
        if not (name and cells):
            continue
        if is_phrase(name) and not any(map(is_phrase, cells)):  # A name above ids or addresses.
            return
        has_format = not is_phrase(name) and all(has_same_format(name, cell) for cell in cells)
        has_similar_cell |= is_word(name) and (has_format or cells.count(name) > 1)
    if has_similar_cell or _is_first_in_order(header.cells[0], [cells[0] for cells in records]):
        reading = "may be the header, or may be data, because it resembles the rows below"
        raise _build_error(header, reading, [{"header_row": header.number}, {"header_row": "none"}])


def _is_first_in_order(name: str, cells: Sequence[str]) -> bool:
    """Return whether `cells` are sorted, and `name` comes shortly before them."""
    keys = [cell.casefold() for cell in (name, *cells)]
    if len(cells) < _MIN_SORTED_ROWS or keys[0][:1] != keys[1][:1]:
        return False
    ordered_count = sum(a < b for a, b in pairwise(keys))
    return keys[0] < keys[1] < keys[2] and ordered_count >= _MIN_SORTED_SHARE * len(cells)


def reject_spaced_numbers(rows: Sequence[Row]) -> None:
    """Raise InvalidFileError if the only column has several numbers in each cell."""
    lines = [row.cells[0].split() if len(row.cells) == 1 else [] for row in rows[1:]]
    if len(lines) < 2 or len(set(map(len, lines))) > 1 or len(lines[0]) < 2:
        return
    if all(classify_cell(row.cells[0].strip()) is NUMBER for row in rows[1:]):  # 1 234.50
        return
    words = [word for line in lines for word in line]
    if all(map(_is_plain_number, words)) and any("." in word for word in words):
        reading = "may be one cell, or the numbers may be columns that spaces separate"
        keys: list[dict[str, object]] = [{"delimiter": "space"}, {"header_row": "none"}]
        raise _build_error(rows[1], reading, keys)


def _list_upper_lines(rows: Sequence[Row], header: Row, first_index: int) -> list[Row]:
    """Return the rows above `header` that may name groups of columns, top first."""
    lines = [header]
    for row in reversed([row for row in rows if row.number < header.number]):
        indexes = get_non_empty_indexes(row.cells)
        label_count = sum(index > first_index for index in indexes)
        # A title or a key is in the first column, unless that is a name that is merged down.
        has_key = indexes[0] <= first_index and row.cells[indexes[0]] not in header.cells
        if row.number == lines[0].number - 1:
            is_line = label_count > int(has_key)
        else:
            is_near = lines[0].number - row.number <= _MAX_LINE_DISTANCE
            is_line = is_near and label_count > 1 and not has_key
        if not is_line or any(cell.rstrip().endswith(":") for cell in row.cells):
            break
        lines.insert(0, row)
    return lines[:-1]


def _is_above_values(row: Row, rows_below: Sequence[Row]) -> bool:
    """Return whether `row` has words in several columns that have values in most rows below."""
    counts = Counter(
        i for other in rows_below for i in find_heading_indexes(row.cells, other.cells)
    )
    heading_count = sum(count * 2 > len(rows_below) for count in counts.values())
    return heading_count > max(1, sum(map(is_value, row.cells)))


def _has_column_labels(row: Row, rows_below: Sequence[Row]) -> bool:
    """Return whether `row` numbers the columns, or is the only one without a row label."""
    cells = [cell.strip() for cell in row.cells]
    if len(cells) >= _MIN_NUMBERED_COLUMNS and cells[0] in ("0", "1"):
        is_numbered = all(map(str.isdecimal, cells)) and max(map(len, cells)) < 6
        if is_numbered and all(int(b) - int(a) == 1 for a, b in pairwise(cells)):
            return any(is_word(cell) for other in rows_below for cell in other.cells)
    has_labels_below = len(rows_below) > 1 and all(other.cells[0].strip() for other in rows_below)
    return has_labels_below and not cells[0] and len(set(cells)) == len(cells)


def _list_header_keys(choices: Sequence[list[int]]) -> list[dict[str, object]]:
    return [{"header_row": numbers if len(numbers) > 1 else numbers[0]} for numbers in choices]


def _build_error(row: Row, reading: str, keys: Sequence[dict[str, object]]) -> InvalidFileError:
    message = f"{describe_row(row.number, row.cells)} {reading}."
    return InvalidFileError(
        "no_header", message, row.number, candidates=tuple(map(CandidateFix, keys))
    )
