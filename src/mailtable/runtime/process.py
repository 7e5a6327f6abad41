"""Signal handling and memory management for a process that runs services."""

import asyncio
import gc
import logging
import os
import signal
import threading
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")
# Below Kubernetes' default termination grace period of 30 seconds.
STOP_TIMEOUT_SECONDS = 20
TRIM_INTERVAL_SECONDS = 30


@contextmanager
def pause_garbage_collection() -> Iterator[None]:
    """Disable garbage collection in the block, then freeze the objects that it has created."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(20_000)  # A batch of mail makes many objects, and few cycles.
        gc.enable()


async def trim_memory() -> float:
    """Return glibc's free heap pages to the kernel. The result is the next delay in seconds.

    Network buffers fragment the heap, so resident memory would otherwise keep growing.
    """
    import ctypes

    with suppress(AttributeError):  # Other C libraries have no such call.
        ctypes.CDLL(None).malloc_trim(0)
    return TRIM_INTERVAL_SECONDS


def exit_on_sigterm() -> None:
    """Exit on SIGTERM during start-up. A container's PID 1 ignores it without a handler."""
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))


async def run_until_signal(coroutine: Coroutine[Any, Any, T]) -> T | None:
    """Return the result of `coroutine`, or None if SIGTERM or SIGINT cancelled it."""
    task = asyncio.create_task(coroutine)
    is_stopping = False

    def request_stop() -> None:
        nonlocal is_stopping
        if not is_stopping:  # A second cancellation would interrupt the cleanup.
            is_stopping = True
            log.info("stopping")
            task.cancel()
            timer = threading.Timer(STOP_TIMEOUT_SECONDS, _force_exit)
            timer.daemon = True
            timer.start()

    for signal_number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(signal_number, request_stop)
    try:
        return await task
    except asyncio.CancelledError:
        if not is_stopping:
            raise
        return None


def _force_exit() -> None:
    # As after a crash, open transactions roll back and leases expire.
    log.error("stop_forced", extra={"seconds": STOP_TIMEOUT_SECONDS})
    os._exit(1)
