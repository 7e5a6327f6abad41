"""The health of feeds: the one computation behind the CLI, API, pages, doctor and metrics."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, select

from mailtable_core.definitions.catalog import Catalog
from mailtable_core.queries.feed_status import FeedSlaStatus, read_feed_sla_statuses
from mailtable_core.queries.health.checks import CHECKS, CheckScope
from mailtable_core.queries.health.problems import HealthProblem, format_time
from mailtable_core.state.tables.sla import breaches

# `error` and `warning` are the highest severity among the problems. `waiting` is a feed without
# problems that has no loaded file.
HealthStatus = Literal["error", "warning", "waiting", "healthy", "inactive"]


@dataclass(frozen=True)
class FeedHealth:
    status: HealthStatus
    problems: list[HealthProblem]  # Errors first. Empty for an inactive feed.
    timing: FeedSlaStatus
    overdue_cause: str | None
    overdue_detail: str | None


def read_feed_health(
    db: Connection,
    catalog: Catalog,
    now: datetime,
    *,
    email_enabled: bool,
    names: Sequence[str] | None = None,
) -> dict[str, FeedHealth]:
    """Return the health of the feeds in `names` (default: all), with a fixed number of queries."""
    timings = read_feed_sla_statuses(db, catalog, now, names)
    active = {name: timing for name, timing in timings.items() if catalog.feeds[name].active}
    scope = CheckScope(db, catalog, now, email_enabled, active)
    problems_by_feed = defaultdict(list)
    for check in CHECKS:
        for name, problem in check(scope):
            problems_by_feed[name].append(problem)
    open_breaches = select(*breaches.c["feed", "cause", "detail", "console_path"]).where(
        breaches.c.closed_at.is_(None), scope.filter_feeds(breaches.c.feed)
    )
    causes = {feed: cause_fields for feed, *cause_fields in db.execute(open_breaches)}

    health_by_feed = {}
    for name, timing in timings.items():
        if name not in active:
            health_by_feed[name] = FeedHealth("inactive", [], timing, None, None)
            continue
        problems, cause, detail = problems_by_feed[name], None, None
        if timing.overdue and timing.deadline:
            cause, detail, page = causes.get(name, (None, None, None))
            problems.insert(0, _build_overdue_problem(name, timing.deadline, detail, page))
        problems.sort(key=lambda problem: problem.severity != "error")
        status = _get_status(problems, timing)
        health_by_feed[name] = FeedHealth(status, problems, timing, cause, detail)
    return health_by_feed


def _get_status(problems: Sequence[HealthProblem], timing: FeedSlaStatus) -> HealthStatus:
    if problems:
        return problems[0].severity
    return "healthy" if timing.last_received_at else "waiting"


def _build_overdue_problem(
    name: str, deadline: datetime, detail: str | None, page: str | None
) -> HealthProblem:
    message = f"Feed {name} is overdue since {format_time(deadline)}."
    fix = detail or "Ask the sender for the file, or correct `schedule` or `expected_interval`."
    return HealthProblem(
        "overdue", "warning", message, fix, page or f"reminders?feed={name}", deadline
    )
