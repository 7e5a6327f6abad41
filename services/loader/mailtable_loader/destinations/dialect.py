"""Builds the SQL that differs between engines, without a connection."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

from mailtable_contracts import stable_id
from mailtable_core.definitions.destination import DatabaseEngine
from mailtable_loader.planning.table_schema import ColumnSchema

STAGING_TABLE = "_mailtable_stage"


class TableName(NamedTuple):
    schema: str  # Empty for the connection's default schema.
    name: str

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}" if self.schema else self.name


class CreateTableSpec(NamedTuple):
    """A table to create. A value of `columns` is a ColumnType, "id" (a UUID) or "name"."""

    table: TableName
    columns: Mapping[str, str]
    primary_key: Sequence[str] = ()
    indexes: Sequence[Sequence[str]] = ()


class Dialect:
    engine: ClassVar[DatabaseEngine]
    sql_types: ClassVar[Mapping[str, str]]
    max_columns: ClassVar[int] = 1600  # Postgres's limit. SQLite's is higher.
    has_transactional_ddl: ClassVar[bool] = True
    # Creates an empty copy of a table, with its indexes. None if the engine cannot.
    create_like_sql: ClassVar[str | None] = None
    for_update_clause: ClassVar[str] = " FOR UPDATE"
    drop_stage_sql: ClassVar[str] = f"DROP TABLE IF EXISTS {STAGING_TABLE}"

    def quote(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def quote_names(self, names: Sequence[str]) -> str:
        return ", ".join(map(self.quote, names))

    def quote_table(self, table: TableName) -> str:
        return ".".join(self.quote(part) for part in (table.schema, table.name) if part)

    def build_create_statements(self, table_spec: CreateTableSpec) -> list[str]:
        sql_types = {
            name: self.sql_types[column_type] for name, column_type in table_spec.columns.items()
        }
        statements = [self._build_create_table(table_spec, sql_types)]
        for index in table_spec.indexes:
            name = "_mailtable_" + stable_id(table_spec.table.name, *index)[-12:]
            indexed_columns = f"{self.quote_table(table_spec.table)} ({self.quote_names(index)})"
            statements.append(f"CREATE INDEX IF NOT EXISTS {name} ON {indexed_columns}")
        return statements

    def build_add_column_statements(
        self, table: TableName, columns: Mapping[str, str]
    ) -> list[str]:
        return [
            f"ALTER TABLE {self.quote_table(table)} ADD "
            f"COLUMN {self.quote(name)} {self.sql_types[column_type]}"
            for name, column_type in columns.items()
        ]

    def build_create_stage(self, table: TableName, columns: Sequence[str]) -> str:
        """Return SQL that creates the empty staging table, with `columns` typed as in `table`."""
        return (
            f"CREATE TEMPORARY TABLE {STAGING_TABLE} {self._get_stage_column_clause()}"
            f"AS SELECT {self.quote_names(columns)} FROM {self.quote_table(table)} LIMIT 0"
        )

    def is_column_type(self, column_schema: ColumnSchema, column_type: str) -> bool:
        """Return whether `column_schema` has the SQL type that is created for `column_type`."""
        return column_schema.column_type == column_type

    def build_exact_comparison(self, left: str, right: str, column_schema: ColumnSchema) -> str:
        """Return a condition that `left` equals `right`, regardless of the column's collation."""
        return f"{left} = {right}"

    def build_placeholder(self, column_schema: ColumnSchema) -> str:
        """Return the placeholder for a value of the column that is bound as text."""
        return "?"

    def build_update_from_stage(
        self, table: TableName, columns: Sequence[str], match_condition: str
    ) -> str:
        assignments = ", ".join(f"{name} = s.{name}" for name in map(self.quote, columns))
        return (
            f"UPDATE {self.quote_table(table)} AS t SET "
            f"{assignments} FROM {STAGING_TABLE} AS s WHERE {match_condition}"
        )

    def build_deduplicate_stage(
        self, key: Sequence[str], delivery_ids: Sequence[str]
    ) -> str | None:
        """Return SQL that keeps only the last delivery's row per key, or None if unsupported."""
        return None

    def build_grant_statements(
        self, user: str, privileges: Mapping[TableName, str], *, needs_staging_table: bool
    ) -> list[str]:
        return []

    def _get_stage_column_clause(self) -> str:
        """Return the definitions of the staging table's additional columns, if any."""
        return ""

    def _build_create_table(
        self, table_spec: CreateTableSpec, sql_types: Mapping[str, str], *extra_clauses: str
    ) -> str:
        lines = [f"{self.quote(name)} {sql_type}" for name, sql_type in sql_types.items()]
        if table_spec.primary_key:
            lines.append(f"PRIMARY KEY ({self.quote_names(table_spec.primary_key)})")
        body = ",\n  ".join([*lines, *extra_clauses])
        return f"CREATE TABLE IF NOT EXISTS {self.quote_table(table_spec.table)} (\n  {body}\n)"
