"""Each feed's past due times and their statuses. Each function runs one statement."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, bindparam, delete, func, literal, select

from mailtable_core.state.sql import build_upsert
from mailtable_core.state.tables.shared import definitions
from mailtable_core.state.tables.sla import breaches, due_times

# The number of due times in a feed's on-time rate.
RECENT_DUE_TIME_COUNT = 30
MAX_STORED_DUE_TIMES = 1000

_IS_MISSED = due_times.c.arrived_at.is_(None)
_IS_OF_FEED = due_times.c.feed == bindparam("feed_name")
_FEED_NAMES = select(definitions.c.name).where(
    definitions.c.kind == "feeds", definitions.c.name.in_(bindparam("feed_names"))
)
_NEWEST_DUE_TIME = select(due_times.c.due_at).order_by(due_times.c.due_at.desc()).limit(1)
_NEWEST_OF_EACH_FEED = _NEWEST_DUE_TIME.where(due_times.c.feed == definitions.c.name)


class DueTimeStatus(StrEnum):
    ON_TIME = "on_time"
    LATE = "late"
    MISSING = "missing"


class DueTimeRow(NamedTuple):
    feed: str
    due_at: datetime
    deadline: datetime
    arrived_at: datetime | None
    verdict: str  # A DueTimeStatus.


def _select_recent_statuses() -> Select[*tuple[Any, ...]]:
    # A window function would read all of a feed's rows. This seeks to the oldest recent one.
    oldest_recent = _NEWEST_OF_EACH_FEED.offset(RECENT_DUE_TIME_COUNT - 1).scalar_subquery()
    epoch = literal(datetime(1970, 1, 1, tzinfo=UTC), due_times.c.due_at.type)
    starts = _FEED_NAMES.add_columns(func.coalesce(oldest_recent, epoch).label("due_at")).cte()
    starts = starts.prefix_with("MATERIALIZED")
    is_recent = (due_times.c.feed == starts.c.name) & (due_times.c.due_at >= starts.c.due_at)
    query = select(due_times.c.feed, due_times.c.verdict).join_from(starts, due_times, is_recent)
    return query.order_by(due_times.c.due_at)


_RECENT_STATUSES_QUERY = _select_recent_statuses()
_LAST_ARRIVALS_QUERY = _FEED_NAMES.add_columns(
    _NEWEST_OF_EACH_FEED.with_only_columns(due_times.c.arrived_at)
    .where(~_IS_MISSED)
    .scalar_subquery()
    .label("arrived_at")
)
_NEWEST_EXCESS = _NEWEST_DUE_TIME.where(_IS_OF_FEED).offset(MAX_STORED_DUE_TIMES).correlate(None)
_DELETE_EXCESS = delete(due_times).where(
    _IS_OF_FEED, due_times.c.due_at <= _NEWEST_EXCESS.scalar_subquery()
)
_DELETE_LATER_MISSED = delete(due_times).where(
    _IS_OF_FEED, _IS_MISSED, due_times.c.due_at > bindparam("after")
)


def read_recent_statuses(db: Connection, feed_names: Collection[str]) -> dict[str, str]:
    """Return the initials of each feed's newest RECENT_DUE_TIME_COUNT statuses, oldest first."""
    initials_by_feed = dict.fromkeys(feed_names, "")
    for feed_name, verdict in db.execute(_RECENT_STATUSES_QUERY, {"feed_names": list(feed_names)}):
        initials_by_feed[feed_name] += verdict[0]
    return initials_by_feed


def read_last_counted_arrivals(
    db: Connection, feed_names: Collection[str]
) -> dict[str, datetime | None]:
    """Return the arrival that met each feed's newest due time that was met."""
    rows = db.execute(_LAST_ARRIVALS_QUERY, {"feed_names": list(feed_names)})
    return {row.name: row.arrived_at for row in rows}


def read_missed_due_times(db: Connection, feed_names: Collection[str]) -> dict[str, list[datetime]]:
    """Return each feed's missed due times in ascending order."""
    query = select(due_times.c.feed, due_times.c.due_at).order_by(due_times.c.due_at)
    missed_by_feed: defaultdict[str, list[datetime]] = defaultdict(list)
    for row in db.execute(query.where(due_times.c.feed.in_(feed_names), _IS_MISSED)):
        missed_by_feed[row.feed].append(row.due_at)
    return missed_by_feed


def count_missed_in_open_breaches(db: Connection, feed_names: Collection[str]) -> dict[str, int]:
    is_in_breach = (due_times.c.feed == breaches.c.feed) & (
        due_times.c.deadline >= breaches.c.deadline
    )
    query = (
        select(breaches.c.feed, func.count().label("missed_count"))
        .join_from(breaches, due_times, is_in_breach)
        .where(breaches.c.feed.in_(feed_names), breaches.c.closed_at.is_(None), _IS_MISSED)
        .group_by(breaches.c.feed)
    )
    return {row.feed: row.missed_count for row in db.execute(query)}


def store_due_times(db: Connection, rows: Collection[DueTimeRow]) -> None:
    """Upsert `rows`. The earliest arrival for a due time determines its status."""
    if not rows:
        return
    insert = build_upsert(db, due_times)
    new = insert.excluded
    statement = insert.on_conflict_do_update(
        index_elements=["feed", "due_at"],
        set_={"deadline": new.deadline, "arrived_at": new.arrived_at, "verdict": new.verdict},
        where=_IS_MISSED | (due_times.c.arrived_at > new.arrived_at),
    )
    db.execute(statement, [row._asdict() for row in rows])


def delete_by_arrival(
    db: Connection, feed_name: str, arrivals: Sequence[datetime]
) -> list[tuple[datetime, datetime]]:
    """Delete the due times that `arrivals` met, and return their `due_at` and `arrived_at`."""
    statement = (
        delete(due_times)
        .where(due_times.c.feed == feed_name, due_times.c.arrived_at.in_(arrivals))
        .returning(due_times.c.due_at, due_times.c.arrived_at)
    )
    return [(row.due_at, row.arrived_at) for row in db.execute(statement)]


def delete_missed_after(db: Connection, due_time_by_feed: Mapping[str, datetime]) -> None:
    if rows := [{"feed_name": name, "after": after} for name, after in due_time_by_feed.items()]:
        db.execute(_DELETE_LATER_MISSED, rows)


def delete_excess_due_times(db: Connection, feed_names: Collection[str]) -> None:
    if feed_names:
        db.execute(_DELETE_EXCESS, [{"feed_name": name} for name in feed_names])
