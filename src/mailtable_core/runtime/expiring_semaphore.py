"""A concurrency limit that a slow task stops counting against, so that it cannot block others."""

import asyncio


class ExpiringPermit:
    def __init__(self, semaphore: asyncio.Semaphore, timeout_seconds: float) -> None:
        self._semaphore: asyncio.Semaphore | None = semaphore
        self._timer = asyncio.get_running_loop().call_later(timeout_seconds, self.release)

    def cancel_timeout(self) -> None:
        """Keep the permit until `release()`."""
        self._timer.cancel()

    def release(self, *_: object) -> None:
        """Release the permit. This is idempotent, and usable as a task's done callback."""
        self._timer.cancel()
        if self._semaphore:
            self._semaphore.release()
            self._semaphore = None


class ExpiringSemaphore:
    """Each permit is released automatically after `timeout_seconds`."""

    def __init__(self, max_concurrency: int, timeout_seconds: float) -> None:
        self._semaphore = asyncio.Semaphore(max_concurrency)
        self._timeout_seconds = timeout_seconds

    async def acquire(self) -> ExpiringPermit:
        await self._semaphore.acquire()
        return ExpiringPermit(self._semaphore, self._timeout_seconds)
