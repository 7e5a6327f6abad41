"""Feeds, their health and their due times."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, select

from mailtable_core.context import Context
from mailtable_core.definitions.catalog import Catalog
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.queries.feed_authentication import (
    AuthenticationStatus,
    read_feed_authentication,
)
from mailtable_core.queries.feed_status import FeedSlaStatus
from mailtable_core.queries.health.feed_health import FeedHealth, HealthStatus, read_feed_health
from mailtable_core.queries.health.problems import HealthProblem
from mailtable_core.state.tables.sla import due_times

FeedState = Literal["overdue", "waiting", "ok", "inactive"]
DueTimeStatus = Literal["on_time", "late", "missing"]
_STATUS_BY_INITIAL: dict[str, DueTimeStatus] = {"o": "on_time", "l": "late", "m": "missing"}


@dataclass(frozen=True)
class FeedStatus:
    name: str
    destination: str
    table: str
    state: FeedState  # Timeliness only; see `health`. "waiting" until its first delivery.
    last_received_at: datetime | None
    next_due_at: datetime | None
    deadline: datetime | None  # The due time plus the grace.
    overdue: bool
    cause: str | None
    detail: str | None
    snoozed_until: datetime | None
    reminder_kind: str | None
    on_time_rate: float | None  # From 0 to 1, over `recent`.
    recent: list[DueTimeStatus]  # The last 30 due times, oldest first.
    health: HealthStatus
    problems: list[HealthProblem]  # Errors first.
    authentication: AuthenticationStatus


@dataclass(frozen=True)
class DueTime:
    due_at: datetime
    deadline: datetime
    arrived_at: datetime | None
    verdict: DueTimeStatus


async def list_feeds(
    ctx: Context,
    *,
    search: str | None = None,
    state: FeedState | None = None,
    health: HealthStatus | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> list[FeedStatus]:
    """List feeds by name. `search` is a part of the feed's name or its table's."""
    catalog = await ctx.get_catalog()
    search_text = (search or "").lower()
    names = [
        name
        for name, feed in catalog.feeds.items()
        if search_text in f"{name} {feed.table}".lower()
    ]
    page = slice(offset, None if limit is None else offset + limit)
    if state is None and health is None:
        return await _read_statuses(ctx, catalog, names[page])
    return [
        status
        for status in await _read_statuses(ctx, catalog, names)
        if state in (None, status.state) and health in (None, status.health)
    ][page]


async def get_feed(ctx: Context, name: str) -> FeedStatus:
    """Return the status of one feed."""
    catalog = await ctx.get_catalog()
    catalog.get_entry("feeds", name)
    return (await _read_statuses(ctx, catalog, [name]))[0]


def group_problems(statuses: Iterable[FeedStatus]) -> dict[HealthProblem, list[str]]:
    """Return each distinct problem with the names of the feeds that have it, errors first."""
    feeds_by_problem = defaultdict(list)
    for status in statuses:
        for problem in status.problems:
            feeds_by_problem[problem].append(status.name)
    return dict(sorted(feeds_by_problem.items(), key=lambda item: item[0].severity != "error"))


async def list_due_times(
    ctx: Context, feed: str, *, limit: int | None = 90, offset: int = 0
) -> list[DueTime]:
    """List a feed's due times with their arrivals and verdicts, newest first."""
    (await ctx.get_catalog()).get_entry("feeds", feed)
    query = select(*due_times.c["due_at", "deadline", "arrived_at", "verdict"]).filter_by(feed=feed)
    rows = await ctx.state.fetch_rows(
        query.order_by(due_times.c.due_at.desc()).limit(limit).offset(offset)
    )
    return [DueTime(*row) for row in rows]


async def _read_statuses(ctx: Context, catalog: Catalog, names: list[str]) -> list[FeedStatus]:
    def read_statuses(db: Connection) -> list[FeedStatus]:
        health_by_feed = read_feed_health(
            db, catalog, ctx.now(), email_enabled=ctx.settings.email_enabled, names=names
        )
        authentication = read_feed_authentication(db, catalog)
        return [
            _build_status(name, catalog.feeds[name], health, authentication[name].status)
            for name, health in health_by_feed.items()
        ]

    return await ctx.state.read(read_statuses)


def _build_status(
    name: str, feed: Feed, health: FeedHealth, authentication: AuthenticationStatus
) -> FeedStatus:
    timing, recent = health.timing, health.timing.recent
    return FeedStatus(
        name=name,
        destination=feed.destination,
        table=feed.table,
        state=_get_feed_state(feed, timing),
        last_received_at=timing.last_received_at,
        next_due_at=timing.deadline and timing.deadline - feed.grace,
        deadline=timing.deadline,
        overdue=timing.overdue,
        cause=health.overdue_cause,
        detail=health.overdue_detail,
        snoozed_until=timing.snoozed_until,
        reminder_kind=feed.reminder_kind,
        on_time_rate=recent.count("o") / len(recent) if recent else None,
        recent=[_STATUS_BY_INITIAL[initial] for initial in recent],
        health=health.status,
        problems=health.problems,
        authentication=authentication,
    )


def _get_feed_state(feed: Feed, sla_status: FeedSlaStatus) -> FeedState:
    if not feed.active:
        return "inactive"
    if sla_status.overdue:
        return "overdue"
    return "ok" if sla_status.last_received_at else "waiting"
