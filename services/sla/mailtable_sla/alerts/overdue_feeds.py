"""Builds and queues the reminders, escalations and recovery notifications of breaches."""

from collections import defaultdict
from typing import Any, Literal

from mailtable_contracts import stable_id
from mailtable_core.definitions.feed.sla_options import TargetRole
from mailtable_sla.diagnosis.overdue_cause import OverdueCause
from mailtable_sla.notifications.formatting import format_name_list, format_timestamp
from mailtable_sla.notifications.queue import (
    NotificationDraft,
    NotificationPayload,
    compute_target_hash,
    enqueue_notifications,
)
from mailtable_sla.repositories.breaches import Breach
from mailtable_sla.repositories.feed_states import FeedSlaState
from mailtable_sla.transaction import SlaTransaction

ReminderStage = Literal["first", "repeat", "escalation"]
_TITLE_BY_STAGE = {
    "first": "is overdue",
    "repeat": "is still overdue",
    "escalation": "needs attention",
}


class OverdueNotifier:
    def __init__(self, transaction: SlaTransaction) -> None:
        self._transaction = transaction
        self._drafts: list[NotificationDraft] = []
        # Reminders that are caused by an inbox incident, by the id of their common notification.
        self._grouped_reminders: defaultdict[
            str, list[tuple[Breach, OverdueCause, ReminderStage]]
        ] = defaultdict(list)

    def add_due_reminders(self, state: FeedSlaState, breach: Breach, cause: OverdueCause) -> None:
        """Add the reminders that are due, and schedule a check for the next one."""
        feed, now = self._transaction.catalog.feeds[breach.feed], self._transaction.now
        if feed.reminder_kind is None:
            return
        if snooze_end := feed.get_snooze_end(state.snoozed_until, now):
            state.schedule_check(snooze_end)
            return
        if breach.reminded_at is None:
            self._add_reminder(breach, cause, "first")
        elif feed.repeat_every and breach.reminded_at + feed.repeat_every <= now:
            self._add_reminder(breach, cause, "repeat")
        if feed.repeat_every:
            repeat_at = (breach.reminded_at or now) + feed.repeat_every
            state.schedule_check(repeat_at if repeat_at > now else now + feed.repeat_every)
        if feed.escalate_after is not None and breach.escalated_at is None:
            escalate_at = breach.deadline + feed.escalate_after
            if escalate_at <= now:
                self._add_reminder(breach, cause, "escalation")
            else:
                state.schedule_check(escalate_at)

    def add_recovery(self, state: FeedSlaState, breach: Breach) -> None:
        """Add a recovery notification for each role that was notified of `breach`."""
        feed = self._transaction.catalog.feeds[breach.feed]
        notified_at: dict[TargetRole, object] = {
            "reminder": breach.reminded_at,
            "escalation": breach.escalated_at,
        }
        lines = [
            "A file that arrived "
            f"{format_timestamp(state.last_received_at or self._transaction.now, feed)} is loaded."
        ]
        if state.deadline:
            lines.append(f"The next deadline is {format_timestamp(state.deadline, feed)}.")
        for role in filter(notified_at.get, notified_at):
            payload = NotificationPayload(
                id=stable_id(breach.id, "recovered", role),
                type="feed-recovered",
                title=f"Feed {breach.feed} has recovered",
                lines=lines,
                url=self._transaction.build_console_url(f"feeds/{breach.feed}"),
                **self._get_breach_fields(breach) | {"last_received_at": state.last_received_at},
            )
            self._drafts.append(NotificationDraft(payload, breach.id, role))

    def enqueue_notifications(self) -> None:
        """Queue everything that was added, in one statement."""
        self._add_grouped_reminders()
        queued_ids = enqueue_notifications(self._transaction, self._drafts)
        for notification_id, group in self._grouped_reminders.items():
            # A breach in a larger group gets its own reminder if it outlasts the incident.
            if notification_id in queued_ids and len(group) == 1:
                [(breach, _, stage)] = group
                self._mark_notified(breach, stage)

    def _add_grouped_reminders(self) -> None:
        """Add one notification for each inbox incident and target."""
        for notification_id, group in self._grouped_reminders.items():
            breach, cause, stage = group[0]
            assert cause.incident
            payload = self._build_overdue_payload(notification_id, breach, cause, stage)
            changes: dict[str, Any] = {"inbox": cause.incident.inbox}
            lines = payload.lines
            if len(group) > 1:
                changes["feeds"] = feeds = sorted(breach.feed for breach, *_ in group)
                changes["title"] = f"{len(feeds)} feeds of inbox {cause.incident.inbox} are overdue"
                lines = [cause.detail, f"Overdue: {format_name_list(feeds)}."]
            changes["lines"] = [*lines, "This covers all feeds of the inbox until it recovers."]
            payload = payload.model_copy(update=changes)
            role = _get_target_role(stage)
            self._drafts.append(NotificationDraft(payload, cause.incident.id, role))

    def _add_reminder(self, breach: Breach, cause: OverdueCause, stage: ReminderStage) -> None:
        transaction, role = self._transaction, _get_target_role(stage)
        if incident := cause.incident:
            repeat_interval = transaction.catalog.feeds[breach.feed].repeat_every
            repeat_index = (
                (transaction.now - incident.since) // repeat_interval
                if repeat_interval and role == "reminder"
                else 0
            )
            notification_id = incident.build_notification_id(
                compute_target_hash(transaction, breach.feed, role), role, repeat_index
            )
            self._grouped_reminders[notification_id].append((breach, cause, stage))
            return
        notification_id = stable_id(breach.id, stage, transaction.now)
        payload = self._build_overdue_payload(notification_id, breach, cause, stage)
        self._drafts.append(NotificationDraft(payload, breach.id, role))
        self._mark_notified(breach, stage)

    def _mark_notified(self, breach: Breach, stage: ReminderStage) -> None:
        if stage == "escalation":
            breach.escalated_at = self._transaction.now
        else:
            breach.reminded_at = self._transaction.now

    def _build_overdue_payload(
        self, notification_id: str, breach: Breach, cause: OverdueCause, stage: ReminderStage
    ) -> NotificationPayload:
        feed = self._transaction.catalog.feeds[breach.feed]
        last_arrival = breach.last_received_at
        missed_text = (
            f" The feed has missed {breach.missed:,} due times." if breach.missed > 1 else ""
        )
        return NotificationPayload(
            id=notification_id,
            type="feed-overdue",
            stage=stage,
            cause=cause.code,
            title=f"Feed {breach.feed} {_TITLE_BY_STAGE[stage]}",
            lines=[
                cause.detail,
                f"The deadline was {format_timestamp(breach.deadline, feed)}.{missed_text}",
                f"The last good file arrived {format_timestamp(last_arrival, feed)}."
                if last_arrival
                else "No file has loaded yet.",
            ],
            url=self._transaction.build_console_url(cause.console_path or f"feeds/{breach.feed}"),
            **self._get_breach_fields(breach),
        )

    def _get_breach_fields(self, breach: Breach) -> dict[str, Any]:
        return {
            "timestamp": self._transaction.now,
            "feed": breach.feed,
            "feeds": [breach.feed],
            "breach_id": breach.id,
            "deadline": breach.deadline,
            "last_received_at": breach.last_received_at,
        }


def _get_target_role(stage: ReminderStage) -> TargetRole:
    return "escalation" if stage == "escalation" else "reminder"
