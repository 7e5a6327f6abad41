"""The route that previews the impact of an edit of a feed."""

from typing import Annotated

from fastapi import APIRouter, Body

from mailtable_console.api.definitions import Spec
from mailtable_console.auth.principal import AsEditor
from mailtable_core.operations.definitions import impact
from mailtable_core.rpc.feed_impact import DEFAULT_IMPACT_MESSAGES, MAX_IMPACT_MESSAGES, FeedImpact

router = APIRouter(tags=["definitions"])

MessageLimit = Annotated[
    int, Body(ge=1, le=MAX_IMPACT_MESSAGES, description="How many recent messages to compare.")
]
MessageIds = Annotated[
    tuple[str, ...],
    Body(max_length=MAX_IMPACT_MESSAGES, description="Messages to compare in addition."),
]


@router.post("/feeds/{name}/impact")
async def preview_feed_impact(
    principal: AsEditor,
    name: str,
    spec: Spec,
    limit: MessageLimit = DEFAULT_IMPACT_MESSAGES,
    message_ids: MessageIds = (),
) -> FeedImpact:
    """Compare the feed with the draft `spec` on recent mail. Nothing is saved or loaded."""
    return await impact.preview_feed_impact(
        principal.ctx, name, spec, limit=limit, message_ids=message_ids
    )
