"""Whole-process `mailtable run --once` beside its peers, on the same Dovecot and database."""

import argparse
import asyncio
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import func, select

from benchmarks import data
from benchmarks.workloads import WORKLOADS, FileServer, add_network_delay, build_feeds, build_mails
from mailtable_core.operations.collection.inboxes import resume_ingestion
from mailtable_core.state.tables import loader as tables
from tests.support.harnesses.deployment import Deployment
from tests.support.harnesses.replica import Replica
from tests.support.servers.databases import Postgres
from tests.support.servers.dovecot import Dovecot
from tests.support.servers.graph import FakeGraphServer
from tests.support.servers.kafka import Kafka
from tests.support.wait import wait_until

TOOLS = ["mailtable", "bare", "dlt", "pandas"]


class Timing(NamedTuple):
    seconds: float
    own_cpu_seconds: float = 0
    # All other processes: the mail server, the database and any proxy. Needs an idle machine.
    server_cpu_seconds: float = 0


def read_cpu_seconds():
    """Return the CPU time of this process's finished children, and of the whole machine."""
    user, nice, system, _, _, irq, softirq = map(int, Path("/proc/stat").read_text().split()[1:8])
    machine_seconds = (user + nice + system + irq + softirq) / os.sysconf("SC_CLK_TCK")
    return os.times().children_user + os.times().children_system, machine_seconds


def time_command(command, env, python=sys.executable):
    os.sync()  # No run pays for the last one's writes.
    (own_start, machine_start), start = read_cpu_seconds(), time.perf_counter()
    result = subprocess.run([python, *command], env=os.environ | env, capture_output=True)
    seconds, (own_end, machine_end) = time.perf_counter() - start, read_cpu_seconds()
    assert result.returncode == 0, (result.stdout + result.stderr).decode()[-3000:]
    own_seconds = own_end - own_start
    return Timing(seconds, own_seconds, machine_end - machine_start - own_seconds)


def apply_feed(deployment, workload, shape):
    deployment.apply(build_feeds(workload, shape), poll_interval_minutes=1)
    return deployment


def time_kafka_drain(deployment, deliveries):
    """Time four running processes, from resuming ingestion until the last delivery is loaded."""

    async def drain_backlog():
        async with deployment.open_context() as ctx:
            start = time.perf_counter()
            await resume_ingestion(ctx)
            while await ctx.state.fetch_rows(loaded) != [(deliveries,)]:
                await asyncio.sleep(0.02)
            return Timing(time.perf_counter() - start)

    loaded = select(func.count()).where(tables.deliveries.c.status == "loaded")
    deployment.run("pause")
    try:
        processes = deployment.start()
        wait_until(
            lambda: all(Replica(p.listen).get_status_code("/readyz") == 200 for p in processes)
        )
        time.sleep(3)  # For the consumer groups to settle.
        return asyncio.run(asyncio.wait_for(drain_backlog(), 300))
    finally:
        deployment.stop()


def time_peer(tool, deployment, workload, shape):
    job = {
        "inbox": deployment.account.build_inbox_spec(),
        "ca_file": str(deployment.account.server.ca_file),
        "url": deployment.warehouse.url,
        "columns": data.build_columns(shape),
        "extension": workload.extension,
        "mode": workload.mode,
        "source": workload.source,
        "maildir": workload.source == "reload" and str(deployment.account.maildir),
        "directory": str(deployment.directory),
    }
    command = ["-m", "benchmarks.peer", tool, json.dumps(job)]
    return time_command(command, {"RUNTIME__DLTHUB_TELEMETRY": "false"})


def time_mailtable(python, deployment, workload, shape, needs_rescan):
    def run_command(*arguments):
        return time_command(["-m", "mailtable", *arguments], deployment.env, python)

    feeds = build_feeds(workload, shape)
    run_command("apply", deployment.write_definitions(feeds, poll_interval_minutes=1))
    if needs_rescan:
        run_command("rescan", "reports", "--since", "beginning")
    timing = run_command("run", "--once")
    if workload.source == "reload":
        return run_command("reload", "--feed", "landed", "--yes")
    return timing


def measure_tool(tool, workload, options, accounts, get_server, expected):
    """Load each account in turn into one new database, and time the last."""
    shape = options.shape
    python_by_version = {"mailtable": sys.executable, "baseline": options.baseline}
    warehouse = get_server(workload.server).create_database()
    with (
        tempfile.TemporaryDirectory() as directory,
        add_network_delay(get_server(Dovecot), workload.imap_round_trip_ms),
        add_network_delay(warehouse.server, workload.database_round_trip_ms),
    ):
        for number, account in enumerate(accounts):
            deployment = Deployment(Path(directory), account, warehouse)
            # One installation must not replace another's rows, so `replace` keeps its state.
            is_same_installation = workload.mode == "replace" and number > 0
            deployment.env["MAILTABLE_HOME"] += "0" if is_same_installation else str(number)
            if tool in python_by_version:
                python = python_by_version[tool]
                timing = time_mailtable(python, deployment, workload, shape, is_same_installation)
            elif tool == "on Kafka":
                deployment.use_cluster(get_server(Kafka), get_server(Postgres).create_database())
                timing = time_kafka_drain(
                    apply_feed(deployment, workload, shape), workload.mail_count
                )
            else:
                timing = time_peer(tool, deployment, workload, shape)
    all_rows = " UNION ALL ".join(f"SELECT * FROM {table}" for table in workload.table_names)
    checksum = warehouse.query(data.CHECKSUM.format(f"({all_rows}) all_rows"))
    assert checksum == [expected], f"{tool}: wrong rows"
    warehouse.server.query(f"DROP DATABASE {warehouse.name}")
    return timing


def compare_tools(workload, options, get_server):
    rows = data.build_table(options.shape, workload.mail_count * workload.rows_per_mail)
    # Upsert and replace are timed on a table that already holds as many rows, all different.
    loads = [rows] if workload.mode == "append" else [rows.with_columns(c0=-rows["c0"]), rows]
    mail_server = get_server(FakeGraphServer if workload.source == "Graph" else Dovecot)
    accounts = [mail_server.create_account() for _ in loads]
    for account, load in zip(accounts, loads, strict=True):
        account.deliver(*build_mails(workload, load, get_server(FileServer).publish_file))
    tools = [tool for tool in options.tools if supports_workload(tool, workload)]
    expected = data.compute_checksum(rows)
    runs = [
        [measure_tool(tool, workload, options, accounts, get_server, expected) for tool in tools]
        for _ in range(options.repeats)
    ]
    if "baseline" in tools:
        own, other = tools.index("mailtable"), tools.index("baseline")
        ratios = sorted(run[own].seconds / run[other].seconds for run in runs)
        listing = " ".join(f"{ratio:.2f}" for ratio in ratios)
        print(
            f"Time over the baseline's: {statistics.median(ratios):.3f} ({listing})",
            file=sys.stderr,
        )
    return dict(zip(tools, map(statistics.median_low, zip(*runs, strict=True)), strict=True))


def supports_workload(tool, workload):
    is_attachment = workload.source == "attachment"
    is_plain = is_attachment and workload.feed_count == 1 and not workload.database_round_trip_ms
    return {
        "mailtable": True,
        "baseline": is_attachment,
        "bare": workload.mode == "append" and workload.feed_count == 1,
        "dlt": is_plain,
        "pandas": is_plain and workload.mode == "append",
        "on Kafka": is_plain and workload.mode == "append" and workload.server is Postgres,
    }[tool]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for workloads' names")
    parser.add_argument("--shape", choices=data.SHAPES, default="orders")
    parser.add_argument("--tools", nargs="+", choices=[*TOOLS, "on Kafka"], default=TOOLS[:2])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--baseline", help="the Python interpreter of another mailtable version")
    options = parser.parse_args()
    options.tools += ["baseline"] if options.baseline else []
    headers = ["workload", *options.tools, "over bare", "over dlt", "our CPU", "servers' CPU"]
    print(f"| {' | '.join(headers)} |\n{'| --- ' * len(headers)}|")
    with ExitStack() as stack:

        @cache
        def get_server(kind):
            if kind is FileServer:
                return stack.enter_context(FileServer(get_server(Dovecot).ca))
            if kind is FakeGraphServer:
                server = stack.enter_context(FakeGraphServer(get_server(Dovecot).ca))
                server.ca_file, server.max_page_size = get_server(Dovecot).ca_file, 1000
                return server
            return stack.enter_context(kind())

        for workload in (w for w in WORKLOADS if re.search(options.only, str(w))):
            http_server = get_server(FakeGraphServer if workload.source == "Graph" else FileServer)
            with add_network_delay(http_server, workload.http_round_trip_ms):
                timings = compare_tools(workload, options, get_server)
            seconds = {tool: timing.seconds for tool, timing in timings.items()}
            cells = [f"{seconds[tool]:.2f}" if tool in seconds else "" for tool in options.tools]
            cells += [
                f"{seconds[peer] / seconds['mailtable']:.1f}x"
                if {peer, "mailtable"} <= seconds.keys()
                else ""
                for peer in ("bare", "dlt")
            ]
            cells += [f"{value:.1f}" for value in timings.get("mailtable", Timing(0))[1:]]
            print(f"| {workload} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
