"""The transactional outbox: an event commits together with the state change that it reports."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from mailtable_contracts import Event
from mailtable_core.context import Context
from mailtable_core.state.signals import send_signal
from mailtable_core.state.tables.shared import outbox

OUTBOX_SIGNAL = "outbox"
EVENT_BATCH_SIZE = 1000

# Not a cursor over ids, which would skip a transaction that commits late.
UNSENT_EVENTS_QUERY = (
    select(outbox.c.id, outbox.c.topic, outbox.c.key, outbox.c.body)
    .where(outbox.c.sent_at.is_(None))
    .order_by(outbox.c.id)
    .limit(EVENT_BATCH_SIZE)
)
_INSERT_EVENTS = insert(outbox)
_MARK_SENT = (
    update(outbox).where(outbox.c.id.in_(bindparam("ids"))).values(sent_at=bindparam("now"))
)


def emit_events(db: Connection, events: Iterable[Event]) -> None:
    rows = [
        {
            "topic": event.topic,
            "key": event.key,
            "body": event.model_dump_json(),
            "created_at": event.time,
        }
        for event in events
    ]
    if rows:
        db.execute(_INSERT_EVENTS, rows)
        send_signal(db, OUTBOX_SIGNAL)


async def mark_sent(ctx: Context, outbox_ids: Sequence[int]) -> None:
    parameters = {"ids": outbox_ids, "now": ctx.now()}
    await ctx.state.write(lambda db: db.execute(_MARK_SENT, parameters).rowcount)


async def prune_outbox(ctx: Context) -> None:
    """Delete sent events older than `outbox_retention_days`, in short transactions."""
    is_expired = outbox.c.sent_at < ctx.now() - timedelta(days=ctx.settings.outbox_retention_days)
    # Examining only the oldest sent rows avoids both an index on `sent_at` and a full scan.
    sent_ids = select(outbox.c.id).where(outbox.c.sent_at.is_not(None)).order_by(outbox.c.id)
    while await ctx.state.execute(
        delete(outbox).where(outbox.c.id.in_(sent_ids.limit(EVENT_BATCH_SIZE)), is_expired)
    ):
        pass
