"""Checks a version of a feed against its destination table, without writing."""

import asyncio
from dataclasses import replace

from mailtable_core.context import Context
from mailtable_core.definitions.catalog import Catalog
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.errors import MailtableError
from mailtable_loader.destinations.pool import ConnectionPool
from mailtable_loader.models import TargetTable
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_loader.planning.table_setup import TargetConfig, inspect_table
from mailtable_loader.reloading.schema_reconciliation import find_pending_alteration
from mailtable_loader.repositories.learned_columns import read_learned_columns
from mailtable_loader.trials.plan import build_trial_plan, convert_to_trial_plan
from mailtable_loader.writing.table_snapshot import read_table_snapshot
from mailtable_tables.errors import InvalidFileError

# The files can be compared without the destination, so a preview does not wait long for it.
TABLE_CHECK_TIMEOUT_SECONDS = 5


async def plan_against_table(
    ctx: Context,
    pool: ConnectionPool,
    catalog: Catalog,
    *,
    feed_name: str,
    feed: Feed,
    is_from_file: bool,
) -> tuple[LoadPlan, str | None]:
    """Return a trial plan with the limits of the table's columns.

    If the table conflicts with `feed` or is unreachable, return a plan without them, and a warning.
    """
    learned_columns = await ctx.state.read(read_learned_columns, feed_name)
    unconstrained_plan = build_trial_plan(feed, learned_columns)
    target = TargetTable.from_feed(feed)
    unchecked = f"Table {target} was not checked."
    if feed.destination not in catalog.destinations:
        return unconstrained_plan, f"{unchecked} Destination {feed.destination} is not saved."
    config = TargetConfig(
        feed=feed,
        destination=catalog.destinations[feed.destination],
        target=target,
        is_defined_in_file=is_from_file,
        conflicting_feeds=frozenset(),
    )
    catalog = replace(catalog, feeds=catalog.feeds | {feed_name: feed})
    try:
        async with (
            asyncio.timeout(TABLE_CHECK_TIMEOUT_SECONDS),
            pool.acquire(config.destination) as db,
        ):
            snapshot = await read_table_snapshot(db, target.table)
            if await find_pending_alteration(ctx, db, catalog, config, feed_name, snapshot):
                return unconstrained_plan, None  # The table is empty, so the loader alters it.
            inspection = await inspect_table(db, config, learned_columns)
    except InvalidFileError as error:
        return unconstrained_plan, f"Every new file would be held ({error.code}). {error.message}"
    except MailtableError as error:
        return unconstrained_plan, f"{unchecked} {error}"
    except TimeoutError:
        cause = f"The destination did not answer within {TABLE_CHECK_TIMEOUT_SECONDS} seconds."
        return unconstrained_plan, f"{unchecked} {cause}"
    return convert_to_trial_plan(inspection.plan), None
