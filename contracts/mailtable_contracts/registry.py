"""The event types by topic, and the other names that the package exports lazily."""

from mailtable_contracts.dead_letter import DeadLetter
from mailtable_contracts.deadlines import FeedOverdue, FeedRecovered
from mailtable_contracts.deliveries import (
    DeliveryHeld,
    DeliveryLoaded,
    DeliverySkipped,
    DeliveryWithdrawn,
)
from mailtable_contracts.event import Event
from mailtable_contracts.event import stable_id as stable_id
from mailtable_contracts.messages import FeedMatched, MessageFetched, MessageUnmatched
from mailtable_contracts.messages import File as File
from mailtable_contracts.tables import TableChanged

EVENTS: dict[str, type[Event]] = {
    event.topic: event
    for event in (
        MessageFetched,
        MessageUnmatched,
        FeedMatched,
        DeliveryLoaded,
        DeliveryHeld,
        DeliverySkipped,
        DeliveryWithdrawn,
        TableChanged,
        FeedOverdue,
        FeedRecovered,
        DeadLetter,
    )
}
