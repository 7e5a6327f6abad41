"""Numbers the outbox rows in the order in which they become visible.

An outbox id is drawn before its transaction commits, so a cursor over ids would skip an event that
commits late. SQLite also reuses ids after pruning. A position is assigned after the commit, and
only when a reader needs it, so that emitting an event takes no lock.
"""

from itertools import takewhile

from sqlalchemy import Connection, select, update

from mailtable_core.state.counters import increment_counter, read_counter
from mailtable_core.state.tables.shared import outbox

_LAST_POSITION_COUNTER = "event_position"
# Rows per transaction. On SQLite, a transaction blocks all other writers.
POSITION_BATCH_SIZE = 5000

_UNNUMBERED_IDS = select(outbox.c.id).where(outbox.c.position.is_(None)).order_by(outbox.c.id)


def read_last_position(db: Connection) -> int:
    """Every event up to this position is visible, and no other event will ever precede it."""
    return read_counter(db, _LAST_POSITION_COUNTER)


def has_unnumbered_events(db: Connection) -> bool:
    return db.scalar(_UNNUMBERED_IDS.limit(1)) is not None


def assign_positions(db: Connection) -> bool:
    """Number a batch of committed events in the order of their ids. Return whether it had all."""
    increment_counter(db, _LAST_POSITION_COUNTER, by=0)  # Its row lock serializes the callers.
    candidate_ids = db.scalars(_UNNUMBERED_IDS.limit(POSITION_BATCH_SIZE)).all()
    # Waiting for a row that the bus is updating could deadlock. Stop before it, to keep the order.
    lock_query = select(outbox.c.id).where(outbox.c.id.in_(candidate_ids))
    locked_ids = set(db.scalars(lock_query.with_for_update(skip_locked=True)))
    if ids := list(takewhile(locked_ids.__contains__, candidate_ids)):
        offset = read_last_position(db) + 1 - ids[0]
        db.execute(update(outbox).where(outbox.c.id.in_(ids)).values(position=outbox.c.id + offset))
        increment_counter(db, _LAST_POSITION_COUNTER, by=ids[-1] - ids[0] + 1)
    return len(ids) == len(candidate_ids) < POSITION_BATCH_SIZE
