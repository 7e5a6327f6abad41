"""Deletes expired mail, unless a delivery is held or waiting, and expired audit log entries."""

from collections.abc import Callable
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, delete, exists, func, select, update

from mailtable_core.context import Context
from mailtable_core.queries.feed_history import IS_FEED_HISTORY_ENTRY
from mailtable_core.settings import Settings
from mailtable_core.state.tables.collector import IS_FAILED_MESSAGE, messages
from mailtable_core.state.tables.console import audit_log
from mailtable_core.state.tables.loader import deliveries, rejected_rows
from mailtable_core.state.tables.router import near_misses, routings
from mailtable_core.state.tables.sla import queued_notices
from mailtable_core.statuses import DeliveryStatus

PRUNE_BATCH_SIZE = 1000

_delivery_of_message = deliveries.c.message_id == messages.c.id

# Prunes one batch, and returns the storage keys of each message's original and downloads.
_KeysByMessage = dict[str, list[str]]
_Pruner = Callable[[Connection, Settings, datetime], _KeysByMessage]


async def prune_expired_mail(ctx: Context) -> int:
    """Delete the data that is past its retention period. Return the number of affected messages."""
    pruned_count = 0
    pruners: list[_Pruner] = [
        _prune_unmatched_messages,
        _prune_failed_messages,
        _prune_loaded_originals,
    ]
    for pruner in pruners:
        # Update state first: a crash then leaves an orphaned file, never a dangling reference.
        while keys_by_id := await ctx.state.write(pruner, ctx.settings, ctx.now()):
            await ctx.originals.delete([key for keys in keys_by_id.values() for key in keys])
            pruned_count += len(keys_by_id)
    return pruned_count


async def prune_audit_log(ctx: Context) -> None:
    """Delete the entries older than `keep_audit_log_days`, except those that a reload reads."""
    if ctx.settings.keep_audit_log_days is None:
        return
    cutoff = ctx.now() - timedelta(days=ctx.settings.keep_audit_log_days)
    expired_ids = select(audit_log.c.id).where(audit_log.c.at < cutoff, ~IS_FEED_HISTORY_ENTRY)
    batch_ids = expired_ids.order_by(audit_log.c.id).limit(PRUNE_BATCH_SIZE)
    while await ctx.state.execute(delete(audit_log).where(audit_log.c.id.in_(batch_ids))):
        pass


def _lock_expired_messages(db: Connection, *conditions: ColumnElement[bool]) -> _KeysByMessage:
    # Locking the routing keeps a replay from matching a message as it is pruned.
    query = (
        select(messages.c.id, messages.c.original)
        .join(routings, routings.c.message_id == messages.c.id)
        .where(*conditions)
    )
    rows = db.execute(query.limit(PRUNE_BATCH_SIZE).with_for_update(of=routings))
    return {row.id: [row.original] if row.original else [] for row in rows}


def _prune_unmatched_messages(db: Connection, settings: Settings, now: datetime) -> _KeysByMessage:
    has_near_miss = exists().where(near_misses.c.message_id == messages.c.id)
    keys_by_id = _lock_expired_messages(
        db,
        messages.c.collected_at < now - timedelta(days=settings.keep_unmatched_days),
        ~has_near_miss
        | (messages.c.collected_at < now - timedelta(days=settings.keep_near_miss_days)),
        routings.c.unmatched_at.is_not(None),
    )
    for column in (near_misses.c.message_id, routings.c.message_id, messages.c.id):
        db.execute(delete(column.table).where(column.in_(keys_by_id)))
    return keys_by_id


def _prune_failed_messages(db: Connection, settings: Settings, now: datetime) -> _KeysByMessage:
    if settings.keep_failed_days is None:
        return {}
    query = select(messages.c.id, messages.c.original).where(
        IS_FAILED_MESSAGE,
        messages.c.retry_at.is_(None),  # The row is the only record of a pending retry.
        messages.c.collected_at < now - timedelta(days=settings.keep_failed_days),
    )
    rows = db.execute(query.limit(PRUNE_BATCH_SIZE).with_for_update())
    keys_by_id = {row.id: [row.original] if row.original else [] for row in rows}
    for column in (queued_notices.c.message_id, messages.c.id):
        db.execute(delete(column.table).where(column.in_(keys_by_id)))
    return keys_by_id


def _prune_loaded_originals(db: Connection, settings: Settings, now: datetime) -> _KeysByMessage:
    cutoff = now - timedelta(days=settings.keep_loaded_days)
    delivered_feed_count = (
        select(func.count(deliveries.c.feed.distinct()))
        .where(_delivery_of_message)
        .scalar_subquery()
    )
    is_pending = deliveries.c.status.in_((DeliveryStatus.WAITING, DeliveryStatus.HELD))
    is_retained = is_pending | (deliveries.c.finished_at >= cutoff)
    keys_by_id = _lock_expired_messages(
        db,
        messages.c.collected_at < cutoff,
        messages.c.original.is_not(None),
        func.json_array_length(routings.c.feeds).between(1, delivered_feed_count),
        ~exists().where(_delivery_of_message, is_retained),
    )
    db.execute(update(messages).where(messages.c.id.in_(keys_by_id)).values(original=None))
    db.execute(delete(near_misses).where(near_misses.c.message_id.in_(keys_by_id)))
    downloads = select(deliveries.c.message_id, deliveries.c.payload_key).where(
        deliveries.c.message_id.in_(keys_by_id), deliveries.c.payload_key.is_not(None)
    )
    for message_id, payload_key in db.execute(downloads):
        keys_by_id[message_id].append(payload_key)
    db.execute(
        update(deliveries)
        .where(deliveries.c.message_id.in_(keys_by_id))
        .values(row_sketch=None, payload_key=None)
    )
    delivery_ids = select(deliveries.c.id).where(deliveries.c.message_id.in_(keys_by_id))
    db.execute(delete(rejected_rows).where(rejected_rows.c.delivery_id.in_(delivery_ids)))
    return keys_by_id
