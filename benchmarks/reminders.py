"""With 10,000 feeds defined: how soon a reminder leaves, what idling costs, and listing feeds.

python -m benchmarks.reminders
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

from sqlalchemy import func, select

from mailtable_core.context import open_context
from mailtable_core.operations.definitions.apply import apply_file
from mailtable_core.operations.monitoring.feeds import list_feeds
from mailtable_core.settings import Settings
from mailtable_core.state.tables.sla import feed_sla_states
from tests.support.harnesses.deployment import build_feed_spec
from tests.support.servers.base import allocate_port
from tests.support.servers.receivers import HttpReceiver

FEED_COUNT, TIMED_FEED_COUNT, SIMULTANEOUS_FEED_COUNT, IDLE_SECONDS = 10_000, 20, 1000, 30
SLA_OPTIONS = (
    {"expected_interval": "1d"},
    {"schedule": {"cron": "0 9 * * MON-FRI", "timezone": "Europe/Berlin"}},
    {"schedule": {"business_day_of_month": 3, "at": "09:00", "holidays": "NYSE"}},
)


def get_cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


async def apply_feeds(ctx, path, sla_options_by_feed, url):
    hook = {"reminder_kind": "webhook", "reminder_target": url}
    document = {
        "destinations": {"warehouse": {"url": f"sqlite:///{path.parent}/warehouse.db"}},
        "inboxes": {"reports": {"host": "localhost", "username": "data", "password": "unused"}},
        "feeds": {
            name: build_feed_spec(table=name, **hook, **sla_options)
            for name, sla_options in sla_options_by_feed.items()
        },
    }
    path.write_text(json.dumps(document))
    await apply_file(ctx, path)


async def measure_reminder_delays(ctx, path, sla_options_by_feed, receiver):
    receiver.requests.clear()
    await apply_feeds(ctx, path, sla_options_by_feed, receiver.url)
    async with asyncio.timeout(180):
        while len(receiver.requests) < len(sla_options_by_feed):
            await asyncio.sleep(0.5)
    delays = sorted(
        request.at - datetime.fromisoformat(body["deadline"]).timestamp()
        for request, body in zip(receiver.requests, receiver.get_json_bodies(), strict=True)
    )
    return (
        f"best {delays[0]:.3f} s, median {delays[len(delays) // 2]:.3f} s, worst {delays[-1]:.3f} s"
    )


async def measure_sla_service(ctx, directory, receiver, pid):
    watched = select(func.count()).where(feed_sla_states.c.deadline.is_not(None))
    while (await ctx.state.fetch_rows(watched))[0][0] < FEED_COUNT - TIMED_FEED_COUNT:
        await asyncio.sleep(0.5)
    print(f"start-up, with a first deadline for every feed: {get_cpu_seconds(pid):.1f} s of CPU")

    timed_feeds = {
        f"timed_{n}": {"expected_interval": f"{15 + n / 2}s"} for n in range(TIMED_FEED_COUNT)
    }
    delays = await measure_reminder_delays(ctx, directory / "timed.yaml", timed_feeds, receiver)
    print("deadline to receiver:", delays)

    await apply_feeds(
        ctx, directory / "timed.yaml", dict.fromkeys(timed_feeds, SLA_OPTIONS[0]), receiver.url
    )
    await asyncio.sleep(5)
    before = get_cpu_seconds(pid)
    await asyncio.sleep(IDLE_SECONDS)
    print(f"idle: {(get_cpu_seconds(pid) - before) / IDLE_SECONDS:.2%} of a core")

    await ctx.get_catalog()
    started = time.process_time()
    await list_feeds(ctx, limit=1000)
    print(f"listing 1,000 feeds: {(time.process_time() - started) * 1000:.0f} ms of CPU")

    await measure_simultaneous_reminders(ctx, directory, receiver, pid, "keep_alive")
    with HttpReceiver() as closing_receiver:
        await measure_simultaneous_reminders(ctx, directory, closing_receiver, pid, "close")


async def measure_simultaneous_reminders(ctx, directory, receiver, pid, connection_mode):
    feeds = {
        f"{connection_mode}_{n}": {"expected_interval": "10s"}
        for n in range(SIMULTANEOUS_FEED_COUNT)
    }
    before = get_cpu_seconds(pid)
    delays = await measure_reminder_delays(
        ctx, directory / f"{connection_mode}.yaml", feeds, receiver
    )
    print(
        f"{SIMULTANEOUS_FEED_COUNT:,} more due at once, connections {connection_mode}: {delays}; "
        f"{get_cpu_seconds(pid) - before:.1f} s of CPU, including their creation"
    )


async def main(directory, receiver):
    env = {
        "MAILTABLE_HOME": str(directory / "home"),
        "MAILTABLE_ALLOW_LOOPBACK": "true",
        "MAILTABLE_LISTEN": f"127.0.0.1:{allocate_port()}",
        "MAILTABLE_LOG_LEVEL": "error",
    }
    idle_feeds = {
        f"feed_{n}": SLA_OPTIONS[n % 3] | {"grace": "1h"}
        for n in range(FEED_COUNT - TIMED_FEED_COUNT)
    }
    async with open_context(Settings.from_env(env)) as ctx:
        await apply_feeds(ctx, directory / "feeds.yaml", idle_feeds, receiver.url)
        command = [sys.executable, "-m", "mailtable", "run", "sla"]
        with subprocess.Popen(command, env=os.environ | env) as service:
            try:
                await measure_sla_service(ctx, directory, receiver, service.pid)
            finally:
                service.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory, HttpReceiver(keep_alive=True) as receiver:
        asyncio.run(main(Path(directory), receiver))
