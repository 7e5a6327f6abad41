"""The attachments of a matched message that became no delivery, each with the reason."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection, select

from mailtable_contracts import file_names
from mailtable_contracts.messages import File
from mailtable_core.definitions.feed.payload_options import BODY_PART, PENDING_LINK_PART
from mailtable_core.state.tables.collector import messages
from mailtable_core.state.tables.loader import deliveries, ignored_parts
from mailtable_core.state.tables.router import routings

_FILENAME_MISMATCH = "The name does not match the feed's `filename`."
_OTHER_PAYLOAD = "The feed's `payload` is the body or a link."
_MISMATCH_OR_PRECEDENCE = (
    "A plain attachment takes precedence, or the name does not match the feed's `filename`."
)


@dataclass(frozen=True)
class IgnoredAttachment:
    feed: str
    part: int
    filename: str
    reason: str


def list_ignored_attachments(
    db: Connection, message_id: str, feed: str | None = None
) -> list[IgnoredAttachment]:
    """Return them for `feed`, or for every feed that the message matched."""
    query = select(messages.c.attachments, routings.c.parts).where(messages.c.id == message_id)
    message = db.execute(query.outerjoin(routings, routings.c.message_id == messages.c.id)).first()
    if message is None:
        return []
    attachments = {attachment["part"]: File(**attachment) for attachment in message.attachments}
    delivery_query = select(deliveries.c.feed, deliveries.c.part).filter_by(message_id=message_id)
    delivered_parts = {(row.feed, row.part) for row in db.execute(delivery_query)}
    other_payload_feeds = {feed_name for feed_name, part in delivered_parts if part <= BODY_PART}
    reasons = {
        (matched_feed, part): _OTHER_PAYLOAD
        if matched_feed in other_payload_feeds
        else _describe_unselected_file(attachments[part])
        for matched_feed, matched_parts in (message.parts or {}).items()
        for part in attachments.keys() - matched_parts
    }
    for row in db.execute(select(ignored_parts).filter_by(message_id=message_id)):
        # A replay can load an ignored part. A downloaded link gets another part number.
        is_replayed = row.part <= BODY_PART and row.feed in other_payload_feeds
        if not is_replayed and (row.feed, row.part) not in delivered_parts:
            reasons[row.feed, row.part] = row.reason
    filenames = {part: file.filename for part, file in attachments.items()}
    filenames |= dict.fromkeys((BODY_PART, PENDING_LINK_PART), "the body")
    return [
        IgnoredAttachment(feed=feed_name, part=part, filename=filenames[part], reason=reason)
        for (feed_name, part), reason in sorted(reasons.items())
        if feed in (None, feed_name) and part in filenames
    ]


def _describe_unselected_file(file: File) -> str:
    is_wrapped = file_names.strip_wrapper_suffix(file.filename) != file.filename
    if file.recovered or is_wrapped or file_names.is_container_name(file.filename):
        return _MISMATCH_OR_PRECEDENCE
    return _FILENAME_MISMATCH


def find_ignored_matches(db: Connection, message_ids: Collection[str]) -> set[tuple[str, str]]:
    """Return each pair of a message id and a feed name for which the loader ignored a part."""
    query = select(ignored_parts.c.message_id, ignored_parts.c.feed)
    rows = db.execute(query.where(ignored_parts.c.message_id.in_(message_ids)))
    return {(row.message_id, row.feed) for row in rows}
