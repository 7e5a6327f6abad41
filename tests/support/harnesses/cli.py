"""Starting the command: afresh, or as a fork of a process that has done the slow imports."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import wait

_fork_context = multiprocessing.get_context("forkserver")
_fork_context.set_forkserver_preload(["tests.support.harnesses.fork_preload", __name__])
# Of two threads that read a fork's exit code at once, one would get 255. Starting reads them all.
_reap_lock = threading.Lock()


def spawn_process(arguments, env, cwd, stdout, stderr):
    """Start a new interpreter. `stdout` and `stderr` are paths to append to."""
    with stdout.open("ab") as out, stderr.open("ab") as err:
        command = [sys.executable, "-m", "mailtable", *arguments]
        return subprocess.Popen(command, env=env, cwd=cwd, stdout=out, stderr=err)


class ForkedProcess:
    """Stands in for `spawn_process` and its result."""

    def __init__(self, *launch_arguments):
        self._process = _fork_context.Process(target=_run_cli, args=launch_arguments)
        with _reap_lock:
            self._process.start()
        self.pid = self._process.pid

    def poll(self):
        with _reap_lock:
            return self._process.exitcode

    returncode = property(poll)

    def wait(self, timeout=None):
        assert wait([self._process.sentinel], timeout), f"still running after {timeout} s"
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _run_cli(arguments, env, cwd, *outputs):
    from mailtable.__main__ import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for stream, path in zip((sys.stdout, sys.stderr), outputs, strict=True):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), stream.fileno())
    main(arguments, prog_name="mailtable")
