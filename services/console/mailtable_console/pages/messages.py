"""Pages that list messages, explain their routing and replay them."""

from datetime import UTC, date, datetime, time
from itertools import islice
from typing import Literal

from fastapi import APIRouter, Response

from mailtable_console.api import messages as api
from mailtable_console.api.deliveries import list_deliveries
from mailtable_console.api.previews import preview_attachment
from mailtable_console.auth.principal import AsEditor, AsViewer
from mailtable_console.web.pagination import PAGE_SIZE, Offset, Page
from mailtable_console.web.request_body import Form, get_text_field, parse_field
from mailtable_console.web.responses import redirect_to, render_template
from mailtable_core.operations.mail.messages import MessageStatus
from mailtable_core.text import format_count

router = APIRouter()

# The explanation shows the feeds that come nearest to matching.
MAX_EXPLAINED_FEEDS = 10


@router.get("/messages")
async def show_messages(
    principal: AsViewer,
    search: str = "",
    inbox: str = "",
    status: MessageStatus | Literal[""] = "",
    before: date | Literal[""] = "",
    offset: Offset = 0,
) -> Response:
    summaries = await api.list_messages(
        principal,
        inbox=inbox,
        status=status or None,
        search=search,
        before=_to_start_of_day(before),
        limit=PAGE_SIZE + 1,
        offset=offset,
    )
    filters = {"search": search, "inbox": inbox, "status": status, "before": before}
    values = {
        "page": Page(summaries, offset),
        "inboxes": list((await principal.ctx.get_catalog()).inboxes),
    }
    return render_template(principal.request, "messages/list.html", **values, **filters)


@router.get("/messages/{message_id}")
async def show_message(principal: AsViewer, message_id: str) -> Response:
    message = await api.get_message(principal, message_id)
    feeds = (await api.explain_routing(principal, message.id)).feeds
    return render_template(
        principal.request,
        "messages/detail.html",
        message=message,
        closest_feeds=dict(islice(feeds.items(), MAX_EXPLAINED_FEEDS)),
        omitted_feed_count=max(0, len(feeds) - MAX_EXPLAINED_FEEDS),
        deliveries=await list_deliveries(principal, message_id=message.id),
        catalog=await principal.ctx.get_catalog(),
    )


@router.post("/messages/{message_id}/parts/{part}/preview")
async def show_attachment_preview(
    principal: AsEditor, message_id: str, part: int, form: Form
) -> Response:
    sample = await preview_attachment(principal, message_id, part, get_text_field(form, "feed"))
    return render_template(
        principal.request,
        "parts/preview.html",
        sample=sample,
        filename=get_text_field(form, "filename"),
    )


@router.post("/messages/{message_id}/retry")
async def retry_message(principal: AsEditor, message_id: str) -> Response:
    retried = await api.retry_message(principal, message_id)
    outcome = "The message failed again." if retried.failed else "Collected."
    return redirect_to(principal.request, f"/messages/{retried.id}", outcome)


@router.post("/replay")
async def replay_messages(principal: AsEditor, form: Form) -> Response:
    scope = {key: get_text_field(form, key).strip() for key in ("feed", "message", "since")}
    feeds, message_ids = tuple(scope["feed"].split()), tuple(scope["message"].split())
    since = _to_start_of_day(parse_field(form, "since", date | None))
    matches = await api.replay_messages(
        principal, feeds, message_ids, since, dry_run="dry_run" in form
    )
    if "dry_run" in form:
        return render_template(
            principal.request, "messages/replay_preview.html", matches=matches, scope=scope
        )
    summary = f"Sent {format_count(len(matches), 'message')} to be loaded."
    return redirect_to(principal.request, f"/feeds/{feeds[0]}/logs" if feeds else None, summary)


def _to_start_of_day(day: date | Literal[""] | None) -> datetime | None:
    return datetime.combine(day, time(), UTC) if day else None
