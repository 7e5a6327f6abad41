"""Opens, updates and closes the breaches of the feeds that are due for a check."""

import logging
from datetime import datetime, timedelta
from uuid import uuid4

from mailtable_contracts import Event, FeedOverdue, FeedRecovered, stable_id
from mailtable_core.bus.outbox import emit_events
from mailtable_sla.alerts.inbox_incidents import InboxHealth
from mailtable_sla.alerts.overdue_feeds import OverdueNotifier
from mailtable_sla.deadlines.catch_up import CatchUpTracker
from mailtable_sla.deadlines.definition_changes import apply_definition
from mailtable_sla.deadlines.due_time_batch import DueTimeBatch
from mailtable_sla.deadlines.due_times import DueTimeTracker
from mailtable_sla.diagnosis.feed_activity import FeedActivity
from mailtable_sla.diagnosis.overdue_cause import OverdueCause
from mailtable_sla.diagnosis.overdue_diagnosis import OverdueDiagnosis
from mailtable_sla.repositories.breaches import Breach, read_open_breaches, store_breaches
from mailtable_sla.repositories.due_times import count_missed_in_open_breaches
from mailtable_sla.repositories.feed_states import (
    FEED_BATCH_SIZE,
    FeedSlaState,
    read_due_feed_states,
    store_feed_states,
)
from mailtable_sla.transaction import SlaTransaction

log = logging.getLogger(__name__)

# A file that arrives exactly at its deadline is on time, so the check is just after it.
_DEADLINE_EPSILON = timedelta(microseconds=1)
# The bounds on the interval between the checks of an open breach.
_MIN_RECHECK_INTERVAL = timedelta(seconds=10)
_MAX_RECHECK_INTERVAL = timedelta(minutes=15)


class DeadlineChecker:
    def __init__(
        self,
        transaction: SlaTransaction,
        inbox_health: InboxHealth,
        catch_up: CatchUpTracker | None,
        due_by: datetime,
    ) -> None:
        """Pass `catch_up=None` in a single run, which has already processed all mail."""
        self._transaction = transaction
        self._inbox_health = inbox_health
        self._catch_up = catch_up
        self._feed_states = read_due_feed_states(transaction.db, due_by)
        feed_names = [state.feed for state in self._feed_states]
        self._breaches = read_open_breaches(transaction.db, feed_names) if feed_names else {}
        self._activity = FeedActivity(transaction.db, feed_names)
        self._notifier = OverdueNotifier(transaction)
        self._due_times = DueTimeBatch(transaction.db, self._feed_states)
        self._overdue_feeds: list[tuple[FeedSlaState, OverdueCause]] = []
        self._events: list[Event] = []

    def run(self) -> bool:
        """Check one batch of feeds, and return whether more may be due."""
        for state in self._feed_states:
            try:
                self._check_feed(state)
            except (ValueError, OverflowError):  # An invalid calendar must affect only its feed.
                log.exception("deadline_unknown", extra={"feed": state.feed})
                state.check_at = self._transaction.now + _MAX_RECHECK_INTERVAL
        self._due_times.store_changes()
        self._add_due_reminders()
        self._notifier.enqueue_notifications()
        store_feed_states(self._transaction.db, self._feed_states)
        store_breaches(self._transaction.db, self._breaches.values())
        emit_events(self._transaction.db, self._events)
        return len(self._feed_states) == FEED_BATCH_SIZE

    def _add_due_reminders(self) -> None:
        if not self._overdue_feeds:
            return
        db = self._transaction.db
        store_breaches(db, self._breaches.values())  # The next query joins the new ones too.
        missed_counts = count_missed_in_open_breaches(db, list(self._breaches))
        for state, cause in self._overdue_feeds:
            breach = self._breaches[state.feed]
            breach.missed = missed_counts.get(state.feed, 1)
            self._notifier.add_due_reminders(state, breach, cause)

    def _check_feed(self, state: FeedSlaState) -> None:
        transaction, now = self._transaction, self._transaction.now
        apply_definition(transaction.catalog, state)
        state.check_at = None
        cause = self._find_overdue_cause(state)
        if self._catch_up and (recheck_at := self._catch_up.get_next_check_time(state, cause, now)):
            state.check_at = recheck_at
        elif state.deadline is None:
            self._close_breach(state)
        elif cause:
            self._update_breach(state, state.deadline, cause)
        else:
            DueTimeTracker(transaction, self._due_times, state).record_missed_due_times()
            self._close_breach(state)
            state.check_at = max(state.deadline, now) + _DEADLINE_EPSILON

    def _find_overdue_cause(self, state: FeedSlaState) -> OverdueCause | None:
        if state.deadline is None or state.deadline >= self._transaction.now:
            return None
        diagnosis = OverdueDiagnosis(
            self._transaction,
            self._activity,
            self._inbox_health,
            state,
            deadline=state.deadline,
            service_started_at=self._catch_up.started_at if self._catch_up else None,
        )
        unpolled_inboxes = diagnosis.list_unpolled_inboxes()
        if self._catch_up:
            self._catch_up.unpolled_inboxes.update(unpolled_inboxes)
        elif unpolled_inboxes:
            return None  # The deadline passed after this run's poll, so the next run checks it.
        return diagnosis.find_cause()

    def _update_breach(self, state: FeedSlaState, deadline: datetime, cause: OverdueCause) -> None:
        now = self._transaction.now
        if (breach := self._breaches.get(state.feed)) is None:
            breach = self._breaches[state.feed] = self._open_breach(state, deadline, cause)
        tracker = DueTimeTracker(self._transaction, self._due_times, state)
        tracker.record_missed_due_times()
        breach.cause, breach.detail = cause.code, cause.detail
        breach.console_path = cause.console_path
        breach.last_received_at = state.last_received_at
        state.check_at = now + _MAX_RECHECK_INTERVAL
        if next_deadline := tracker.get_next_deadline():
            state.schedule_check(
                max(next_deadline + _DEADLINE_EPSILON, now + _MIN_RECHECK_INTERVAL)
            )
        self._overdue_feeds.append((state, cause))

    def _open_breach(self, state: FeedSlaState, deadline: datetime, cause: OverdueCause) -> Breach:
        now, last_arrival = self._transaction.now, state.last_received_at
        breach = Breach(
            id=str(uuid4()),
            feed=state.feed,
            deadline=deadline,
            last_received_at=last_arrival,
            cause=cause.code,
            detail=cause.detail,
            opened_at=now,
        )
        self._events.append(
            FeedOverdue(
                id=stable_id(breach.id, "overdue"),
                time=now,
                breach_id=breach.id,
                feed=state.feed,
                deadline=deadline,
                last_received_at=last_arrival,
                cause=cause.code,
                detail=cause.detail,
            )
        )
        log.warning("feed_overdue", extra={"feed": state.feed, "cause": cause.code})
        return breach

    def _close_breach(self, state: FeedSlaState) -> None:
        if (breach := self._breaches.get(state.feed)) is None:
            return
        breach.closed_at = self._transaction.now
        if state.deadline is None or state.last_received_at == breach.last_received_at:
            breach.outcome = "redefined"
            return
        breach.outcome = "recovered"
        self._events.append(
            FeedRecovered(
                id=stable_id(breach.id, "recovered"),
                time=self._transaction.now,
                breach_id=breach.id,
                feed=state.feed,
                deadline=breach.deadline,
                last_received_at=state.last_received_at,
            )
        )
        self._notifier.add_recovery(state, breach)
        log.info("feed_recovered", extra={"feed": state.feed})
