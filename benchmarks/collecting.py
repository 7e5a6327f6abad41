"""The collector by itself: backlogs, an idle poll of a large folder, 200 inboxes, and IDLE.

python -m benchmarks.collecting
"""

import asyncio
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path

from sqlalchemy import func, select

from benchmarks.reminders import get_cpu_seconds
from mailtable_collector.polling.poller import InboxPoller
from mailtable_collector.repositories.checkpoints import PollTrigger
from mailtable_collector.sources.oauth_tokens import OAuthTokenManager
from mailtable_collector.sources.registry import create_source
from mailtable_core.bus.outbox import OUTBOX_SIGNAL
from mailtable_core.context import open_context
from mailtable_core.runtime.expiring_semaphore import ExpiringSemaphore
from mailtable_core.settings import Settings
from mailtable_core.state.tables.collector import messages
from tests.support.factories.mail import build_mail
from tests.support.harnesses.collector import CollectorHarness
from tests.support.servers.base import allocate_port
from tests.support.servers.dovecot import Dovecot
from tests.support.servers.fakes import FakeImapServer
from tests.support.wait import async_wait_until

INBOX_COUNT, MAILS_PER_INBOX, IDLE_SECONDS = 200, 10, 60
SMALL_MAIL = build_mail({"orders.csv": "sku,price\nA1,1.50\n"}, subject="NUMBER")


def build_small_mails(count):
    return (SMALL_MAIL.replace(b"NUMBER", b"%d" % number) for number in range(count))


@asynccontextmanager
async def open_collector_harness(dovecot):
    with tempfile.TemporaryDirectory() as directory:
        env = {
            "MAILTABLE_HOME": directory,
            "MAILTABLE_ALLOW_LOOPBACK": "true",
            "MAILTABLE_CA_FILE": str(dovecot.ca_file),
            "MAILTABLE_LISTEN": f"127.0.0.1:{allocate_port()}",
            "MAILTABLE_LOG_LEVEL": "warning",
        }
        async with open_context(Settings.from_env(env)) as ctx:
            harness = CollectorHarness(ctx, Path(directory))
            harness.env = env
            yield harness


@contextmanager
def run_collector_process(harness):
    command = [sys.executable, "-m", "mailtable", "run", "collector"]
    with subprocess.Popen(command, env=os.environ | harness.env) as process:
        try:
            yield process.pid
        finally:
            process.terminate()


def get_peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


async def wait_for_message_count(harness, count):
    while (await harness.ctx.state.fetch_rows(select(func.count()).select_from(messages)))[0][
        0
    ] < count:
        await asyncio.sleep(0.2)


async def time_poll(harness):
    wall, cpu = time.perf_counter(), time.process_time()
    source = await create_source(harness.ctx, OAuthTokenManager(harness.ctx), "reports")
    with closing(source):
        poller = InboxPoller(source, ExpiringSemaphore(8, timeout_seconds=2), PollTrigger.RUN_ONCE)
        await poller.run()
    assert poller.is_caught_up
    return (time.perf_counter() - wall) * 1000, (time.process_time() - cpu) * 1000


async def measure_backlog(dovecot, title, mails):
    account = dovecot.create_account()
    account.write_to_maildir(mails)
    async with open_collector_harness(dovecot) as harness:
        await harness.apply_definitions(account.build_inbox_spec())
        wall, cpu = await time_poll(harness)
        assert len(await harness.list_subjects()) == len(mails)
    print(f"{title}: {wall:.0f} ms, {cpu:.0f} ms of CPU")


async def measure_large_folder(dovecot, count):
    account = dovecot.create_account()
    account.write_to_maildir(build_small_mails(count))
    async with open_collector_harness(dovecot) as harness:
        await harness.apply_definitions(account.build_inbox_spec())
        with run_collector_process(harness) as pid:
            await wait_for_message_count(harness, count)
            print(f"a backlog of {count:,}: peak {get_peak_megabytes(pid):.0f} MB")
        polls = [await time_poll(harness) for _ in range(21)]
    wall, cpu = map(statistics.median, zip(*polls, strict=True))
    print(f"an idle poll of {count:,}, with signing in: {wall:.0f} ms, {cpu:.0f} ms of CPU")


async def measure_many_inboxes(dovecot, count):
    accounts = [dovecot.create_account() for _ in range(count)]
    for account in accounts:
        account.write_to_maildir(
            build_mail({"f.bin": os.urandom(100_000)}) for _ in range(MAILS_PER_INBOX)
        )
    async with open_collector_harness(dovecot) as harness:
        others = {account.username: account.build_inbox_spec() for account in accounts[1:]}
        await harness.apply_definitions(accounts[0].build_inbox_spec(), **others)
        with run_collector_process(harness) as pid:
            await wait_for_message_count(harness, count * MAILS_PER_INBOX)
            await asyncio.sleep(5)
            before = get_cpu_seconds(pid)
            await asyncio.sleep(IDLE_SECONDS)
            idle = (get_cpu_seconds(pid) - before) / IDLE_SECONDS
            print(
                f"{count} inboxes: peak {get_peak_megabytes(pid):.0f} MB, idle {idle:.2%} of a core"
            )


async def measure_idle_latency(dovecot):
    """Dovecot holds its notices back for half a second, so a scripted server sends these."""
    async with (
        FakeImapServer(dovecot) as server,
        open_collector_harness(dovecot) as harness,
        harness.run_in_background(),
    ):
        await harness.apply_definitions(server.build_inbox_spec())
        delays = []
        for uid, original in enumerate(build_small_mails(21), 1):
            await async_wait_until(lambda: server.idlers)
            recorded = harness.ctx.state.signals.create_waiter(OUTBOX_SIGNAL)
            server.mails[uid], started = original, time.perf_counter()
            await server.notify_idle_clients()
            await recorded.wait(10)
            delays.append((time.perf_counter() - started) * 1000)
    print(f"from an IDLE notice to its record: median {statistics.median(delays):.0f} ms")


async def main(dovecot):
    await measure_idle_latency(dovecot)
    await measure_backlog(dovecot, "1,000 small mails", list(build_small_mails(1000)))
    large = [build_mail({"f.bin": os.urandom(25_000_000)}) for _ in range(4)]
    await measure_backlog(dovecot, "4 mails with 25 MB each", large)
    for count in (100, 100_000):
        await measure_large_folder(dovecot, count)
    for count in (1, INBOX_COUNT):
        await measure_many_inboxes(dovecot, count)


if __name__ == "__main__":
    with Dovecot() as dovecot:
        asyncio.run(main(dovecot))
