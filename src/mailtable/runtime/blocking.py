"""Runs a coroutine to completion from any thread, also one that has a running event loop."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def run_in_thread(function: Callable[[], Awaitable[T]]) -> T:
    """Await `function()` in a new thread, where asyncio installs no signal handler."""
    interruption: Future[None] = Future()

    async def run_until_interrupted() -> T:
        task = asyncio.ensure_future(function())
        asyncio.wrap_future(interruption).add_done_callback(lambda _: task.cancel())
        return await task

    with ThreadPoolExecutor(1, thread_name_prefix="mailtable") as executor:
        try:
            return executor.submit(asyncio.run, run_until_interrupted()).result()
        finally:
            # KeyboardInterrupt or an orchestrator's timeout cancels the operation. The executor
            # then waits for its cleanup.
            interruption.set_result(None)
