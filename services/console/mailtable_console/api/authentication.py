"""How a feed checks its senders with DMARC."""

from typing import Annotated

from fastapi import APIRouter, Body

from mailtable_console.auth.principal import AsEditor, AsViewer
from mailtable_core.operations.mail import authentication
from mailtable_core.queries.feed_authentication import FeedAuthentication

router = APIRouter(tags=["feeds"])


@router.get("/feeds/{name}/authentication")
async def get_feed_authentication(principal: AsViewer, name: str) -> FeedAuthentication:
    """Return whether the feed requires a DMARC pass, and from which domains."""
    return await authentication.get_feed_authentication(principal.ctx, name)


@router.post("/feeds/{name}/reset-authentication")
async def reset_authentication(
    principal: AsEditor, name: str, domain: Annotated[str | None, Body(embed=True)] = None
) -> authentication.AuthenticationReset:
    """Delete the DMARC passes that the feed learned for `domain`, or for every domain."""
    return await authentication.reset_authentication(principal.ctx, name, domain)
