"""Runs the pipeline on one file, and returns its rows as a DataFrame."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from zoneinfo import ZoneInfo

import polars as pl

from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_contracts.read_options import Column
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.pipeline import process_tables
from mailtable_tables.previews.runner import (
    advise_on_error,
    build_sample_file,
    find_file_error,
    resolve_columns,
)
from mailtable_tables.previews.sample import open_sample
from mailtable_tables.report import FileReport

# The precision of a Polars decimal.
MAX_DECIMAL_DIGITS = 38
_DTYPES: dict[str, pl.DataType] = {
    "text": pl.String(),
    "integer": pl.Int64(),
    "float": pl.Float64(),
    "boolean": pl.Boolean(),
    "date": pl.Date(),
    "time": pl.Time(),
    "datetime": pl.Datetime("us"),
    "timestamp": pl.Datetime("us", "UTC"),
}


def run_data_frame_job(
    content: bytes, filename: str, spec: PipelineSpec
) -> Iterator[tuple[pl.DataFrame, FileReport]]:
    """Yield one result, or raise the InvalidFileError for which the loader would hold the file."""
    try:
        yield _read_data_frame(content, filename, spec)
    except InvalidFileError as error:
        raise advise_on_error(error, content, filename, spec) from None


def _read_data_frame(
    content: bytes, filename: str, spec: PipelineSpec
) -> tuple[pl.DataFrame, FileReport]:
    file = build_sample_file(spec, filename, None)
    spec, sources = open_sample(spec, file, content, filename)
    if file.report.error:
        raise file.report.error
    _validate_filename(spec, filename)
    spec = replace(spec, columns=resolve_columns(spec, [s.table for s in sources], False))
    # The other metadata columns describe the mail, and have placeholders here.
    known_names = {*spec.sample_metadata, *spec.table_metadata, *spec.row_number_columns}
    columns = [*spec.columns, *(c for c in spec.metadata_columns if c.name in known_names)]
    batches = [_cast_values(rows, columns) for rows in process_tables(spec, sources)]
    if error := find_file_error(spec, file.report):
        raise error
    schema = {column.name: _DTYPES.get(column.type, pl.String()) for column in columns}
    rows = pl.concat(batches) if batches else pl.DataFrame(schema=schema)
    decimals = [_parse_decimals(rows[c.name]) for c in columns if c.type == "decimal"]
    return rows.with_columns(decimals), file.report


def _validate_filename(spec: PipelineSpec, filename: str) -> None:
    """A preview only notes a metadata regex that does not match, and uses a placeholder."""
    for name, source in spec.sample_metadata.items():
        try:
            source.compute_value({"filename": filename}, ZoneInfo(spec.options.file_timezone))
        except ValueError as error:
            message = f"Column {name}: {error}. Rename the file, or edit the feed's metadata."
            raise InvalidFileError("bad_metadata", message, column=name) from None


def _cast_values(rows: pl.DataFrame, columns: Sequence[Column]) -> pl.DataFrame:
    """Decimals stay text until the scale of the whole column is known."""
    return pl.DataFrame(
        [rows[column.name].cast(_DTYPES.get(column.type, pl.String())) for column in columns]
    )


def _parse_decimals(text: pl.Series) -> pl.Series:
    """Return `text` as decimals with the largest scale in it, or unchanged if they do not fit."""
    parts = text.str.strip_prefix("-").str.split_exact(".", 1).struct.unnest()
    integer_digits, scale = parts.select(pl.all().str.len_bytes().max().fill_null(0)).row(0)
    if integer_digits + scale > MAX_DECIMAL_DIGITS:
        return text
    return text.cast(pl.Decimal(MAX_DECIMAL_DIGITS, scale))
