"""Computes the installation's metrics from the state database."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import get_args

from sqlalchemy import ColumnElement, Connection, Table, func, select

from mailtable_core.definitions.catalog import Catalog
from mailtable_core.metrics.counters import LOAD_SECONDS_BUCKETS
from mailtable_core.metrics.registry import MetricSample
from mailtable_core.queries.feed_status import read_last_check_time
from mailtable_core.queries.health.feed_health import FeedHealth, read_feed_health
from mailtable_core.queries.health.inbox_health import read_checkpoints
from mailtable_core.queries.health.problems import ProblemCode
from mailtable_core.queries.health.stage_progress import read_stage_progress
from mailtable_core.state.tables.collector import INGESTION_PAUSED_COUNTER
from mailtable_core.state.tables.loader import deliveries, outages
from mailtable_core.state.tables.shared import counters, dead_letters, outbox
from mailtable_core.state.tables.sla import notifications
from mailtable_core.statuses import DeliveryStatus

OUTCOMES = tuple(status.value for status in DeliveryStatus if status != DeliveryStatus.WAITING)


def read_metrics(
    db: Connection, catalog: Catalog, now: datetime, email_enabled: bool
) -> list[MetricSample]:
    health_by_feed = read_feed_health(db, catalog, now, email_enabled=email_enabled)
    counts: dict[str, int] = dict(db.execute(select(counters)).all())
    progress_times = read_stage_progress(db, catalog, now, email_enabled=email_enabled)
    return [
        *_iter_counter_samples(catalog, counts),
        *_iter_inbox_samples(db, catalog),
        *_iter_delivery_samples(db, catalog),
        *_iter_deadline_samples(db, health_by_feed),
        *_iter_health_samples(health_by_feed),
        *_iter_event_samples(db, now),
        *(
            ("stage_progress_timestamp_seconds", progress_time.timestamp(), stage)
            for stage, progress_time in progress_times.items()
        ),
    ]


def _iter_counter_samples(catalog: Catalog, counts: dict[str, int]) -> Iterator[MetricSample]:
    # Each series starts at 0, or rate() would miss its first step.
    for inbox in catalog.inboxes:
        yield "messages_total", counts.get(f"messages/{inbox}", 0), inbox
        for outcome in ("success", "failure"):
            yield "polls_total", counts.get(f"polls/{inbox}/{outcome}", 0), inbox, outcome
    for feed in catalog.feeds:
        yield "rows_total", counts.get(f"rows/{feed}", 0), feed
        for outcome in OUTCOMES:
            yield "deliveries_total", counts.get(f"deliveries/{feed}/{outcome}", 0), feed, outcome
    cumulative_count = 0
    for index, bound in enumerate((*map(str, map(float, LOAD_SECONDS_BUCKETS)), "+Inf")):
        cumulative_count += counts.get(f"load_bucket/{index}", 0)
        yield "arrival_to_load_seconds_bucket", cumulative_count, bound
    yield "arrival_to_load_seconds_count", cumulative_count
    yield "arrival_to_load_seconds_sum", counts.get("load_milliseconds", 0) / 1000
    yield "ingestion_paused", counts.get(INGESTION_PAUSED_COUNTER, 0)


def _iter_inbox_samples(db: Connection, catalog: Catalog) -> Iterator[MetricSample]:
    checkpoints_by_inbox = read_checkpoints(db, catalog)
    for name, inbox in catalog.inboxes.items():
        if inbox.enabled:
            checkpoint = checkpoints_by_inbox[name]
            yield (
                "inbox_last_success_timestamp_seconds",
                _to_epoch_seconds(checkpoint.last_success_at),
                name,
            )
            yield "inbox_poll_interval_seconds", inbox.poll_interval_minutes * 60, name
            yield "inbox_failing", bool(checkpoint.failure or checkpoint.paused), name
            yield "inbox_backlog_messages", checkpoint.backlog, name


def _iter_delivery_samples(db: Connection, catalog: Catalog) -> Iterator[MetricSample]:
    is_waiting = deliveries.c.status == DeliveryStatus.WAITING
    is_held = deliveries.c.status == DeliveryStatus.HELD
    waiting_counts = _count_rows_by(db, deliveries.c.destination, is_waiting)
    held_counts = _count_rows_by(db, deliveries.c.feed, is_held)
    outage_counts = _count_rows_by(db, outages.c.destination)
    yield from _iter_labelled_counts("deliveries_waiting", catalog.destinations, waiting_counts)
    yield from _iter_labelled_counts("deliveries_held", catalog.feeds, held_counts)
    yield from _iter_labelled_counts("tables_unwritable", catalog.destinations, outage_counts)


def _iter_labelled_counts(
    metric: str, defined_names: Iterable[str], counts: dict[str, int]
) -> Iterator[MetricSample]:
    """Yield `counts`, and 0 for each of `defined_names` that has no count."""
    for name, count in (dict.fromkeys(defined_names, 0) | counts).items():
        yield metric, count, name


def _iter_health_samples(health_by_feed: Mapping[str, FeedHealth]) -> Iterator[MetricSample]:
    feed_counts: Counter[str] = Counter()
    for feed, health in health_by_feed.items():
        if health.status != "inactive":
            yield "feed_healthy", not health.problems, feed
        feed_counts.update({problem.code for problem in health.problems})
    for code in get_args(ProblemCode):
        yield "feeds_with_problem", feed_counts[code], code


def _iter_deadline_samples(
    db: Connection, health_by_feed: Mapping[str, FeedHealth]
) -> Iterator[MetricSample]:
    for feed, health in health_by_feed.items():
        sla_status = health.timing
        if sla_status.last_received_at:
            yield (
                "feed_last_received_timestamp_seconds",
                _to_epoch_seconds(sla_status.last_received_at),
                feed,
            )
        if sla_status.deadline:
            yield "feed_deadline_timestamp_seconds", _to_epoch_seconds(sla_status.deadline), feed
        yield "feed_overdue", sla_status.overdue, feed
        yield "feed_snoozed", sla_status.snoozed_until is not None, feed
    yield "sla_last_check_timestamp_seconds", _to_epoch_seconds(read_last_check_time(db))
    is_unsent = notifications.c.next_attempt_at.is_not(None)
    has_failed = notifications.c.failure.is_not(None)
    yield "notifications_unsent", _count_rows(db, notifications, is_unsent)
    yield "notifications_failing", _count_rows(db, notifications, is_unsent, has_failed)


def _iter_event_samples(db: Connection, now: datetime) -> Iterator[MetricSample]:
    is_unsent = outbox.c.sent_at.is_(None)
    oldest_created_at = db.scalar(
        select(outbox.c.created_at).where(is_unsent).order_by(outbox.c.id).limit(1)
    )
    yield "outbox_unsent_events", _count_rows(db, outbox, is_unsent)
    yield "outbox_oldest_age_seconds", max(0, (now - (oldest_created_at or now)).total_seconds())
    yield "dead_letters", _count_rows(db, dead_letters)


def _count_rows(db: Connection, table: Table, *conditions: ColumnElement[bool]) -> int:
    return db.execute(select(func.count()).select_from(table).where(*conditions)).scalar_one()


def _count_rows_by(
    db: Connection, column: ColumnElement[str], *conditions: ColumnElement[bool]
) -> dict[str, int]:
    return dict(db.execute(select(column, func.count()).where(*conditions).group_by(column)).all())


def _to_epoch_seconds(timestamp: datetime | None) -> float:
    return timestamp.timestamp() if timestamp else 0
