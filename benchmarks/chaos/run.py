"""One run: send mail, request reloads and monitor the tables during faults, then audit it all."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from benchmarks.chaos.alerts import AlertingPrometheus, compute_alert_delays, find_stalls
from benchmarks.chaos.audit import audit_cluster
from benchmarks.chaos.cluster import SERVICES
from benchmarks.chaos.kafka_cluster import NODE_IDS
from benchmarks.chaos.reloads import UNFINISHED_RELOADS_SQL, ReloadRequester, audit_reloads
from benchmarks.chaos.scheduler import FaultScheduler
from benchmarks.chaos.table_monitor import TableMonitor
from benchmarks.chaos.traffic import MailSender
from tests.support.wait import wait_until

RELOAD_INTERVAL_SECONDS = 25
SNAPSHOT_INTERVAL_SECONDS = 1
# Above the loader's longest backoff for a link, which is 5 minutes.
DRAIN_INACTIVITY_TIMEOUT_SECONDS = 320
ALERT_RESOLVE_TIMEOUT_SECONDS = 60


@contextmanager
def run_periodically(seconds, action):
    """Repeat `action` in a thread during the block, and raise what it raised."""
    done = threading.Event()

    def repeat_action():
        while not done.wait(seconds):
            action()

    with ThreadPoolExecutor(1) as thread:
        repeating = thread.submit(repeat_action)
        try:
            yield
        finally:
            done.set()
        repeating.result()


def run_chaos(cluster, feeds, phases, *, mail_count, interval_seconds, seed):
    """Return figures about the run, and what is wrong under a heading for each check."""
    mail_sender = MailSender(cluster.accounts, feeds, seed, link_server=cluster.servers["reports"])
    monitor, reload_requester = TableMonitor(), ReloadRequester(cluster, feeds)
    scheduler = FaultScheduler(
        cluster, mail_sender, phases, mail_count=mail_count, interval_seconds=interval_seconds
    )
    table_checks = [
        partial(monitor.check_table, cluster.destinations[feed.destination], feed) for feed in feeds
    ]
    _start_services(cluster, feeds)
    mail_sender.send_until_count(len(feeds))  # Creates the tables, and starts the parsers.
    cluster.wait_until_drained(mail_sender.sent_count)
    with AlertingPrometheus([]) as prometheus, ExitStack() as threads:

        def update_targets():
            prometheus.set_targets([process.listen for process in cluster.list_replicas()])

        threads.enter_context(run_periodically(1, update_targets))
        threads.enter_context(run_periodically(2, cluster.skip_backoffs))
        for check_table in table_checks:  # A lock on one table must not delay the other readers.
            threads.enter_context(run_periodically(SNAPSHOT_INTERVAL_SECONDS, check_table))
        started_at = time.monotonic()
        with (
            run_periodically(0.1, scheduler.send_due_mail),
            run_periodically(RELOAD_INTERVAL_SECONDS, reload_requester.request_next_reload),
        ):
            scheduler.inject_all()
        mail_sender.send_until_count(mail_count)
        faults_ended_at, finished_count = time.monotonic(), cluster.count_finished_deliveries()
        print(f"Draining: {finished_count} of {mail_count} finished", flush=True)
        _drain_cluster(cluster, mail_count)
        drained_at = time.monotonic()
        cluster.wait_until_ready()
        with suppress(AssertionError):
            wait_until(lambda: not prometheus.list_firing_alerts(), ALERT_RESOLVE_TIMEOUT_SECONDS)
        threads.close()
        for check_table in table_checks:
            check_table()
        stalls = [
            stall for feed in feeds for stall in find_stalls(feed, monitor.visible_times[feed.name])
        ]
        alert_figures, alert_problems = _audit_alerts(prometheus, scheduler.outages + stalls)
    reload_figures, reload_problems = audit_reloads(cluster)
    events = [event["id"] for event in cluster.deployment.read_events("delivery-loaded")]
    figures = {
        "mails": mail_sender.sent_count,
        "rows sent": sum(file.size for feed in feeds for file in feed.files),
        "faults": scheduler.fault_count,
        "seconds of faults": round(faults_ended_at - started_at),
        "deliveries finished before the last fault healed": finished_count,
        "seconds to drain": round(drained_at - faults_ended_at),
        "snapshots by the reader": monitor.snapshot_count,
        "distinct ones": len(monitor.states),
        "delivery-loaded events repeated, with the same id": len(events) - len(set(events)),
    }
    problems = {
        **{f"seen {kind}": sorted(monitor.problems[kind]) for kind in ("partial", "out of order")},
        "topics with fewer than three replicas": _list_small_topics(cluster.servers["kafka"]),
    }
    return (
        figures | reload_figures | alert_figures,
        problems | audit_cluster(cluster, feeds) | reload_problems | alert_problems,
    )


def _start_services(cluster, feeds):
    """Create the topics while a broker is down, which must not reduce their replicas."""
    kafka = cluster.servers["kafka"]
    (stopped_node := kafka.nodes[NODE_IDS[-1]]).stop()
    cluster.apply_feeds(feeds)
    wait_until(lambda: len(kafka.read_metadata()["brokers"]) < len(NODE_IDS), 60)
    cluster.deployment.run("adopt", "topics")
    stopped_node.start()
    kafka.wait_until_replicated()
    print("Starting the services", flush=True)
    cluster.start(**dict.fromkeys(SERVICES, 2))


def _drain_cluster(cluster, mail_count):
    with suppress(AssertionError):  # The audit reports unfinished reloads.
        wait_until(lambda: not cluster.state.query(UNFINISHED_RELOADS_SQL), 180)
    cluster.wait_until_drained(mail_count, DRAIN_INACTIVITY_TIMEOUT_SECONDS)


def _list_small_topics(kafka):
    partitions = kafka.list_partitions()
    return sorted({topic for topic, each in partitions if len(each["replicas"]) < len(NODE_IDS)})


def _audit_alerts(prometheus, stalls):
    samples = prometheus.read_alert_samples()
    delays = compute_alert_delays(stalls, samples)
    for stall, delay in delays.items():
        print(f"Stall of {stall}:", "no alert" if delay is None else f"alert after {delay:.0f} s")
    for (name, stage), count in Counter((each.name, each.stage) for each in samples).items():
        print(f"Alert {name} {stage or ''} was firing at {count} evaluations")
    figures = {
        "stalls of over two minutes, of a feed or injected": len(delays),
        "seconds until the slowest alert": round(max(filter(None, delays.values()), default=0)),
    }
    return figures, {
        "stalls without an alert": [stall for stall, delay in delays.items() if delay is None],
        "alerts still firing after the drain": prometheus.list_firing_alerts(),
    }
