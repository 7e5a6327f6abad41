"""The time of `mailtable test` beside a script, and of the impact preview of 30 deliveries."""

import asyncio
import json
import resource
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import data
from benchmarks.throughput import time_command
from mailtable.runtime.runner import run_missing_services
from mailtable_core.operations.definitions.impact import preview_feed_impact
from tests.support.factories.mail import build_mail
from tests.support.harnesses.deployment import Deployment, build_feed_spec
from tests.support.servers.databases import Postgres
from tests.support.servers.dovecot import Dovecot

# The number of feeds, and the rows in the sample of each.
TEST_WORKLOADS = [(1, 100), (100, 100), (1, 250_000)]
DELIVERY_COUNT, DELIVERY_ROW_COUNT = 30, 1000
RUN_COUNT = 3
PAIR_COUNT = 5
# What a user would write instead. It has no feed, so it compares only the inferred values.
COMPARISON_SCRIPT = """
import sys, pathlib, polars as pl, polars.testing
for expected in pathlib.Path(sys.argv[1]).glob("*.rows.csv"):
    sample = expected.with_name(expected.name.removesuffix(".rows.csv"))
    rows = pl.read_excel(sample) if sample.suffix == ".xlsx" else pl.read_csv(sample)
    polars.testing.assert_frame_equal(rows[:, :6], pl.read_csv(expected)[:, :6])
"""


def split_files(file_count, row_count):
    """Return files with different rows. Every fifth is a workbook."""
    table = data.build_table("orders", file_count * row_count)
    files = {}
    for index in range(file_count):
        extension = "csv" if (index + 1) % 5 else "xlsx"
        rows = table.slice(index * row_count, row_count)
        files[f"orders-{index}.{extension}"] = data.encode_file(rows, extension)
    return files


def measure_command(label, deployment, *arguments, expected_text):
    """Print the median elapsed time, and the CPU time of the command with its parser."""
    measurements = []
    for _ in range(RUN_COUNT):
        cpu_start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        start = time.perf_counter()
        output = deployment.run(*arguments).stdout
        cpu_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu_start
        measurements.append((time.perf_counter() - start, cpu_seconds))
        assert expected_text in output, output
    seconds, cpu_seconds = map(median, zip(*measurements, strict=True))
    print(f"{seconds:.2f} s  (CPU {cpu_seconds:.2f} s)  {label}")


def measure_tests(file_count, row_count):
    """Print the medians of interleaved runs of `mailtable test` and of the script."""
    with TemporaryDirectory() as directory:
        feeds = {}
        for index, (name, content) in enumerate(split_files(file_count, row_count).items()):
            Path(directory, name).write_bytes(content)
            tests = [{"sample": name, "expected": f"{name}.rows.csv"}]
            feeds[f"orders-{index}"] = build_feed_spec(
                columns=data.build_columns("orders"), tests=tests
            )
        path = Path(directory, "tested.yaml")
        path.write_text(json.dumps({"feeds": feeds}))
        command = ["-m", "mailtable", "test", path]
        time_command([*command, "--record"], {})
        pairs = [
            (time_command(command, {}), time_command(["-c", COMPARISON_SCRIPT, directory], {}))
            for _ in range(PAIR_COUNT)
        ]
    print(f"Samples: {file_count} x {row_count:,} rows")
    for label, timings in zip(("mailtable test", "script"), zip(*pairs, strict=True), strict=True):
        seconds = median(timing.seconds for timing in timings)
        cpu_seconds = median(timing.own_cpu_seconds for timing in timings)
        print(f"{seconds:.2f} s  (CPU {cpu_seconds:.2f} s)  {label}")
    ratio = median(tool.own_cpu_seconds / script.own_cpu_seconds for tool, script in pairs)
    print(f"{ratio:.1f} x the script's CPU time")


async def measure_operation(deployment, draft):
    """The console's case: the loader is running, and its parser has started."""
    durations = []
    async with deployment.open_context() as ctx, run_missing_services(ctx, "loader"):
        for _ in range(RUN_COUNT + 1):
            start = time.perf_counter()
            impact = await preview_feed_impact(ctx, "orders", draft)
            durations.append(time.perf_counter() - start)
            assert impact.changed_file_count == DELIVERY_COUNT, impact.summary
    label = f"impact preview, {DELIVERY_COUNT} deliveries of {DELIVERY_ROW_COUNT:,} rows"
    print(f"{median(durations[1:]):.2f} s  {label}")


def measure_impact(deployment):
    files = split_files(DELIVERY_COUNT, DELIVERY_ROW_COUNT)
    deployment.account.deliver(*(build_mail([file]) for file in files.items()))

    def build_spec(constant):
        metadata = {"region": {"constant": constant}}
        return build_feed_spec(columns=data.build_columns("orders"), metadata=metadata)

    deployment.apply({"orders": build_spec("north")})
    deployment.run("run", "--once")
    draft = build_spec("south")  # Changes every row.
    asyncio.run(measure_operation(deployment, draft))
    measure_command(
        "the same preview by apply --dry-run, with the start of the loader",
        deployment,
        *("apply", deployment.write_definitions({"orders": draft}), "--dry-run"),
        expected_text=f"{DELIVERY_COUNT} files would load different rows",
    )


if __name__ == "__main__":
    for workload in TEST_WORKLOADS:
        measure_tests(*workload)
    with Dovecot() as dovecot, Postgres() as postgres, TemporaryDirectory() as directory:
        account, warehouse = dovecot.create_account(), postgres.create_database()
        deployment = Deployment(Path(directory), account, warehouse)
        measure_impact(deployment)
