"""Records matched files as waiting deliveries. Handling an event again has no effect."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import TypedDict

from sqlalchemy import Connection, select

from mailtable_contracts import FeedMatched, File, stable_id
from mailtable_core.definitions.catalog import Catalog
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.queries.mail.message_view import MessageViewRow, read_message_rows
from mailtable_core.state.sql import build_upsert
from mailtable_core.state.tables.loader import deliveries
from mailtable_core.statuses import DeliveryStatus
from mailtable_loader.models import NO_ATTACHMENT, TargetTable
from mailtable_loader.payloads.registry import get_payload_resolver
from mailtable_loader.repositories.sender_authentication import DmarcPass, record_passes

WITHDRAWN_FILE_REASON = "This file was withdrawn before."


class DeliveryFields(TypedDict):
    """The values that a row of `deliveries` and a `Delivery` have under the same names."""

    id: str
    feed: str
    message_id: str
    part: int
    filename: str
    size: int
    sha256: str
    mode: str
    fingerprint: str
    received_at: datetime
    uid: int


class NewDeliveryRow(DeliveryFields):
    """The values that are inserted into `deliveries`."""

    destination: str
    table_schema: str
    table_name: str
    granted: bool
    status: str
    reason: str | None


def build_delivery_fields(
    feed_name: str, feed: Feed, message: MessageViewRow, attachments: Sequence[File]
) -> list[DeliveryFields]:
    """Return one item for each file of `message` that becomes a delivery."""
    whole_message = File(
        part=NO_ATTACHMENT, filename="", size=message.size, sha256=message.fingerprint
    )
    return [
        DeliveryFields(
            id=stable_id("delivery", message.id, feed_name, file.part),
            feed=feed_name,
            message_id=message.id,
            part=file.part,
            filename=file.filename,
            size=file.size,
            sha256=file.sha256,
            mode=feed.mode,
            fingerprint=message.fingerprint,
            received_at=message.received_at,
            uid=message.uid,
        )
        for file in get_payload_resolver(feed).select_files(attachments, whole_message)
    ]


def build_delivery_rows(
    catalog: Catalog, feed_name: str, message: MessageViewRow, attachments: Sequence[File]
) -> list[NewDeliveryRow]:
    feed = catalog.feeds[feed_name]
    return [
        NewDeliveryRow(
            **fields,
            destination=feed.destination,
            table_schema=feed.table_schema or "",
            table_name=feed.table,
            granted=catalog.get_entry("feeds", feed_name).source is not None,
            status=DeliveryStatus.WAITING,
            reason=None,
        )
        for fields in build_delivery_fields(feed_name, feed, message, attachments)
    ]


def enqueue_deliveries(
    db: Connection, catalog: Catalog, events: list[FeedMatched]
) -> list[TargetTable]:
    """Return the target of each delivery that was inserted with status `waiting`."""
    messages = read_message_rows(db, {event.message_id for event in events})
    # A non-tabular attachment leaves no delivery. After the original is pruned, a redelivered
    # event must not create that delivery again, because it could no longer be recognized.
    pruned_ids = [message.id for message in messages.values() if not message.original]
    handled_matches = find_matches_with_deliveries(db, pruned_ids) if pruned_ids else set()
    rows: list[NewDeliveryRow] = []
    for event in events:
        if (event.message_id, event.feed) in handled_matches:
            continue
        feed = catalog.feeds.get(event.feed)
        message = messages.get(event.message_id)
        if feed and message and feed.accepts_received_at(message.received_at):
            rows += build_delivery_rows(catalog, event.feed, message, event.files)
    if not rows:
        return []

    withdrawn_ids = find_previously_withdrawn(db, rows)
    for row in rows:
        if row["id"] in withdrawn_ids:
            row["status"] = DeliveryStatus.WITHDRAWN
            row["reason"] = WITHDRAWN_FILE_REASON
    statement = build_upsert(db, deliveries).on_conflict_do_nothing()
    inserted_ids = set(db.scalars(statement.returning(deliveries.c.id), rows))
    inserted_rows = [row for row in rows if row["id"] in inserted_ids]
    # Learn only from new deliveries, so that a redelivered event does not undo a reset.
    passes = []
    for row in inserted_rows:
        message = messages[row["message_id"]]
        if message.authentication == "pass":
            passes.append(
                DmarcPass(row["feed"], message.verified_address.lower(), message.received_at)
            )
    record_passes(db, passes)
    return [
        TargetTable.from_columns(row["destination"], row["table_schema"], row["table_name"])
        for row in inserted_rows
        if row["id"] not in withdrawn_ids
    ]


def find_matches_with_deliveries(
    db: Connection, message_ids: Collection[str]
) -> set[tuple[str, str]]:
    """Return each pair of a message id and a feed name that has a delivery."""
    query = select(deliveries.c.message_id, deliveries.c.feed).where(
        deliveries.c.message_id.in_(message_ids)
    )
    return {(row.message_id, row.feed) for row in db.execute(query)}


def find_previously_withdrawn(db: Connection, rows: Sequence[NewDeliveryRow]) -> set[str]:
    """Return the ids of the `rows` whose file a user withdrew from the same table, in any feed."""
    query = select(
        deliveries.c.fingerprint,
        deliveries.c.part,
        deliveries.c.destination,
        deliveries.c.table_name,
        deliveries.c.status,
    ).where(deliveries.c.fingerprint.in_({row["fingerprint"] for row in rows}))
    withdrawn_files = {
        (earlier.fingerprint, earlier.part, earlier.destination, earlier.table_name.lower())
        for earlier in db.execute(query)
        if earlier.status == DeliveryStatus.WITHDRAWN
    }
    return {
        row["id"]
        for row in rows
        if (row["fingerprint"], row["part"], row["destination"], row["table_name"].lower())
        in withdrawn_files
    }
