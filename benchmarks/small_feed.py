"""How long a small feed waits while two files of 1 GB occupy both parsers."""

import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks import data
from benchmarks.growth import build_gigabyte_zip
from tests.support.factories.mail import build_mail
from tests.support.harnesses.deployment import Deployment, build_feed_spec
from tests.support.servers.databases import Postgres
from tests.support.servers.dovecot import Dovecot

LARGE_FEEDS = ("large_1", "large_2")
SMALL_MAIL_COUNT = 10


def measure_latency(deployment, number):
    """Return the seconds from a stored mail to its visible row."""
    file = f"sku,price\nsku-{number},1\n"
    deployment.account.deliver(build_mail({"orders.csv": file}, subject="orders"))
    start = time.monotonic()
    while len(deployment.warehouse.fetch_rows("orders")) <= number:
        time.sleep(0.05)
    return time.monotonic() - start


def main():
    with Dovecot() as dovecot, Postgres() as postgres, tempfile.TemporaryDirectory() as directory:
        deployment = Deployment(
            Path(directory), dovecot.create_account(), postgres.create_database()
        )
        deployment.env["MAILTABLE_PARSERS"] = "2"
        large_feeds = {
            name: build_feed_spec(
                subject={"exact": name}, table=name, columns=data.build_columns("orders")
            )
            for name in LARGE_FEEDS
        }
        deployment.apply({"orders": build_feed_spec(subject={"exact": "orders"}), **large_feeds})
        archive, _ = build_gigabyte_zip()
        deployment.start()
        try:
            measure_latency(deployment, 0)  # Starts the first parser, and creates the table.
            deployment.account.deliver(
                *(build_mail({"data.zip": archive}, subject=name) for name in LARGE_FEEDS)
            )
            time.sleep(2)
            latencies = [
                measure_latency(deployment, 1 + index) for index in range(SMALL_MAIL_COUNT)
            ]
            statuses = {row["feed"]: row["status"] for row in deployment.run_json("deliveries")}
            assert all(statuses[name] == "waiting" for name in LARGE_FEEDS), statuses
        finally:
            deployment.stop(kill=True)
    print(
        f"first {latencies[0]:.2f} s, median {median(latencies):.2f} s, "
        f"maximum {max(latencies):.2f} s"
    )


if __name__ == "__main__":
    main()
