"""Selection of the source rows that the mapping grid shows, without formatting all the others."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import takewhile

import polars as pl

from mailtable_tables.errors import InvalidFileError
from mailtable_tables.frames.cells import format_cell
from mailtable_tables.frames.chunks import ROW_NUMBER, Chunk, Row, ValueChunk, build_frame
from mailtable_tables.layout.row_flags import list_field_names
from mailtable_tables.table import Table

_LEADING_ROW_COUNT = 25
_TRAILING_ROW_COUNT = 10


def read_displayed_rows(table: Table, notable_row_numbers: Iterable[int]) -> list[Row]:
    """Return the first and last rows of `table`, and `notable_row_numbers` with adjacent rows."""
    rows: dict[int, Row] = {}
    row_numbers = {number + offset for number in notable_row_numbers for offset in (-1, 0, 1)}
    # The pipeline reports the error. The rows above it are still shown.
    with suppress(InvalidFileError):
        first_row = table.leading_account.listed_rows[-1:]
        last_leading_number = _LEADING_ROW_COUNT + (first_row[0].number if first_row else 0)
        for row in takewhile(lambda row: row.number <= last_leading_number, table.iter_grid_rows()):
            rows[row.number] = row
        row_numbers |= set(range(1, last_leading_number + 1)) - rows.keys()
        last_chunks: list[Chunk] = []
        for chunk in table.iter_chunks():
            if chunk_numbers := _get_row_numbers(chunk):
                selected = [number for number in row_numbers if number in chunk_numbers]
                rows |= {row.number: row for row in _iter_rows(table, chunk, selected)}
                is_long = len(chunk_numbers) >= _TRAILING_ROW_COUNT
                last_chunks = [chunk] if is_long else [*last_chunks[-_TRAILING_ROW_COUNT:], chunk]
        last_number = _get_row_numbers(last_chunks[-1])[-1] if last_chunks else 0
        for chunk in last_chunks:
            selected = [
                number
                for number in range(last_number - _TRAILING_ROW_COUNT + 1, last_number + 1)
                if number in _get_row_numbers(chunk) and number not in rows
            ]
            rows |= {row.number: row for row in _iter_rows(table, chunk, selected)}
    return [rows[number] for number in sorted(rows)]


def _get_row_numbers(chunk: Chunk) -> range:
    if not isinstance(chunk, pl.DataFrame):
        return range(chunk.first_row_number, chunk.first_row_number + chunk.row_count)
    return range(chunk[ROW_NUMBER][0], chunk[ROW_NUMBER][-1] + 1) if chunk.height else range(0)


def _iter_rows(table: Table, chunk: Chunk, row_numbers: Collection[int]) -> Iterator[Row]:
    if isinstance(chunk, ValueChunk):  # Its rows may be wider than the table.
        for number in row_numbers:
            yield Row(number, list(map(format_cell, chunk.rows[number - chunk.first_row_number])))
    elif row_numbers:
        field_names = list_field_names(table)
        frame = build_frame([(0, chunk)], len(field_names), {len(field_names)})
        selected_rows = frame.filter(pl.col(ROW_NUMBER).is_in(row_numbers))
        for number, *cells in selected_rows.select(ROW_NUMBER, *field_names).iter_rows():
            yield Row(number, list(map(format_cell, cells)))
