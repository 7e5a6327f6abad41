"""Opens a file for `preview` and `infer`, which also read the formats that a feed must ask for."""

from dataclasses import replace

from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_contracts.read_options import ReadOptions
from mailtable_tables.errors import InvalidFileError, NotTabularError
from mailtable_tables.pipeline import open_file
from mailtable_tables.source_table import SourceFile, SourceTable


def open_sample(
    spec: PipelineSpec, file: SourceFile, content: bytes, filename: str
) -> tuple[PipelineSpec, list[SourceTable]]:
    """Return the tables, and `spec` with the options that they need. A feed's is unchanged."""
    note_count = len(file.report.notes)
    try:
        sources = open_file(spec, file, content, filename)
    except InvalidFileError as error:
        is_unsupported = isinstance(error, NotTabularError) or error.code == "unsupported_format"
        if spec.columns or spec.options.format or not is_unsupported:
            raise
        del file.report.notes[note_count:]
        spec = set_options(spec, format="xml")
        try:
            sources = open_file(spec, file, content, filename)
        except NotTabularError:
            raise error from None
    if skip_rules := sources[0].table.detected_options.get("skip_rows"):
        spec = set_options(spec, format="fixed_width", skip_rows=skip_rules)
    return spec, sources


def set_options(spec: PipelineSpec, **keys: object) -> PipelineSpec:
    return replace(spec, options=ReadOptions.model_validate(dict(spec.options) | keys))
