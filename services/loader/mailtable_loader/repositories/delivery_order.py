"""The state queries and updates that determine the order in which deliveries overwrite rows."""

from collections.abc import Collection
from datetime import timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, Connection, and_, bindparam, case, func, select, update

from mailtable_core.definitions.feed.model import Feed
from mailtable_core.queries.mail.message_view import message_view
from mailtable_core.state.tables.loader import deliveries
from mailtable_core.statuses import DeliveryStatus
from mailtable_loader.writing.load_order import compute_report_date, list_report_date_columns

# How many of a feed's latest deliveries get a new report date when the feed changes.
MAX_REFRESHED_REPORT_DATES = 1000
# The same rule as `Delivery.arrival_key`, for a query that joins `message_view`.
ORDER_TIME = func.coalesce(
    deliveries.c.order_at, message_view.c.original_sent_at, deliveries.c.received_at
)


def select_possibly_newer_delivery_id(feed: ColumnElement[str] | str) -> ColumnElement[str | None]:
    """Return a column for a query that selects from `message_view`.

    Its value is the id of a delivery of `feed` that the message would overwrite although that
    delivery may be newer, or NULL. The subquery runs only for a message with `earliest_sent_at`.
    """
    other_deliveries, other_messages = deliveries.alias(), message_view.alias()
    message, other_message = message_view.c, other_messages.c
    other_time = func.coalesce(other_message.original_sent_at, other_message.received_at)
    # One forwarder quotes every time in the same zone, so those times are comparable.
    is_older_in_same_zone = and_(
        message.original_sent_at.is_not(None),
        other_message.original_sent_at.is_not(None),
        other_message.earliest_sent_at <= message.earliest_sent_at,
        other_message.verified_address == message.verified_address,
    )
    query = (
        select(other_deliveries.c.id)
        .join_from(
            other_deliveries, other_messages, other_message.id == other_deliveries.c.message_id
        )
        .where(
            other_deliveries.c.feed == feed,
            other_deliveries.c.status.in_((DeliveryStatus.LOADED, DeliveryStatus.WAITING)),
            other_deliveries.c.received_at >= message.earliest_sent_at,
            other_message.id != message.id,
            other_time.between(
                message.earliest_sent_at,
                func.coalesce(message.original_sent_at, message.received_at),
            ),
            is_older_in_same_zone.is_not(True),
        )
        .order_by(other_deliveries.c.received_at.desc())
        .limit(1)
        .correlate_except(other_deliveries, other_messages)
    )
    return case((message.earliest_sent_at.is_not(None), query.scalar_subquery()))


def refresh_report_dates(db: Connection, feed_name: str, feed: Feed) -> None:
    """Recompute the report dates of the feed's loaded deliveries from its current metadata."""
    timezone, names = ZoneInfo(feed.file_timezone), list_report_date_columns(feed)
    if any(feed.metadata[name].is_per_table for name in names):
        return  # These dates are inside the files, so only a reload can read them again.
    query = (
        select(
            deliveries.c.id,
            deliveries.c.report_date,
            deliveries.c.received_at,
            deliveries.c.filename,
        )
        .add_columns(message_view.c.subject)
        .join(message_view, message_view.c.id == deliveries.c.message_id)
        .where(deliveries.c.feed == feed_name, deliveries.c.status == DeliveryStatus.LOADED)
        .where(deliveries.c.order_at.is_(None))
        .order_by(deliveries.c.received_at.desc())
    )
    changes = []
    for row in db.execute(query.limit(MAX_REFRESHED_REPORT_DATES)):
        try:
            values = [feed.metadata[name].compute_value(row._asdict(), timezone) for name in names]
        except ValueError:
            continue  # An earlier naming scheme: keep the recorded date.
        if (report_date := compute_report_date(values, row.received_at)) != row.report_date:
            changes.append({"delivery_id": row.id, "report_date": report_date})
    if changes:
        db.execute(update(deliveries).where(deliveries.c.id == bindparam("delivery_id")), changes)


def set_order_after_loaded(db: Connection, delivery_ids: Collection[str]) -> None:
    """Order released deliveries directly after the newest one that their table has loaded.

    `delivery_ids` are files of one mail. Later mail still replaces them.
    """
    is_released = deliveries.c.id.in_(delivery_ids)
    target = db.execute(select(deliveries).where(is_released).limit(1)).one()
    is_same_table = (deliveries.c.destination == target.destination) & (
        deliveries.c.table_name == target.table_name
    )
    # A delivery that has no rows follows its feed, which may have moved to another table.
    is_same_table |= deliveries.c.feed == target.feed
    query = (
        select(func.max(ORDER_TIME), func.max(deliveries.c.report_date))
        .join_from(deliveries, message_view, message_view.c.id == deliveries.c.message_id)
        .where(is_released | (is_same_table & (deliveries.c.status == DeliveryStatus.LOADED)))
    )
    newest_time, newest_report_date = db.execute(query).one()
    order = {"order_at": newest_time + timedelta(microseconds=1), "report_date": newest_report_date}
    db.execute(update(deliveries).where(is_released).values(order))
