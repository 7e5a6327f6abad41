"""Resets a checkpoint, so that the mailbox is read again from a given time."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, func, select

from mailtable_collector.repositories import checkpoints
from mailtable_collector.repositories.processed_ids import clear_processed_ids
from mailtable_collector.sources.base import InboxContext
from mailtable_core.state.signals import send_signal
from mailtable_core.state.tables.collector import (
    COLLECTOR_SIGNAL,
    IS_FAILED_MESSAGE,
    IS_SERVER_MESSAGE,
    messages,
)

# The overlap with the last complete poll. It allows for clock skew and delivery delays.
RESCAN_MARGIN = timedelta(days=1)


def reset_checkpoint(db: Connection, inbox: InboxContext, since: datetime | None) -> datetime:
    """Return the start time of the rescan: `since`, or earlier if that would skip messages."""
    checkpoint = checkpoints.read_checkpoint(db, inbox.name)
    failed_conditions = (IS_FAILED_MESSAGE, IS_SERVER_MESSAGE, messages.c.inbox == inbox.name)
    caught_up_at = max(inbox.start_time, checkpoint.caught_up_at or inbox.start_time)
    complete_until = checkpoint.rescan_from or caught_up_at
    if since is None or since > complete_until:
        since = checkpoint.rescan_from or max(inbox.start_time, caught_up_at - RESCAN_MARGIN)
        oldest_failed = select(func.min(messages.c.received_at)).where(*failed_conditions)
        since = min(since, db.scalar(oldest_failed) or since)
    # The rescan fetches these messages again, possibly under other UIDs.
    db.execute(delete(messages).where(*failed_conditions, messages.c.received_at >= since))
    clear_processed_ids(db, inbox.name)
    checkpoints.upsert_checkpoint(
        db,
        inbox.name,
        rescan_from=since,
        scan=checkpoint.scan + 1,
        mailbox=None,
        uid_validity=None,
        last_uid=0,
        cursor_token=None,
        suspect_uid=None,
        paused=False,
        **checkpoints.HEALTHY_CHECKPOINT_VALUES,
    )
    send_signal(db, COLLECTOR_SIGNAL)
    return since
