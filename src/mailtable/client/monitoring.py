"""The client's methods that report on feeds and on the installation."""

from collections.abc import Sequence
from datetime import date

from mailtable.client.base import BaseClient, convert_to_datetime
from mailtable_core.operations import destinations, event_log
from mailtable_core.operations.event_log import DEFAULT_PAGE_SIZE, EventPage
from mailtable_core.operations.monitoring import doctor, feeds, notifications, scorecards
from mailtable_core.operations.monitoring.doctor import DoctorFinding
from mailtable_core.operations.monitoring.feeds import DueTime, FeedStatus
from mailtable_core.operations.monitoring.notifications import BreachSummary, SnoozeResult
from mailtable_core.operations.monitoring.scorecards import DEFAULT_PERIOD_DAYS, Scorecard
from mailtable_core.rpc.messages import AuditReport


class MonitoringMethods(BaseClient):
    def list_feeds(self, *, search: str | None = None) -> list[FeedStatus]:
        """List the feeds with their health. `search` is a part of a feed's or its table's name."""
        return self._run(lambda ctx: feeds.list_feeds(ctx, search=search))

    def get_feed(self, feed: str) -> FeedStatus:
        """Return a feed's health, last arrival and next deadline."""
        return self._run(lambda ctx: feeds.get_feed(ctx, feed))

    def list_due_times(self, feed: str, *, limit: int | None = None) -> list[DueTime]:
        """List a feed's due times with their arrivals and verdicts, newest first."""
        return self._run(lambda ctx: feeds.list_due_times(ctx, feed, limit=limit))

    def list_breaches(
        self, *, feed: str | None = None, open_only: bool = False, limit: int | None = None
    ) -> list[BreachSummary]:
        """List missed deadlines with their causes, newest first."""
        return self._run(
            lambda ctx: notifications.list_breaches(
                ctx, feed=feed, open_only=open_only, limit=limit
            )
        )

    def snooze_feed(self, feed: str, until: date | None) -> SnoozeResult:
        """Suppress a feed's notifications until a date or an aware time. None ends the snooze."""
        return self._run(lambda ctx: notifications.snooze_feed(ctx, feed, until), ["sla"])

    def list_events(
        self,
        *,
        cursor: str | None = None,
        since: date | None = None,
        topics: Sequence[str] = (),
        feed: str | None = None,
        limit: int = DEFAULT_PAGE_SIZE,
    ) -> EventPage:
        """Return the events after `cursor`, oldest first. Pass `next_cursor` to the next call."""
        topic_names = [topics] if isinstance(topics, str) else topics
        return self._run(
            lambda ctx: event_log.list_events(
                ctx,
                cursor=cursor,
                since=convert_to_datetime(since),
                topics=topic_names,
                feed=feed,
                limit=limit,
            )
        )

    def list_scorecards(self, *, days: int = DEFAULT_PERIOD_DAYS) -> list[Scorecard]:
        """List each feed's punctuality, held files and rejected rows for the last `days` days."""
        return self._run(lambda ctx: scorecards.list_scorecards(ctx, days=days))

    def get_scorecard(self, feed: str, *, days: int = DEFAULT_PERIOD_DAYS) -> Scorecard:
        """Return the scorecard of `feed` for the last `days` days."""
        return self._run(lambda ctx: scorecards.get_scorecard(ctx, feed, days=days))

    def run_doctor(self) -> list[DoctorFinding]:
        """Check every inbox, destination and feed, like `mailtable doctor`."""
        return self._run(doctor.run_doctor, ["collector", "loader"])

    def run_audit(self, *, feed: str | None = None, repair: bool = False) -> AuditReport:
        """Reconcile messages, deliveries, originals and ledgers, like `mailtable audit`."""
        return self._run(
            lambda ctx: destinations.run_audit(ctx, feed=feed, repair=repair), ["loader"]
        )
