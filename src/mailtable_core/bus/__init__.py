"""The event bus: events go from the outbox table to handlers, in process or through Kafka."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from mailtable_contracts import (
    DeliveryHeld,
    DeliveryLoaded,
    DeliverySkipped,
    DeliveryWithdrawn,
    Event,
    FeedMatched,
    MessageFetched,
    MessageUnmatched,
    TableChanged,
)
from mailtable_core.context import Context
from mailtable_core.runtime.service import EventHandler

# Event handlers by service name and event type.
Subscriptions = Mapping[str, Mapping[type[Event], EventHandler]]

# The event types that each service consumes. Declared statically, so that events are retained for a
# stopped service and count towards its lag.
CONSUMERS: dict[str, tuple[type[Event], ...]] = {
    "collector": (MessageUnmatched, DeliveryHeld),
    "router": (MessageFetched,),
    "loader": (FeedMatched,),
    "sla": (DeliveryLoaded, DeliveryWithdrawn, DeliveryHeld, DeliverySkipped, TableChanged),
}


class Bus(Protocol):
    def run_in_background(self) -> AbstractAsyncContextManager[None]:
        """Deliver events in the background, retrying during outages."""

    def get_connection_error(self) -> str | None:
        """Return why the bus is disconnected, or None if it is connected."""

    async def wait_until_drained(self) -> None:
        """Wait until all emitted events are handled. Raise TransientError if the bus is down."""

    async def get_consumer_lag(self) -> dict[tuple[str, str], int]:
        """Return the number of unhandled events by (service, topic)."""


def open_bus(ctx: Context, subscriptions: Subscriptions) -> Bus:
    if ctx.settings.kafka_servers:
        from mailtable_core.bus.kafka.bus import KafkaBus

        return KafkaBus(ctx, subscriptions)
    from mailtable_core.bus.embedded import EmbeddedBus

    return EmbeddedBus(ctx, subscriptions)
