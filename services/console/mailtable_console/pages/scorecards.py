"""The supplier scorecard of all feeds."""

from fastapi import APIRouter, Response

from mailtable_console.api import scorecards as api
from mailtable_console.auth.principal import AsViewer
from mailtable_console.web.pagination import PAGE_SIZE, Offset, Page
from mailtable_console.web.responses import render_template
from mailtable_core.operations.monitoring.scorecards import DEFAULT_PERIOD_DAYS

router = APIRouter()


@router.get("/scorecards")
async def show_scorecards(
    principal: AsViewer, days: int = DEFAULT_PERIOD_DAYS, offset: Offset = 0
) -> Response:
    cards = await api.list_scorecards(principal, days=days, limit=PAGE_SIZE + 1, offset=offset)
    page = Page(cards, offset)
    return render_template(principal.request, "feeds/scorecards.html", page=page, days=days)
