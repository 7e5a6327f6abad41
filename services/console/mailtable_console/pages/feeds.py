"""Feeds: the list, one feed's tabs, and its buttons."""

from datetime import date
from typing import Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Response

from mailtable_console.api import feeds as api
from mailtable_console.api.definitions import get_definition
from mailtable_console.api.deliveries import list_deliveries
from mailtable_console.api.scorecards import get_scorecard
from mailtable_console.auth.principal import AsEditor, AsViewer, Viewer
from mailtable_console.pages.definitions import render_yaml_snippet
from mailtable_console.web import charts
from mailtable_console.web.pagination import PAGE_SIZE, Offset, Page
from mailtable_console.web.request_body import Form, parse_field
from mailtable_console.web.responses import redirect_to, render_template
from mailtable_core.definitions.feed.sla_options import TargetRole
from mailtable_core.operations.deliveries import list_learned_columns
from mailtable_core.operations.mail.unloaded_mail import count_unloaded_matches, list_near_misses
from mailtable_core.operations.monitoring.feeds import FeedState
from mailtable_core.operations.monitoring.notifications import NotificationStatus
from mailtable_core.queries.health.feed_health import HealthStatus
from mailtable_core.statuses import DeliveryStatus

router = APIRouter()


@router.get("/feeds")
async def show_feeds(
    principal: AsViewer,
    search: str = "",
    state: FeedState | Literal[""] = "",
    health: HealthStatus | Literal[""] = "",
    offset: Offset = 0,
) -> Response:
    statuses = await api.list_feeds(
        principal,
        search=search,
        state=state or None,
        limit=PAGE_SIZE + 1,
        offset=offset,
        health=health or None,
    )
    page = Page(statuses, offset)
    values = {
        "search": search,
        "state": state,
        "health": health,
        "catalog": await principal.ctx.get_catalog(),
    }
    return render_template(principal.request, "feeds/list.html", page=page, **values)


@router.get("/feeds/{name}")
async def show_feed(principal: AsViewer, name: str) -> Response:
    if redirect := await _redirect_from_deleted_feed(principal, name):
        return redirect
    recent = await list_deliveries(principal, name, limit=charts.MAX_MARKS)
    due_times = await api.list_due_times(principal, name, charts.MAX_MARKS)
    return await _render_tab(
        principal,
        name,
        "summary",
        recent=recent,
        held=await list_deliveries(principal, name, DeliveryStatus.HELD, limit=1),
        rows=charts.build_row_count_chart(recent),
        arrivals=charts.build_arrival_chart(due_times),
        unloaded_count=await count_unloaded_matches(principal.ctx, name),
        scorecard=await get_scorecard(principal, name),
        near_misses=await list_near_misses(principal.ctx, feed=name),
    )


@router.get("/feeds/{name}/logs")
async def show_feed_deliveries(
    principal: AsViewer, name: str, status: DeliveryStatus | Literal[""] = "", offset: Offset = 0
) -> Response:
    if redirect := await _redirect_from_deleted_feed(principal, name):
        return redirect
    summaries = await list_deliveries(
        principal, name, status or None, limit=PAGE_SIZE + 1, offset=offset
    )
    return await _render_tab(principal, name, "logs", page=Page(summaries, offset), status=status)


@router.get("/feeds/{name}/due-times")
async def show_due_times(principal: AsViewer, name: str, offset: Offset = 0) -> Response:
    page = Page(await api.list_due_times(principal, name, PAGE_SIZE + 1, offset), offset)
    return await _render_tab(principal, name, "due_times", page=page)


@router.get("/feeds/{name}/definition")
async def show_feed_definition(principal: AsViewer, name: str) -> Response:
    return await _render_tab(
        principal, name, "definition", learned=await list_learned_columns(principal.ctx, name)
    )


@router.post("/feeds/{name}/test")
async def test_feed(principal: AsEditor, name: str) -> Response:
    results, stored = (
        await api.test_feed(principal, name),
        await get_definition(principal, "feeds", name),
    )
    return render_template(
        principal.request, "inboxes/test_result.html", results=results, feed=stored
    )


@router.post("/feeds/{name}/send-test")
async def send_test(principal: AsEditor, name: str, form: Form) -> Response:
    result = await api.send_test(principal, name, parse_field(form, "role", TargetRole))
    return redirect_to(principal.request, None, f"Sent a test {result.role} by {result.kind}.")


@router.post("/feeds/{name}/snooze")
async def snooze_feed(principal: AsEditor, name: str, form: Form) -> Response:
    until = parse_field(form, "until", date | None)
    result = await api.snooze_feed(principal, name, until)
    if until is None and result.until:  # The snooze is part of a definitions file.
        stored = await get_definition(principal, "feeds", name)
        return render_yaml_snippet(principal, stored, {"snooze_until": None})
    return redirect_to(principal.request, None, "" if until else "The snooze has ended.")


@router.get("/reminders")
async def show_breaches(principal: AsViewer, feed: str = "", offset: Offset = 0) -> Response:
    page = Page(
        await api.list_breaches(principal, feed, limit=PAGE_SIZE + 1, offset=offset), offset
    )
    return render_template(principal.request, "reminders/breaches.html", page=page, feed=feed)


@router.get("/reminders/notifications")
async def show_notifications(
    principal: AsViewer,
    feed: str = "",
    status: NotificationStatus | Literal[""] = "",
    offset: Offset = 0,
) -> Response:
    notifications = await api.list_notifications(
        principal, feed=feed, status=status or None, limit=PAGE_SIZE + 1, offset=offset
    )
    values = {"page": Page(notifications, offset), "feed": feed, "status": status}
    return render_template(principal.request, "reminders/notifications.html", **values)


async def _render_tab(principal: Viewer, name: str, tab: str, **values: Any) -> Response:
    feed, stored = (
        await api.get_feed(principal, name),
        await get_definition(principal, "feeds", name),
    )
    catalog = await principal.ctx.get_catalog()
    values |= {"feed": feed, "stored": stored, "rules": catalog.feeds[name], "catalog": catalog}
    return render_template(principal.request, f"feeds/{tab}.html", tab=tab, **values)


async def _redirect_from_deleted_feed(principal: Viewer, name: str) -> Response | None:
    """Deliveries and reminders outlive their feed, and they link to it."""
    if name in (await principal.ctx.get_catalog()).feeds:
        return None
    if await list_deliveries(principal, name, limit=1):
        path = "/deliveries"
    elif await api.list_breaches(principal, name, limit=1):
        path = "/reminders"
    else:
        return None
    flash = f"Feed {name} was deleted. This is its history."
    return redirect_to(principal.request, f"{path}?{urlencode({'feed': name})}", flash)
