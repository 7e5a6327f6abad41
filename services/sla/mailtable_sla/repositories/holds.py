"""When each delivery was first held, and when that hold was resolved."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, func, update

from mailtable_contracts import DeliveryHeld
from mailtable_core.queries.sla.delivery_resolutions import (
    build_resolved_filter,
    select_finish_time,
)
from mailtable_core.state.sql import build_upsert
from mailtable_core.state.tables.sla import holds


def record_holds(db: Connection, events: Sequence[DeliveryHeld]) -> None:
    """Insert a row for each delivery in `events` that has none."""
    rows = [
        {"delivery_id": event.delivery_id, "reason_code": event.code, "held_at": event.time}
        for event in events
    ]
    db.execute(build_upsert(db, holds).on_conflict_do_nothing(), rows)


def record_resolutions(db: Connection, now: datetime) -> None:
    """Copy each resolved delivery's `finished_at`, which a later reload or undo overwrites."""
    statement = update(holds).where(
        holds.c.resolved_at.is_(None), build_resolved_filter(holds.c.delivery_id)
    )
    resolved_at = func.coalesce(select_finish_time(holds.c.delivery_id), now)
    db.execute(statement.values(resolved_at=resolved_at))
