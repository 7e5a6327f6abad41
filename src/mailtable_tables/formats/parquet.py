"""Parquet, read in slices. Values become text, so that the same validation applies to them."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from mailtable_tables import limits
from mailtable_tables.column_names import deduplicate_headers
from mailtable_tables.errors import build_corrupt_file_error
from mailtable_tables.formats.base import InputFile, ReadContext, Sheet
from mailtable_tables.frames.chunks import ROW_NUMBER, TYPED_SUFFIX
from mailtable_tables.table import Table

_CELLS_PER_SLICE = 4_000_000
# A repeated value is stored once, so a slice of a small file can have gigabytes of text.
_MAX_CHUNK_BYTES = 64 * 1024**2


def read_sheets(file: InputFile, context: ReadContext) -> list[Sheet]:
    content = file.content
    with _translate_polars_errors():
        scan = pl.scan_parquet(content)
        schema = scan.collect_schema()
        row_count = scan.select(pl.len()).collect().item()
    limits.enforce_limit(len(schema), limits.MAX_COLUMNS, "columns")
    limits.enforce_limit(len(schema) * row_count, limits.MAX_PARQUET_CELLS, "cells")
    expressions = []
    for index, dtype in enumerate(schema.dtypes()):
        expressions.append(_cast_to_text(pl.nth(index), dtype).alias(str(index)))
        if dtype.is_numeric() or dtype.is_temporal():
            expressions.append(pl.nth(index).is_not_null().alias(f"{index}{TYPED_SUFFIX}"))

    def iter_chunks() -> Iterator[pl.DataFrame]:
        rows_per_slice = _CELLS_PER_SLICE // len(schema)
        for offset in range(0, row_count, rows_per_slice):
            with _translate_polars_errors():
                frame = scan.slice(offset, rows_per_slice).collect().select(expressions)
            yield from _split_frame(frame.with_row_index(ROW_NUMBER, offset + 1))

    header = list(deduplicate_headers(tuple(schema)))
    return [Sheet("", lambda: Table(header, iter_chunks) if header else None)]


def _split_frame(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Yield consecutive slices that have one row, or at most _MAX_CHUNK_BYTES."""
    if frame.height > 1 and frame.estimated_size() > _MAX_CHUNK_BYTES:
        middle_index = frame.height // 2
        yield from _split_frame(frame.slice(0, middle_index))
        yield from _split_frame(frame.slice(middle_index))
    else:
        yield frame


@contextmanager
def _translate_polars_errors() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise build_corrupt_file_error("Parquet", error) from None


def _cast_to_text(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype.is_nested():
        # Polars encodes only structs as JSON, so wrap the value and strip the wrapper.
        text = pl.struct(v=column).struct.json_encode().str.strip_prefix('{"v":')
        return pl.when(column.is_not_null()).then(text.str.strip_suffix("}"))
    if dtype == pl.Binary:
        return column.bin.encode("hex")
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return column.dt.convert_time_zone("UTC").dt.to_string("%Y-%m-%d %H:%M:%S%.fZ")
    if dtype == pl.Datetime:
        return column.dt.to_string("%Y-%m-%d %H:%M:%S%.f")
    if dtype == pl.Time:
        return column.dt.to_string("%H:%M:%S%.f")
    return column.dt.to_string("iso") if dtype.is_temporal() else column.cast(pl.String)
