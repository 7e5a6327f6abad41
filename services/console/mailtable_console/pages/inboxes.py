"""Inboxes: their health and polls, and the buttons that collect."""

from datetime import date
from typing import Literal

from fastapi import APIRouter, Response

from mailtable_console.api import inboxes as api
from mailtable_console.api.definitions import get_definition
from mailtable_console.auth.principal import AsAdmin, AsEditor, AsViewer
from mailtable_console.forms.parser import require_mode_fields
from mailtable_console.web.pagination import PAGE_SIZE, Offset, Page
from mailtable_console.web.request_body import Form, get_text_field, parse_field, read_uploaded_file
from mailtable_console.web.responses import redirect_to, render_template
from mailtable_console.web.security import MAX_UPLOAD_BYTES
from mailtable_core.errors import PermanentError
from mailtable_core.operations.collection.inboxes import list_inbox_problems
from mailtable_core.text import format_count

router = APIRouter()

POLLS_PAGE_SIZE = 15


@router.get("/inboxes")
async def show_inboxes(principal: AsViewer, offset: Offset = 0) -> Response:
    return render_template(
        principal.request,
        "inboxes/list.html",
        page=Page(await api.list_inboxes(principal, PAGE_SIZE + 1, offset), offset),
        ingestion=await api.get_ingestion(principal),
        inbox_problems=await list_inbox_problems(principal.ctx),
        catalog=await principal.ctx.get_catalog(),
    )


@router.get("/inboxes/{name}")
async def show_inbox(principal: AsViewer, name: str, offset: Offset = 0) -> Response:
    feeds = (await principal.ctx.get_catalog()).feeds
    return render_template(
        principal.request,
        "inboxes/detail.html",
        inbox=await api.get_inbox(principal, name),
        stored=await get_definition(principal, "inboxes", name),
        page=Page(
            await api.list_polls(principal, name, POLLS_PAGE_SIZE + 1, offset),
            offset,
            POLLS_PAGE_SIZE,
        ),
        ingestion=await api.get_ingestion(principal),
        inbox_problems=await list_inbox_problems(principal.ctx),
        feeds=[feed for feed in feeds if name in feeds[feed].inbox],
    )


@router.post("/inboxes/{name}/collect")
async def collect_now(principal: AsEditor, name: str) -> Response:
    return render_template(
        principal.request, "inboxes/queued.html", polls=[await api.collect_now(principal, name)]
    )


@router.post("/inboxes/{name}/test")
async def test_poll(principal: AsEditor, name: str) -> Response:
    result = await api.test_poll(principal, name)
    return render_template(
        principal.request, "inboxes/test_result.html", results=[result], feed=None
    )


@router.post("/inboxes/{name}/rescan")
async def rescan_inbox(principal: AsEditor, name: str, form: Form) -> Response:
    require_mode_fields(form)
    await api.rescan_inbox(
        principal, name, parse_field(form, "since", date | Literal["beginning"] | None)
    )
    return redirect_to(
        principal.request, None, f"Rescanning {name}. Mail collected before is recognised."
    )


@router.post("/inboxes/{name}/import", max_body_size=MAX_UPLOAD_BYTES)
async def import_mail(principal: AsEditor, name: str, form: Form) -> Response:
    if not (upload := await read_uploaded_file(form, "mail")):
        raise PermanentError("Choose an .eml or mbox file.")
    counts = await api.import_mail(principal, name, upload[0])
    summary = (
        f"Imported {format_count(counts.new, 'new message')}; "
        f"{counts.known:,} known, {counts.failed:,} failed."
    )
    return redirect_to(principal.request, f"/messages?inbox={name}", summary)


@router.post("/inboxes/{name}/authorization")
async def start_authorization(principal: AsEditor, name: str) -> Response:
    consent = await api.start_authorization(principal, name)
    return render_template(principal.request, "inboxes/consent.html", name=name, consent=consent)


@router.post("/inboxes/{name}/authorization/finish")
async def finish_authorization(principal: AsEditor, name: str, form: Form) -> Response:
    await api.finish_authorization(
        principal, name, get_text_field(form, "ticket"), get_text_field(form, "address")
    )
    return redirect_to(principal.request, None, f"mailtable may now read {name}.")


@router.post("/ingestion/collect")
async def poll_all(principal: AsAdmin) -> Response:
    return render_template(
        principal.request, "inboxes/queued.html", polls=await api.poll_all(principal)
    )


@router.post("/ingestion/pause")
async def pause_ingestion(principal: AsAdmin) -> Response:
    await api.pause_ingestion(principal)
    return redirect_to(principal.request, None)


@router.post("/ingestion/resume")
async def resume_ingestion(principal: AsAdmin) -> Response:
    await api.resume_ingestion(principal)
    return redirect_to(principal.request, None, "Ingestion resumes from each inbox's checkpoint.")
