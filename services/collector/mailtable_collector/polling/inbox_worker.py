"""Runs the scheduled polls of one inbox, and waits for push notifications between them."""

import asyncio
from contextlib import closing, suppress

from mailtable_collector.polling.poller import InboxPoller
from mailtable_collector.repositories import checkpoints
from mailtable_collector.repositories.checkpoints import PollTrigger
from mailtable_collector.sources.base import MailSource
from mailtable_core.errors import PermanentError, TransientError
from mailtable_core.queries.inboxes import compute_next_poll_time
from mailtable_core.runtime.expiring_semaphore import ExpiringSemaphore
from mailtable_core.runtime.retry import run_periodically
from mailtable_core.state.tables.collector import COLLECTOR_SIGNAL, Checkpoint

# Renews IMAP IDLE well before the idle timeout of servers (30 minutes) and most firewalls.
MAX_WAIT_SECONDS = 240
# Microsoft 365 announces mail before it can be fetched, so poll again after each of these delays.
REPOLL_DELAYS_SECONDS = (1, 2, 4, 8, 15)
# Mail arrives in bursts. Dovecot delays a notification by half a second, but reports new mail at
# once when IDLE starts or ends. So for this long after new mail, IDLE is restarted frequently.
BURST_SECONDS = 0.3
BURST_IDLE_SECONDS = 0.025
# After this many consecutive disconnections, push is disabled until the next scheduled poll.
MAX_PUSH_DISCONNECTIONS = 3
# A disconnection after a longer wait resets the count.
MIN_STABLE_WAIT_SECONDS = 30


class InboxWorker:
    def __init__(
        self, source: MailSource, download_limiter: ExpiringSemaphore, lease_name: str | None
    ) -> None:
        self._source = source
        self._inbox = source.inbox
        self._ctx = source.inbox.ctx
        self._download_limiter = download_limiter
        self._lease_name = lease_name
        self._waiter = self._ctx.state.signals.create_waiter(COLLECTOR_SIGNAL)
        self._is_push_enabled = self._inbox.definition.uses_push
        self._disconnection_count = 0
        self._was_server_healthy = False
        self._repoll_delays: list[float] = []
        # In event loop time.
        self._repoll_at: float | None = None
        self._burst_ends_at = 0.0

    async def run(self) -> None:
        with closing(self._source):
            await run_periodically(f"inbox:{self._inbox.name}", self._run_iteration)

    async def _run_iteration(self) -> float:
        """Poll or wait once. The waiting happens here, so the returned delay is always 0."""
        now = self._ctx.now()
        checkpoint = await self._read_checkpoint()
        next_poll_at = compute_next_poll_time(self._inbox.definition, checkpoint, now)
        delay_seconds = min((next_poll_at - now).total_seconds(), MAX_WAIT_SECONDS)
        can_push = self._is_push_enabled and self._disconnection_count < MAX_PUSH_DISCONNECTIONS
        if checkpoint.paused:
            await self._wait_disconnected(MAX_WAIT_SECONDS)
        elif delay_seconds <= 0:
            self._is_push_enabled = self._inbox.definition.uses_push
            self._disconnection_count = 0
            await self._poll(PollTrigger.SCHEDULE)
        elif checkpoint.failures or not can_push:
            await self._wait_disconnected(delay_seconds)
        elif not self._source.is_open or self._should_repoll():
            await self._poll(PollTrigger.PUSH)
        else:
            await self._wait_for_push(delay_seconds)
        return 0

    async def _read_checkpoint(self) -> Checkpoint:
        """Return the checkpoint, without its backoff if a secret changed since the failure."""
        checkpoint = await self._ctx.state.read(checkpoints.read_checkpoint, self._inbox.name)
        if checkpoint.failed_sign_in and checkpoint.sealed_failed_secrets:
            cipher = self._ctx.cipher
            with suppress(PermanentError):  # The key is missing, which the next poll reports.
                failed_digest = cipher.decrypt(checkpoint.sealed_failed_secrets)
                if failed_digest != checkpoints.compute_secrets_digest(self._inbox):
                    return checkpoint._replace(failed_sign_in=None)
        return checkpoint

    def _should_repoll(self) -> bool:
        if self._source.has_announced_mail:
            self._repoll_delays = list(REPOLL_DELAYS_SECONDS)
            return True
        return self._repoll_at is not None and self._repoll_at <= asyncio.get_running_loop().time()

    async def _poll(self, trigger: PollTrigger) -> None:
        poller = InboxPoller(
            self._source,
            self._download_limiter,
            trigger,
            lease_name=self._lease_name,
            was_server_healthy=self._was_server_healthy,
        )
        await poller.run()
        self._was_server_healthy = poller.was_server_healthy
        now = asyncio.get_running_loop().time()
        if poller.message_count > poller.failed_count:
            self._repoll_delays = []
            self._burst_ends_at = now + BURST_SECONDS
        self._repoll_at = now + self._repoll_delays.pop(0) if self._repoll_delays else None
        if not poller.error and not self._source.is_open:
            self._disconnection_count += 1

    async def _wait_disconnected(self, timeout_seconds: float) -> None:
        self._source.close()
        await self._waiter.wait(timeout_seconds)

    async def _wait_for_push(self, timeout_seconds: float) -> None:
        loop = asyncio.get_running_loop()
        started_at = loop.time()
        if self._repoll_at is not None:
            timeout_seconds = min(timeout_seconds, self._repoll_at - started_at)
        try:
            if started_at < self._burst_ends_at:
                await self._wait_during_burst()
            else:
                await self._wait_for_change(timeout_seconds)
        except TransientError:
            self._source.close()
            was_stable = loop.time() - started_at >= MIN_STABLE_WAIT_SECONDS
            self._disconnection_count = 0 if was_stable else self._disconnection_count + 1

    async def _wait_during_burst(self) -> None:
        while (
            asyncio.get_running_loop().time() < self._burst_ends_at
            and self._is_push_enabled
            and not self._source.has_announced_mail
        ):
            await self._wait_for_change(BURST_IDLE_SECONDS)

    async def _wait_for_change(self, timeout_seconds: float) -> None:
        self._is_push_enabled = await self._source.wait_for_change(self._waiter, timeout_seconds)
