"""Opens and closes inbox incidents. A target gets one notification for all its affected feeds."""

from collections.abc import Mapping
from typing import NamedTuple

from mailtable_contracts import stable_id
from mailtable_core.queries.health.inbox_health import read_checkpoints, read_inbox_problems
from mailtable_core.state.tables.collector import Checkpoint
from mailtable_sla.diagnosis.overdue_cause import CauseCode, InboxIncident
from mailtable_sla.notifications.formatting import format_name_list, sanitize_text
from mailtable_sla.notifications.queue import (
    NotificationDraft,
    NotificationPayload,
    enqueue_notifications,
    group_feeds_by_target,
    is_notification_enabled,
)
from mailtable_sla.repositories import feed_states, inbox_incidents, notifications
from mailtable_sla.repositories.inbox_incidents import InboxIncidentRow
from mailtable_sla.transaction import SlaTransaction

MAX_DETAIL_CHARS = 400

_CAUSE_BY_PROBLEM_CODE = {
    "inbox_disabled": CauseCode.INBOX_PAUSED,
    "ingestion_paused": CauseCode.INBOX_PAUSED,
    "inbox_failing": CauseCode.INBOX_FAILING,
    "inbox_not_polled": CauseCode.INBOX_FAILING,
}


class InboxHealth(NamedTuple):
    """Both mappings are keyed by inbox name."""

    checkpoints: Mapping[str, Checkpoint]
    incidents: Mapping[str, InboxIncident]


def update_inbox_incidents(transaction: SlaTransaction) -> InboxHealth:
    """Synchronize the incidents with the checkpoints, and notify of persistent failures."""
    db, catalog, now = transaction.db, transaction.catalog, transaction.now
    settings = transaction.ctx.settings
    checkpoints = read_checkpoints(db, catalog)
    problems = read_inbox_problems(db, catalog, now, email_enabled=settings.email_enabled)
    stored_rows = inbox_incidents.read_incidents(db)
    incidents = {}
    for name, problem in problems.items():
        row = stored_rows.get(name) or inbox_incidents.create_incident(db, name, now)
        incidents[name] = incident = InboxIncident(
            id=row.id,
            inbox=name,
            since=row.since,
            cause=_CAUSE_BY_PROBLEM_CODE[problem.code],
            detail=sanitize_text(problem.message, MAX_DETAIL_CHARS),
        )
        checkpoint = checkpoints[name]
        is_persistent = checkpoint.paused or checkpoint.failures >= settings.inbox_notice_failures
        if is_persistent and incident.cause == CauseCode.INBOX_FAILING and row.announced_at is None:
            _notify_incident(transaction, incident)
    for name, row in stored_rows.items():
        if name not in problems:
            _close_incident(transaction, row)
    return InboxHealth(checkpoints, incidents)


def _notify_incident(transaction: SlaTransaction, incident: InboxIncident) -> None:
    snoozes = feed_states.read_active_snoozes(transaction.db, transaction.now)
    affected_feeds = [
        name
        for name, feed in transaction.catalog.feeds.items()
        if incident.inbox in feed.inbox
        and is_notification_enabled(transaction, name, snoozes.get(name))
    ]
    for target_hash, feeds in group_feeds_by_target(transaction, affected_feeds).items():
        payload = NotificationPayload(
            id=incident.build_notification_id(target_hash),
            type="inbox-failing",
            timestamp=transaction.now,
            feed=feeds[0],
            feeds=feeds,
            inbox=incident.inbox,
            cause=incident.cause,
            title=f"Inbox {incident.inbox} keeps failing",
            lines=[incident.detail, f"No mail is collected for: {format_name_list(feeds)}."],
            url=transaction.build_console_url(f"inboxes/{incident.inbox}"),
        )
        enqueue_notifications(transaction, [NotificationDraft(payload, incident.id)])
    inbox_incidents.mark_announced(transaction.db, incident.id, transaction.now)


def _close_incident(transaction: SlaTransaction, incident: InboxIncidentRow) -> None:
    db = transaction.db
    inbox_incidents.delete_incident(db, incident.id)
    # A feed that is still overdue now needs a reminder with its own cause.
    feed_states.schedule_overdue_checks(db, transaction.now)
    if incident.inbox not in transaction.catalog.inboxes:
        return
    for notification in notifications.list_thread_notifications(db, incident.id):
        payload = NotificationPayload(
            id=stable_id(incident.id, notification.target_hash, "recovered"),
            type="inbox-recovered",
            timestamp=transaction.now,
            feed=notification.feed,
            feeds=notification.notice["feeds"],
            inbox=incident.inbox,
            title=f"Inbox {incident.inbox} works again",
            lines=["Mail is being collected. A feed that stays overdue gets its own reminder."],
            url=transaction.build_console_url(f"inboxes/{incident.inbox}"),
        )
        draft = NotificationDraft(payload, incident.id, notification.role)
        enqueue_notifications(transaction, [draft])
