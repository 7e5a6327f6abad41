"""Named counters in the state database."""

from collections.abc import Mapping
from functools import cache

from sqlalchemy import Connection, Insert, bindparam, select

from mailtable_core.state.sql import build_dialect_insert
from mailtable_core.state.tables.shared import counters

_VALUE_QUERY = select(counters.c.value).where(counters.c.name == bindparam("name"))


def read_counter(db: Connection, name: str) -> int:
    return db.scalar(_VALUE_QUERY, {"name": name}) or 0


def increment_counter(db: Connection, name: str, by: int = 1) -> None:
    """Add to a counter. Its row stays locked until the transaction ends."""
    increment_counters(db, {name: by})


def increment_counters(db: Connection, increments: Mapping[str, int]) -> None:
    # A fixed lock order prevents deadlocks between replicas.
    if rows := [{"name": name, "value": increments[name]} for name in sorted(increments)]:
        db.execute(_build_increment_statement(db.dialect.name), rows)


@cache
def _build_increment_statement(dialect_name: str) -> Insert:
    insert = build_dialect_insert(dialect_name, counters)
    total = counters.c.value + insert.excluded.value
    return insert.on_conflict_do_update(index_elements=["name"], set_={"value": total})
