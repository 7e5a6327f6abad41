"""The button that resets a feed's learned DMARC passes."""

from fastapi import APIRouter, Response

from mailtable_console.api import authentication as api
from mailtable_console.auth.principal import AsEditor
from mailtable_console.web.responses import redirect_to

router = APIRouter()


@router.post("/feeds/{name}/reset-authentication")
async def reset_authentication(principal: AsEditor, name: str) -> Response:
    await api.reset_authentication(principal, name)
    return redirect_to(
        principal.request, None, "Deleted the learned DMARC passes. Retry held mail to load it."
    )
