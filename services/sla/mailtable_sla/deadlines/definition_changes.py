"""Applies created, edited and deleted feed definitions to the stored deadlines."""

from mailtable_core.definitions.catalog import Catalog
from mailtable_core.queries.feed_status import get_definition_version
from mailtable_sla.repositories import notifications
from mailtable_sla.repositories.feed_states import (
    FeedSlaState,
    read_definition_versions,
    schedule_checks,
)
from mailtable_sla.transaction import SlaTransaction


def schedule_changed_feeds(transaction: SlaTransaction) -> None:
    """Schedule an immediate check of every feed that was created, edited or deleted."""
    db, catalog = transaction.db, transaction.catalog
    stored_versions = read_definition_versions(db)
    current_versions = {
        name: get_definition_version(catalog.get_entry("feeds", name)) for name in catalog.feeds
    }
    changed_feeds = [
        name
        for name in stored_versions | current_versions
        if stored_versions.get(name) != current_versions.get(name)
    ]
    if changed_feeds:
        schedule_checks(db, changed_feeds, transaction.now)
        # An edit may have corrected the notification target.
        edited_feeds = [name for name in changed_feeds if name in stored_versions]
        notifications.clear_backoff(db, edited_feeds, transaction.now)


def apply_definition(catalog: Catalog, state: FeedSlaState) -> None:
    """Recompute `state.deadline` if it is from another version of the feed's definition."""
    entry = catalog.entries.get(("feeds", state.feed))
    if entry is None:
        state.definition_version = state.deadline = None
    elif state.definition_version != (version := get_definition_version(entry)):
        feed = catalog.feeds[state.feed]
        deadline = feed.compute_deadline(entry.created_at, state.last_received_at)
        deadline = deadline if feed.active else None
        if state.definition_version and deadline != state.deadline:
            # The new schedule does not apply to deadlines before the edit.
            effective_at = entry.updated_at - feed.grace
            state.evaluated_until = max(state.evaluated_until or effective_at, effective_at)
        state.definition_version, state.deadline = version, deadline
