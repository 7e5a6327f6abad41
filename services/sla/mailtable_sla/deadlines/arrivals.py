"""Maintains each feed's last arrival: the time of its newest loaded delivery, at most now."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from mailtable_contracts import DeliveryLoaded, DeliveryWithdrawn
from mailtable_core.queries.feed_status import get_definition_version
from mailtable_core.queries.sla.feed_arrivals import (
    find_unloaded_delivery_ids,
    list_withdrawn_arrivals,
    read_last_arrival,
)
from mailtable_core.state.signals import send_signal
from mailtable_sla.deadlines.due_time_batch import DueTimeBatch
from mailtable_sla.deadlines.due_times import DueTimeTracker
from mailtable_sla.repositories.feed_states import (
    DEADLINES_SIGNAL,
    FeedSlaState,
    read_feed_states,
    store_feed_states,
)
from mailtable_sla.transaction import SlaTransaction


def record_arrivals(transaction: SlaTransaction, events: Sequence[DeliveryLoaded]) -> None:
    db = transaction.db
    # Topics are not ordered relative to each other: an event can follow its delivery's withdrawal.
    unloaded_ids = find_unloaded_delivery_ids(db, {event.delivery_id for event in events})
    arrivals_by_feed: defaultdict[str, set[datetime]] = defaultdict(set)
    for event in events:
        if event.delivery_id not in unloaded_ids:
            # Clamping to `event.time` gives the same result when the event is redelivered.
            arrivals_by_feed[event.feed].add(min(event.received_at, event.time, transaction.now))
    states = {state.feed: state for state in read_feed_states(db, arrivals_by_feed)}
    states = {name: states.get(name) or FeedSlaState(name) for name in arrivals_by_feed}
    batch = DueTimeBatch(db, states.values())
    for feed_name, arrivals in arrivals_by_feed.items():
        state = states[feed_name]
        previous_arrival, newest_arrival = state.last_received_at, max(arrivals)
        state.last_received_at = max(newest_arrival, previous_arrival or newest_arrival)
        if _has_deadline(transaction, feed_name):
            tracker = DueTimeTracker(transaction, batch, state)
            tracker.record_arrivals(sorted(arrivals), previous_arrival)
            _update_deadline(transaction, state)
    _store_changes(transaction, batch, states.values())


def remove_arrivals(transaction: SlaTransaction, events: Sequence[DeliveryWithdrawn]) -> None:
    """Reset the last arrival of each feed in `events` to its newest delivery that is loaded."""
    db = transaction.db
    states = read_feed_states(db, {event.feed for event in events})
    batch = DueTimeBatch(db, states)
    for state in states:
        if state.last_received_at:
            newest_arrival = read_last_arrival(db, state.feed)
            state.last_received_at = newest_arrival and min(newest_arrival, state.last_received_at)
        if _has_deadline(transaction, state.feed):
            delivery_ids = {event.delivery_id for event in events if event.feed == state.feed}
            withdrawn_arrivals = list_withdrawn_arrivals(db, delivery_ids)
            DueTimeTracker(transaction, batch, state).remove_arrivals(withdrawn_arrivals)
            _update_deadline(transaction, state)
    _store_changes(transaction, batch, states)


def _store_changes(
    transaction: SlaTransaction, batch: DueTimeBatch, states: Collection[FeedSlaState]
) -> None:
    batch.store_changes()
    store_feed_states(transaction.db, states)
    if any(_has_deadline(transaction, state.feed) for state in states):
        send_signal(transaction.db, DEADLINES_SIGNAL)


def _has_deadline(transaction: SlaTransaction, feed_name: str) -> bool:
    feed = transaction.catalog.feeds.get(feed_name)
    return bool(feed and feed.active and (feed.schedule or feed.expected_interval))


def _update_deadline(transaction: SlaTransaction, state: FeedSlaState) -> None:
    entry = transaction.catalog.get_entry("feeds", state.feed)
    # After an edit of the feed, the check computes the deadline.
    if state.definition_version == get_definition_version(entry):
        feed = transaction.catalog.feeds[state.feed]
        state.deadline = feed.compute_deadline(entry.created_at, state.last_received_at)
    state.schedule_check(transaction.now)
