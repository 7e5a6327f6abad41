"""A Postgres primary with a streaming standby. Each keeps its tables on a small disk."""

import errno
import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.servers.base import IS_ROOT
from tests.support.servers.databases import Postgres, ScratchDatabase
from tests.support.wait import wait_until

DISK_MIB = 512


@contextmanager
def mount_small_disk():
    """Yield a new tmpfs of DISK_MIB. Mounting requires root or sudo."""
    sudo = [] if IS_ROOT else ["sudo"]
    with tempfile.TemporaryDirectory(prefix="mailtable-disk-") as directory:
        options = ["-t", "tmpfs", "-o", f"size={DISK_MIB}m,mode=1777"]
        subprocess.run([*sudo, "mount", *options, "tmpfs", directory], check=True)
        try:
            yield Path(directory)
        finally:
            subprocess.run([*sudo, "umount", "--lazy", directory], check=True)


class PostgresPair:
    """Stands in for one server. Queries, stops and starts apply to the current primary."""

    def __init__(self):
        self.primary, self.standby = Postgres(), Postgres()
        self._disks = {}

    def __enter__(self):
        self.primary.initialize()
        self.standby.run("cp", "-a", self.primary.directory / "d", "d")
        self.standby.run("touch", "d/standby.signal")
        with ExitStack() as stack:
            for node, peer in ((self.primary, self.standby), (self.standby, self.primary)):
                self._disks[node] = disk = stack.enter_context(mount_small_disk())
                # The WAL stays outside: without space for it, Postgres would only stop.
                node.run("mv", "d/base", disk)
                node.run("ln", "-s", disk / "base", "d/base")
                node.options += (
                    f"primary_conninfo=host=127.0.0.1 port={peer.port} user=postgres",
                    "wal_keep_size=512MB",
                    "wal_retrieve_retry_interval=200ms",
                )
                node.start()
                stack.push(node)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def __getattr__(self, name):
        return getattr(self.primary, name)

    def create_database(self):
        return ScratchDatabase(self, self.primary.create_database().name)

    def switch_primary(self):
        """Promote the standby without losing a commit, and restart the primary as read-only."""
        old, new = self.primary, self.standby
        wait_until(lambda: old.query("SELECT state FROM pg_stat_replication") == [("streaming",)])
        old.process.send_signal(signal.SIGINT)  # A fast shutdown sends the rest of the WAL.
        old.process.wait()
        assert new.query("SELECT pg_promote()") == [(True,)]
        self.primary, self.standby = new, old
        old.run("touch", "d/standby.signal")
        old.start()

    def fill_disk(self, duration_seconds):
        """Keep the primary's disk full, also when Postgres frees space."""
        disk = self._disks[self.primary]
        deadline = time.monotonic() + duration_seconds
        with tempfile.TemporaryFile(dir=disk) as file:
            while time.monotonic() < deadline:
                try:
                    if free_bytes := shutil.disk_usage(disk).free:
                        os.posix_fallocate(file.fileno(), file.seek(0, os.SEEK_END), free_bytes)
                except OSError as error:
                    if error.errno != errno.ENOSPC:  # Postgres has just taken some of the space.
                        raise
                time.sleep(0.05)
