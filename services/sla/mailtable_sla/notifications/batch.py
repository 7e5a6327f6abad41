"""Sends a batch of claimed notifications to one target, one at a time."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from mailtable_core.backoff import BackoffPolicy
from mailtable_core.context import Context
from mailtable_core.errors import MailtableError, TransientError
from mailtable_core.runtime.log_config import describe_error
from mailtable_sla.notifications.errors import (
    PartialSendError,
    TargetGoneError,
    TargetThrottledError,
)
from mailtable_sla.notifications.queue import NotificationPayload
from mailtable_sla.notifications.session import SendSession
from mailtable_sla.notifications.smtp_oauth import SmtpTokenCache
from mailtable_sla.repositories.notifications import (
    NotificationRow,
    SendResult,
    record_send_results,
)

log = logging.getLogger(__name__)

SEND_BACKOFF = BackoffPolicy(initial_delay_seconds=2, max_delay_seconds=600)
# Longer than an outage that lasts a weekend.
RETRY_PERIOD = timedelta(days=4)
# A batch starts no send after this time. It bounds the claim, and the duplicates after a crash.
MAX_BATCH_SECONDS = 1
# By channel. Slack accepts one message a second for each incoming webhook.
MIN_SEND_INTERVAL_SECONDS = {"slack": 1.0}


class BatchSender:
    def __init__(self, ctx: Context, smtp_tokens: SmtpTokenCache) -> None:
        self._ctx = ctx
        self._smtp_tokens = smtp_tokens
        self._next_send_time_by_target: dict[str, float] = {}  # On the monotonic clock.

    async def send_batch(self, batch: Sequence[NotificationRow]) -> dict[str, SendResult]:
        """Record the results in one transaction, also if cancelled, and return them by id."""
        ctx, results = self._ctx, dict[str, SendResult]()
        try:
            with suppress(TransientError):
                async with SendSession(ctx, await ctx.get_catalog(), self._smtp_tokens) as session:
                    await self._send_in_order(session, batch, results)
        finally:
            unattempted_ids = [row.id for row in batch if row.id not in results]
            with suppress(TransientError):  # The claims then expire, and the sends are repeated.
                await ctx.state.write(record_send_results, list(results.values()), unattempted_ids)
        return results

    async def _send_in_order(
        self, session: SendSession, batch: Sequence[NotificationRow], results: dict[str, SendResult]
    ) -> None:
        deadline = time.monotonic() + MAX_BATCH_SECONDS
        # A feed's later notifications for a role must not overtake one that awaits a retry.
        blocked_sequences = set()
        for row in batch:
            if (row.feed, row.role) in blocked_sequences:
                continue
            send_time = max(
                time.monotonic(), self._next_send_time_by_target.get(row.target_hash, 0)
            )
            if results and send_time >= deadline:
                return
            if interval_seconds := MIN_SEND_INTERVAL_SECONDS.get(row.kind):
                await asyncio.sleep(send_time - time.monotonic())
            results[row.id] = result = await self._send_notification(session, row)
            if interval_seconds:
                self._next_send_time_by_target[row.target_hash] = (
                    time.monotonic() + interval_seconds
                )
            if result.throttled_until:
                return
            if result.next_attempt_at:
                blocked_sequences.add((row.feed, row.role))

    async def _send_notification(self, session: SendSession, row: NotificationRow) -> SendResult:
        log_fields = {"notification": row.id, "type": row.type, "feed": row.feed}
        result = SendResult(notification_id=row.id, attempts=row.attempts + 1)
        try:
            payload = NotificationPayload.model_validate(row.notice)
            await session.send_notification(payload, row.role, row.target_hash)
        except PartialSendError as error:
            log.warning("notification_sent", extra=log_fields | {"cause": str(error)})
            return result._replace(sent_at=self._ctx.now(), failure=str(error))
        except Exception as error:
            result = result._replace(failure=describe_error(error))
            log.warning(
                "notification_failed",
                extra=log_fields | {"cause": result.failure},
                exc_info=not isinstance(error, MailtableError),
            )
            return self._schedule_retry(row, result, error)
        log.info("notification_sent", extra=log_fields)
        return result._replace(sent_at=self._ctx.now())

    def _schedule_retry(
        self, row: NotificationRow, result: SendResult, error: Exception
    ) -> SendResult:
        """Return `result` with its next attempt time, or unchanged if `row` is abandoned."""
        now, delay = self._ctx.now(), SEND_BACKOFF.compute_delay(result.attempts)
        if isinstance(error, TargetGoneError) or now - row.created_at >= RETRY_PERIOD:
            return result
        if isinstance(error, TargetThrottledError):
            result = result._replace(throttled_until=now + (error.delay or delay))
            delay = max(delay, error.delay)
        return result._replace(next_attempt_at=now + delay)
