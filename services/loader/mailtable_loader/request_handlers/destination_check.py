"""Checks that a destination is reachable and that its feeds can write their tables."""

from mailtable_core.context import Context
from mailtable_core.definitions.catalog import Catalog
from mailtable_core.errors import MailtableError
from mailtable_core.rpc.loader_requests import CheckDestinationRequest, CheckSchemaRequest
from mailtable_core.rpc.messages import DestinationCheck, TableCheck
from mailtable_loader.destinations.base import DestinationConnection
from mailtable_loader.destinations.pool import ConnectionPool
from mailtable_loader.integrity.external_changes import detect_external_changes
from mailtable_loader.models import TargetTable
from mailtable_loader.planning.table_setup import TargetConfig, inspect_table
from mailtable_loader.reloading.schema_reconciliation import find_pending_alteration
from mailtable_loader.writing.table_snapshot import read_table_snapshot
from mailtable_tables.errors import InvalidFileError

_SELECT_SCHEMA = {
    "postgresql": "SELECT 1 FROM pg_namespace WHERE nspname = ?",
    "mysql": "SELECT 1 FROM information_schema.schemata WHERE schema_name = ?",
}


async def check_destination(
    ctx: Context, pool: ConnectionPool, request: CheckDestinationRequest
) -> DestinationCheck:
    """Write nothing to the destination. External changes to its tables become incidents."""
    catalog = await ctx.get_catalog()
    table_checks = []
    try:
        async with pool.acquire(catalog.destinations[request.destination]) as db:
            server_version = await db.get_server_version()
            for feed_name, feed in catalog.feeds.items():
                target = TargetTable.from_feed(feed)
                if target.destination == request.destination:
                    await detect_external_changes(ctx, db, target)
                    table_checks.append(await _check_table(ctx, db, catalog, feed_name, target))
    except MailtableError as error:
        return DestinationCheck(False, None, str(error), [])
    return DestinationCheck(
        not any(table.problem for table in table_checks), server_version, None, table_checks
    )


async def check_schema(ctx: Context, pool: ConnectionPool, request: CheckSchemaRequest) -> bool:
    async with pool.acquire((await ctx.get_catalog()).destinations[request.destination]) as db:
        return await _has_schema(db, request.schema_name)


async def _has_schema(db: DestinationConnection, schema: str) -> bool:
    sql = _SELECT_SCHEMA.get(db.engine)
    return sql is None or bool(await db.query(sql, schema))


async def _check_table(
    ctx: Context, db: DestinationConnection, catalog: Catalog, feed_name: str, target: TargetTable
) -> TableCheck:
    config, table_name = TargetConfig.from_catalog(catalog, feed_name, target), str(target.table)
    try:
        snapshot = await read_table_snapshot(db, target.table)
        if await find_pending_alteration(ctx, db, catalog, config, feed_name, snapshot):
            return TableCheck(feed_name, table_name, True, None)  # The next load alters the table.
        table_inspection = await inspect_table(db, config, [])
    except InvalidFileError as error:
        return TableCheck(feed_name, table_name, True, error.message)
    schema, problem = table_inspection.plan.table.schema, None
    if not table_inspection.exists and not await _has_schema(db, schema):
        problem = (
            f"Table {table_name} cannot be created, because schema {schema!r} does not exist. "
            "Create the schema, or correct the feed's `schema`."
        )
    return TableCheck(feed_name, table_name, table_inspection.exists, problem)
