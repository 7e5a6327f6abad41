"""Queues the `on_loaded` webhooks. Each has its event's id, so a redelivery adds none."""

from collections.abc import Sequence
from typing import Any

from pydantic_core import to_jsonable_python

from mailtable_contracts import DeliveryLoaded, DeliveryWithdrawn
from mailtable_core.queries.sla.withdrawn_deliveries import read_withdrawn_deliveries
from mailtable_core.text import format_count
from mailtable_sla.notifications.queue import (
    NotificationDraft,
    NotificationPayload,
    enqueue_notifications,
)
from mailtable_sla.transaction import SlaTransaction


def enqueue_loaded_webhooks(transaction: SlaTransaction, events: Sequence[DeliveryLoaded]) -> None:
    drafts = [
        _build_draft(event, f"Feed {event.feed} loaded {format_count(event.rows, 'row')}")
        for event in events
        if _has_webhook(transaction, event.feed)
    ]
    enqueue_notifications(transaction, drafts)


def enqueue_withdrawn_webhooks(
    transaction: SlaTransaction, events: Sequence[DeliveryWithdrawn]
) -> None:
    """Queue a webhook for each withdrawal that may have changed a table: not for a dismissal."""
    events = [event for event in events if _has_webhook(transaction, event.feed)]
    if not events:
        return
    deliveries = read_withdrawn_deliveries(transaction.db, [event.delivery_id for event in events])
    drafts = []
    for event in events:
        delivery = deliveries.get(event.delivery_id)
        if delivery and (event.rows_removed or delivery.rows is not None):
            draft = _build_draft(
                event,
                f"Feed {event.feed} withdrew {format_count(event.rows_removed, 'row')}",
                destination=delivery.destination,
                table_schema=delivery.table_schema or None,
                table=delivery.table_name,
                mode=delivery.mode,
                rows=0,
                sha256=delivery.sha256,
                received_at=delivery.received_at,
            )
            drafts.append(draft)
    enqueue_notifications(transaction, drafts)


def _has_webhook(transaction: SlaTransaction, feed_name: str) -> bool:
    feed = transaction.catalog.feeds.get(feed_name)
    return bool(feed and feed.on_loaded)


def _build_draft(
    event: DeliveryLoaded | DeliveryWithdrawn, title: str, **extra_fields: Any
) -> NotificationDraft:
    payload = NotificationPayload(
        id=event.id,
        type="delivery-loaded" if isinstance(event, DeliveryLoaded) else "delivery-withdrawn",
        timestamp=event.time,
        feed=event.feed,
        feeds=[event.feed],
        title=title,
        lines=[],
        url="",
        event=to_jsonable_python({"type": event.topic, **event.model_dump(), **extra_fields}),
    )
    return NotificationDraft(payload, role="on_loaded")
