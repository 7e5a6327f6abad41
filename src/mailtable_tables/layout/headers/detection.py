"""Header detection. All functions take non-blank rows only."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from mailtable_contracts.read_options import ReadOptions
from mailtable_contracts.row_options import MAX_HEADER_ROWS
from mailtable_tables.column_names import normalize_header
from mailtable_tables.frames.chunks import Row
from mailtable_tables.layout.cell_patterns import (
    VALUE,
    classify_cell,
    find_heading_indexes,
    get_non_empty_indexes,
    is_value,
    is_word,
)

# The search ends after this many rows below the best header candidate.
_MAX_CANDIDATE_DISTANCE = 30
_MIN_DATED_RECORDS = 3
_COMPARED_ROW_COUNT = 6
_is_date_heading = re.compile(r"(?i)\s*(?:date|datum|day|month|year|period|time)\s*").fullmatch


def find_expected_header(
    rows: Iterable[Row], expected_headers: frozenset[str], column_count: int
) -> Row | None:
    """Return the first row with the most of `expected_headers`, if it has half of the columns."""
    best_row = None
    column_count = min(column_count, len(expected_headers))
    best_count = (column_count - 1) // 2
    for row in rows:
        match_count = len(expected_headers.intersection(map(normalize_header, row.cells)))
        if match_count > best_count:
            best_row, best_count = row, match_count
            if match_count >= column_count:
                break
    return best_row


def find_table_start(rows: Sequence[Row]) -> int:
    """Return the index of the first row that is not a title or export metadata."""
    widths = [1 if _is_comment(row.cells) else _count_non_empty(row.cells) for row in rows]
    has_equal_lengths = len(rows) > 1 and len(rows[0].cells) == len(rows[1].cells)
    if has_equal_lengths and widths[1] > 1 and rows[0].cells[0].startswith("# "):
        widths[0] = _count_non_empty(rows[0].cells)  # Not a comment: a header such as "# of items".
    start_index = 0
    for index in range(1, len(rows)):
        if index == start_index + 1 and _has_length_of_data(rows, index):
            widths[start_index] = 1
        if _is_below_summary(rows, start_index, index):
            widths[:index] = [1] * index
            start_index = index
            continue
        if widths[index] < 2 or widths[index] < max(widths[:index]):
            continue
        if _is_better_header(rows, widths, start_index, index):
            start_index = index
        elif index - start_index > _MAX_CANDIDATE_DISTANCE:
            break
    # A paged report repeats its header, and the table starts at the first.
    return next(index for index, row in enumerate(rows) if row.cells == rows[start_index].cells)


def _has_length_of_data(rows: Sequence[Row], index: int) -> bool:
    """Return whether `rows[index]` names the rows below it, and the row above is too long to."""
    above, cells = rows[index - 1].cells, rows[index].cells
    below = [row.cells for row in rows[index + 1 : index + 4]]
    return (
        any(above[len(cells) :])
        and {len(row) for row in below} == {len(cells)}
        and not any(map(is_value, cells))
        and all(find_heading_indexes(cells, row) for row in below)
    )


def _is_better_header(
    rows: Sequence[Row], widths: Sequence[int], start_index: int, index: int
) -> bool:
    """Return whether `rows[index]` is a better header than any of `rows[start_index:index]`."""
    cells, width = rows[index].cells, widths[index]
    above = [row.cells for row in rows[start_index:index]]
    below = [row.cells for row in rows[index + 1 : index + 4]]
    max_width_above = max(widths[start_index:index])
    follows_blank_row = rows[index].number - rows[index - 1].number > 1
    if max_width_above == 1:
        if not follows_blank_row and not any(_count_non_empty(row) > 1 for row in below):
            return False
        is_above_values = bool(below) and all(find_heading_indexes(cells, row) for row in below)
        if follows_blank_row and is_above_values and not any(map(is_value, cells)):
            return True
        # One name above the second of two columns is a header whose first cell is blank.
        return width > 2 or get_non_empty_indexes(above[0])[0] <= get_non_empty_indexes(cells)[0]
    if not is_header(cells):
        return False
    if all(_is_metadata_row(row) for row in above):
        return True
    has_values_below = any(find_heading_indexes(cells, row) for row in below)
    if width == max_width_above:
        is_below_table = _is_table(above, max_width_above)
        return follows_blank_row and has_values_below and not is_below_table and len(above) < 20
    last_index = get_non_empty_indexes(cells)[-1]
    extends_further = all(get_non_empty_indexes(row)[-1] < last_index for row in above)
    # Key-value pairs such as "Account, 1234" have no header. Other rows that have one are a table.
    has_header_above = len(above) > 1 and find_heading_indexes(above[0], above[1])
    if has_header_above and (max_width_above > 2 or is_value(above[1][0]) or not extends_further):
        return False
    if follows_blank_row:
        return extends_further or has_values_below
    return has_values_below or (extends_further and max_width_above * 2 <= width)


def _is_below_summary(rows: Sequence[Row], start_index: int, index: int) -> bool:
    """Return whether `rows[index]` names dated records, below a table of one record.

    A statement may start with such a table, of the account and its balance.
    """
    if index != start_index + 2 or rows[index].number - rows[index - 1].number == 1:
        return False
    names, summary, header, *below = (row.cells for row in rows[start_index : index + 4])
    return (
        len(below) == _MIN_DATED_RECORDS
        and bool(find_heading_indexes(names, summary))
        and _count_non_empty(header) > 1
        and not any(map(is_value, header))
        and len(set(names) & set(header) - {""}) < 2
        and all(len(cells) == len(header) and VALUE in map(classify_cell, cells) for cells in below)
    )


def _is_table(rows: Sequence[Sequence[str]], max_width: int) -> bool:
    """Return whether `rows` form a table of their own instead of a preamble."""
    first_row, *other_rows = rows
    if is_header(first_row) and (not other_rows or max_width > 2 or len(rows) > 8):
        return True
    return bool(other_rows) and all(find_heading_indexes(first_row, row) for row in other_rows)


def _count_non_empty(cells: Sequence[str]) -> int:
    return len(get_non_empty_indexes(cells))


def _is_comment(cells: Sequence[str]) -> bool:
    """Return whether the row is a `# comment`, or only has `key=value` settings."""
    if cells[0].startswith("# "):
        return True
    return "=" in cells[0][1:] and all("=" in cell[1:] for cell in cells if cell)


def _is_metadata_row(cells: Sequence[str]) -> bool:
    """Return whether the row is a title, a `# comment` or a `Label:, value` pair."""
    indexes = get_non_empty_indexes(cells)
    label = cells[indexes[0]].strip()
    is_pair = len(indexes) == 2 and label.endswith(":")
    return len(indexes) == 1 or _is_comment(cells) or is_pair


def is_header(cells: Sequence[str]) -> bool:
    """Return whether `cells` are names, optionally followed by periods: Country, 2024, 2025."""
    values = [cell.strip() for cell in cells if is_value(cell)]
    if not values:
        return True
    if len(values) < 2 or len(set(values)) < len(values):
        return False
    if all(re.fullmatch(r"(19|20)\d\d([-/]\d\d){0,2}", value) for value in values):
        trailing_cells = [cell for cell in cells if cell][-len(values) :]
        return all(map(is_value, trailing_cells)) and sorted(values) in (values, values[::-1])
    if len(values) < 3 or is_value(cells[0]) or not all(map(str.isdecimal, values)):
        return False
    return all(int(right) - int(left) == 1 for left, right in pairwise(values))


def is_data_row(cells: Sequence[str], rows_below: Sequence[Row]) -> bool:
    """Return whether a table's first row resembles `rows_below`, so that there is no header."""
    if is_header(cells):
        return False
    value_indexes = [index for index, cell in enumerate(cells) if is_value(cell)]
    compared_rows = [row.cells for row in rows_below[:_MAX_CANDIDATE_DISTANCE]]
    indexes = {index for row in compared_rows[:5] for index in find_heading_indexes(cells, row)}
    # A word is no name if its column mixes values and words, as one of part numbers does.
    records = [
        row
        for row in compared_rows
        if len(row) == len(cells) and all(is_value(row[index]) for index in value_indexes)
    ]
    return all(any(is_word(row[index]) for row in records) for index in indexes)


def describe_header_ambiguity(rows: Sequence[Row], index: int) -> str | None:
    """Return what `rows[index]` may be instead of the header, if it has another reading."""
    if not 0 < index < len(rows) - 1:
        return None
    above, header, below = rows[index - 1 : index + 2]
    header_indexes = set(get_non_empty_indexes(header.cells))
    data_indexes = set(get_non_empty_indexes(below.cells))
    named_only_above = (set(get_non_empty_indexes(above.cells)) & data_indexes) - header_indexes
    is_adjacent = above.number == header.number - 1
    if is_adjacent and len(named_only_above) > 1 and not _is_metadata_row(above.cells):
        return "only its last line, because some columns are named above it"
    if len(header_indexes) == len(data_indexes) == 2 and _is_metadata_row(below.cells):
        return "a label and its value, like the next row"
    return None


def list_stacked_rows(rows: list[Row], index: int, options: ReadOptions) -> list[Row]:
    """Return `rows[index]` and the adjacent rows that plainly belong to the same header."""

    def is_stacked_row(lower_index: int) -> bool:
        if options.first_row and rows[lower_index].number >= options.first_row:
            return False
        rows_below = rows[lower_index + 1 : lower_index + 1 + _COMPARED_ROW_COUNT]
        return _is_header_continuation(rows[lower_index - 1], rows[lower_index], rows_below)

    start, end = index, index + 1
    while start > 0 and end - start < MAX_HEADER_ROWS and is_stacked_row(start):
        start -= 1
    while end < len(rows) and end - start < MAX_HEADER_ROWS and is_stacked_row(end):
        end += 1
    return rows[start:end]


def _is_header_continuation(upper: Row, lower: Row, rows_below: Sequence[Row]) -> bool:
    """Return whether two rows are plainly lines of one header."""
    if lower.number != upper.number + 1 or len(upper.cells) != len(lower.cells):
        return False
    if not (is_header(upper.cells) and is_header(lower.cells)) or _is_metadata_row(upper.cells):
        return False
    pairs = [(a.strip(), b.strip()) for a, b in zip(upper.cells, lower.cells, strict=True)]
    first_upper, first_lower = next(pair for pair in pairs if any(pair))
    if first_upper == first_lower and pairs != [(a, a) for a, _ in pairs]:  # Merged down.
        merged_count = sum(bool(a) and a == b for a, b in pairs)
        has_group_name = any(b and not a for a, b in pairs)
        return has_group_name or merged_count * 2 > _count_non_empty(lower.cells)
    # Each line names columns that the other does not, and the lower one is above numbers.
    names = [b for _, b in pairs if b]
    is_incomplete = any(a and not b for a, b in pairs) or len(set(names)) < len(names)
    spans_columns = any(left[0] and left[1] and b and not a for left, (a, b) in pairwise(pairs))
    is_above_values = any(
        len(find_heading_indexes(lower.cells, row.cells)) > 1 for row in rows_below
    )
    return is_incomplete and spans_columns and is_above_values


def find_date_heading(rows: Sequence[Row], index: int) -> int:
    """Return the index of a row such as `Date, Price` below `rows[index]`, if dates follow it."""
    if _is_date_heading(rows[index].cells[0]):
        return index
    for lower_index in range(index + 1, min(index + 4, len(rows) - 1)):
        cells, below = rows[lower_index].cells, rows[lower_index + 1].cells
        if any(map(is_value, cells)):
            break
        is_complete = _count_non_empty(cells) >= _count_non_empty(rows[index].cells)
        if is_complete and _is_date_heading(cells[0]) and is_value(below[0]):
            return lower_index
    return index
