"""The SQLite destination, for evaluation on a single machine."""

import sqlite3
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, ClassVar, Self

import aiosqlite

from mailtable_contracts.read_options import ColumnType
from mailtable_core.errors import TransientError
from mailtable_core.settings import Settings
from mailtable_loader.destinations.alteration import Alteration
from mailtable_loader.destinations.base import (
    DestinationConnection,
    UnclassifiedDatabaseError,
    build_rejection_error,
)
from mailtable_loader.destinations.dialect import TableName
from mailtable_loader.destinations.sqlite import alteration as sqlite_alteration
from mailtable_loader.planning.table_schema import ColumnSchema, TableSchema

# The first keyword that occurs in a declared SQL type determines the column type.
_COLUMN_TYPES: dict[str, ColumnType] = {
    "DECIMAL TEXT": "decimal",
    "INT": "integer",
    "BOOL": "boolean",
    "TIMESTAMP": "timestamp",
    "DATETIME": "datetime",
    "DATE": "date",
    "TIME": "time",
    "CHAR": "text",
    "TEXT": "text",
    "REAL": "float",
    "DOUB": "float",
    "FLOA": "float",
}
_FROM_TABLE_ENTRY = "FROM sqlite_master WHERE name = ? COLLATE NOCASE"


class SqliteConnection(DestinationConnection):
    engine = "sqlite"
    sql_types: ClassVar = {
        "text": "TEXT",
        "integer": "INTEGER",
        "decimal": "DECIMAL TEXT",  # Plain DECIMAL would store a float.
        "float": "REAL",
        "boolean": "BOOLEAN",
        "date": "DATE",
        "time": "TIME",
        "datetime": "DATETIME",
        "timestamp": "TIMESTAMP",
        "id": "TEXT",
        "name": "TEXT",
    }
    begin_sql = "BEGIN IMMEDIATE"
    for_update_clause = ""

    @classmethod
    async def connect(cls, url: str, settings: Settings) -> Self:
        path = url.partition(":///")[2]
        try:
            return cls(await aiosqlite.connect(path, isolation_level=None, timeout=30))
        except sqlite3.Error as error:
            raise TransientError(f"Cannot open {path}: {error}.") from None

    def build_exact_comparison(self, left: str, right: str, column_schema: ColumnSchema) -> str:
        return f"{left} = {right} COLLATE BINARY"

    async def query(self, sql: str, *parameters: Any) -> Sequence[Sequence[Any]]:
        values = [
            parameter.isoformat(" ") if isinstance(parameter, datetime) else parameter
            for parameter in parameters
        ]
        try:
            return list(await self._connection.execute_fetchall(sql, values))
        except sqlite3.IntegrityError as error:
            raise build_rejection_error("SQLite", error) from None
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorname", None)
            if sql.startswith(("INSERT", "UPDATE")) and code in ("SQLITE_ERROR", "SQLITE_TOOBIG"):
                raise UnclassifiedDatabaseError("SQLite", code, error) from None
            raise TransientError(f"SQLite reported: {error}.") from None

    async def execute(self, sql: str, *parameters: Any) -> int:
        previous_change_count = self._connection.total_changes
        await self.query(sql, *parameters)
        return int(self._connection.total_changes - previous_change_count)

    async def load_rows(
        self, table: TableName, columns: Sequence[str], chunks: Iterable[bytes]
    ) -> None:
        for statement in self.build_insert_statements(table, columns, chunks):
            await self.query(statement.decode())

    async def resolve_table(self, table: TableName) -> TableName:
        rows = await self.query(f"SELECT name {_FROM_TABLE_ENTRY}", table.name)
        return TableName("", rows[0][0] if rows else table.name)

    async def describe_table(self, table: TableName) -> TableSchema | None:
        if not (
            table_entries := await self.query(
                f"SELECT rowid, rootpage {_FROM_TABLE_ENTRY}", table.name
            )
        ):
            return None
        column_schemas, key_columns = {}, {}
        for _, name, declared_type, is_required, default, key in await self.query(
            "SELECT * FROM pragma_table_info(?)", table.name
        ):
            column_type = next(
                (
                    column_type
                    for keyword, column_type in _COLUMN_TYPES.items()
                    if keyword in declared_type.upper()
                ),
                None,
            )
            is_generated = (
                bool(key and column_type == "integer") or "CURRENT_" in str(default).upper()
            )
            column_schemas[name.lower()] = ColumnSchema(
                name=name,
                sql_type=declared_type,
                column_type=column_type,
                nullable=not is_required,
                has_default=bool(default or key),
                is_generated=is_generated,
            )
            if key:
                key_columns[key] = name
        primary_key = tuple(name for _, name in sorted(key_columns.items()))
        return TableSchema(column_schemas, physical_id=str(table_entries), primary_key=primary_key)

    async def alter_table(self, table: TableName, alteration: Alteration) -> None:
        await sqlite_alteration.alter_table(self, table, alteration)

    async def list_alteration_blockers(self, table: TableName, alteration: Alteration) -> list[str]:
        return await sqlite_alteration.list_alteration_blockers(self, table, alteration)

    async def list_referencing_keys(self, table: TableName) -> list[str]:
        sql = (
            "SELECT DISTINCT 'the foreign key of ' || t.name FROM sqlite_master t, "
            'pragma_foreign_key_list(t.name) k WHERE k."table" = ? COLLATE NOCASE'
        )
        return [row[0] for row in await self.query(sql, table.name)]

    async def get_server_version(self) -> str:
        return f"SQLite {sqlite3.sqlite_version}"

    async def close(self) -> None:
        await self._connection.close()
