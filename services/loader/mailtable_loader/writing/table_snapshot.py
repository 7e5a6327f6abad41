"""What a destination's catalog and registry say about a table, read once for several checks."""

from typing import NamedTuple

from mailtable_loader.destinations.base import DestinationConnection
from mailtable_loader.destinations.dialect import CreateTableSpec, TableName
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_loader.planning.table_schema import TableSchema
from mailtable_loader.writing.ledger import Ledger
from mailtable_loader.writing.table_registry import (
    StalePlanError,
    TableRegistration,
    TableRegistry,
    is_managed_table,
)


class TableSnapshot(NamedTuple):
    table: TableName  # The resolved name.
    table_schema: TableSchema | None  # None if the table does not exist.
    registration: TableRegistration | None
    missing_ledger_specs: list[CreateTableSpec]


async def read_table_snapshot(
    db: DestinationConnection, table: TableName, *, has_ledger: bool = False
) -> TableSnapshot:
    """`has_ledger` saves a query if the caller has seen that the ledger's tables exist."""
    table = await db.resolve_table(table)
    table_schema = await db.describe_table(table)
    missing_specs = [] if has_ledger else await Ledger(db, table).list_missing_tables()
    registration = None if missing_specs else await TableRegistry(db, table).get_registration()
    return TableSnapshot(table, table_schema, registration, missing_specs)


async def lock_table(db: DestinationConnection, plan: LoadPlan) -> TableSnapshot:
    """Lock `plan.table` until the commit. Raise StalePlanError if it no longer matches `plan`."""
    registration = await TableRegistry(db, plan.table).get_registration(lock=True)
    # The read takes a lock that blocks ALTER TABLE until the commit.
    await db.execute(f"SELECT 1 FROM {db.quote_table(plan.table)} WHERE 1 = 0")
    table_schema = await db.describe_table(plan.table)
    if (
        not (registration and table_schema)
        or table_schema != plan.table_schema
        or not (plan.is_granted or is_managed_table(registration, table_schema))
    ):
        raise StalePlanError(f"Table {plan.table} changed while its files were being read.")
    return TableSnapshot(plan.table, table_schema, registration, missing_ledger_specs=[])
