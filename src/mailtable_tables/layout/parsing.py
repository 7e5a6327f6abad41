"""Parsing of chunks into a frame of non-empty rows with their flags."""

from bisect import bisect_right
from collections.abc import Container, Iterator, Sequence

import polars as pl

from mailtable_contracts.read_options import ReadOptions
from mailtable_tables.frames.cells import format_cell
from mailtable_tables.frames.chunks import (
    CELLS_PER_BLOCK,
    ROW_ERROR,
    ROW_NUMBER,
    TABLE_INDEX,
    Chunk,
    ValueChunk,
    build_frame,
    estimate_cell_count,
)
from mailtable_tables.layout.body import RAW_CELLS
from mailtable_tables.layout.row_flags import (
    add_attention_flag,
    add_rule_flags,
    is_blank,
    list_field_names,
)
from mailtable_tables.table import Table


def parse_chunks(
    chunks: Sequence[tuple[int, Chunk]],
    table: Table,
    options: ReadOptions,
) -> pl.DataFrame:
    """`chunks` are pairs of a table index and a chunk, of tables with the layout of `table`."""
    layout = table.layout
    if layout is None:
        frame = build_frame(chunks, len(table.header), {len(table.header)})
        return frame if table.is_transformed else add_rule_flags(frame, table, options)
    lengths = {layout.field_count, len(layout.header_cells)}
    valid_lengths: Container[int] = lengths
    if options.short_rows == "pad":
        valid_lengths = range(max(lengths) + 1)
    frame = build_frame(chunks, layout.field_count, valid_lengths, empty_as_null=True)
    if ROW_ERROR not in frame.columns:
        frame = frame.with_columns(pl.lit(None, pl.String).alias(ROW_ERROR))
    frame = _drop_blank_rows(frame, table, layout.column_indexes[0])
    if frame[ROW_ERROR].null_count() < frame.height:
        frame = _add_raw_cells(frame, chunks, layout.field_count)
    frame = add_rule_flags(frame, table, options)
    return add_attention_flag(frame, table, options)


def iter_frames(table: Table, options: ReadOptions) -> Iterator[pl.DataFrame]:
    """Read `table` from its start, one block at a time."""
    return (parse_chunks(chunks, table, options) for chunks in _iter_blocks(table, 0))


def iter_field_frames(table: Table, table_index: int) -> Iterator[pl.DataFrame]:
    """Like `iter_frames`, but faster: with blank rows, and without flags."""
    assert table.layout
    field_count = table.layout.field_count
    for chunks in _iter_blocks(table, table_index):
        yield build_frame(chunks, field_count, {field_count}, empty_as_null=True)


def _iter_blocks(table: Table, table_index: int) -> Iterator[list[tuple[int, Chunk]]]:
    chunks: list[tuple[int, Chunk]] = []
    cell_count = 0
    for chunk in table.iter_chunks():
        chunk_cell_count = estimate_cell_count(chunk, len(table.header))
        chunks += [(table_index, chunk)] if chunk_cell_count else []
        cell_count += chunk_cell_count
        if cell_count > CELLS_PER_BLOCK:
            yield chunks
            chunks, cell_count = [], 0
    if chunks:
        yield chunks


def _drop_blank_rows(frame: pl.DataFrame, table: Table, first_index: int) -> pl.DataFrame:
    is_first_blank = frame.select(is_blank(str(first_index))).to_series()
    if not is_first_blank.any():
        return frame
    all_blank = pl.all_horizontal(
        *map(is_blank, list_field_names(table)), pl.col(ROW_ERROR).is_null()
    )
    is_blank_row = frame.filter(is_first_blank).select(all_blank).to_series()
    if not is_blank_row.any():
        return frame
    return frame.filter(~is_first_blank.scatter(is_first_blank.arg_true(), is_blank_row))


def _add_raw_cells(
    frame: pl.DataFrame, chunks: Sequence[tuple[int, Chunk]], field_count: int
) -> pl.DataFrame:
    """Add RAW_CELLS if a row is wider than the table, as a trailer record can be."""
    value_chunks = [(index, chunk) for index, chunk in chunks if isinstance(chunk, ValueChunk)]
    if not value_chunks:
        return frame
    starts = [(index, chunk.first_row_number) for index, chunk in value_chunks]
    row_indexes = frame[ROW_ERROR].is_not_null().arg_true()
    row_ids = frame.select(TABLE_INDEX, ROW_NUMBER)[row_indexes].iter_rows()
    wide_rows = {}
    for row_index, row_id in zip(row_indexes, row_ids, strict=True):
        _, chunk = value_chunks[bisect_right(starts, row_id) - 1]
        values = chunk.rows[row_id[1] - chunk.first_row_number]
        if len(values) > field_count:
            wide_rows[row_index] = list(map(format_cell, values))
    if not wide_rows:
        return frame
    cells = [wide_rows.get(row_index) for row_index in range(frame.height)]
    return frame.with_columns(pl.Series(RAW_CELLS, cells, pl.List(pl.String)))
