"""One parser process. This module imports little, so that a command can start a process early."""

import fcntl
import os
import pickle
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any

from mailtable_tables.limits import MAX_MEMORY_BYTES

_PIPE_BYTES = 1024**2


class WorkerProcess:
    """Uses blocking pipes in a thread, because asyncio's pipes copy large values."""

    def __init__(self, module_name: str, memory_bytes: int) -> None:
        script = str(Path(__file__).with_name("child.py"))
        command = [sys.executable, "-P", script, module_name, str(memory_bytes), str(os.getpid())]
        self.process = Popen(command, stdin=PIPE, stdout=PIPE)
        assert self.process.stdin and self.process.stdout
        self._job_pipe = self.process.stdin
        self._reply_pipe = self.process.stdout
        self._executor = ThreadPoolExecutor(1)
        with suppress(AttributeError, OSError):  # Only Linux can resize a pipe.
            for pipe in (self._job_pipe, self._reply_pipe):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def send(self, job: object) -> Future[None]:
        def write_job() -> None:
            pickle.dump(job, self._job_pipe, pickle.HIGHEST_PROTOCOL)
            self._job_pipe.flush()

        return self._executor.submit(write_job)

    def receive(self) -> Future[Any]:
        return self._executor.submit(pickle.load, self._reply_pipe)

    def stop(self) -> None:
        self.process.kill()
        self._executor.shutdown()
        with suppress(BrokenPipeError), self.process:  # Closes the pipes and reaps the process.
            pass


# By module name.
_prespawned_workers: dict[str, WorkerProcess] = {}


@contextmanager
def prespawn_worker(module_name: str) -> Iterator[None]:
    """Start the worker that a Sandbox will use, so that both processes import in parallel."""
    _prespawned_workers[module_name] = WorkerProcess(module_name, MAX_MEMORY_BYTES)
    try:
        yield
    finally:
        if unused_worker := acquire_prespawned_worker(module_name):
            unused_worker.stop()


def acquire_prespawned_worker(module_name: str) -> WorkerProcess | None:
    return _prespawned_workers.pop(module_name, None)
