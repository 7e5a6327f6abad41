"""Collected messages that the router or the loader has not processed yet."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, Select, exists, func, select

from mailtable_core.definitions.catalog import Catalog
from mailtable_core.state.tables.collector import messages
from mailtable_core.state.tables.loader import deliveries, ignored_parts
from mailtable_core.state.tables.router import routings

# The search for stuck messages covers this many, so that its cost does not grow with history.
MAX_SCANNED_MESSAGES = 1000


@dataclass(frozen=True)
class PendingMessage:
    id: str
    inbox: str
    feeds: list[str] | None  # The feeds that have no delivery for it; None until it is routed.
    pending_since: datetime


def select_messages_before(cutoff: datetime) -> Select[str]:
    """Select the ids of the newest MAX_SCANNED_MESSAGES that were collected before `cutoff`."""
    return (
        select(messages.c.id)
        .where(messages.c.collected_at < cutoff)
        .order_by(messages.c.collected_at.desc())
        .limit(MAX_SCANNED_MESSAGES)
        .correlate(None)
    )


def read_pending_messages(
    db: Connection, catalog: Catalog, message_ids: Select[str] | list[str]
) -> list[PendingMessage]:
    """Return those of `message_ids` that are unrouted, or matched and without a delivery."""
    message, routing = messages.c, routings.c
    has_delivery = exists().where(deliveries.c.message_id == message.id)
    # A container that has no file for a feed leaves no delivery.
    has_ignored_part = exists().where(ignored_parts.c.message_id == message.id)
    query = (
        select(message.id, message.inbox, message.received_at, message.collected_at)
        .add_columns(routing.feeds, routing.routed_at)
        .outerjoin(routings, routing.message_id == message.id)
        .where(message.id.in_(message_ids), ~message.failed)
        .where(
            routing.message_id.is_(None)
            | ((func.json_array_length(routing.feeds) > 0) & ~has_delivery & ~has_ignored_part)
        )
    )
    pending = []
    for row in db.execute(query):
        if row.feeds is None:
            pending.append(PendingMessage(row.id, row.inbox, None, row.collected_at))
        elif feeds := [
            name
            for name in row.feeds
            if (feed := catalog.feeds.get(name))
            and feed.active
            and feed.accepts_received_at(row.received_at)
        ]:
            pending.append(PendingMessage(row.id, row.inbox, feeds, row.routed_at))
    return pending
