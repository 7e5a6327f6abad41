"""Runs the pipeline on one file, and returns its columns and rows instead of loading them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import polars as pl

from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_tables.conversion.type_inference import build_text_columns, infer_columns
from mailtable_tables.errors import InvalidFileError, format_count
from mailtable_tables.frames.chunks import ROW_NUMBER, TABLE_INDEX
from mailtable_tables.header_matching import match_header
from mailtable_tables.pipeline import process_tables
from mailtable_tables.previews.result import Preview, RowRole
from mailtable_tables.previews.sample import open_sample
from mailtable_tables.report import FileReport
from mailtable_tables.row_account import MAX_LISTED_ROWS, Role, format_excerpt
from mailtable_tables.source_table import SourceFile, SourceTable
from mailtable_tables.table import Table
from mailtable_tables.transforms.table_metadata import compute_sample_metadata
from mailtable_tables.validation.headers import compare_header, describe_headers
from mailtable_tables.validation.row_counts import find_row_errors

if TYPE_CHECKING:
    from mailtable_tables.previews.grid_result import PreviewFix

_MAX_LISTED_TABLES = 20


def preview_content(
    content: bytes,
    filename: str,
    spec: PipelineSpec,
    limit: int | None = None,
    as_text: bool = False,
    declared_encoding: str | None = None,
) -> Preview:
    """Validate all rows and return the first `limit`. Infer the columns if `spec` has none.

    Raise the InvalidFileError for which the loader would hold the file, with verified fixes.
    """
    try:
        return _run_pipeline(content, filename, spec, limit, as_text, declared_encoding)
    except InvalidFileError as error:
        raise advise_on_error(
            error, content, filename, spec, as_text=as_text, declared_encoding=declared_encoding
        ) from None


def advise_on_error(
    error: InvalidFileError,
    content: bytes,
    filename: str,
    spec: PipelineSpec,
    *,
    as_text: bool = False,
    declared_encoding: str | None = None,
) -> InvalidFileError:
    """Return `error` with the feed keys that were tried on `content` and load it."""
    from mailtable_tables.advice.messages import add_advice

    def run_trial(trial_spec: PipelineSpec) -> int:
        return _run_pipeline(content, filename, trial_spec, 0, as_text, declared_encoding).total

    return add_advice(error, spec, run_trial)


def list_verified_fixes(
    content: bytes, filename: str, spec: PipelineSpec, *, declared_encoding: str | None = None
) -> list["PreviewFix"]:
    """Return the feed keys that were tried on `content` and load it, if `spec` does not."""
    from mailtable_tables.advice.search import search_fixes
    from mailtable_tables.previews.grid_result import PreviewFix

    def run_trial(trial_spec: PipelineSpec) -> int:
        return _run_pipeline(content, filename, trial_spec, 0, False, declared_encoding).total

    try:
        run_trial(spec)
    except InvalidFileError as error:
        fixes = search_fixes(error, spec, run_trial).fixes
        return [PreviewFix(fix.steps, fix.row_count) for fix in fixes]
    return []


def build_sample_file(
    spec: PipelineSpec, filename: str, declared_encoding: str | None
) -> SourceFile:
    metadata, filename_notes = compute_sample_metadata(spec, filename)
    return SourceFile(
        file_id=filename,
        report=FileReport(notes=filename_notes),
        metadata=metadata,
        declared_encoding=declared_encoding,
    )


def find_file_error(spec: PipelineSpec, report: FileReport) -> InvalidFileError | None:
    """Return the error for which the loader would hold a file whose `report` is complete."""
    if report.error:
        return report.error
    errors = (
        find_row_errors(report, spec.rules.row_limits) if spec.rules else report.integrity_errors
    )
    return next(iter(errors), None)


def _run_pipeline(
    content: bytes,
    filename: str,
    spec: PipelineSpec,
    limit: int | None,
    as_text: bool,
    declared_encoding: str | None,
) -> Preview:
    file = build_sample_file(spec, filename, declared_encoding)
    report = file.report
    spec, sources = open_sample(spec, file, content, filename)
    _raise_report_error(report)
    tables = [source.table for source in sources]
    spec = replace(spec, columns=resolve_columns(spec, tables, as_text))
    if as_text and spec.expressions:  # Text has no computed columns, which the rules may name.
        spec = replace(spec, rules=None)
    rows: list[tuple[Any, ...]] = []
    data_roles: list[tuple[int, int, str, str]] = []
    for batch in process_tables(spec, sources, timestamps_as_text=True):
        _raise_report_error(report)
        kept_rows = batch if limit is None else batch.head(limit - len(rows))
        values = to_json_values(
            kept_rows.select(column.name for column in _list_preview_columns(spec))
        )
        rows += values
        row_ids = kept_rows.select(TABLE_INDEX, ROW_NUMBER).head(MAX_LISTED_ROWS - len(data_roles))
        for (table_index, row_number), cells in zip(row_ids.iter_rows(), values, strict=False):
            excerpt = format_excerpt([str(cell) for cell in cells if cell is not None])
            data_roles.append((table_index, row_number, Role.DATA.value, excerpt))
    if error := find_file_error(spec, report):
        raise error
    preview = _build_preview(spec, tables, report, rows)
    return replace(preview, row_roles=_list_row_roles(sources, report, data_roles))


def run_preview_job(*args: Any) -> Iterator[Preview]:
    """`preview_content` as a generator, which a Sandbox requires."""
    yield preview_content(*args)


def _raise_report_error(report: FileReport) -> None:
    if report.error:
        raise report.error


def resolve_columns(spec: PipelineSpec, tables: Sequence[Table], as_text: bool) -> list[Column]:
    if spec.columns and as_text:
        return [
            Column(name=column.name, source=column.source)
            for column in spec.columns
            if not column.expression
        ]
    if spec.columns:
        return list(spec.columns)
    text_columns = build_text_columns(tables[0])
    matches = (match_header(table, text_columns) for table in tables[1:])
    if any(match.missing_columns or match.new_headers for match in matches):
        labels = ", ".join(table.label for table in tables[:_MAX_LISTED_TABLES])
        message = f"The file has tables with different columns: {labels}. Set member or sheet."
        raise InvalidFileError("several_tables", message)
    return text_columns if as_text else infer_columns(tables, spec.options)


def _list_preview_columns(spec: PipelineSpec) -> list[Column]:
    """Return the columns whose values come from the file's cells."""
    cell_names = {name for name, source in spec.table_metadata.items() if source.cell}
    return [*spec.columns, *(c for c in spec.metadata_columns if c.name in cell_names)]


def to_json_values(rows: pl.DataFrame) -> list[tuple[Any, ...]]:
    times = pl.col(pl.Time).dt.to_string("%H:%M:%S%.6f").str.strip_suffix(".000000")
    timestamps = pl.col(pl.Datetime("us", "UTC")).dt.to_string("%Y-%m-%dT%H:%M:%S%.f+00:00")
    return rows.with_columns(pl.col(pl.Date).cast(pl.String), times, timestamps).rows()


def _list_row_roles(
    sources: Sequence[SourceTable], report: FileReport, data_roles: list[tuple[int, int, str, str]]
) -> list[RowRole]:
    """`data_roles` has the table index, row number, role and excerpt of some data rows."""
    table_indexes = {source.name: index for index, source in enumerate(sources)}
    roles = list(data_roles)
    for index, source in enumerate(sources):
        roles += [(index, *row) for row in source.table.row_account.listed_rows]
    roles += [
        (table_indexes[row.table_name], row.row_number, Role.REJECTED.value, row.reason)
        for row in report.rejected_rows[:MAX_LISTED_ROWS]
    ]
    # `unpivot` makes several rows of one source row.
    first_roles = {role[:2]: role for role in reversed(roles)}
    return [
        RowRole("" if len(sources) == 1 else sources[index].name, row_number, role, text)
        for index, row_number, role, text in sorted(first_roles.values())
    ]


def _build_preview(
    spec: PipelineSpec, tables: Sequence[Table], report: FileReport, rows: list[tuple[Any, ...]]
) -> Preview:
    ignored_headers = spec.rules.ignored_headers if spec.rules else ()
    matches = [compare_header(table, spec.columns, ignored_headers) for table in tables]
    missing = list(
        dict.fromkeys(column.header for match in matches for column in match.missing_columns)
    )
    new = list(dict.fromkeys(header for match in matches for header in match.new_headers))
    notes = list(report.notes)
    if spec.rules and missing:
        notes.append(f"{describe_headers('Missing', missing)} on_missing_column allows this.")
    if spec.rules and new:
        notes.append(f"{describe_headers('New', new)} on_new_column allows this.")
    if report.rejected_row_count:
        notes.append(f"Skipped {format_count(report.rejected_row_count, 'bad row')}.")
    given_options = spec.options.model_dump(
        mode="json", include=set(ReadOptions.model_fields), exclude_defaults=True
    )
    return Preview(
        columns=_list_preview_columns(spec),
        rows=rows,
        total=report.row_count,
        notes=notes,
        options=tables[0].detected_options | given_options,
        sheets=tables[0].sheet_names,
        members=list(dict.fromkeys(table.member for table in tables if table.member)),
        missing=missing,
        new=new,
        rejected=report.rejected_row_count,
        row_counts=report.row_counts,
        reconciled=bool(report.is_reconciled),
    )
