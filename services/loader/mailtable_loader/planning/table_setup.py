"""Checks that a feed may write its table, and creates the table or its missing columns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mailtable_contracts.read_options import Column
from mailtable_core.definitions.catalog import Catalog
from mailtable_core.definitions.destination import Destination
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.feed.write_options import DELIVERY_ID_COLUMN
from mailtable_core.definitions.relations import can_own_same_rows
from mailtable_core.errors import TransientError
from mailtable_core.statuses import ReasonCode
from mailtable_loader.destinations.base import DestinationConnection, reraise_as_file_error
from mailtable_loader.destinations.dialect import Dialect, TableName
from mailtable_loader.models import TargetTable
from mailtable_loader.planning.load_plan import LoadPlan, build_table_spec, merge_learned_columns
from mailtable_loader.planning.table_compatibility import validate_table_compatibility
from mailtable_loader.planning.table_schema import ColumnSchema, TableSchema
from mailtable_loader.writing.ledger import Ledger
from mailtable_loader.writing.table_registry import (
    TableRegistration,
    TableRegistry,
    is_managed_table,
)
from mailtable_loader.writing.table_snapshot import TableSnapshot, read_table_snapshot
from mailtable_tables.errors import InvalidFileError


class TargetConfig(NamedTuple):
    """The current definitions that apply to one feed and one target table."""

    feed: Feed
    destination: Destination
    target: TargetTable
    is_defined_in_file: bool
    conflicting_feeds: frozenset[str]

    @classmethod
    def from_catalog(
        cls, catalog: Catalog, feed_name: str, target: TargetTable, *, reject_moved: bool = False
    ) -> "TargetConfig":
        """With `reject_moved`, raise TransientError if the feed now writes another table."""
        feed = catalog.feeds.get(feed_name)
        if feed is None:
            raise InvalidFileError(ReasonCode.FEED_DELETED, f"Feed {feed_name} no longer exists.")
        destination = catalog.destinations.get(target.destination)
        if destination is None:
            message = f"Destination {target.destination} is no longer defined."
            raise InvalidFileError(ReasonCode.DESTINATION_DELETED, message)
        if reject_moved and TargetTable.from_feed(feed) != target:
            # The scheduler moves the deliveries at the start of the table's next time slice.
            raise TransientError(f"Feed {feed_name} has just moved from table {target} to another.")
        conflicting_feeds = frozenset(
            other_name
            for other_name, other_feed in catalog.get_table_feeds(feed.table).items()
            if feed.is_replacing
            and other_feed.destination != feed.destination
            and can_own_same_rows(feed, other_feed)
        )
        return cls(
            feed=feed,
            destination=destination,
            target=target,
            is_defined_in_file=catalog.get_entry("feeds", feed_name).source is not None,
            conflicting_feeds=conflicting_feeds,
        )

    def is_granted(self, table: TableName) -> bool:
        """Return whether a definitions file or the destination's `tables` grants `table`."""
        granted_names = {name.lower() for name in self.destination.tables}
        return self.is_defined_in_file or bool(
            granted_names & {str(table).lower(), str(self.target.table).lower()}
        )


class TableInspection(NamedTuple):
    """A load plan, and the DDL that the destination needs before the plan can be executed."""

    plan: LoadPlan
    exists: bool
    registration: TableRegistration | None  # Also None if the ledger does not exist.
    table_statements: list[str]

    @property
    def is_ready(self) -> bool:
        return bool(self.registration) and not self.table_statements


async def inspect_table(
    db: DestinationConnection, config: TargetConfig, learned_columns: Sequence[Column]
) -> TableInspection:
    """Plan the load without writing. Raise InvalidFileError if the feed cannot write the table."""
    snapshot = await read_table_snapshot(db, config.target.table)
    return _plan_table(db, config, learned_columns, snapshot)


def _plan_table(
    db: Dialect, config: TargetConfig, learned_columns: Sequence[Column], snapshot: TableSnapshot
) -> TableInspection:
    feed, table, table_schema = config.feed, snapshot.table, snapshot.table_schema
    registration = snapshot.registration
    is_managed = table_schema is None or is_managed_table(registration, table_schema)
    if not (is_managed or config.is_granted(table)):
        raise build_not_granted_error(config.target)

    columns = merge_learned_columns(feed, learned_columns)
    table_spec = build_table_spec(feed, table, columns)
    # A typo in a feed must not alter an unmanaged table, so only learned columns are added to it.
    learned_names = {column.name for column in columns if column not in feed.columns}
    new_columns = {
        name: column_type
        for name, column_type in table_spec.columns.items()
        if (is_managed or name in learned_names) and name not in (table_schema or ())
    }
    planned_columns = dict(table_schema.columns) if table_schema else {}
    for column in (*columns, *feed.metadata_columns, Column(name=DELIVERY_ID_COLUMN)):
        if column.name in new_columns:
            column_schema = ColumnSchema(column.name, db.sql_types[column.type], column.type)
            planned_columns[column.name.lower()] = column_schema
    if len(planned_columns) > db.max_columns:
        # A sender's new columns must hold only that file, and not the feed's other files.
        existing_columns = [column for column in learned_columns if column.name not in new_columns]
        if len(existing_columns) < len(learned_columns):
            return _plan_table(db, config, existing_columns, snapshot)
        raise InvalidFileError(
            ReasonCode.TABLE_MISMATCH,
            f"Table {table} would have {len(planned_columns):,} columns, and the limit is "
            f"{db.max_columns:,}. Remove columns from the feed, and retry.",
        )

    if table_schema:
        planned_schema = replace(table_schema, columns=planned_columns)
        table_statements = db.build_add_column_statements(table, new_columns)
        if is_managed:
            table_statements += table_schema.required_statements
    else:
        planned_schema = TableSchema(planned_columns)
        table_statements = db.build_create_statements(table_spec)
    plan = LoadPlan(
        feed=feed,
        destination=config.destination,
        engine=db.engine,
        table=table,
        table_schema=planned_schema,
        columns=columns,
        created_by_mailtable=is_managed,
        is_granted=config.is_granted(table),
        conflicting_feeds=config.conflicting_feeds,
    )
    written_columns = [*columns, *plan.metadata_columns]
    validate_table_compatibility(str(config.target.table), planned_schema, written_columns)
    return TableInspection(
        plan=plan,
        exists=table_schema is not None,
        registration=registration,
        table_statements=table_statements,
    )


async def prepare_table(
    db: DestinationConnection,
    config: TargetConfig,
    learned_columns: Sequence[Column],
    snapshot: TableSnapshot | None = None,
) -> LoadPlan:
    """Create the ledger, the table and its columns where they are missing, and return the plan."""
    snapshot = snapshot or await read_table_snapshot(db, config.target.table)
    inspection = _plan_table(db, config, learned_columns, snapshot)
    if inspection.is_ready:
        return inspection.plan
    if snapshot.missing_ledger_specs:
        await _create_ledger(db, snapshot.table)
    async with db.lock_schema(snapshot.table):
        snapshot = await read_table_snapshot(db, config.target.table, has_ledger=True)
        inspection = _plan_table(db, config, learned_columns, snapshot)
        snapshot = await _execute_table_statements(db, inspection)
    inspection = _plan_table(db, config, learned_columns, snapshot)
    if not inspection.is_ready:
        raise TransientError(f"Table {config.target} changed while it was being set up.")
    return inspection.plan


async def _create_ledger(db: DestinationConnection, table: TableName) -> None:
    async with db.lock_schema():
        await db.execute_script(await Ledger(db, table).list_missing_statements())


async def _execute_table_statements(
    db: DestinationConnection, inspection: TableInspection
) -> TableSnapshot:
    """Register and create or extend the table, and return its new snapshot."""
    table, registration = inspection.plan.table, inspection.registration
    registry = TableRegistry(db, table)
    # Register first: MySQL commits each DDL statement, and a crash must not leave a table that
    # mailtable created without a registration.
    if not (inspection.exists and registration):
        registration = await registry.register_table(
            created=not inspection.exists, previous=registration
        )
    with reraise_as_file_error():
        await db.execute_script(inspection.table_statements)
    table_schema = await db.describe_table(table)
    if table_schema and not inspection.exists:
        await registry.set_initial_physical_id(table_schema.physical_id)
    return TableSnapshot(table, table_schema, registration, missing_ledger_specs=[])


def build_not_granted_error(target: TargetTable) -> InvalidFileError:
    return InvalidFileError(
        ReasonCode.TABLE_NOT_GRANTED,
        f"Table {target} was not created by mailtable. Ask an administrator to add the table to "
        "the destination's `tables`, and retry.",
    )
