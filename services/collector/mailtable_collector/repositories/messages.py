"""Reads and writes the `messages` table."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import Connection, Text, bindparam, delete, func, select, update

from mailtable_collector.repositories.message_rows import MessageIdentity, MessageRow
from mailtable_collector.sources.base import MessageRef
from mailtable_contracts import MessageFetched, stable_id
from mailtable_core.bus.outbox import emit_events
from mailtable_core.errors import NotFoundError
from mailtable_core.metrics.counters import count_messages
from mailtable_core.state.sql import build_upsert
from mailtable_core.state.tables.collector import IS_FAILED_MESSAGE, messages


@dataclass(kw_only=True)
class StoredMessage(MessageIdentity):
    """The columns that are needed to download a message again."""

    original: str | None
    failed: bool
    collected_at: datetime

    @property
    def ref(self) -> MessageRef:
        return MessageRef(self.uid, source_message_id=self.source_message_id)


_STORED_MESSAGE_QUERY = select(*(messages.c[field.name] for field in fields(StoredMessage)))


def read_message(db: Connection, message_id: str) -> StoredMessage:
    row = db.execute(_STORED_MESSAGE_QUERY.where(messages.c.id == message_id)).first()
    if row is None:
        raise NotFoundError(f"There is no message with the id {message_id}.")
    return StoredMessage(**row._asdict())


def list_due_retries(
    db: Connection, *, inbox_name: str, uid_validity: int, now: datetime, limit: int
) -> list[StoredMessage]:
    query = _STORED_MESSAGE_QUERY.where(
        IS_FAILED_MESSAGE,
        messages.c.inbox == inbox_name,
        messages.c.uid_validity == uid_validity,
        messages.c.retry_at <= now,
    )
    rows = db.execute(query.order_by(messages.c.retry_at).limit(limit))
    return [StoredMessage(**row._asdict()) for row in rows]


def find_stored_ids(db: Connection, message_ids: Sequence[str]) -> set[str]:
    return set(db.scalars(select(messages.c.id).where(messages.c.id.in_(message_ids))))


def insert_messages(
    db: Connection, inbox_name: str, rows: Sequence[MessageRow]
) -> list[MessageRow]:
    """Insert and return the `rows` with a new id. Emit an event for each that has not failed."""
    if not rows:
        return []
    statement = build_upsert(db, messages).on_conflict_do_nothing().returning(messages.c.id)
    inserted_ids = set(db.scalars(statement, [vars(row) for row in rows]))
    new_rows = [row for row in rows if row.id in inserted_ids]
    emit_events(db, (_build_fetched_event(row) for row in new_rows if not row.failed))
    if new_rows:
        count_messages(db, inbox_name, len(new_rows))
    return new_rows


def update_server_locations(db: Connection, rows: Sequence[MessageRow]) -> None:
    """Store where known messages are on the server now, so that they can be fetched again."""
    parameters = [
        {
            "message_id": row.id,
            "source_type": row.source_type,
            "source_id": row.source_message_id,
            "uid_validity": row.uid_validity,
            "uid": row.uid,
        }
        for row in rows
    ]
    if parameters:
        # A Graph id is kept, because it also marks a fingerprint that may be of rebuilt MIME.
        source_id = func.coalesce(bindparam("source_id", type_=Text), messages.c.source_message_id)
        statement = update(messages).where(messages.c.id == bindparam("message_id"))
        db.execute(statement.values(source_message_id=source_id), parameters)


def delete_failed_placeholders(
    db: Connection, inbox_name: str, uid_validity: int | None, uids: Sequence[int]
) -> None:
    """Delete the rows of earlier failed downloads of `uids`."""
    if uids:
        statement = delete(messages).where(
            IS_FAILED_MESSAGE,
            messages.c.inbox == inbox_name,
            messages.c.uid_validity == uid_validity,
            messages.c.uid.in_(uids),
        )
        db.execute(statement)


def delete_message(db: Connection, message_id: str) -> None:
    db.execute(delete(messages).where(messages.c.id == message_id))


def record_retry_failure(
    db: Connection, message_id: str, problem: str | None, retry_at: datetime | None
) -> None:
    statement = update(messages).where(messages.c.id == message_id)
    db.execute(statement.values(problem=problem, retry_at=retry_at))


def record_restored_original(db: Connection, message_id: str, original_key: str) -> None:
    # `quota_bytes=0` exempts the original from the quota, because a user requested it.
    statement = update(messages).where(messages.c.id == message_id)
    db.execute(statement.values(original=original_key, quota_bytes=0))


def _build_fetched_event(row: MessageRow) -> MessageFetched:
    event_fields = {
        "id": stable_id(row.id, "fetched"),
        "time": row.collected_at,
        "message_id": row.id,
    }
    return MessageFetched.model_validate(vars(row) | event_fields)
