"""Reads each feed's last arrival, deadline and snooze."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from mailtable_core.definitions.catalog import Catalog, CatalogEntry
from mailtable_core.state.tables.sla import feed_sla_states, sla_lock

# For more names than this, reading all rows is faster than filtering.
_MAX_FILTERED_NAMES = 200


class FeedSlaStatus(NamedTuple):
    last_received_at: datetime | None
    deadline: datetime | None  # None if the feed is inactive or has no cadence.
    overdue: bool
    snoozed_until: datetime | None
    recent: str


class _StoredSlaState(NamedTuple):
    last_received_at: datetime | None = None
    deadline: datetime | None = None
    definition_version: str | None = None
    snoozed_until: datetime | None = None
    recent: str = ""


def get_definition_version(entry: CatalogEntry) -> str:
    """Identify a definition's version. `version` alone restarts at 1 when a feed is recreated."""
    return f"{entry.version}@{entry.created_at.timestamp()}"


def read_feed_sla_statuses(
    db: Connection, catalog: Catalog, now: datetime, names: Sequence[str] | None = None
) -> dict[str, FeedSlaStatus]:
    """Return the status of `names` (default: all feeds), even if the sla service is stopped."""
    query = select(*feed_sla_states.c["feed", *_StoredSlaState._fields])
    if names is not None and len(names) <= _MAX_FILTERED_NAMES:
        query = query.where(feed_sla_states.c.feed.in_(names))
    states_by_feed = {row[0]: _StoredSlaState(*row[1:]) for row in db.execute(query)}
    statuses = {}
    for name in catalog.feeds if names is None else names:
        feed, entry = catalog.feeds[name], catalog.entries["feeds", name]
        state = states_by_feed.get(name) or _StoredSlaState()
        if state.definition_version == get_definition_version(entry):
            deadline = state.deadline
        elif feed.active:
            deadline = feed.compute_deadline(entry.created_at, state.last_received_at)
        else:
            deadline = None
        statuses[name] = FeedSlaStatus(
            last_received_at=state.last_received_at,
            deadline=deadline,
            overdue=deadline is not None and deadline < now,
            snoozed_until=feed.get_snooze_end(state.snoozed_until, now),
            recent=state.recent,
        )
    return statuses


def read_last_check_time(db: Connection) -> datetime | None:
    """Return when deadlines were last checked. The sla service updates it every 15 seconds."""
    checked_at: datetime | None = db.scalar(select(sla_lock.c.checked_at))
    return checked_at
