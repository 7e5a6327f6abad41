"""Selects the stored messages on which two versions of a feed are compared."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from sqlalchemy import Connection, select

from mailtable_contracts import File
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.queries.mail.message_matching import build_import_sender, match_for_loading
from mailtable_core.queries.mail.routing_inputs import (
    StoredMatchInput,
    list_recent_senders,
    read_match_inputs,
)
from mailtable_core.state.tables.loader import deliveries

# Only the latest messages of the inboxes are searched for mail that the feed has not received.
MAX_SCANNED_MESSAGES = 10_000
_PAGE_SIZE = 100


class VersionMatch(NamedTuple):
    failed_rule: str | None  # None if the version matches the message.
    files: Sequence[File] = ()


def match_version(feed_name: str, feed: Feed | None, message: StoredMatchInput) -> VersionMatch:
    """`feed` is None for the stored version of a new feed, which matches nothing."""
    if feed is None or not feed.active:
        return VersionMatch("active")
    match = match_for_loading(feed_name, feed, message, message.received_at)
    return VersionMatch(match.failed_rule, match.files)


def select_recent_messages(
    db: Connection, feed_name: str, versions: Sequence[Feed], limit: int, extra_ids: Sequence[str]
) -> list[StoredMatchInput]:
    """Return the latest `limit` messages that a version matches, and `extra_ids`, oldest first."""

    @cache
    def is_known_sender(sender: str) -> bool:
        is_import = sender == build_import_sender(feed_name)
        return is_import or any(feed.matches_sender(sender) for feed in versions)

    inboxes = {inbox for feed in versions for inbox in feed.inbox}
    senders = list_recent_senders(db, inboxes, limit=MAX_SCANNED_MESSAGES)
    candidate_ids = [message_id for message_id, sender in senders if is_known_sender(sender)]
    # The deliveries of a monthly feed in a busy inbox are older than the scanned messages.
    query = select(deliveries.c.message_id).filter_by(feed=feed_name)
    candidate_ids += db.scalars(query.order_by(deliveries.c.received_at.desc()).limit(limit))
    candidate_ids = list(dict.fromkeys(candidate_ids))

    matched_ids: list[str] = []
    for start in range(0, len(candidate_ids), _PAGE_SIZE):
        page = read_match_inputs(db, candidate_ids[start : start + _PAGE_SIZE])
        matched_ids += [
            message.id
            for message in reversed(page)
            if any(match_version(feed_name, feed, message).failed_rule is None for feed in versions)
        ]
        if len(matched_ids) >= limit:
            break
    return read_match_inputs(db, [*matched_ids[:limit], *extra_ids])
