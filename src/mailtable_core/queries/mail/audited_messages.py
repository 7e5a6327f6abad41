"""Messages together with the router's result, for the audit."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from mailtable_core.state.tables.collector import messages
from mailtable_core.state.tables.router import routings


class AuditedMessage(NamedTuple):
    id: str
    original_key: str | None
    received_at: datetime
    collected_at: datetime
    # Both are None if the message has not been routed.
    feeds: list[str] | None
    routed_at: datetime | None


def list_audited_messages(db: Connection, after_id: str, limit: int) -> list[AuditedMessage]:
    """Return up to `limit` messages whose id is greater than `after_id`, ordered by id."""
    query = (
        select(messages.c.id, messages.c.original, messages.c.received_at, messages.c.collected_at)
        .add_columns(routings.c.feeds, routings.c.routed_at)
        .outerjoin(routings, routings.c.message_id == messages.c.id)
        .where(messages.c.id > after_id)
        .order_by(messages.c.id)
        .limit(limit)
    )
    return [AuditedMessage(*row) for row in db.execute(query)]
