"""The messages between the loader and its parser process. Imports no parser."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_contracts.read_options import Column
from mailtable_loader.parsing.row_sketch import ColumnSet, RowSketch
from mailtable_loader.planning.table_schema import TableSchema
from mailtable_tables.report import FileReport


class ParseInput(NamedTuple):
    delivery_id: str
    # The raw message, or the file itself if `attachment_index` is None.
    content: bytes | Path
    attachment_index: int | None  # Or BODY_PART.
    filename: str  # Used only if `attachment_index` is None.
    # Metadata values by column name. Empty if computing them failed; then only headers are read.
    metadata: Mapping[str, object]
    is_trusted_forward: bool


class ParseJob(NamedTuple):
    spec: PipelineSpec
    table_schema: TableSchema
    engine: str
    # The columns of the row sketch, by column id. Empty if the feed needs no sketch.
    sketch_columns: Mapping[int, Column] = {}
    recent_column_sets: Sequence[ColumnSet] = ()


@dataclass
class ParseReport(FileReport):
    row_sketch: RowSketch = field(default_factory=RowSketch)


# Pairs of a delivery id and encoded rows. The last result is the reports, by delivery id.
ParseResult = list[tuple[str, bytes]] | dict[str, ParseReport]
