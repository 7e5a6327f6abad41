"""Feeds, their due times and their reminders."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Body

from mailtable_console.api.inboxes import test_poll
from mailtable_console.auth.principal import AsEditor, AsViewer
from mailtable_console.web.pagination import PAGE_SIZE, BoundedDatetime, Limit, Offset
from mailtable_core.definitions.feed.sla_options import TargetRole
from mailtable_core.operations.collection.inbox_check import PollTestResult
from mailtable_core.operations.monitoring import feeds, notifications
from mailtable_core.queries.health.feed_health import HealthStatus

router = APIRouter(tags=["feeds"])


@router.get("/feeds")
async def list_feeds(
    principal: AsViewer,
    search: str | None = None,
    state: feeds.FeedState | None = None,
    limit: Limit = PAGE_SIZE,
    offset: Offset = 0,
    health: HealthStatus | None = None,
) -> list[feeds.FeedStatus]:
    return await feeds.list_feeds(
        principal.ctx, search=search, state=state, health=health, limit=limit, offset=offset
    )


@router.get("/feeds/{name}")
async def get_feed(principal: AsViewer, name: str) -> feeds.FeedStatus:
    return await feeds.get_feed(principal.ctx, name)


@router.get("/feeds/{name}/due-times")
async def list_due_times(
    principal: AsViewer, name: str, limit: Limit = PAGE_SIZE, offset: Offset = 0
) -> list[feeds.DueTime]:
    return await feeds.list_due_times(principal.ctx, name, limit=limit, offset=offset)


@router.post("/feeds/{name}/test")
async def test_feed(principal: AsEditor, name: str) -> list[PollTestResult]:
    """Poll each of the feed's inboxes whole, so other feeds may receive mail too."""
    catalog = await principal.ctx.get_catalog()
    catalog.get_entry("feeds", name)
    return [await test_poll(principal, inbox, name) for inbox in catalog.feeds[name].inbox]


@router.post("/feeds/{name}/send-test")
async def send_test(
    principal: AsEditor, name: str, role: Annotated[TargetRole, Body(embed=True)] = "reminder"
) -> notifications.NotificationTestResult:
    """Send a test message to the feed's reminder or escalation target."""
    return await notifications.send_test_notification(principal.ctx, name, role)


@router.post("/feeds/{name}/snooze", name="snooze")
async def snooze_feed(
    principal: AsEditor,
    name: str,
    until: Annotated[date | BoundedDatetime | None, Body(embed=True)] = None,
) -> notifications.SnoozeResult:
    """Send nothing about the feed before `until`. Without it, end the snooze."""
    return await notifications.snooze_feed(principal.ctx, name, until)


@router.get("/breaches")
async def list_breaches(
    principal: AsViewer,
    feed: str | None = None,
    open_only: bool = False,
    limit: Limit = PAGE_SIZE,
    offset: Offset = 0,
) -> list[notifications.BreachSummary]:
    return await notifications.list_breaches(
        principal.ctx, feed=feed, open_only=open_only, limit=limit, offset=offset
    )


@router.get("/notifications")
async def list_notifications(
    principal: AsViewer,
    feed: str | None = None,
    status: notifications.NotificationStatus | None = None,
    limit: Limit = PAGE_SIZE,
    offset: Offset = 0,
) -> list[notifications.NotificationSummary]:
    return await notifications.list_notifications(
        principal.ctx, feed=feed, status=status, limit=limit, offset=offset
    )
