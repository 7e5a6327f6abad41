"""Rate-limited notices about held files, skipped files and changed tables.

For each target and notice type, the first notice is sent immediately. After that, at most one
summary is sent every `held_notice_minutes`.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import TypeVar

from mailtable_contracts import DeliveryHeld, DeliverySkipped, TableChanged
from mailtable_core.queries.sla.notice_items import (
    NoticeItem,
    list_due_held_files,
    list_due_skipped_files,
    list_due_table_incidents,
)
from mailtable_core.state.signals import send_signal
from mailtable_sla.alerts.notice_builders import (
    build_held_notice,
    build_skipped_notice,
    build_table_notice,
)
from mailtable_sla.notifications.queue import (
    NotificationDraft,
    NotificationPayload,
    enqueue_notifications,
    group_feeds_by_target,
    is_notification_enabled,
)
from mailtable_sla.repositories import notice_queue, notifications
from mailtable_sla.repositories.feed_states import DEADLINES_SIGNAL
from mailtable_sla.repositories.notice_queue import NoticeQueueRow
from mailtable_sla.transaction import SlaTransaction

NoticeEvent = DeliveryHeld | DeliverySkipped | TableChanged
ItemT = TypeVar("ItemT", bound=NoticeItem)


def enqueue_notices(transaction: SlaTransaction, events: Sequence[NoticeEvent]) -> None:
    """Queue one item for each event. A redelivered event adds nothing."""
    rows = [
        NoticeQueueRow(
            event_id=event.id,
            delivery_id=None if isinstance(event, TableChanged) else event.delivery_id,
            feed=event.feed,
            due_at=transaction.now,
        )
        for event in events
    ]
    notice_queue.insert_items(transaction.db, rows)
    send_signal(transaction.db, DEADLINES_SIGNAL)


def create_due_notices(transaction: SlaTransaction) -> None:
    """Create the notifications for the queued items that the rate limit permits."""
    db, now = transaction.db, transaction.now
    if not notice_queue.has_due_items(db, now):
        return
    held_files = list_due_held_files(db, now)
    _create_notices(transaction, DeliveryHeld.topic, held_files, build_held_notice)
    skipped_files = list_due_skipped_files(db, now)
    _create_notices(transaction, DeliverySkipped.topic, skipped_files, build_skipped_notice)
    table_incidents = list_due_table_incidents(db, now)
    _create_notices(transaction, TableChanged.topic, table_incidents, build_table_notice)
    notice_queue.mark_due_items_processed(db, now)


def _create_notices(
    transaction: SlaTransaction,
    notice_type: str,
    due_items: Sequence[ItemT],
    build_notice: Callable[[SlaTransaction, list[str], Sequence[ItemT]], NotificationPayload],
) -> None:
    items_by_feed: defaultdict[str, list[ItemT]] = defaultdict(list)
    for item in due_items:
        if is_notification_enabled(transaction, item.feed, item.snoozed_until):
            items_by_feed[item.feed].append(item)
    for target_hash, feeds in group_feeds_by_target(transaction, sorted(items_by_feed)).items():
        items = [item for feed in feeds for item in items_by_feed[feed]]
        allowed_at = _get_next_notice_time(transaction, target_hash, notice_type)
        if allowed_at > transaction.now:
            notice_queue.defer_items(transaction.db, [item.event_id for item in items], allowed_at)
        else:
            # Several events can refer to one delivery or incident.
            unique_items = list({(item.feed, item.id): item for item in items}.values())
            payload = build_notice(transaction, feeds, unique_items)
            enqueue_notifications(transaction, [NotificationDraft(payload)])


def _get_next_notice_time(
    transaction: SlaTransaction, target_hash: str, notice_type: str
) -> datetime:
    previous_at = notifications.read_last_created_at(transaction.db, target_hash, notice_type)
    interval = timedelta(minutes=transaction.ctx.settings.held_notice_minutes)
    return previous_at + interval if previous_at else transaction.now
