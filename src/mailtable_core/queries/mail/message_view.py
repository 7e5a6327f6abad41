"""The loader's read-only access to the collector's messages."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from mailtable_contracts import File
from mailtable_contracts.messages import MessageRecord
from mailtable_core.state.tables.collector import messages

# For joins with `deliveries`. Both engines inline the subquery, so the table's indexes apply.
message_view = select(
    messages.c.id,
    messages.c.uid,
    messages.c.fingerprint,
    messages.c.size,
    messages.c.sender,
    messages.c.subject,
    messages.c.authentication,
    messages.c.problem,
    messages.c.original,
    messages.c.received_at,
    messages.c.original_sent_at,
    messages.c.earliest_sent_at,
    # The address that the DMARC result applies to: the trusted forwarder, if there is one.
    func.coalesce(messages.c.record["forwarded_by"].as_string(), messages.c.sender).label(
        "verified_address"
    ),
).subquery("message_view")


class MessageViewRow(NamedTuple):
    """The columns of `message_view`, in order."""

    id: str
    uid: int
    fingerprint: str
    size: int
    sender: str
    subject: str
    authentication: str | None
    problem: str | None
    original: str | None
    received_at: datetime
    original_sent_at: datetime | None
    earliest_sent_at: datetime | None
    verified_address: str


class MessageContent(NamedTuple):
    sender: str
    subject: str
    size: int
    received_at: datetime
    attachments: list[File]
    record: MessageRecord


def read_message_rows(db: Connection, message_ids: Collection[str]) -> dict[str, MessageViewRow]:
    """Return the messages by id. Unknown `message_ids` are omitted."""
    query = select(message_view).where(message_view.c.id.in_(message_ids))
    return {row.id: row for row in map(MessageViewRow._make, db.execute(query).all())}


def find_auto_reply_ids(db: Connection, message_ids: Collection[str]) -> set[str]:
    query = select(messages.c.id).where(messages.c.id.in_(message_ids), messages.c.is_auto_reply)
    return set(db.scalars(query))


def read_message_contents(
    db: Connection, message_ids: Collection[str]
) -> dict[str, MessageContent]:
    """Return the messages by id. Unknown `message_ids` are omitted."""
    return {
        row.id: MessageContent(
            sender=row.sender,
            subject=row.subject,
            size=row.size,
            received_at=row.received_at,
            attachments=[File(**attachment) for attachment in row.attachments],
            record=MessageRecord.model_validate(row.record),
        )
        for row in db.execute(select(messages).where(messages.c.id.in_(message_ids)))
    }
