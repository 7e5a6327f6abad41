"""Reads the deliveries, messages and table incidents that queued notices refer to.

An item that was resolved after it was queued is not returned.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, exists, func, select

from mailtable_core.definitions.feed.match_rules import MatchInput
from mailtable_core.state.tables.collector import IS_FAILED_MESSAGE, messages
from mailtable_core.state.tables.loader import deliveries, table_incidents
from mailtable_core.state.tables.sla import feed_sla_states, queued_notices
from mailtable_core.statuses import RETRYABLE_STATUSES, DeliveryStatus, ReasonCode

_SKIPPED_STATUSES = (DeliveryStatus.DUPLICATE, DeliveryStatus.SUPERSEDED)

# A queue row deduplicates its event, so it is needed while a redelivery could produce a notice.
IS_NOTICE_ITEM_RESOLVED = (
    ~exists().where(
        deliveries.c.id == queued_notices.c.delivery_id, deliveries.c.status.in_(RETRYABLE_STATUSES)
    )
    & ~exists().where(messages.c.id == queued_notices.c.message_id)
    & ~exists().where(table_incidents.c.feed == queued_notices.c.feed)
)


@dataclass(frozen=True)
class NoticeItem:
    id: str  # Of the delivery, message or incident.
    event_id: str
    feed: str
    snoozed_until: datetime | None


@dataclass(frozen=True)
class FileNoticeItem(NoticeItem):
    """A held or skipped delivery, or a failed message."""

    status: str  # Empty for a failed message.
    reason_code: str | None
    reason_row: int | None
    reason_column: str | None
    shown_sender: str | None
    shown_subject: str | None
    failed: bool | None
    problem: str | None


@dataclass(frozen=True)
class TableNoticeItem(NoticeItem):
    code: str
    detail: str


@dataclass(frozen=True, kw_only=True)
class FailedMessage(MatchInput):
    id: str
    received_at: datetime


def list_due_held_files(db: Connection, now: datetime) -> list[FileNoticeItem]:
    is_held = deliveries.c.status == DeliveryStatus.HELD
    return _list_due_files(db, now, is_held | messages.c.failed)


def list_due_skipped_files(db: Connection, now: datetime) -> list[FileNoticeItem]:
    # `same_mail` is a second copy of a message that is already loaded, so no data is omitted.
    omits_data = deliveries.c.reason_code.is_distinct_from(ReasonCode.SAME_MAIL)
    return _list_due_files(db, now, deliveries.c.status.in_(_SKIPPED_STATUSES) & omits_data)


def list_due_table_incidents(db: Connection, now: datetime) -> list[TableNoticeItem]:
    query = (
        _select_due_items(now)
        .add_columns(*table_incidents.c["id", "code", "detail"])
        .join(table_incidents, table_incidents.c.feed == queued_notices.c.feed)
        .where(queued_notices.c.delivery_id.is_(None), queued_notices.c.message_id.is_(None))
        .order_by(table_incidents.c.detected_at)
    )
    return [TableNoticeItem(**row) for row in db.execute(query).mappings()]


def list_unqueued_failed_messages(db: Connection, limit: int) -> list[FailedMessage]:
    """Return failed messages that have no queue row, and that the collector will not retry."""
    query = select(*messages.c["id", "inbox", "sender", "subject", "problem", "received_at"]).where(
        IS_FAILED_MESSAGE,
        messages.c.retry_at.is_(None),
        ~exists().where(queued_notices.c.event_id == messages.c.id),
    )
    return [FailedMessage(**row) for row in db.execute(query.limit(limit)).mappings()]


def _select_due_items(now: datetime) -> Select[*tuple[Any, ...]]:
    return (
        select(queued_notices.c.event_id, queued_notices.c.feed, feed_sla_states.c.snoozed_until)
        .outerjoin_from(
            queued_notices, feed_sla_states, feed_sla_states.c.feed == queued_notices.c.feed
        )
        .where(queued_notices.c.due_at <= now)
    )


def _list_due_files(
    db: Connection, now: datetime, condition: ColumnElement[bool]
) -> list[FileNoticeItem]:
    message_id = func.coalesce(deliveries.c.message_id, queued_notices.c.message_id)
    query = (
        _select_due_items(now)
        .add_columns(
            func.coalesce(queued_notices.c.delivery_id, queued_notices.c.message_id).label("id")
        )
        .add_columns(func.coalesce(deliveries.c.status, "").label("status"))
        .add_columns(*deliveries.c["reason_code", "reason_row", "reason_column"])
        .add_columns(*messages.c["shown_sender", "shown_subject", "failed", "problem"])
        .outerjoin(deliveries, deliveries.c.id == queued_notices.c.delivery_id)
        .outerjoin(messages, messages.c.id == message_id)
        .where(condition)
        .order_by(messages.c.received_at)
    )
    return [FileNoticeItem(**row) for row in db.execute(query).mappings()]
