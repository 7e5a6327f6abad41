"""The pipeline's result for one file. Imports no parser, so a sandbox's parent can use it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mailtable_tables.errors import InvalidFileError
from mailtable_tables.row_account import Role, RowAccount

# A file with more bad rows is held, so that every skipped row is stored with its reason.
MAX_REJECTED_ROWS = 10_000
MAX_REJECTED_VALUE_CHARS = 1000


class RowRejection(NamedTuple):
    table_name: str
    row_number: int
    # None if the whole row is malformed.
    column: str | None
    value: str | None
    reason: str


@dataclass
class FileReport:
    # The first error that prevents loading the file.
    error: InvalidFileError | None = None
    # The number of valid rows, by `SourceTable.name`.
    row_counts_by_table: dict[str, int] = field(default_factory=dict)
    # The number of source rows behind `row_count`, which is larger if `unpivot` is set.
    source_row_count: int = 0
    # The distinct values of each metadata column that comes from a sheet, cell or member.
    table_metadata: dict[str, set[object]] = field(default_factory=dict)
    # The number of rejected rows, of which `rejected_rows` has the first.
    rejected_row_count: int = 0
    rejected_rows: list[RowRejection] = field(default_factory=list)
    # The first null in `required_columns`. Separate from `error` because a release can waive it.
    required_column_error: InvalidFileError | None = None
    # Headers that the feed does not allow, by a proposed column name.
    new_columns: dict[str, str] = field(default_factory=dict)
    # Names of the mandatory columns that the file lacks.
    missing_columns: list[str] = field(default_factory=list)
    # Names of all columns that the file lacks, including optional ones.
    absent_columns: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    # None unless the file is delimited text.
    has_final_terminator: bool | None = None
    # The non-empty source rows by role, before any is rejected.
    role_counts: dict[str, int] = field(default_factory=dict)
    # Whether totals in the file confirm the data of every table. None until a table is read.
    is_reconciled: bool | None = None
    # Totals that do not add up, or a missing footer. Not `error`, because a release waives them.
    integrity_errors: list[InvalidFileError] = field(default_factory=list)

    @property
    def row_count(self) -> int:
        return sum(self.row_counts_by_table.values())

    @property
    def row_counts(self) -> dict[str, int]:
        """The non-empty source rows by role. Each row has one role."""
        counts = dict(self.role_counts)
        data_count = counts.get(Role.DATA, 0)
        counts[Role.REJECTED.value] = min(self.rejected_row_count, data_count)
        counts[Role.DATA.value] = data_count - counts[Role.REJECTED]
        return {role: count for role, count in counts.items() if count}

    def add_row_account(self, account: RowAccount) -> None:
        for role, count in account.counts.items():
            self.role_counts[role] = self.role_counts.get(role, 0) + count
        self.is_reconciled = account.is_reconciled and self.is_reconciled is not False

    def record_error(self, error: InvalidFileError) -> None:
        self.error = self.error or error
