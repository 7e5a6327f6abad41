"""Generates the SQL that an administrator runs, so that the loader needs no DDL privileges."""

import re
from collections import defaultdict
from contextlib import suppress
from urllib.parse import unquote, urlsplit
from uuid import uuid4

from mailtable_core.context import Context
from mailtable_core.errors import PermanentError, TransientError
from mailtable_core.rpc.loader_requests import GenerateDdlRequest
from mailtable_loader.destinations.base import DestinationConnection
from mailtable_loader.destinations.dialect import CreateTableSpec, TableName
from mailtable_loader.destinations.pool import ConnectionPool, get_connection_class
from mailtable_loader.models import TargetTable
from mailtable_loader.planning.load_plan import build_table_spec, merge_learned_columns
from mailtable_loader.planning.table_schema import TableSchema
from mailtable_loader.repositories.learned_columns import read_learned_columns
from mailtable_loader.writing.ledger import build_ledger_table_specs

# DELETE lets an appended delivery be undone.
_PRIVILEGES = "SELECT, INSERT, DELETE"
_UPSERT_PRIVILEGES = "SELECT, INSERT, UPDATE, DELETE"
_LEDGER_PRIVILEGES = "SELECT, INSERT, UPDATE"


async def generate_ddl(ctx: Context, pool: ConnectionPool, request: GenerateDdlRequest) -> str:
    catalog = await ctx.get_catalog()
    feeds_by_destination = defaultdict(list)
    for name in request.feeds:
        feeds_by_destination[catalog.feeds[name].destination].append(name)
    scripts = []
    for name, feed_names in feeds_by_destination.items():
        statements = await _build_statements(ctx, pool, name, feed_names, request.user)
        scripts.append(
            f"-- Destination {name}\n\n" + "".join(f"{statement};\n\n" for statement in statements)
        )
    return "".join(scripts).rstrip() + "\n"


async def _build_statements(
    ctx: Context, pool: ConnectionPool, name: str, feeds: list[str], user: str | None
) -> list[str]:
    catalog = await ctx.get_catalog()
    url = ctx.cipher.resolve_secret(catalog.destinations[name].url)
    dialect = get_connection_class(url)()
    user = user or unquote(urlsplit(url).username or "") or "mailtable"
    if not re.fullmatch(r"[\w.@%:/-]+", user):
        raise PermanentError(
            f"User name {user!r} is invalid. Use only letters, digits and . @ % : / - _"
        )
    feed_tables = {TargetTable.from_feed(catalog.feeds[feed]).table for feed in feeds}
    resolved_tables: dict[TableName, TableName] = {}
    table_schemas: dict[TableName, TableSchema | None] = {}
    with suppress(TransientError):  # The destination's user may not exist yet.
        async with pool.acquire(catalog.destinations[name]) as db:
            for table in feed_tables:
                resolved_tables[table] = await db.resolve_table(table)
                table_schemas[resolved_tables[table]] = await db.describe_table(
                    resolved_tables[table]
                )
    table_specs: dict[TableName, CreateTableSpec] = {}
    privileges: dict[TableName, str] = {}
    for feed_name in feeds:
        feed = catalog.feeds[feed_name]
        table = TargetTable.from_feed(feed).table
        table = resolved_tables.get(table, table)
        columns = merge_learned_columns(feed, await ctx.state.read(read_learned_columns, feed_name))
        table_spec = build_table_spec(feed, table, columns)
        first_spec = table_specs.get(table, table_spec)
        merged_columns = {**first_spec.columns, **table_spec.columns}
        table_specs[table] = CreateTableSpec(
            table, merged_columns, first_spec.primary_key, first_spec.indexes
        )
        privileges[table] = _UPSERT_PRIVILEGES if feed.key else privileges.get(table, _PRIVILEGES)
    statements = []
    for schema in sorted({table.schema for table in table_specs}):
        for table_spec in build_ledger_table_specs(schema):
            statements += dialect.build_create_statements(table_spec)
            privileges[table_spec.table] = _LEDGER_PRIVILEGES
    for table, table_spec in table_specs.items():
        if table_schema := table_schemas.get(table):
            missing_columns = {
                name: column_type
                for name, column_type in table_spec.columns.items()
                if name not in table_schema
            }
            statements += dialect.build_add_column_statements(table, missing_columns)
        else:
            statements += [
                *dialect.build_create_statements(table_spec),
                _build_registry_insert(dialect, table),
            ]
    needs_staging_table = any(
        catalog.feeds[feed].key or catalog.feeds[feed].period for feed in feeds
    )
    return statements + dialect.build_grant_statements(
        user, privileges, needs_staging_table=needs_staging_table
    )


def _build_registry_insert(dialect: DestinationConnection, table: TableName) -> str:
    registry = dialect.quote_table(build_ledger_table_specs(table.schema)[0].table)
    return (
        f"INSERT INTO {registry} (table_name, incarnation, physical_id, created_by_mailtable)\n"
        f"SELECT '{table.name}', '{uuid4()}', '', TRUE\n"
        f"WHERE NOT EXISTS (SELECT 1 FROM {registry} WHERE table_name = '{table.name}')"
    )
