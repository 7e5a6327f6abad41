"""Batches the reads and writes of due times, so that the statement count is constant."""

from bisect import bisect_left
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property

from sqlalchemy import Connection

from mailtable_sla.repositories import due_times
from mailtable_sla.repositories.due_times import RECENT_DUE_TIME_COUNT, DueTimeRow
from mailtable_sla.repositories.feed_states import FeedSlaState


class DueTimeBatch:
    """Each query runs on first use, for all feeds. Changes take effect in `store_changes`."""

    def __init__(self, db: Connection, states: Iterable[FeedSlaState]) -> None:
        self._db = db
        self._states = {state.feed: state for state in states}
        self._new_rows: dict[tuple[str, datetime], DueTimeRow] = {}
        self._deletion_start_by_feed: dict[str, datetime] = {}
        self._changed_feeds: set[str] = set()

    @cached_property
    def last_counted_arrivals(self) -> dict[str, datetime | None]:
        return due_times.read_last_counted_arrivals(self._db, self._states)

    @cached_property
    def _missed_due_times(self) -> dict[str, list[datetime]]:
        return due_times.read_missed_due_times(self._db, self._states)

    def find_missed_due_time(self, feed: str, start: datetime, end: datetime) -> datetime | None:
        missed = self._missed_due_times.get(feed, [])
        index = bisect_left(missed, start)
        return missed[index] if index < len(missed) and missed[index] <= end else None

    def add_row(self, row: DueTimeRow) -> None:
        self._new_rows[row.feed, row.due_at] = row
        self.mark_changed(row.feed)

    def delete_missed_after(self, feed: str, due_at: datetime) -> None:
        """Delete stored rows only. Those from `add_row` are kept."""
        earlier_start = self._deletion_start_by_feed.get(feed, due_at)
        self._deletion_start_by_feed[feed] = min(earlier_start, due_at)
        self.mark_changed(feed)

    def mark_changed(self, feed: str) -> None:
        self._changed_feeds.add(feed)

    def store_changes(self) -> None:
        """Write the due times, and update `recent` in the states, which the caller stores."""
        if not self._changed_feeds:
            return
        db = self._db
        due_times.delete_missed_after(db, self._deletion_start_by_feed)
        due_times.store_due_times(db, self._new_rows.values())
        recent_by_feed = due_times.read_recent_statuses(db, self._changed_feeds)
        for feed, recent in recent_by_feed.items():
            self._states[feed].recent = recent
        due_times.delete_excess_due_times(
            db,
            [
                feed
                for feed, recent in recent_by_feed.items()
                if len(recent) == RECENT_DUE_TIME_COUNT
            ],
        )
