"""Each feed's last arrival, deadline and next check time."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, bindparam, select, update

from mailtable_core.state.signals import send_signal
from mailtable_core.state.sql import build_upsert, upsert_rows
from mailtable_core.state.tables.sla import breaches, feed_sla_states

# Wakes the loop that checks deadlines.
DEADLINES_SIGNAL = "deadlines"
# The maximum number of feeds in one transaction, which bounds the delay for other writers.
FEED_BATCH_SIZE = 250

_LOCKING_QUERY = select(feed_sla_states).order_by(feed_sla_states.c.check_at).with_for_update()
_NAMED_STATES_QUERY = _LOCKING_QUERY.where(feed_sla_states.c.feed.in_(bindparam("feeds")))


@dataclass
class FeedSlaState:
    """A row of `feed_sla_states`. The fields have the keys and the order of its columns."""

    feed: str
    last_received_at: datetime | None = None
    deadline: datetime | None = None
    definition_version: str | None = None  # From which `deadline` was computed.
    check_at: datetime | None = None
    evaluated_until: datetime | None = None  # Due times up to this time have a status.
    recent: str = ""  # The first letter of each recent due time's status, oldest first.
    snoozed_until: datetime | None = None

    def schedule_check(self, check_at: datetime | None) -> None:
        """Ensure that the next check is no later than `check_at`."""
        if check_at and (self.check_at is None or check_at < self.check_at):
            self.check_at = check_at


def read_feed_states(db: Connection, feed_names: Collection[str]) -> list[FeedSlaState]:
    rows = db.execute(_NAMED_STATES_QUERY, {"feeds": list(feed_names)})
    return [FeedSlaState(*row) for row in rows]


def read_due_feed_states(db: Connection, due_by: datetime) -> list[FeedSlaState]:
    """Return up to FEED_BATCH_SIZE states whose `check_at` is not after `due_by`."""
    query = _LOCKING_QUERY.where(feed_sla_states.c.check_at <= due_by).limit(FEED_BATCH_SIZE)
    return [FeedSlaState(*row) for row in db.execute(query)]


def read_definition_versions(db: Connection) -> dict[str, str | None]:
    rows = db.execute(select(feed_sla_states.c.feed, feed_sla_states.c.definition_version))
    return {row.feed: row.definition_version for row in rows}


def read_active_snoozes(db: Connection, now: datetime) -> dict[str, datetime]:
    query = select(feed_sla_states.c.feed, feed_sla_states.c.snoozed_until)
    rows = db.execute(query.where(feed_sla_states.c.snoozed_until > now))
    return {row.feed: row.snoozed_until for row in rows}


def store_feed_states(db: Connection, states: Iterable[FeedSlaState]) -> None:
    upsert_rows(db, feed_sla_states, [vars(state) for state in states])


def store_snooze(db: Connection, feed_name: str, until: datetime | None, now: datetime) -> None:
    """Set the feed's `snoozed_until`, and schedule an immediate check."""
    stored_states = read_feed_states(db, [feed_name])
    state = stored_states[0] if stored_states else FeedSlaState(feed_name)
    state.snoozed_until = until
    state.check_at = now
    store_feed_states(db, [state])
    send_signal(db, DEADLINES_SIGNAL)


def schedule_checks(db: Connection, feed_names: Collection[str], check_at: datetime) -> None:
    statement = (
        build_upsert(db, feed_sla_states)
        .values(check_at=check_at)
        .on_conflict_do_update(index_elements=["feed"], set_={"check_at": check_at})
    )
    db.execute(statement, [{"feed": name} for name in feed_names])


def schedule_overdue_checks(db: Connection, check_at: datetime) -> None:
    """Set `check_at` for every feed that has an open breach."""
    overdue_feeds = select(breaches.c.feed).where(breaches.c.closed_at.is_(None))
    statement = update(feed_sla_states).where(feed_sla_states.c.feed.in_(overdue_feeds))
    db.execute(statement.values(check_at=check_at))
