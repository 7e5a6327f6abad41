"""Routes that show, poll and authorize inboxes."""

from dataclasses import dataclass
from datetime import date
from io import BytesIO
from typing import Annotated, Literal

from fastapi import APIRouter, Body

from mailtable_console.auth.principal import AsAdmin, AsEditor, AsViewer
from mailtable_console.web.pagination import PAGE_SIZE, Limit, Offset
from mailtable_console.web.request_body import RAW_UPLOAD, RawUpload
from mailtable_core.operations.collection import inbox_authorization, inbox_check, inboxes
from mailtable_core.operations.importing import mail_import
from mailtable_core.rpc.collector_requests import ImportCounts

router = APIRouter(tags=["inboxes"])


@dataclass(frozen=True)
class IngestionStatus:
    paused: bool


@router.get("/inboxes")
async def list_inboxes(
    principal: AsViewer, limit: Limit = PAGE_SIZE, offset: Offset = 0
) -> list[inboxes.InboxStatus]:
    return await inboxes.list_inboxes(principal.ctx, limit=limit, offset=offset)


@router.get("/inboxes/{name}")
async def get_inbox(principal: AsViewer, name: str) -> inboxes.InboxStatus:
    return await inboxes.get_inbox(principal.ctx, name)


@router.get("/inboxes/{name}/polls")
async def list_polls(
    principal: AsViewer, name: str, limit: Limit = PAGE_SIZE, offset: Offset = 0
) -> list[inboxes.PollSummary]:
    return await inboxes.list_polls(principal.ctx, name, limit=limit, offset=offset)


@router.post("/inboxes/{name}/collect")
async def collect_now(principal: AsEditor, name: str) -> inboxes.PollRequestResult:
    """Queue a poll, unless the interval has not passed."""
    [queued] = await inboxes.request_polls(principal.ctx, name)
    return queued


@router.post("/inboxes/{name}/test")
async def test_poll(
    principal: AsEditor, name: str, feed: str | None = None
) -> inbox_check.PollTestResult:
    """Poll at once and wait for routing. With `feed`, also say how its rules took each message."""
    return await inbox_check.run_test_poll(principal.ctx, name, feed)


@router.post("/inboxes/{name}/rescan", name="rescan")
async def rescan_inbox(
    principal: AsEditor,
    name: str,
    since: Annotated[date | Literal["beginning"] | None, Body(embed=True)] = None,
) -> inboxes.RescanResult:
    """Read the folder again from a date: to resume after its mailbox changed, or to backfill."""
    return await inboxes.rescan_inbox(principal.ctx, name, since)


@router.post("/inboxes/{name}/import", **RAW_UPLOAD)
async def import_mail(principal: AsEditor, name: str, data: RawUpload) -> ImportCounts:
    """Take in the body, an .eml or mbox file, as if its mail had arrived in this inbox."""
    return await mail_import.import_mail(principal.ctx, name, BytesIO(data))


@router.post("/inboxes/{name}/authorization")
async def start_authorization(
    principal: AsEditor, name: str
) -> inbox_authorization.AuthorizationRequest:
    """Return the provider's page where a person lets mailtable read the mailbox."""
    return await inbox_authorization.start_authorization(principal.ctx, name)


@router.post("/inboxes/{name}/authorization/finish", status_code=204)
async def finish_authorization(
    principal: AsEditor, name: str, ticket: Annotated[str, Body()], address: Annotated[str, Body()]
) -> None:
    """Exchange the address that the browser was sent to for a stored refresh token."""
    await inbox_authorization.finish_authorization(principal.ctx, name, ticket, address)


@router.get("/ingestion")
async def get_ingestion(principal: AsViewer) -> IngestionStatus:
    return IngestionStatus(await principal.ctx.is_ingestion_paused())


@router.post("/ingestion/collect")
async def poll_all(principal: AsAdmin) -> list[inboxes.PollRequestResult]:
    """Queue a poll of every enabled inbox whose interval has passed."""
    return await inboxes.request_polls(principal.ctx)


@router.post("/ingestion/pause", name="pause", status_code=204)
async def pause_ingestion(principal: AsAdmin) -> None:
    """Stop collecting from every inbox. Mail that was collected is still loaded."""
    await inboxes.pause_ingestion(principal.ctx)


@router.post("/ingestion/resume", name="resume", status_code=204)
async def resume_ingestion(principal: AsAdmin) -> None:
    await inboxes.resume_ingestion(principal.ctx)
