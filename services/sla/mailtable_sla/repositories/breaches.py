"""Breaches. A breach covers the consecutive missed deadlines of one feed."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, bindparam, select

from mailtable_core.state.sql import upsert_rows
from mailtable_core.state.tables.sla import breaches

_OPEN_BREACHES_QUERY = select(breaches).where(
    breaches.c.feed.in_(bindparam("feeds")), breaches.c.closed_at.is_(None)
)


@dataclass(kw_only=True)
class Breach:
    """A row of `breaches`. Each field has the name of its column."""

    id: str
    feed: str
    deadline: datetime  # The first missed deadline.
    last_received_at: datetime | None
    cause: str
    detail: str
    opened_at: datetime
    console_path: str | None = None
    missed: int = 0  # The number of missed due times.
    reminded_at: datetime | None = None
    escalated_at: datetime | None = None
    closed_at: datetime | None = None
    outcome: Literal["recovered", "redefined"] | None = None


def read_open_breaches(db: Connection, feed_names: Collection[str]) -> dict[str, Breach]:
    rows = db.execute(_OPEN_BREACHES_QUERY, {"feeds": list(feed_names)})
    return {row.feed: Breach(**row._asdict()) for row in rows}


def store_breaches(db: Connection, changed_breaches: Iterable[Breach]) -> None:
    upsert_rows(db, breaches, [vars(breach) for breach in changed_breaches])
