"""Routes for installation checks, destination audits, dead letters and keys."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Body, Query
from fastapi.responses import PlainTextResponse

from mailtable_console.auth.principal import AsAdmin, AsEditor
from mailtable_console.web.pagination import PAGE_SIZE, BoundedDatetime, Limit, Offset
from mailtable_core.operations import destinations, events, keys
from mailtable_core.operations.monitoring import notifications
from mailtable_core.operations.monitoring.doctor import DoctorFinding, run_doctor
from mailtable_core.rpc.messages import AuditReport, DestinationCheck

router = APIRouter(tags=["maintenance"])

Ids = Annotated[list[str] | None, Body(embed=True, max_length=1000, description="Default: all.")]


@dataclass(frozen=True)
class CountResponse:
    count: int


@router.post("/doctor", name="doctor")
async def check_installation(principal: AsEditor) -> list[DoctorFinding]:
    """Run read-only checks of the installation, and return a fix for each finding."""
    return await run_doctor(principal.ctx)


@router.post("/destinations/{name}/test")
async def test_destination(principal: AsEditor, name: str) -> DestinationCheck:
    """Connect, and check without writing that the feeds are compatible with their tables."""
    return await destinations.check_destination(principal.ctx, name)


@router.get("/ddl", name="ddl", response_class=PlainTextResponse)
async def generate_ddl(
    principal: AsEditor, feed: Annotated[tuple[str, ...], Query()] = (), user: str | None = None
) -> str:
    """Return SQL for the feeds' tables, the ledger and the least grants. Default: every feed."""
    return await destinations.generate_ddl(principal.ctx, feed, user=user)


@router.post("/audit", name="audit")
async def run_audit(
    principal: AsEditor,
    feed: Annotated[str | None, Body()] = None,
    repair: Annotated[bool, Body()] = False,
) -> AuditReport:
    """Reconcile messages, deliveries, originals and ledgers. `repair` reloads what is lacking."""
    return await destinations.run_audit(principal.ctx, feed=feed, repair=repair)


@router.post("/feeds/{name}/acknowledge")
async def acknowledge_table_changes(principal: AsEditor, name: str) -> CountResponse:
    """Accept the feed's table as it is after an external change, and clear its incidents."""
    return CountResponse(await destinations.acknowledge_table_changes(principal.ctx, name))


@router.get("/dead-letters")
async def list_dead_letters(
    principal: AsEditor, limit: Limit = PAGE_SIZE, offset: Offset = 0
) -> list[events.DeadLetterSummary]:
    """List the events in the dead letter queue."""
    return await events.list_dead_letters(principal.ctx, limit=limit, offset=offset)


@router.post("/dead-letters/redrive", name="redrive")
async def redrive_dead_letters(principal: AsEditor, ids: Ids = None) -> CountResponse:
    """Send dead letters to their topics again."""
    return CountResponse(await events.redrive_dead_letters(principal.ctx, ids))


@router.post("/dead-letters/discard", name="discard")
async def discard_dead_letters(principal: AsAdmin, ids: Ids = None) -> CountResponse:
    return CountResponse(await events.discard_dead_letters(principal.ctx, ids))


@router.post("/events/republish", name="republish")
async def republish_events(
    principal: AsAdmin,
    since: Annotated[BoundedDatetime, Body()],
    topics: Annotated[tuple[str, ...], Body()] = (),
) -> CountResponse:
    """Publish again, with the same ids, the events from this time on."""
    return CountResponse(await events.republish_events(principal.ctx, since, topics))


@router.post("/keys/rotate")
async def rotate_keys(principal: AsAdmin) -> CountResponse:
    """Encrypt all stored secrets with the newest key, adding one if keys are in the key file."""
    return CountResponse(await keys.rotate_keys(principal.ctx))


@router.put("/webhook-secret", status_code=204)
async def set_webhook_secret(principal: AsAdmin, secret: Annotated[str, Body(embed=True)]) -> None:
    """Replace the secret that signs webhooks of feeds that have none of their own."""
    await notifications.set_webhook_secret(principal.ctx, secret)
