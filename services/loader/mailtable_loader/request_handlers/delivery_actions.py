"""Handles the requests for retry, release, dismiss, undo and reload."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import Connection, select

from mailtable_core.context import Context
from mailtable_core.definitions.destination import Destination
from mailtable_core.definitions.feed.write_options import DELIVERY_ID_COLUMN
from mailtable_core.errors import ConflictError, MailtableError, PermanentError
from mailtable_core.rpc.loader_requests import (
    DismissDeliveryRequest,
    RequeueRequest,
    StartReloadRequest,
    UndoDeliveryRequest,
)
from mailtable_core.rpc.reload_jobs import ReloadRequest
from mailtable_core.state.tables.loader import deliveries
from mailtable_core.statuses import RETRYABLE_STATUSES, DeliveryStatus
from mailtable_loader.destinations.base import DestinationConnection
from mailtable_loader.destinations.dialect import TableName
from mailtable_loader.destinations.pool import ConnectionPool
from mailtable_loader.models import TargetTable
from mailtable_loader.payloads.rebinding import rebind_payloads
from mailtable_loader.repositories import delivery_queue
from mailtable_loader.repositories.delivery_results import withdraw_delivery
from mailtable_loader.repositories.outages import clear_outage
from mailtable_loader.repositories.reload_jobs import create_job
from mailtable_loader.repositories.reload_results import record_undo
from mailtable_loader.repositories.requeue import requeue_deliveries
from mailtable_loader.workers.scheduler import TableScheduler
from mailtable_loader.writing.ledger import Ledger, LedgerStatus, compute_message_key
from mailtable_loader.writing.table_registry import TableRegistry
from mailtable_loader.writing.write_modes import delete_rows
from mailtable_tables.errors import InvalidFileError


class _StoredDelivery(NamedTuple):
    id: str
    feed: str
    status: str
    mode: str
    fingerprint: str
    target: TargetTable


async def retry_deliveries(
    ctx: Context, scheduler: TableScheduler, request: RequeueRequest
) -> list[str]:
    """Requeue deliveries and wait for their outcomes. Return the requeued ids."""
    catalog = await ctx.get_catalog()
    replacing_feeds = {name for name, feed in catalog.feeds.items() if feed.is_replacing}
    await rebind_payloads(ctx, request.delivery_ids)
    requeued_ids = await ctx.state.write(
        requeue_deliveries, request.delivery_ids, request.waived_checks, replacing_feeds
    )
    await wait_for_deliveries(ctx, scheduler, requeued_ids, request.wait_seconds)
    return requeued_ids


async def wait_for_deliveries(
    ctx: Context, scheduler: TableScheduler, delivery_ids: Sequence[str], timeout_seconds: float
) -> None:
    """Wait until no delivery in `delivery_ids` has status `waiting`.

    Return early if each remaining target table reports a new failure, or after `timeout_seconds`.
    """
    deadline = time.monotonic() + timeout_seconds
    earlier_failures = scheduler.failures
    targets = await ctx.state.read(delivery_queue.list_waiting_targets, delivery_ids)
    scheduler.wake(targets, ignore_backoff=True)
    await scheduler.link_downloader.scan_pending_links(ignore_backoff=True)
    delay_seconds = 0.02
    while time.monotonic() < deadline:
        targets = await ctx.state.read(delivery_queue.list_waiting_targets, delivery_ids)
        failures = scheduler.failures
        if all(
            failures.get(target) not in (None, earlier_failures.get(target)) for target in targets
        ):
            return
        delay_seconds = min(0.5, delay_seconds * 1.3)
        await asyncio.sleep(delay_seconds)


async def dismiss_delivery(
    ctx: Context, pool: ConnectionPool, scheduler: TableScheduler, request: DismissDeliveryRequest
) -> None:
    delivery = await ctx.state.read(_read_delivery, request.delivery_id)
    was_waiting = delivery.status == DeliveryStatus.WAITING

    def record_dismissal(db: Connection) -> bool:
        is_dismissed = withdraw_delivery(
            db,
            delivery.id,
            expected_statuses=[DeliveryStatus.WAITING, *RETRYABLE_STATUSES]
            if was_waiting
            else RETRYABLE_STATUSES,
            removed_row_count=0,
            reason="Dismissed.",
            now=ctx.now(),
        )
        clear_outage(db, delivery.target)
        return is_dismissed

    async with scheduler.lock_target(delivery.target):
        has_moved = (await ctx.state.read(_read_delivery, delivery.id)).target != delivery.target
        is_loaded = was_waiting and await _is_in_ledger(ctx, pool, delivery)
        if has_moved or is_loaded or not await ctx.state.write(record_dismissal):
            raise ConflictError(
                f"Delivery {delivery.id[:8]} has just been loaded or changed. Check its status."
            )


async def start_reload(ctx: Context, scheduler: TableScheduler, request: StartReloadRequest) -> str:
    """Queue a reload, and return the job's id."""
    return await _queue_job(ctx, scheduler, request.reload)


async def undo_delivery(
    ctx: Context, pool: ConnectionPool, scheduler: TableScheduler, request: UndoDeliveryRequest
) -> str | None:
    """Delete appended rows at once. If other deliveries must be replayed, return the job's id."""
    delivery = await ctx.state.read(_read_delivery, request.delivery_id)
    delivery_id, target = delivery.id, delivery.target
    replaced_ids: list[str] = []
    if delivery.mode == "append":
        destination = await get_destination(ctx, target)
        async with scheduler.lock_target(target), pool.acquire(destination) as db:
            table = await db.resolve_table(target.table)
            if not (replaced_ids := await _list_replaced_ids(db, table, delivery_id)):
                row_count = await withdraw_appended_rows(
                    db, table, delivery_id, delivery.fingerprint
                )
                await ctx.state.write(record_undo, delivery_id, row_count, ctx.now())
                return None
    catalog = await ctx.get_catalog()
    catalog.get_entry("feeds", delivery.feed)
    feed = catalog.feeds[delivery.feed]
    if (TargetTable.from_feed(feed), feed.mode) != (target, delivery.mode):
        raise ConflictError(
            f"Delivery {delivery_id[:8]} was loaded into {target} in mode {delivery.mode}, and "
            f"feed {delivery.feed} has changed since. "
            f"Run `mailtable reload --feed {delivery.feed}` first."
        )
    reload_request = ReloadRequest(
        feed=delivery.feed,
        delivery_ids=replaced_ids,
        allow_data_loss=request.allow_data_loss,
        undo_id=delivery_id,
    )
    return await _queue_job(ctx, scheduler, reload_request)


async def _queue_job(ctx: Context, scheduler: TableScheduler, request: ReloadRequest) -> str:
    catalog = await ctx.get_catalog()
    catalog.get_entry("feeds", request.feed)
    target = TargetTable.from_feed(catalog.feeds[request.feed])
    job_id = await ctx.state.write(create_job, request, target, ctx.now())
    scheduler.wake([target], ignore_backoff=True)
    return job_id


def _read_delivery(db: Connection, delivery_id: str) -> _StoredDelivery:
    row = db.execute(select(deliveries).where(deliveries.c.id == delivery_id)).one()
    return _StoredDelivery(
        id=row.id,
        feed=row.feed,
        status=row.status,
        mode=row.mode,
        fingerprint=row.fingerprint,
        target=TargetTable.from_columns(row.destination, row.table_schema, row.table_name),
    )


async def _list_replaced_ids(
    db: DestinationConnection, table: TableName, delivery_id: str
) -> list[str]:
    ledger = Ledger(db, table)
    entries = (
        []
        if await ledger.list_missing_tables()
        else await ledger.find_entries(replaced_by=[delivery_id])
    )
    return sorted({entry.delivery_id for entry in entries})


async def _is_in_ledger(ctx: Context, pool: ConnectionPool, delivery: _StoredDelivery) -> bool:
    """Return whether a crash left `delivery` waiting although its rows were committed.

    Return False if the destination is unreachable. The audit detects that case later.
    """
    with suppress(MailtableError):
        async with pool.acquire(await get_destination(ctx, delivery.target)) as db:
            table = await db.resolve_table(delivery.target.table)
            ledger = Ledger(db, table)
            if await ledger.list_missing_tables():
                return False
            if registration := await TableRegistry(db, table).get_registration():
                key = compute_message_key(registration.generation_id, delivery.fingerprint)
                return any(
                    entry.delivery_id == delivery.id and entry.status == LedgerStatus.LOADED
                    for entry in await ledger.find_entries(message_key=[key])
                )
    return False


async def withdraw_appended_rows(
    db: DestinationConnection, table: TableName, delivery_id: str, fingerprint: str
) -> int:
    """Delete a delivery's rows, and mark its ledger entries as withdrawn to prevent a reload."""
    ledger = Ledger(db, table)
    if (
        not (table_schema := await db.describe_table(table))
        or DELIVERY_ID_COLUMN not in table_schema
    ):
        raise PermanentError(
            f"Table {table} has no {DELIVERY_ID_COLUMN} column, so the delivery's rows cannot be "
            "identified."
        )
    try:
        async with db.transaction():
            if registration := await TableRegistry(db, table).get_registration(lock=True):
                key = compute_message_key(registration.generation_id, fingerprint)
                entries = await ledger.find_entries(message_key=[key])
                if own_entries := [entry for entry in entries if entry.delivery_id == delivery_id]:
                    await ledger.set_status(own_entries, LedgerStatus.WITHDRAWN)
            return await delete_rows(db, table, [delivery_id])
    except InvalidFileError:
        raise PermanentError(
            f"A constraint or trigger on {table} prevents deleting the rows."
        ) from None


async def get_destination(ctx: Context, target: TargetTable) -> Destination:
    if destination := (await ctx.get_catalog()).destinations.get(target.destination):
        return destination
    raise PermanentError(f"Destination {target.destination} is no longer defined.")
