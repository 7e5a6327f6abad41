"""The servers, and replicas of the services that are restarted as Kubernetes would."""

import json
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from benchmarks.chaos.table_monitor import DATABASE_ERRORS
from benchmarks.chaos.traffic import LinkServer
from mailtable_core.state.signals import NOTIFY_CHANNEL
from mailtable_core.state.tables.collector import COLLECTOR_SIGNAL
from tests.support.harnesses.deployment import Deployment
from tests.support.servers.base import allocate_port
from tests.support.servers.databases import Mariadb, Postgres
from tests.support.servers.dovecot import Dovecot
from tests.support.servers.kafka import Kafka
from tests.support.servers.proxy import run_proxy_process
from tests.support.servers.s3 import S3
from tests.support.wait import wait_until

SERVICES = ("collector", "router", "loader", "sla", "console")
GRACE_SECONDS = 30  # The chart's.


class Cluster:
    def __init__(self, directory, servers, proxies, proxy_ports):
        self.servers = servers
        self.proxies = proxies
        self._proxy_ports = proxy_ports
        self.accounts = {name: servers["imap"].create_account() for name in ("first", "second")}
        self.destinations = {
            name: servers[name].create_database() for name in ("postgres", "mysql")
        }
        self.state = servers["state"].create_database()
        self.deployment = Deployment(directory, self.accounts["first"], None)
        self.deployment.use_cluster(servers["kafka"], self.state)
        self.deployment.env |= servers["s3"].create_bucket_env()
        for variable, server in (("DATABASE_URL", "state"), ("S3_ENDPOINT", "s3")):
            url = self.deployment.env[f"MAILTABLE_{variable}"]
            self.deployment.env[f"MAILTABLE_{variable}"] = self._route_url(server, url)
        self.replicas = {name: [] for name in SERVICES}
        # Replicas that ended by themselves, or did not end well when asked to.
        self.crashes = []
        self._lock = threading.Lock()

    def _get_client_port(self, server):
        return self._proxy_ports.get(server, self.servers[server].port)

    def _route_url(self, server, url):
        """Return `url` with the port of the server's proxy, if it has one."""
        return url.replace(f":{self.servers[server].port}", f":{self._get_client_port(server)}")

    def apply_feeds(self, feeds):
        inbox_options = {"port": self._get_client_port("imap"), "poll_interval_minutes": 0.01}
        document = {
            "destinations": {
                name: {"url": self._route_url(name, db.url)}
                for name, db in self.destinations.items()
            },
            "inboxes": {n: a.build_inbox_spec(**inbox_options) for n, a in self.accounts.items()},
            "feeds": {feed.name: feed.build_definition() for feed in feeds},
        }
        (self.deployment.directory / "feeds.yaml").write_text(json.dumps(document))
        self.deployment.run("apply", "feeds.yaml")

    def start(self, **counts):
        for service, count in counts.items():
            for _ in range(count):
                self.add_replica(service)
        self.wait_until_ready()

    def list_replicas(self):
        with self._lock:
            return [process for replicas in self.replicas.values() for process in replicas]

    def add_replica(self, service):
        with self._lock:
            home = tempfile.mkdtemp(dir=self.deployment.directory, prefix=service)
            process = self.deployment.spawn("run", service, env={"MAILTABLE_HOME": home})
            self.replicas[service].append(process)

    def remove_replica(self, service, process, signal_number):
        with self._lock:
            self.replicas[service].remove(process)
        # Until it answers, it has no handler for the signal.
        started = signal_number == signal.SIGTERM and is_endpoint_ok(process, "/healthz")
        process.send_signal(signal_number)
        kill_timer = threading.Timer(GRACE_SECONDS, process.kill)
        kill_timer.start()
        code = process.wait()
        kill_timer.cancel()
        if started and code != 0:
            self.crashes.append(f"{service} ended with {code} after SIGTERM")

    def restart_crashed(self):
        for service, replicas in self.replicas.items():
            with self._lock:
                dead = [process for process in replicas if process.poll() is not None]
                replicas[:] = [process for process in replicas if process not in dead]
            for process in dead:
                self.crashes.append(f"{service} ended by itself with {process.returncode}")
                self.add_replica(service)

    def skip_backoffs(self):
        """End the backoff after failed polls, or the collector would be idle during faults."""
        with suppress(*DATABASE_ERRORS):
            self.state.query(f"""
                UPDATE mailtable_checkpoints SET last_attempt_at = now() - interval '1 day'
                WHERE failures > 0
                RETURNING pg_notify('{NOTIFY_CHANNEL}', '{COLLECTOR_SIGNAL}')::text
            """)

    def wait_until_ready(self):
        def is_ready():
            self.restart_crashed()
            assert len(self.crashes) < 100, self.deployment.read_log()[-2000:]
            time.sleep(0.3)
            return all(is_endpoint_ok(process, "/readyz") for process in self.list_replicas())

        wait_until(is_ready, 180)

    def count_finished_deliveries(self):
        sql = "SELECT count(*) FROM mailtable_deliveries WHERE status <> 'waiting'"
        return self.state.query(sql)[0][0]

    def wait_until_drained(self, mail_count, inactivity_timeout_seconds=90):
        """Wait until all deliveries are finished and their events sent, or progress stops."""
        progress = "SELECT count(*) - count(sent_at), count(*) FROM mailtable_outbox"
        last, since = None, time.monotonic()
        while time.monotonic() - since < inactivity_timeout_seconds:
            self.restart_crashed()
            finished, [(unsent, events)] = (
                self.count_finished_deliveries(),
                self.state.query(progress),
            )
            if finished >= mail_count and not unsent:
                return
            if (finished, unsent, events) != last:
                last, since = (finished, unsent, events), time.monotonic()
            time.sleep(0.25)

    def count_logged_errors(self):
        """Count what the services logged as an error, or wrote that is not a line of their log."""
        errors = Counter()
        for text in self.deployment.read_log().splitlines():
            line = json.loads(text) if text.startswith("{") and text.endswith("}") else None
            if line is None:
                errors[f"not JSON: {text[:30]}"] += 1
            elif line["level"] in ("error", "critical") or "stack" in line:
                errors[f"{line['logger']}: {line['event'][:60]} {line.get('error', '')}"] += 1
        return errors


def is_endpoint_ok(process, path):
    try:
        with closing(HTTPConnection(process.listen, timeout=2)) as connection:
            connection.request("GET", path)
            return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False


@contextmanager
def start_cluster(server_classes=(), *, proxied_servers=(), log=None):
    """`server_classes` replaces the default class of the servers that it names."""
    kinds = {"kafka": Kafka, "s3": S3, "mysql": Mariadb, "imap": Dovecot}
    kinds |= {"state": Postgres, "postgres": Postgres, **dict(server_classes)}
    with ExitStack() as stack:
        before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that all is stopped.
        stack.callback(signal.signal, signal.SIGTERM, before)
        directory = Path(
            stack.enter_context(tempfile.TemporaryDirectory(prefix="mailtable-cluster-"))
        )
        with ThreadPoolExecutor(len(kinds)) as threads:
            servers = threads.map(lambda kind: stack.enter_context(kind()), kinds.values())
        servers = dict(zip(kinds, servers, strict=True))
        servers["reports"] = stack.enter_context(LinkServer(servers["imap"].ca))
        proxy_ports = {name: allocate_port() for name in proxied_servers}
        proxies = {
            name: stack.enter_context(run_proxy_process(servers[name].port, port=port))
            for name, port in proxy_ports.items()
        }
        cluster = Cluster(directory, servers, proxies, proxy_ports)
        try:
            yield cluster
        finally:
            cluster.deployment.stop(kill=True)
            if log:
                log.write_text(cluster.deployment.read_log())
