"""Reads the messages and deliveries that routing decisions depend on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import Connection, select

from mailtable_core.definitions.feed.match_rules import MatchInput
from mailtable_core.state.tables.collector import messages
from mailtable_core.state.tables.loader import deliveries
from mailtable_core.state.tables.router import routings

_ARRIVAL_ORDER = (messages.c.received_at, messages.c.uid)


@dataclass(frozen=True, kw_only=True)
class StoredMatchInput(MatchInput):
    id: str
    received_at: datetime


def read_match_inputs(db: Connection, message_ids: Sequence[str]) -> list[StoredMatchInput]:
    """Return the messages with `message_ids`, in arrival order."""
    columns = (messages.c[field.name] for field in fields(StoredMatchInput))
    query = select(*columns).where(messages.c.id.in_(message_ids)).order_by(*_ARRIVAL_ORDER)
    return [StoredMatchInput.from_mapping(row._asdict()) for row in db.execute(query).all()]


def list_routed_message_ids(
    db: Connection, inboxes: Collection[str], message_ids: Sequence[str], since: datetime | None
) -> Sequence[str]:
    """Return ids in arrival order. Empty `message_ids` and `since=None` apply no filter."""
    query = (
        select(messages.c.id)
        .join(routings, routings.c.message_id == messages.c.id)
        .where(messages.c.inbox.in_(inboxes))
    )
    if message_ids:
        query = query.where(messages.c.id.in_(message_ids))
    if since:
        query = query.where(messages.c.received_at >= since)
    return db.scalars(query.order_by(*_ARRIVAL_ORDER)).all()


def read_delivery_keys(db: Connection, message_ids: Sequence[str]) -> set[tuple[str, str]]:
    """Return the (message id, feed name) pairs of `message_ids` that have a delivery."""
    query = select(deliveries.c.message_id, deliveries.c.feed)
    rows = db.execute(query.where(deliveries.c.message_id.in_(message_ids)))
    return {(row.message_id, row.feed) for row in rows}


def list_recent_senders(
    db: Connection, inboxes: Collection[str], *, limit: int
) -> list[tuple[str, str]]:
    """Return the id and sender of the latest `limit` collected messages, newest first."""
    query = (
        select(messages.c.id, messages.c.sender)
        .where(messages.c.inbox.in_(inboxes), ~messages.c.failed)
        .order_by(*(column.desc() for column in _ARRIVAL_ORDER))
    )
    return [(row.id, row.sender) for row in db.execute(query.limit(limit))]
