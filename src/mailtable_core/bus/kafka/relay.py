"""Relays the outbox to Kafka. Only the lease holder relays, which preserves event order."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

from aiokafka.errors import (
    MessageSizeTooLargeError,
    OutOfOrderSequenceNumber,
    RecordListTooLargeError,
    UnknownProducerId,
)
from faststream.kafka import KafkaBroker
from pydantic import ValidationError

from mailtable_contracts import EVENTS, DeadLetter
from mailtable_core.bus.dispatch import BusRecord, send_to_dead_letter_queue
from mailtable_core.bus.outbox import (
    EVENT_BATCH_SIZE,
    OUTBOX_SIGNAL,
    UNSENT_EVENTS_QUERY,
    mark_sent,
)
from mailtable_core.context import Context
from mailtable_core.heartbeat import record_heartbeat
from mailtable_core.runtime.retry import retry_until_available

log = logging.getLogger(__name__)

OUTBOX_LEASE = "outbox"
# An idempotent producer retries indefinitely without reporting an error.
PUBLISH_TIMEOUT_SECONDS = 30

_FIRST_UNSENT_EVENT_QUERY = UNSENT_EVENTS_QUERY.limit(1)
_SIZE_ERRORS = (MessageSizeTooLargeError, RecordListTooLargeError)
# A refused batch leaves a gap in the producer's sequence numbers, which fails the later batches.
_SEQUENCE_ERRORS = (OutOfOrderSequenceNumber, UnknownProducerId)


class OutgoingEvent(NamedTuple):
    topic: str
    record: BusRecord


class OutboxRelay:
    def __init__(self, ctx: Context, create_broker: Callable[[], KafkaBroker]) -> None:
        self._ctx = ctx
        self._create_broker = create_broker
        self._broker = create_broker()

    async def start(self) -> None:
        await self._broker.connect()

    async def stop(self) -> None:
        await self._broker.stop()

    async def run(self) -> None:
        """Retry state database outages. A Kafka error ends the relay, and the bus reconnects."""
        ctx = self._ctx
        waiter = ctx.state.signals.create_waiter(OUTBOX_SIGNAL)
        try:
            while True:
                if not await retry_until_available("relay", self._relay_next_batch):
                    await waiter.wait(ctx.state.signals.get_poll_interval(1))
        finally:
            if ctx.leases.is_held(OUTBOX_LEASE):  # Another process may still reach Kafka.
                await ctx.leases.release(OUTBOX_LEASE)

    async def _relay_next_batch(self) -> bool:
        """Return whether to continue without waiting for a signal."""
        ctx = self._ctx
        if not ctx.leases.is_held(OUTBOX_LEASE):
            if not await ctx.state.fetch_rows(_FIRST_UNSENT_EVENT_QUERY):
                return False
            if not await ctx.leases.acquire(OUTBOX_LEASE):
                await asyncio.sleep(0.5)  # Ignore signals: the lease holder receives them too.
                return True
        if rows := await ctx.state.fetch_rows(UNSENT_EVENTS_QUERY):
            await self._publish_events(
                [OutgoingEvent(row.topic, BusRecord(row.key, row.body.encode())) for row in rows]
            )
            await mark_sent(ctx, [row.id for row in rows])
        return len(rows) == EVENT_BATCH_SIZE

    async def _publish_events(self, events: Sequence[OutgoingEvent]) -> None:
        """Publish `events`. Kafka refuses whole batches, so bisect to isolate a large event."""
        async with asyncio.timeout(PUBLISH_TIMEOUT_SECONDS):
            if not (refused_events := await self._send_events(events)):
                return
            await self._broker.stop()
            self._broker = self._create_broker()  # A new producer restarts the sequence numbers.
            await self._broker.connect()
        record_heartbeat()
        if len(events) == 1:
            await self._handle_oversized_event(events[0])
        else:
            midpoint = len(refused_events) // 2
            await self._publish_events(refused_events[:midpoint])
            await self._publish_events(refused_events[midpoint:])

    async def _send_events(self, events: Sequence[OutgoingEvent]) -> list[OutgoingEvent]:
        """Return the events that were not written because they or another were too large."""
        confirmations = []
        # publish_batch would send them all to one partition, whatever their keys.
        for topic, record in events:
            try:
                confirmation = await self._broker.publish(
                    record.body,
                    self._ctx.settings.kafka_topic_prefix + topic,
                    key=record.key.encode(),
                    headers=_build_headers(topic, record.body),
                    no_confirm=True,
                )
            except MessageSizeTooLargeError as error:  # The client's own limit.
                confirmation = asyncio.Future()
                confirmation.set_exception(error)
            confirmations.append(confirmation)
        outcomes = await asyncio.gather(*confirmations, return_exceptions=True)
        has_size_error = any(isinstance(outcome, _SIZE_ERRORS) for outcome in outcomes)
        refused_events = []
        for event, outcome in zip(events, outcomes, strict=True):
            if has_size_error and isinstance(outcome, _SIZE_ERRORS + _SEQUENCE_ERRORS):
                refused_events.append(event)
            elif isinstance(outcome, BaseException):
                raise outcome
        return refused_events

    async def _handle_oversized_event(self, event: OutgoingEvent) -> None:
        if event.topic != DeadLetter.topic:
            reason = "The event is too large for Kafka."
            await send_to_dead_letter_queue(self._ctx, event.topic, event.record, reason)
            return
        # A dead letter about this event would be larger still. State has the whole body.
        letter = DeadLetter.model_validate_json(event.record.body)
        if letter.body:
            body = letter.model_copy(update={"body": ""}).model_dump_json().encode()
            await self._publish_events([OutgoingEvent(event.topic, BusRecord(letter.key, body))])
        else:
            log.error("dead_letter_not_published", extra={"letter_id": letter.letter_id})


def _build_headers(topic: str, body: bytes) -> dict[str, str]:
    try:
        return EVENTS[topic].model_validate_json(body).headers()
    except ValidationError:  # A redriven dead letter can still be invalid.
        return {}
