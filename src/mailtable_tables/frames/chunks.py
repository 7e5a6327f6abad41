"""Consecutive rows in their reader's cheapest representation, and frames built from many."""

from collections.abc import Container, Hashable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import polars as pl

from mailtable_tables.conversion.series import mask_values
from mailtable_tables.errors import format_count
from mailtable_tables.frames.cells import format_cell, format_column
from mailtable_tables.parse_cache import compute_once

# Internal frame columns. Their names contain a space, so no feed column can collide with them.
ROW_NUMBER = "row number"
TABLE_INDEX = "table index"
ROW_ERROR = "row error"
# A fixed-width row before it is cut into fields.
RAW_LINE = "raw line"
# Appended to a column's name for the mask of its cells that are typed in the file.
TYPED_SUFFIX = " typed"

# Large enough to amortize the overhead of each Polars call, and only tens of megabytes.
CELLS_PER_BLOCK = 500_000
_BYTES_PER_CELL = 16


class Row(NamedTuple):
    # One-based, as a spreadsheet displays it.
    number: int
    cells: list[str]


class MisquotedRow(list[str]):
    """A line with invalid quoting, stored as a single cell."""


@dataclass(slots=True)
class TextChunk:
    """Unparsed delimited UTF-8 in which every row has valid quoting and the same field count."""

    content: bytes
    delimiter: str
    first_row_number: int
    row_count: int


@dataclass(slots=True)
class ValueChunk:
    """Rows of Python values. The rows may differ in length."""

    rows: Sequence[Sequence[Any]]
    first_row_number: int
    # Identifies the sheet that `rows` are a slice of, if their columns may be cached.
    cache_key: Hashable = None

    @property
    def row_count(self) -> int:
        return len(self.rows)


GridChunk = TextChunk | ValueChunk
# A DataFrame chunk has ROW_NUMBER, and text columns named by index: "0", "1" and so on.
Chunk = GridChunk | pl.DataFrame


def estimate_cell_count(chunk: Chunk, column_count: int) -> int:
    """Return the cell count. Long text counts as the cells that would use the same memory."""
    if isinstance(chunk, pl.DataFrame):
        return max(chunk.height * column_count, int(chunk.estimated_size()) // _BYTES_PER_CELL)
    cell_count = chunk.row_count * column_count
    if isinstance(chunk, TextChunk):
        return max(cell_count, len(chunk.content) // _BYTES_PER_CELL)
    return cell_count


def build_frame(
    chunks: Sequence[tuple[int, Chunk]],
    field_count: int,
    valid_lengths: Container[int],
    *,
    empty_as_null: bool = False,
) -> pl.DataFrame:
    """Concatenate `chunks`, which are pairs of a table index and a chunk, into a frame of text.

    A row whose length is not in `valid_lengths` gets a ROW_ERROR. Set `empty_as_null` for a
    grid, which cannot distinguish an empty string from null.
    """
    frames = [
        chunk.with_columns(
            pl.lit(index, pl.Int32).alias(TABLE_INDEX), pl.col(ROW_NUMBER).cast(pl.Int64)
        )
        for index, chunk in chunks
        if isinstance(chunk, pl.DataFrame)
    ]
    text_chunks = [(index, chunk) for index, chunk in chunks if isinstance(chunk, TextChunk)]
    for delimiter in {chunk.delimiter for _, chunk in text_chunks}:
        group = [(index, chunk) for index, chunk in text_chunks if chunk.delimiter == delimiter]
        # The synthetic header stops Polars from dropping leading blank lines or a leading U+FEFF.
        header = delimiter.join(map(str, range(field_count))).encode() + b"\n"
        content = b"".join([header, *(chunk.content for _, chunk in group)])
        # An unquoted empty field is null by default.
        null_values = [""] if b'"' in content else None
        frame = pl.read_csv(
            content, separator=delimiter, infer_schema=False, null_values=null_values
        )
        frames.append(frame.rechunk().hstack(_build_row_ids(group)))
    value_chunks = [(index, chunk) for index, chunk in chunks if isinstance(chunk, ValueChunk)]
    if value_chunks:
        columns = _get_columns(
            [chunk for _, chunk in value_chunks], field_count, valid_lengths, empty_as_null
        )
        frames.append(_build_row_ids(value_chunks).hstack(columns))
    if len(frames) == 1:
        return frames[0]
    return pl.concat(frames, how="diagonal").sort(TABLE_INDEX, ROW_NUMBER)


def _build_row_ids(chunks: Sequence[tuple[int, GridChunk]]) -> pl.DataFrame:
    """Return TABLE_INDEX and ROW_NUMBER for each row in `chunks`."""
    ranges = [
        (index, chunk.first_row_number, chunk.first_row_number + chunk.row_count)
        for index, chunk in chunks
    ]
    schema = pl.Schema({TABLE_INDEX: pl.Int32, "start": pl.Int64, "end": pl.Int64})
    frame = pl.DataFrame(ranges, schema, orient="row")
    row_numbers = pl.int_ranges("start", "end").alias(ROW_NUMBER)
    return frame.select(TABLE_INDEX, row_numbers).explode(ROW_NUMBER)


def _get_columns(
    chunks: Sequence[ValueChunk],
    field_count: int,
    valid_lengths: Container[int],
    empty_as_null: bool,
) -> list[pl.Series]:
    def build_columns() -> list[pl.Series]:
        rows = list(chain.from_iterable(chunk.rows for chunk in chunks))
        return _build_columns(rows, field_count, valid_lengths, empty_as_null)

    if not all(chunk.cache_key for chunk in chunks):
        return build_columns()
    slices = tuple((chunk.cache_key, chunk.first_row_number, chunk.row_count) for chunk in chunks)
    return compute_once((slices, field_count, repr(valid_lengths), empty_as_null), build_columns)


def _build_columns(
    rows: list[Sequence[Any]], field_count: int, valid_lengths: Container[int], empty_as_null: bool
) -> list[pl.Series]:
    columns = []
    if set(map(len, rows)) != {field_count} or MisquotedRow in set(map(type, rows)):
        errors = [_describe_row_error(row, field_count, valid_lengths) for row in rows]
        columns.append(pl.Series(ROW_ERROR, errors, pl.String))
        rows = [[*row[:field_count], *[None] * (field_count - len(row))] for row in rows]
    cells = list(chain.from_iterable(rows))
    for index in range(field_count):
        text, typed_mask = format_column(cells[index::field_count])
        if empty_as_null and (is_empty := text == "").any():
            text = mask_values(text, keep=~is_empty)
        columns.append(text.alias(str(index)))
        if typed_mask is not None:
            columns.append(typed_mask.alias(f"{index}{TYPED_SUFFIX}"))
    return columns


def _describe_row_error(
    row: Sequence[Any], field_count: int, valid_lengths: Container[int]
) -> str | None:
    if isinstance(row, MisquotedRow):
        return "has a misplaced quote."
    non_empty = [index for index, cell in enumerate(row) if cell and format_cell(cell).strip()]
    if not non_empty or (len(row) in valid_lengths and non_empty[-1] < field_count):
        return None
    return f"has {format_count(len(row), 'field')} where the table has {field_count}."


def gather_values(values: pl.Series, indexes: pl.Series) -> pl.Series:
    """Like `Series.gather`, which takes twice as long because it widens `indexes` first."""
    if indexes.null_count() == len(indexes):  # A frame rejects indexes that have no minimum.
        return values.clear(len(indexes))
    return values.rechunk().to_frame()[indexes].to_series()
