from pathlib import Path

import click

from benchmarks.chaos.cluster import start_cluster
from benchmarks.chaos.faults import OUTAGE_GROUPS, PROXIED_SERVERS, plan_faults
from benchmarks.chaos.kafka_cluster import KafkaCluster
from benchmarks.chaos.postgres_pair import PostgresPair
from benchmarks.chaos.run import run_chaos
from benchmarks.chaos.traffic import FeedScenario, build_feed_scenarios
from tests.support.servers.databases import Mariadb, Mysql


@click.command(context_settings={"show_default": True})
@click.option("--seed", default=1, help="Fixes the mails and the faults, but not their timing.")
@click.option("--mails", default=5000, type=click.IntRange(12, 100_000))
@click.option("--faults", default=150, type=click.IntRange(1, 2000))
@click.option(
    "--gap",
    "interval_seconds",
    default=2.0,
    type=click.FloatRange(0.1, 60),
    help="Least seconds per fault.",
)
@click.option(
    "--longest",
    "max_duration_seconds",
    default=10.0,
    type=click.FloatRange(0, 300),
    help="Seconds of a short fault.",
)
@click.option(
    "--outages/--no-outages",
    "has_outages",
    default=True,
    help="Make five of the faults long enough to test the alerts. They take six minutes.",
)
@click.option("--mysql", default="mysql", type=click.Choice(["mysql", "mariadb"]))
@click.option("--log", type=click.Path(path_type=Path), help="Keep the services' log in this file.")
def main(seed, mails, faults, interval_seconds, max_duration_seconds, has_outages, mysql, log):
    """Inject random faults into a cluster while mail arrives. Exit with 1 if a check fails."""
    feeds = [*build_feed_scenarios(), FeedScenario("links", "append", "postgres", payload="link")]
    phases = plan_faults(seed, faults, max_duration_seconds, OUTAGE_GROUPS if has_outages else [])
    server_classes = {
        "kafka": KafkaCluster,
        "state": PostgresPair,
        "postgres": PostgresPair,
        "mysql": Mysql if mysql == "mysql" else Mariadb,
    }
    print("Starting the servers", flush=True)
    with start_cluster(server_classes, proxied_servers=PROXIED_SERVERS, log=log) as cluster:
        figures, problems = run_chaos(
            cluster, feeds, phases, mail_count=mails, interval_seconds=interval_seconds, seed=seed
        )
        errors = cluster.count_logged_errors()
    print()
    for error, times in errors.most_common(20):
        print(f"{times:8,}  logged: {error}")
    for name, figure in figures.items():
        print(f"{figure:8,}  {name}")
    for name, cases in problems.items():
        print(f"{len(cases):8,}  {name}", *cases[:5], sep="\n            ")
    raise SystemExit(any(problems.values()))


if __name__ == "__main__":
    main()
