"""When each stage of the pipeline last advanced its most delayed work, for the stall alert."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from sqlalchemy import Connection, func, select

from mailtable_core.definitions.catalog import Catalog
from mailtable_core.definitions.feed.payload_options import PENDING_LINK_PART
from mailtable_core.queries.health.inbox_health import read_checkpoints
from mailtable_core.queries.health.pending_messages import (
    read_pending_messages,
    select_messages_before,
)
from mailtable_core.queries.inboxes import read_ingestion_paused
from mailtable_core.state.tables.collector import messages
from mailtable_core.state.tables.loader import deliveries
from mailtable_core.state.tables.shared import outbox
from mailtable_core.statuses import DeliveryStatus

# The alert's threshold. Under heavy traffic, newer messages would fill the scanned window.
MIN_PENDING_MESSAGE_AGE = timedelta(seconds=60)


def read_stage_progress(
    db: Connection, catalog: Catalog, now: datetime, *, email_enabled: bool
) -> dict[str, datetime]:
    """Return a time for each stage, which is `now` if no work waits for the stage."""
    is_paused = read_ingestion_paused(db, email_enabled=email_enabled)
    message_ids = select_messages_before(now - MIN_PENDING_MESSAGE_AGE)
    pending_messages = read_pending_messages(db, catalog, message_ids)
    unsent_times = select(outbox.c.created_at).where(outbox.c.sent_at.is_(None))
    times_by_stage = {
        "collect": [] if is_paused else _iter_poll_due_times(db, catalog),
        "publish": db.scalars(unsent_times.order_by(outbox.c.id).limit(1)).all(),
        "route": [message.pending_since for message in pending_messages],
        "download": _iter_link_times(db),
        "load": _iter_table_progress_times(db),
    }
    return {stage: min([now, *times]) for stage, times in times_by_stage.items()}


def _iter_poll_due_times(db: Connection, catalog: Catalog) -> Iterator[datetime]:
    """Ignore the backoff after a failed poll, during which mail waits too."""
    for name, checkpoint in read_checkpoints(db, catalog).items():
        if (inbox := catalog.inboxes[name]).enabled:
            if checkpoint.last_success_at:
                yield checkpoint.last_success_at + timedelta(minutes=inbox.poll_interval_minutes)
            else:
                yield catalog.get_entry("inboxes", name).created_at


def _iter_link_times(db: Connection) -> Iterator[datetime]:
    query = (
        select(func.min(messages.c.collected_at))
        .join_from(deliveries, messages, messages.c.id == deliveries.c.message_id)
        .where(deliveries.c.status == DeliveryStatus.WAITING)
        .where(deliveries.c.part == PENDING_LINK_PART)
    )
    yield from filter(None, db.scalars(query))


def _iter_table_progress_times(db: Connection) -> Iterator[datetime]:
    """For each table with a queue, yield its last load or the queue's start, whichever is later."""
    delivery, finished = deliveries.c, deliveries.alias().c
    target = (delivery.destination, delivery.table_schema, delivery.table_name)
    queues = (
        select(*target, func.min(messages.c.collected_at).label("collected_at"))
        .join_from(deliveries, messages, messages.c.id == delivery.message_id)
        .where(delivery.status == DeliveryStatus.WAITING, delivery.part != PENDING_LINK_PART)
        .group_by(*target)
        .subquery()
    )
    last_loaded_at = select(func.max(finished.finished_at)).where(
        finished.finished_at.is_not(None),  # The condition of the partial index.
        finished.destination == queues.c.destination,
        finished.table_schema == queues.c.table_schema,
        finished.table_name == queues.c.table_name,
        finished.status == DeliveryStatus.LOADED,
    )
    query = select(queues.c.collected_at, last_loaded_at.scalar_subquery())
    for collected_at, loaded_at in db.execute(query):
        yield max(collected_at, loaded_at or collected_at)
