"""Metadata columns whose value comes from a cell, a sheet's name or an archive member's name."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from mailtable_contracts.file_names import is_container_name, matches_unwrapped_name
from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_contracts.transform_options import parse_cell_address
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.source_table import SourceTable
from mailtable_tables.table import Table

_PLACEHOLDERS: dict[str, object] = {
    "text": "",
    "integer": 1,
    "date": date(1970, 1, 1),
    "timestamp": datetime(1970, 1, 1, tzinfo=UTC),
}


def read_table_metadata(source: SourceTable, spec: PipelineSpec) -> None:
    """Fill `source.metadata`, and add the values to the file's report."""
    table, timezone = source.table, ZoneInfo(spec.options.file_timezone)
    for name, metadata_source in spec.table_metadata.items():
        fields = {"sheet": table.sheet or None, "member": table.member or None}
        if metadata_source.cell:
            fields["cell"] = get_cell(table, metadata_source.cell)
        try:
            value = metadata_source.compute_value(fields, timezone)
        except ValueError as error:
            message = f"Column {name}: {error}. Edit the feed's metadata, and retry."
            source.fail_file(InvalidFileError("bad_metadata", message, column=name))
            continue
        source.metadata[name] = value
        source.file.report.table_metadata.setdefault(name, set()).add(value)


def compute_sample_metadata(
    spec: PipelineSpec, filename: str
) -> tuple[dict[str, object], list[str]]:
    """Return the file-level metadata of a file that came in no mail, and notes about its name.

    A value that only a mail can give is a placeholder, which validates keys the same way.
    """
    values, notes = {}, []
    pattern = spec.filename_pattern
    if pattern and not (matches_unwrapped_name(pattern, filename) or is_container_name(filename)):
        notes.append(f"The feed would ignore {filename!r}: its filename rule is {pattern}.")
    timezone = ZoneInfo(spec.options.file_timezone)
    for column in spec.metadata_columns:
        values[column.name] = _PLACEHOLDERS[column.type]
        if source := spec.sample_metadata.get(column.name):
            try:
                values[column.name] = source.compute_value({"filename": filename}, timezone)
            except ValueError as error:
                notes.append(f"The loader would hold the file. Column {column.name}: {error}.")
    return values, notes


def get_cell(table: Table, address: str) -> str | None:
    """Return the trimmed text of the cell at `address`, or None if the cell is empty."""
    row_number, column_index = parse_cell_address(address)
    row = next((row for row in table.iter_grid_rows() if row.number >= row_number), None)
    if row is None or row.number != row_number or column_index >= len(row.cells):
        return None
    return row.cells[column_index].strip() or None
