"""Encoding of typed rows as JSON, for trials, which compare rows instead of writing them."""

from collections.abc import Iterator, Sequence

import polars as pl

from mailtable_contracts.read_options import Column
from mailtable_tables.frames.chunks import ROW_NUMBER, TABLE_INDEX

_ISO_FORMATS = {
    "time": "%H:%M:%S%.f",
    "datetime": "%Y-%m-%dT%H:%M:%S%.f",
    "timestamp": "%Y-%m-%dT%H:%M:%S%.f+00:00",
}


def encode_json_rows(rows: pl.DataFrame, columns: Sequence[Column]) -> Iterator[tuple[int, bytes]]:
    """Yield a table index and an object of arrays: the row numbers, then each column as text."""
    arrays = [pl.col(ROW_NUMBER), *(_format_values(rows, column) for column in columns)]
    text = rows.select(
        TABLE_INDEX, *(array.alias(str(index)) for index, array in enumerate(arrays))
    )
    tables = text.group_by(TABLE_INDEX, maintain_order=True).all()
    lines = tables.drop(TABLE_INDEX).write_ndjson().encode().splitlines()
    yield from zip(tables[TABLE_INDEX], lines, strict=True)


def _format_values(rows: pl.DataFrame, column: Column) -> pl.Expr:
    if column.type in _ISO_FORMATS and rows[column.name].dtype.is_temporal():
        return pl.col(column.name).dt.to_string(_ISO_FORMATS[column.type])
    return pl.col(column.name).cast(pl.String)
