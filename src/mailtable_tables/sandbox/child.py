"""A worker process's entry point: apply resource limits, then run the jobs from stdin."""

import ctypes
import gc
import os
import pickle
import resource
import signal
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from mailtable_tables.errors import InvalidFileError
from mailtable_tables.limits import MAX_UNPACKED_BYTES

_MAX_POLARS_THREADS = 4
_PR_SET_PDEATHSIG = 1
_STDIN, _STDOUT, _STDERR = 0, 1, 2


def _apply_limits(memory_bytes: int, parent_pid: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would contain cell values.
    # The OpenPGP library cannot limit its output. One byte more proves that the limit is exceeded.
    with suppress(ValueError):  # A lower limit already applies.
        resource.setrlimit(resource.RLIMIT_FSIZE, (MAX_UNPACKED_BYTES + 1,) * 2)
    if sys.platform == "linux":
        # Unlike RLIMIT_AS, this does not count address space that allocators only reserve.
        with suppress(ValueError):  # A lower limit already applies.
            resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
        with suppress(OSError):  # If the container runs out of memory, kill this process first.
            Path("/proc/self/oom_score_adj").write_text("1000")
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent_pid:
        sys.exit()


def _serve_jobs(module_name: str) -> None:
    # Only the parent stops a worker: a signal to the process group must not look like a crash.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # The other cores are for the parent, the other workers and a local database.
    thread_count = min(_MAX_POLARS_THREADS, max(1, (os.cpu_count() or 1) // 2))
    os.environ.setdefault("POLARS_MAX_THREADS", str(thread_count))
    # Polars' allocator releases free pages within 0.5 s, and the next block faults them in again.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:5000")
    gc.disable()
    module = import_module(module_name)
    if preload_parsers := getattr(module, "preload_parsers", None):
        preload_parsers()
    # Readers allocate millions of lists, and the default GC threshold doubles their run time.
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
    reply_pipe = os.fdopen(os.dup(_STDOUT), "wb")
    for descriptor in (_STDOUT, _STDERR):  # A library's panic message may quote a cell.
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)

    def send_reply(value: object, *, is_finished: bool) -> None:
        pickle.dump((is_finished, value), reply_pipe, pickle.HIGHEST_PROTOCOL)
        reply_pipe.flush()

    def run_job(function_name: str, args: tuple[object, ...]) -> None:
        try:
            for value in getattr(module, function_name)(*args):
                send_reply(value, is_finished=False)
            send_reply(None, is_finished=True)
        except InvalidFileError as error:
            send_reply(error, is_finished=True)
        except MemoryError:
            os._exit(1)
        except Exception as error:
            send_reply(_build_internal_error(error), is_finished=True)

    job_pipe = os.fdopen(_STDIN, "rb")
    while job_pipe.peek(1):
        run_job(*pickle.load(job_pipe))
        gc.collect()  # A table's closures form reference cycles that retain the whole file.


def _build_internal_error(error: Exception) -> InvalidFileError:
    """Report the type and location only, because the message may quote a cell."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    summary = f"{type(error).__name__} at {frame.filename}:{frame.lineno}"
    return InvalidFileError("internal_error", f"A bug in mailtable: {summary}. Please report it.")


if __name__ == "__main__":
    _apply_limits(memory_bytes=int(sys.argv[2]), parent_pid=int(sys.argv[3]))
    _serve_jobs(module_name=sys.argv[1])
