"""Runs one worker for each table that has waiting deliveries, with backoff after a failure."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING

from mailtable_core.context import Context
from mailtable_core.errors import ConflictError
from mailtable_core.state.leases import LeaseLostError
from mailtable_loader.destinations.pool import ConnectionPool
from mailtable_loader.models import TargetTable
from mailtable_loader.parsing.batch_parser import BatchParser
from mailtable_loader.repositories import delivery_queue, reload_jobs, requeue
from mailtable_loader.workers.backoff import TableBackoff, report_failure
from mailtable_loader.workers.link_downloader import LinkDownloader
from mailtable_loader.workers.payload_fetcher import PayloadFetcher

if TYPE_CHECKING:
    from mailtable_loader.workers.table_worker import TableWorker

# Longer than a worker's time slice, and shorter than the timeout of the waiting request.
TABLE_LOCK_TIMEOUT_SECONDS = 45
_LEASE_POLL_INTERVAL_SECONDS = 0.2


class TableScheduler:
    def __init__(self, ctx: Context, pool: ConnectionPool, batch_parser: BatchParser) -> None:
        self.link_downloader = LinkDownloader(ctx, lambda target: self.wake([target]))
        self._backoffs: dict[TargetTable, TableBackoff] = {}
        self._ctx = ctx
        self._pool = pool
        self._batch_parser = batch_parser
        self._workers: dict[TargetTable, TableWorker] = {}
        self._fetchers: dict[TargetTable, PayloadFetcher] = {}
        self._tasks: dict[TargetTable, asyncio.Task[None]] = {}
        self._pending_targets: set[TargetTable] = set()
        # A lease excludes only other processes.
        self._locks: defaultdict[TargetTable, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._idle_until = 0.0
        # One semaphore per destination, so that an unreachable one cannot block the others.
        self._semaphores: defaultdict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(ctx.settings.loader_tables)
        )
        # Tables with large files leave one permit of that semaphore to the others.
        self._large_file_semaphores: defaultdict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(max(1, ctx.settings.loader_tables - 1))
        )

    @property
    def failures(self) -> dict[TargetTable, TableBackoff]:
        """The latest failure of each table whose worker, payload fetcher or link is in backoff."""
        fetch_failures = {
            target: fetcher.failure for target, fetcher in self._fetchers.items() if fetcher.failure
        }
        return self.link_downloader.failures | fetch_failures | self._backoffs

    def wake(self, targets: Iterable[TargetTable], *, ignore_backoff: bool = False) -> None:
        for target in dict.fromkeys(targets):
            self._idle_until = 0
            if fetcher := self._fetchers.get(target):
                fetcher.resume(ignore_backoff=ignore_backoff)
            if worker := self._workers.get(target):
                worker.notify_new_deliveries()
            backoff = self._backoffs.get(target)
            if ignore_backoff or backoff is None or backoff.is_expired():
                self._pending_targets.add(target)
                if target not in self._tasks:
                    self._tasks[target] = asyncio.create_task(self._run_worker(target))

    async def scan_waiting_tables(self, *, ignore_backoff: bool = False) -> None:
        """Wake the tables whose work was left by a restart, an outage or another replica."""
        # The work of a crashed replica is unavailable until its lease expires anyway.
        self._idle_until = time.monotonic() + self._ctx.settings.lease_seconds / 3
        state, catalog = self._ctx.state, await self._ctx.get_catalog()
        if misdirected := await state.read(requeue.list_misdirected, catalog):
            await state.write(requeue.requeue_misdirected, misdirected)
        await self.link_downloader.scan_pending_links(ignore_backoff=ignore_backoff)
        waiting_targets = await state.read(delivery_queue.list_waiting_targets)
        waiting_targets += await state.read(reload_jobs.list_job_targets)
        for target in self._fetchers.keys() - {*waiting_targets, *self._tasks}:
            fetcher = self._fetchers.pop(target)
            fetcher.cancel()
            if fetcher.deferred_ids:
                self._idle_until = 0  # They may have been queued after the query. Scan again.
        for target in self._backoffs.keys() - waiting_targets:
            del self._backoffs[target]
        for target in list(self._backoffs):
            if await state.read(requeue.list_moved_feeds, catalog, target):
                self.wake([target], ignore_backoff=True)
        self.wake(waiting_targets, ignore_backoff=ignore_backoff)

    def is_idle(self) -> bool:
        """Return whether a recent scan found no work, and no table has been woken since."""
        return time.monotonic() < self._idle_until

    async def wait_until_idle(self) -> None:
        while tasks := self._list_tasks():
            await asyncio.wait(tasks)

    async def close(self) -> None:
        tasks = self._list_tasks()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    @asynccontextmanager
    async def lock_target(self, target: TargetTable) -> AsyncIterator[None]:
        """Exclude all workers from `target`. Raise ConflictError if the lock times out."""
        deadline = time.monotonic() + TABLE_LOCK_TIMEOUT_SECONDS
        async with AsyncExitStack() as stack:
            try:
                async with asyncio.timeout(TABLE_LOCK_TIMEOUT_SECONDS):
                    await stack.enter_async_context(self._locks[target])
                while not await stack.enter_async_context(self._hold_lease(target)):
                    if time.monotonic() > deadline:
                        raise TimeoutError
                    await asyncio.sleep(_LEASE_POLL_INTERVAL_SECONDS)
            except TimeoutError:
                raise ConflictError(f"Table {target} is being written. Try again later.") from None
            yield

    def _list_tasks(self) -> list[asyncio.Task[None]]:
        fetch_tasks = [fetcher.task for fetcher in self._fetchers.values() if fetcher.task]
        return [*self._tasks.values(), *fetch_tasks, *self.link_downloader.tasks.values()]

    def _hold_lease(self, target: TargetTable) -> AbstractAsyncContextManager[bool]:
        return self._ctx.leases.hold(target.lease_name)

    @asynccontextmanager
    async def _acquire_permit(self, target: TargetTable) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            if await self._ctx.state.read(delivery_queue.has_large_waiting_file, target):
                await stack.enter_async_context(self._large_file_semaphores[target.destination])
            await stack.enter_async_context(self._semaphores[target.destination])
            yield

    async def _run_time_slice(self, target: TargetTable) -> bool:
        """Run the table's reload jobs, then load deliveries. Return whether more may be waiting."""
        # Imported here, because most runs from cron find no mail.
        from mailtable_loader.workers.table_worker import TableWorker

        ctx = self._ctx
        while job := await ctx.state.read(reload_jobs.get_next_job, target):
            from mailtable_loader.reloading.runner import ReloadJobRunner

            self._workers.pop(target, None)
            await ReloadJobRunner(ctx, self._pool, self._batch_parser, target, job).run_job()
        catalog = await ctx.get_catalog()
        if moved_feeds := await ctx.state.read(requeue.list_moved_feeds, catalog, target):
            await ctx.state.write(requeue.move_waiting_deliveries, catalog, target, moved_feeds)
            self.wake(TargetTable.from_feed(catalog.feeds[name]) for name in moved_feeds)
        if target not in self._fetchers:
            self._fetchers[target] = PayloadFetcher(ctx, target, partial(self.wake, [target]))
        if target not in self._workers:
            self._workers[target] = TableWorker(
                ctx, self._pool, self._batch_parser, target, self.link_downloader.tasks
            )
        return await self._workers[target].process_batches(self._fetchers[target])

    async def _run_worker(self, target: TargetTable) -> None:
        ctx = self._ctx
        try:
            while target in self._pending_targets:
                async with (
                    self._acquire_permit(target),
                    self._locks[target],
                    self._hold_lease(target) as has_lease,
                ):
                    self._pending_targets.discard(target)
                    if has_lease and await self._run_time_slice(target):
                        self._pending_targets.add(target)
                if has_lease:
                    self._backoffs.pop(target, None)
                elif await ctx.state.read(reload_jobs.get_next_job, target):
                    # A user is waiting for the job, and the lease's holder may have crashed.
                    await asyncio.sleep(_LEASE_POLL_INTERVAL_SECONDS)
                    self._pending_targets.add(target)
        except LeaseLostError:
            pass  # The replica that took the lease continues the reload job.
        except Exception as error:
            previous = self._backoffs.get(target)
            self._backoffs[target] = TableBackoff.from_error(error, previous=previous)
            await report_failure(ctx, target, error)
        finally:
            del self._tasks[target]
