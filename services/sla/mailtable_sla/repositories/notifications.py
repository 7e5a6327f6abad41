"""Stored notifications and the state of their send attempts."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, exists, func, select, update

from mailtable_core.definitions.feed.sla_options import TargetRole
from mailtable_core.state.sql import build_upsert
from mailtable_core.state.tables.sla import notifications


class NotificationRow(NamedTuple):
    """Each field has the name of its column."""

    id: str
    type: str
    thread: str  # The id of the breach, inbox incident or notice.
    feed: str
    role: TargetRole
    kind: str
    target_hash: str
    notice: dict[str, Any]  # A serialized NotificationPayload.
    created_at: datetime
    attempts: int = 0


class ClaimCandidate(NamedTuple):
    id: str
    target_hash: str
    kind: str


class SendResult(NamedTuple):
    notification_id: str
    attempts: int
    sent_at: datetime | None = None
    failure: str | None = None
    next_attempt_at: datetime | None = None
    throttled_until: datetime | None = None


_COLUMNS = [notifications.c[name] for name in NotificationRow._fields]
_predecessors = notifications.alias()
# A feed's notifications are sent in order, so that a recovery never precedes its reminder.
_HAS_UNSENT_PREDECESSOR = exists().where(
    _predecessors.c.feed == notifications.c.feed,
    _predecessors.c.role == notifications.c.role,
    _predecessors.c.number < notifications.c.number,
    _predecessors.c.next_attempt_at.is_not(None),
)
_IS_CLAIMED = notifications.c.next_attempt_at.is_not(None) & (
    notifications.c.claimed_until.is_not(None)
)
# These statements are built once, because building one takes longer than executing it.
_IS_CLAIMABLE = (notifications.c.next_attempt_at <= bindparam("due_by")) & (
    notifications.c.claimed_until.is_(None) | (notifications.c.claimed_until < bindparam("now"))
)
_throttled = notifications.alias()
_THROTTLED_TARGETS = select(_throttled.c.target_hash).where(
    _throttled.c.throttled_until > bindparam("now")
)
_CLAIMABLE_QUERY = (
    select(notifications.c.id, notifications.c.target_hash, notifications.c.kind)
    .where(
        _IS_CLAIMABLE,
        notifications.c.target_hash.not_in(bindparam("excluded_targets")),
        notifications.c.target_hash.not_in(_THROTTLED_TARGETS),
        ~_HAS_UNSENT_PREDECESSOR,
    )
    .order_by(notifications.c.next_attempt_at)
    .limit(bindparam("limit"))
)
_CLAIM = (
    update(notifications)
    .where(notifications.c.id.in_(bindparam("ids")), _IS_CLAIMABLE)
    .returning(*_COLUMNS)
)
_successors = notifications.alias()
_SUCCESSORS_QUERY = (
    select(*(_successors.c[column.name] for column in _COLUMNS))
    .join_from(
        notifications,
        _successors,
        (_successors.c.feed == notifications.c.feed) & (_successors.c.role == notifications.c.role),
    )
    .where(
        notifications.c.id.in_(bindparam("ids")),
        _successors.c.number > notifications.c.number,
        _successors.c.next_attempt_at.is_not(None),
    )
    .order_by(_successors.c.number)
    .limit(bindparam("limit"))
)
_NEXT_ATTEMPT_QUERY = select(func.min(notifications.c.next_attempt_at))
_RECORD_RESULT = update(notifications).where(
    notifications.c.id == bindparam("notification_id"), notifications.c.sent_at.is_(None)
)


def insert_notifications(db: Connection, rows: Sequence[NotificationRow]) -> set[str]:
    """Insert those of `rows` whose id is new, as due immediately, and return their ids."""
    if not rows:
        return set()
    statement = build_upsert(db, notifications).on_conflict_do_nothing()
    values = [row._asdict() | {"next_attempt_at": row.created_at} for row in rows]
    return set(db.scalars(statement.returning(notifications.c.id), values))


def list_thread_notifications(db: Connection, thread_id: str) -> list[NotificationRow]:
    query = select(*_COLUMNS).where(notifications.c.thread == thread_id)
    rows = db.execute(query.order_by(notifications.c.number))
    return [NotificationRow(**row) for row in rows.mappings()]


def read_last_created_at(db: Connection, target_hash: str, payload_type: str) -> datetime | None:
    query = select(func.max(notifications.c.created_at)).where(
        notifications.c.target_hash == target_hash, notifications.c.type == payload_type
    )
    created_at: datetime | None = db.scalar(query)
    return created_at


def read_next_attempt_time(db: Connection) -> datetime | None:
    next_attempt_at: datetime | None = db.scalar(_NEXT_ATTEMPT_QUERY)
    return next_attempt_at


def list_claimable_notifications(
    db: Connection, *, due_by: datetime, now: datetime, excluded_targets: list[str], limit: int
) -> list[ClaimCandidate]:
    """Return the first unsent notification of each feed and role, if it can be sent now."""
    parameters = {
        "due_by": due_by,
        "now": now,
        "excluded_targets": excluded_targets,
        "limit": limit,
    }
    return [ClaimCandidate(*row) for row in db.execute(_CLAIMABLE_QUERY, parameters)]


def claim_notifications(
    db: Connection, ids: list[str], *, due_by: datetime, now: datetime, claimed_until: datetime
) -> list[NotificationRow]:
    """Claim and return those of `ids` that no other replica has claimed."""
    parameters = {"ids": ids, "due_by": due_by, "now": now, "claimed_until": claimed_until}
    return [NotificationRow(**row) for row in db.execute(_CLAIM, parameters).mappings()]


def list_unsent_successors(db: Connection, ids: list[str], limit: int) -> list[NotificationRow]:
    """Return the notifications that wait for `ids`, oldest first. Their claim covers these too."""
    rows = db.execute(_SUCCESSORS_QUERY, {"ids": ids, "limit": limit})
    return [NotificationRow(**row) for row in rows.mappings()]


def has_claims(db: Connection) -> bool:
    return bool(db.scalar(select(exists().where(_IS_CLAIMED))))


def release_claims(db: Connection) -> None:
    db.execute(update(notifications).where(_IS_CLAIMED).values(claimed_until=None))


def record_send_results(
    db: Connection, results: Sequence[SendResult], unattempted_ids: Sequence[str]
) -> None:
    """Store `results`, and release the claims on them and on `unattempted_ids`."""
    if results:
        db.execute(
            _RECORD_RESULT, [result._asdict() | {"claimed_until": None} for result in results]
        )
    if unattempted_ids:
        statement = update(notifications).where(
            notifications.c.id.in_(unattempted_ids), _IS_CLAIMED
        )
        db.execute(statement.values(claimed_until=None))


def clear_backoff(db: Connection, feed_names: Sequence[str], now: datetime) -> None:
    """Make the unsent notifications of `feed_names` due at `now`."""
    if feed_names:
        statement = update(notifications).where(
            notifications.c.feed == bindparam("feed_name"), notifications.c.next_attempt_at > now
        )
        parameters = [{"feed_name": name} for name in feed_names]
        db.execute(statement.values(next_attempt_at=now, throttled_until=None), parameters)
