"""Reads the router's decisions."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from mailtable_core.state.tables.router import routings


def read_matched_feeds(db: Connection, message_ids: Sequence[str]) -> dict[str, list[str]]:
    """Return the names of the matched feeds, by id, for those of `message_ids` that are routed."""
    query = select(routings.c.message_id, routings.c.feeds)
    rows = db.execute(query.where(routings.c.message_id.in_(message_ids)))
    return {row.message_id: row.feeds for row in rows}
