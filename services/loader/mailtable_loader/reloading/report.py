"""A reload's result, and its refusal if data would be lost."""

from mailtable_core.errors import PermanentError
from mailtable_core.rpc.reload_jobs import HeldFile, ReloadResult
from mailtable_core.statuses import DeliveryStatus
from mailtable_loader.models import NOT_A_TABLE
from mailtable_loader.reloading.effects import ReplayEffect
from mailtable_loader.reloading.replay import ReplayedFile
from mailtable_loader.reloading.selection import SelectedDelivery

MAX_LISTED_FILES = 20
MAX_LISTED_LOSSES = 5

_PRUNED_PHRASE = "its original mail is no longer stored"
_STATUS_BY_EFFECT = {
    ReplayEffect.REQUEUED: DeliveryStatus.WAITING,
    ReplayEffect.OVERWRITTEN: DeliveryStatus.LOADED,
    ReplayEffect.SUPERSEDED: DeliveryStatus.SUPERSEDED,
}


class ReloadReport:
    def __init__(self, table: str, *, allow_data_loss: bool) -> None:
        self.result = ReloadResult(table)
        self._allow_data_loss = allow_data_loss
        self._losses: list[str] = []
        self._unlisted_loss_count = 0

    def add_loss(self, description: str) -> None:
        if description in self._losses:
            return
        if len(self._losses) < MAX_LISTED_LOSSES:
            self._losses.append(description)
        else:
            self._unlisted_loss_count += 1

    def add_pruned_delivery(self, selected: SelectedDelivery) -> None:
        self.add_loss(f"{_describe_delivery(selected)} is needed, and {_PRUNED_PHRASE}.")

    def add_file(self, replayed: ReplayedFile, effect: ReplayEffect) -> None:
        result, selected, outcome = self.result, replayed.selected, replayed.outcome
        status = _STATUS_BY_EFFECT.get(
            effect, outcome.status.replace(NOT_A_TABLE, DeliveryStatus.HELD)
        )
        if effect is ReplayEffect.LOST:
            result.lost_count += 1
            if selected.is_original_pruned:
                status = DeliveryStatus.WITHDRAWN
                self.add_pruned_delivery(selected)
            else:
                subject = _describe_delivery(selected)
                self.add_loss(f"{subject} was loaded, and would now be held: {outcome.reason}")
        result.status_counts[status] = result.status_counts.get(status, 0) + 1
        result.written_row_count += outcome.row_count or 0
        if status == DeliveryStatus.HELD and len(result.held_files) < MAX_LISTED_FILES:
            delivery, reason = selected.delivery, str(outcome.reason)
            result.held_files.append(HeldFile(delivery.id, delivery.filename, reason))

    def raise_on_data_loss(self, *, is_undo: bool) -> None:
        """Raise PermanentError if there is a loss that the request does not allow."""
        lines = list(self._losses)
        if self._unlisted_loss_count:
            lines.append(f"And {self._unlisted_loss_count:,} more.")
        if self._allow_data_loss:
            self.result.warnings += lines
        elif lines:
            since_hint = "" if is_undo else " To keep older deliveries as they are, pass --since."
            fix = f"Nothing was changed.{since_hint} To accept the loss, pass --allow-data-loss."
            subject = f"The {'undo' if is_undo else 'reload'} would lose data."
            raise PermanentError("\n".join([subject, *lines, fix]))


def _describe_delivery(selected: SelectedDelivery) -> str:
    delivery = selected.delivery
    return f"Delivery {delivery.id[:8]} ({delivery.filename}, {delivery.received_at:%Y-%m-%d})"
