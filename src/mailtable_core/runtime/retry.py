"""Periodic loops and retries with exponential backoff."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import NoReturn, TypeVar

from mailtable_core.backoff import BackoffPolicy
from mailtable_core.errors import TransientError
from mailtable_core.heartbeat import Heartbeat, monitor_loop
from mailtable_core.runtime.log_config import describe_error
from mailtable_core.state.signals import SignalWaiter

log = logging.getLogger(__name__)
T = TypeVar("T")

OUTAGE_BACKOFF = BackoffPolicy(initial_delay_seconds=0.5, max_delay_seconds=5)


async def run_periodically(
    name: str, step: Callable[[], Awaitable[float]], waiter: SignalWaiter | None = None
) -> NoReturn:
    """Call `step` until cancelled. It returns the next delay in seconds, which `waiter` can end."""
    waiter = waiter or SignalWaiter()
    with monitor_loop(name) as heartbeat:
        while True:
            delay_seconds = await _retry_with_backoff(heartbeat, step, Exception)
            if delay_seconds > 0:
                heartbeat.defer_deadline(delay_seconds)
                await waiter.wait(delay_seconds)


async def retry_until_available(name: str, attempt: Callable[[], Awaitable[T]]) -> T:
    """Retry `attempt` with backoff while it raises TransientError."""
    with monitor_loop(name) as heartbeat:
        return await _retry_with_backoff(heartbeat, attempt, TransientError)


async def _retry_with_backoff(
    heartbeat: Heartbeat, attempt: Callable[[], Awaitable[T]], retried_error_type: type[Exception]
) -> T:
    failure_count = 0
    while True:
        heartbeat.defer_deadline(0)
        try:
            result = await attempt()
        except retried_error_type as error:
            failure_count += 1
            heartbeat.error_message = describe_error(error)
            if isinstance(error, TransientError):
                log.warning("waiting", extra={"loop": heartbeat.name, "cause": str(error)})
            else:
                log.exception("loop_failed", extra={"loop": heartbeat.name})
            delay_seconds = OUTAGE_BACKOFF.compute_delay_seconds(failure_count)
            heartbeat.defer_deadline(delay_seconds)
            await asyncio.sleep(delay_seconds)
        else:
            heartbeat.error_message = None
            return result
