"""Truncation of a table to its first rows."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from io import BytesIO

import polars as pl

from mailtable_tables.frames.chunks import Chunk, TextChunk, ValueChunk


def iter_leading_chunks(
    iter_chunks: Callable[[], Iterator[Chunk]], max_rows: int
) -> Iterator[Chunk]:
    """Yield the first `max_rows` rows of `iter_chunks()`, without reading further chunks."""
    for chunk in iter_chunks():
        row_count = chunk.height if isinstance(chunk, pl.DataFrame) else chunk.row_count
        if row_count >= max_rows:
            yield _truncate_chunk(chunk, max_rows)
            return
        yield chunk
        max_rows -= row_count


def _truncate_chunk(chunk: Chunk, row_count: int) -> Chunk:
    if isinstance(chunk, ValueChunk):
        return replace(chunk, rows=chunk.rows[:row_count])
    if isinstance(chunk, TextChunk):
        content = chunk.content[: _find_row_end(chunk.content, row_count)]
        return replace(chunk, content=content, row_count=row_count)
    return chunk.head(row_count)


def _find_row_end(content: bytes, row_count: int) -> int:
    """Return the offset after `row_count` rows. A line feed inside quotes does not end a row."""
    offset = quote_count = 0
    for line in BytesIO(content):
        offset += len(line)
        quote_count += line.count(b'"')
        row_count -= quote_count % 2 == 0
        if not row_count:
            break
    return offset
