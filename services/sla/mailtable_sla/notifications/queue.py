"""The notification payload, and queueing it in the transaction that causes it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from mailtable_core.definitions.feed.sla_options import TargetRole
from mailtable_core.errors import PermanentError
from mailtable_core.state.signals import send_signal
from mailtable_sla.repositories.notifications import NotificationRow, insert_notifications
from mailtable_sla.transaction import SlaTransaction

NOTIFICATIONS_SIGNAL = "notifications"


class NotificationPayload(BaseModel, frozen=True, defer_build=True):
    """The content of a notification for any channel. It is also the body of a reminder webhook."""

    id: str
    type: Literal[
        "feed-overdue",
        "feed-recovered",
        "delivery-loaded",
        "delivery-withdrawn",
        "delivery-held",
        "delivery-skipped",
        "table-changed",
        "inbox-failing",
        "inbox-recovered",
        "supplier-held",
        "supplier-overdue",
        "supplier-resolved",
        "test",
    ]
    timestamp: datetime
    feed: str
    feeds: list[str]
    title: str  # Never contains text from a message.
    lines: list[str]
    url: str
    cause: str | None = None
    stage: Literal["first", "repeat", "escalation"] | None = None
    inbox: str | None = None
    breach_id: str | None = None
    deadline: datetime | None = None
    last_received_at: datetime | None = None
    count: int | None = None
    # For `on_loaded`: the webhook's body, instead of the fields above.
    event: dict[str, Any] | None = Field(None, exclude_if=lambda event: event is None)


class NotificationDraft(NamedTuple):
    payload: NotificationPayload
    thread_id: str | None = None  # The id of its breach or inbox incident, if it has one.
    role: TargetRole = "reminder"


def compute_target_hash(
    transaction: SlaTransaction, feed: str, role: TargetRole = "reminder"
) -> str:
    """Return a hash that identifies the target, whose address is a secret."""
    kind, secret = transaction.catalog.feeds[feed].get_notification_target(role) or (None, None)
    address = repr(secret)
    with suppress(PermanentError):  # The send attempt reports this error.
        address = transaction.ctx.cipher.resolve_secret(secret).strip() if secret else ""
    return hash_address(kind, address)


def hash_address(kind: str | None, address: str) -> str:
    return sha256(f"{kind} {address}".encode()).hexdigest()


def group_feeds_by_target(
    transaction: SlaTransaction, feeds: Sequence[str], role: TargetRole = "reminder"
) -> dict[str, list[str]]:
    feeds_by_target: dict[str, list[str]] = {}
    for feed in feeds:
        feeds_by_target.setdefault(compute_target_hash(transaction, feed, role), []).append(feed)
    return feeds_by_target


def is_notification_enabled(
    transaction: SlaTransaction, feed_name: str, snoozed_until: datetime | None
) -> bool:
    feed = transaction.catalog.feeds.get(feed_name)
    if feed is None or not feed.active or feed.reminder_kind is None:
        return False
    return feed.get_snooze_end(snoozed_until, transaction.now) is None


def enqueue_notifications(
    transaction: SlaTransaction, drafts: Iterable[NotificationDraft]
) -> set[str]:
    """Queue `drafts`, except repeated ids and feeds without a target. Return the queued ids."""
    rows = []
    for payload, thread_id, role in drafts:
        feed = transaction.catalog.feeds.get(payload.feed)
        if target := feed and feed.get_notification_target(role):
            row = NotificationRow(
                id=payload.id,
                type=payload.type,
                thread=thread_id or payload.id,
                feed=payload.feed,
                role=role,
                kind=target[0],
                target_hash=compute_target_hash(transaction, payload.feed, role),
                notice=payload.model_dump(mode="json"),
                created_at=transaction.now,
            )
            rows.append(row)
    if queued_ids := insert_notifications(transaction.db, rows):
        send_signal(transaction.db, NOTIFICATIONS_SIGNAL)
    return queued_ids
