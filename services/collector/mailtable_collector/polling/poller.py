"""One poll of an inbox: fetches and stores batches, reconnects, and records the result."""

import asyncio
import logging
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Connection

from mailtable_collector.ingestion import store_messages
from mailtable_collector.polling.refetch import retry_due_messages
from mailtable_collector.repositories import checkpoints
from mailtable_collector.repositories.checkpoints import PollResult, PollTrigger
from mailtable_collector.repositories.message_rows import MessageRow
from mailtable_collector.repositories.processed_ids import update_processed_ids
from mailtable_collector.sources.base import FetchBatch, MailSource, MessageScan, SourceCursor
from mailtable_collector.sources.errors import (
    CommandAbortedError,
    ConnectionLostError,
    MailboxNotConnectedError,
    RescanRequiredError,
    ServerUnreachableError,
)
from mailtable_collector.sources.failed_downloads import build_unfetchable_message
from mailtable_core.errors import MailtableError, TransientError
from mailtable_core.runtime.expiring_semaphore import ExpiringSemaphore
from mailtable_core.state.leases import LeaseLostError
from mailtable_core.state.tables.collector import Checkpoint

log = logging.getLogger(__name__)

# Consecutive reconnections without a collected message. Isolating one bad message takes two.
MAX_RECONNECTIONS = 3
# A server that was healthy may be restarting. The poll fails only after these delays.
RECONNECT_DELAYS_SECONDS = (0.5, 1, 2, 4)


@dataclass
class InboxPoller:
    source: MailSource
    download_limiter: ExpiringSemaphore
    trigger: PollTrigger
    # Without a lease, only the compare-and-swap on the checkpoint guards against other polls.
    lease_name: str | None = None
    # Whether the mailbox was opened since the last failed poll. `run` updates this.
    was_server_healthy: bool = False

    # The results of `run`.
    checkpoint: Checkpoint = field(init=False)
    message_count: int = field(init=False, default=0)  # New messages, including failed ones.
    failed_count: int = field(init=False, default=0)
    last_batch_rows: list[MessageRow] = field(init=False, default_factory=list)
    is_caught_up: bool = field(init=False, default=False)
    error: Exception | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        self._inbox = self.source.inbox
        self._ctx = self._inbox.ctx
        self._reconnection_count = 0

    async def run(self) -> None:
        """Poll and record the result. Raise only if the result cannot be recorded."""
        ctx = self._ctx
        initial_checkpoint = self.checkpoint = await ctx.state.write(self._record_start, ctx.now())
        if initial_checkpoint.paused:
            self.error = TransientError(initial_checkpoint.failure)
            return
        try:
            await self._poll_with_reconnect()
        except LeaseLostError:
            raise
        except Exception as error:
            self.error = error
            self.source.close()
            self.was_server_healthy = False
            self._log_error(error)
        result = PollResult(
            trigger=self.trigger,
            message_count=self.message_count,
            is_caught_up=self.is_caught_up,
            error=self.error,
            finished_at=ctx.now(),
        )
        checkpoint = initial_checkpoint._replace(scan=self.checkpoint.scan)
        await ctx.state.write(checkpoints.record_poll_result, self._inbox, checkpoint, result)

    def _record_start(self, db: Connection, now: datetime) -> Checkpoint:
        checkpoint = checkpoints.read_checkpoint(db, self._inbox.name)
        if checkpoint.paused:
            return checkpoint
        self._require_lease(db)
        return checkpoints.upsert_checkpoint(db, self._inbox.name, last_attempt_at=now)

    def _log_error(self, error: Exception) -> None:
        log_fields = {"inbox": self._inbox.name}
        if not isinstance(error, MailtableError):
            log.exception("poll_failed", extra=log_fields)
        elif isinstance(error, RescanRequiredError):
            log.error("inbox_paused", extra=log_fields | {"cause": str(error)})
        else:
            log.warning("poll_failed", extra=log_fields | {"cause": str(error)})

    async def _poll_with_reconnect(self) -> None:
        delays_seconds = list(RECONNECT_DELAYS_SECONDS)
        while True:
            was_connected = self.source.is_open
            try:
                cursor = await self.source.open(self.checkpoint)
                was_connected = self.was_server_healthy = True
                return await self._collect_messages(cursor)
            except checkpoints.CheckpointConflictError:
                pass  # Continue from the position that the other poll or the rescan stored.
            except (ConnectionLostError, ServerUnreachableError):
                if was_connected and self._reconnection_count < MAX_RECONNECTIONS:
                    self._reconnection_count += 1
                    self.source.close()
                elif not was_connected and self.was_server_healthy and delays_seconds:
                    await asyncio.sleep(delays_seconds.pop(0))
                else:
                    raise
            self.checkpoint = await self._ctx.state.read(
                checkpoints.read_checkpoint, self._inbox.name
            )

    async def _collect_messages(self, cursor: SourceCursor) -> None:
        start_time = self.checkpoint.rescan_from or self._inbox.start_time
        scan = await self.source.start_scan(self.checkpoint, start_time)
        if self.checkpoint.mailbox is None:
            # Bind the checkpoint to this mailbox, even if it is empty.
            await self._store_batch(FetchBatch(messages=[], cursor=cursor))
        try:
            await self._fetch_batches(scan)
        except MailboxNotConnectedError:
            raise
        except CommandAbortedError as error:
            await self._record_aborted_fetch(scan, cursor, error)
            raise
        if scan.is_finished:
            self.is_caught_up = True
            self.message_count += await retry_due_messages(self.source, cursor.uid_validity)

    async def _record_aborted_fetch(
        self, scan: MessageScan, cursor: SourceCursor, error: CommandAbortedError
    ) -> None:
        """Mark the message as suspect after the first abort, and as failed after the second."""
        if ref := scan.isolated_message:
            batch = FetchBatch(
                messages=[build_unfetchable_message(ref, error)],
                cursor=cursor._replace(last_uid=ref.uid, token=self.checkpoint.cursor_token),
                backlog_count=self.checkpoint.backlog,
            )
            await self._store_batch(batch)
        elif error.uid:
            checkpoint = self.checkpoint._replace(suspect_uid=error.uid)
            await self._ctx.state.write(self._advance_checkpoint, checkpoint)

    async def _fetch_batches(self, scan: MessageScan) -> None:
        """Fetch each batch while the previous one is being stored."""
        store_task = None
        try:
            while not scan.is_finished:
                permit = await self.download_limiter.acquire()
                try:
                    batch = await scan.fetch_next_batch()
                    permit.cancel_timeout()  # The batch stays in memory until it is stored.
                    if store_task:
                        await store_task
                except BaseException:
                    permit.release()
                    raise
                store_task = asyncio.create_task(self._store_batch(batch))
                store_task.add_done_callback(permit.release)
                if self.trigger == PollTrigger.TEST and batch.messages:
                    break
                if not scan.is_finished and await self._ctx.is_ingestion_paused():
                    break
                del batch  # Free its memory as soon as it is stored.
        finally:
            if store_task:
                await store_task

    async def _store_batch(self, batch: FetchBatch) -> None:
        checkpoint = self.checkpoint._replace(
            mailbox=batch.cursor.mailbox,
            uid_validity=batch.cursor.uid_validity,
            last_uid=batch.cursor.last_uid,
            cursor_token=batch.cursor.token,
            backlog=batch.backlog_count,
        )

        def advance_cursor(db: Connection) -> None:
            self._advance_checkpoint(db, checkpoint)
            update_processed_ids(
                db, self._inbox.name, added_ids=batch.processed_ids, removed_ids=batch.removed_ids
            )

        timeout_seconds = self._ctx.settings.round_seconds
        try:
            async with asyncio.timeout(timeout_seconds):
                result = await store_messages(
                    self._inbox,
                    batch.messages,
                    source_type=self._inbox.definition.type,
                    uid_validity=batch.cursor.uid_validity,
                    upcoming_refs=batch.upcoming_refs,
                    before_insert=advance_cursor,
                )
        except TimeoutError:
            raise TransientError(
                f"Storing the mail took too long: over MAILTABLE_ROUND_SECONDS={timeout_seconds:g}."
            ) from None
        self.checkpoint = checkpoint
        self.last_batch_rows = result.rows
        self.message_count += len(result.new_rows)
        self.failed_count += result.failed_count
        if any(not row.failed for row in result.rows):
            self._reconnection_count = 0
        run_stats = self._ctx.run_stats
        run_stats["messages"] += len(result.new_rows)
        run_stats["messages_found"] = run_stats["messages"] + batch.backlog_count

    def _advance_checkpoint(self, db: Connection, checkpoint: Checkpoint) -> None:
        self._require_lease(db)
        checkpoints.advance_checkpoint(db, expected=self.checkpoint, updated=checkpoint)

    def _require_lease(self, db: Connection) -> None:
        if self.lease_name:
            self._ctx.leases.require(db, self.lease_name)
