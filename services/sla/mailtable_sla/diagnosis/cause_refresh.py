"""Keeps the cause of an open breach current between the checks of its deadline."""

from collections.abc import Collection
from datetime import datetime, timedelta

from mailtable_core.queries.sla.feed_activity import sample_active_overdue_feeds
from mailtable_sla.alerts.inbox_incidents import update_inbox_incidents
from mailtable_sla.diagnosis.feed_activity import FeedActivity
from mailtable_sla.diagnosis.overdue_cause import CauseCode
from mailtable_sla.diagnosis.overdue_diagnosis import OverdueDiagnosis
from mailtable_sla.repositories.breaches import read_open_breaches, store_breaches
from mailtable_sla.repositories.feed_states import FEED_BATCH_SIZE, read_feed_states
from mailtable_sla.transaction import SlaTransaction

# `routed_at` is set before its transaction commits, so consecutive scans overlap by this much.
SCAN_OVERLAP = timedelta(minutes=1)


def refresh_causes(transaction: SlaTransaction, feed_names: Collection[str]) -> None:
    """Recompute the cause of each open breach of `feed_names`. No reminder is sent."""
    db = transaction.db
    breach_by_feed = read_open_breaches(db, feed_names)
    if not breach_by_feed:
        return
    inbox_health = update_inbox_incidents(transaction)
    activity = FeedActivity(db, list(breach_by_feed))
    for state in read_feed_states(db, breach_by_feed):
        is_defined = state.feed in transaction.catalog.feeds
        if is_defined and state.deadline and state.deadline < transaction.now:
            cause = OverdueDiagnosis(
                transaction, activity, inbox_health, state, deadline=state.deadline
            ).find_cause()
            breach = breach_by_feed[state.feed]
            breach.cause, breach.detail = cause.code, cause.detail
            breach.console_path = cause.console_path
    store_breaches(db, breach_by_feed.values())


def refresh_stale_causes(transaction: SlaTransaction, scanned_at: datetime) -> None:
    """Refresh the causes that change without an event: waiting deliveries and near misses."""
    feed_names = sample_active_overdue_feeds(
        transaction.db,
        routed_since=scanned_at - SCAN_OVERLAP,
        causes=(CauseCode.WAITING, CauseCode.DESTINATION_DOWN),
        limit=FEED_BATCH_SIZE,
    )
    refresh_causes(transaction, feed_names)
