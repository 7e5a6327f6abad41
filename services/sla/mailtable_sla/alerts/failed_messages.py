"""Queues notices for messages that could not be collected, which the router never receives."""

from mailtable_core.queries.mail.message_matching import match_for_loading
from mailtable_core.queries.sla.notice_items import list_unqueued_failed_messages
from mailtable_sla.repositories.notice_queue import NoticeQueueRow, insert_items
from mailtable_sla.transaction import SlaTransaction

# The maximum number of messages in one check. Each is matched against every feed.
MESSAGE_BATCH_SIZE = 50


def enqueue_failed_messages(transaction: SlaTransaction) -> None:
    """Queue each new failed message for the held-file notice of every feed that it matches."""
    rows = []
    for message in list_unqueued_failed_messages(transaction.db, MESSAGE_BATCH_SIZE):
        # The row without a feed marks the message as processed.
        rows.append(
            NoticeQueueRow(event_id=message.id, message_id=message.id, feed="", due_at=None)
        )
        rows += [
            NoticeQueueRow(
                event_id=f"{message.id} {name}",
                message_id=message.id,
                feed=name,
                due_at=transaction.now,
            )
            for name, feed in transaction.catalog.feeds.items()
            if not match_for_loading(name, feed, message, message.received_at).failed_rule
        ]
    insert_items(transaction.db, rows)
