"""The single row that serializes the service's transactions and records its last check."""

from datetime import datetime
from functools import cache

from sqlalchemy import Connection, Insert, update

from mailtable_core.state.sql import build_dialect_insert
from mailtable_core.state.tables.sla import sla_lock


def acquire_sla_lock(db: Connection) -> None:
    """Block until no other replica holds the lock, and hold it until the transaction ends."""
    db.execute(_build_lock_statement(db.dialect.name))


def record_check_time(db: Connection, now: datetime) -> None:
    db.execute(update(sla_lock).values(checked_at=now))


@cache
def _build_lock_statement(dialect_name: str) -> Insert:
    statement = build_dialect_insert(dialect_name, sla_lock).values(id=1)
    return statement.on_conflict_do_update(index_elements=["id"], set_={"id": 1})
