"""The file pipeline that the loader, `preview`, `infer` and the console share.

1. `open_file` reads a file's tables, plans their reshaping and validates their headers.
2. `process_tables` reshapes and converts the rows, adds metadata and computed columns, and
   validates cells and keys.
3. `validation.row_counts.find_row_errors` checks the finished report. It is a separate step
   because releasing a delivery can waive its errors.

Validation errors are recorded in each file's report, so that one file cannot fail a batch.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import polars as pl

from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_tables.conversion.converter import convert_tables
from mailtable_tables.frames.chunks import ROW_NUMBER, TABLE_INDEX
from mailtable_tables.frames.leading_rows import iter_leading_chunks
from mailtable_tables.reader import read_tables
from mailtable_tables.source_table import SourceFile, SourceTable
from mailtable_tables.transforms.computed_columns import add_computed_columns
from mailtable_tables.transforms.planning import list_header_columns, plan_reshaping
from mailtable_tables.transforms.python_transform import apply_python_transform
from mailtable_tables.transforms.table_metadata import read_table_metadata
from mailtable_tables.validation.cells import (
    Constraint,
    apply_constraints,
    build_nul_constraints,
    record_rejected_rows,
    validate_non_null_columns,
)
from mailtable_tables.validation.headers import validate_headers
from mailtable_tables.validation.keys import validate_unique_keys
from mailtable_tables.validation.summary_tables import SummaryTableCheck


def open_file(
    spec: PipelineSpec, file: SourceFile, content: bytes | Path, filename: str
) -> list[SourceTable]:
    """Return the tables in `content`, or raise InvalidFileError if it cannot be read."""
    is_positional = spec.options.header_row == "none" or spec.options.format == "fixed_width"
    columns = spec.declared_columns if is_positional and spec.declared_columns else spec.columns
    # A Python transform's input has other headers than the feed's columns.
    columns = () if spec.options.transform else list_header_columns(columns, spec.options)
    tables = read_tables(
        content,
        filename,
        spec.options,
        columns,
        secrets=spec.secrets,
        declared_encoding=file.declared_encoding,
        filename_pattern=spec.filename_pattern,
        notes=file.report.notes,
    )
    for table in tables:
        table.feed_columns = columns
        if spec.max_table_rows:
            table.iter_chunks = partial(iter_leading_chunks, table.iter_chunks, spec.max_table_rows)
        table.has_inferred_columns = not (spec.columns or spec.options.transform)
    if spec.options.transform:
        tables = [apply_python_transform(table, spec.options) for table in tables]
    sources = []
    for position, table in enumerate(tables, 1):
        table.reshaping = plan_reshaping(table, spec)
        name = "/".join(filter(None, (table.member, table.sheet)))
        if name in file.report.row_counts_by_table:  # An archive can contain the same name twice.
            name += f" ({position})"
        file.report.row_counts_by_table[name] = 0
        sources.append(
            SourceTable(file=file, table=table, name=name, is_only_table=len(tables) == 1)
        )
    if spec.rules:
        validate_headers(sources, spec.columns, spec.rules, file.report)
    if spec.table_metadata:
        for source in sources:
            read_table_metadata(source, spec)
    return sources


def process_tables(
    spec: PipelineSpec,
    sources: Sequence[SourceTable],
    *,
    constraints: Sequence[Constraint] = (),
    timestamps_as_text: bool = False,
) -> Iterator[pl.DataFrame]:
    """Yield batches of valid rows. The reports are complete once the iterator is exhausted.

    A batch has TABLE_INDEX (an index into `sources`), ROW_NUMBER, `spec.columns` and
    `spec.metadata_columns`. Small tables share a batch, so pass many files in one call.
    The caller must discard all rows of a file whose report ends with an error.
    `constraints` are the destination's additional rules for cells.
    """
    if not sources:
        return
    rules = spec.rules
    all_columns = [*spec.columns, *spec.metadata_columns]
    if rules:
        constraints = [*build_nul_constraints(all_columns), *constraints]
    metadata = _build_metadata_frame(spec, sources)
    key_frames = []
    summary_check = SummaryTableCheck(spec, sources)
    tables = [source.table for source in sources]
    file_columns = [column for column in spec.columns if not column.expression]
    for batch in convert_tables(
        tables, file_columns, spec.options, timestamps_as_text=timestamps_as_text
    ):
        for table_index, error in batch.table_errors.items():
            sources[table_index].fail_file(error)
        rows = _add_metadata_columns(spec, batch.rows, metadata)
        rows, failures = add_computed_columns(rows, spec, timestamps_as_text=timestamps_as_text)
        if rules:
            validate_non_null_columns(sources, rows, rules)
        rows, violations = apply_constraints(rows, constraints)
        if batch.rejected.height or failures or violations:
            rejected = pl.concat([batch.rejected, *failures, *violations], how="vertical_relaxed")
            record_rejected_rows(sources, rejected, skip=bool(rules and rules.skip_bad_rows))
        if rows.is_empty():
            continue
        _record_row_counts(sources, rows)
        summary_check.add_rows(rows)
        if rules and rules.key_columns:
            key_frames.append(rows.select(TABLE_INDEX, ROW_NUMBER, *rules.key_columns))
        yield rows
    if rules and key_frames:
        validate_unique_keys(sources, pl.concat(key_frames), all_columns, rules.key_columns)
    for source in sources:
        _record_table_details(source)
    summary_check.record_errors()


def _build_metadata_frame(spec: PipelineSpec, sources: Sequence[SourceTable]) -> pl.DataFrame:
    """Return one row per table, with each metadata column except the row number."""
    values: dict[str, list[object]] = {}
    for column in spec.metadata_columns:
        if column.name in spec.table_metadata:
            values[column.name] = [source.metadata.get(column.name) for source in sources]
        elif column.name not in spec.row_number_columns:
            values[column.name] = [source.file.metadata[column.name] for source in sources]
    return pl.DataFrame(values).cast({pl.Null: pl.String})


def _add_metadata_columns(
    spec: PipelineSpec, rows: pl.DataFrame, metadata: pl.DataFrame
) -> pl.DataFrame:
    table_values = metadata[rows[TABLE_INDEX]].get_columns() if metadata.width else []
    row_numbers = [pl.col(ROW_NUMBER).alias(name) for name in spec.row_number_columns]
    return rows.with_columns(*table_values, *row_numbers)


def _record_row_counts(sources: Sequence[SourceTable], rows: pl.DataFrame) -> None:
    for row_count, table_index in rows[TABLE_INDEX].rle().struct.unnest().iter_rows():
        source = sources[table_index]
        rows_per_source_row = len(source.table.reshaping.unpivoted_indexes) or 1
        source.file.report.source_row_count += row_count // rows_per_source_row
        source.file.report.row_counts_by_table[source.name] += row_count


def _record_table_details(source: SourceTable) -> None:
    report = source.file.report
    if report.has_final_terminator is not False:
        report.has_final_terminator = source.table.has_final_terminator
    report.add_row_account(source.table.row_account)
    report.integrity_errors += map(source.qualify_error, source.table.integrity_errors)
    prefix = "" if source.is_only_table else f"{source.name}: "
    report.notes += [
        prefix + note
        for note in [*source.table.notes, *source.table.row_account.describe_skipped_rows()]
    ]
