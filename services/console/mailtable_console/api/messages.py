"""Collected mail, and how it is routed. A viewer gets no body and no unmasked header."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Response

from mailtable_console.auth.principal import AsEditor, AsViewer
from mailtable_console.web.pagination import PAGE_SIZE, BoundedDatetime, Limit, Offset
from mailtable_console.web.responses import build_download_response
from mailtable_core.operations.mail import messages, routing
from mailtable_core.rpc.messages import ReplayMatch

router = APIRouter(tags=["messages"])


@router.get("/messages")
async def list_messages(
    principal: AsViewer,
    inbox: str | None = None,
    status: messages.MessageStatus | None = None,
    sender: str | None = None,
    search: str | None = None,
    before: BoundedDatetime | None = None,
    limit: Limit = PAGE_SIZE,
    offset: Offset = 0,
) -> list[messages.MessageSummary]:
    """List messages, newest first. `sender` is a whole address; for a viewer, an unmasked one."""
    return await messages.list_messages(
        principal.ctx,
        inbox=inbox,
        status=status,
        sender=sender,
        match_masked_senders=principal.can_edit,
        search=search,
        before=before,
        limit=limit,
        offset=offset,
    )


@router.get("/messages/{message_id}")
async def get_message(principal: AsViewer, message_id: str) -> messages.MessageDetail:
    """Return one message. For a viewer, `record` is null."""
    return await messages.get_message(principal.ctx, message_id, with_record=principal.can_edit)


@router.get("/messages/{message_id}/explanation", name="explain")
async def explain_routing(principal: AsViewer, message_id: str) -> routing.RoutingExplanation:
    """Say, rule by rule, why each feed does or does not match."""
    return await routing.explain_routing(principal.ctx, message_id)


@router.get("/messages/{message_id}/original", name="original")
async def download_original(principal: AsEditor, message_id: str) -> Response:
    """Download the message as it was sent."""
    data = await messages.download_original(principal.ctx, message_id)
    return build_download_response(data, f"{message_id[:8]}.eml")


@router.post("/messages/{message_id}/retry")
async def retry_message(principal: AsEditor, message_id: str) -> messages.MessageDetail:
    """Collect again a message that was too large, malformed or unfetchable."""
    return await messages.retry_message(principal.ctx, message_id)


@router.post("/try-patterns")
async def try_patterns(
    principal: AsEditor, spec: Annotated[dict[str, Any], Body(embed=True)], limit: Limit = 20
) -> list[routing.FeedMatchResult]:
    """Try a draft feed's inbox, sender, subject and filename on the inbox's latest mail."""
    return await routing.evaluate_patterns(principal.ctx, spec, limit=limit)


@router.post("/replay", name="replay")
async def replay_messages(
    principal: AsEditor,
    feeds: Annotated[tuple[str, ...], Body(max_length=10_000)] = (),
    message_ids: Annotated[tuple[str, ...], Body(max_length=10_000)] = (),
    since: Annotated[BoundedDatetime | None, Body()] = None,
    dry_run: Annotated[bool, Body()] = False,
) -> list[ReplayMatch]:
    """Route stored mail through today's feeds, and return the matches that are new."""
    return await routing.replay_messages(
        principal.ctx, feeds=feeds, message_ids=message_ids, since=since, dry_run=dry_run
    )
