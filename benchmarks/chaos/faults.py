"""Fault injection. Each fault disables one process, connection pool or disk for a time."""

import random
import signal
import time
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from itertools import chain, count, islice
from pathlib import Path

from benchmarks.chaos.cluster import SERVICES

PROXIED_SERVERS = ("state", "postgres", "mysql", "s3", "imap")
FREQUENT_FAULT_TYPES = [
    *(("kill", service) for service in (*SERVICES, "loader")),
    *(("freeze", service) for service in ("collector", "router", "loader", "loader", "sla")),
    *(("scale", service) for service in ("collector", "router", "loader")),
    *(("stop", server) for server in (*PROXIED_SERVERS, "reports")),
    *((kind, server) for kind in ("fill", "failover") for server in ("state", "postgres")),
    ("kill_leader", "kafka"),
]
# Each stalls work until a timeout expires. With more, the other faults would hit idle services.
RARE_FAULT_TYPES = [
    *(("silence", server) for server in PROXIED_SERVERS),
    ("freeze_leader", "kafka"),
]
FAULT_TYPES = list(dict.fromkeys(FREQUENT_FAULT_TYPES + RARE_FAULT_TYPES))

# An idle service runs for fewer than this many consecutive samples, 2 ms apart.
BUSY_SAMPLE_COUNT = 4
# Added to a broker's downtime, so that its session expires and its partitions get new leaders.
BROKER_SESSION_SECONDS = 10
OUTAGE_SECONDS = 135


@dataclass(frozen=True)
class Fault:
    kind: str
    target: str
    seconds: float
    replica: int = 0
    stage: str | None = None  # For an outage, the stage that the stall alert must name.

    def __str__(self):
        duration = "" if self.kind in ("kill", "silence") else f" for {self.seconds:.1f} s"
        return f"{self.kind} {self.target}{duration}"

    def inject(self, cluster, mail_sender):
        is_mail_server_down = (self.kind, self.target) == ("stop", "imap")
        with mail_sender.send_lock if is_mail_server_down else nullcontext():
            _INJECTORS[self.kind](self, cluster)


# The outages of a group overlap. They stall the stages from last to first, so that each has work.
OUTAGE_GROUPS = [
    [
        Fault("partition", "mysql", OUTAGE_SECONDS, stage="load"),
        Fault("stop", "reports", OUTAGE_SECONDS, stage="download"),
        Fault("stop", "kafka", OUTAGE_SECONDS, stage="publish"),
        Fault("partition", "imap", OUTAGE_SECONDS, stage="collect"),
    ],
    [Fault("fill", "state", OUTAGE_SECONDS, stage="collect")],
]


def plan_faults(seed, fault_count, max_duration_seconds, outage_groups):
    """Return consecutive phases, which are lists of short faults or groups of outages."""
    rng = random.Random(seed)
    # Sampled without replacement, and every type first, so that a short run includes them all.
    populations = chain(
        [FAULT_TYPES], (FREQUENT_FAULT_TYPES * 2 + RARE_FAULT_TYPES for _ in count())
    )
    fault_types = chain.from_iterable(rng.sample(types, len(types)) for types in populations)
    short_count = max(0, fault_count - sum(map(len, outage_groups)))
    faults = [
        Fault(kind, target, rng.uniform(0.1, 1) * max_duration_seconds, rng.randrange(2))
        for kind, target in islice(fault_types, short_count)
    ]
    phases, part_count = [], len(outage_groups) + 1
    for index, outages in enumerate([*outage_groups, []]):
        start, end = (short_count * boundary // part_count for boundary in (index, index + 1))
        phases += [faults[start:end], outages]
    return [phase for phase in phases if phase]


def _stop_server(fault, cluster):
    cluster.servers[fault.target].stop()
    time.sleep(fault.seconds)
    cluster.servers[fault.target].start()


def _kill_replica(fault, cluster):
    cluster.remove_replica(fault.target, _select_busy_replica(fault, cluster), signal.SIGKILL)
    cluster.add_replica(fault.target)


def _freeze_replica(fault, cluster):
    _freeze_process(_select_busy_replica(fault, cluster), fault.seconds)


def _scale_service(fault, cluster):
    if fault.replica:  # Up to three replicas, and back.
        cluster.add_replica(fault.target)
        time.sleep(fault.seconds)
        cluster.remove_replica(fault.target, cluster.replicas[fault.target][0], signal.SIGTERM)
    else:  # Down to one, and back.
        cluster.remove_replica(fault.target, _select_busy_replica(fault, cluster), signal.SIGTERM)
        time.sleep(fault.seconds)
        cluster.add_replica(fault.target)


def _kill_leader(fault, cluster):
    leader = _select_leader(fault, cluster)
    leader.stop()
    time.sleep(BROKER_SESSION_SECONDS + fault.seconds)
    leader.start()
    cluster.servers["kafka"].wait_until_replicated()


def _freeze_leader(fault, cluster):
    _freeze_process(_select_leader(fault, cluster).process, BROKER_SESSION_SECONDS + fault.seconds)
    cluster.servers["kafka"].wait_until_replicated()


def _silence_connections(fault, cluster):
    cluster.proxies[fault.target].drop_connections()


def _partition_server(fault, cluster):
    cluster.proxies[fault.target].pause()
    time.sleep(fault.seconds)
    cluster.proxies[fault.target].resume()


def _fill_disk(fault, cluster):
    if fault.stage:  # New messages would fit into the free space of pages, and nothing would stall.
        cluster.state.query("VACUUM FULL mailtable_messages")
    cluster.servers[fault.target].fill_disk(fault.seconds)


def _fail_over(fault, cluster):
    """As with a stale DNS record, clients reach the read-only node, and keep those connections."""
    cluster.servers[fault.target].switch_primary()
    time.sleep(fault.seconds)
    cluster.proxies[fault.target].set_target_port(cluster.servers[fault.target].port)


_INJECTORS = {
    "stop": _stop_server,
    "kill": _kill_replica,
    "freeze": _freeze_replica,
    "scale": _scale_service,
    "kill_leader": _kill_leader,
    "freeze_leader": _freeze_leader,
    "silence": _silence_connections,
    "partition": _partition_server,
    "fill": _fill_disk,
    "failover": _fail_over,
}


def _freeze_process(process, duration_seconds):
    process.send_signal(signal.SIGSTOP)
    time.sleep(duration_seconds)
    process.send_signal(signal.SIGCONT)


def _select_leader(fault, cluster):
    topic = ("message-fetched", "feed-matched")[fault.replica]
    return cluster.servers["kafka"].find_leader(topic)


def _select_busy_replica(fault, cluster):
    """Wait up to 0.8 s for a busy replica: a fault in an idle one proves little."""
    replicas = list(cluster.replicas[fault.target])
    busy = dict.fromkeys(replicas, 0)
    for _ in range(400):
        for process in replicas:
            busy[process] = busy[process] + 1 if _is_running(process) else 0
            if busy[process] == BUSY_SAMPLE_COUNT:
                return process
        time.sleep(0.002)
    return replicas[fault.replica]


def _is_running(process):
    with suppress(OSError):
        return Path(f"/proc/{process.pid}/stat").read_text().rpartition(") ")[2][0] == "R"
