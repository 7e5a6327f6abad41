"""Messages per second with one to three collectors and loaders on Kafka, over a slow network.

The round trips are long enough that they are the limit, and not the machine's cores.
"""

import json
import tempfile
import time
from pathlib import Path

from benchmarks import data
from benchmarks.workloads import Workload, add_network_delay, build_feeds, build_mails
from tests.support.harnesses.deployment import Deployment
from tests.support.harnesses.replica import Replica
from tests.support.servers.databases import Postgres
from tests.support.servers.dovecot import Dovecot
from tests.support.servers.kafka import Kafka
from tests.support.wait import wait_until

# Each feed has its own inbox and table.
WORKLOAD = Workload(
    Postgres, 480, 100, feed_count=96, imap_round_trip_ms=300, database_round_trip_ms=100
)


def start_replicas(deployment, service, count):
    processes = [deployment.spawn("run", service) for _ in range(count)]
    wait_until(lambda: all(Replica(p.listen).get_status_code("/readyz") == 200 for p in processes))


def measure_rate(state, count_sql):
    """Return the rate between a tenth and nine tenths of the messages, which omits start-up."""
    samples = []
    for share in (0.1, 0.9, 1):
        while (count := state.query(count_sql)[0][0]) < share * WORKLOAD.mail_count:
            time.sleep(0.2)
        samples.append((count, time.monotonic()))
    (first_count, first_time), (last_count, last_time), _ = samples
    return (last_count - first_count) / (last_time - first_time)


def measure_replicas(deployment, accounts, replica_count):
    feeds = build_feeds(WORKLOAD, "orders")
    document = {
        "destinations": {"warehouse": {"url": deployment.warehouse.url}},
        "inboxes": {name: account.build_inbox_spec() for name, account in accounts.items()},
        "feeds": {name: feed | {"inbox": name} for name, feed in feeds.items()},
    }
    (path := deployment.directory / "feeds.yaml").write_text(json.dumps(document, indent=1))
    deployment.run("pause")
    deployment.run("apply", path)
    start_replicas(deployment, "router", 1)
    start_replicas(deployment, "collector", replica_count)
    deployment.run("resume")
    collector_rate = measure_rate(deployment.state, "SELECT count(*) FROM mailtable_messages")
    for _ in range(replica_count):
        deployment.spawn("run", "loader")
    loaded_sql = "SELECT count(*) FROM mailtable_deliveries WHERE status = 'loaded'"
    return collector_rate, measure_rate(deployment.state, loaded_sql)


def main():
    print("| replicas | collected per second | loaded per second |\n| --- | --- | --- |")
    with Dovecot() as dovecot, Postgres() as state, Postgres() as destination, Kafka() as kafka:
        accounts = {name: dovecot.create_account() for name in WORKLOAD.table_names}
        rows = data.build_table("orders", WORKLOAD.mail_count * WORKLOAD.rows_per_mail)
        mails = list(build_mails(WORKLOAD, rows))
        for index, account in enumerate(accounts.values()):
            account.deliver(*mails[index :: WORKLOAD.feed_count])
        for replica_count in (1, 2, 3):
            with tempfile.TemporaryDirectory() as directory:
                deployment = Deployment(Path(directory), account, destination.create_database())
                deployment.use_cluster(kafka, state.create_database())
                deployment.env |= {"MAILTABLE_KAFKA_PARTITIONS": "6", "MAILTABLE_PARSERS": "1"}
                with (
                    add_network_delay(dovecot, WORKLOAD.imap_round_trip_ms),
                    add_network_delay(destination, WORKLOAD.database_round_trip_ms),
                ):
                    try:
                        rates = measure_replicas(deployment, accounts, replica_count)
                    finally:
                        deployment.stop(kill=True)
            print(f"| {replica_count} | {rates[0]:.0f} | {rates[1]:.0f} |", flush=True)


if __name__ == "__main__":
    main()
