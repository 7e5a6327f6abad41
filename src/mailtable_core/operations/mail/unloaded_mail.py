"""Collected mail that a feed has not received: near misses, and matches that need a replay."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, exists, func, select

from mailtable_core.context import Context
from mailtable_core.queries.mail.routing_inputs import read_match_inputs
from mailtable_core.state.tables.collector import messages
from mailtable_core.state.tables.loader import deliveries, ignored_parts
from mailtable_core.state.tables.router import near_misses, routings
from mailtable_core.state.tables.sla import feed_sla_states

# Both searches cover this many of the newest messages, so their cost does not grow with history.
MAX_SCANNED_MESSAGES = 1000
# A supplier's unrelated mail is also a near miss, so it must not stay listed indefinitely.
MAX_NEAR_MISS_AGE = timedelta(days=14)


@dataclass(frozen=True)
class NearMiss:
    feed: str
    message_id: str
    subject: str  # Redacted.
    received_at: datetime
    failed_rule: str | None  # None if the feed has been corrected, and a replay would load it.


async def list_near_misses(ctx: Context, *, feed: str | None = None) -> list[NearMiss]:
    """Return each active feed's newest near miss since its last delivery that no feed matched."""
    feeds = (await ctx.get_catalog()).feeds
    received_at = near_misses.c.received_at
    query = (
        select(near_misses.c.feed, near_misses.c.message_id)
        .join_from(routings, near_misses, near_misses.c.message_id == routings.c.message_id)
        .outerjoin(feed_sla_states, feed_sla_states.c.feed == near_misses.c.feed)
        .where(routings.c.unmatched_at >= ctx.now() - MAX_NEAR_MISS_AGE)
        .where(received_at >= func.coalesce(feed_sla_states.c.last_received_at, received_at))
        .order_by(routings.c.unmatched_at.desc())
        .limit(MAX_SCANNED_MESSAGES)
    )
    newest_ids: dict[str, str] = {}
    for row in await ctx.state.fetch_rows(
        query.where(near_misses.c.feed == feed) if feed else query
    ):
        if row.feed in feeds and feeds[row.feed].active:
            newest_ids.setdefault(row.feed, row.message_id)
    inputs = await ctx.state.read(read_match_inputs, list(newest_ids.values()))
    messages_by_id = {message.id: message for message in inputs}
    return [
        NearMiss(
            feed=name,
            message_id=message_id,
            subject=message.shown_subject,
            received_at=message.received_at,
            failed_rule=feeds[name].match(message).failed_rule,
        )
        for name, message_id in newest_ids.items()
        if (message := messages_by_id.get(message_id))
        and feeds[name].accepts_received_at(message.received_at)
    ]


async def count_unloaded_matches(ctx: Context, name: str) -> int:
    """Count the recent messages that match feed `name`, and that only a replay would load."""
    catalog = await ctx.get_catalog()
    updated_at, feed = catalog.get_entry("feeds", name).updated_at, catalog.feeds[name]
    newest = (
        select(*messages.c["id", "sender", "received_at"])
        .where(messages.c.inbox.in_(feed.inbox))
        .order_by(messages.c.received_at.desc())
        .limit(MAX_SCANNED_MESSAGES)
        .subquery()
    )
    query = select(newest).join(routings, routings.c.message_id == newest.c.id)
    # Mail that was routed after the last edit has been offered to this version of the feed.
    query = query.where(routings.c.routed_at <= updated_at)
    for table in (deliveries, ignored_parts):
        query = query.where(
            ~exists().where(table.c.message_id == newest.c.id, table.c.feed == name)
        )

    def count_matches(db: Connection) -> int:
        message_ids = [
            row.id
            for row in db.execute(query)
            if feed.matches_sender(row.sender) and feed.accepts_received_at(row.received_at)
        ]
        return sum(not feed.match(mail).failed_rule for mail in read_match_inputs(db, message_ids))

    return await ctx.state.read(count_matches) if feed.active else 0
