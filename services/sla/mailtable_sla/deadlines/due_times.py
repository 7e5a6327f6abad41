"""Classifies each due time of a feed as on time, late or missing."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import count, islice, takewhile

from mailtable_core.queries.sla.feed_arrivals import read_first_arrival
from mailtable_sla.deadlines.due_time_batch import DueTimeBatch
from mailtable_sla.repositories import due_times
from mailtable_sla.repositories.due_times import (
    MAX_STORED_DUE_TIMES,
    DueTimeRow,
    DueTimeStatus,
)
from mailtable_sla.repositories.feed_states import FeedSlaState
from mailtable_sla.transaction import SlaTransaction

# A fraction of `expected_interval`. A file within this margin after another is a correction, and
# a file within this margin before a due time is early for it.
INTERVAL_MARGIN_FRACTION = 0.25


class DueTimeTracker:
    """Adds one feed's due times to `batch` and updates `state`. The caller stores both."""

    def __init__(
        self, transaction: SlaTransaction, batch: DueTimeBatch, state: FeedSlaState
    ) -> None:
        self._batch = batch
        self._db = transaction.db
        self._now = transaction.now
        self._state = state
        self._feed = transaction.catalog.feeds[state.feed]
        self._created_at = transaction.get_feed_created_at(state.feed)

    def record_arrivals(
        self, arrivals: Sequence[datetime], previous_arrival: datetime | None
    ) -> None:
        """Classify the due times that `arrivals`, oldest first, meet. This is idempotent."""
        if schedule := self._feed.schedule:
            for arrival in reversed(arrivals):  # The oldest arrival for a due time is kept.
                due_at = schedule.match_due_time(arrival, self._feed.grace)
                if due_at and due_at > self._created_at:
                    self._classify_due_time(due_at, arrival)
        elif interval := self._feed.expected_interval:
            self._record_interval_arrivals(arrivals, previous_arrival, interval)

    def remove_arrivals(self, arrivals: Sequence[datetime]) -> None:
        """Reclassify the due times that were met by `arrivals`, whose deliveries are withdrawn."""
        for due_at, arrived_at in due_times.delete_by_arrival(self._db, self._state.feed, arrivals):
            replacement = self._find_replacement(due_at, arrived_at)
            if replacement or due_at + self._feed.grace < self._now:
                self._classify_due_time(due_at, replacement)
        self._batch.mark_changed(self._state.feed)

    def record_missed_due_times(self) -> None:
        """Mark the due times whose deadline has passed without an arrival."""
        self._mark_missed(self._state.last_received_at, before=self._now - self._feed.grace)

    def get_next_deadline(self) -> datetime | None:
        """Return the deadline of the first due time that has no status yet."""
        due_at = next(self._iter_pending_due_times(self._state.last_received_at), None)
        return due_at and due_at + self._feed.grace

    def _find_replacement(self, due_at: datetime, arrived_at: datetime) -> datetime | None:
        """Return the next loaded arrival from `arrived_at` on, if it also counts for `due_at`."""
        candidate = read_first_arrival(self._db, self._state.feed, since=arrived_at)
        if candidate is None:
            return None
        schedule, interval = self._feed.schedule, self._feed.expected_interval
        if schedule and schedule.match_due_time(candidate, self._feed.grace) == due_at:
            return candidate
        if interval and candidate - arrived_at < interval * INTERVAL_MARGIN_FRACTION:
            return candidate
        return None

    def _iter_pending_due_times(self, last_arrival: datetime | None) -> Iterator[datetime]:
        start = max(self._state.evaluated_until or self._created_at, self._created_at)
        if self._feed.schedule:
            return self._feed.schedule.iter_due_times(start)
        first_due_at = self._feed.compute_next_due_time(self._created_at, last_arrival)
        interval = self._feed.expected_interval
        if first_due_at is None or interval is None:
            return iter(())
        first_index = max(0, (start - first_due_at) // interval + 1)
        return (first_due_at + index * interval for index in count(first_index))

    def _mark_missed(self, last_arrival: datetime | None, *, before: datetime) -> None:
        pending = self._iter_pending_due_times(last_arrival)
        elapsed = takewhile(lambda due_at: due_at < before, pending)
        missed = list(islice(elapsed, MAX_STORED_DUE_TIMES))
        for due_at in missed:
            self._classify_due_time(due_at, arrival=None)
        if missed:
            is_truncated = len(missed) == MAX_STORED_DUE_TIMES
            self._state.evaluated_until = before if is_truncated else missed[-1]

    def _record_interval_arrivals(
        self, arrivals: Sequence[datetime], last_arrival: datetime | None, interval: timedelta
    ) -> None:
        state, margin = self._state, interval * INTERVAL_MARGIN_FRACTION
        last_counted = self._batch.last_counted_arrivals.get(state.feed)
        for arrival in arrivals:
            if last_arrival and arrival <= last_arrival:
                if arrival < last_arrival:
                    self._fill_missed_due_time(arrival, interval)
                continue
            due_at = self._feed.compute_next_due_time(self._created_at, last_arrival)
            is_correction = last_counted is not None and arrival - last_counted < margin
            if due_at and arrival >= self._created_at and not is_correction:
                if arrival > due_at + self._feed.grace:
                    due_at += (arrival + margin - due_at) // interval * interval
                    self._mark_missed(last_arrival, before=due_at)
                self._classify_due_time(due_at, arrival)
                last_counted = arrival
            if due_at and state.evaluated_until and state.evaluated_until >= due_at:
                # Later due times are now counted from this arrival.
                self._batch.delete_missed_after(state.feed, due_at)
                state.evaluated_until = arrival
            last_arrival = arrival

    def _fill_missed_due_time(self, arrival: datetime, interval: timedelta) -> None:
        """Credit an older `arrival`, such as that of a released file, to a missed due time."""
        end = arrival + interval * INTERVAL_MARGIN_FRACTION
        due_at = self._batch.find_missed_due_time(self._state.feed, end - interval, end)
        if due_at:
            self._classify_due_time(due_at, arrival)

    def _classify_due_time(self, due_at: datetime, arrival: datetime | None) -> None:
        deadline = due_at + self._feed.grace
        if arrival is None:
            status = DueTimeStatus.MISSING
        else:
            status = DueTimeStatus.ON_TIME if arrival <= deadline else DueTimeStatus.LATE
        row = DueTimeRow(
            feed=self._state.feed,
            due_at=due_at,
            deadline=deadline,
            arrived_at=arrival,
            verdict=status.value,
        )
        self._batch.add_row(row)
