"""Kafka topic administration and consumer group offsets."""

import asyncio
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError

from mailtable_contracts import EVENTS
from mailtable_core.bus.kafka.config import KafkaClientConfig
from mailtable_core.bus.kafka.topics import (
    INSTALLATION_TOPIC,
    create_topics,
    report_low_replication,
)
from mailtable_core.errors import TransientError


class KafkaAdmin:
    def __init__(self, config: KafkaClientConfig) -> None:
        self._settings = config.settings
        self._client_options = config.build_client_options()
        self._client: Any = AIOKafkaAdminClient(**self._client_options)
        # The admin client cannot query partition offsets, so a consumer does.
        self._offset_consumer: Any = AIOKafkaConsumer(**self._client_options, fetch_max_wait_ms=50)
        self._required_topics = sorted(map(self.get_topic_name, (*EVENTS, INSTALLATION_TOPIC)))
        self._read_offsets: dict[str, tuple[int, int]] = {}
        self._read_values: dict[str, list[bytes]] = {}

    def get_topic_name(self, topic: str) -> str:
        return self._settings.kafka_topic_prefix + topic

    def get_group_id(self, service: str, topic: str) -> str:
        return f"{self._settings.kafka_topic_prefix}mailtable-{service}-{topic}"

    async def start(self) -> None:
        await self._client.start()
        await self._offset_consumer.start()

    async def stop(self) -> None:
        await self._client.close()
        await self._offset_consumer.stop()

    async def ping(self) -> None:
        await self._client.describe_topics([])

    async def require_any_broker(self) -> None:
        """Raise KafkaError unless a broker responds. `ping` tries only one, chosen at random."""
        try:
            await self._offset_consumer.topics()
        except KafkaError:
            # When a SASL session expires, the broker closes the connection at its next request.
            await self._offset_consumer.topics()

    async def list_missing_topics(self) -> list[str]:
        return sorted(set(self._required_topics) - set(await self._client.list_topics()))

    async def report_low_replication(self) -> None:
        await report_low_replication(self._client, self._settings, self._required_topics)

    async def create_topics(self) -> None:
        # Auto-created by a subscriber, a topic would have one partition and one replica.
        if not (missing_topics := await self.list_missing_topics()):
            return
        await create_topics(self._client, self._settings, missing_topics)
        # Brokers learn of a new topic shortly after the controller has created it.
        while await self.list_missing_topics():
            await asyncio.sleep(0.05)

    async def get_pending_offsets(self, service: str, topic: str) -> dict[TopicPartition, range]:
        """Return the offsets that `service` has not committed, by partition."""
        partitions = await self._list_partitions(topic)
        committed = await self._client.list_consumer_group_offsets(
            self.get_group_id(service, topic)
        )
        first_offsets = await self._offset_consumer.beginning_offsets(partitions)
        end_offsets = await self._offset_consumer.end_offsets(partitions)
        pending_offsets = {}
        for partition, end_offset in end_offsets.items():
            committed_offset = committed[partition].offset if partition in committed else 0
            start_offset = max(first_offsets[partition], committed_offset)
            pending_offsets[partition] = range(start_offset, end_offset)
        return pending_offsets

    async def get_consumer_lag(self, service: str, topic: str) -> int:
        return sum(map(len, (await self.get_pending_offsets(service, topic)).values()))

    async def has_records(self, topic: str) -> bool:
        partitions = await self._list_partitions(topic)
        first_offsets = await self._offset_consumer.beginning_offsets(partitions)
        return bool(first_offsets != await self._offset_consumer.end_offsets(partitions))

    async def read_records(self, topic: str) -> list[bytes]:
        """Return the values in partition 0 of `topic`, which must be small."""
        partition = TopicPartition(self.get_topic_name(topic), 0)
        first_offset = (await self._offset_consumer.beginning_offsets([partition]))[partition]
        end = (await self._offset_consumer.end_offsets([partition]))[partition]
        if self._read_offsets.get(topic) != (first_offset, end):
            values = []
            # Reuse this consumer: aiokafka raises CancelledError if a new one stops at once.
            self._offset_consumer.assign([partition])
            self._offset_consumer.seek(partition, first_offset)
            while await self._offset_consumer.position(partition) < end:
                values.append((await self._offset_consumer.getone()).value or b"")
            self._offset_consumer.pause(partition)  # `unsubscribe` would crash its fetch task.
            self._read_offsets[topic], self._read_values[topic] = (first_offset, end), values
        return self._read_values[topic]

    async def append_record(self, topic: str, key: bytes, value: bytes) -> None:
        """Write to partition 0 of `topic`."""
        async with AIOKafkaProducer(**self._client_options, acks="all") as producer:
            await producer.send_and_wait(self.get_topic_name(topic), value, key=key, partition=0)

    async def _list_partitions(self, topic: str) -> list[TopicPartition]:
        [topic_metadata] = await self._client.describe_topics([self.get_topic_name(topic)])
        if not topic_metadata["partitions"]:
            raise TransientError(f"Kafka has no topic {self.get_topic_name(topic)}.")
        return [
            TopicPartition(self.get_topic_name(topic), partition["partition"])
            for partition in topic_metadata["partitions"]
        ]
