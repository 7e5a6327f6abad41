"""The load plan of a trial."""

from collections.abc import Sequence
from dataclasses import replace

from mailtable_contracts.read_options import Column
from mailtable_core.definitions.destination import Destination
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.feed.write_options import DELIVERY_ID_COLUMN
from mailtable_core.secrets import Secret
from mailtable_loader.models import TargetTable
from mailtable_loader.planning.load_plan import LoadPlan, merge_learned_columns
from mailtable_loader.planning.table_schema import ColumnSchema, TableSchema


def build_trial_plan(feed: Feed, learned_columns: Sequence[Column] = ()) -> LoadPlan:
    """Return a plan for a table that stores any value of each column's type."""
    columns = merge_learned_columns(feed, learned_columns)
    column_schemas = {
        column.name.lower(): ColumnSchema(column.name, column.type, column.type)
        for column in (*columns, *feed.metadata_columns, Column(name=DELIVERY_ID_COLUMN))
    }
    plan = LoadPlan(
        feed=feed,
        destination=Destination.model_construct(url=Secret.model_construct()),
        engine="",
        table=TargetTable.from_feed(feed).table,
        table_schema=TableSchema(column_schemas),
        columns=columns,
        created_by_mailtable=True,
        is_granted=True,
        conflicting_feeds=frozenset(),
    )
    return convert_to_trial_plan(plan)


def convert_to_trial_plan(plan: LoadPlan) -> LoadPlan:
    """Return `plan` with the row encoding that `trials.rows` reads."""
    return replace(accept_new_columns(plan), engine="json")


def accept_new_columns(plan: LoadPlan) -> LoadPlan:
    """Ignore the columns that `on_new_column: add` would add as text, which accepts any value."""
    if plan.feed.on_new_column != "add":
        return plan
    return replace(plan, feed=plan.feed.model_copy(update={"on_new_column": "ignore"}))
