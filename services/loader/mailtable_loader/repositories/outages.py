"""The reason why a table's waiting deliveries cannot be loaded at present."""

from datetime import datetime

from sqlalchemy import Connection, exists, select

from mailtable_core.state.sql import build_upsert
from mailtable_core.state.tables.loader import outages
from mailtable_loader.models import TargetTable
from mailtable_loader.repositories.delivery_queue import build_target_filter, build_waiting_filter


def record_outage(db: Connection, target: TargetTable, cause: str, now: datetime) -> None:
    # Recording a delivery's outcome deletes the outage, so without one it would never be deleted.
    if not db.scalar(select(exists().where(build_waiting_filter(target)))):
        return
    statement = build_upsert(db, outages).values(**target.to_columns(), cause=cause, since=now)
    primary_key = list(outages.primary_key)
    db.execute(statement.on_conflict_do_update(index_elements=primary_key, set_={"cause": cause}))


def clear_outage(db: Connection, target: TargetTable) -> None:
    """Delete the outage of `target` if the table has no waiting delivery."""
    has_waiting = exists().where(build_waiting_filter(target))
    db.execute(outages.delete().where(build_target_filter(outages, target), ~has_waiting))
