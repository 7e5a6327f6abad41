import os
import subprocess
import sys
from pathlib import Path

import pytest

from mailtable_tables.errors import InvalidFileError
from mailtable_tables.sandbox.pool import Sandbox
from tests.support.wait import wait_until

PARENT = """
import asyncio
from mailtable_tables.sandbox.pool import Sandbox

async def main():
    async for pid in Sandbox("faulty_jobs", 1, 600).run("sleep_forever"):
        print(pid, flush=True)

asyncio.run(main())
"""


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)


@pytest.mark.parametrize(
    ("function", "code"),
    [
        ("abort_process", "parser_crashed"),
        ("exhaust_memory", "parser_crashed"),
        ("sleep_forever", "parser_stalled"),
        ("raise_error", "internal_error"),
    ],
)
async def test_worker_failure_affects_only_current_job(function, code):
    sandbox = Sandbox(
        "faulty_jobs", 1, 3 if function == "sleep_forever" else 60, memory_bytes=512 * 1024**2
    )
    try:
        with pytest.raises(InvalidFileError) as caught:
            [value async for value in sandbox.run(function)]
        assert caught.value.code == code and "secret" not in caught.value.message
        assert [value async for value in sandbox.run("get_pid")]
    finally:
        await sandbox.close()


async def test_worker_frees_memory_between_jobs():
    sandbox = Sandbox("faulty_jobs", 1, 60, memory_bytes=512 * 1024**2)
    try:
        for _ in range(4):
            assert [value async for value in sandbox.run("create_reference_cycle")] == [2]
    finally:
        await sandbox.close()


def test_worker_exits_when_parent_is_killed():
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as parent:
        status = Path(f"/proc/{int(parent.stdout.readline())}/status")
        parent.kill()

    def has_exited():
        try:
            return "zombie" in status.read_text()
        except OSError:
            return True

    wait_until(has_exited)
