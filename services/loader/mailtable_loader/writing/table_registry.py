"""The registry in the destination: one row per table, with its generation id and its write lock.

The generation id is stored in the column `incarnation`, and is part of every ledger key.
"""

from typing import NamedTuple
from uuid import uuid4

from mailtable_core.definitions.feed.write_options import DELIVERY_ID_COLUMN
from mailtable_core.errors import TransientError
from mailtable_loader.destinations.base import DestinationConnection
from mailtable_loader.destinations.dialect import CreateTableSpec, TableName
from mailtable_loader.planning.table_schema import TableSchema

LEDGER_NAME = "_mailtable_ledger"
_COLUMNS = {
    "table_name": "name",
    "incarnation": "id",
    "physical_id": "name",
    "created_by_mailtable": "boolean",
}


class StalePlanError(TransientError):
    """The table changed after the files were validated against it. The caller plans again."""


class TableRegistration(NamedTuple):
    generation_id: str
    physical_id: str
    created_by_mailtable: bool


def build_registry_table_spec(schema: str) -> CreateTableSpec:
    return CreateTableSpec(TableName(schema, "_mailtable_tables"), _COLUMNS, ["table_name"])


def is_managed_table(registration: TableRegistration | None, table_schema: TableSchema) -> bool:
    # The registration alone would also match an unmanaged table that later took the same name.
    return bool(
        registration and registration.created_by_mailtable and DELIVERY_ID_COLUMN in table_schema
    )


class TableRegistry:
    def __init__(self, db: DestinationConnection, table: TableName) -> None:
        self._db = db
        self._table = table
        self._registry_table = build_registry_table_spec(table.schema).table

    async def get_registration(self, *, lock: bool = False) -> TableRegistration | None:
        """With `lock`, block other loaders from writing this table until the commit."""
        sql = (
            "SELECT incarnation, physical_id, created_by_mailtable "
            f"FROM {self._db.quote_table(self._registry_table)} WHERE table_name = ?"
        )
        rows = await self._db.query(
            sql + (self._db.for_update_clause if lock else ""), self._table.name
        )
        return TableRegistration(str(rows[0][0]), rows[0][1], bool(rows[0][2])) if rows else None

    async def register_table(
        self, *, created: bool, previous: TableRegistration | None
    ) -> TableRegistration:
        """Start a new generation of the table, which has no ledger entries."""
        registration = TableRegistration(str(uuid4()), physical_id="", created_by_mailtable=created)
        if previous:
            await self.update_registration(registration)
        else:
            row = dict(zip(_COLUMNS, (self._table.name, *registration), strict=True))
            await self._db.insert(self._registry_table, [row])
        return registration

    async def get_generation_id(
        self, registration: TableRegistration, table_schema: TableSchema, *, save: bool = True
    ) -> str:
        """Return the table's generation id, which is new if the table was dropped and recreated."""
        if table_schema.physical_id != registration.physical_id:
            # A restore or a rebuild changes the id too, but keeps the rows.
            if await self._db.is_empty(self._table) and not await self._is_emptied_by_replace(
                registration
            ):
                registration = registration._replace(generation_id=str(uuid4()))
            if save:
                await self.update_registration(
                    registration._replace(physical_id=table_schema.physical_id)
                )
        return registration.generation_id

    async def set_initial_physical_id(self, physical_id: str) -> None:
        """Complete the registration of a new table, unless a first write has already done so."""
        await self._db.execute(
            f"UPDATE {self._db.quote_table(self._registry_table)} "
            "SET physical_id = ? WHERE table_name = ? AND physical_id = ''",
            physical_id,
            self._table.name,
        )

    async def update_registration(self, registration: TableRegistration) -> None:
        await self._db.execute(
            f"UPDATE {self._db.quote_table(self._registry_table)} "
            "SET incarnation = ?, physical_id = ?, created_by_mailtable = ? WHERE table_name = ?",
            *registration,
            self._table.name,
        )

    async def _is_emptied_by_replace(self, registration: TableRegistration) -> bool:
        """Return whether the last transaction replaced the table with an empty file."""
        ledger = self._db.quote_table(TableName(self._table.schema, LEDGER_NAME))
        loaded = f"FROM {ledger} WHERE incarnation = ? AND status = 'loaded'"
        sql = (
            f"SELECT 1 {loaded} AND mode = 'replace' AND row_count = 0 "
            f"AND loaded_at = (SELECT MAX(loaded_at) {loaded})"
        )
        return bool(
            await self._db.query(sql, registration.generation_id, registration.generation_id)
        )
