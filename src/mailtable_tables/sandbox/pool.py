"""A pool of parser processes, so that a crash or hang fails only the current job.

The pool limits resources. It is not a security boundary: the parent unpickles the replies.
"""

import asyncio
import pickle
from collections.abc import AsyncGenerator
from typing import Any

from mailtable_tables.errors import InvalidFileError
from mailtable_tables.limits import MAX_MEMORY_BYTES
from mailtable_tables.sandbox.process import WorkerProcess, acquire_prespawned_worker


class Sandbox:
    """Runs the generator functions of one module in up to `max_workers` reusable processes."""

    def __init__(
        self,
        module_name: str,
        max_workers: int,
        inactivity_timeout_seconds: float,
        memory_bytes: int = MAX_MEMORY_BYTES,
    ) -> None:
        self._module_name = module_name
        self._memory_bytes = memory_bytes
        self._timeout_seconds = inactivity_timeout_seconds
        self._semaphore = asyncio.Semaphore(max_workers)
        self._idle_workers: list[WorkerProcess] = []

    async def start_worker(self) -> None:
        """Start a worker now, so that its imports overlap with the caller's work."""
        if not self._idle_workers:
            worker = acquire_prespawned_worker(self._module_name) or self._spawn_worker()
            self._idle_workers.append(worker)

    async def run(self, function_name: str, *args: Any) -> AsyncGenerator[Any]:
        """Yield the function's results.

        Raise InvalidFileError if it fails, crashes or times out.
        """
        async with self._semaphore:
            worker = self._acquire_worker()
            is_finished = False
            try:
                async with asyncio.timeout(self._timeout_seconds):
                    await asyncio.wrap_future(worker.send((function_name, args)))
                while not is_finished:
                    async with asyncio.timeout(self._timeout_seconds):
                        is_finished, value = await asyncio.wrap_future(worker.receive())
                    if not is_finished:
                        yield value
                    elif value is not None:
                        raise value
            except TimeoutError:
                message = f"The parser made no progress for {self._timeout_seconds:g} seconds."
                raise InvalidFileError("parser_stalled", message) from None
            except (EOFError, BrokenPipeError, pickle.UnpicklingError):
                message = "The parser crashed or ran out of memory. Ask for a simpler file."
                raise InvalidFileError("parser_crashed", message) from None
            finally:
                if is_finished:
                    self._idle_workers.append(worker)
                else:
                    worker.stop()

    async def close(self) -> None:
        while self._idle_workers:
            self._idle_workers.pop().stop()

    def _acquire_worker(self) -> WorkerProcess:
        while self._idle_workers:
            worker = self._idle_workers.pop()
            if worker.process.poll() is None:
                return worker
        return self._spawn_worker()

    def _spawn_worker(self) -> WorkerProcess:
        return WorkerProcess(self._module_name, self._memory_bytes)
