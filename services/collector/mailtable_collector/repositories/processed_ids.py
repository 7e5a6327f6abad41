"""Reads and writes the server ids that a cursor has passed."""

from collections.abc import Collection

from sqlalchemy import Connection, bindparam, delete, select

from mailtable_core.state.sql import build_upsert
from mailtable_core.state.tables.collector import processed_ids

# Below the limit of SQLite and asyncpg on the parameters of one statement.
MAX_IDS_PER_QUERY = 10_000


def find_processed_ids(db: Connection, inbox_name: str, source_ids: list[str]) -> set[str]:
    column = processed_ids.c.source_message_id
    query = select(column).where(processed_ids.c.inbox == inbox_name)
    found_ids: set[str] = set()
    for offset in range(0, len(source_ids), MAX_IDS_PER_QUERY):
        chunk = source_ids[offset : offset + MAX_IDS_PER_QUERY]
        found_ids.update(db.scalars(query.where(column.in_(chunk))))
    return found_ids


def update_processed_ids(
    db: Connection, inbox_name: str, *, added_ids: Collection[str], removed_ids: Collection[str]
) -> None:
    if removed_ids:
        statement = delete(processed_ids).where(
            processed_ids.c.inbox == inbox_name,
            processed_ids.c.source_message_id == bindparam("source_id"),
        )
        db.execute(statement, [{"source_id": source_id} for source_id in removed_ids])
    if added_ids:
        rows = [{"inbox": inbox_name, "source_message_id": source_id} for source_id in added_ids]
        db.execute(build_upsert(db, processed_ids).on_conflict_do_nothing(), rows)


def clear_processed_ids(db: Connection, inbox_name: str) -> None:
    db.execute(delete(processed_ids).where(processed_ids.c.inbox == inbox_name))
