"""The destination list and the maintenance page."""

from collections import Counter
from datetime import UTC, datetime

from fastapi import APIRouter, Response

from mailtable_console.api import maintenance as api
from mailtable_console.api.definitions import apply_definitions, list_definitions
from mailtable_console.api.deliveries import list_outages
from mailtable_console.auth.principal import AsAdmin, AsEditor, AsViewer
from mailtable_console.web.pagination import PAGE_SIZE, Offset, Page
from mailtable_console.web.request_body import Form, get_text_field, parse_field, read_uploaded_file
from mailtable_console.web.responses import redirect_to, render_template
from mailtable_core.errors import PermanentError
from mailtable_core.operations.destinations import find_destination_address
from mailtable_core.text import format_count

router = APIRouter()


@router.get("/destinations")
async def show_destinations(principal: AsViewer, offset: Offset = 0) -> Response:
    page = Page(await list_definitions(principal, "destinations", PAGE_SIZE + 1, offset), offset)
    return render_template(
        principal.request,
        "destinations/list.html",
        page=page,
        addresses={
            destination.name: await find_destination_address(principal.ctx, destination.name)
            for destination in page.rows
        },
        feeds=Counter(
            feed.destination for feed in (await principal.ctx.get_catalog()).feeds.values()
        ),
        outages=await list_outages(principal),
    )


@router.post("/destinations/{name}/test")
async def test_destination(principal: AsEditor, name: str) -> Response:
    check = await api.test_destination(principal, name)
    return render_template(
        principal.request, "destinations/test_result.html", name=name, check=check
    )


@router.get("/maintenance")
async def show_maintenance(principal: AsEditor, offset: Offset = 0) -> Response:
    page = Page(await api.list_dead_letters(principal, PAGE_SIZE + 1, offset), offset)
    return render_template(principal.request, "maintenance/tools.html", page=page)


@router.post("/maintenance/doctor")
async def check_installation(principal: AsEditor) -> Response:
    return render_template(
        principal.request,
        "maintenance/findings.html",
        findings=await api.check_installation(principal),
    )


@router.post("/maintenance/audit")
async def run_audit(principal: AsEditor, form: Form) -> Response:
    report = await api.run_audit(
        principal, get_text_field(form, "feed").strip() or None, "repair" in form
    )
    return render_template(principal.request, "maintenance/audit_result.html", audit=report)


@router.post("/feeds/{name}/acknowledge")
async def acknowledge_table_changes(principal: AsEditor, name: str) -> Response:
    result = await api.acknowledge_table_changes(principal, name)
    return redirect_to(
        principal.request, None, f"Acknowledged {format_count(result.count, 'table change')}."
    )


@router.post("/maintenance/ddl")
async def generate_ddl(principal: AsEditor, form: Form) -> Response:
    sql = await api.generate_ddl(
        principal,
        tuple(get_text_field(form, "feed").split()),
        get_text_field(form, "user").strip() or None,
    )
    return render_template(principal.request, "maintenance/ddl.html", sql=sql)


@router.post("/maintenance/redrive")
async def redrive_dead_letters(principal: AsEditor, form: Form) -> Response:
    result = await api.redrive_dead_letters(principal, _get_selected_ids(form))
    return redirect_to(
        principal.request, None, f"Sent {format_count(result.count, 'event')} again."
    )


@router.post("/maintenance/discard")
async def discard_dead_letters(principal: AsAdmin, form: Form) -> Response:
    result = await api.discard_dead_letters(principal, _get_selected_ids(form))
    return redirect_to(principal.request, None, f"Discarded {format_count(result.count, 'event')}.")


@router.post("/maintenance/republish")
async def republish_events(principal: AsAdmin, form: Form) -> Response:
    since = parse_field(form, "since", datetime).replace(tzinfo=UTC)
    result = await api.republish_events(
        principal, since, tuple(get_text_field(form, "topics").split())
    )
    return redirect_to(
        principal.request, None, f"Published {format_count(result.count, 'event')} again."
    )


@router.post("/maintenance/apply")
async def apply_document(principal: AsAdmin, form: Form) -> Response:
    if not (upload := await read_uploaded_file(form, "document")):
        raise PermanentError("Choose a definitions file.")
    changes = await apply_definitions(principal, upload[0], dry_run := "dry_run" in form)
    return render_template(
        principal.request, "maintenance/apply_result.html", changes=changes, dry_run=dry_run
    )


@router.post("/maintenance/rotate")
async def rotate_keys(principal: AsAdmin) -> Response:
    secrets = format_count((await api.rotate_keys(principal)).count, "secret")
    return redirect_to(principal.request, None, f"Encrypted {secrets} with the newest key.")


@router.post("/maintenance/webhook-secret")
async def set_webhook_secret(principal: AsAdmin, form: Form) -> Response:
    await api.set_webhook_secret(principal, get_text_field(form, "secret"))
    return redirect_to(
        principal.request, None, "Webhooks are signed with the new secret from now on."
    )


def _get_selected_ids(form: Form) -> list[str] | None:
    return None if "all" in form else [get_text_field(form, "id")]
