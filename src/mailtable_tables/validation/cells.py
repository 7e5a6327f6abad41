"""Checks on individual cells, and the feed's policy for bad rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from mailtable_contracts.pipeline_spec import ValidationRules
from mailtable_contracts.read_options import Column
from mailtable_tables.errors import InvalidFileError, build_rejected_row_error
from mailtable_tables.frames.chunks import ROW_NUMBER, TABLE_INDEX
from mailtable_tables.report import (
    MAX_REJECTED_ROWS,
    MAX_REJECTED_VALUE_CHARS,
    RowRejection,
)
from mailtable_tables.source_table import SourceTable


class Constraint(NamedTuple):
    column_name: str
    is_violated: pl.Expr
    # Follows the quoted value in the error message.
    reason: str


def build_nul_constraints(columns: Sequence[Column]) -> list[Constraint]:
    reason = "contains a NUL character. Ask for a corrected file."
    return [
        Constraint(column.name, pl.col(column.name).str.contains("\0", literal=True), reason)
        for column in columns
        if column.type == "text"
    ]


def apply_constraints(
    rows: pl.DataFrame, constraints: Sequence[Constraint]
) -> tuple[pl.DataFrame, list[pl.DataFrame]]:
    """Return the valid rows, and the violations in the form of `Batch.rejected`."""
    masks = rows.select(
        constraint.is_violated.alias(str(index)) for index, constraint in enumerate(constraints)
    )
    violations = [
        rows.filter(mask).select(
            TABLE_INDEX,
            ROW_NUMBER,
            column=pl.lit(constraint.column_name),
            value=pl.col(constraint.column_name).cast(pl.String),
            reason=pl.lit(constraint.reason),
        )
        for mask, constraint in zip(masks, constraints, strict=True)
        if mask.any()
    ]
    if violations:
        # The rows that are unpivoted from one source row are rejected together.
        rows = drop_rejected_rows(rows, violations)
    return rows, violations


def drop_rejected_rows(rows: pl.DataFrame, rejected: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Drop every row of `rows` that comes from a source row in `rejected`."""
    row_id = [TABLE_INDEX, ROW_NUMBER]
    return rows.join(pl.concat(rejected), on=row_id, how="anti", maintain_order="left")


def validate_non_null_columns(
    sources: Sequence[SourceTable], rows: pl.DataFrame, rules: ValidationRules
) -> None:
    for table_index, row, name in _find_first_nulls(rows, rules.non_null_columns):
        message = f"Row {row}, column {name}: a key or period is empty. Ask for a corrected file."
        sources[table_index].fail_file(InvalidFileError("empty_key", message, row, name))
    for table_index, row, name in _find_first_nulls(rows, rules.required_columns):
        source = sources[table_index]
        message = f"Row {row}, column {name} is empty, but is listed in required_columns."
        error = source.qualify_error(InvalidFileError("required_column", message, row, name))
        source.file.report.required_column_error = source.file.report.required_column_error or error


def _find_first_nulls(rows: pl.DataFrame, names: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Yield table index, row number and column name for the first null per column and table."""
    for name in names:
        if rows[name].has_nulls():
            first_nulls = rows.filter(pl.col(name).is_null()).unique(TABLE_INDEX, keep="first")
            yield from first_nulls.select(TABLE_INDEX, ROW_NUMBER, column=pl.lit(name)).iter_rows()


def record_rejected_rows(
    sources: Sequence[SourceTable], rejected: pl.DataFrame, *, skip: bool
) -> None:
    """Add `rejected` to the reports, and fail each affected file unless `skip` is set."""
    rejected = (
        rejected.unique([TABLE_INDEX, ROW_NUMBER], keep="first")
        .sort(TABLE_INDEX, ROW_NUMBER)
        .with_columns(pl.col("value").str.head(MAX_REJECTED_VALUE_CHARS))
    )
    for (table_index,), rows in rejected.partition_by(TABLE_INDEX, as_dict=True).items():
        source = sources[table_index]
        report = source.file.report
        rows = rows.select(ROW_NUMBER, "column", "value", "reason")
        report.rejected_row_count += rows.height
        stored_rows = rows.head(MAX_REJECTED_ROWS - len(report.rejected_rows))
        report.rejected_rows += [RowRejection(source.name, *row) for row in stored_rows.iter_rows()]
        if not skip or report.rejected_row_count > MAX_REJECTED_ROWS:
            source.fail_file(build_rejected_row_error(*rows.row(0)))
