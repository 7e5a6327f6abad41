"""Detects before a load that the feed has changed a column's type or the table's key."""

from typing import NamedTuple

from mailtable_core.context import Context
from mailtable_core.definitions.catalog import Catalog
from mailtable_core.statuses import ReasonCode
from mailtable_loader.destinations.alteration import Alteration
from mailtable_loader.destinations.base import DestinationConnection, reraise_as_file_error
from mailtable_loader.destinations.dialect import TableName
from mailtable_loader.planning.table_compatibility import can_store_type
from mailtable_loader.planning.table_schema import TableSchema
from mailtable_loader.planning.table_setup import TargetConfig
from mailtable_loader.reloading.table_definition import read_table_definition
from mailtable_loader.writing.table_registry import (
    TableRegistration,
    TableRegistry,
    is_managed_table,
)
from mailtable_loader.writing.table_snapshot import TableSnapshot, read_table_snapshot
from mailtable_tables.errors import InvalidFileError


class PendingAlteration(NamedTuple):
    table: TableName
    table_schema: TableSchema
    registration: TableRegistration
    alteration: Alteration


async def reconcile_table_schema(
    ctx: Context,
    db: DestinationConnection,
    catalog: Catalog,
    config: TargetConfig,
    feed_name: str,
    snapshot: TableSnapshot,
) -> TableSnapshot:
    """Alter an empty table to match the feed, and return its current snapshot.

    Raise InvalidFileError if a table with rows conflicts.
    """
    pending = await find_pending_alteration(ctx, db, catalog, config, feed_name, snapshot)
    if not pending:
        return snapshot
    async with db.lock_schema(pending.table):
        generation_id = await TableRegistry(db, pending.table).get_generation_id(
            pending.registration, pending.table_schema, save=False
        )
        with reraise_as_file_error():
            await db.alter_table(pending.table, pending.alteration)
        await save_physical_id(db, pending.table, generation_id)
    return await read_table_snapshot(db, pending.table)


async def find_pending_alteration(
    ctx: Context,
    db: DestinationConnection,
    catalog: Catalog,
    config: TargetConfig,
    feed_name: str,
    snapshot: TableSnapshot,
) -> PendingAlteration | None:
    """Return what `reconcile_table_schema` would alter, or raise its error. Write nothing."""
    table, table_schema, registration = snapshot.table, snapshot.table_schema, snapshot.registration
    if not (table_schema and registration and is_managed_table(registration, table_schema)):
        return None
    definition = await ctx.state.read(read_table_definition, catalog, config.target)
    if feed_name not in definition.feeds:
        return None
    alteration = definition.plan_alteration(db, table_schema, feed_name)
    conflicts = await list_required_changes(db, table, table_schema, alteration)
    if not (conflicts or alteration.renamed or alteration.retyped):
        return None
    if await db.is_empty(table) and not await db.list_alteration_blockers(table, alteration):
        return PendingAlteration(table, table_schema, registration, alteration)
    if conflicts:
        raise InvalidFileError(
            ReasonCode.RELOAD_REQUIRED,
            f"Table {table} no longer matches feed {feed_name}, and a reload must "
            f"{' and '.join(conflicts)}. Run `mailtable reload --feed {feed_name}` to rebuild the "
            "table from the stored mail, including the held files.",
        )
    return None


async def save_physical_id(
    db: DestinationConnection, table: TableName, generation_id: str | None = None
) -> str:
    """Store the table's `physical_id` after DDL, and return its unchanged generation id."""
    registry = TableRegistry(db, table)
    registration, table_schema = (
        await registry.get_registration(lock=True),
        await db.describe_table(table),
    )
    assert registration and table_schema
    generation_id = generation_id or registration.generation_id
    await registry.update_registration(
        registration._replace(generation_id=generation_id, physical_id=table_schema.physical_id)
    )
    return generation_id


async def list_required_changes(
    db: DestinationConnection, table: TableName, table_schema: TableSchema, alteration: Alteration
) -> list[str]:
    """Return the changes without which new files would fail, or update the wrong rows."""
    retyped = {
        name: column_type
        for name, column_type in alteration.retyped.items()
        if name in table_schema and not can_store_type(table_schema[name], column_type)
    }
    renamed = {
        old_name: new_name
        for old_name, new_name in alteration.renamed.items()
        if old_name in table_schema.primary_key
    }
    key = alteration.primary_key
    if (
        key
        and not table_schema.primary_key
        and await _has_unique_key_values(db, table, table_schema, alteration)
    ):
        key = None  # An upsert needs no primary key.
    return Alteration(renamed=renamed, retyped=retyped, primary_key=key).list_changes()


async def _has_unique_key_values(
    db: DestinationConnection, table: TableName, table_schema: TableSchema, alteration: Alteration
) -> bool:
    key = alteration.primary_key or ()
    if not all(name in table_schema for name in key):
        return False
    names = db.quote_names([table_schema[name].name for name in key])
    sql = f"SELECT 1 FROM {db.quote_table(table)} GROUP BY {names} HAVING COUNT(*) > 1 LIMIT 1"
    return not await db.query(sql)
