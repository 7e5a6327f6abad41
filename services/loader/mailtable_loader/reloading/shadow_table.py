"""A copy of a table to run DDL on, where DDL would commit (MySQL) or block readers (a dry run)."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from mailtable_contracts import stable_id
from mailtable_core.errors import PermanentError
from mailtable_loader.destinations.base import DestinationConnection
from mailtable_loader.destinations.dialect import TableName
from mailtable_loader.planning.table_schema import TableSchema
from mailtable_loader.reloading.schema_reconciliation import save_physical_id
from mailtable_loader.writing.ledger import Ledger
from mailtable_loader.writing.table_registry import TableRegistry

# As a registration's `physical_id`: the ledger describes the shadow, which must replace the table.
SWAP_PENDING = "swap-pending"


class ShadowTable:
    def __init__(self, db: DestinationConnection, table: TableName) -> None:
        self._db = db
        self._table = table
        suffix = stable_id(table.name)[-12:]
        self._shadow = TableName(table.schema, f"_mailtable_new_{suffix}")
        self._retired = TableName(table.schema, f"_mailtable_old_{suffix}")

    @asynccontextmanager
    async def redirect_writes(
        self, table_schema: TableSchema | None, *, swap: bool
    ) -> AsyncIterator[None]:
        """Copy the table, if it exists. With `swap`, mark the copy as its replacement."""
        db, checksum = self._db, None
        if table_schema:
            assert db.create_like_sql
            table, shadow = db.quote_table(self._table), db.quote_table(self._shadow)
            names = db.quote_names(
                [
                    column_schema.name
                    for column_schema in table_schema.columns.values()
                    if not column_schema.is_read_only
                ]
            )
            await db.execute(db.create_like_sql.format(table=shadow, template=table))
            checksum = await self._compute_checksum(table_schema) if swap else None
            await db.execute(f"INSERT INTO {shadow} ({names}) SELECT {names} FROM {table}")
        with db.redirect_table(self._table, self._shadow):
            yield
        if not swap:
            return
        if table_schema and checksum != await self._compute_checksum(table_schema):
            raise PermanentError(
                f"Another program wrote to table {self._table} during the reload, and replacing "
                "the table would lose that write. Stop the program, and reload again."
            )
        registry = TableRegistry(db, self._table)
        registration = await registry.get_registration(lock=True)
        assert registration
        await registry.update_registration(registration._replace(physical_id=SWAP_PENDING))

    async def finish_swap(self) -> None:
        """Rename a committed shadow to the table's name, and drop leftovers. Idempotent."""
        db = self._db
        if db.has_transactional_ddl or await Ledger(db, self._table).list_missing_tables():
            return
        table, shadow, retired = map(db.quote_table, (self._table, self._shadow, self._retired))
        registration = await TableRegistry(db, self._table).get_registration()
        if registration and registration.physical_id == SWAP_PENDING:
            if await db.describe_table(self._shadow):
                # One statement is atomic. Grants and views refer to the name, so they stay.
                retire_clause = (
                    f"{table} TO {retired}, " if await db.describe_table(self._table) else ""
                )
                await db.execute(f"RENAME TABLE {retire_clause}{shadow} TO {table}")
            await save_physical_id(db, self._table)
        for leftover in (self._shadow, self._retired):
            if await db.describe_table(leftover):
                await db.execute(f"DROP TABLE {db.quote_table(leftover)}")

    async def _compute_checksum(self, table_schema: TableSchema) -> Sequence[Sequence[Any]]:
        db = self._db
        values = ", ".join(
            f"CAST({db.quote(column_schema.name)} AS BINARY)"
            for column_schema in table_schema.columns.values()
        )
        checksum = f"SUM(CRC32(CONCAT_WS(',', {values})))"
        return await db.query(f"SELECT COUNT(*), {checksum} FROM {db.quote_table(self._table)}")
