"""Determines why a feed has missed its deadline."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from mailtable_core.definitions.feed.payload_options import PENDING_LINK_PART
from mailtable_core.queries.mail.message_matching import match_for_loading
from mailtable_core.queries.sla.feed_activity import (
    RecentDelivery,
    RoutedMessage,
    UnprocessedMessage,
    read_redacted_headers,
)
from mailtable_core.statuses import DeliveryStatus
from mailtable_sla.alerts.inbox_incidents import InboxHealth
from mailtable_sla.diagnosis.feed_activity import FeedActivity
from mailtable_sla.diagnosis.overdue_cause import CauseCode, OverdueCause
from mailtable_sla.notifications.formatting import (
    format_hold_reason,
    format_mail_summary,
    format_name_list,
    format_timestamp,
    sanitize_text,
)
from mailtable_sla.repositories.feed_states import FeedSlaState
from mailtable_sla.transaction import SlaTransaction

# How long the collector may take to start its first poll after this service has started.
STARTUP_GRACE = timedelta(seconds=30)

_NOT_LOADED_DETAILS: dict[str, str] = {
    DeliveryStatus.DUPLICATE: "The file is a duplicate: the same file was loaded before.",
    DeliveryStatus.SUPERSEDED: "The file was superseded: newer data had been loaded already.",
    DeliveryStatus.WITHDRAWN: "A user withdrew the delivery.",
}


class OverdueDiagnosis:
    def __init__(
        self,
        transaction: SlaTransaction,
        activity: FeedActivity,
        inbox_health: InboxHealth,
        state: FeedSlaState,
        *,
        deadline: datetime,
        service_started_at: datetime | None = None,
    ) -> None:
        """Without `service_started_at`, a collector backlog is not considered as a cause."""
        self._transaction = transaction
        self._activity = activity
        self._inbox_health = inbox_health
        self._feed_name = state.feed
        self._feed = transaction.catalog.feeds[state.feed]
        self._last_arrival = state.last_received_at
        self._deadline = deadline
        self._service_started_at = service_started_at

    def find_cause(self) -> OverdueCause:
        return (
            self._check_deliveries(DeliveryStatus.LOADED, DeliveryStatus.WAITING)
            or self._check_messages_in_flight()
            or self._check_collector_backlog()
            or self._check_deliveries(DeliveryStatus.HELD)
            or self._check_inbox_incidents()
            or self._check_deliveries(*_NOT_LOADED_DETAILS)
            or self._check_failed_messages()
            or self._check_near_misses()
            or self._check_earlier_messages()
            or OverdueCause(
                CauseCode.NOTHING_SENT, "Nothing was sent: no mail for this deadline has arrived."
            )
        )

    def list_unpolled_inboxes(self) -> list[str]:
        """Return the healthy inboxes that may contain uncollected mail from before the deadline."""
        return [
            name
            for name in self._feed.inbox
            if name not in self._inbox_health.incidents
            and (checkpoint := self._inbox_health.checkpoints.get(name))
            and checkpoint.caught_up_at
            and checkpoint.caught_up_at < self._deadline
        ]

    def _check_deliveries(self, *statuses: str) -> OverdueCause | None:
        deliveries = self._activity.deliveries_by_feed.get(self._feed_name, [])
        # Other files of the message that set the last arrival do not explain the next deadline.
        excluded_message_ids = {
            delivery.message_id for delivery in deliveries if self._is_last_arrival(delivery)
        }
        for delivery in deliveries:
            if (
                delivery.status in statuses
                and delivery.message_id not in excluded_message_ids
                and self._can_meet_deadline(delivery.received_at)
            ):
                code, description = self._describe_delivery(delivery)
                arrival = self._describe_arrival(delivery.message_id, delivery.received_at)
                return OverdueCause(code, f"{arrival} {description}", f"deliveries/{delivery.id}")
        return None

    def _is_last_arrival(self, delivery: RecentDelivery) -> bool:
        arrival = min(delivery.received_at, delivery.finished_at or delivery.received_at)
        return delivery.status == DeliveryStatus.LOADED and arrival == self._last_arrival

    def _describe_delivery(self, delivery: RecentDelivery) -> tuple[CauseCode, str]:
        if delivery.status == DeliveryStatus.HELD:
            return CauseCode.HELD, f"The file is held: {format_hold_reason(delivery)}"
        if delivery.status in _NOT_LOADED_DETAILS:
            return CauseCode(delivery.status), _NOT_LOADED_DETAILS[delivery.status]
        table = (delivery.destination, delivery.table_schema, delivery.table_name)
        if delivery.status == DeliveryStatus.WAITING and table in self._activity.outage_causes:
            outage = sanitize_text(self._activity.outage_causes[table])
            if delivery.part == PENDING_LINK_PART:
                return CauseCode.WAITING, f"The linked file has not been downloaded. {outage}"
            description = f"The file waits for destination {delivery.destination}: {outage}"
            return CauseCode.DESTINATION_DOWN, description
        return CauseCode.WAITING, "The file is still waiting to be loaded. Is the loader running?"

    def _iter_unprocessed_messages(self) -> Iterator[UnprocessedMessage]:
        for inbox_name in self._feed.inbox:
            yield from self._activity.list_unprocessed_messages(inbox_name)

    def _check_messages_in_flight(self) -> OverdueCause | None:
        for message in self._iter_unprocessed_messages():
            if message.failed:
                continue
            if message.matched_feeds is None:
                # Check only the sender: with another subject, the message becomes a near miss.
                next_service, is_relevant = "router", self._feed.matches_sender(message.sender)
            else:
                next_service, is_relevant = "loader", self._feed_name in message.matched_feeds
            if is_relevant and self._can_meet_deadline(message.received_at):
                description = f"The message is waiting. Is the {next_service} running?"
                return self._build_message_cause(
                    CauseCode.WAITING, message.id, message.received_at, description
                )
        return None

    def _check_failed_messages(self) -> OverdueCause | None:
        for message in self._iter_unprocessed_messages():
            if (
                message.failed
                and not match_for_loading(
                    self._feed_name, self._feed, message, message.received_at
                ).failed_rule
                and self._can_meet_deadline(message.received_at)
            ):
                description = sanitize_text(message.problem or "")
                return self._build_message_cause(
                    CauseCode.UNREADABLE, message.id, message.received_at, description
                )
        return None

    def _check_collector_backlog(self) -> OverdueCause | None:
        started_at = self._service_started_at
        if started_at is None:
            return None
        is_starting = started_at > self._transaction.now - STARTUP_GRACE
        is_after_downtime = is_starting and self._deadline <= started_at
        for name in self._feed.inbox:
            checkpoint = self._inbox_health.checkpoints.get(name)
            incident = self._inbox_health.incidents.get(name)
            is_paused = incident is not None and incident.cause == CauseCode.INBOX_PAUSED
            if checkpoint is None or checkpoint.failure or is_paused:
                continue
            is_behind = checkpoint.caught_up_at is None or checkpoint.caught_up_at < self._deadline
            is_polled = incident is None and checkpoint.last_attempt_at is not None
            has_backlog = is_polled and (is_behind or checkpoint.backlog > 0)
            if has_backlog or (is_after_downtime and is_behind):
                detail = f"Inbox {name} has not been read to its end. Is the collector running?"
                return OverdueCause(CauseCode.WAITING, detail, f"inboxes/{name}")
        return None

    def _check_inbox_incidents(self) -> OverdueCause | None:
        for name in self._feed.inbox:
            if incident := self._inbox_health.incidents.get(name):
                return OverdueCause(incident.cause, incident.detail, f"inboxes/{name}", incident)
        return None

    def _check_near_misses(self) -> OverdueCause | None:
        near_misses = self._activity.near_misses_by_feed.get(self._feed_name, [])
        # Prefer a message that no feed matched.
        for miss in sorted(near_misses, key=lambda miss: bool(miss.matched_feeds)):
            is_unmatched = self._feed_name not in miss.matched_feeds
            if is_unmatched and self._can_meet_deadline(miss.received_at):
                description = f"The message did not match the feed's {miss.rule} rule."
                if miss.matched_feeds:
                    description += f" The message went to: {format_name_list(miss.matched_feeds)}."
                return self._build_message_cause(
                    CauseCode.UNMATCHED, miss.message_id, miss.received_at, description
                )
        return None

    def _check_earlier_messages(self) -> OverdueCause | None:
        """Check the messages that were routed before the feed was created or last edited."""
        unmatched_cause = None
        for message in self._iter_earlier_messages():
            failed_rule = match_for_loading(
                self._feed_name, self._feed, message, message.received_at
            ).failed_rule
            if failed_rule is None:
                description = (
                    "The message predates the feed's definition. "
                    f"Run `mailtable replay --feed {self._feed_name}` to load it."
                )
                return self._build_message_cause(
                    CauseCode.NOT_REPLAYED, message.id, message.received_at, description
                )
            if (
                unmatched_cause is None
                and not message.matched_feeds
                and self._can_meet_deadline(message.received_at)
            ):
                description = f"The message does not match the feed's {failed_rule} rule."
                unmatched_cause = self._build_message_cause(
                    CauseCode.UNMATCHED, message.id, message.received_at, description
                )
        return unmatched_cause

    def _iter_earlier_messages(self) -> Iterator[RoutedMessage]:
        feed, last_arrival = self._feed, self._last_arrival
        updated_at = self._transaction.catalog.get_entry("feeds", self._feed_name).updated_at
        for inbox_name in feed.inbox:
            for sender, messages in self._activity.get_routed_messages(inbox_name).items():
                is_outdated = last_arrival and messages[0].received_at < last_arrival
                if is_outdated or not feed.matches_sender(sender):
                    continue
                for message in messages:
                    if (
                        message.collected_at < updated_at
                        and self._feed_name not in message.matched_feeds
                        and feed.accepts_received_at(message.received_at)
                        and (last_arrival is None or self._can_meet_deadline(message.received_at))
                    ):
                        yield message

    def _can_meet_deadline(self, received_at: datetime) -> bool:
        """Return whether mail from `received_at` counts for the deadline or a later one."""
        if schedule := self._feed.schedule:
            due_at = schedule.match_due_time(received_at, self._feed.grace)
            return due_at is not None and due_at + self._feed.grace >= self._deadline
        return self._last_arrival is None or received_at >= self._last_arrival

    def _build_message_cause(
        self, code: CauseCode, message_id: str, received_at: datetime, description: str
    ) -> OverdueCause:
        detail = f"{self._describe_arrival(message_id, received_at)} {description}"
        return OverdueCause(code, detail, f"messages/{message_id}")

    def _describe_arrival(self, message_id: str, received_at: datetime) -> str:
        headers = read_redacted_headers(self._transaction.db, message_id)
        summary = format_mail_summary(*headers) if headers else "Mail"
        return f"{summary} arrived {format_timestamp(received_at, self._feed)}."
