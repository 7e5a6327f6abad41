"""Transforms that an operator installs as `mailtable.transforms` entry points."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import polars as pl

from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_contracts.transform_options import TRANSFORM_ENTRY_POINT_GROUP
from mailtable_tables import limits
from mailtable_tables.column_names import deduplicate_headers
from mailtable_tables.errors import InvalidFileError, build_rejected_row_error, format_count
from mailtable_tables.frames.blocks import iter_blocks
from mailtable_tables.frames.chunks import ROW_NUMBER, TYPED_SUFFIX
from mailtable_tables.table import Table

_MAX_ERROR_CHARS = 500


def apply_python_transform(table: Table, options: ReadOptions) -> Table:
    """Return the table that the function named by `options.transform` makes of `table`."""
    name = options.transform
    assert name
    transform = _load_transform(name)
    frame, typed_texts = _read_frame(table, options)
    try:
        result = transform(frame)
        if not isinstance(result, pl.DataFrame):
            raise TypeError(f"expected a polars DataFrame, got {type(result).__name__}")
        headers = [header for header in result.columns if header != ROW_NUMBER]
        chunk = _build_chunk(result, headers, typed_texts)
    except MemoryError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {str(error)[:_MAX_ERROR_CHARS].rstrip('.')}"
        message = f"transform={name} failed with {cause}. Correct the transform, and retry."
        raise InvalidFileError("transform_failed", message) from None
    limits.enforce_limit(len(headers), limits.MAX_COLUMNS, "columns")
    table.add_note(
        f"transform={name} turned {format_count(frame.height, 'row')} into {result.height:,}."
    )
    header = list(deduplicate_headers(tuple(headers)))
    return replace(
        table, header=header, iter_chunks=lambda: iter([chunk]), layout=None, is_transformed=True
    )


@cache
def _load_transform(name: str) -> Callable[[pl.DataFrame], object]:
    from importlib.metadata import entry_points

    entry_point = next(iter(entry_points(group=TRANSFORM_ENTRY_POINT_GROUP, name=name)), None)
    fix = "Install its package where files are read, and retry."
    if entry_point is None:
        raise InvalidFileError("transform_missing", f"transform={name} is not installed. {fix}")
    try:
        transform: Callable[[pl.DataFrame], object] = entry_point.load()
    except Exception as error:
        cause = f"{type(error).__name__}: {str(error)[:_MAX_ERROR_CHARS]}"
        message = f"transform={name} cannot be imported ({cause}). {fix}"
        raise InvalidFileError("transform_missing", message) from None
    return transform


def _read_frame(table: Table, options: ReadOptions) -> tuple[pl.DataFrame, pl.Series]:
    """Return all data rows as text under their headers, and the distinct text of typed cells."""
    headers = deduplicate_headers((ROW_NUMBER, *table.header))[1:]
    columns = [Column(name=f"_{i}", source=header) for i, header in enumerate(table.header)]
    renamed = [pl.col(c.name).alias(header) for c, header in zip(columns, headers, strict=True)]
    frames, typed_texts, cell_count = [], [pl.Series(dtype=pl.String)], 0
    for block in iter_blocks([table], columns, options):
        if block.table_errors:
            raise block.table_errors[0]
        if block.row_errors.height:
            _, row_number, reason = block.row_errors.row(0)
            raise build_rejected_row_error(row_number, None, None, reason)
        cell_count += block.text.height * len(columns)
        limits.enforce_limit(cell_count, limits.MAX_IN_MEMORY_CELLS, "cells for a transform")
        frames.append(block.text.select(ROW_NUMBER, *renamed))
        for column in columns:
            if column.name + TYPED_SUFFIX in block.text:
                typed_mask = block.text[column.name + TYPED_SUFFIX]
                typed_texts.append(block.text[column.name].filter(typed_mask).unique())
    return pl.concat(frames), pl.concat(typed_texts).drop_nulls().unique()


def _build_chunk(result: pl.DataFrame, headers: list[str], typed_texts: pl.Series) -> pl.DataFrame:
    if ROW_NUMBER in result:
        row_numbers = result[ROW_NUMBER].cast(pl.Int64)
        if row_numbers.has_nulls() or row_numbers.is_duplicated().any():
            raise ValueError(f"{ROW_NUMBER!r} has null or repeated values; drop that column")
    else:
        row_numbers = pl.int_range(1, result.height + 1, eager=True)
    columns = {ROW_NUMBER: row_numbers}
    for index, header in enumerate(headers):
        values = result[header]
        columns[str(index)] = text = values.cast(pl.String)
        # The feed's `decimal_mark` and `date_format` must not apply to typed values, which
        # include a workbook's numbers and dates wherever the transform has moved them.
        if values.dtype != pl.String:
            columns[f"{index}{TYPED_SUFFIX}"] = text.is_not_null()
        elif len(typed_texts):
            columns[f"{index}{TYPED_SUFFIX}"] = text.is_in(typed_texts.implode())
    return pl.DataFrame(columns).sort(ROW_NUMBER)
