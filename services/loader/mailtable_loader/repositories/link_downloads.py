"""The deliveries whose link has not been downloaded yet, and the record of each download."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select, update

from mailtable_core.definitions.feed.payload_options import PENDING_LINK_PART
from mailtable_core.state.tables.loader import deliveries
from mailtable_core.statuses import DeliveryStatus
from mailtable_loader.models import Delivery, TargetTable
from mailtable_loader.repositories.delivery_queue import SELECT_DELIVERIES

_IS_PENDING = (deliveries.c.status == DeliveryStatus.WAITING) & (
    deliveries.c.part == PENDING_LINK_PART
)
_IS_HELD = deliveries.c.status == DeliveryStatus.HELD
_HAS_ID = deliveries.c.id == bindparam("delivery_id")
_PENDING_DELIVERY_QUERY = SELECT_DELIVERIES.where(_IS_PENDING, _HAS_ID)
_UPDATE_PENDING_DELIVERY = update(deliveries).where(_IS_PENDING, _HAS_ID)
_PAYLOAD_KEY_QUERY = select(deliveries.c.payload_key).where(_HAS_ID)


class PendingLink(NamedTuple):
    delivery_id: str
    feed: str
    target: TargetTable


class PayloadColumns(NamedTuple):
    """The columns of `deliveries` that identify the payload."""

    part: int
    filename: str
    size: int
    sha256: str
    payload_key: str | None


class StoredDownload(NamedTuple):
    message_id: str
    feed: str
    key: str


def list_downloads(db: Connection, message_ids: Collection[str]) -> list[StoredDownload]:
    query = select(*deliveries.c["message_id", "feed", "payload_key"]).where(
        deliveries.c.message_id.in_(message_ids), deliveries.c.payload_key.is_not(None)
    )
    return [StoredDownload(*row) for row in db.execute(query)]


def list_pending_links(db: Connection, feed: str | None = None) -> list[PendingLink]:
    """Return the pending links of `feed`, or of all feeds, oldest first."""
    columns = deliveries.c["id", "feed", "destination", "table_schema", "table_name"]
    query = select(*columns).where(_IS_PENDING).order_by(deliveries.c.received_at, deliveries.c.uid)
    rows = db.execute(query.where(deliveries.c.feed == feed) if feed else query)
    return [PendingLink(row.id, row.feed, TargetTable.from_columns(*row[2:])) for row in rows]


def get_pending_delivery(db: Connection, delivery_id: str) -> Delivery | None:
    row = db.execute(_PENDING_DELIVERY_QUERY, {"delivery_id": delivery_id}).first()
    return Delivery(*row) if row else None


def record_download(db: Connection, delivery_id: str, payload: PayloadColumns) -> bool:
    """Return whether the delivery refers to `payload`. A user or a replica may have been first."""
    parameters = {"delivery_id": delivery_id}
    db.execute(_UPDATE_PENDING_DELIVERY, parameters | payload._asdict())
    return bool(db.scalar(_PAYLOAD_KEY_QUERY, parameters) == payload.payload_key)


def list_held_deliveries(
    db: Connection, delivery_ids: Collection[str]
) -> list[tuple[Delivery, str]]:
    """Return each of `delivery_ids` that is held, with its reason code."""
    query = SELECT_DELIVERIES.add_columns(deliveries.c.reason_code)
    rows = db.execute(query.where(_IS_HELD, deliveries.c.id.in_(delivery_ids)))
    return [(Delivery(*row[:-1]), row.reason_code) for row in rows]


def replace_held_payload(db: Connection, delivery_id: str, payload: PayloadColumns) -> bool:
    """Return False if the delivery is no longer held."""
    statement = update(deliveries).where(_IS_HELD, deliveries.c.id == delivery_id)
    return db.execute(statement.values(payload._asdict())).rowcount == 1
