"""Reads the arrival times of deliveries, from which deadlines are computed."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import Connection, bindparam, func, select

from mailtable_core.state.tables.loader import deliveries
from mailtable_core.statuses import DeliveryStatus

_IS_LOADED = deliveries.c.status == DeliveryStatus.LOADED
_UNLOADED_IDS_QUERY = select(deliveries.c.id).where(
    deliveries.c.id.in_(bindparam("ids")), ~_IS_LOADED
)


def find_unloaded_delivery_ids(db: Connection, delivery_ids: Collection[str]) -> set[str]:
    return set(db.scalars(_UNLOADED_IDS_QUERY, {"ids": list(delivery_ids)}))


def read_last_arrival(db: Connection, feed: str) -> datetime | None:
    """Return the arrival time of the newest loaded delivery of `feed`."""
    query = select(func.max(deliveries.c.received_at)).where(deliveries.c.feed == feed, _IS_LOADED)
    received_at: datetime | None = db.scalar(query)
    return received_at


def read_first_arrival(db: Connection, feed: str, since: datetime) -> datetime | None:
    """Return the first arrival time, at or after `since`, of a loaded delivery of `feed`."""
    query = select(func.min(deliveries.c.received_at)).where(
        deliveries.c.feed == feed, _IS_LOADED, deliveries.c.received_at >= since
    )
    received_at: datetime | None = db.scalar(query)
    return received_at


def list_withdrawn_arrivals(db: Connection, delivery_ids: Collection[str]) -> Sequence[datetime]:
    """Return the arrival times of those of `delivery_ids` that no longer count as arrivals."""
    # A file that a correction replaced is `superseded`, and still counts for its due time.
    query = select(deliveries.c.received_at).where(
        deliveries.c.id.in_(delivery_ids),
        deliveries.c.status.not_in((DeliveryStatus.LOADED, DeliveryStatus.SUPERSEDED)),
    )
    return db.scalars(query).all()
