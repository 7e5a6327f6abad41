"""The result of a preview. Imports no parser, so a sandbox's parent can use it."""

from dataclasses import dataclass, field
from typing import Any

from mailtable_contracts.read_options import Column


@dataclass(frozen=True)
class RowRole:
    # The archive member and sheet. Empty if the file has one table.
    table: str
    row: int
    role: str
    # The start of the row's cells.
    text: str


# The field names are part of the HTTP API.
@dataclass(frozen=True)
class Preview:
    columns: list[Column]
    # JSON values: decimals, dates and times are strings.
    rows: list[tuple[Any, ...]]
    # The number of valid rows in the whole file.
    total: int
    # What was skipped or assumed. Notes may quote cells.
    notes: list[str] = field(default_factory=list)
    # Read options that were given or detected. A feed for this file needs them.
    options: dict[str, Any] = field(default_factory=dict)
    # The values that the `sheet` and `member` options can select.
    sheets: list[str] = field(default_factory=list)
    members: list[str] = field(default_factory=list)
    # If columns were given: expected headers that the file lacks, and headers that none reads.
    missing: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    # The number of bad rows that were skipped.
    rejected: int = 0
    # The non-empty source rows by role, such as `data`, `aggregate` or `skipped by rule 1`.
    row_counts: dict[str, int] = field(default_factory=dict)
    # Whether the file has totals, and its data adds up to them.
    reconciled: bool = False
    # In file order, up to 1,000 each of: `rows`, rejected rows, and a table's other rows.
    row_roles: list[RowRole] = field(default_factory=list)
