"""The ledger in the destination: one entry per loaded table, committed together with its rows."""

from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, NamedTuple
from uuid import UUID

from mailtable_contracts import stable_id
from mailtable_loader.destinations.base import DestinationConnection, format_placeholders
from mailtable_loader.destinations.dialect import CreateTableSpec, TableName
from mailtable_loader.writing.table_registry import LEDGER_NAME, build_registry_table_spec


class LedgerStatus(StrEnum):
    LOADED = "loaded"
    WITHDRAWN = "withdrawn"
    SUPERSEDED = "superseded"
    RESET = "reset"  # Set by a reload. The entry is treated as if it did not exist.


class LedgerEntry(NamedTuple):
    """One loaded sheet or archive member. docs/reference/loading.md explains its keys."""

    message_key: str
    part: int
    piece: str  # The sheet or archive member. Field names are the ledger's column names.
    content_key: str
    scope_key: str
    period_key: str | None
    delivery_id: str
    feed: str
    mode: str
    status: str  # A LedgerStatus.
    replaced_by: str | None
    row_count: int
    received_at: datetime
    uid: int

    @property
    def identity(self) -> tuple[str, int, str]:
        return self.message_key, self.part, self.piece

    @property
    def arrival_key(self) -> tuple[datetime, int, int]:
        return self.received_at, self.uid, self.part


_ENTRY_COLUMNS = ", ".join(LedgerEntry._fields)
_COLUMN_TYPES = {
    **dict.fromkeys(("ledger_key", "incarnation"), "id"),
    "table_name": "name",
    **dict.fromkeys(("delivery_id", "message_key"), "id"),
    "part": "integer",
    "piece": "text",
    **dict.fromkeys(("content_key", "scope_key", "period_key"), "id"),
    **dict.fromkeys(("feed", "mode", "status"), "name"),
    "replaced_by": "id",
    **dict.fromkeys(("row_count", "uid"), "integer"),
    **dict.fromkeys(("received_at", "loaded_at"), "timestamp"),
}
_INDEXES = (["message_key"], ["content_key"], ["period_key"], ["incarnation", "received_at"])


def build_ledger_table_specs(schema: str) -> tuple[CreateTableSpec, CreateTableSpec]:
    """Return the specifications of the registry table and the ledger table in `schema`."""
    return (
        build_registry_table_spec(schema),
        CreateTableSpec(TableName(schema, LEDGER_NAME), _COLUMN_TYPES, ["ledger_key"], _INDEXES),
    )


def build_in_condition(column: str, uuids: Collection[str]) -> str:
    """Return `column IN (...)`. Inlining is safe, because each value is parsed as a UUID."""
    return f"""{column} IN ({", ".join(f"'{UUID(value)}'" for value in uuids)})"""


class Ledger:
    def __init__(self, db: DestinationConnection, table: TableName) -> None:
        self._db = db
        self._table = table
        self._ledger_table = build_ledger_table_specs(table.schema)[1].table
        self._quoted_ledger = db.quote_table(self._ledger_table)
        self._select_sql = f"SELECT {_ENTRY_COLUMNS} FROM {self._quoted_ledger}"

    async def list_missing_tables(self) -> list[CreateTableSpec]:
        specs = {spec.table: spec for spec in build_ledger_table_specs(self._table.schema)}
        return [specs[table] for table in await self._db.list_missing_tables(list(specs))]

    async def list_missing_statements(self) -> list[str]:
        """Return the DDL that creates the missing tables."""
        specs = await self.list_missing_tables()
        return [sql for spec in specs for sql in self._db.build_create_statements(spec)]

    async def find_entries(self, **uuids_by_column: Collection[str]) -> list[LedgerEntry]:
        """Return the entries in which any of the named ledger columns has one of its UUIDs."""
        queries = [
            f"{self._select_sql} WHERE {build_in_condition(column, uuids)}"
            for column, uuids in uuids_by_column.items()
            if uuids
        ]
        return await self._query_entries(" UNION ALL ".join(queries))

    async def find_loaded_since(self, generation_id: str, since: datetime) -> list[LedgerEntry]:
        sql = f"{self._select_sql} WHERE incarnation = ? AND received_at >= ? AND status = 'loaded'"
        return await self._query_entries(sql, generation_id, since)

    async def find_last_writer_feed(self, generation_id: str, feeds: Collection[str]) -> str | None:
        """Return the one of `feeds` that loaded the table last."""
        sql = (
            f"SELECT feed FROM {self._quoted_ledger} WHERE incarnation = ? AND "
            f"status = 'loaded' AND feed IN ({format_placeholders(feeds)}) "
            "ORDER BY loaded_at DESC LIMIT 1"
        )
        rows = await self._db.query(sql, generation_id, *feeds)
        return rows[0][0] if rows else None

    async def add_entries(
        self,
        generation_id: str,
        entries: Sequence[LedgerEntry],
        now: datetime,
        existing_identities: Collection[tuple[str, int, str]] = (),
    ) -> None:
        """Insert `entries`, or update those whose identity is in `existing_identities`."""
        shared_values = {
            "incarnation": generation_id,
            "table_name": self._table.name,
            "loaded_at": now,
        }
        new_rows = []
        for entry in entries:
            ledger_key, row = stable_id(*entry.identity), shared_values | entry._asdict()
            if (
                entry.identity in existing_identities
            ):  # The loader has no DELETE privilege on the ledger.
                await self._update_row(ledger_key, row)
            else:
                new_rows.append({"ledger_key": ledger_key, **row})
        await self._db.insert(self._ledger_table, new_rows)

    async def list_future_entries(self, generation_id: str) -> list[LedgerEntry]:
        """Return the entries whose mail is dated later than the time that it was loaded."""
        sql = f"{self._select_sql} WHERE incarnation = ? AND received_at > loaded_at"
        return await self._query_entries(sql, generation_id)

    async def set_received_at(self, entry: LedgerEntry, received_at: datetime | None) -> None:
        """Set the entry's `received_at`. None stands for its `loaded_at`."""
        await self._db.execute(
            f"UPDATE {self._quoted_ledger} SET received_at = COALESCE(?, loaded_at) "
            f"WHERE {_build_entry_condition([entry])}",
            received_at,
        )

    async def set_status(
        self, entries: Sequence[LedgerEntry], status: str, replaced_by: str | None = None
    ) -> None:
        sql = f"UPDATE {self._quoted_ledger} SET status = ?, replaced_by = ? WHERE "
        await self._db.execute(sql + _build_entry_condition(entries), status, replaced_by)

    async def _update_row(self, ledger_key: str, row: Mapping[str, Any]) -> None:
        assignments = ", ".join(f"{self._db.quote(name)} = ?" for name in row)
        sql = f"UPDATE {self._quoted_ledger} SET {assignments} WHERE ledger_key = ?"
        await self._db.execute(sql, *row.values(), ledger_key)

    async def _query_entries(self, sql: str, *parameters: Any) -> list[LedgerEntry]:
        return [_parse_entry(row) for row in await self._db.query(sql, *parameters)]


def compute_message_key(generation_id: str, fingerprint: str) -> str:
    return stable_id("message", generation_id, fingerprint)


def _build_entry_condition(entries: Sequence[LedgerEntry]) -> str:
    return build_in_condition("ledger_key", [stable_id(*entry.identity) for entry in entries])


def _parse_entry(row: Sequence[Any]) -> LedgerEntry:
    values: list[Any] = [str(value) if isinstance(value, UUID) else value for value in row]
    # `received_at` is text in SQLite, and has no time zone in MySQL.
    values[-2] = datetime.fromisoformat(str(values[-2])).replace(tzinfo=UTC)
    return LedgerEntry(*values)
