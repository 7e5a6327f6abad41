"""Each service's resident memory, with its parsers', under a steady load on Kafka."""

import subprocess
import time
from collections import defaultdict
from statistics import median

import click

from benchmarks.chaos.cluster import SERVICES, is_endpoint_ok, start_cluster
from benchmarks.chaos.traffic import MailSender, build_feed_scenarios

INTERVAL_COUNT = 6


def get_resident_mib(pid):
    sizes = subprocess.check_output(["ps", "-o", "rss=", "--pid", str(pid), "--ppid", str(pid)])
    return sum(map(int, sizes.split())) / 1024


@click.command(context_settings={"show_default": True})
@click.option("--minutes", default=30.0, type=click.FloatRange(1, 1440))
@click.option("--rate", default=2.0, type=click.FloatRange(0.1, 100), help="Mails a second.")
def main(minutes, rate):
    with start_cluster() as cluster:
        feeds = build_feed_scenarios()
        mail_sender = MailSender(cluster.accounts, feeds, seed=1)
        cluster.apply_feeds(feeds)
        cluster.start(**dict.fromkeys(SERVICES, 1))
        print("Median MiB\nuntil minute", *(f"{service:>10}" for service in SERVICES))
        started_at = time.monotonic()
        for part in range(1, INTERVAL_COUNT + 1):
            samples, until = defaultdict(list), minutes * part / INTERVAL_COUNT
            while (elapsed := time.monotonic() - started_at) < until * 60:
                mail_sender.send_until_count(int(elapsed * rate))
                for service, [process] in cluster.replicas.items():
                    assert process.poll() is None, cluster.deployment.read_log()[-2000:]
                    if len(samples[service]) % 5 == 0:
                        is_endpoint_ok(process, "/metrics")
                    samples[service].append(get_resident_mib(process.pid))
                time.sleep(3)
            print(f"{until:12.1f}", *(f"{median(samples[s]):10.1f}" for s in SERVICES), flush=True)
        cluster.wait_until_drained(mail_sender.sent_count)
        print(
            f"{cluster.count_finished_deliveries():,} of {mail_sender.sent_count:,} mails finished"
        )


main()
