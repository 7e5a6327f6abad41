"""Polls a condition until it holds or a timeout expires."""

import asyncio
import time
from contextlib import suppress


async def async_wait_until(predicate, timeout_seconds=30):
    """Return the first true result of `predicate`, which may be a coroutine function."""
    async with asyncio.timeout(timeout_seconds):
        while True:
            result = predicate()
            if result := await result if asyncio.iscoroutine(result) else result:
                return result
            await asyncio.sleep(0.01)


def wait_until(predicate, timeout_seconds=30):
    """Poll `predicate` until it is true. An AssertionError counts as false until the timeout."""
    deadline, delay_seconds = time.monotonic() + timeout_seconds, 0.02
    while time.monotonic() < deadline:
        with suppress(AssertionError):
            if result := predicate():
                return result
        time.sleep(
            delay_seconds := min(0.25, delay_seconds * 1.2)
        )  # Checks take CPU from what they wait for.
    result = predicate()
    assert result, f"still {result!r} after {timeout_seconds} s"
    return result


async def wait_until_in_thread(predicate, timeout_seconds=30):
    """Like `wait_until`, while the services go on running."""
    return await asyncio.to_thread(wait_until, predicate, timeout_seconds)
