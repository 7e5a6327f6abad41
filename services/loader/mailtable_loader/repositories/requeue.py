"""Returns deliveries to the queue, and moves unloaded ones to their feed's current table."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from sqlalchemy import Connection, bindparam, select, update

from mailtable_core.definitions.catalog import Catalog
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.state.tables.loader import deliveries
from mailtable_core.statuses import RETRYABLE_STATUSES, DeliveryStatus, ReasonCode
from mailtable_loader.models import TargetTable
from mailtable_loader.repositories.delivery_order import set_order_after_loaded
from mailtable_loader.repositories.delivery_queue import (
    build_target_filter,
    build_waiting_filter,
    list_waiting_feeds,
)
from mailtable_loader.repositories.outages import clear_outage

# The column values of a requeued delivery.
REQUEUE_COLUMN_VALUES: dict[str, Any] = {
    "status": DeliveryStatus.WAITING,
    **dict.fromkeys(
        ("rows", "reason", "reason_code", "reason_row", "reason_column", "finished_at")
    ),
}
# The reason codes that are caused by the table and not by the file.
_TABLE_REASON_CODES = (
    ReasonCode.DESTINATION_DELETED,
    "feed_moved",
    ReasonCode.REFUSED_BY_DATABASE,
    ReasonCode.RELOAD_REQUIRED,
    ReasonCode.SHARED_TABLE,
    ReasonCode.TABLE_MISMATCH,
    ReasonCode.TABLE_NOT_GRANTED,
)


def build_target_column_values(catalog: Catalog, feed_name: str, feed: Feed) -> dict[str, Any]:
    """Return the columns that bind a delivery to the table of `feed`."""
    entry = catalog.entries.get(("feeds", feed_name))
    return {
        **TargetTable.from_feed(feed).to_columns(),
        "granted": bool(entry and entry.source is not None),
        "mode": feed.mode,
    }


def list_moved_feeds(db: Connection, catalog: Catalog, target: TargetTable) -> list[str]:
    """Return the feeds that have deliveries waiting for `target`, and now write another table."""
    return [
        name
        for name in list_waiting_feeds(db, target)
        if name in catalog.feeds and TargetTable.from_feed(catalog.feeds[name]) != target
    ]


def move_waiting_deliveries(
    db: Connection, catalog: Catalog, target: TargetTable, feed_names: list[str]
) -> None:
    """The caller holds the lease of `target`, so none of the deliveries is being written."""
    statement = update(deliveries).where(build_waiting_filter(target))
    for name in feed_names:
        values = build_target_column_values(catalog, name, catalog.feeds[name])
        db.execute(statement.where(deliveries.c.feed == name).values(values))
    clear_outage(db, target)


def list_misdirected(db: Connection, catalog: Catalog) -> list[tuple[str, TargetTable]]:
    """Return each pair of a feed and its former table for which the feed has held deliveries."""
    query = select(
        deliveries.c.feed,
        deliveries.c.destination,
        deliveries.c.table_schema,
        deliveries.c.table_name,
    ).where(
        deliveries.c.status == DeliveryStatus.HELD,
        deliveries.c.reason_code.in_(_TABLE_REASON_CODES),
    )
    held_targets = [
        (feed_name, TargetTable.from_columns(*target_columns))
        for feed_name, *target_columns in db.execute(query.distinct())
    ]
    return [
        (name, target)
        for name, target in held_targets
        if name in catalog.feeds and TargetTable.from_feed(catalog.feeds[name]) != target
    ]


def requeue_misdirected(db: Connection, misdirected: list[tuple[str, TargetTable]]) -> None:
    statement = update(deliveries).where(
        deliveries.c.status == DeliveryStatus.HELD,
        deliveries.c.reason_code.in_(_TABLE_REASON_CODES),
    )
    for name, target in misdirected:
        condition = (deliveries.c.feed == name) & build_target_filter(deliveries, target)
        db.execute(statement.where(condition).values(REQUEUE_COLUMN_VALUES))


def requeue_deliveries(
    db: Connection,
    delivery_ids: Collection[str],
    waived_codes: Collection[str],
    replacing_feeds: Collection[str],
) -> list[str]:
    """Requeue the retryable `delivery_ids`, and add `waived_codes` to their overridden checks.

    Return the requeued ids, which can include other files of the same messages.
    """
    message_ids = select(deliveries.c.message_id).where(deliveries.c.id.in_(delivery_ids))
    query = select(
        deliveries.c.id,
        deliveries.c.message_id,
        deliveries.c.feed,
        deliveries.c.status,
        deliveries.c.waived,
    ).order_by(deliveries.c.id)
    rows = db.execute(query.where(deliveries.c.message_id.in_(message_ids)).with_for_update()).all()
    requested_ids = set(delivery_ids)
    # A replacing feed loads the files of one message atomically, so they are requeued together.
    atomic_units = {
        (row.message_id, row.feed)
        for row in rows
        if row.id in requested_ids and row.feed in replacing_feeds
    }
    codes_by_id: dict[str, list[str] | None] = {}
    for row in rows:
        if row.status not in RETRYABLE_STATUSES:
            continue
        if row.id in requested_ids:
            codes_by_id[row.id] = [*(row.waived or []), *waived_codes] or None
        elif (row.message_id, row.feed) in atomic_units:
            codes_by_id[row.id] = row.waived or None
    if codes_by_id and ReasonCode.SUPERSEDED in waived_codes:
        set_order_after_loaded(db, list(codes_by_id))
    _set_waiting(db, codes_by_id)
    return list(codes_by_id)


def requeue_unchanged(db: Connection, status_pages: Iterable[Mapping[str, str]]) -> None:
    """Requeue each delivery that still has the status that `status_pages` gives for its id."""
    for statuses in status_pages:
        query = (
            select(deliveries.c.id, deliveries.c.status, deliveries.c.waived)
            .where(deliveries.c.id.in_(statuses))
            .with_for_update()
        )
        _set_waiting(
            db, {row.id: row.waived for row in db.execute(query) if row.status == statuses[row.id]}
        )


def _set_waiting(db: Connection, waived_codes_by_id: Mapping[str, list[str] | None]) -> None:
    statement = (
        update(deliveries)
        .where(deliveries.c.id == bindparam("delivery_id"))
        .values(REQUEUE_COLUMN_VALUES)
    )
    rows = [
        {"delivery_id": delivery_id, "waived": waived_codes}
        for delivery_id, waived_codes in waived_codes_by_id.items()
    ]
    if rows:
        db.execute(statement, rows)
