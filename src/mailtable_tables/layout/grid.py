"""Extraction of a table from a grid of cells, such as a sheet or a CSV file."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import islice, takewhile, tee
from typing import Any

from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_tables import limits
from mailtable_tables.column_names import deduplicate_headers
from mailtable_tables.errors import HeaderError, InvalidFileError
from mailtable_tables.frames.cells import format_cell
from mailtable_tables.frames.chunks import Chunk, Row, ValueChunk
from mailtable_tables.layout.cell_patterns import (
    TOTAL_OF,
    get_non_empty_indexes,
    is_rule_line,
    normalize_title,
)
from mailtable_tables.layout.headers.names import Header, join_header_rows
from mailtable_tables.layout.headers.selection import select_header
from mailtable_tables.row_account import Role
from mailtable_tables.table import ColumnLayout, Table

_AGGREGATE_LABEL = rf"{TOTAL_OF}|^\s*\*+\s*$"
_CELLS_PER_CHUNK = 500_000
# The number of rows below the header that determine the column layout.
_SAMPLE_ROW_COUNT = 6


@dataclass(frozen=True)
class Grid:
    iter_rows: Callable[[], Iterator[Row]]
    # Takes the number of the first row to yield, and the field count of a regular row.
    iter_chunks: Callable[[int, int], Iterator[Chunk]]
    delimiter: str = ","

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[Any]], cache_key: Hashable = None) -> "Grid":
        """`cache_key` identifies `rows` in the parse cache."""

        def iter_rows() -> Iterator[Row]:
            for row_number, values in enumerate(rows, 1):
                yield Row(row_number, list(map(format_cell, values)))

        def iter_chunks(first_row: int, field_count: int) -> Iterator[ValueChunk]:
            rows_per_chunk = _CELLS_PER_CHUNK // field_count + 1
            for index in range(max(0, first_row - 1), len(rows), rows_per_chunk):
                yield ValueChunk(rows[index : index + rows_per_chunk], index + 1, cache_key)

        return cls(iter_rows, iter_chunks)

    def iter_leading_rows(self, first_row: int = 1) -> Iterator[Row]:
        """Yield up to HEADER_SEARCH_ROWS rows from `first_row`, except blanks and rule lines."""
        return islice(self.iter_text_rows(first_row), limits.HEADER_SEARCH_ROWS)

    def iter_text_rows(self, first_row: int = 1) -> Iterator[Row]:
        return (
            row
            for row in self.iter_rows()
            if row.number >= first_row and not is_rule_line(row.cells)
        )


def extract_table(grid: Grid, options: ReadOptions, columns: Sequence[Column]) -> Table | None:
    """Return the table in `grid`, or None if `grid` is empty."""
    [cached_rows] = tee(grid.iter_text_rows(), 1)
    if next(copy(cached_rows), None) is None:
        return None

    def read_rows(first_row: int) -> Iterator[Row]:
        """Like `grid.iter_leading_rows`, but parses each of the first rows only once."""
        if first_row > limits.HEADER_SEARCH_ROWS:
            return grid.iter_leading_rows(first_row)
        rows = (row for row in copy(cached_rows) if row.number >= first_row)
        return islice(rows, limits.HEADER_SEARCH_ROWS)

    try:
        header = select_header(read_rows, options, columns)
    except InvalidFileError as error:
        if error.code not in ("no_header", "second_header"):
            raise
        cell_count = _count_cells(list(read_rows(1)))
        raise HeaderError(**vars(error), cell_count=cell_count) from None
    first_data_row = max(header.end_number + 1, options.first_row or 0)
    table = Table([], lambda: iter(()), iter_grid_rows=grid.iter_rows, delimiter=grid.delimiter)
    _count_leading_rows(table, grid, header, first_data_row)

    def iter_data_rows() -> Iterator[Row]:
        rows = read_rows(first_data_row)
        if not table.titles:
            return rows
        return (row for row in rows if not table.is_title(row.cells))

    table.layout = layout = _detect_layout(header, iter_data_rows)
    limits.enforce_limit(len(layout.column_indexes), limits.MAX_COLUMNS, "columns")
    table.header = _build_header_names(layout, columns)
    table.iter_chunks = partial(grid.iter_chunks, first_data_row, layout.field_count)
    if options.header_row is None:
        _record_detected_header(table, header, first_data_row)
    return table


def _count_cells(leading_rows: Sequence[Row]) -> int | None:
    """Count the cells of a grid, or return None if it may have more than `leading_rows`."""
    if len(leading_rows) >= limits.HEADER_SEARCH_ROWS:
        return None
    return sum(len(row.cells) for row in leading_rows)


def _count_leading_rows(table: Table, grid: Grid, header: Header, first_data_row: int) -> None:
    """Assign a role to each row above the data, and record the titles that a page may repeat."""
    account = table.leading_account
    rows: Iterable[Row] = header.rows
    if first_data_row != len(header.rows) + 1:
        rows = takewhile(lambda row: row.number < first_data_row, grid.iter_rows())
    header_start = header.rows[0].number if header.rows else first_data_row
    for number, cells in rows:
        if not any(map(str.strip, cells)):
            continue
        if is_rule_line(cells):
            role = Role.NOTE
        elif number < header_start and (header.rows or number <= header.end_number):
            role = Role.TITLE
        elif number <= header.end_number:
            role = Role.HEADER
        else:
            role = Role.SKIPPED_BY_FIRST_ROW
        account.add_row(number, role, cells)
        is_title = number < header_start and len(table.titles) < limits.HEADER_SEARCH_ROWS
        # A row without letters would match any other once its digits are removed.
        if is_title and re.search(r"[^\W\d_]", title := normalize_title(cells)):
            table.titles.add(title)


def _record_detected_header(table: Table, header: Header, first_data_row: int) -> None:
    if not header.rows:
        table.add_note("The first row looks like data, so the columns are read by position.")
        table.detected_options["header_row"] = "none"
        if table.leading_account.counts:
            table.detected_options["first_row"] = first_data_row
    numbers = [row.number for row in header.rows]
    if len(numbers) > 1:
        table.add_note(f"The header joins the names in rows {', '.join(map(str, numbers))}.")
    if header.needs_options:
        table.detected_options["header_row"] = numbers if len(numbers) > 1 else numbers[0]
        if first_data_row > numbers[-1] + 1:
            table.detected_options["first_row"] = first_data_row
            table.add_note(f"The rows above row {first_data_row} describe the columns.")


def _build_header_names(layout: ColumnLayout, columns: Sequence[Column]) -> list[str]:
    """Return unique headers. A table without a header takes those of `columns`, by position."""
    if layout.header_cells:
        names = [layout.header_cells[index] for index in layout.column_indexes]
    else:
        column_count = len(layout.column_indexes)
        names = [column.header for column in columns[:column_count]]
        names += [""] * (column_count - len(names))
    return list(deduplicate_headers(tuple(names)))


def _detect_layout(header: Header, iter_data_rows: Callable[[], Iterator[Row]]) -> ColumnLayout:
    header_cells = join_header_rows(header.rows)
    header_length = len(header_cells)
    sample_rows = []
    for row in islice(iter_data_rows(), _SAMPLE_ROW_COUNT):
        sample_rows.append(row)
        if len(row.cells) == header_length:  # One such row settles the field count.
            break
    lengths = [len(row.cells) for row in sample_rows]
    common_length = max(lengths, key=lengths.count, default=header_length)
    if not header_cells:
        has_data = any(get_non_empty_indexes(row.cells[:common_length]) for row in iter_data_rows())
        # Leading empty columns count, or columns would shift whenever the first one is empty.
        column_indexes = tuple(range(common_length if has_data else 0))
        return ColumnLayout((), column_indexes, field_count=max(common_length, 1))
    used_indexes = set(get_non_empty_indexes(header_cells))
    if len(used_indexes) < header_length:
        rows = [cells for _, cells in iter_data_rows() if len(cells) > 1 or header_length == 1]
        for index in set(range(header_length)) - used_indexes:
            texts = [cells[index] for cells in rows if index < len(cells) and cells[index].strip()]
            # A report may print the labels of its totals, and its notes, in a margin.
            is_margin = len(texts) < max(len(rows), 2) and all(
                re.search(_AGGREGATE_LABEL, text) for text in texts
            )
            if not is_margin:
                used_indexes.add(index)
    # Some programs write a trailing delimiter only on the header, or on all rows but the header.
    last_indexes = (
        get_non_empty_indexes(row.cells)[-1]
        for row in sample_rows
        if len(row.cells) == common_length
    )
    differs_by_trailing_delimiters = (
        header_length not in lengths
        and common_length > max(used_indexes)
        and max(last_indexes, default=0) < header_length
    )
    return ColumnLayout(
        header_cells=tuple(header_cells),
        header_rows=tuple(tuple(row.cells) for row in header.rows),
        column_indexes=tuple(sorted(used_indexes)),
        field_count=common_length if differs_by_trailing_delimiters else header_length,
    )
