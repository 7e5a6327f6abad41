"""A file as the mapping grid shows it. Imports no parser, so a sandbox's parent can use it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mailtable_contracts.read_options import Column
from mailtable_tables.errors import CandidateFix, InvalidFileError

# A longer cell is truncated to this length.
MAX_DISPLAYED_CELL_CHARS = 200


@dataclass(frozen=True)
class SourceColumn:
    # None if the column is outside the table.
    header: str | None = None
    # The feed's column that reads it.
    name: str | None = None
    is_unpivoted: bool = False
    # Whether the feed neither reads nor ignores `header`.
    is_new: bool = False
    # Whether `header` names a total of other columns.
    is_total: bool = False


@dataclass(frozen=True)
class SourceRow:
    number: int
    cells: list[str]
    # Empty for a blank row, and if an error occurred before roles were assigned.
    role: str = ""
    # For a rejected row: the name of the column with the invalid value.
    rejected_column: str | None = None


@dataclass(frozen=True)
class SourceLayout:
    """What is known about the table as a whole."""

    columns: list[SourceColumn] = field(default_factory=list)
    header_rows: list[int] = field(default_factory=list)
    # False for XML, JSON and Parquet, which have records instead of a header and rows.
    has_cell_addresses: bool = True
    # The names of the feed's columns that the table lacks.
    missing_columns: list[str] = field(default_factory=list)


class ResultRow(NamedTuple):
    source_row_number: int
    values: tuple[Any, ...]


@dataclass(frozen=True, kw_only=True)
class GridPreview:
    """One table of a file, and what it loads as. The counts and `error` cover the whole file."""

    layout: SourceLayout = field(default_factory=SourceLayout)
    # The first and last rows, and those around totals and errors.
    source_rows: list[SourceRow] = field(default_factory=list)
    omitted_column_count: int = 0
    # The tables that are read, and the index of the one in `source_rows`.
    table_names: list[str] = field(default_factory=list)
    table_index: int = 0
    sheet_names: list[str] = field(default_factory=list)
    read_sheet_names: list[str] = field(default_factory=list)
    result_columns: list[Column] = field(default_factory=list)
    result_rows: list[ResultRow] = field(default_factory=list)
    row_count: int = 0
    row_counts_by_role: dict[str, int] = field(default_factory=dict)
    is_reconciled: bool = False
    notes: list[str] = field(default_factory=list)
    # Why the loader would hold the file.
    error: InvalidFileError | None = None


class PreviewFix(NamedTuple):
    """Feed keys with which a refused file was verified to load."""

    steps: tuple[CandidateFix, ...]
    row_count: int
