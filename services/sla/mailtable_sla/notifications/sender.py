"""Sends stored notifications at least once: each is marked as sent only after it was sent."""

import asyncio
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from itertools import chain

from sqlalchemy import Connection

from mailtable_core.context import Context
from mailtable_core.definitions.feed.sla_options import TargetRole
from mailtable_core.runtime.retry import run_periodically
from mailtable_sla.notifications.batch import (
    MAX_BATCH_SECONDS,
    MIN_SEND_INTERVAL_SECONDS,
    RETRY_PERIOD,
    BatchSender,
)
from mailtable_sla.notifications.queue import NOTIFICATIONS_SIGNAL
from mailtable_sla.notifications.smtp_oauth import SmtpTokenCache
from mailtable_sla.repositories import notifications
from mailtable_sla.repositories.notifications import NotificationRow

MAX_CONCURRENT_SENDS = 64
# An unresponsive target must not delay the other targets.
MAX_CONCURRENT_SENDS_PER_TARGET = 4
# The notifications of a batch share their state transactions and their connection.
MAX_BATCH_SIZE = 100
MAX_POLL_INTERVAL_SECONDS = 5.0

_SUBJECT_BY_ROLE: dict[TargetRole, str] = {
    "reminder": "Reminder",
    "escalation": "Reminder",
    "on_loaded": "The on_loaded webhook",
    "supplier": "Supplier mail",
}


class NotificationSender:
    def __init__(self, ctx: Context, smtp_tokens: SmtpTokenCache) -> None:
        self._ctx = ctx
        self._batch_sender = BatchSender(ctx, smtp_tokens)
        self._paced_targets: set[str] = set()  # Each has a minimum interval, and only one task.
        self._waiter = ctx.state.signals.create_waiter(NOTIFICATIONS_SIGNAL)
        self._target_by_task: dict[asyncio.Task[None], str] = {}
        self._is_draining = False
        self._drain_error_by_target: dict[str, str] = {}

    async def release_claims(self) -> None:
        """Release the claims of a crashed process. No other replica may be running."""
        if await self._ctx.state.read(notifications.has_claims):
            await self._ctx.state.write(notifications.release_claims)

    async def serve(self) -> None:
        await run_periodically("notifications", self._run_iteration, self._waiter)

    async def drain(self, *, ignore_backoff: bool = True) -> list[str]:
        """Send the unsent notifications, and return each failing target's error."""
        self._is_draining, self._drain_error_by_target = True, {}
        due_by = self._ctx.now() + (RETRY_PERIOD if ignore_backoff else timedelta())
        while True:
            # A send that ends during the query may unblock its successor, so query once more.
            was_idle = not self._target_by_task
            if not await self._start_sends(due_by) and was_idle:
                return list(self._drain_error_by_target.values())
            if self._target_by_task:
                await asyncio.wait(self._target_by_task, return_when=asyncio.FIRST_COMPLETED)

    async def close(self) -> None:
        for task in self._target_by_task:
            task.cancel()
        await asyncio.gather(*self._target_by_task, return_exceptions=True)

    async def _run_iteration(self) -> float:
        """Start the sends that are due, and return the seconds until the next iteration."""
        if not self._target_by_task:
            next_attempt_at = await self._ctx.state.read(notifications.read_next_attempt_time)
            if next_attempt_at is None:
                return MAX_POLL_INTERVAL_SECONDS
            delay_seconds = (next_attempt_at - self._ctx.now()).total_seconds()
            if delay_seconds > 0:
                return min(MAX_POLL_INTERVAL_SECONDS, delay_seconds)
        return 0 if await self._start_sends(self._ctx.now()) else 1

    async def _start_sends(self, due_by: datetime) -> bool:
        """Start a task for each batch that can be sent. Return whether any was due."""
        task_counts = Counter(self._target_by_task.values())
        # While draining, a target that has failed counts as saturated.
        for target_hash in self._drain_error_by_target:
            task_counts[target_hash] += MAX_CONCURRENT_SENDS_PER_TARGET
        free_task_count = MAX_CONCURRENT_SENDS - len(self._target_by_task)
        id_batches = await self._ctx.state.read(
            self._plan_batches, due_by, task_counts, free_task_count
        )
        if not id_batches:
            return False
        for batch in await self._ctx.state.write(self._claim_batches, id_batches, due_by):
            task = asyncio.create_task(self._send_batch(batch))
            self._target_by_task[task] = batch[0].target_hash
            task.add_done_callback(self._on_send_done)
        return True

    def _on_send_done(self, task: asyncio.Task[None]) -> None:
        del self._target_by_task[task]
        self._waiter.wake()

    def _plan_batches(
        self, db: Connection, due_by: datetime, task_counts: Counter[str], max_batch_count: int
    ) -> list[list[str]]:
        """Divide each target's due notifications among its free tasks, and return their ids."""
        saturated_targets = [
            target_hash
            for target_hash, task_count in task_counts.items()
            if task_count >= MAX_CONCURRENT_SENDS_PER_TARGET or target_hash in self._paced_targets
        ]
        ids_by_target: defaultdict[str, list[str]] = defaultdict(list)
        for candidate in notifications.list_claimable_notifications(
            db,
            due_by=due_by,
            now=self._ctx.now(),
            excluded_targets=saturated_targets,
            limit=MAX_BATCH_SIZE * MAX_CONCURRENT_SENDS_PER_TARGET,
        ):
            ids_by_target[candidate.target_hash].append(candidate.id)
            if candidate.kind in MIN_SEND_INTERVAL_SECONDS:
                self._paced_targets.add(candidate.target_hash)
        batches = []
        for target_hash, ids in ids_by_target.items():
            if target_hash in self._paced_targets:
                batches.append(ids[:1])
            else:
                count = min(len(ids), MAX_CONCURRENT_SENDS_PER_TARGET - task_counts[target_hash])
                batches += [ids[index::count][:MAX_BATCH_SIZE] for index in range(count)]
        return batches[:max_batch_count]

    def _claim_batches(
        self, db: Connection, id_batches: list[list[str]], due_by: datetime
    ) -> list[list[NotificationRow]]:
        """Claim the ids, and append to each batch the later notifications of its feeds."""
        now = self._ctx.now()
        claim_seconds = MAX_BATCH_SECONDS + 2 * self._ctx.settings.send_seconds
        claimed_rows = notifications.claim_notifications(
            db,
            list(chain.from_iterable(id_batches)),
            due_by=due_by,
            now=now,
            claimed_until=now + timedelta(seconds=claim_seconds),
        )
        rows_by_id = {row.id: row for row in claimed_rows}
        batches = [[rows_by_id[id_] for id_ in ids if id_ in rows_by_id] for ids in id_batches]
        batch_by_sequence = {(row.feed, row.role): batch for batch in batches for row in batch}
        for row in notifications.list_unsent_successors(db, list(rows_by_id), MAX_BATCH_SIZE):
            batch_by_sequence[row.feed, row.role].append(row)
        return [batch for batch in batches if batch]

    async def _send_batch(self, batch: list[NotificationRow]) -> None:
        results = await self._batch_sender.send_batch(batch)
        for row in batch:
            if self._is_draining and (result := results.get(row.id)) and result.next_attempt_at:
                error_message = f"{_SUBJECT_BY_ROLE[row.role]} for {row.feed}: {result.failure}"
                self._drain_error_by_target[batch[0].target_hash] = error_message
