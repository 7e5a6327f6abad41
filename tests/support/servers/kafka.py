"""One Apache Kafka node in KRaft mode."""

import json
import subprocess
from contextlib import asynccontextmanager

from aiokafka.admin import AIOKafkaAdminClient

from tests.support.servers.base import TOOLS_DIRECTORY, LocalServer, allocate_port

JAVA = [
    "java",
    "-Xmx512m",
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
    "-cp",
    f"{TOOLS_DIRECTORY}/kafka/libs/*",
]


class Kafka(LocalServer):
    quorum_options = ("--standalone",)

    @property
    def address(self):
        return f"127.0.0.1:{self.port}"

    def build_properties(self):
        controller = f"127.0.0.1:{allocate_port()}"
        return {
            "process.roles": "broker,controller",
            "node.id": 1,
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.bootstrap.servers": controller,
            "log.dirs": self.directory / "d",
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "group.initial.rebalance.delay.ms": 0,
            # A node that was killed can rejoin only after this.
            "broker.session.timeout.ms": 4000,
            "broker.heartbeat.interval.ms": 500,
        }

    def initialize(self):
        (self.directory / "config").write_text(
            "".join(f"{k}={v}\n" for k, v in self.build_properties().items())
        )
        cluster = ["-t", "bWFpbHRhYmxlLXRlc3RzAA", "-c", "config", *self.get_format_options()]
        self.run(*JAVA, "kafka.tools.StorageTool", "format", *self.quorum_options, *cluster)

    def get_format_options(self):
        return []

    def build_command(self):
        return [*JAVA, "kafka.Kafka", "config"]

    def check_ready(self):
        super().check_ready()
        self.run_kcat("-L")

    @asynccontextmanager
    async def open_admin_client(self):
        admin = AIOKafkaAdminClient(bootstrap_servers=self.address)
        await admin.start()
        try:
            yield admin
        finally:
            await admin.close()

    def run_kcat(self, *arguments, input=None):
        command = ["kcat", "-b", self.address, *arguments]
        return subprocess.run(command, input=input, capture_output=True, check=True).stdout

    def read_topic(self, topic):
        """Read a whole topic with kcat, which shares no code with our client."""
        return [
            json.loads(line) for line in self.run_kcat("-C", "-t", topic, "-e", "-q").splitlines()
        ]
