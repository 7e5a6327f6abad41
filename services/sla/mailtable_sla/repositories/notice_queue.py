"""The queue of items that await a rate-limited notice."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, exists, select, update

from mailtable_core.state.sql import build_upsert
from mailtable_core.state.tables.sla import queued_notices


class NoticeQueueRow(NamedTuple):
    event_id: str
    feed: str
    due_at: datetime | None  # When the notice is due. None once the row only deduplicates.
    delivery_id: str | None = None
    message_id: str | None = None


def insert_items(db: Connection, rows: Sequence[NoticeQueueRow]) -> None:
    """Insert those of `rows` whose `event_id` is new."""
    if rows:
        statement = build_upsert(db, queued_notices).on_conflict_do_nothing()
        db.execute(statement, [row._asdict() for row in rows])


def has_due_items(db: Connection, now: datetime) -> bool:
    return bool(db.scalar(select(exists().where(queued_notices.c.due_at <= now))))


def defer_items(db: Connection, event_ids: Iterable[str], due_at: datetime) -> None:
    statement = update(queued_notices).where(queued_notices.c.event_id == bindparam("deferred_id"))
    parameters = [{"deferred_id": event_id} for event_id in event_ids]
    db.execute(statement.values(due_at=due_at), parameters)


def mark_due_items_processed(db: Connection, now: datetime) -> None:
    db.execute(update(queued_notices).where(queued_notices.c.due_at <= now).values(due_at=None))
