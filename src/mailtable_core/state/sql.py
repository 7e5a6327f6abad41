"""Upserts for both SQLite and Postgres."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, cast

from sqlalchemy import Connection, Table

if TYPE_CHECKING:
    from sqlalchemy.dialects.sqlite import Insert


def build_upsert(db: Connection, table: Table) -> "Insert":
    """Return an INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return build_dialect_insert(db.dialect.name, table)


def build_dialect_insert(dialect_name: str, table: Table) -> "Insert":
    """Like `build_upsert`, for a function that caches its statement for each dialect."""
    if dialect_name == "sqlite":
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return cast("Insert", postgresql.insert(table))


def upsert_rows(db: Connection, table: Table, rows: Sequence[dict[str, Any]]) -> None:
    """Insert rows, or update the given columns of those with the same primary key."""
    if rows:
        db.execute(_build_row_upsert(db.dialect.name, table, tuple(rows[0])), rows)


@cache
def _build_row_upsert(dialect_name: str, table: Table, column_names: Sequence[str]) -> "Insert":
    insert = build_dialect_insert(dialect_name, table)
    values = {name: insert.excluded[name] for name in column_names if not table.c[name].primary_key}
    return insert.on_conflict_do_update(index_elements=table.primary_key, set_=values)
