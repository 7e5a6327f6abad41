"""Three Kafka nodes, each a broker and a controller."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from subprocess import CalledProcessError

from tests.support.servers.base import allocate_port
from tests.support.servers.kafka import Kafka
from tests.support.wait import wait_until

NODE_IDS = (1, 2, 3)


class KafkaNode(Kafka):
    quorum_options = ()

    def __init__(self, node_id, controller_addresses):
        super().__init__()
        self.node_id = node_id
        self._controller_addresses = controller_addresses

    def build_properties(self):
        properties = super().build_properties()
        del properties["controller.quorum.bootstrap.servers"]
        controller = self._controller_addresses[self.node_id]
        voters = (f"{node_id}@{address}" for node_id, address in self._controller_addresses.items())
        return properties | {
            "node.id": self.node_id,
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}",
            "controller.quorum.voters": ",".join(voters),
            "offsets.topic.replication.factor": len(NODE_IDS),
            "offsets.topic.num.partitions": len(NODE_IDS),
            "broker.session.timeout.ms": 9000,  # Kafka's default.
        }


class KafkaCluster:
    run_kcat = Kafka.run_kcat
    read_topic = Kafka.read_topic

    def __init__(self):
        controller_addresses = {node_id: f"127.0.0.1:{allocate_port()}" for node_id in NODE_IDS}
        self.nodes = {node_id: KafkaNode(node_id, controller_addresses) for node_id in NODE_IDS}
        self.address = ",".join(node.address for node in self.nodes.values())

    def __enter__(self):
        try:
            self._apply_to_nodes(KafkaNode.__enter__)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for node in self.nodes.values():
            if node.process:
                node.__exit__()

    def stop(self):
        self._apply_to_nodes(KafkaNode.stop)

    def start(self):
        self._apply_to_nodes(KafkaNode.start)  # Concurrently, because each waits for a quorum.
        self.wait_until_replicated()

    def read_metadata(self):
        """Return kcat's description of the cluster, with retries while a broker is starting."""

        def try_read():
            with suppress(CalledProcessError):
                return json.loads(self.run_kcat("-L", "-J"))

        return wait_until(try_read, 120)

    def list_partitions(self):
        topics = self.read_metadata()["topics"]
        return [(topic["topic"], each) for topic in topics for each in topic["partitions"]]

    def find_leader(self, topic_suffix):
        """Return the node that leads the most partitions of the topics with `topic_suffix`."""
        leader_counts = Counter(
            partition["leader"]
            for topic, partition in self.list_partitions()
            if topic.endswith(topic_suffix)
        )
        return self.nodes[max(NODE_IDS, key=leader_counts.__getitem__)]

    def wait_until_replicated(self):
        """Wait for all replicas, so that the next fault leaves each partition two of them."""
        wait_until(
            lambda: all(
                len(partition["isrs"]) == len(partition["replicas"])
                for _, partition in self.list_partitions()
            ),
            180,
        )

    def _apply_to_nodes(self, method):
        with ThreadPoolExecutor(len(self.nodes)) as threads:
            list(threads.map(method, self.nodes.values()))
