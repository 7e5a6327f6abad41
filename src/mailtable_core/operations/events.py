"""Lists, redrives and discards dead letters, and republishes events from the outbox."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from mailtable_contracts import EVENTS
from mailtable_core.bus.dispatch import MAX_DEAD_LETTER_BODY_CHARS
from mailtable_core.bus.outbox import OUTBOX_SIGNAL
from mailtable_core.context import Context
from mailtable_core.errors import PermanentError
from mailtable_core.operations.audit_log import record_audit_entry
from mailtable_core.operations.id_prefix import resolve_id_prefix
from mailtable_core.state.signals import send_signal
from mailtable_core.state.tables.shared import dead_letters, outbox

# Events updated per transaction. On SQLite, a transaction blocks all other writers.
REPUBLISH_BATCH_SIZE = 10_000


@dataclass(frozen=True)
class DeadLetterSummary:
    id: str
    topic: str
    reason: str
    body: str  # Arbitrary content from the topic, so only editors may see it.
    parked_at: datetime


async def list_dead_letters(
    ctx: Context, *, limit: int | None = 50, offset: int = 0
) -> list[DeadLetterSummary]:
    """List the dead letters, newest first, with truncated bodies."""
    body = func.substr(dead_letters.c.body, 1, MAX_DEAD_LETTER_BODY_CHARS)
    query = select(
        dead_letters.c.id,
        dead_letters.c.topic,
        dead_letters.c.reason,
        body,
        dead_letters.c.parked_at,
    )
    query = (
        query.order_by(dead_letters.c.parked_at.desc(), dead_letters.c.id)
        .limit(limit)
        .offset(offset)
    )
    return [DeadLetterSummary(*row) for row in await ctx.state.fetch_rows(query)]


async def redrive_dead_letters(ctx: Context, ids: Sequence[str] | None = None) -> int:
    """Republish the dead letters with `ids`, or all. One that fails again is stored again."""
    conditions = await _build_id_filter(ctx, ids)

    def move_to_outbox(db: Connection) -> int:
        letters = db.execute(delete(dead_letters).where(*conditions).returning(dead_letters)).all()
        if letters:
            events = [
                {"topic": letter.topic, "key": letter.key, "body": letter.body}
                for letter in sorted(letters, key=lambda letter: letter.parked_at)
            ]
            db.execute(insert(outbox).values(created_at=ctx.now()), events)
            send_signal(db, OUTBOX_SIGNAL)
        return len(letters)

    event_count = await ctx.state.write(move_to_outbox)
    await record_audit_entry(ctx, "redrive dead letters", events=event_count)
    return event_count


async def discard_dead_letters(ctx: Context, ids: Sequence[str] | None) -> int:
    """Delete the dead letters with `ids`, or all."""
    event_count = await ctx.state.execute(
        delete(dead_letters).where(*await _build_id_filter(ctx, ids))
    )
    await record_audit_entry(ctx, "discard dead letters", events=event_count)
    return event_count


async def republish_events(ctx: Context, since: datetime, topics: Sequence[str] = ()) -> int:
    """Republish the retained events created at or after `since`, with their original ids."""
    if unknown_topics := sorted(set(topics) - set(EVENTS)):
        raise PermanentError(
            f"There is no topic {unknown_topics[0]}. The topics are {', '.join(EVENTS)}."
        )
    conditions = (
        outbox.c.sent_at.is_not(None),
        outbox.c.created_at >= since,
        outbox.c.topic.in_(topics or EVENTS),
    )

    id_range_query = select(func.min(outbox.c.id), func.max(outbox.c.id)).where(*conditions)
    [(min_id, max_id)] = await ctx.state.fetch_rows(id_range_query)
    event_count = 0
    if min_id is not None:
        for start_id in range(min_id, max_id + 1, REPUBLISH_BATCH_SIZE):
            end_id = min(start_id + REPUBLISH_BATCH_SIZE - 1, max_id)
            is_in_batch = outbox.c.id.between(start_id, end_id)
            event_count += await ctx.state.write(_mark_unsent, is_in_batch, *conditions)
    await record_audit_entry(ctx, "republish events", since=since, events=event_count)
    return event_count


def _mark_unsent(db: Connection, *conditions: ColumnElement[bool]) -> int:
    send_signal(db, OUTBOX_SIGNAL)
    return db.execute(update(outbox).where(*conditions).values(sent_at=None, handled=0)).rowcount


async def _build_id_filter(ctx: Context, ids: Sequence[str] | None) -> list[ColumnElement[bool]]:
    if ids is None:
        return []
    full_ids = [await resolve_id_prefix(ctx, dead_letters, prefix, "dead letter") for prefix in ids]
    return [dead_letters.c.id.in_(full_ids)]
