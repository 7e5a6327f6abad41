"""Loads one table's waiting deliveries, and parses the next batch while one is written."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from datetime import UTC
from functools import partial
from typing import NamedTuple

from mailtable_core.context import Context
from mailtable_core.errors import TransientError
from mailtable_loader.batches import count_input_bytes, is_full_batch
from mailtable_loader.destinations.pool import ConnectionPool
from mailtable_loader.integrity.external_changes import (
    detect_external_changes,
    read_table_history,
    record_external_changes,
)
from mailtable_loader.integrity.future_entries import repair_future_entries
from mailtable_loader.models import (
    Delivery,
    DeliveryOutcome,
    ParsedDelivery,
    TargetTable,
    build_held_outcome,
)
from mailtable_loader.parsing.batch_parser import BatchParser
from mailtable_loader.parsing.spool import RowSpool
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_loader.planning.table_setup import TargetConfig, prepare_table
from mailtable_loader.reloading.schema_reconciliation import reconcile_table_schema
from mailtable_loader.repositories import delivery_queue
from mailtable_loader.repositories.delivery_order import refresh_report_dates
from mailtable_loader.repositories.learned_columns import (
    read_learned_columns,
    store_learned_columns,
)
from mailtable_loader.repositories.prior_deliveries import read_prior_deliveries
from mailtable_loader.repositories.sender_authentication import check_authentication
from mailtable_loader.workers.outcomes import finish_deliveries
from mailtable_loader.workers.payload_fetcher import PayloadFetcher
from mailtable_loader.writing.batch_writer import BatchWriter
from mailtable_loader.writing.load_order import list_report_date_columns
from mailtable_loader.writing.table_registry import StalePlanError
from mailtable_tables.errors import InvalidFileError

# After this time the worker releases its semaphore to the destination's other tables.
TIME_SLICE_SECONDS = 10
# This many files take longer to parse than to write. Their write waits until the next batch is
# with the parser, because it would compete for the GIL with preparing that batch.
MIN_PARSER_BOUND_FILES = 100
PREFETCH_START_TIMEOUT_SECONDS = 0.1
# The longest time that downloaded links wait for more to share their batch.
DOWNLOAD_BATCH_TIMEOUT_SECONDS = 1
# Senders control the new headers, so their number is limited.
MAX_LEARNED_COLUMNS = 100


class ParsedBatch(NamedTuple):
    files: list[ParsedDelivery]
    spool: RowSpool
    plan: LoadPlan | InvalidFileError  # An error holds every file of the batch.


class TableWorker:
    """Lives as long as the loader, and caches one load plan for each feed of its table."""

    def __init__(
        self,
        ctx: Context,
        pool: ConnectionPool,
        batch_parser: BatchParser,
        target: TargetTable,
        download_tasks: Mapping[str, asyncio.Task[None]],
    ) -> None:
        self._download_tasks = download_tasks  # By feed, while its links are being downloaded.
        self._ctx = ctx
        self._pool = pool
        self._batch_parser = batch_parser
        self._target = target
        self._plans: dict[str, tuple[TargetConfig, LoadPlan]] = {}
        self._is_failing = False
        self._is_writing = False
        self._prefetch_wakeup = asyncio.Event()
        self._prefetch_started = asyncio.Event()  # Also set if there is nothing to prefetch.

    def notify_new_deliveries(self) -> None:
        self._prefetch_wakeup.set()

    async def process_batches(self, fetcher: PayloadFetcher) -> bool:
        """Load batches for one time slice, and return whether more deliveries may be waiting."""
        has_cached_plans = bool(self._plans)
        try:
            try:
                return await self._process_batches(fetcher)
            except TransientError as error:
                # The cache may be stale: the table was dropped, or a pooled connection was closed.
                if not (has_cached_plans or isinstance(error, StalePlanError)):
                    raise
                self._plans.clear()
                return await self._process_batches(fetcher)
        except Exception:
            # Planning again tests the destination before the next attempt parses any file.
            self._plans.clear()
            self._is_failing = True
            raise

    async def _process_batches(self, fetcher: PayloadFetcher) -> bool:
        deadline = time.monotonic() + TIME_SLICE_SECONDS
        batch = await self._parse_next_batch(fetcher, excluded_ids=set())
        while batch:
            prefetch_task = None
            if time.monotonic() < deadline and not self._is_failing:
                self._prefetch_started.clear()
                prefetch_task = asyncio.create_task(self._prefetch_batch(fetcher, batch))
            self._is_writing = True
            try:
                with closing(batch.spool):
                    if prefetch_task and len(batch.files) >= MIN_PARSER_BOUND_FILES:
                        await self._wait_for_prefetch_start()
                    await self._write_and_record(batch)
            except BaseException:
                if prefetch_task:
                    prefetch_task.cancel()
                    await asyncio.gather(prefetch_task, return_exceptions=True)
                raise
            self._is_failing = self._is_writing = False
            self._prefetch_wakeup.set()
            if prefetch_task is None:
                return True
            batch = await prefetch_task
        return False

    async def _wait_for_prefetch_start(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(PREFETCH_START_TIMEOUT_SECONDS):
                await self._prefetch_started.wait()

    async def _prefetch_batch(
        self, fetcher: PayloadFetcher, current_batch: ParsedBatch
    ) -> ParsedBatch | None:
        """Parse the next batch, if one is waiting or arrives while the current one is written."""
        deliveries = [file.delivery for file in current_batch.files]
        await self._wait_for_more_downloads(deliveries)
        current_ids = {delivery.id for delivery in deliveries}
        while True:
            self._prefetch_wakeup.clear()
            batch = await self._parse_next_batch(fetcher, current_ids)
            self._prefetch_started.set()
            if self._is_writing and not batch:
                await self._prefetch_wakeup.wait()
            if batch or not self._is_writing:
                return batch

    async def _wait_for_more_downloads(self, previous_batch: Sequence[Delivery]) -> None:
        """Let a backlog of links accumulate: a batch costs as much CPU as several downloads."""
        download_task = self._download_tasks.get(previous_batch[0].feed)
        is_full = is_full_batch(len(previous_batch), count_input_bytes(previous_batch))
        if download_task and not is_full:
            await asyncio.wait([download_task], timeout=DOWNLOAD_BATCH_TIMEOUT_SECONDS)

    async def _parse_next_batch(
        self, fetcher: PayloadFetcher, excluded_ids: set[str]
    ) -> ParsedBatch | None:
        while batch := await self._ctx.state.read(
            delivery_queue.read_next_batch, self._target, excluded_ids | fetcher.deferred_ids
        ):
            try:
                plan = await self._get_plan(batch[0].feed)
                fetch_errors = fetcher.defer_unfetched_deliveries(plan.feed, batch)
                batch = list(fetch_errors)
                if batch:
                    parsed_batch = await self._parse_batch(plan, batch)
                    for file in parsed_batch.files:
                        file.report.error = fetch_errors[file.delivery] or file.report.error
                    return parsed_batch
            except InvalidFileError as error:
                files = [ParsedDelivery(delivery) for delivery in batch]
                return ParsedBatch(files, RowSpool(), error)
        return None

    async def _parse_batch(self, plan: LoadPlan, batch: Sequence[Delivery]) -> ParsedBatch:
        """Parse a prefix of `batch`, and again each time that the feed learns new columns."""
        while True:
            with ExitStack() as cleanup:
                spool = cleanup.enter_context(closing(RowSpool()))
                files = await self._batch_parser.parse_batch_prefix(
                    plan, batch, spool, on_job_start=self._prefetch_started.set
                )
                extended_plan = await self._add_new_columns(plan, files)
                if extended_plan is None:
                    cleanup.pop_all()
                    return ParsedBatch(files, spool, plan)
            plan = extended_plan

    async def _get_plan(self, feed_name: str) -> LoadPlan:
        ctx = self._ctx
        catalog = await ctx.get_catalog()
        config = TargetConfig.from_catalog(catalog, feed_name, self._target, reject_moved=True)
        cached_config, cached_plan = self._plans.get(feed_name, (None, None))
        if cached_plan and cached_config == config:
            return cached_plan
        learned_columns = await ctx.state.read(read_learned_columns, feed_name)
        async with self._pool.acquire(config.destination) as db:
            # This comes first, because the DDL would repair the table.
            snapshot = await detect_external_changes(ctx, db, self._target)
            snapshot = await reconcile_table_schema(ctx, db, catalog, config, feed_name, snapshot)
            plan = await prepare_table(db, config, learned_columns, snapshot)
            await repair_future_entries(ctx, db, snapshot)
        if config.feed.mode != "append" and list_report_date_columns(config.feed):
            await ctx.state.write(refresh_report_dates, feed_name, config.feed)
        self._plans[feed_name] = (config, plan)
        return plan

    async def _add_new_columns(
        self, plan: LoadPlan, files: Sequence[ParsedDelivery]
    ) -> LoadPlan | None:
        """Apply `on_new_column: add`. Return the extended plan, or None if no column was added."""
        if plan.feed.on_new_column != "add":
            return None
        remaining_capacity = MAX_LEARNED_COLUMNS + len(plan.feed.file_columns) - len(plan.columns)
        for file in files:
            feed_name = file.delivery.feed
            new_columns = file.report.new_columns
            if (
                not 0 < len(new_columns) <= remaining_capacity
                or file.report.missing_columns
                or check_authentication(plan.feed, file.delivery)
                or any("\0" in header for header in new_columns.values())
            ):
                continue
            await self._ctx.state.write(
                store_learned_columns, feed_name, new_columns, self._ctx.now()
            )
            self._plans.pop(feed_name, None)
            extended_plan = await self._get_plan(feed_name)
            if len(extended_plan.columns) > len(plan.columns):
                return extended_plan
        return None

    async def _write_and_record(self, batch: ParsedBatch) -> None:
        if isinstance(batch.plan, InvalidFileError):
            plan, outcomes = None, dict.fromkeys(batch.files, build_held_outcome(batch.plan))
        else:
            plan, outcomes = batch.plan, await self._write_batch(batch.plan, batch)
        await finish_deliveries(self._ctx, self._target, plan, outcomes)

    async def _write_batch(
        self, plan: LoadPlan, batch: ParsedBatch
    ) -> dict[ParsedDelivery, DeliveryOutcome]:
        ctx = self._ctx
        prior = await read_prior_deliveries(ctx, plan, batch.files)
        history = await ctx.state.read(read_table_history, self._target)
        async with self._pool.acquire(plan.destination) as db:
            check_table = partial(record_external_changes, ctx, db, history)
            now = ctx.now().astimezone(UTC)
            writer = BatchWriter(db, plan, batch.spool, now, prior, ctx.state, check_table)
            return await writer.write(batch.files)
