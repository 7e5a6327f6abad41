"""One service's consumer of one topic."""

import time
from contextlib import suppress
from itertools import chain
from typing import Any

from aiokafka import TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError
from faststream import AckPolicy
from faststream.kafka import KafkaBroker, Topic
from faststream.kafka.message import KafkaMessage

from mailtable_contracts import Event
from mailtable_core.bus.dispatch import BusRecord, decode_for_storage, dispatch_records
from mailtable_core.bus.kafka.admin import KafkaAdmin
from mailtable_core.bus.outbox import EVENT_BATCH_SIZE
from mailtable_core.context import Context
from mailtable_core.errors import TransientError
from mailtable_core.runtime.retry import retry_until_available
from mailtable_core.runtime.service import EventHandler

# The broker answers as soon as it has a record. After a rebalance, a fetch waits for the last one.
FETCH_WAIT_MS = 1500
# A consumer that does not read its assigned partitions for this long is replaced.
CONSUMER_STALL_TIMEOUT_SECONDS = 60


class TopicConsumer:
    def __init__(
        self,
        ctx: Context,
        admin: KafkaAdmin,
        service: str,
        event_type: type[Event],
        handler: EventHandler,
    ) -> None:
        self._ctx = ctx
        self._admin = admin
        self._event_type = event_type
        self._handler = handler
        self.service, self.topic = service, event_type.topic
        self._is_busy = False
        self._has_failed = False
        # The first uncommitted offset of each partition at the last progress check.
        self._pending_offsets: dict[TopicPartition, int] = {}
        self._last_progress_at = time.monotonic()

    def subscribe(self, broker: KafkaBroker) -> None:
        async def parse_record(record: Any) -> Any:
            # FastStream's parser loses a record whose header is not UTF-8, so take them raw.
            return KafkaMessage(record, b"", consumer=self._subscriber.consumer)

        async def decode_message(message: Any) -> Any:
            return message.raw_message

        session_timeout_ms = max(6000, int(self._ctx.settings.lease_seconds * 1000))
        # Each of FastStream's defaults for offsets and acknowledgement can lose events.
        # Its batches poll on a timer, so it waits for one record and `_consume` takes the rest.
        self._subscriber: Any = broker.subscriber(
            Topic(self._admin.get_topic_name(self.topic), declare=False),
            group_id=self._admin.get_group_id(self.service, self.topic),
            fetch_max_wait_ms=FETCH_WAIT_MS,
            consumer_timeout_ms=2 * FETCH_WAIT_MS,
            auto_offset_reset="earliest",
            ack_policy=AckPolicy.MANUAL,
            no_reply=True,
            session_timeout_ms=session_timeout_ms,
            heartbeat_interval_ms=min(3000, session_timeout_ms // 6),
            parser=parse_record,
            decoder=decode_message,
        )
        self._subscriber(self._consume)

    def configure_prefetch(self) -> None:
        # While one partition's records wait for a busy handler, aiokafka would soon fetch the
        # others alone, and leave that one unread for the whole FETCH_WAIT_MS. It has no option.
        self._subscriber.consumer._fetcher._prefetch_backoff = CONSUMER_STALL_TIMEOUT_SECONDS

    def require_running(self) -> None:
        """Raise TransientError if the consumer has stopped, which FastStream does not report."""
        tasks = self._subscriber.tasks
        if self._has_failed or not self._subscriber.running or any(task.done() for task in tasks):
            raise TransientError(f"The consumer of {self.topic} stopped.")

    async def require_progress(self) -> None:
        pending_ranges = await self._admin.get_pending_offsets(self.service, self.topic)
        # Without an assignment, this consumer is a standby or the group has lost all partitions.
        partitions = self._subscriber.consumer.assignment() or pending_ranges
        start_offsets = {
            partition: pending_ranges[partition].start
            for partition in partitions
            if pending_ranges.get(partition)
        }
        if self._is_busy or not start_offsets.items() & self._pending_offsets.items():
            self._pending_offsets, self._last_progress_at = start_offsets, time.monotonic()
        elif time.monotonic() - self._last_progress_at > CONSUMER_STALL_TIMEOUT_SECONDS:
            raise TransientError(f"The consumer of {self.topic} stopped reading.")

    async def stop(self) -> None:
        consumer = self._subscriber.consumer
        try:
            await self._subscriber.stop()
        finally:
            if consumer:  # In an outage aiokafka's stop fails before it closes its connections.
                await consumer._client.close()

    async def _consume(self, first_record: Any) -> None:
        if self._has_failed:  # A commit now would skip the failed batch.
            return
        self._is_busy = True
        try:
            records_by_partition = await self._subscriber.consumer.getmany(
                max_records=EVENT_BATCH_SIZE - 1
            )
            kafka_records = [first_record, *chain(*records_by_partition.values())]
            records = [
                BusRecord(decode_for_storage(record.key), record.value or b"")
                for record in kafka_records
            ]
            # Retry here, because a nack is redelivered without delay.
            await retry_until_available(
                f"consumer:{self.topic}",
                lambda: dispatch_records(self._ctx, self._event_type, self._handler, records),
            )
            next_offsets = {
                TopicPartition(record.topic, record.partition): record.offset + 1
                for record in kafka_records
            }
            # After a rebalance, the partition's new owner handles the records again.
            with suppress(CommitFailedError, IllegalStateError):
                await self._subscriber.consumer.commit(next_offsets)
        except BaseException:
            self._has_failed = True
            raise
        finally:
            self._is_busy = False
            self._last_progress_at = time.monotonic()
