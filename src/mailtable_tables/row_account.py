"""The role of each non-empty source row. Imports no parser, so a sandbox's parent can use it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

# All rows are counted; this many per table are also listed.
MAX_LISTED_ROWS = 1000
_MAX_EXCERPT_CHARS = 100
_MAX_NOTED_ROWS = 10


class Role(StrEnum):
    TITLE = "title"
    HEADER = "header"
    DATA = "data"
    AGGREGATE = "aggregate"
    NOTE = "note"
    REJECTED = "rejected"
    SKIPPED_BY_FIRST_ROW = "skipped by first_row"
    SKIPPED_BY_FOOTER = "skipped by footer"
    SKIPPED_BY_FOOTER_ROWS = "skipped by footer_rows"


def get_rule_role(rule_number: int) -> str:
    """Return the role of a row that matches the `skip_rows` rule at `rule_number`, from 1."""
    return f"skipped by rule {rule_number}"


class ListedRow(NamedTuple):
    number: int
    role: str
    # The start of the row's cells. Only a preview shows it.
    excerpt: str


@dataclass
class RowAccount:
    """One table's rows by role. Rows that conversion rejects later are still counted as data."""

    counts: dict[str, int] = field(default_factory=dict)
    # Rows that are not data.
    listed_rows: list[ListedRow] = field(default_factory=list)
    # Whether every data row is covered by a totals row or control record that adds up.
    is_reconciled: bool = False

    def add_count(self, role: str, row_count: int) -> None:
        self.counts[str(role)] = self.counts.get(role, 0) + row_count

    def add_row(self, row_number: int, role: str, cells: Sequence[str | None] = ()) -> None:
        self.add_count(role, 1)
        self.list_row(row_number, role, cells)

    def reassign_data_rows(self, role: str, row_count: int) -> None:
        self.add_count(Role.DATA, -row_count)
        self.add_count(role, row_count)

    def list_row(self, row_number: int, role: str, cells: Sequence[str | None] = ()) -> None:
        if len(self.listed_rows) < MAX_LISTED_ROWS:
            self.listed_rows.append(ListedRow(row_number, str(role), format_excerpt(cells)))

    def describe_skipped_rows(self) -> list[str]:
        """Return a note for each role except data and the header. No note quotes a cell."""
        notes = []
        for role, count in self.counts.items():
            if role in (Role.DATA, Role.HEADER) or not count:
                continue
            numbers = sorted(row.number for row in self.listed_rows if row.role == role)
            listing = ", ".join(map(str, numbers[:_MAX_NOTED_ROWS]))
            if more_count := count - len(numbers[:_MAX_NOTED_ROWS]):
                listing += f" and {more_count:,} more"
            reason = role.removeprefix("skipped ") if role.startswith("skipped") else f"as {role}"
            notes.append(f"Skipped {'row' if count == 1 else 'rows'} {listing} {reason}.")
        return notes

    def copy(self) -> "RowAccount":
        return RowAccount(dict(self.counts), list(self.listed_rows), self.is_reconciled)


def format_excerpt(cells: Sequence[str | None]) -> str:
    texts = (" ".join(cell[:_MAX_EXCERPT_CHARS].split()) for cell in cells if cell)
    return " | ".join(filter(None, texts))[:_MAX_EXCERPT_CHARS]


def describe_row_counts(counts: Mapping[str, int], *, is_reconciled: bool) -> str:
    """Return text such as `6 source rows: 1 header, 4 data, 1 aggregate.`"""
    total = sum(counts.values())
    order = {role.value: index for index, role in enumerate(Role)}
    roles = sorted(counts, key=lambda role: (order.get(role, len(order)), role))
    listing = ", ".join(f"{counts[role]:,} {role}" for role in roles)
    summary = f"{total:,} source {'row' if total == 1 else 'rows'}: {listing or 'none'}."
    return f"{summary} The data reconciles with the file's totals." if is_reconciled else summary
