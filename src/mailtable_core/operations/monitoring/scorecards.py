"""Each feed's timeliness and file quality over a period."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median
from typing import Any

from sqlalchemy import Connection, Row, Select, case, func, select

from mailtable_core.context import Context
from mailtable_core.errors import PermanentError
from mailtable_core.state.tables.loader import deliveries
from mailtable_core.state.tables.sla import due_times, holds
from mailtable_core.statuses import UNRESOLVED_STATUSES, DeliveryStatus

DEFAULT_PERIOD_DAYS = 30
# Holds are retained for 400 days.
MAX_PERIOD_DAYS = 366

_Rows = list[Row[*tuple[Any, ...]]]


@dataclass(frozen=True, kw_only=True)
class Scorecard:
    """Covers the due times, and the files received, from `since` until now."""

    feed: str
    since: datetime
    on_time_count: int
    late_count: int
    missing_count: int
    on_time_rate: float | None  # From 0 to 1. None without due times.
    file_count: int  # Deliveries of any status.
    held_count: int  # Files that were held at any time.
    still_held_count: int
    hold_reasons: dict[str, int]  # By the reason code of the first hold, most frequent first.
    loaded_row_count: int
    rejected_row_count: int  # Invalid rows that were skipped in loaded files.
    # From a file's first hold until it was loaded, skipped or dismissed. None without such a file.
    median_fix_seconds: float | None
    max_fix_seconds: float | None


async def list_scorecards(
    ctx: Context, *, days: int = DEFAULT_PERIOD_DAYS, limit: int | None = None, offset: int = 0
) -> list[Scorecard]:
    """List the feeds' scorecards for the last `days` days, by feed name."""
    feed_names = list((await ctx.get_catalog()).feeds)[offset:][:limit]
    return await ctx.state.read(_read_scorecards, feed_names, _compute_period_start(ctx, days))


async def get_scorecard(ctx: Context, feed: str, *, days: int = DEFAULT_PERIOD_DAYS) -> Scorecard:
    """Return the scorecard of `feed` for the last `days` days."""
    (await ctx.get_catalog()).get_entry("feeds", feed)
    [scorecard] = await ctx.state.read(_read_scorecards, [feed], _compute_period_start(ctx, days))
    return scorecard


def _compute_period_start(ctx: Context, days: int) -> datetime:
    if not 1 <= days <= MAX_PERIOD_DAYS:
        raise PermanentError(f"days must be from 1 to {MAX_PERIOD_DAYS}, not {days}.")
    return ctx.now() - timedelta(days=days)


def _read_scorecards(db: Connection, feed_names: list[str], since: datetime) -> list[Scorecard]:
    delivery = deliveries.c
    is_in_period = delivery.feed.in_(feed_names) & (delivery.received_at >= since)
    verdict_query = (
        select(due_times.c.feed, due_times.c.verdict, func.count().label("due_count"))
        .where(due_times.c.feed.in_(feed_names), due_times.c.due_at >= since)
        .group_by(due_times.c.feed, due_times.c.verdict)
    )
    status_query = (
        select(
            delivery.feed,
            delivery.status,
            func.count().label("file_count"),
            func.coalesce(func.sum(delivery.rows), 0).label("row_count"),
            func.sum(delivery.rejected).label("rejected_count"),
        )
        .where(is_in_period)
        .group_by(delivery.feed, delivery.status)
    )
    # `deliveries` supplies the holds and resolutions that the sla service has not recorded yet.
    finished_at = case((delivery.status.not_in(UNRESOLVED_STATUSES), delivery.finished_at))
    hold_query = (
        select(
            delivery.feed,
            func.coalesce(holds.c.reason_code, delivery.reason_code).label("reason_code"),
            holds.c.held_at,
            func.coalesce(holds.c.resolved_at, finished_at).label("resolved_at"),
        )
        .outerjoin(holds, holds.c.delivery_id == delivery.id)
        .where(
            is_in_period, holds.c.held_at.is_not(None) | (delivery.status == DeliveryStatus.HELD)
        )
    )
    verdict_rows = _fetch_rows_by_feed(db, verdict_query)
    status_rows = _fetch_rows_by_feed(db, status_query)
    hold_rows = _fetch_rows_by_feed(db, hold_query)
    return [
        _build_scorecard(name, since, verdict_rows[name], status_rows[name], hold_rows[name])
        for name in feed_names
    ]


def _fetch_rows_by_feed(db: Connection, query: Select[*tuple[Any, ...]]) -> dict[str, _Rows]:
    rows_by_feed: defaultdict[str, _Rows] = defaultdict(list)
    for row in db.execute(query):
        rows_by_feed[row.feed].append(row)
    return rows_by_feed


def _build_scorecard(
    feed: str, since: datetime, verdict_rows: _Rows, status_rows: _Rows, hold_rows: _Rows
) -> Scorecard:
    verdict_counts = Counter({row.verdict: row.due_count for row in verdict_rows})
    file_counts = Counter({row.status: row.file_count for row in status_rows})
    loaded_rows = [row for row in status_rows if row.status == DeliveryStatus.LOADED]
    fix_seconds = [
        (row.resolved_at - row.held_at).total_seconds() for row in hold_rows if row.resolved_at
    ]
    return Scorecard(
        feed=feed,
        since=since,
        on_time_count=verdict_counts["on_time"],
        late_count=verdict_counts["late"],
        missing_count=verdict_counts["missing"],
        on_time_rate=verdict_counts["on_time"] / verdict_counts.total() if verdict_rows else None,
        file_count=file_counts.total(),
        held_count=len(hold_rows),
        still_held_count=file_counts[DeliveryStatus.HELD],
        hold_reasons=dict(Counter(row.reason_code for row in hold_rows).most_common()),
        # Postgres returns the sum of a bigint column as a decimal.
        loaded_row_count=sum(int(row.row_count) for row in loaded_rows),
        rejected_row_count=sum(int(row.rejected_count) for row in loaded_rows),
        median_fix_seconds=median(fix_seconds) if fix_seconds else None,
        max_fix_seconds=max(fix_seconds, default=None),
    )
