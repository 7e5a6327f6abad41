"""Inspects the table before a reload: which alteration it needs, and whether that is possible."""

from dataclasses import dataclass, replace

from mailtable_core.context import Context
from mailtable_core.definitions.feed.write_options import DELIVERY_ID_COLUMN
from mailtable_core.errors import PermanentError
from mailtable_core.rpc.reload_jobs import ReloadRequest
from mailtable_loader.destinations.alteration import Alteration
from mailtable_loader.destinations.base import DestinationConnection
from mailtable_loader.destinations.dialect import TableName
from mailtable_loader.models import TargetTable
from mailtable_loader.planning.table_schema import TableSchema
from mailtable_loader.planning.table_setup import TargetConfig, build_not_granted_error
from mailtable_loader.reloading.schema_reconciliation import list_required_changes
from mailtable_loader.reloading.selection import (
    ReloadSelection,
    ReplayRole,
    find_overlapping_upserts,
    has_unchanged_target_and_mode,
)
from mailtable_loader.reloading.table_definition import TableDefinition, read_table_definition
from mailtable_loader.writing.ledger import Ledger
from mailtable_loader.writing.table_registry import TableRegistry, is_managed_table


@dataclass(frozen=True)
class ReloadInspection:
    table: TableName  # The canonical name.
    table_schema: TableSchema | None
    is_managed: bool
    definition: TableDefinition
    alteration: Alteration
    selection: ReloadSelection
    configs: dict[str, TargetConfig]  # By name of each replayed feed.
    # Whether the table has rows, all loaded under the feeds' current mode and key.
    is_table_consistent: bool

    @property
    def has_delivery_id_column(self) -> bool:
        return self.table_schema is not None and DELIVERY_ID_COLUMN in self.table_schema

    @property
    def changes_key(self) -> bool:
        return _is_key_changed(self.table_schema, self.alteration)


async def inspect_reload_target(
    ctx: Context, db: DestinationConnection, request: ReloadRequest, target: TargetTable
) -> ReloadInspection:
    """Write nothing. Raise PermanentError or InvalidFileError if `request` cannot be executed."""
    catalog = await ctx.get_catalog()
    config = TargetConfig.from_catalog(catalog, request.feed, target)
    if TargetTable.from_feed(config.feed) != target:
        raise PermanentError(f"Feed {request.feed} no longer writes table {target}. Reload again.")
    definition = await ctx.state.read(read_table_definition, catalog, target)
    table = await db.resolve_table(target.table)
    table_schema = await db.describe_table(table)
    has_ledger = not await Ledger(db, table).list_missing_tables()
    registration = await TableRegistry(db, table).get_registration() if has_ledger else None
    is_managed = table_schema is None or is_managed_table(registration, table_schema)
    if not (is_managed or config.is_granted(table)):
        raise build_not_granted_error(target)
    if table_schema and DELIVERY_ID_COLUMN not in table_schema and config.feed.mode != "replace":
        raise PermanentError(
            f"Table {table} has no {DELIVERY_ID_COLUMN} column, so a delivery's rows cannot be "
            "identified."
        )

    alteration = Alteration()
    if table_schema:
        alteration = definition.plan_alteration(db, table_schema, request.feed)
        if not is_managed:
            learned_names = {column.name for column in definition.learned_columns[request.feed]}
            added = {
                name: column_type
                for name, column_type in alteration.added.items()
                if name in learned_names
            }
            alteration = Alteration(added=added)
    if request.undo_id:
        if table_schema is None or await list_required_changes(db, table, table_schema, alteration):
            raise PermanentError(
                f"Table {table} does not match feed {request.feed}. Run `mailtable reload --feed "
                f"{request.feed}` first, then undo the delivery."
            )
        alteration = Alteration()
    if alteration.changes_existing_columns:
        await _check_blockers(db, table, alteration)

    roles = _choose_other_feed_roles(request, definition, alteration)
    configs = {
        name: TargetConfig.from_catalog(catalog, name, target) for name in (request.feed, *roles)
    }
    if table_schema and is_managed:
        columns = [column for name in configs for column in definition.list_written_columns(name)]
        new_names = alteration.renamed.values()
        added = {
            column.name: column.type
            for column in columns
            if not (column.name in table_schema or column.name in new_names)
        }
        alteration = replace(alteration, added=added)
    modes = {name: feed_config.feed.mode for name, feed_config in configs.items()}
    is_table_consistent = (
        table_schema is not None
        and DELIVERY_ID_COLUMN in table_schema
        and not _is_key_changed(table_schema, alteration)
        and not await db.is_empty(table)
        and await ctx.state.read(has_unchanged_target_and_mode, target, modes)
    )
    return ReloadInspection(
        table=table,
        table_schema=table_schema,
        is_managed=is_managed,
        definition=definition,
        alteration=alteration,
        selection=ReloadSelection(request, target, definition.feeds, roles),
        configs=configs,
        is_table_consistent=is_table_consistent,
    )


def _is_key_changed(table_schema: TableSchema | None, alteration: Alteration) -> bool:
    key = [
        alteration.renamed.get(name, name)
        for name in (table_schema.primary_key if table_schema else ())
    ]
    return alteration.primary_key is not None or any(name in alteration.retyped for name in key)


async def _check_blockers(
    db: DestinationConnection, table: TableName, alteration: Alteration
) -> None:
    if blockers := await db.list_alteration_blockers(table, alteration):
        raise PermanentError(
            f"The reload must {', '.join(alteration.list_changes())} in table {table}, and the "
            f"database cannot keep {', '.join(blockers)} through that change. Drop those "
            "objects, reload, and recreate them."
        )


def _choose_other_feed_roles(
    request: ReloadRequest, definition: TableDefinition, alteration: Alteration
) -> dict[str, ReplayRole]:
    if request.since or request.delivery_ids:
        return {}
    roles = dict.fromkeys(
        find_overlapping_upserts(definition.feeds, request.feed), ReplayRole.RESTORE
    )
    retyped_names = {name.lower() for name in alteration.retyped}
    for name in definition.feeds.keys() - {request.feed}:
        column_names = {column.name.lower() for column in definition.list_written_columns(name)}
        if column_names & retyped_names or (name in roles and alteration.primary_key is not None):
            roles[name] = ReplayRole.REWRITE
    return roles
