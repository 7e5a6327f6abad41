"""A table in a file."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from mailtable_contracts.read_options import Column
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.frames.chunks import Chunk, Row
from mailtable_tables.layout.cell_patterns import normalize_title
from mailtable_tables.row_account import RowAccount
from mailtable_tables.transforms.reshaping import Reshaping

MAX_NOTES = 20


@dataclass(frozen=True)
class ColumnLayout:
    """The positions of a table's columns among the fields of a grid row."""

    # The header row as written, or the joined names of several. Empty if the table has no header.
    header_cells: tuple[str, ...]
    column_indexes: tuple[int, ...]
    field_count: int
    # Each of the header's rows as written, which a paged report repeats.
    header_rows: tuple[tuple[str, ...], ...] = ()


@dataclass
class Table:
    header: list[str]
    # Each call reads the rows from the start.
    iter_chunks: Callable[[], Iterator[Chunk]]
    member: str = ""
    sheet: str = ""
    # What was skipped or assumed; no note quotes a cell. Complete once the rows have been read.
    notes: list[str] = field(default_factory=list)
    # None for JSON records and Parquet, where every record is data.
    layout: ColumnLayout | None = None
    # If true, 1.234 has a decimal point unless the file proves otherwise.
    is_comma_separated: bool = False
    # Feed options that were detected here but might not be detectable in a later file.
    detected_options: dict[str, Any] = field(default_factory=dict)
    # By header, the keys that an inferred column gets from the format, such as `position`.
    column_keys: dict[str, dict[str, Any]] = field(default_factory=dict)
    # All sheets of the file that contains this table.
    sheet_names: list[str] = field(default_factory=list)
    # Whether delimited text ends with a line terminator. None for other formats.
    # Reliable once the rows have been read.
    has_final_terminator: bool | None = None
    # Each call yields the rows of the whole sheet, titles included. Empty for JSON and Parquet.
    iter_grid_rows: Callable[[], Iterator[Row]] = lambda: iter(())
    reshaping: Reshaping = field(default_factory=Reshaping)
    # The feed's columns, by whose names its row rules refer to headers.
    feed_columns: Sequence[Column] = ()
    # Whether the feed describes no column, so that nothing but detection checks the rows.
    has_inferred_columns: bool = False
    # Joins a row's cells for a rule that has no column.
    delimiter: str = ","
    # The normalized text of the rows above the header.
    titles: set[str] = field(default_factory=set)
    # The roles of the rows above those that `iter_chunks` yields.
    leading_account: RowAccount = field(default_factory=RowAccount)
    # These two are set once the rows have been read. Releasing a delivery waives the errors.
    row_account: RowAccount = field(default_factory=RowAccount)
    integrity_errors: list[InvalidFileError] = field(default_factory=list)
    # Whether a Python transform produced the rows from a table whose rows have their roles.
    is_transformed: bool = False

    @property
    def label(self) -> str:
        return ", sheet ".join(filter(None, (self.member, self.sheet)))

    def is_title(self, cells: Sequence[str]) -> bool:
        """Return whether `cells` repeat a row above the header."""
        return bool(self.titles) and normalize_title(cells) in self.titles

    def add_note(self, note: str) -> None:
        if note not in self.notes and len(self.notes) < MAX_NOTES:
            self.notes.append(note)
