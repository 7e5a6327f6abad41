"""Deletes originals of unmatched and unauthenticated mail above `unwanted_quota_bytes`.

Every original is stored first. It counts against its inbox's quota only after the router has
found no feed for it, or the loader has held it for failed authentication.
"""

from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, func, select, update

from mailtable_core.context import Context
from mailtable_core.queries.mail.routings import read_matched_feeds
from mailtable_core.state.tables.collector import IS_SERVER_MESSAGE, messages


async def enforce_quota(ctx: Context, message_ids: Sequence[str], *, max_feed_count: int) -> None:
    """Apply the quota to those of `message_ids` that match at most `max_feed_count` feeds.

    A message with more matches was replayed since its event, or another feed may accept it.
    """
    if not message_ids:
        return
    evicted_keys = await ctx.state.write(
        _record_quota_usage,
        message_ids,
        max_feed_count=max_feed_count,
        quota_bytes=ctx.settings.unwanted_quota_bytes,
    )
    if evicted_keys:
        await ctx.originals.delete(evicted_keys)


def _record_quota_usage(
    db: Connection, message_ids: Sequence[str], *, max_feed_count: int, quota_bytes: int
) -> list[str]:
    """Count each message against the quota, and return the keys of the originals that exceed it."""
    query = (
        select(messages.c.id, messages.c.inbox, messages.c.size, messages.c.original)
        .where(
            messages.c.id.in_(message_ids),
            messages.c.quota_bytes.is_(None),
            messages.c.original.is_not(None),
            IS_SERVER_MESSAGE,  # An imported message cannot be fetched again.
        )
        .order_by(messages.c.received_at, messages.c.uid)
    )
    feeds_by_message = read_matched_feeds(db, message_ids)
    used_bytes: dict[str, int] = {}
    updates, evicted_keys = [], []
    for row in db.execute(query).all():
        if row.id not in feeds_by_message or len(feeds_by_message[row.id]) > max_feed_count:
            continue
        if row.inbox not in used_bytes:
            used_bytes[row.inbox] = _read_used_bytes(db, row.inbox)
        if used_bytes[row.inbox] + row.size <= quota_bytes:
            used_bytes[row.inbox] += row.size
            updates.append({"row_id": row.id, "quota_bytes": row.size, "original": row.original})
        else:
            updates.append({"row_id": row.id, "quota_bytes": None, "original": None})
            evicted_keys.append(row.original)
    if updates:
        db.execute(update(messages).where(messages.c.id == bindparam("row_id")), updates)
    return evicted_keys


def _read_used_bytes(db: Connection, inbox_name: str) -> int:
    query = select(func.sum(messages.c.quota_bytes)).where(
        messages.c.inbox == inbox_name, messages.c.quota_bytes.is_not(None)
    )
    return db.scalar(query) or 0
