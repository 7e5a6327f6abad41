"""Checks before each load that the table still has its columns and its last delivery's rows."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from mailtable_core.context import Context
from mailtable_core.definitions.catalog import Catalog
from mailtable_core.definitions.feed.write_options import DELIVERY_ID_COLUMN, REPLACING_MODES
from mailtable_core.state.tables.loader import deliveries
from mailtable_core.statuses import DeliveryStatus
from mailtable_loader.destinations.base import DestinationConnection
from mailtable_loader.destinations.dialect import TableName
from mailtable_loader.integrity.ledger_writes import filter_last_transaction, list_ledger_writes
from mailtable_loader.models import TargetTable
from mailtable_loader.planning.load_plan import build_table_spec, merge_learned_columns
from mailtable_loader.planning.table_schema import TableSchema
from mailtable_loader.repositories import delivery_queue
from mailtable_loader.repositories.incidents import (
    ChangeCode,
    ExternalChange,
    TableBaseline,
    get_baseline,
    record_incident,
    update_baseline,
)
from mailtable_loader.repositories.learned_columns import read_learned_columns
from mailtable_loader.writing.ledger import Ledger, build_in_condition, compute_message_key
from mailtable_loader.writing.table_registry import TableRegistration, TableRegistry
from mailtable_loader.writing.table_snapshot import TableSnapshot, read_table_snapshot

# `_delivery_id` has no index, so a larger table is not searched for a delivery's rows.
MAX_SCANNED_ROWS = 5000

_DESCRIPTIONS_BY_CODE: Mapping[ChangeCode, str] = {
    ChangeCode.TABLE_DROPPED: "was dropped or renamed",
    ChangeCode.TABLE_EMPTIED: "was emptied",
    ChangeCode.TABLE_RESTORED: "was restored from an older backup, or its ledger was",
    ChangeCode.ROWS_CHANGED: "lost the rows of its last delivery to a restore or a DELETE",
}
_LAST_DELIVERY_QUERY = (
    select(
        deliveries.c.id,
        deliveries.c.feed,
        deliveries.c.fingerprint,
        deliveries.c.mode,
        deliveries.c.rows,
        deliveries.c.finished_at,
    )
    .where(
        delivery_queue.build_target_parameter_filter(deliveries),
        deliveries.c.status == DeliveryStatus.LOADED,
    )
    .where(deliveries.c.finished_at.is_not(None))  # The condition of the partial index.
    .where((deliveries.c.rows > 0) | deliveries.c.mode.in_(REPLACING_MODES))
    .order_by(
        deliveries.c.finished_at.desc(),
        deliveries.c.received_at.desc(),
        deliveries.c.uid.desc(),
        deliveries.c.part.desc(),
    )
    .limit(1)
)


class LastDelivery(NamedTuple):
    id: str
    feed: str
    fingerprint: str
    mode: str
    row_count: int
    finished_at: datetime


class TableHistory(NamedTuple):
    """What state expects of a table.

    Read it before the table: a delivery's rows commit before its status is `loaded`.
    """

    target: TargetTable
    baseline: TableBaseline
    last_delivery: LastDelivery | None


def read_table_history(db: Connection, target: TargetTable) -> TableHistory:
    row = db.execute(_LAST_DELIVERY_QUERY, target.to_columns()).first()
    return TableHistory(target, get_baseline(db, target), LastDelivery(*row) if row else None)


def list_target_feeds(catalog: Catalog, target: TargetTable) -> list[str]:
    feeds = catalog.get_table_feeds(target.table.name)
    return [name for name, feed in feeds.items() if TargetTable.from_feed(feed) == target]


async def detect_external_changes(
    ctx: Context, db: DestinationConnection, target: TargetTable
) -> TableSnapshot:
    """Record the external changes to `target`, and return the snapshot that was checked."""
    history = await ctx.state.read(read_table_history, target)
    snapshot = await read_table_snapshot(db, target.table)
    await record_external_changes(ctx, db, history, snapshot)
    return snapshot


async def record_external_changes(
    ctx: Context, db: DestinationConnection, history: TableHistory, snapshot: TableSnapshot
) -> None:
    """Record an incident for each difference between `history` and the table."""
    target, baseline, last_delivery = history
    table_schema, registration = snapshot.table_schema, snapshot.registration
    column_names = sorted(table_schema.columns) if table_schema else None
    storage_id = _get_storage_id(table_schema) if table_schema else None
    changes = []
    if last_delivery and table_schema and column_names != baseline.column_names:
        changes += await _find_dropped_columns(ctx, target, table_schema, baseline, last_delivery)
    if last_delivery and not baseline.is_acknowledged(last_delivery.finished_at):
        if table_schema is None:
            code: ChangeCode | None = ChangeCode.TABLE_DROPPED
        elif snapshot.missing_ledger_specs:
            code = ChangeCode.TABLE_RESTORED
        else:
            is_rebuilt = baseline.storage_id not in (None, storage_id)
            # A `replace` load reads the whole table anyway.
            allow_full_scan = is_rebuilt or last_delivery.mode == "replace"
            checker = _LastDeliveryChecker(db, snapshot.table, table_schema, allow_full_scan)
            code = await checker.find_change(last_delivery, registration)
        if code:
            feeds = list_target_feeds(await ctx.get_catalog(), target)
            detail = f"Table {target} {_DESCRIPTIONS_BY_CODE[code]}."
            changes.append(
                ExternalChange(
                    code, detail, feeds, key=f"{last_delivery.id}/{last_delivery.finished_at}"
                )
            )

    def save_results(state: Connection) -> None:
        for change in changes:
            record_incident(state, target, change, ctx.now())
        update_baseline(state, target, column_names=column_names, storage_id=storage_id)

    if changes or (column_names, storage_id) != (baseline.column_names, baseline.storage_id):
        await ctx.state.write(save_results)


def _get_storage_id(table_schema: TableSchema) -> str:
    """Return a value that a restore changes. So do VACUUM FULL and OPTIMIZE."""
    return "/".join(filter(None, (table_schema.physical_id, table_schema.file_id)))


async def _find_dropped_columns(
    ctx: Context,
    target: TargetTable,
    table_schema: TableSchema,
    baseline: TableBaseline,
    last_delivery: LastDelivery,
) -> list[ExternalChange]:
    catalog, changes = await ctx.get_catalog(), []
    for name in list_target_feeds(catalog, target):
        feed = catalog.feeds[name]
        learned_columns = await ctx.state.read(read_learned_columns, name)
        columns = build_table_spec(
            feed, target.table, merge_learned_columns(feed, learned_columns)
        ).columns
        if baseline.column_names is not None:
            expected: Collection[str] = baseline.column_names
        elif (
            name == last_delivery.feed
            and catalog.get_entry("feeds", name).updated_at < last_delivery.finished_at
        ):
            # Release 0.1.0 kept no baseline, but an unchanged feed wrote all of its columns.
            expected = [column.name.lower() for column in feed.file_columns]
        else:
            continue
        for column in columns:
            if column.lower() in expected and column not in table_schema:
                detail = f"Column {column} of table {target} was dropped or renamed."
                key = f"{column}/{last_delivery.id}/{last_delivery.finished_at}"
                changes.append(ExternalChange(ChangeCode.COLUMN_DROPPED, detail, [name], key))
    return changes


@dataclass(frozen=True)
class _LastDeliveryChecker:
    db: DestinationConnection
    table: TableName
    table_schema: TableSchema
    allow_full_scan: bool

    async def find_change(
        self, last_delivery: LastDelivery, registration: TableRegistration | None
    ) -> ChangeCode | None:
        if not last_delivery.row_count:
            return None
        if not registration:
            return ChangeCode.TABLE_RESTORED
        key = compute_message_key(registration.generation_id, last_delivery.fingerprint)
        entries = await Ledger(self.db, self.table).find_entries(message_key=[key])
        if not any(entry.delivery_id == last_delivery.id for entry in entries):
            return ChangeCode.TABLE_RESTORED
        if await self._may_contain_rows([last_delivery.id]):
            return None
        # A write that state lacks, after a crash or by another loader, may have removed the rows.
        registry = TableRegistry(self.db, self.table)
        async with self.db.transaction():
            registration = await registry.get_registration(lock=True) or registration
            all_writes = await list_ledger_writes(self.db, self.table, registration.generation_id)
            writes = filter_last_transaction(
                [write for write in all_writes if write.row_count or write.is_replacing]
            )
            if not writes or not all(write.row_count for write in writes):
                return None
            if await self._may_contain_rows({write.delivery_id for write in writes}):
                return None
            if not await self.db.is_empty(self.table):
                return ChangeCode.ROWS_CHANGED
        is_recreated = self.table_schema.physical_id != registration.physical_id
        return ChangeCode.TABLE_DROPPED if is_recreated else ChangeCode.TABLE_EMPTIED

    async def _may_contain_rows(self, delivery_ids: Collection[str]) -> bool:
        """Return False only if the table certainly has no row of `delivery_ids`."""
        db, table = self.db, self.db.quote_table(self.table)
        if DELIVERY_ID_COLUMN not in self.table_schema:
            return not await db.is_empty(self.table)
        is_large_sql = f"SELECT 1 FROM {table} LIMIT 1 OFFSET {MAX_SCANNED_ROWS}"
        if not self.allow_full_scan and await db.query(is_large_sql):
            return True
        # A row without an id may have been loaded before the table had that column.
        matches = (
            f"{build_in_condition(DELIVERY_ID_COLUMN, delivery_ids)} "
            f"OR {DELIVERY_ID_COLUMN} IS NULL"
        )
        return bool(await db.query(f"SELECT 1 FROM {table} WHERE {matches} LIMIT 1"))
