"""Encoding of typed rows in a destination's wire format."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import islice

import polars as pl

from mailtable_contracts.read_options import Column
from mailtable_loader.parsing.json_rows import encode_json_rows
from mailtable_tables.frames.chunks import TABLE_INDEX

# VALUES lists are split at about this size, and the writer joins them into statements.
_CHUNK_BYTES = 256 * 1024
_DATETIME_FORMATS = {
    "date": "%Y-%m-%d",
    "time": "%H:%M:%S%.f",
    "datetime": "%Y-%m-%d %H:%M:%S%.f",
    "timestamp": "%Y-%m-%d %H:%M:%S%.f",
}
_COPY_ESCAPES = {"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"}


def encode_rows(
    rows: pl.DataFrame, columns: Sequence[Column], engine: str
) -> Iterator[tuple[int, bytes]]:
    """Yield a table index and its rows: COPY text for Postgres, otherwise a VALUES list."""
    if engine == "json":  # A trial, which has no destination.
        yield from encode_json_rows(rows, columns)
        return
    if engine == "postgresql":
        yield from _encode_copy_text(rows, columns)
        return
    cells = [_build_sql_literal(rows, column, engine).fill_null("NULL") for column in columns]
    line = pl.concat_str(cells, separator=",").alias("line")
    chunk_index = (pl.col("line").str.len_bytes().cast(pl.Int64).cum_sum() // _CHUNK_BYTES).alias(
        "chunk"
    )
    lines = rows.select(TABLE_INDEX, line)
    start = 0
    for length, key in (
        lines.select(pl.struct(TABLE_INDEX, chunk_index).rle()).unnest(TABLE_INDEX).iter_rows()
    ):
        values = lines["line"].slice(start, length).str.join("),(").cast(pl.Binary).item()
        yield key[TABLE_INDEX], b"(%b)" % values
        start += length


def _encode_copy_text(rows: pl.DataFrame, columns: Sequence[Column]) -> Iterator[tuple[int, bytes]]:
    """Postgres reads this format a third faster than CSV."""
    text = BytesIO()
    pl.DataFrame([_prepare_copy_column(rows[column.name], column) for column in columns]).write_csv(
        text,
        include_header=False,
        separator="\t",
        quote_style="never",
        null_value=r"\N",
        date_format="%Y%m%d",  # ISO 8601's basic format, which it reads faster too.
        datetime_format="%Y%m%d %H%M%S%.f",
    )
    runs = rows[TABLE_INDEX].rle().struct.unnest().rows()
    if len(runs) == 1:
        yield runs[0][1], text.getvalue()
        return
    text.seek(0)
    for length, index in runs:
        yield index, b"".join(islice(text, length))


def _prepare_copy_column(cells: pl.Series, column: Column) -> pl.Series:
    if isinstance(cells.dtype, pl.Datetime):
        return cells.cast(pl.Datetime("us"))  # The session's zone is UTC.
    if cells.dtype == pl.Boolean:
        return cells.cast(pl.Int8)
    if column.type == "text":
        joined = cells.str.join().cast(pl.Binary).item()  # Faster than searching each cell.
        if any(ord(character) in joined for character in _COPY_ESCAPES):
            return cells.str.replace_many(_COPY_ESCAPES)
    return cells


def _build_sql_literal(rows: pl.DataFrame, column: Column, engine: str) -> pl.Expr:
    """Text with a quote or a backslash is hex-encoded, which is safe in every SQL mode."""
    value = pl.col(column.name)
    if column.type in _DATETIME_FORMATS:
        return pl.format("'{}'", value.dt.to_string(_DATETIME_FORMATS[column.type]))
    if rows[column.name].dtype != pl.String:
        return value.cast(pl.String)
    quoted = pl.format("'{}'", value)
    if not (needs_hex := rows[column.name].str.contains(r"['\\\x00]")).any():
        return quoted
    template = "_utf8mb4 X'{}'" if engine == "mysql" else "CAST(X'{}' AS TEXT)"
    return pl.when(needs_hex).then(pl.format(template, value.str.encode("hex"))).otherwise(quoted)
