"""One installation of mailtable, driven through its command or in process."""

import json
import os
from contextlib import asynccontextmanager
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory
from uuid import uuid4

from sqlalchemy import create_engine, select

from mailtable_core.context import open_context
from mailtable_core.settings import Settings
from mailtable_core.state.tables.shared import outbox
from tests.support.harnesses.cli import spawn_process
from tests.support.servers.base import allocate_port

SERVICES = ("collector", "router", "loader", "sla")
COLUMNS = [{"name": "sku", "type": "text"}, {"name": "price", "type": "decimal"}]


def build_feed_spec(**changes):
    """Return a feed for the mail that `build_mail()` builds."""
    return {
        "inbox": "reports",
        "sender": {"domain": "acme.example"},
        "destination": "warehouse",
        "table": "orders",
        "columns": COLUMNS,
        **changes,
    }


class Deployment:
    launch = staticmethod(spawn_process)  # Tests fork instead.

    def __init__(self, directory, account, warehouse):
        self.directory = directory
        self.account = account
        self.warehouse = warehouse
        self.processes = []
        self.kafka = None
        self.env = {
            "MAILTABLE_HOME": str(directory / "home"),
            "MAILTABLE_ALLOW_LOOPBACK": "true",
            "MAILTABLE_CA_FILE": str(account.server.ca_file),
        }

    def use_cluster(self, kafka, state):
        self.kafka = kafka
        self.state = state
        self.prefix = f"{uuid4().hex[:8]}."
        self.env |= {
            "MAILTABLE_KAFKA_SERVERS": kafka.address,
            "MAILTABLE_KAFKA_TOPIC_PREFIX": self.prefix,
            "MAILTABLE_KAFKA_PARTITIONS": "2",
            "MAILTABLE_DATABASE_URL": state.url,
            "MAILTABLE_ORIGINALS_URL": str(self.directory / "originals"),
            "MAILTABLE_SECRET_KEYS": "dGhpcy1rZXktaXMtb25seS1mb3ItdGVzdHMtMDAwMDA=",
            "MAILTABLE_LEASE_SECONDS": "3",
        }

    def write_definitions(self, feeds=None, **inbox):
        """Write a file that defines inbox `reports`, destination `warehouse` and the feeds."""
        path = self.directory / "feeds.yaml"
        document = {
            "destinations": {"warehouse": {"url": self.warehouse.url}},
            "inboxes": {
                "reports": self.account.build_inbox_spec(**{"poll_interval_minutes": 0.005} | inbox)
            },
            "feeds": {"orders": build_feed_spec()} if feeds is None else feeds,
        }
        path.write_text(json.dumps(document, indent=1, ensure_ascii=False))
        return path

    def apply(self, feeds=None, **inbox):
        return self.run("apply", self.write_definitions(feeds, **inbox))

    def run(self, *arguments, code=0, env=None):
        """Run the command to its end, and check its exit code unless `code` is None."""
        with TemporaryDirectory() as directory:
            outputs = [Path(directory, name) for name in ("stdout", "stderr")]
            process = self._launch(arguments, env, *outputs)
            try:
                result = CompletedProcess(arguments, process.wait(), *map(Path.read_text, outputs))
            finally:
                process.kill()
        assert code in (None, result.returncode), result.stdout + result.stderr
        return result

    def run_json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def spawn(self, *arguments, env=None):
        listen, log = f"127.0.0.1:{allocate_port()}", self.directory / "services.log"
        process = self._launch(arguments, (env or {}) | {"MAILTABLE_LISTEN": listen}, log, log)
        process.listen = listen
        self.processes.append(process)
        return process

    def _launch(self, arguments, env, *outputs):
        env = os.environ | self.env | (env or {})
        return self.launch(list(map(str, arguments)), env, self.directory, *outputs)

    def start(self):
        """Start the services: in one process, or on Kafka as four."""
        groups = [[name] for name in SERVICES] if self.kafka else [SERVICES]
        return [self.spawn("run", *names) for names in groups]

    def stop(self, *, kill=False):
        for process in self.processes:
            process.kill() if kill else process.terminate()
        while self.processes:
            self.processes.pop().wait(30)

    def read_log(self):
        path = self.directory / "services.log"
        return path.read_text() if path.exists() else ""

    @asynccontextmanager
    async def open_context(self):
        async with open_context(Settings.from_env(self.env)) as ctx:
            yield ctx

    def read_events(self, topic):
        """Return the events on a topic: from Kafka, or on one machine from the outbox."""
        if self.kafka:
            return self.kafka.read_topic(self.prefix + topic)
        query = select(outbox.c.body).where(outbox.c.topic == topic).order_by(outbox.c.id)
        with create_engine(f"sqlite:///{self.directory}/home/state.db").connect() as db:
            return [json.loads(body) for body in db.scalars(query)]
