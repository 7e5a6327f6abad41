"""The cluster bus: relays the outbox to Kafka, and consumes in one group per service and topic."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress

from aiokafka.errors import KafkaConnectionError, KafkaError, NodeNotReadyError
from sqlalchemy import func, select

from mailtable_core.bus import CONSUMERS, Subscriptions
from mailtable_core.bus.kafka.admin import KafkaAdmin
from mailtable_core.bus.kafka.config import KafkaClientConfig, diagnose_connection_failure
from mailtable_core.bus.kafka.connection import KafkaConnection
from mailtable_core.bus.kafka.ownership import ForeignTopicsError, TopicOwnership
from mailtable_core.context import Context
from mailtable_core.errors import PermanentError, TransientError
from mailtable_core.heartbeat import monitor_loop
from mailtable_core.runtime.log_config import describe_error
from mailtable_core.runtime.retry import OUTAGE_BACKOFF
from mailtable_core.runtime.tasks import run_in_background
from mailtable_core.state.tables.shared import outbox

log = logging.getLogger(__name__)

# `run --once` gives up on a broker or a consumer group that makes no progress for this long.
STALL_TIMEOUT_SECONDS = 60

_CONNECTION_ERRORS = (KafkaConnectionError, NodeNotReadyError, OSError)
_OUTBOX_POSITION_QUERY = select(
    select(func.max(outbox.c.id)).scalar_subquery(),
    select(func.min(outbox.c.id)).where(outbox.c.sent_at.is_(None)).label("first_unsent"),
)


async def adopt_topics(ctx: Context) -> None:
    """Make this installation the owner of the topics under its prefix."""
    if not ctx.settings.kafka_servers:
        raise PermanentError("There are no topics to adopt: MAILTABLE_KAFKA_SERVERS is not set.")
    config = KafkaClientConfig(ctx.settings)
    admin = KafkaAdmin(config)
    try:
        async with asyncio.timeout(STALL_TIMEOUT_SECONDS):
            await admin.start()
            await admin.create_topics()
            await TopicOwnership(ctx, admin).replace_owner()
    except (KafkaError, OSError) as error:
        raise TransientError(await _explain_failure(config, error)) from None
    finally:
        await admin.stop()


class KafkaBus:
    def __init__(self, ctx: Context, subscriptions: Subscriptions) -> None:
        # Invalid settings fail immediately, whereas an outage is retried.
        KafkaClientConfig(ctx.settings)
        self._ctx = ctx
        self._subscriptions = subscriptions
        self._connection: KafkaConnection | None = None
        self._error_message: str | None = None

    @asynccontextmanager
    async def run_in_background(self) -> AsyncIterator[None]:
        async with run_in_background(self._run_connection_loop()):
            yield

    def get_connection_error(self) -> str | None:
        return None if self._connection else self._error_message or "Connecting to Kafka."

    async def wait_until_drained(self) -> None:
        consumer_groups = [
            (service, event_type.topic)
            for service, event_types in self._subscriptions.items()
            for event_type in event_types
        ]
        last_position, last_progress_at = None, time.monotonic()
        while time.monotonic() - last_progress_at < STALL_TIMEOUT_SECONDS:
            if self._error_message:
                raise TransientError(self._error_message)
            [before] = await self._ctx.state.fetch_rows(_OUTBOX_POSITION_QUERY)
            with suppress(TransientError):
                lag = await self._read_group_lag(consumer_groups)
                # A handler may have emitted an event while the lag was being read.
                [after] = await self._ctx.state.fetch_rows(_OUTBOX_POSITION_QUERY)
                if before == after and after.first_unsent is None and not any(lag.values()):
                    return
                if (after.first_unsent, lag) != last_position:
                    last_position, last_progress_at = (after.first_unsent, lag), time.monotonic()
            await asyncio.sleep(0.05)
        raise TransientError(f"No event moved through Kafka for {STALL_TIMEOUT_SECONDS} seconds.")

    async def get_consumer_lag(self) -> dict[tuple[str, str], int]:
        return await self._read_group_lag(
            (service, event_type.topic)
            for service, event_types in CONSUMERS.items()
            for event_type in event_types
        )

    async def _read_group_lag(
        self, groups: Iterable[tuple[str, str]]
    ) -> dict[tuple[str, str], int]:
        if (connection := self._connection) is None:
            raise TransientError(self.get_connection_error())
        try:
            async with asyncio.timeout(STALL_TIMEOUT_SECONDS):
                return {group: await connection.admin.get_consumer_lag(*group) for group in groups}
        except (KafkaError, OSError) as error:
            raise TransientError(f"Kafka failed: {type(error).__name__}.") from None

    async def _run_connection_loop(self) -> None:
        """Recreate all clients after any failure, because aiokafka recovers only from some."""
        failure_count = 0
        with monitor_loop("kafka") as heartbeat:
            while True:
                config = KafkaClientConfig(self._ctx.settings)  # Renews certificates and tokens.
                connection = KafkaConnection(self._ctx, config, self._subscriptions)
                started_at = time.monotonic()
                try:
                    await connection.start()
                    self._connection = connection
                    self._error_message = heartbeat.error_message = None
                    log.info("kafka_connected")
                    await connection.run()
                except ForeignTopicsError:
                    raise
                except Exception as error:
                    self._connection = None
                    self._error_message = await _explain_failure(config, error)
                    heartbeat.error_message = self._error_message
                    is_unexpected = not isinstance(error, TransientError | KafkaError | OSError)
                    log_fields = {"loop": heartbeat.name, "cause": self._error_message}
                    log.warning("waiting", extra=log_fields, exc_info=is_unexpected)
                finally:
                    self._connection = None
                    await connection.stop()
                was_stable = time.monotonic() - started_at > STALL_TIMEOUT_SECONDS
                failure_count = 1 if was_stable else failure_count + 1
                delay_seconds = OUTAGE_BACKOFF.compute_delay_seconds(failure_count)
                heartbeat.defer_deadline(delay_seconds)
                await asyncio.sleep(delay_seconds)


async def _explain_failure(config: KafkaClientConfig, error: Exception) -> str:
    # aiokafka raises a bare KafkaError if no broker answers a metadata request.
    if type(error) is KafkaError or isinstance(error, _CONNECTION_ERRORS):
        return f"Cannot reach Kafka at {await diagnose_connection_failure(config)}."
    if isinstance(error, KafkaError):
        return f"Kafka failed: {str(error).rstrip('.')}."
    return describe_error(error)
