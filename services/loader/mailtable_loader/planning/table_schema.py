"""The schema of an existing destination table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from mailtable_contracts.read_options import ColumnType


class ColumnSchema(NamedTuple):
    """A column of a destination table, and the limits of the values that it stores unchanged."""

    name: str
    sql_type: str
    column_type: ColumnType | None  # None if no feed column can be stored in this SQL type.
    nullable: bool = True
    has_default: bool = False
    max_chars: int | None = None
    max_bytes: int | None = None
    # Pairs of a regex that text must match and the error phrase for a mismatch.
    patterns: tuple[tuple[str, str], ...] = ()
    choices: tuple[str, ...] | None = None
    has_exact_collation: bool = True  # `=` is sensitive to case and trailing spaces.
    bounds: tuple[int, int] | None = None
    integer_digits: int | None = None
    scale: int | None = None  # Decimal places, of a number or of the seconds.
    is_generated: bool = False  # A serial, a creation timestamp or a computed column.
    is_read_only: bool = False  # Must be omitted when rows are copied to another table.


@dataclass(frozen=True)
class TableSchema:
    columns: Mapping[str, ColumnSchema]  # By name in lower case.
    unsafe_reason: str | None = None  # Why writes to the table are not transactional.
    # Changes when the table is dropped and recreated, but also when it is restored or rebuilt.
    physical_id: str = field(default="", compare=False)
    # Postgres's file node. Unlike the oid, it also changes with TRUNCATE.
    file_id: str = field(default="", compare=False)
    primary_key: tuple[str, ...] = field(default=(), compare=False)
    # DDL that the server's configuration requires, and that the loader's user may run.
    required_statements: tuple[str, ...] = field(default=(), compare=False)

    def __getitem__(self, name: str) -> ColumnSchema:
        return self.columns[name.lower()]

    def __contains__(self, name: str) -> bool:
        return name.lower() in self.columns
