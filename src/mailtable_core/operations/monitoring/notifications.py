"""Breaches, notifications, snoozes and the webhook secret."""

from dataclasses import dataclass, fields
from datetime import date, datetime
from typing import Literal

from sqlalchemy import case, select

from mailtable_core.context import Context
from mailtable_core.definitions.feed.notification_targets import decode_signing_key
from mailtable_core.definitions.feed.sla_options import TARGET_KEYS, TargetRole
from mailtable_core.errors import PermanentError
from mailtable_core.operations.audit_log import record_audit_entry
from mailtable_core.operations.definitions.crud import patch_definition
from mailtable_core.rpc.client import send_request
from mailtable_core.rpc.sla_requests import SendTestNotificationRequest, SnoozeFeedRequest
from mailtable_core.state.tables.sla import (
    breaches,
    notifications,
)
from mailtable_core.state.webhook_secret import store_webhook_secret

NotificationStatus = Literal["pending", "sent", "failing", "abandoned"]


@dataclass(frozen=True)
class BreachSummary:
    id: str
    feed: str
    deadline: datetime
    cause: str
    detail: str
    missed: int  # The number of missed due times.
    opened_at: datetime
    reminded_at: datetime | None
    escalated_at: datetime | None
    closed_at: datetime | None
    outcome: Literal["recovered", "redefined"] | None
    console_path: str | None  # The page of the cause, such as deliveries/ID.


@dataclass(frozen=True)
class NotificationSummary:
    id: str
    type: str
    feed: str
    breach_id: str | None
    role: TargetRole
    kind: str
    title: str
    status: NotificationStatus
    attempts: int
    failure: str | None
    created_at: datetime
    next_attempt_at: datetime | None
    sent_at: datetime | None


@dataclass(frozen=True)
class NotificationTestResult:
    feed: str
    role: TargetRole
    kind: str


@dataclass(frozen=True)
class SnoozeResult:
    feed: str
    until: datetime | None


async def list_breaches(
    ctx: Context,
    *,
    feed: str | None = None,
    open_only: bool = False,
    limit: int | None = 50,
    offset: int = 0,
) -> list[BreachSummary]:
    """List missed deadlines with their causes, newest first."""
    columns = [breaches.c[field.name] for field in fields(BreachSummary)]
    query = select(*columns).order_by(breaches.c.opened_at.desc())
    if feed:
        query = query.where(breaches.c.feed == feed)
    if open_only:
        query = query.where(breaches.c.closed_at.is_(None))
    return [
        BreachSummary(*row) for row in await ctx.state.fetch_rows(query.limit(limit).offset(offset))
    ]


async def list_notifications(
    ctx: Context,
    *,
    feed: str | None = None,
    status: NotificationStatus | None = None,
    limit: int | None = 50,
    offset: int = 0,
) -> list[NotificationSummary]:
    """List notifications, newest first, with the last failure of each that is not sent."""
    notification = notifications.c
    derived_columns = {
        "breach_id": notification.notice["breach_id"].as_string(),
        "title": notification.notice["title"].as_string(),
        "status": case(
            (notification.sent_at.is_not(None), "sent"),
            (notification.next_attempt_at.is_(None), "abandoned"),
            (notification.failure.is_not(None), "failing"),
            else_="pending",
        ),
    }
    columns = (
        derived_columns[field.name] if field.name in derived_columns else notification[field.name]
        for field in fields(NotificationSummary)
    )
    query = select(*columns).order_by(notification.number.desc())
    if feed:
        query = query.where(notification.feed == feed)
    if status:
        query = query.where(derived_columns["status"] == status)
    return [
        NotificationSummary(*row)
        for row in await ctx.state.fetch_rows(query.limit(limit).offset(offset))
    ]


async def send_test_notification(
    ctx: Context, feed: str, role: TargetRole = "reminder"
) -> NotificationTestResult:
    """Send a test notification to the feed's target for `role`. Raise the error if that fails."""
    catalog = await ctx.get_catalog()
    catalog.get_entry("feeds", feed)
    if (target := catalog.feeds[feed].get_notification_target(role)) is None:
        raise PermanentError(f"Feed {feed} has no {TARGET_KEYS[role]}.")
    await send_request(ctx, SendTestNotificationRequest(feed, role))
    await record_audit_entry(ctx, f"send test {role}", feed)
    return NotificationTestResult(feed, role, target[0])


async def snooze_feed(ctx: Context, feed: str, until: datetime | date | None) -> SnoozeResult:
    """Suppress the notifications of `feed` before `until`. None ends the snooze.

    The `snooze_until` of a definitions file remains, and is returned.
    """
    catalog, now = await ctx.get_catalog(), ctx.now()
    entry = catalog.get_entry("feeds", feed)
    if until and not now.year - 1 <= until.year <= now.year + 10:
        raise PermanentError(f"A snooze must end within ten years from now, not on {until}.")
    end = catalog.feeds[feed].to_utc_datetime(until) if until else None
    if end and end <= now:
        raise PermanentError(f"A snooze must end in the future, not on {until}.")

    await send_request(ctx, SnoozeFeedRequest(feed, end))
    if end is None and catalog.feeds[feed].snooze_until and entry.source is None:
        await patch_definition(ctx, "feeds", feed, {"snooze_until": None})
        catalog = await ctx.get_catalog()
    await record_audit_entry(ctx, "snooze" if end else "end snooze", feed, until=end)
    return SnoozeResult(feed, catalog.feeds[feed].get_snooze_end(end, now))


async def set_webhook_secret(ctx: Context, secret: str) -> None:
    """Replace the secret that signs webhooks of feeds that have none of their own."""
    try:
        decode_signing_key(secret)
    except ValueError:
        raise PermanentError(
            "The secret must be whsec_ and then 24 or more bytes in base64."
        ) from None
    await store_webhook_secret(ctx.state, ctx.cipher, secret.strip())
    await record_audit_entry(ctx, "set webhook secret")
