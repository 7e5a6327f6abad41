"""A table together with the file that it belongs to."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from mailtable_tables.errors import InvalidFileError
from mailtable_tables.report import FileReport
from mailtable_tables.table import Table


@dataclass(frozen=True, kw_only=True)
class SourceFile:
    # Unique among the files that are processed together.
    file_id: str
    report: FileReport
    # The value of each metadata column that is constant within the file.
    metadata: Mapping[str, object] = field(default_factory=dict)
    # The legacy charset that the file's MIME part declares.
    declared_encoding: str | None = None


@dataclass(frozen=True, kw_only=True)
class SourceTable:
    """One sheet or archive member of one file."""

    file: SourceFile
    table: Table
    # Part of the ledger's key, so its format must never change.
    name: str
    is_only_table: bool
    # The value of each metadata column that comes from the sheet, a cell or the member's name.
    metadata: dict[str, object] = field(default_factory=dict)

    def qualify_error(self, error: InvalidFileError) -> InvalidFileError:
        """Prefix the message with this table's name if the file has several tables."""
        message = error.message if self.is_only_table else f"In {self.name}: {error.message}"
        return replace(error, message=message)

    def fail_file(self, error: InvalidFileError) -> None:
        self.file.report.record_error(self.qualify_error(error))
