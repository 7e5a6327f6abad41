"""Handles the request to compare two versions of a feed on recent mail."""

import asyncio
from contextlib import ExitStack, closing

from mailtable_core.context import Context
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.field_changes import compare_specs
from mailtable_core.definitions.validation import dump_spec
from mailtable_core.rpc.feed_impact import FeedImpact
from mailtable_core.rpc.loader_requests import PreviewImpactRequest
from mailtable_loader.destinations.pool import ConnectionPool
from mailtable_loader.models import TargetTable
from mailtable_loader.parsing.batch_parser import BatchParser
from mailtable_loader.parsing.spool import RowSpool
from mailtable_loader.trials.impact_report import build_feed_impact
from mailtable_loader.trials.recent_messages import select_recent_messages
from mailtable_loader.trials.stored_mail import StoredMailTrial, run_stored_mail_trial
from mailtable_loader.trials.table_check import plan_against_table


async def preview_impact(
    ctx: Context, pool: ConnectionPool, parser: BatchParser, request: PreviewImpactRequest
) -> FeedImpact:
    catalog, name = await ctx.get_catalog(), request.feed
    stored_feed, draft = catalog.feeds.get(name), Feed.model_validate(request.spec)
    versions = [stored_feed, draft] if stored_feed else [draft]
    messages = await ctx.state.read(
        select_recent_messages, name, versions, request.limit, request.message_ids
    )
    # A definitions file grants its own table only, and not one that a console's draft names.
    granted_targets = {TargetTable.from_feed(draft)} if request.is_from_file else set()
    if stored_feed and catalog.get_entry("feeds", name).source is not None:
        granted_targets.add(TargetTable.from_feed(stored_feed))

    async def run_trial(feed: Feed, spool: RowSpool) -> tuple[StoredMailTrial, str | None]:
        is_from_file = TargetTable.from_feed(feed) in granted_targets
        plan, table_warning = await plan_against_table(
            ctx, pool, catalog, feed_name=name, feed=feed, is_from_file=is_from_file
        )
        trial = await run_stored_mail_trial(
            ctx, parser, feed_name=name, plan=plan, messages=messages, spool=spool
        )
        return trial, table_warning

    with ExitStack() as spools:
        results = [
            await run_trial(feed, spools.enter_context(closing(RowSpool()))) for feed in versions
        ]
        after, table_warning = results[-1]
        old_spec = dump_spec(stored_feed) if stored_feed else {}
        return await asyncio.to_thread(
            build_feed_impact,
            name,
            fields=compare_specs("feeds", old_spec, request.spec),
            messages=messages,
            before=results[0][0] if stored_feed else None,
            after=after,
            table_warning=table_warning,
        )
