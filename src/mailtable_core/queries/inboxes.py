"""Whether ingestion is paused, and when each inbox is polled next."""

from datetime import datetime, timedelta
from hashlib import sha256

from pydantic_core import to_json
from sqlalchemy import Connection

from mailtable_core.backoff import BackoffPolicy
from mailtable_core.definitions.inbox.base import EARLIEST_START_TIME, Inbox
from mailtable_core.state.counters import read_counter
from mailtable_core.state.tables.collector import INGESTION_PAUSED_COUNTER, Checkpoint

POLL_BACKOFF = BackoffPolicy(initial_delay_seconds=120, max_delay_seconds=3600)


def compute_credentials_digest(inbox: Inbox) -> str:
    """Return a digest of the sign-in options. Secrets enter it as references or ciphertext."""
    return sha256(to_json(inbox.dump_sign_in_options())).hexdigest()


def compute_backoff_end(inbox: Inbox, checkpoint: Checkpoint) -> datetime | None:
    """Return when a failing inbox may be tried again, unless its credentials were edited."""
    if checkpoint.last_attempt_at is None:
        return None
    if checkpoint.failed_sign_in != compute_credentials_digest(inbox):
        return None
    return checkpoint.last_attempt_at + POLL_BACKOFF.compute_delay(checkpoint.failures)


def compute_next_poll_time(inbox: Inbox, checkpoint: Checkpoint, now: datetime) -> datetime:
    """Return the latest of `now` and the ends of the poll interval, backoff and throttling."""
    lower_bounds = [now, checkpoint.throttled_until]
    if last_attempt_at := checkpoint.last_attempt_at:
        interval_end = last_attempt_at + timedelta(minutes=inbox.poll_interval_minutes)
        if not checkpoint.failures:
            # An interrupted poll or a rescan continues immediately.
            is_unfinished = (checkpoint.caught_up_at or EARLIEST_START_TIME) < last_attempt_at
            if not is_unfinished and not checkpoint.rescan_from:
                lower_bounds.append(interval_end)
        elif backoff_end := compute_backoff_end(inbox, checkpoint):
            lower_bounds += [interval_end, backoff_end]
    return max(filter(None, lower_bounds))


def read_ingestion_paused(db: Connection, *, email_enabled: bool) -> bool:
    """Return whether all ingestion is paused by a user, or disabled by `email_enabled`."""
    return not email_enabled or bool(read_counter(db, INGESTION_PAUSED_COUNTER))
