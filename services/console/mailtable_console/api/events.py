"""The events about feeds, by cursor."""

from typing import Annotated

from fastapi import APIRouter, Query

from mailtable_console.auth.principal import AsViewer
from mailtable_console.web.pagination import BoundedDatetime, Limit
from mailtable_core.operations import event_log

router = APIRouter(tags=["events"])


@router.get("/events")
async def list_events(
    principal: AsViewer,
    cursor: Annotated[str | None, Query(description="The previous `next_cursor`.")] = None,
    since: Annotated[BoundedDatetime | None, Query(description="Omit earlier events.")] = None,
    topic: Annotated[tuple[str, ...], Query(description="Default: all topics.")] = (),
    feed: str | None = None,
    limit: Limit = event_log.DEFAULT_PAGE_SIZE,
) -> event_log.EventPage:
    """List events in the order in which they became visible. Following the cursor skips none."""
    return await event_log.list_events(
        principal.ctx, cursor=cursor, since=since, topics=topic, feed=feed, limit=limit
    )
