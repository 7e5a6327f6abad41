"""The current and former columns and keys of the feeds of a table, and the DDL between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import Connection

from mailtable_contracts.read_options import Column
from mailtable_core.definitions.catalog import Catalog
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.feed.write_options import DELIVERY_ID_COLUMN
from mailtable_core.queries.feed_history import read_feed_history
from mailtable_loader.destinations.alteration import Alteration
from mailtable_loader.destinations.dialect import Dialect
from mailtable_loader.models import TargetTable
from mailtable_loader.planning.load_plan import merge_learned_columns
from mailtable_loader.planning.table_schema import ColumnSchema, TableSchema
from mailtable_loader.repositories.learned_columns import read_learned_columns


@dataclass(frozen=True)
class TableDefinition:
    """A column or key that no version of these feeds defined is a user's, and is never altered."""

    feeds: Mapping[str, Feed]  # Every feed that writes the table.
    learned_columns: Mapping[str, Sequence[Column]]  # By feed.
    former_columns: Sequence[Column]
    former_keys: Sequence[frozenset[str]]

    def list_written_columns(self, feed_name: str) -> list[Column]:
        feed = self.feeds[feed_name]
        return [
            *merge_learned_columns(feed, self.learned_columns[feed_name]),
            *feed.metadata_columns,
        ]

    @cached_property
    def current_column_names(self) -> set[str]:
        """The feeds' column names in lower case, including the deselected columns."""
        return {DELIVERY_ID_COLUMN} | {
            column.name.lower()
            for name, feed in self.feeds.items()
            for column in (*feed.columns, *self.list_written_columns(name))
        }

    def list_user_columns(self, table_schema: TableSchema) -> list[str]:
        """Return the columns whose values neither a feed nor the database can produce again."""
        known_names = self.current_column_names | {
            column.name.lower() for column in self.former_columns
        }
        return [
            column_schema.name
            for name, column_schema in table_schema.columns.items()
            if name not in known_names and not column_schema.is_generated
        ]

    def plan_alteration(
        self, dialect: Dialect, table_schema: TableSchema, feed_name: str
    ) -> Alteration:
        """Return the changes that make a table that mailtable created match `feed_name`."""
        columns = self.list_written_columns(feed_name)
        removed_columns = {
            (column.header, table_schema[column.name].name)
            for column in self.former_columns
            if column.name in table_schema and column.name.lower() not in self.current_column_names
        }
        renamed: dict[str, str] = {}
        added, retyped = {}, {}
        for column in columns:
            old_names = sorted(
                old_name
                for header, old_name in removed_columns
                if header == column.header and old_name not in renamed
            )
            if column.name in table_schema:
                column_schema = table_schema[column.name]
            elif old_names:
                column_schema = table_schema[old_names[0]]
                renamed[column_schema.name] = column.name
            else:
                added[column.name] = column.type
                continue
            if self._needs_type_change(dialect, column_schema, column):
                retyped[renamed.get(column_schema.name, column_schema.name)] = column.type
        dropped = sorted({name for _, name in removed_columns} - renamed.keys())
        primary_key = self._plan_primary_key(table_schema, renamed)
        if primary_key is None:
            dropped = [name for name in dropped if name not in table_schema.primary_key]
        return Alteration(
            renamed=renamed, added=added, retyped=retyped, dropped=dropped, primary_key=primary_key
        )

    def _needs_type_change(
        self, dialect: Dialect, column_schema: ColumnSchema, column: Column
    ) -> bool:
        current_columns = [
            column for feed in self.feeds for column in self.list_written_columns(feed)
        ]

        def is_defined(columns: Sequence[Column], name: str) -> bool:
            types = (column.type for column in columns if column.name.lower() == name.lower())
            return any(dialect.is_column_type(column_schema, column_type) for column_type in types)

        return (
            not dialect.is_column_type(column_schema, column.type)
            and is_defined(self.former_columns, column_schema.name)
            and not is_defined(current_columns, column.name)
        )

    def _plan_primary_key(
        self, table_schema: TableSchema, renamed: Mapping[str, str]
    ) -> Sequence[str] | None:
        current_key = frozenset(
            renamed.get(name, name).lower() for name in table_schema.primary_key
        )
        keys = {frozenset(map(str.lower, feed.key)): feed.key for feed in self.feeds.values()}
        if len(keys) > 1 or current_key in keys:
            return None
        if (
            current_key
            and frozenset(map(str.lower, table_schema.primary_key)) not in self.former_keys
        ):
            return None
        return next(iter(keys.values()))


def read_table_definition(db: Connection, catalog: Catalog, target: TargetTable) -> TableDefinition:
    candidates = catalog.get_table_feeds(target.table.name)
    feeds = {name: feed for name, feed in candidates.items() if _writes_to_target(feed, target)}
    learned_columns = {name: read_learned_columns(db, name) for name in feeds}
    former_columns = [column for columns in learned_columns.values() for column in columns]
    feed_history = read_feed_history(db, list(feeds))
    former_columns += feed_history.columns
    return TableDefinition(
        feeds=feeds,
        learned_columns=learned_columns,
        former_columns=list(set(former_columns)),
        former_keys=feed_history.keys,
    )


def _writes_to_target(feed: Feed, target: TargetTable) -> bool:
    """`feed` has the table's name. An unspecified schema matches any schema."""
    schemas = {schema.lower() for schema in (feed.table_schema, target.table.schema) if schema}
    return feed.destination == target.destination and len(schemas) < 2
