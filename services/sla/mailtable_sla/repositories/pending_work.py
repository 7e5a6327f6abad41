"""The one query that the service runs while nothing is due."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from mailtable_core.definitions.catalog import CATALOG_REVISION
from mailtable_core.state.tables.shared import counters
from mailtable_core.state.tables.sla import feed_sla_states, queued_notices

_PENDING_WORK_QUERY = select(
    select(counters.c.value).where(counters.c.name == CATALOG_REVISION).scalar_subquery(),
    select(func.min(feed_sla_states.c.check_at)).scalar_subquery(),
    select(func.min(queued_notices.c.due_at)).scalar_subquery(),
)


class PendingWork(NamedTuple):
    catalog_revision: int
    due_at: datetime | None  # Of the earliest feed check or notice.


def read_pending_work(db: Connection) -> PendingWork:
    revision, check_at, notice_at = db.execute(_PENDING_WORK_QUERY).one()
    return PendingWork(revision or 0, min(filter(None, (check_at, notice_at)), default=None))
