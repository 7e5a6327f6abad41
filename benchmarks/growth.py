"""Time and peak memory of `run --once` at ten times each workload, and on very large mail."""

import os
import tempfile
import time
import zipfile
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from itertools import islice
from pathlib import Path

from benchmarks import data
from benchmarks.workloads import WORKLOADS, build_mails
from tests.support.factories.mail import build_mail
from tests.support.harnesses.deployment import Deployment, build_feed_spec
from tests.support.servers.databases import Postgres
from tests.support.servers.dovecot import Dovecot


def measure_memory_megabytes(pid):
    """Return the memory of a process and its children, counting shared pages once."""
    with suppress(OSError, IndexError):
        own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1024
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return own + sum(map(measure_memory_megabytes, children))
    return 0


def measure_workload(name, mails, rows, dovecot, postgres, **feed_keys):
    account, warehouse = dovecot.create_account(), postgres.create_database()
    mails = iter(mails)
    while messages := list(islice(mails, 20)):  # Each call signs in, and the messages can be large.
        account.deliver(*messages)
    with tempfile.TemporaryDirectory() as directory:
        deployment = Deployment(Path(directory), account, warehouse)
        feed = build_feed_spec(table="landed", columns=data.build_columns("orders"), **feed_keys)
        deployment.apply({"landed": feed})
        os.sync()
        start, peak, process = time.perf_counter(), 0, deployment.spawn("run", "--once")
        while process.poll() is None:
            peak = max(peak, measure_memory_megabytes(process.pid))
            time.sleep(0.05)
        seconds = time.perf_counter() - start
        assert warehouse.query("SELECT count(*) FROM landed") == [(rows,)], deployment.read_log()[
            -2000:
        ]
    postgres.query(f"DROP DATABASE {warehouse.name}")
    print(f"| {name} | {seconds:.1f} | {peak:.0f} |", flush=True)


def build_gigabyte_zip():
    """Return a zip small enough to mail, whose rows therefore repeat, and their number."""
    rows = data.build_table("orders", 250)
    header, _, body = data.encode_file(rows, "csv").partition(b"\n")
    repeats, saved = 10**9 // len(body) + 1, BytesIO()
    with (
        zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("data.csv", "w") as file,
    ):
        file.writelines([header + b"\n", *[body] * repeats])
    return saved.getvalue(), repeats * rows.height


if __name__ == "__main__":
    print("| workload | seconds | peak MB |\n| --- | --- | --- |")
    with Dovecot() as dovecot, Postgres() as postgres:
        for base_workload in WORKLOADS[:4]:
            for workload in (
                base_workload,
                replace(base_workload, mail_count=base_workload.mail_count * 10),
            ):
                rows = data.build_table("orders", workload.mail_count * workload.rows_per_mail)
                measure_workload(
                    workload,
                    build_mails(workload, rows),
                    rows.height,
                    dovecot,
                    postgres,
                    sender="supplier0.example",
                )
        rows = data.build_table("orders", 6000)
        mails = (
            build_mail({"data.csv": data.encode_file(part, "csv"), "a.pdf": os.urandom(10**7)})
            for part in rows.iter_slices(100)
        )
        name = "60 small files, each beside an ignored 10 MB PDF"
        measure_workload(name, mails, rows.height, dovecot, postgres, filename="*.csv")
        archive, rows = build_gigabyte_zip()
        measure_workload(
            "a zip of a 1 GB CSV", [build_mail({"data.zip": archive})], rows, dovecot, postgres
        )
