"""Starting, stopping and waiting for servers on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

TOOLS_DIRECTORY = Path.home() / ".cache" / "mailtable-tests"
IS_ROOT = os.geteuid() == 0


# Below the range that the kernel hands out, where an outgoing connection could take the port of
# a server that is stopped for a moment.
PORT_RANGE = range(12000, 32000)
PORT_BLOCK_SIZE = 100


def iter_unused_ports():
    """Yield no port twice. Holding a block's first port keeps other test processes out of it."""
    with ExitStack() as blocks:
        for first in PORT_RANGE[::PORT_BLOCK_SIZE]:
            try:
                blocks.enter_context(socket.create_server(("127.0.0.1", first)))
            except OSError:
                continue
            yield from filter(is_port_free, range(first + 1, first + PORT_BLOCK_SIZE))


def is_port_free(port):
    with suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False


_ports, _ports_lock = iter_unused_ports(), threading.Lock()


def allocate_port():
    with _ports_lock:
        return next(_ports)


class LocalServer:
    """A real server with its own directory and port. It can be stopped and started again."""

    user = None  # The server's user when the tests run as root.
    stop_signal = signal.SIGKILL

    def __init__(self):
        self.port = allocate_port()
        self.directory = Path(tempfile.mkdtemp(prefix=f"mailtable-{type(self).__name__.lower()}-"))
        self.directory.chmod(0o755)
        self.process = None
        self._as_user = {"user": self.user} if IS_ROOT and self.user else {}
        if self._as_user:
            shutil.chown(self.directory, self.user)

    def __enter__(self):
        self.initialize()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.directory, ignore_errors=True)

    def initialize(self):
        pass

    def build_command(self):
        raise NotImplementedError

    def check_ready(self):
        socket.create_connection(("127.0.0.1", self.port), timeout=1).close()

    def run(self, *command):
        result = subprocess.run(command, cwd=self.directory, capture_output=True, **self._as_user)
        assert result.returncode == 0, result.stdout + result.stderr

    def start(self):
        log = self.directory / "server.log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                self.build_command(),
                cwd=self.directory,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **self._as_user,
            )
        deadline = time.monotonic() + 120
        while True:
            try:
                return self.check_ready()
            except Exception:
                assert self.process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)

    def stop(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, self.stop_signal)
            self.process.wait()
