"""Runs the pipeline for the mapping grid, which also shows a file that would be held."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import polars as pl

from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_tables.conversion.money_columns import convert_money_to_decimal
from mailtable_tables.conversion.type_inference import infer_columns
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.frames.chunks import ROW_NUMBER, TABLE_INDEX, Row
from mailtable_tables.pipeline import open_file, process_tables
from mailtable_tables.previews.grid_result import (
    MAX_DISPLAYED_CELL_CHARS,
    GridPreview,
    ResultRow,
    SourceColumn,
    SourceLayout,
    SourceRow,
)
from mailtable_tables.previews.grid_rows import read_displayed_rows
from mailtable_tables.previews.runner import build_sample_file, find_file_error, to_json_values
from mailtable_tables.reader import read_tables
from mailtable_tables.row_account import Role
from mailtable_tables.source_table import SourceTable
from mailtable_tables.table import Table
from mailtable_tables.transforms.unpivot import is_total_header
from mailtable_tables.validation.headers import compare_header

# These limits keep the page small enough for a browser to lay out after each click.
MAX_DISPLAYED_COLUMNS = 100
_MAX_RESULT_ROWS = 25
# Of rejected rows, and of other rows that are not data.
_MAX_NOTABLE_ROWS = 10
# The options that locate and decode a table, as opposed to those that interpret its rows.
_FILE_OPTIONS = {"format", "member", "sheet", "records", "encoding", "delimiter", "quoting"}


@dataclass
class _TableOutput:
    rows: list[ResultRow] = field(default_factory=list)
    # The source row numbers of all valid rows, by batch.
    row_numbers: list[pl.Series] = field(default_factory=list)


def preview_grid(
    content: bytes,
    filename: str,
    spec: PipelineSpec,
    *,
    table_index: int = 0,
    declared_encoding: str | None = None,
) -> GridPreview:
    """Return the table at `table_index`. If `spec` has no columns, its rows get no roles."""
    if not spec.columns:
        return _preview_cells(content, filename, spec, declared_encoding)
    file = build_sample_file(spec, filename, declared_encoding)
    report, output = file.report, _TableOutput()
    try:
        sources = open_file(spec, file, content, filename)
    except InvalidFileError as error:
        return replace(_preview_cells(content, filename, spec, declared_encoding), error=error)
    table_index = min(table_index, len(sources) - 1)
    # Metadata comes first, so that it is visible beside a wide table.
    columns = [*spec.metadata_columns, *spec.columns[:MAX_DISPLAYED_COLUMNS]]
    try:
        for batch in process_tables(spec, sources, timestamps_as_text=True):
            _collect_rows(output, batch.filter(pl.col(TABLE_INDEX) == table_index), columns)
    except InvalidFileError as error:
        report.record_error(error)
    source, error_or_none = sources[table_index], find_file_error(spec, report)
    rows = _list_source_rows(source, output, error_or_none.row if error_or_none else None)
    return replace(
        _build_grid(source.table, rows, _describe_layout(source.table, spec)),
        table_names=[each.name for each in sources],
        table_index=table_index,
        read_sheet_names=list(dict.fromkeys(each.table.sheet for each in sources)),
        result_columns=columns,
        result_rows=output.rows,
        row_count=report.row_count,
        row_counts_by_role=report.row_counts,
        is_reconciled=bool(report.is_reconciled),
        notes=report.notes,
        error=error_or_none,
    )


def infer_mapped_columns(
    content: bytes, filename: str, spec: PipelineSpec, *, declared_encoding: str | None = None
) -> list[Column]:
    """Infer a column for each header that remains after `spec` has reshaped the table."""
    file = build_sample_file(spec, filename, declared_encoding)
    tables = [source.table for source in open_file(spec, file, content, filename)]
    return convert_money_to_decimal(infer_columns(tables, spec.options))


def _preview_cells(
    content: bytes, filename: str, spec: PipelineSpec, declared_encoding: str | None
) -> GridPreview:
    """Return the cells alone, so that a user can select a header or a sheet."""
    keys = spec.options.model_dump(include=_FILE_OPTIONS) | {"header_row": "none"}
    for options in (ReadOptions(**keys), ReadOptions(**keys | {"sheet": 1})):
        with suppress(InvalidFileError):
            table, *_ = read_tables(
                content,
                filename,
                options,
                secrets=spec.secrets,
                declared_encoding=declared_encoding,
            )
            rows = [_build_source_row(row) for row in read_displayed_rows(table, ())]
            headers = [] if table.layout else table.header
            layout = SourceLayout(
                columns=list(map(SourceColumn, headers)), has_cell_addresses=bool(table.layout)
            )
            return _build_grid(table, rows, layout)
    return GridPreview()


def _collect_rows(output: _TableOutput, batch: pl.DataFrame, columns: Sequence[Column]) -> None:
    output.row_numbers.append(batch[ROW_NUMBER])
    if (displayed_rows := batch.head(_MAX_RESULT_ROWS - len(output.rows))).height:
        values = to_json_values(displayed_rows.select(column.name for column in columns))
        output.rows += map(ResultRow, displayed_rows[ROW_NUMBER], values)


def _list_source_rows(
    source: SourceTable, output: _TableOutput, error_row_number: int | None
) -> list[SourceRow]:
    table = source.table
    listed_rows = table.row_account.listed_rows or table.leading_account.listed_rows
    rejected_columns = {
        row.row_number: row.column
        for row in source.file.report.rejected_rows
        if row.table_name == source.name
    }
    notable_numbers = [
        *[row.number for row in listed_rows if row.role != Role.TITLE][:_MAX_NOTABLE_ROWS],
        *list(rejected_columns)[:_MAX_NOTABLE_ROWS],
        *filter(None, [error_row_number]),
    ]
    rows = read_displayed_rows(table, notable_numbers)
    displayed_numbers = [row.number for row in rows]
    roles = {
        number: Role.DATA.value
        for numbers in output.row_numbers
        for number in numbers.filter(numbers.is_in(displayed_numbers))
    }
    roles |= {row.number: row.role for row in listed_rows}
    roles |= dict.fromkeys(rejected_columns, Role.REJECTED.value)
    return [
        _build_source_row(row, roles.get(row.number, ""), rejected_columns.get(row.number))
        for row in rows
    ]


def _build_source_row(row: Row, role: str = "", rejected_column: str | None = None) -> SourceRow:
    cells = [str(cell).strip()[:MAX_DISPLAYED_CELL_CHARS] for cell in row.cells]
    return SourceRow(row.number, cells, role, rejected_column)


def _describe_layout(table: Table, spec: PipelineSpec) -> SourceLayout:
    match = compare_header(table, spec.columns, spec.rules.ignored_headers if spec.rules else ())
    names = {
        match.header_indexes[column.name]: column.name
        for column in spec.columns
        if column.name in match.header_indexes
    }
    field_indexes = table.layout.column_indexes if table.layout else range(len(table.header))
    columns = [SourceColumn()] * (max(field_indexes, default=-1) + 1)
    for index, (field_index, header) in enumerate(zip(field_indexes, table.header, strict=True)):
        columns[field_index] = SourceColumn(
            header=header,
            name=names.get(index),
            is_unpivoted=index in table.reshaping.unpivoted_indexes,
            is_new=header in match.new_headers,
            is_total=is_total_header(header),
        )
    leading_rows = table.leading_account.listed_rows
    return SourceLayout(
        columns=columns,
        header_rows=[row.number for row in leading_rows if row.role == Role.HEADER],
        has_cell_addresses=table.layout is not None,
        missing_columns=[column.name for column in match.missing_columns],
    )


def _build_grid(table: Table, rows: Sequence[SourceRow], layout: SourceLayout) -> GridPreview:
    """Pad or cut `rows` and `layout` to one width."""
    column_count = max([len(layout.columns), *(len(row.cells) for row in rows)])
    width = min(column_count, MAX_DISPLAYED_COLUMNS)
    return GridPreview(
        layout=replace(layout, columns=[*layout.columns, *[SourceColumn()] * width][:width]),
        source_rows=[replace(row, cells=[*row.cells, *[""] * width][:width]) for row in rows],
        omitted_column_count=column_count - width,
        sheet_names=table.sheet_names,
        read_sheet_names=[table.sheet],
    )
