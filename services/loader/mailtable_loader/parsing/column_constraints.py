"""Constraints that reject values which the destination would refuse, round, pad or truncate."""

from collections.abc import Iterator, Sequence

import polars as pl

from mailtable_contracts.read_options import Column
from mailtable_core.statuses import TABLE_CONSTRAINT_FIX
from mailtable_loader.planning.table_schema import ColumnSchema, TableSchema
from mailtable_tables.validation.cells import Constraint


def _iter_rules(column: Column, column_schema: ColumnSchema) -> Iterator[tuple[pl.Expr, str]]:
    value, sql_type = pl.col(column.name), column_schema.sql_type
    if not column_schema.nullable:
        yield value.is_null(), "cannot be stored: the column is NOT NULL"
    if column.type == "text":
        if column_schema.max_chars is not None:
            yield value.str.len_chars() > column_schema.max_chars, f"is too long for {sql_type}"
        if column_schema.max_bytes is not None:
            yield value.str.len_bytes() > column_schema.max_bytes, f"is too long for {sql_type}"
        if column_schema.choices is not None:
            yield ~value.is_in(column_schema.choices), f"is not one of {sql_type}"
        for pattern, reason in column_schema.patterns:
            yield ~value.str.contains(pattern), f"{reason} {sql_type}"
    elif column.type == "float":
        yield ~value.is_finite(), "is not a finite number"
    elif column.type == "integer" and column_schema.bounds:
        yield ~value.is_between(*column_schema.bounds), f"is out of range for {sql_type}"
    elif column_schema.column_type == "decimal" and column_schema.integer_digits is not None:
        integer_digits, scale = column_schema.integer_digits, column_schema.scale
        digits_pattern = rf"^-?0*[0-9]{{0,{integer_digits}}}(\.[0-9]{{0,{scale}}}0*)?$"
        yield (
            ~value.cast(pl.String).str.contains(digits_pattern),
            f"has too many digits for {sql_type}",
        )
    elif (
        column.type in ("time", "datetime", "timestamp")
        and column_schema.scale is not None
        and column_schema.scale < 6
    ):
        is_too_precise = value.dt.microsecond() % 10 ** (6 - column_schema.scale) != 0
        yield is_too_precise, f"would be rounded by {sql_type}"


def build_column_constraints(
    columns: Sequence[Column], table_schema: TableSchema
) -> list[Constraint]:
    return [
        Constraint(column.name, is_violated, f"{reason}. {TABLE_CONSTRAINT_FIX}")
        for column in columns
        for is_violated, reason in _iter_rules(column, table_schema[column.name])
    ]
