"""The feeds' scorecards."""

from typing import Annotated

from fastapi import APIRouter, Query

from mailtable_console.auth.principal import AsViewer
from mailtable_console.web.pagination import PAGE_SIZE, Limit, Offset
from mailtable_core.operations.monitoring import scorecards
from mailtable_core.operations.monitoring.scorecards import (
    DEFAULT_PERIOD_DAYS,
    MAX_PERIOD_DAYS,
    Scorecard,
)

router = APIRouter(tags=["feeds"])

PeriodDays = Annotated[
    int, Query(ge=1, le=MAX_PERIOD_DAYS, description="The length of the period, which ends now.")
]


@router.get("/scorecards")
async def list_scorecards(
    principal: AsViewer,
    days: PeriodDays = DEFAULT_PERIOD_DAYS,
    limit: Limit = PAGE_SIZE,
    offset: Offset = 0,
) -> list[Scorecard]:
    """List each feed's on-time rate, held files, rejected rows and time to fix."""
    return await scorecards.list_scorecards(principal.ctx, days=days, limit=limit, offset=offset)


@router.get("/feeds/{name}/scorecard")
async def get_scorecard(
    principal: AsViewer, name: str, days: PeriodDays = DEFAULT_PERIOD_DAYS
) -> Scorecard:
    return await scorecards.get_scorecard(principal.ctx, name, days=days)
