"""The columns and keys that earlier versions of feeds defined."""

from collections.abc import Collection
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from mailtable_contracts.read_options import Column
from mailtable_core.definitions.feed.metadata_columns import MetadataColumn
from mailtable_core.state.tables.console import audit_log

# Retention never deletes these entries.
IS_FEED_HISTORY_ENTRY = audit_log.c.action.in_(("create feed", "update feed"))


@dataclass
class FeedHistory:
    columns: list[Column] = field(default_factory=list)  # Includes metadata columns.
    keys: list[frozenset[str]] = field(default_factory=list)  # In lower case.


def read_feed_history(db: Connection, feed_names: Collection[str]) -> FeedHistory:
    # The audit log has the old and new values of every edit, including those of release 0.1.0.
    query = select(audit_log.c.detail).where(
        audit_log.c.target.in_(feed_names), IS_FEED_HISTORY_ENTRY
    )
    feed_history = FeedHistory()
    for detail in db.scalars(query):
        changes = detail.get("changes", {})
        for columns in filter(None, changes.get("columns", ())):
            feed_history.columns += map(Column.model_validate, columns)
        for metadata in filter(None, changes.get("metadata", ())):
            feed_history.columns += [
                Column(name=name, type=MetadataColumn.model_validate(spec).column_type)
                for name, spec in metadata.items()
            ]
        for key in filter(None, changes.get("key", ())):
            feed_history.keys.append(frozenset(map(str.lower, key)))
    return feed_history
