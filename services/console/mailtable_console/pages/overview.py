"""The first page: what needs attention, then every feed."""

from collections import Counter

from fastapi import APIRouter, Response

from mailtable_console.api import deliveries, inboxes, maintenance, messages
from mailtable_console.auth.principal import AsViewer, Editor
from mailtable_console.web.pagination import PAGE_SIZE, Offset, Page
from mailtable_console.web.responses import render_template
from mailtable_core.operations.collection.inboxes import list_inbox_problems, list_inboxes
from mailtable_core.operations.mail.unloaded_mail import list_near_misses
from mailtable_core.operations.monitoring.feeds import group_problems, list_feeds
from mailtable_core.statuses import DeliveryStatus

router = APIRouter()

# Per kind of alert. A link leads to the full list.
MAX_ITEMS_PER_ALERT = 4
# Larger counts are displayed as "100+".
MAX_HELD_COUNT = 100


@router.get("/")
async def show_overview(principal: AsViewer, offset: Offset = 0) -> Response:
    if not principal.ctx.settings.email_enabled:
        return render_template(principal.request, "ingestion_disabled.html")
    statuses = await list_feeds(principal.ctx)
    inbox_problems = await list_inbox_problems(principal.ctx)
    return render_template(
        principal.request,
        "overview.html",
        catalog=await principal.ctx.get_catalog(),
        health_counts=Counter(status.health for status in statuses),
        overdue_count=sum(status.overdue for status in statuses),
        page=Page(statuses[offset : offset + PAGE_SIZE + 1], offset),
        feed_problems=group_problems(statuses),
        held_deliveries=await deliveries.list_deliveries(
            principal, status=DeliveryStatus.HELD, limit=MAX_HELD_COUNT
        ),
        latest_loaded=await deliveries.list_deliveries(
            principal, status=DeliveryStatus.LOADED, limit=1
        ),
        inboxes=await list_inboxes(principal.ctx),
        unpolled_inboxes=[
            name for name, problem in inbox_problems.items() if problem.code == "inbox_not_polled"
        ],
        near_misses=await list_near_misses(principal.ctx),
        ingestion=await inboxes.get_ingestion(principal),
        problem_messages=await messages.list_messages(
            principal, status="problem", limit=MAX_ITEMS_PER_ALERT
        ),
        dead_letters=await maintenance.list_dead_letters(principal, 1)
        if isinstance(principal, Editor)
        else [],
        max_items=MAX_ITEMS_PER_ALERT,
        max_held_count=MAX_HELD_COUNT,
    )
