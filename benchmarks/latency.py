"""How soon rows are visible, how fast a backlog drains, and what idling costs.

Mail comes ten times a second. Its delay counts from when the server has stored it, which is
before the server announces it.
"""

import argparse
import asyncio
import os
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import asyncpg

from mailtable_core.operations.collection.inboxes import resume_ingestion
from mailtable_core.storage.filesystem import FilesystemStore
from tests.support.factories.mail import build_mail
from tests.support.harnesses.deployment import Deployment
from tests.support.harnesses.replica import Replica
from tests.support.servers.databases import Postgres
from tests.support.servers.dovecot import Dovecot
from tests.support.servers.kafka import Kafka
from tests.support.wait import wait_until


def build_mails(first, count):
    return [
        build_mail({"orders.csv": f"sku,price\n{n},1.50\n"}) for n in range(first, first + count)
    ]


async def watch_rows(url, total):
    """Return when each of the first `total` rows became visible."""
    db, visible_times = await asyncpg.connect(url, ssl=False), []
    async with asyncio.timeout(total / 10 + 60):
        while len(visible_times) < total:
            count = await db.fetchval("SELECT count(*) FROM orders")
            visible_times += [time.monotonic()] * (count - len(visible_times))
            await asyncio.sleep(0.01)
    await db.close()
    return visible_times


def measure_latency(deployment, initial_count, count):
    stored_times, cpu_seconds = (
        [],
        -sum(get_cpu_seconds(process.pid) for process in deployment.processes),
    )
    with deployment.account.connect() as imap, ThreadPoolExecutor() as threads:
        visible_times = threads.submit(
            asyncio.run, watch_rows(deployment.warehouse.url, initial_count + count)
        )
        messages, start = build_mails(initial_count, count), time.monotonic() + 0.5
        for number, message in enumerate(messages):
            time.sleep(max(0, start + number / 10 - time.monotonic()))
            imap.append("INBOX", None, None, message)
            stored_times.append(time.monotonic())
    delays = [
        end - begin
        for begin, end in zip(stored_times, visible_times.result()[initial_count:], strict=True)
    ]
    median, p95 = statistics.median(delays), statistics.quantiles(delays, n=20)[-1]
    print(f"  mail stored to rows visible: median {median:.3f} s, p95 {p95:.3f} s")
    cpu_seconds += sum(get_cpu_seconds(process.pid) for process in deployment.processes)
    print(f"  CPU for each mail: {cpu_seconds / count * 1000:.0f} ms")


def measure_drain(deployment, initial_count, count):
    deployment.run("pause")
    deployment.account.deliver(*build_mails(initial_count, count))
    cpu_seconds = [get_cpu_seconds(process.pid) for process in deployment.processes]
    with ThreadPoolExecutor() as threads:
        visible_times = threads.submit(
            asyncio.run, watch_rows(deployment.warehouse.url, initial_count + count)
        )
        start = asyncio.run(resume_and_get_time(deployment))
    cpu = " + ".join(
        f"{get_cpu_seconds(p.pid) - u:.2f}"
        for p, u in zip(deployment.processes, cpu_seconds, strict=True)
    )
    print(
        f"  {count:,} waiting mails drain in {visible_times.result()[-1] - start:.2f} s, "
        f"with {cpu} s CPU"
    )


async def resume_and_get_time(deployment):
    async with deployment.open_context() as ctx:
        start = time.monotonic()
        await resume_ingestion(ctx)
    return start


def get_cpu_seconds(pid):
    """Count a process and its parsers."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    children = (
        c for f in Path(f"/proc/{pid}/task").glob("*/children") for c in f.read_text().split()
    )
    return sum(map(int, fields[11:13])) / os.sysconf("SC_CLK_TCK") + sum(
        map(get_cpu_seconds, children)
    )


async def measure_original_store(count):
    with tempfile.TemporaryDirectory() as directory:
        originals = {f"2026-01/{n}.eml": raw for n, raw in enumerate(build_mails(0, count))}
        start = time.monotonic()
        await FilesystemStore(Path(directory)).put(originals)
        print(f"{count:,} originals are durable in a folder in {time.monotonic() - start:.2f} s")


def measure_idle_cpu(processes, seconds):
    time.sleep(2)
    cpu_seconds = -sum(get_cpu_seconds(process.pid) for process in processes)
    time.sleep(seconds)
    cpu_seconds += sum(get_cpu_seconds(process.pid) for process in processes)
    print(f"  idle: {cpu_seconds / seconds:.1%} of a core")


def measure_deployment(bus_kind, options, dovecot, postgres):
    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        deployment = Deployment(directory, dovecot.create_account(), postgres.create_database())
        if bus_kind == "kafka":
            deployment.use_cluster(stack.enter_context(Kafka()), postgres.create_database())
            del (
                deployment.env["MAILTABLE_LEASE_SECONDS"],
                deployment.env["MAILTABLE_KAFKA_PARTITIONS"],
            )
        stack.callback(deployment.stop)
        deployment.apply(poll_interval_minutes=1)
        deployment.account.deliver(*build_mails(0, 10))
        processes = deployment.start() if deployment.kafka else [deployment.spawn("run")]
        wait_until(
            lambda: all(Replica(p.listen).get_status_code("/readyz") == 200 for p in processes)
        )
        wait_until(lambda: len(deployment.warehouse.fetch_rows("orders")) == 10)
        print(f"{bus_kind}, {len(processes)} process(es):")
        measure_latency(deployment, 10, options.mails)
        measure_drain(deployment, 10 + options.mails, 1000)
        measure_idle_cpu(processes, options.idle_seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["embedded", "kafka"])
    parser.add_argument("--mails", type=int, default=300)
    parser.add_argument("--idle-seconds", type=float, default=30)
    options = parser.parse_args()
    asyncio.run(measure_original_store(1000))
    with Dovecot() as dovecot, Postgres() as postgres:
        for bus_kind in [options.only] if options.only else ["embedded", "kafka"]:
            measure_deployment(bus_kind, options, dovecot, postgres)
