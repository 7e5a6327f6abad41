"""Reads and writes each inbox's checkpoint and poll history."""

from datetime import datetime
from enum import StrEnum
from hashlib import sha256
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from mailtable_collector.sources.base import InboxContext
from mailtable_collector.sources.errors import RescanRequiredError, ServerThrottledError
from mailtable_core.errors import PermanentError, TransientError
from mailtable_core.metrics.counters import count_poll
from mailtable_core.queries.inboxes import compute_credentials_digest
from mailtable_core.runtime.log_config import describe_error
from mailtable_core.state.signals import send_signal
from mailtable_core.state.sql import build_upsert
from mailtable_core.state.tables.collector import COLLECTOR_SIGNAL, Checkpoint, checkpoints, polls

MAX_STORED_POLLS = 500
HEALTHY_CHECKPOINT_VALUES = {
    "failure": None,
    "failures": 0,
    "failing_since": None,
    "failed_sign_in": None,
}

# Each poll runs these, and building a statement takes longer than executing it.
_IS_OF_INBOX = checkpoints.c.inbox == bindparam("inbox_name")
_CHECKPOINT_QUERY = select(checkpoints).where(_IS_OF_INBOX)
_UPDATE_POSITION = update(checkpoints).where(
    _IS_OF_INBOX,
    checkpoints.c.scan == bindparam("expected_scan"),
    checkpoints.c.last_uid == bindparam("expected_uid"),
)
_INSERT_POLL = insert(polls)
_IS_POLL_OF_INBOX = polls.c.inbox == bindparam("inbox_name")
_NEWEST_EXPIRED_POLL_ID = (
    select(polls.c.id)
    .where(_IS_POLL_OF_INBOX)
    .order_by(polls.c.id.desc())
    .offset(MAX_STORED_POLLS)
    .limit(1)
    .scalar_subquery()
)
_DELETE_OLD_POLLS = delete(polls).where(_IS_POLL_OF_INBOX, polls.c.id <= _NEWEST_EXPIRED_POLL_ID)


class CheckpointConflictError(TransientError):
    """Another poll or a rescan changed the checkpoint concurrently."""


class PollTrigger(StrEnum):
    """What started a poll. The values are stored in `polls.cause`."""

    SCHEDULE = "schedule"
    PUSH = "idle"
    RUN_ONCE = "once"
    TEST = "test"


class PollResult(NamedTuple):
    trigger: PollTrigger
    message_count: int
    is_caught_up: bool  # Whether the poll reached the newest message.
    error: Exception | None
    finished_at: datetime


def compute_secrets_digest(inbox: InboxContext) -> str:
    """Hash the resolved secrets, so that a change in a file or environment variable is detected."""
    secrets = inbox.definition.get_secrets().values()
    try:
        plaintexts = [inbox.ctx.cipher.resolve_secret(secret) for secret in secrets]
    except PermanentError:
        return ""
    return sha256(repr(plaintexts).encode()).hexdigest()


def read_checkpoint(db: Connection, inbox_name: str) -> Checkpoint:
    row = db.execute(_CHECKPOINT_QUERY, {"inbox_name": inbox_name}).first()
    return Checkpoint(**row._asdict()) if row else Checkpoint(inbox_name)


def upsert_checkpoint(db: Connection, inbox_name: str, /, **values: Any) -> Checkpoint:
    statement = (
        build_upsert(db, checkpoints)
        .values(inbox=inbox_name, **values)
        .on_conflict_do_update(index_elements=["inbox"], set_=values)
        .returning(checkpoints)
    )
    return Checkpoint(**db.execute(statement).one()._asdict())


def advance_checkpoint(db: Connection, *, expected: Checkpoint, updated: Checkpoint) -> None:
    """Store the position of `updated`, if the stored position is still that of `expected`."""
    parameters = {
        "inbox_name": expected.inbox,
        "expected_scan": expected.scan,
        "expected_uid": expected.last_uid,
        "mailbox": updated.mailbox,
        "uid_validity": updated.uid_validity,
        "last_uid": updated.last_uid,
        "cursor_token": updated.cursor_token,
        "suspect_uid": updated.suspect_uid,
        "backlog": updated.backlog,
    }
    if not db.execute(_UPDATE_POSITION, parameters).rowcount:
        raise CheckpointConflictError(f"Another poll moved the checkpoint of {expected.inbox}.")


def request_immediate_poll(db: Connection, inbox_names: list[str], now: datetime) -> None:
    """Mark the idle, healthy inboxes in `inbox_names` as due at `now`, and wake their workers."""
    # A `last_attempt_at` after `caught_up_at` denotes an unfinished poll, which resumes at once.
    statement = update(checkpoints).where(
        checkpoints.c.inbox.in_(inbox_names),
        checkpoints.c.failures == 0,
        checkpoints.c.caught_up_at >= checkpoints.c.last_attempt_at,
    )
    if db.execute(statement.values(last_attempt_at=now)).rowcount:
        send_signal(db, COLLECTOR_SIGNAL)


def clear_backoff(db: Connection, inbox_name: str) -> None:
    upsert_checkpoint(db, inbox_name, failed_sign_in=None)
    send_signal(db, COLLECTOR_SIGNAL)


def record_poll_result(
    db: Connection, inbox: InboxContext, checkpoint: Checkpoint, result: PollResult
) -> None:
    """Update the inbox's health and poll history. `checkpoint` is from the start of the poll."""
    started_at = checkpoint.last_attempt_at
    if result.error:
        values = _build_failure_values(inbox, checkpoint, result.error, result.finished_at)
    else:
        values = HEALTHY_CHECKPOINT_VALUES | {"last_success_at": result.finished_at}
        if result.is_caught_up:
            values |= {"caught_up_at": started_at, "rescan_from": None, "backlog": 0}
    # After a concurrent rescan, `scan` differs and the result no longer applies.
    is_same_scan = (checkpoints.c.inbox == inbox.name) & (checkpoints.c.scan == checkpoint.scan)
    db.execute(update(checkpoints).where(is_same_scan).values(values))
    poll_row = {
        "inbox": inbox.name,
        "cause": result.trigger.value,
        "started_at": started_at,
        "finished_at": result.finished_at,
        "messages": result.message_count,
        "failure": values["failure"],
    }
    db.execute(_INSERT_POLL, poll_row)
    db.execute(_DELETE_OLD_POLLS, {"inbox_name": inbox.name})
    count_poll(db, inbox.name, succeeded=not result.error)


def describe_poll_error(error: Exception) -> str:
    text = describe_error(error)
    is_unexpected = text == type(error).__name__
    return f"A fault in mailtable ({text}). See the log." if is_unexpected else text


def _build_failure_values(
    inbox: InboxContext, checkpoint: Checkpoint, error: Exception, now: datetime
) -> dict[str, Any]:
    throttled_until = now + error.retry_delay if isinstance(error, ServerThrottledError) else None
    return {
        "failure": describe_poll_error(error),
        "failures": checkpoints.c.failures + 1,
        "failing_since": checkpoint.failing_since or now,
        "failed_sign_in": compute_credentials_digest(inbox.definition),
        "sealed_failed_secrets": inbox.ctx.cipher.encrypt(compute_secrets_digest(inbox)),
        "last_attempt_at": now,  # The backoff is measured from this time.
        "paused": isinstance(error, RescanRequiredError),
        "throttled_until": throttled_until,
    }
