"""The events that mailtable publishes, one type to a topic."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mailtable_contracts.dead_letter import DeadLetter
    from mailtable_contracts.deadlines import FeedOverdue, FeedRecovered
    from mailtable_contracts.deliveries import (
        DeliveryHeld,
        DeliveryLoaded,
        DeliverySkipped,
        DeliveryWithdrawn,
    )
    from mailtable_contracts.event import Event, stable_id
    from mailtable_contracts.messages import FeedMatched, File, MessageFetched, MessageUnmatched
    from mailtable_contracts.registry import EVENTS
    from mailtable_contracts.tables import TableChanged
else:

    def __getattr__(name: str) -> object:
        """Import the events on first use (PEP 562): a parser process needs only read options."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("mailtable_contracts.registry"), name)


__all__ = [
    "EVENTS",
    "DeadLetter",
    "DeliveryHeld",
    "DeliveryLoaded",
    "DeliverySkipped",
    "DeliveryWithdrawn",
    "Event",
    "FeedMatched",
    "FeedOverdue",
    "FeedRecovered",
    "File",
    "MessageFetched",
    "MessageUnmatched",
    "TableChanged",
    "stable_id",
]
