"""Makes the arrival times of a batch consistent with the stored messages of its mailbox."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, select

from mailtable_collector.parsing.arrival_time import MAX_CLOCK_STEP, resolve_arrival_times
from mailtable_collector.sources.base import MessageRef
from mailtable_core.definitions.inbox.base import EARLIEST_START_TIME
from mailtable_core.state.tables.collector import messages


def read_arrival_times(
    db: Connection,
    refs: Sequence[MessageRef],
    *,
    inbox_name: str,
    uid_validity: int | None,
    upcoming_refs: Sequence[MessageRef],
    now: datetime,
) -> dict[int, datetime]:
    """Return the arrival time, by UID, of each of `refs` that has a `received_at`.

    `upcoming_refs` are messages with higher UIDs that a later batch will collect.
    """
    times = [ref.received_at for ref in refs if ref.received_at]
    if not times:
        return {}
    received_at = messages.c.received_at
    stored_times = select(received_at).where(
        messages.c.inbox == inbox_name, messages.c.uid_validity == uid_validity
    )
    preceding = stored_times.where(messages.c.uid < refs[0].uid).order_by(received_at.desc())

    upper_bound = min(max(times), now) + MAX_CLOCK_STEP
    latest_time = db.scalar(preceding.where(received_at <= upper_bound).limit(1))
    latest_time = latest_time or EARLIEST_START_TIME
    preceding_times = [latest_time]
    # Only mail that was moved into the folder is this old, so a normal batch needs no more queries.
    for time in {time for time in times if time < latest_time - MAX_CLOCK_STEP}:
        is_within_step = received_at.between(time, time + MAX_CLOCK_STEP)
        preceding_times += db.scalars(preceding.where(is_within_step).limit(1))

    following_times = [ref.received_at for ref in upcoming_refs if ref.received_at]
    if max(times) > now:  # A retried message already has stored successors.
        following = stored_times.where(messages.c.uid > refs[-1].uid, received_at >= latest_time)
        following_times += db.scalars(following.order_by(received_at).limit(1))
    return resolve_arrival_times(refs, preceding_times, following_times, now)
