"""The checks behind a feed's health. Each runs a fixed number of queries for all feeds."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, and_, exists, func, select, true, union_all

from mailtable_core.definitions.catalog import Catalog
from mailtable_core.definitions.feed.payload_options import PENDING_LINK_PART
from mailtable_core.definitions.feed.sla_options import TARGET_KEYS, TARGET_ROLES
from mailtable_core.queries.feed_status import FeedSlaStatus, read_last_check_time
from mailtable_core.queries.health.inbox_health import read_inbox_problems
from mailtable_core.queries.health.pending_messages import (
    read_pending_messages,
    select_messages_before,
)
from mailtable_core.queries.health.problems import (
    STALL_TIMEOUT,
    HealthProblem,
    format_time,
    get_table_repair_fix,
)
from mailtable_core.state.tables.collector import IS_FAILED_MESSAGE, messages
from mailtable_core.state.tables.loader import deliveries, outages, table_incidents
from mailtable_core.state.tables.sla import feed_sla_states, notifications, queued_notices
from mailtable_core.statuses import DeliveryStatus
from mailtable_core.text import format_count

# For more feeds than this, reading all rows is faster than filtering by name.
MAX_FILTERED_FEEDS = 200

FeedProblems = Iterator[tuple[str, HealthProblem]]


@dataclass(frozen=True)
class CheckScope:
    db: Connection
    catalog: Catalog
    now: datetime
    email_enabled: bool
    feeds: Mapping[str, FeedSlaStatus]  # The active feeds to check. A check may report others too.

    def filter_feeds(self, column: ColumnElement[str]) -> ColumnElement[bool]:
        return column.in_(self.feeds) if len(self.feeds) <= MAX_FILTERED_FEEDS else true()

    def assign_to_feeds(self, problem_by_inbox: Mapping[str, HealthProblem]) -> FeedProblems:
        for name in self.feeds if problem_by_inbox else ():
            for inbox in self.catalog.feeds[name].inbox:
                if inbox in problem_by_inbox:
                    yield name, problem_by_inbox[inbox]


def check_inboxes(scope: CheckScope) -> FeedProblems:
    return scope.assign_to_feeds(
        read_inbox_problems(scope.db, scope.catalog, scope.now, email_enabled=scope.email_enabled)
    )


def check_stuck_messages(scope: CheckScope) -> FeedProblems:
    cutoff = scope.now - STALL_TIMEOUT
    scanned_ids = select_messages_before(cutoff)
    times_by_inbox, times_by_feed = defaultdict(list), defaultdict(list)
    for message in read_pending_messages(scope.db, scope.catalog, scanned_ids):
        if message.feeds is None:
            times_by_inbox[message.inbox].append(message.pending_since)
        elif message.pending_since < cutoff:
            for name in message.feeds:
                times_by_feed[name].append(message.pending_since)

    def build_problem(service: str, times: list[datetime], inbox: str | None) -> HealthProblem:
        text = f"The {service} has not processed {format_count(len(times), 'collected message')}."
        fix = f"Check that the {service} is running, and list `mailtable events dead`."
        return HealthProblem("messages_stuck", "error", text, fix, "messages", min(times), inbox)

    yield from scope.assign_to_feeds(
        {inbox: build_problem("router", times, inbox) for inbox, times in times_by_inbox.items()}
    )
    for name, times in times_by_feed.items():
        yield name, build_problem("loader", times, None)


def check_unreadable_mail(scope: CheckScope) -> FeedProblems:
    """Report mail that could not be collected, until a newer file is loaded."""
    query = (
        select(queued_notices.c.feed, func.max(messages.c.received_at))
        .join_from(queued_notices, messages, messages.c.id == queued_notices.c.message_id)
        .where(IS_FAILED_MESSAGE, scope.filter_feeds(queued_notices.c.feed))
        .group_by(queued_notices.c.feed)
    )
    for name, received_at in scope.db.execute(query):
        if name in scope.feeds and received_at >= (
            scope.feeds[name].last_received_at or received_at
        ):
            message = f"Mail that arrived at {format_time(received_at)} could not be collected."
            fix = (
                "`mailtable messages --status problem` gives the cause. "
                "Correct it, then run `mailtable retry-message ID`."
            )
            page = "messages?status=problem"
            yield name, HealthProblem("unreadable_mail", "warning", message, fix, page, received_at)


def check_held_files(scope: CheckScope) -> FeedProblems:
    delivery = deliveries.c
    query = (
        select(delivery.feed, func.count(), func.min(delivery.received_at))
        .where(delivery.status == DeliveryStatus.HELD, scope.filter_feeds(delivery.feed))
        .group_by(delivery.feed)
    )
    for name, file_count, since in scope.db.execute(query):
        message = f"Feed {name} has {format_count(file_count, 'held file')}."
        fix = (
            f"`mailtable deliveries --feed {name} --status held` gives each reason. "
            "Retry, release or dismiss each file."
        )
        page = f"feeds/{name}/logs?status=held"
        yield name, HealthProblem("held_files", "warning", message, fix, page, since)


def check_waiting_deliveries(scope: CheckScope) -> FeedProblems:
    """Report deliveries whose table has an outage, or has made no progress for STALL_TIMEOUT."""
    delivery, finished = deliveries.c, deliveries.alias().c
    target_columns = ("destination", "table_schema", "table_name")
    group = (delivery.feed, *(delivery[column] for column in target_columns))
    waiting = (
        select(*group, func.count().label("file_count"))
        .add_columns(func.min(messages.c.collected_at).label("collected_at"))
        .add_columns(func.count().filter(delivery.part == PENDING_LINK_PART).label("link_count"))
        .outerjoin(messages, messages.c.id == delivery.message_id)
        .where(delivery.status == DeliveryStatus.WAITING, scope.filter_feeds(delivery.feed))
        .group_by(*group)
        .subquery()
    )
    cutoff = scope.now - STALL_TIMEOUT
    has_progress = exists().where(finished.feed == waiting.c.feed, finished.finished_at >= cutoff)
    same_target = and_(*(outages.c[column] == waiting.c[column] for column in target_columns))
    query = (
        select(waiting, outages.c.cause, outages.c.since)
        .outerjoin(outages, same_target)
        .where(outages.c.cause.is_not(None) | ((waiting.c.collected_at < cutoff) & ~has_progress))
    )
    for row in scope.db.execute(query):
        files = format_count(row.file_count, "file")
        table = f"table {row.table_name} in destination {row.destination}"
        page = f"feeds/{row.feed}/logs?status=waiting"
        if row.link_count == row.file_count:
            if row.collected_at is None or row.collected_at >= cutoff:
                continue  # A report is often not ready when its message arrives.
            message = f"The loader has not downloaded {files}. {row.cause or ''}".rstrip()
            fix = "Check that the loader is running, and that it can reach the feed's link.hosts."
            since = row.collected_at
            problem = HealthProblem("deliveries_stuck", "error", message, fix, page, since)
        elif row.cause is not None:
            message = f"The loader cannot write {files} to {table}: {row.cause}"
            fix = "Correct the destination or the feed's table. Waiting files then load in order."
            problem = HealthProblem("destination_down", "error", message, fix, page, row.since)
        else:
            message = f"The loader has made no progress on {files} for {table}."
            fix = "Check that the loader is running, and that no other session locks the table."
            since = row.collected_at
            problem = HealthProblem("deliveries_stuck", "error", message, fix, page, since)
        yield row.feed, problem


def check_table_incidents(scope: CheckScope) -> FeedProblems:
    query = select(table_incidents).where(scope.filter_feeds(table_incidents.c.feed))
    for row in scope.db.execute(query.order_by(table_incidents.c.detected_at)):
        fix, page = get_table_repair_fix(row.feed), f"feeds/{row.feed}"
        problem = HealthProblem("table_changed", "error", row.detail, fix, page, row.detected_at)
        yield row.feed, problem


def check_notifications(scope: CheckScope) -> FeedProblems:
    """Report a notification that is being retried, or a role's latest one that was abandoned."""
    notification, other = notifications.c, notifications.alias().c
    latest_number = select(func.max(other.number)).where(other.feed == feed_sla_states.c.feed)
    latest_numbers = union_all(
        *(
            select(latest_number.where(other.role == role).scalar_subquery())
            .select_from(feed_sla_states)
            .where(scope.filter_feeds(feed_sla_states.c.feed))
            for role in TARGET_ROLES
        )
    )
    unsent = select(
        notification.feed,
        notification.role,
        notification.kind,
        notification.failure,
        notification.created_at,
        notification.next_attempt_at,
    ).where(notification.sent_at.is_(None), notification.failure.is_not(None))
    abandoned = unsent.where(
        notification.next_attempt_at.is_(None), notification.number.in_(latest_numbers)
    )
    retried = unsent.where(notification.next_attempt_at.is_not(None))
    rows = {
        (row.feed, row.role): row
        for query in (abandoned, retried)
        for row in scope.db.execute(query)
    }
    for (name, role), row in rows.items():
        if (
            name not in scope.feeds
            or scope.catalog.feeds[name].get_notification_target(role) is None
        ):
            continue
        # An edit may have corrected the target, and an abandoned notification is not retried.
        if (
            row.next_attempt_at
            or row.created_at >= scope.catalog.get_entry("feeds", name).updated_at
        ):
            message = f"A {row.kind} notification of feed {name} cannot be sent: {row.failure}"
            option = "" if role == "reminder" else f" --{role.replace('_', '-')}"
            command = f"mailtable test-reminder {name}{option}"
            fix = f"Correct `{TARGET_KEYS[role]}`, and verify it: `{command}`."
            page, since = f"reminders/notifications?feed={name}", row.created_at
            yield name, HealthProblem("reminder_failing", "error", message, fix, page, since)


def check_sla_service(scope: CheckScope) -> FeedProblems:
    checked_at = read_last_check_time(scope.db)
    if checked_at is None or checked_at + STALL_TIMEOUT >= scope.now:
        return
    message = f"Deadlines were last checked at {format_time(checked_at)}, so no reminder is sent."
    fix = "Start the sla service: `mailtable run`."
    problem = HealthProblem(
        "deadlines_not_checked", "warning", message, fix, "reminders", checked_at
    )
    for name in scope.feeds:
        if scope.catalog.feeds[name].reminder_kind:
            yield name, problem


# In pipeline order, which is also the order of a feed's problems of equal severity.
CHECKS: tuple[Callable[[CheckScope], FeedProblems], ...] = (
    check_inboxes,
    check_unreadable_mail,
    check_stuck_messages,
    check_waiting_deliveries,
    check_held_files,
    check_table_incidents,
    check_notifications,
    check_sla_service,
)
