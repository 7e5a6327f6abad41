"""Lists the events about feeds by cursor, for consumers without Kafka."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Self

from pydantic import ValidationError
from sqlalchemy import ColumnElement, Connection, Row, exists, select

from mailtable_contracts import EVENTS
from mailtable_core.bus import event_positions
from mailtable_core.context import Context
from mailtable_core.errors import ConflictError, PermanentError
from mailtable_core.state.tables.shared import outbox

# The other topics carry the pipeline's internal steps, or arbitrary content.
FEED_TOPICS = (
    "delivery-loaded",
    "delivery-held",
    "delivery-skipped",
    "delivery-withdrawn",
    "table-changed",
    "feed-overdue",
    "feed-recovered",
)
DEFAULT_PAGE_SIZE = 100
# Bounds the duration of the first request to a large outbox. Later requests continue.
MAX_POSITION_BATCHES = 20


@dataclass(frozen=True)
class EventPage:
    events: list[dict[str, Any]]  # Each has its topic as `type`, and the event's fields.
    next_cursor: str
    has_more: bool


@dataclass(frozen=True)
class _EventCursor:
    position: int
    # The Unix time up to which the consumer has read. It tells whether unread events were pruned.
    read_until: int

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (match := re.fullmatch(r"([0-9]{1,18})-([0-9]{1,11})", text)):
            raise PermanentError(
                f"cursor must be the next_cursor of an earlier response, not {text[:40]!r}."
            )
        return cls(int(match[1]), int(match[2]))

    def __str__(self) -> str:
        return f"{self.position}-{self.read_until}"


async def list_events(
    ctx: Context,
    *,
    cursor: str | None = None,
    since: datetime | None = None,
    topics: Sequence[str] = (),
    feed: str | None = None,
    limit: int = DEFAULT_PAGE_SIZE,
) -> EventPage:
    """List the events after `cursor`, oldest first. Without it, start at the oldest event."""
    if unknown_topics := sorted(set(topics) - set(FEED_TOPICS)):
        raise PermanentError(
            f"topic must be one of {', '.join(FEED_TOPICS)}, not {unknown_topics[0]!r}."
        )
    if limit < 1:
        raise PermanentError(f"limit must be at least 1, not {limit}.")
    start = _EventCursor.parse(cursor) if cursor else None
    conditions: list[ColumnElement[bool]] = [outbox.c.topic.in_(topics or FEED_TOPICS)]
    if start:
        conditions.append(outbox.c.position > start.position)
    if since:
        conditions.append(outbox.c.created_at >= since)
    if feed:
        (await ctx.get_catalog()).get_entry("feeds", feed)
        conditions.append(outbox.c.key == feed)
    now = ctx.now()
    is_fully_numbered = await _assign_missing_positions(ctx)

    def read_page(db: Connection) -> EventPage:
        last_position = event_positions.read_last_position(db)
        query = select(*outbox.c["position", "topic", "body", "created_at"]).where(
            outbox.c.position <= last_position, *conditions
        )
        rows = db.execute(query.order_by(outbox.c.position).limit(limit + 1)).all()
        if start:
            _validate_cursor(db, start, last_position, now, ctx.settings.outbox_retention_days)
        if has_next_row := len(rows) > limit:
            rows = rows[:limit]
            end = _EventCursor(rows[-1].position, int(rows[-1].created_at.timestamp()))
        else:
            end = _EventCursor(last_position, int(now.timestamp()))
        return EventPage(list(_parse_events(rows)), str(end), has_next_row or not is_fully_numbered)

    return await ctx.state.read(read_page)


async def _assign_missing_positions(ctx: Context) -> bool:
    """Return whether every event that had committed before the call now has a position."""
    for _ in range(MAX_POSITION_BATCHES):
        if not await ctx.state.read(event_positions.has_unnumbered_events):
            return True
        if await ctx.state.write(event_positions.assign_positions):
            return True
    return False


def _validate_cursor(
    db: Connection, cursor: _EventCursor, last_position: int, now: datetime, retention_days: float
) -> None:
    fix = "Omit cursor to start at the oldest stored event."
    if cursor.position > last_position:
        raise ConflictError(
            f"cursor={cursor} is from another installation, or is newer than restored state. {fix}"
        )
    # Events are pruned oldest first, so none was missed while the last one read is still stored.
    is_old = cursor.read_until < (now - timedelta(days=retention_days)).timestamp()
    if is_old and not db.scalar(select(exists().where(outbox.c.position == cursor.position))):
        raise ConflictError(
            f"cursor={cursor} is older than MAILTABLE_OUTBOX_RETENTION_DAYS={retention_days:g}, "
            f"so later events may have been deleted. {fix}"
        )


def _parse_events(rows: Sequence[Row[*tuple[Any, ...]]]) -> Iterator[dict[str, Any]]:
    for row in rows:
        with suppress(ValidationError):  # A redriven dead letter can have any body.
            event = EVENTS[row.topic].model_validate_json(row.body)
            yield {"type": row.topic, **event.model_dump(mode="json")}
