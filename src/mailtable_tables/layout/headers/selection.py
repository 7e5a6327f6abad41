"""Selection of a grid's header rows, from the feed's options and columns or by detection."""

from collections.abc import Callable, Iterator, Sequence

from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_tables.column_names import get_normalized_headers, normalize_header
from mailtable_tables.errors import CandidateFix, InvalidFileError
from mailtable_tables.frames.chunks import Row
from mailtable_tables.layout.headers.detection import (
    find_expected_header,
    find_table_start,
    list_stacked_rows,
)
from mailtable_tables.layout.headers.lower_lines import (
    skip_units,
)
from mailtable_tables.layout.headers.names import Header, join_header_rows

# Yields the rows that have text, from a row number on.
RowReader = Callable[[int], Iterator[Row]]


def select_header(read_rows: RowReader, options: ReadOptions, columns: Sequence[Column]) -> Header:
    if options.header_row == "none":
        return Header([], 0)
    if options.header_row:
        numbers = options.header_row
        rows = [
            _read_row(read_rows, n) for n in ([numbers] if isinstance(numbers, int) else numbers)
        ]
        header = Header(rows, rows[-1].number)
    elif columns:
        header = _match_columns(read_rows, options, columns)
    else:
        from mailtable_tables.layout.headers.inference import infer_header

        return infer_header(list(read_rows(1)), options)
    if options.first_row:
        return header
    header = skip_units(header, read_rows(header.end_number + 1))
    if not columns and header.end_number == header.rows[-1].number:
        from mailtable_tables.layout.headers.inference import reject_continuation

        reject_continuation(header, read_rows(header.end_number + 1))
    return header


def _read_row(read_rows: RowReader, row_number: int) -> Row:
    row = next(read_rows(row_number), None)
    if row is None or row.number != row_number:
        message = f"header_row names row {row_number}, which is empty."
        raise InvalidFileError(
            "no_header", message, candidates=(CandidateFix({"header_row": None}),)
        )
    return row


def _match_columns(read_rows: RowReader, options: ReadOptions, columns: Sequence[Column]) -> Header:
    expected_headers = get_normalized_headers(columns)

    def count_matches(rows: Sequence[Row]) -> int:
        return len(expected_headers.intersection(map(normalize_header, join_header_rows(rows))))

    row = find_expected_header(read_rows(1), expected_headers, len(columns))
    if row and count_matches([row]) >= len(columns) and not options.first_row:
        following_rows = read_rows(row.number + 1)
        if not _has_merged_cells(row, following_rows):
            return Header([row], row.number)
    rows = list(read_rows(1))
    index = rows.index(row) if row else find_table_start(rows)
    stacked_rows = list_stacked_rows(rows, index, options)
    # The header may also have rows that detection alone would not join.
    choices = [rows[index : index + 1], stacked_rows]
    for start in range(max(0, index - 2), index + 1):
        choices += [rows[start:end] for end in range(index + 1, start + 4)]
    best = max(choices, key=count_matches)
    return Header(best, max(best[-1].number, stacked_rows[-1].number))


def _has_merged_cells(row: Row, following_rows: Iterator[Row]) -> bool:
    """Return whether the row below repeats a name of `row`, as a merged cell does."""
    following = next(following_rows, None)
    return following is not None and any(
        upper and upper == lower for upper, lower in zip(row.cells, following.cells, strict=False)
    )
