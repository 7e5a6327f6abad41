"""Maps a replayed file's outcome to its effect on the delivery. Performs no I/O."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from mailtable_core.statuses import DeliveryStatus, ReasonCode
from mailtable_loader.models import NOT_A_TABLE
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_loader.reloading.replay import ReplayedFile
from mailtable_loader.reloading.selection import ReplayRole
from mailtable_loader.writing.load_order import LoadOrder


class ReplayEffect(Enum):
    UNCHANGED = auto()  # The delivery's row in state is not updated.
    UPDATED = auto()  # The new outcome is stored, and its event is emitted.
    REQUEUED = auto()  # The file has new columns, which only the table worker can add.
    OVERWRITTEN = auto()  # Newer deliveries overwrote its rows. The status stays `loaded`.
    SUPERSEDED = auto()  # As OVERWRITTEN, but without a reusable ledger entry.
    LOST = auto()  # The file was loaded and now fails to load, so its rows are lost.


@dataclass(frozen=True)
class EffectClassifier:
    plans: Mapping[str, LoadPlan]
    newest_order_by_feed: Mapping[str, LoadOrder]
    # Whether a delivery without rows in the table must have been overwritten by a newer one.
    is_table_consistent: bool

    def classify_file(self, replayed: ReplayedFile) -> ReplayEffect:
        selected, outcome = replayed.selected, replayed.outcome
        plan = self.plans[selected.delivery.feed]
        if selected.status != DeliveryStatus.LOADED:
            return _classify_retried_file(replayed, plan)
        is_same_load = not selected.has_other_target and selected.delivery.mode == plan.feed.mode
        if outcome.status == DeliveryStatus.LOADED:
            is_only_restored = selected.role is ReplayRole.RESTORE and plan.feed.mode != "replace"
            is_unchanged = (
                is_only_restored and is_same_load and outcome.row_count == selected.row_count
            )
            return ReplayEffect.UNCHANGED if is_unchanged else ReplayEffect.UPDATED
        if outcome.status == DeliveryStatus.DUPLICATE:
            return ReplayEffect.UPDATED
        if outcome.status == DeliveryStatus.SUPERSEDED and selected.table_row_count:
            return ReplayEffect.UPDATED
        if outcome.status != DeliveryStatus.SUPERSEDED and self._are_rows_needed(replayed, plan):
            return ReplayEffect.LOST
        can_stay_loaded = is_same_load and selected.has_ledger_entries
        return ReplayEffect.OVERWRITTEN if can_stay_loaded else ReplayEffect.SUPERSEDED

    def _are_rows_needed(self, replayed: ReplayedFile, plan: LoadPlan) -> bool:
        selected, feed = replayed.selected, plan.feed
        newest = self.newest_order_by_feed.get(selected.delivery.feed)
        if feed.mode == "replace" and newest and newest.is_after(replayed.load_order):
            return False
        if not selected.row_count:
            # An empty file deletes the rows that it replaces.
            return feed.is_replacing and not plan.match_columns
        return (
            feed.mode == "append" or bool(selected.table_row_count) or not self.is_table_consistent
        )


def _classify_retried_file(replayed: ReplayedFile, plan: LoadPlan) -> ReplayEffect:
    selected, outcome = replayed.selected, replayed.outcome
    reason = outcome.reason
    if outcome.status == NOT_A_TABLE and selected.reason_code == ReasonCode.NO_FILE:
        return ReplayEffect.UNCHANGED
    if reason and reason.code == ReasonCode.NEW_COLUMN and plan.feed.on_new_column == "add":
        return ReplayEffect.REQUEUED
    is_same_reason = (
        outcome.status != DeliveryStatus.HELD or (reason and reason.message) == selected.reason
    )
    if outcome.status == selected.status and is_same_reason and not selected.has_other_target:
        return ReplayEffect.UNCHANGED
    return ReplayEffect.UPDATED
