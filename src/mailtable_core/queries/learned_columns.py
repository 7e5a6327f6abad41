"""Reads the text columns that `on_new_column: add` has added to a feed."""

from collections.abc import Mapping

from sqlalchemy import Connection, bindparam, select

from mailtable_contracts.read_options import Column
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.state.tables.loader import learned_columns

_HEADERS_QUERY = (
    select(learned_columns.c.name, learned_columns.c.source)
    .where(learned_columns.c.feed == bindparam("feed"))
    .order_by(learned_columns.c.learned_at, learned_columns.c.name)
)


def read_learned_headers(db: Connection, feed_name: str) -> dict[str, str]:
    """Return the header of each learned column by its name, oldest first."""
    return {row.name: row.source for row in db.execute(_HEADERS_QUERY, {"feed": feed_name})}


def read_undeclared_columns(db: Connection, feeds: Mapping[str, Feed]) -> dict[str, list[Column]]:
    """Return, by feed name, the learned columns that the feed neither declares nor ignores."""
    return {
        feed_name: feed.filter_undeclared_columns(
            Column(name=name, source=header, optional=True)
            for name, header in read_learned_headers(db, feed_name).items()
        )
        for feed_name, feed in feeds.items()
    }
