"""Columns that have an `expression`."""

import polars as pl

from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_tables import limits
from mailtable_tables.frames.chunks import ROW_NUMBER, TABLE_INDEX
from mailtable_tables.validation.cells import drop_rejected_rows

_TOO_LONG_REASON = f"gives text longer than {limits.MAX_CELL_BYTES:,} bytes, the limit for a cell."


def add_computed_columns(
    rows: pl.DataFrame, spec: PipelineSpec, *, timestamps_as_text: bool
) -> tuple[pl.DataFrame, list[pl.DataFrame]]:
    """Return the rows with every computed column, and the failed ones as in `Batch.rejected`."""
    rejected = []
    for column in spec.columns:
        if not column.expression:
            continue
        from mailtable_tables.transforms.expressions.evaluator import Evaluator

        evaluator = Evaluator(rows, spec.options.file_timezone)
        values = evaluator.evaluate_column(spec.expressions[column.name], column.type)
        failures = evaluator.failures
        if column.type == "text":
            failures.append((values.str.len_bytes() > limits.MAX_CELL_BYTES, _TOO_LONG_REASON))
        if timestamps_as_text and isinstance(values.dtype, pl.Datetime):
            text = values.dt.to_string("%Y-%m-%dT%H:%M:%S%.6f").str.strip_suffix(".000000")
            values = text + "+00:00" if column.type == "timestamp" else text
        rows = rows.with_columns(values.alias(column.name))
        rejected += [
            rows.filter(mask).select(
                TABLE_INDEX,
                ROW_NUMBER,
                column=pl.lit(column.name),
                value=pl.lit(column.expression),
                reason=pl.lit(reason),
            )
            for mask, reason in failures
            if mask.any()
        ]
    if rejected:
        rows = drop_rejected_rows(rows, rejected)
    return rows, rejected
