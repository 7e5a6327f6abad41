"""Reloads. A result can quote a cell, so only editors read them."""

from datetime import datetime

from fastapi import APIRouter, Response, status
from pydantic import BaseModel, Field

from mailtable_console.auth.principal import AsEditor
from mailtable_core.operations.repair import reloads
from mailtable_core.rpc.reload_jobs import ReloadJob
from mailtable_core.statuses import FINAL_RELOAD_STATUSES

# Below the usual timeouts of proxies.
RESPONSE_TIMEOUT_SECONDS = 20

router = APIRouter(tags=["deliveries"])


class ReloadOptions(BaseModel, extra="forbid"):
    """Give `feed` or `delivery_ids`."""

    feed: str | None = Field(None, description="Reload its deliveries, except withdrawn ones.")
    delivery_ids: list[str] = Field([], description="Reload these, even if withdrawn.")
    since: datetime | None = Field(None, description="With `feed`: only mail received since then.")
    dry_run: bool = Field(False, description="Return the result, and change nothing.")
    allow_data_loss: bool = Field(False, description="Proceed if loaded rows cannot be restored.")


@router.post("/reloads")
async def start_reload(
    principal: AsEditor, options: ReloadOptions, response: Response
) -> ReloadJob:
    """Load stored originals again. If it takes over 20 seconds, the status is 202: poll the job."""
    job_id = await reloads.start_reload(principal.ctx, **options.model_dump())
    job = await reloads.wait_for_job(
        principal.ctx, job_id, timeout_seconds=RESPONSE_TIMEOUT_SECONDS
    )
    if job.status in FINAL_RELOAD_STATUSES:
        job.raise_if_unsuccessful()
    else:
        response.status_code = status.HTTP_202_ACCEPTED
    return job


@router.get("/reloads/{job_id}")
async def get_reload(principal: AsEditor, job_id: str) -> ReloadJob:
    """Return a reload's progress, and at its end its result or error."""
    return await reloads.get_reload_job(principal.ctx, job_id)
