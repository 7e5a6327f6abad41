"""The reload page: a dry run, its confirmation, and the progress of both."""

from datetime import datetime

from fastapi import APIRouter, Response

from mailtable_console.api import reloads as api
from mailtable_console.auth.principal import AsEditor
from mailtable_console.web.request_body import Form, get_text_field, parse_field
from mailtable_console.web.responses import redirect_to, render_template
from mailtable_core.operations.repair import reloads
from mailtable_core.statuses import FINAL_RELOAD_STATUSES

router = APIRouter(prefix="/reloads")


@router.post("")
async def start_reload(principal: AsEditor, form: Form) -> Response:
    job_id = await reloads.start_reload(
        principal.ctx,
        get_text_field(form, "delivery_ids").split(),
        feed=get_text_field(form, "feed") or None,
        since=parse_field(form, "since", datetime | None),
        dry_run=not get_text_field(form, "confirmed"),
        allow_data_loss=bool(get_text_field(form, "allow_data_loss")),
    )
    return redirect_to(principal.request, f"/reloads/{job_id}")


@router.get("/{job_id}")
async def show_reload(principal: AsEditor, job_id: str) -> Response:
    job = await api.get_reload(principal, job_id)
    request = job.request
    form_values = {
        "feed": request.feed,
        "delivery_ids": " ".join(request.delivery_ids),
        "since": request.since.isoformat() if request.since else "",
        "allow_data_loss": "1" if request.allow_data_loss else "",
    }
    is_running = job.status not in FINAL_RELOAD_STATUSES
    values = {"job": job, "is_running": is_running, "form_values": form_values}
    return render_template(principal.request, "deliveries/reload.html", **values)
