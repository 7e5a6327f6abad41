"""What an edit of a feed would do to its recent mail. The field names are part of the HTTP API."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from mailtable_core.definitions.field_changes import FieldChange

DEFAULT_IMPACT_MESSAGES = 30
MAX_IMPACT_MESSAGES = 200

# `skipped` is a duplicate or superseded, and `ignored` is not a table. `unread` could not be tried,
# such as a link that was never downloaded.
TrialStatus = Literal["loaded", "held", "skipped", "ignored", "unread"]


@dataclass(frozen=True)
class ColumnChange:
    """A column that the feed would start or stop writing, or whose type would change."""

    name: str
    type_before: str | None  # None if the column is added.
    type_after: str | None  # None if the column is removed.


@dataclass(frozen=True)
class TrialOutcome:
    """What one version of a feed does with one file."""

    status: TrialStatus
    row_count: int | None = None
    rejected_row_count: int = 0
    reason_code: str | None = None
    reason: str | None = None  # May quote a cell.


@dataclass(frozen=True)
class CellChange:
    table: str  # The archive member and sheet. Empty if the file has one table.
    row: int  # In the source file, from 1.
    column: str
    before: str | None
    after: str | None


@dataclass(frozen=True)
class RowChanges:
    """The differences between the rows that both versions load from one file."""

    added_count: int = 0
    removed_count: int = 0
    changed_count: int = 0
    # The number of changed values, by column. Added and removed columns are not compared.
    changed_columns: dict[str, int] = field(default_factory=dict)
    examples: list[CellChange] = field(default_factory=list)


@dataclass(frozen=True)
class FileImpact:
    part: int
    filename: str
    before: TrialOutcome | None  # None if that version does not select the file.
    after: TrialOutcome | None
    rows: RowChanges | None  # None unless both versions load the file, with different rows.
    is_changed: bool
    summary: str  # One line, such as "loaded 12 rows -> held (bad_value)".


@dataclass(frozen=True)
class MessageImpact:
    message_id: str
    received_at: datetime
    sender: str
    subject: str
    match: Literal["starts", "stops", "unchanged"]
    failed_rule: str | None  # With `stops`, the key that rejects the message, such as `subject`.
    files: list[FileImpact]
    is_changed: bool


@dataclass(frozen=True)
class FeedImpact:
    feed: str
    fields: list[FieldChange]
    columns: list[ColumnChange]
    # The latest messages that either version matches, newest first, also those without a change.
    messages: list[MessageImpact]
    started_message_count: int
    stopped_message_count: int
    newly_held_file_count: int
    newly_loaded_file_count: int  # Files that the stored version holds.
    changed_file_count: int  # Files that both versions load, with different rows.
    summary: str  # One sentence with the counts.
    # What needs attention, such as a table that cannot store a column, and what was not checked.
    warnings: list[str]

    @property
    def is_harmful(self) -> bool:
        """Whether something that loads now would stop loading, or would load differently."""
        return bool(
            self.stopped_message_count
            or self.newly_held_file_count
            or self.changed_file_count
            or any(column.type_before for column in self.columns)
        )
