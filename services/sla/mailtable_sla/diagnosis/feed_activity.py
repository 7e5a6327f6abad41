"""Caches the activity queries of one transaction, so that each runs once for all its feeds."""

from collections.abc import Sequence
from functools import cached_property

from sqlalchemy import Connection

from mailtable_core.queries.sla import feed_activity
from mailtable_core.queries.sla.feed_activity import (
    RecentDelivery,
    RecentNearMiss,
    RoutedMessage,
    UnprocessedMessage,
)


class FeedActivity:
    """Each query runs on first use. All lists are sorted newest first."""

    def __init__(self, db: Connection, feed_names: Sequence[str]) -> None:
        self._db = db
        self._feed_names = feed_names
        self._unprocessed_by_inbox: dict[str, list[UnprocessedMessage]] = {}
        self._routed_by_inbox: dict[str, dict[str, list[RoutedMessage]]] = {}

    @cached_property
    def deliveries_by_feed(self) -> dict[str, list[RecentDelivery]]:
        return feed_activity.read_recent_deliveries(self._db, self._feed_names)

    @cached_property
    def near_misses_by_feed(self) -> dict[str, list[RecentNearMiss]]:
        return feed_activity.read_recent_near_misses(self._db, self._feed_names)

    @cached_property
    def outage_causes(self) -> dict[tuple[str, str, str], str]:
        return feed_activity.read_outage_causes(self._db)

    def list_unprocessed_messages(self, inbox_name: str) -> list[UnprocessedMessage]:
        if inbox_name not in self._unprocessed_by_inbox:
            messages = feed_activity.list_unprocessed_messages(self._db, inbox_name)
            self._unprocessed_by_inbox[inbox_name] = messages
        return self._unprocessed_by_inbox[inbox_name]

    def get_routed_messages(self, inbox_name: str) -> dict[str, list[RoutedMessage]]:
        """Return the newest routed messages of the inbox, grouped by sender."""
        if inbox_name not in self._routed_by_inbox:
            messages_by_sender = self._routed_by_inbox[inbox_name] = {}
            for message in feed_activity.list_routed_messages(self._db, inbox_name):
                messages_by_sender.setdefault(message.sender, []).append(message)
        return self._routed_by_inbox[inbox_name]
