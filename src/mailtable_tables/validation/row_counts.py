"""Checks on a finished report. Imports no parser, so a sandbox's parent can run them."""

from collections.abc import Iterator

from mailtable_contracts.pipeline_spec import RowLimits
from mailtable_tables.errors import InvalidFileError, build_rejected_row_error, format_count
from mailtable_tables.report import FileReport


def find_row_errors(report: FileReport, limits: RowLimits) -> Iterator[InvalidFileError]:
    """Yield each error in turn, because releasing a delivery waives them individually."""
    yield from report.integrity_errors
    row_count = report.row_count
    total_count = report.source_row_count + report.rejected_row_count
    if report.rejected_row_count > limits.max_bad_share * total_count:
        first = report.rejected_rows[0]
        example = build_rejected_row_error(
            first.row_number, first.column, first.value, first.reason
        )
        message = (
            f"{report.rejected_row_count:,} of {total_count:,} rows are bad, "
            f"more than max_bad_share={limits.max_bad_share:g}. {example}"
        )
        yield InvalidFileError("too_many_bad_rows", message, example.row, example.column)
    if report.required_column_error:
        yield report.required_column_error
    summary = f"The file has {format_count(row_count, 'row')}"
    fix = "Change the limit, or release the delivery to load the file anyway."
    if limits.min_rows is not None and row_count < limits.min_rows:
        yield InvalidFileError(
            "too_few_rows", f"{summary}, fewer than min_rows={limits.min_rows}. {fix}"
        )
    if limits.max_rows is not None and row_count > limits.max_rows:
        yield InvalidFileError(
            "too_many_rows", f"{summary}, more than max_rows={limits.max_rows}. {fix}"
        )
