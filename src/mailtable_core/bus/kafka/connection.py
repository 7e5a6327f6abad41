"""One connection to Kafka: the producer, the consumers and their liveness checks."""

import asyncio
import logging
from typing import NoReturn

from aiokafka.errors import KafkaError
from faststream.kafka import KafkaBroker

from mailtable_core.bus import Subscriptions
from mailtable_core.bus.kafka.admin import KafkaAdmin
from mailtable_core.bus.kafka.config import REQUEST_TIMEOUT_SECONDS, KafkaClientConfig
from mailtable_core.bus.kafka.consumer import TopicConsumer
from mailtable_core.bus.kafka.ownership import TopicOwnership
from mailtable_core.bus.kafka.relay import OutboxRelay
from mailtable_core.context import Context
from mailtable_core.errors import TransientError
from mailtable_core.heartbeat import record_heartbeat
from mailtable_core.runtime.tasks import run_in_background
from mailtable_core.state.signals import SignalWaiter

CHECK_INTERVAL_SECONDS = 3
# Reading metadata is the main cost of an idle process, so only every nth check does it.
CHECKS_PER_METADATA_READ = 5
# Consecutive checks that may fail while another broker responds. A failover takes 10 to 20 s.
MAX_FAILED_CHECKS = 3
# Joining a group waits for dead members to time out, and takes longer on a new broker.
JOIN_TIMEOUT_SECONDS = 60
STOP_TIMEOUT_SECONDS = 5

_stop_tasks: set[asyncio.Task[None]] = set()


class _ErrorCapturingLogger(logging.Logger):
    """Captures consumer failures, which FastStream only logs before it retries unchanged."""

    def __init__(self) -> None:
        super().__init__("faststream", logging.ERROR)
        self.first_error: BaseException | None = None
        self.waiter = SignalWaiter()

    def handle(self, record: logging.LogRecord) -> None:
        if (
            self.first_error is None
            and record.exc_info
            and isinstance(record.exc_info[1], Exception)
        ):
            self.first_error = record.exc_info[1]
            self.waiter.wake()


class KafkaConnection:
    def __init__(
        self, ctx: Context, config: KafkaClientConfig, subscriptions: Subscriptions
    ) -> None:
        self._ctx = ctx
        self._config = config
        self._errors = _ErrorCapturingLogger()
        self.admin = KafkaAdmin(config)
        self._ownership = TopicOwnership(ctx, self.admin)
        self._relay = OutboxRelay(ctx, self._create_broker)
        self._broker = self._create_broker(consumer_only=True)
        self._consumers = [
            TopicConsumer(ctx, self.admin, service, event_type, handler)
            for service, handlers in subscriptions.items()
            for event_type, handler in handlers.items()
        ]
        for consumer in self._consumers:
            consumer.subscribe(self._broker)

    def _create_broker(self, *, consumer_only: bool = False) -> KafkaBroker:
        return KafkaBroker(
            list(self._ctx.settings.kafka_servers),
            security=self._config.security,
            # With the default, a recreated topic or a new partition is not read for 5 minutes.
            metadata_max_age_ms=CHECKS_PER_METADATA_READ * CHECK_INTERVAL_SECONDS * 1000,
            enable_idempotence=True,
            consumer_only=consumer_only,
            graceful_timeout=2,
            logger=self._errors,
            apply_types=False,
            **self._config.common_options,
        )

    async def start(self) -> None:
        async with asyncio.timeout(JOIN_TIMEOUT_SECONDS + self._ctx.settings.lease_seconds):
            await self.admin.start()
            await self.admin.create_topics()
            await self._ownership.require_ownership()
            await self.admin.report_low_replication()
            await self._relay.start()
            await self._broker.start()
        for consumer in self._consumers:
            consumer.configure_prefetch()

    async def run(self) -> NoReturn:
        """Relay and consume events until a client or a liveness check fails."""
        async with run_in_background(self._relay.run()):
            check_count = failure_count = 0
            while True:
                await self._errors.waiter.wait(CHECK_INTERVAL_SECONDS)
                if self._errors.first_error:
                    raise self._errors.first_error
                for consumer in self._consumers:
                    consumer.require_running()
                try:
                    async with asyncio.timeout(REQUEST_TIMEOUT_SECONDS):
                        if (check_count + 1) % CHECKS_PER_METADATA_READ:
                            await self.admin.ping()
                        else:
                            await self._check_topics_and_consumers()
                except (KafkaError, TimeoutError):
                    # The clients recover from the loss of one broker, without a rebalance.
                    failure_count += 1
                    if failure_count > MAX_FAILED_CHECKS:
                        raise
                    async with asyncio.timeout(2 * REQUEST_TIMEOUT_SECONDS):
                        await self.admin.require_any_broker()
                else:
                    check_count, failure_count = check_count + 1, 0
                record_heartbeat()

    async def _check_topics_and_consumers(self) -> None:
        if missing_topics := await self.admin.list_missing_topics():
            raise TransientError(f"Kafka has no topic {missing_topics[0]}.")
        await self._ownership.require_ownership()
        for consumer in self._consumers:
            await consumer.require_progress()

    async def stop(self) -> None:
        # Without a broker, clients cannot leave the group or flush. Cancelling them would leak
        # tasks and sockets, so they continue in the background until it returns.
        stop_task = asyncio.create_task(self._stop())
        _stop_tasks.add(stop_task)
        stop_task.add_done_callback(_stop_tasks.discard)
        await asyncio.wait([stop_task], timeout=STOP_TIMEOUT_SECONDS)

    async def _stop(self) -> None:
        consumers = (consumer.stop() for consumer in self._consumers)
        await asyncio.gather(self.admin.stop(), *consumers, return_exceptions=True)
        # Stopping a broker that was never started raises.
        await asyncio.gather(self._relay.stop(), self._broker.stop(), return_exceptions=True)
