"""Detection of the header of a file for which no feed lists the columns."""

from collections.abc import Iterable, Sequence
from itertools import islice

from mailtable_contracts.read_options import ReadOptions
from mailtable_contracts.row_options import MAX_HEADER_ROWS
from mailtable_tables.errors import CandidateFix, InvalidFileError
from mailtable_tables.frames.chunks import Row
from mailtable_tables.layout.cell_patterns import get_non_empty_indexes
from mailtable_tables.layout.headers.ambiguity import (
    complete_header,
    reject_possible_header,
    reject_possible_record,
    reject_side_table,
    reject_spaced_numbers,
)
from mailtable_tables.layout.headers.detection import (
    describe_header_ambiguity,
    find_date_heading,
    find_table_start,
    is_data_row,
    is_header,
    list_stacked_rows,
)
from mailtable_tables.layout.headers.lower_lines import (
    count_name_lines,
    find_description_end,
    find_header_continuation_end,
    has_bracketed_units,
    has_descriptions,
    is_description,
    skip_units,
)
from mailtable_tables.layout.headers.names import Header, count_indistinct_names
from mailtable_tables.layout.headers.value_labels import are_column_numbers, mask_value_labels
from mailtable_tables.layout.refusals import describe_row

_COMPARED_ROW_COUNT = 6
# Up to 20 rows, such as a unit and an id, describe the columns of a time series.
_LOWER_ROWS = 21 + _COMPARED_ROW_COUNT
_MAX_UNIT_WORDS = 2


def infer_header(rows: list[Row], options: ReadOptions) -> Header:
    if not options.delimiter:
        reject_spaced_numbers(rows)
    masked_rows = mask_value_labels(rows)
    header = _detect_header(rows, masked_rows, options)
    if not header.rows:
        return header
    if not options.first_row:
        header = _extend_header(header, rows, masked_rows)
    header_rows = complete_header(header.rows, rows, header.end_number)
    needs_options = header.needs_options or header_rows != header.rows
    if not options.first_row:
        reject_continuation(header, rows)
    rows_below = [row for row in rows if row.number > header.end_number]
    reject_side_table(header_rows, rows_below)
    reject_possible_record(header_rows[-1], rows_below)
    return Header(header_rows, header.end_number, needs_options)


def _list_rows_below(rows: Iterable[Row], header: Header) -> list[Row]:
    return list(islice((row for row in rows if row.number > header.end_number), _LOWER_ROWS))


def _extend_header(header: Header, rows: Sequence[Row], masked_rows: Sequence[Row]) -> Header:
    """Return `header` with the rows that are between it and the first record."""
    rows_below = _list_rows_below(rows, header)
    masked_below = _list_rows_below(masked_rows, header)
    line_count = count_name_lines(header.rows[-1], masked_below)
    description_end = find_description_end(rows_below) or 0
    description = [row for row in rows_below if row.number <= description_end]
    if len(description) > line_count and is_description(description):
        return Header(header.rows, description_end, needs_options=True)
    after_units = skip_units(header, iter(masked_below))
    if line_count < 2 and after_units != header:
        line, end_number = rows_below[0], after_units.end_number
        is_masked = line != masked_below[0]
        has_names = _has_names(line, header.rows) and not has_bracketed_units(line.cells)
        if is_masked and _are_numbered_columns(rows_below):
            return Header(header.rows, end_number, needs_options=True)
        lines = [line] if has_names or is_masked else []
        return Header([*header.rows, *lines], end_number, needs_options=is_masked)
    if not line_count:
        return header
    lines = [
        line
        for index, line in enumerate(rows_below[:line_count])
        if not (has_descriptions(line) or _are_numbered_columns(rows_below[index:]))
    ]
    # A row with values that label no column is an export detail.
    details = [row for row in masked_rows if row in header.rows and not is_header(row.cells)]
    upper_rows = [row for row in header.rows if not (lines and row in details)]
    header_rows = [*upper_rows, *lines][-MAX_HEADER_ROWS:]
    return Header(header_rows, rows_below[line_count - 1].number, needs_options=True)


def _are_numbered_columns(rows: Sequence[Row]) -> bool:
    first, *others = (row.cells for row in rows)
    return are_column_numbers(first, [cells for cells in others if len(cells) == len(first)])


def _has_names(row: Row, header_rows: Sequence[Row]) -> bool:
    """Return whether `row` has more than units: phrases, or all that tells its columns apart."""
    has_phrase = any(len(cell.split()) > _MAX_UNIT_WORDS for cell in row.cells)
    indexes = [0, *get_non_empty_indexes(row.cells)]
    return has_phrase or count_indistinct_names(header_rows, indexes) > 0


def _detect_header(rows: list[Row], masked_rows: list[Row], options: ReadOptions) -> Header:
    index = find_date_heading(masked_rows, find_table_start(masked_rows))
    row = rows[index]
    if is_data_row(masked_rows[index].cells, rows[index + 1 :]):
        reject_possible_header(rows, index)
        return Header([], row.number - 1)
    numbers = {each.number for each in list_stacked_rows(masked_rows, index, options)}
    if len(numbers) == 1 and (reading := describe_header_ambiguity(masked_rows, index)):
        above = rows[index - 1].number
        values = [[above, row.number], row.number, above, "none"]
        message = f"{describe_row(row.number, row.cells)} may be the header, or {reading}."
        candidates = tuple(CandidateFix({"header_row": value}) for value in values)
        raise InvalidFileError("no_header", message, row.number, candidates=candidates)
    return Header([each for each in rows if each.number in numbers], max(numbers))


def reject_continuation(header: Header, rows: Iterable[Row]) -> None:
    """Raise InvalidFileError if the first of `rows` below `header` may not be data."""
    rows_below = _list_rows_below(rows, header)
    last_number = find_description_end(rows_below) or find_header_continuation_end(
        rows_below[: 1 + _COMPARED_ROW_COUNT]
    )
    if last_number is None:
        return
    row = rows_below[0]
    numbers = [each.number for each in (*header.rows, *rows_below) if each.number <= last_number]
    message = (
        f"{describe_row(row.number, row.cells)} may be data, or may be units or another line of "
        "the header."
    )
    candidates = (
        CandidateFix({"header_row": numbers}),
        CandidateFix({"first_row": last_number + 1}),
        CandidateFix({"header_row": last_number}),
        CandidateFix({"first_row": row.number}),
    )
    raise InvalidFileError("second_header", message, row.number, candidates=candidates)
