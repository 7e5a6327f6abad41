"""Builds the deliveries that matched messages would have, without storing them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlalchemy import Connection, select

from mailtable_contracts import File
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.queries.mail.message_view import MessageViewRow, message_view, read_message_rows
from mailtable_loader.models import Delivery
from mailtable_loader.repositories.delivery_order import select_possibly_newer_delivery_id
from mailtable_loader.repositories.enqueue import build_delivery_fields
from mailtable_loader.repositories.sender_authentication import select_first_pass_time


def build_unsaved_deliveries(
    feed_name: str, feed: Feed, message: MessageViewRow, attachments: Sequence[File]
) -> list[Delivery]:
    """Return the deliveries of `message`, as if the feed had no history."""
    return [
        Delivery(
            **fields,
            is_granted=False,
            waived_codes=None,
            sender=message.sender,
            subject=message.subject,
            dmarc_result=message.authentication,
            message_problem=message.problem,
            original_key=message.original,
            first_dmarc_pass_at=None,
            original_sent_at=message.original_sent_at,
            possibly_newer_delivery_id=None,
            order_at=None,
            report_date=None,
            reload_count=0,
            payload_key=None,
            message_size=message.size,
            is_trusted_forward=message.verified_address != message.sender,
        )
        for fields in build_delivery_fields(feed_name, feed, message, attachments)
    ]


def read_unsaved_deliveries(
    db: Connection, feed_name: str, feed: Feed, attachments: Mapping[str, Sequence[File]]
) -> list[Delivery]:
    """Return the deliveries for `attachments`, which are by message id, in the same order."""
    messages = read_message_rows(db, list(attachments))
    query = select(
        message_view.c.id,
        select_first_pass_time(feed_name).label("first_pass_at"),
        select_possibly_newer_delivery_id(feed_name).label("newer_id"),
    ).where(message_view.c.id.in_(list(attachments)))
    history = {row.id: row for row in db.execute(query)}
    return [
        replace(
            delivery,
            first_dmarc_pass_at=history[message_id].first_pass_at,
            possibly_newer_delivery_id=history[message_id].newer_id,
        )
        for message_id, files in attachments.items()
        if message_id in messages and message_id in history
        for delivery in build_unsaved_deliveries(feed_name, feed, messages[message_id], files)
    ]
