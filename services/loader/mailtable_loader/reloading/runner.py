"""Runs a table's reload jobs. The caller holds the table's lease."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, Concatenate, ParamSpec

from sqlalchemy import Connection

from mailtable_core.context import Context
from mailtable_core.errors import MailtableError, PermanentError, TransientError
from mailtable_core.rpc.reload_jobs import STALLED_JOB_TIMEOUT_SECONDS, ReloadJob
from mailtable_core.runtime.log_config import describe_error
from mailtable_core.runtime.tasks import run_in_background
from mailtable_core.state.leases import LeaseLostError
from mailtable_core.statuses import ReloadStatus
from mailtable_core.text import format_count
from mailtable_loader.destinations.pool import ConnectionPool
from mailtable_loader.models import TargetTable
from mailtable_loader.parsing.batch_parser import BatchParser
from mailtable_loader.reloading.inspection import inspect_reload_target
from mailtable_loader.reloading.selection import list_former_tables
from mailtable_loader.reloading.shadow_table import ShadowTable
from mailtable_loader.reloading.transaction import ReloadTransaction
from mailtable_loader.repositories import feed_membership, reload_jobs
from mailtable_loader.repositories.reload_results import (
    record_reload_completion,
    record_replayed_batch,
)
from mailtable_loader.repositories.requeue import build_target_column_values
from mailtable_tables.errors import InvalidFileError

log = logging.getLogger(__name__)

P = ParamSpec("P")

MAX_LISTED_DELIVERIES = 20


class ReloadJobRunner:
    def __init__(
        self,
        ctx: Context,
        pool: ConnectionPool,
        batch_parser: BatchParser,
        target: TargetTable,
        job: ReloadJob,
    ) -> None:
        self._ctx = ctx
        self._pool = pool
        self._batch_parser = batch_parser
        self._target = target
        self._job = job
        self._status = job.status

    async def run_job(self) -> None:
        """Raise only if the job must rerun: the destination may have committed, and state not."""
        try:
            async with run_in_background(self._send_heartbeats()):
                await self._reload_table()
        except LeaseLostError:
            raise
        except (PermanentError, InvalidFileError) as error:
            await self._update_job(status=ReloadStatus.REFUSED, error=str(error))
        except Exception as error:
            if self._status is ReloadStatus.COMMITTING:
                with suppress(TransientError):
                    await self._update_job(error=describe_error(error))
                raise
            if not isinstance(error, MailtableError):
                log.exception("reload_failed", extra={"feed": self._job.request.feed})
            message = f"{describe_error(error)} Nothing was changed."
            await self._update_job(status=ReloadStatus.FAILED, error=message)

    async def _reload_table(self) -> None:
        ctx, target = self._ctx, self._target
        previous_status = self._status
        if previous_status is ReloadStatus.QUEUED:
            await self._update_job(status=ReloadStatus.RUNNING)
        catalog, feed_name = await ctx.get_catalog(), self._job.request.feed
        await ctx.state.write(feed_membership.adopt_orphaned_deliveries, catalog, feed_name, target)
        destination = catalog.destinations.get(target.destination)
        if destination is None:
            raise PermanentError(f"Destination {target.destination} is no longer defined.")
        with ExitStack() as stack:
            async with self._pool.acquire(destination) as db:
                shadow = ShadowTable(db, await db.resolve_table(target.table))
                await shadow.finish_swap()
                if previous_status is ReloadStatus.RUNNING:
                    raise TransientError("The loader stopped during the reload. Reload again.")
                inspection = await inspect_reload_target(ctx, db, self._job.request, target)
                transaction = ReloadTransaction(
                    ctx, db, self._batch_parser, inspection, self._update_job
                )
                stack.callback(transaction.close)
                try:
                    is_recovery = previous_status is ReloadStatus.COMMITTING
                    await transaction.run_transaction(is_recovery=is_recovery)
                except Exception:
                    with suppress(TransientError):
                        await shadow.finish_swap()
                    raise
                await shadow.finish_swap()
            await self._record_result(transaction)

    async def _record_result(self, transaction: ReloadTransaction) -> None:
        ctx, target, request = self._ctx, self._target, self._job.request
        result, catalog = transaction.report.result, await ctx.get_catalog()
        if not request.undo_id:
            result.warnings += [
                f"Table {table}, which feed {request.feed} wrote before, keeps its rows."
                for table in await ctx.state.read(list_former_tables, target, request.feed)
            ]
        if not (request.undo_id or request.delivery_ids):
            result.warnings += await self._describe_unmatched_deliveries(transaction)
        for effects in () if request.dry_run else transaction.iter_effects():
            feed_name = effects[0][0].selected.delivery.feed
            plan = transaction.plans[feed_name]
            values = build_target_column_values(catalog, feed_name, plan.feed)
            await self._write_state(record_replayed_batch, target, plan, values, effects, ctx.now())

        def complete_job(db: Connection) -> None:
            now = ctx.now()
            if not request.dry_run:
                record_reload_completion(db, request, target, transaction.undone_row_count, now)
            values = {"status": ReloadStatus.SUCCEEDED, "result": result, "error": None}
            reload_jobs.update_job(db, self._job.id, now, **values)

        await self._write_state(complete_job)

    async def _describe_unmatched_deliveries(self, transaction: ReloadTransaction) -> list[str]:
        """Warn about loaded deliveries that the feed's rules no longer match.

        Their rows are kept: the rules may have been edited only to follow the sender's new format.
        """
        feed_name = self._job.request.feed
        feed = transaction.plans[feed_name].feed
        ids = await self._ctx.state.read(feed_membership.list_unmatched_deliveries, feed_name, feed)
        if not ids:
            return []
        listed_ids = ", ".join(delivery_id[:8] for delivery_id in ids[:MAX_LISTED_DELIVERIES])
        listed_ids += ", ..." if len(ids) > MAX_LISTED_DELIVERIES else ""
        file_count = format_count(len(ids), "loaded file")
        return [
            f"The rules of feed {feed_name} no longer select {file_count}: {listed_ids}. A reload "
            "keeps those rows. To remove them, run `mailtable undo DELIVERY` for each."
        ]

    async def _update_job(self, **values: Any) -> None:
        await self._write_state(reload_jobs.update_job, self._job.id, self._ctx.now(), **values)
        self._status = values.get("status", self._status)

    async def _write_state(
        self,
        transaction: Callable[Concatenate[Connection, P], object],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> None:
        """Raise LeaseLostError if another replica has taken over the job.

        Otherwise each replica would reopen the job that the other had finished, without end.
        """

        def write_with_lease(db: Connection) -> None:
            self._ctx.leases.require(db, self._target.lease_name)
            transaction(db, *args, **kwargs)

        await self._ctx.state.write(write_with_lease)

    async def _send_heartbeats(self) -> None:
        while True:
            await asyncio.sleep(STALLED_JOB_TIMEOUT_SECONDS / 10)
            with suppress(TransientError):
                await self._ctx.state.write(
                    reload_jobs.update_heartbeat, self._target, self._ctx.now()
                )
