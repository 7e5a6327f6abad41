"""Delays a breach while mail is in transit, so that a backlog causes no false breach."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from mailtable_sla.diagnosis.overdue_cause import OverdueCause
from mailtable_sla.repositories.feed_states import FeedSlaState

MIN_RECHECK_DELAY = timedelta(seconds=0.5)


@dataclass
class CatchUpTracker:
    started_at: datetime  # Of the service.
    timeout: timedelta
    # Inboxes that have not been polled since a missed deadline.
    unpolled_inboxes: set[str] = field(default_factory=set)
    # By feed name: the deadline whose breach is delayed, and the start of the delay.
    _delays: dict[str, tuple[datetime | None, datetime]] = field(default_factory=dict)

    def get_next_check_time(
        self, state: FeedSlaState, cause: OverdueCause | None, now: datetime
    ) -> datetime | None:
        """Return when to check the feed again, or None if the check must conclude now."""
        deadline, delayed_since = self._delays.pop(state.feed, (None, now))
        if cause is None or not cause.is_transient:
            return None
        if deadline != state.deadline:
            delayed_since = now
        self._delays[state.feed] = state.deadline, delayed_since
        # Back off, because checking many feeds competes with processing the backlog.
        delay = max(MIN_RECHECK_DELAY, (now - delayed_since) / 4)
        check_at = min(now + delay, delayed_since + self.timeout)
        return check_at if check_at > now else None
