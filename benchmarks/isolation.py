"""How long Postgres feeds take from arrival to load while the MySQL destination is down."""

import os
import signal
import time
from statistics import quantiles

from benchmarks.chaos.audit import audit_cluster
from benchmarks.chaos.cluster import SERVICES, start_cluster
from benchmarks.chaos.traffic import MailSender, build_feed_scenarios

DURATION_SECONDS = 30
MAILS_PER_SECOND = 10  # Half of them for each destination, through the same inboxes and partitions.


def measure_delays(cluster, mail_sender, condition):
    first, started_at = mail_sender.sent_count, time.monotonic()
    while (elapsed := time.monotonic() - started_at) < DURATION_SECONDS:
        mail_sender.send_until_count(first + int(elapsed * MAILS_PER_SECOND))
        time.sleep(0.2)
    time.sleep(5)
    sql = "SELECT filename, finished_at FROM mailtable_deliveries WHERE status = 'loaded'"
    loaded = dict(cluster.state.query(sql))
    healthy = [feed for feed in mail_sender.feeds if feed.destination == "postgres"]
    files = [file for feed in healthy for file in feed.files if file.number > first]
    delays = [(loaded[f.name] - f.sent_at).total_seconds() for f in files if f.name in loaded]
    percentiles = quantiles(delays, n=20)
    print(
        f"MySQL {condition:8} {len(delays)} of {len(files)} Postgres deliveries loaded, "
        f"median {percentiles[9]:.2f} s, 95th percentile {percentiles[18]:.2f} s",
        flush=True,
    )


with start_cluster() as cluster:
    feeds = build_feed_scenarios()
    mail_sender, mysql = MailSender(cluster.accounts, feeds, seed=1), cluster.servers["mysql"]
    cluster.apply_feeds(feeds)
    cluster.start(**dict.fromkeys(SERVICES, 1))
    mail_sender.send_until_count(60)
    cluster.wait_until_drained(mail_sender.sent_count)
    measure_delays(cluster, mail_sender, "up")
    os.kill(mysql.process.pid, signal.SIGSTOP)  # It accepts connections, and never answers.
    measure_delays(cluster, mail_sender, "frozen")
    mysql.stop()
    measure_delays(cluster, mail_sender, "stopped")
    mysql.start()
    cluster.wait_until_drained(mail_sender.sent_count)
    problems = {name: len(cases) for name, cases in audit_cluster(cluster, feeds).items() if cases}
    print(
        "Once it is back:",
        problems or f"all {mail_sender.sent_count} mails are loaded exactly once",
    )
