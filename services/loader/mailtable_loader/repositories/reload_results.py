"""Records a committed reload in the state database, with its events."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, update

from mailtable_core.rpc.reload_jobs import ReloadRequest
from mailtable_core.state.tables.loader import deliveries, table_incidents
from mailtable_core.statuses import DeliveryStatus, ReasonCode
from mailtable_loader.models import (
    NOT_A_TABLE,
    DeliveryOutcome,
    ParsedDelivery,
    TargetTable,
    build_held_outcome,
)
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_loader.reloading.effects import ReplayEffect
from mailtable_loader.reloading.replay import ReplayedFile
from mailtable_loader.repositories.delivery_queue import build_target_filter
from mailtable_loader.repositories.delivery_results import record_outcomes, withdraw_delivery
from mailtable_loader.repositories.requeue import REQUEUE_COLUMN_VALUES
from mailtable_loader.writing.planned_write import SUPERSEDED_OUTCOME

_PRUNED_REASON = "A reload deleted its rows, because its original mail is no longer stored."


def record_replayed_batch(
    db: Connection,
    target: TargetTable,
    plan: LoadPlan,
    target_values: Mapping[str, Any],
    effects: Sequence[tuple[ReplayedFile, ReplayEffect]],
    now: datetime,
) -> None:
    """`target_values` are the columns of `deliveries` that bind a delivery to `target`."""
    outcomes: dict[ParsedDelivery, DeliveryOutcome] = {}
    for replayed, effect in effects:
        if effect in (ReplayEffect.UNCHANGED, ReplayEffect.OVERWRITTEN):
            continue
        selected, file, outcome = replayed.selected, replayed.file, replayed.outcome
        delivery = selected.delivery
        statement = update(deliveries).where(deliveries.c.id == delivery.id).values(target_values)
        if effect is ReplayEffect.SUPERSEDED:
            # No event: a newer delivery had replaced its rows before the reload too.
            reason = {
                "reason": str(SUPERSEDED_OUTCOME.reason),
                "reason_code": DeliveryStatus.SUPERSEDED,
            }
            db.execute(statement.values(status=DeliveryStatus.SUPERSEDED, rows=None, **reason))
            continue
        if selected.status == DeliveryStatus.LOADED and outcome.status != DeliveryStatus.LOADED:
            withdraw_delivery(
                db,
                delivery.id,
                [DeliveryStatus.LOADED],
                selected.table_row_count,
                _PRUNED_REASON,
                now,
            )
            if effect is ReplayEffect.LOST and selected.is_original_pruned:
                continue
            if outcome.status == NOT_A_TABLE and outcome.reason:
                outcome = build_held_outcome(outcome.reason)
        # A held delivery has used neither its loaded nor its withdrawn event id.
        reload_count = delivery.reload_count + (selected.status != DeliveryStatus.HELD)
        db.execute(statement.values(**REQUEUE_COLUMN_VALUES, reload_count=reload_count))
        if effect is not ReplayEffect.REQUEUED:
            file.delivery = replace(delivery, reload_count=reload_count)
            outcomes[file] = outcome
    if outcomes:
        record_outcomes(db, target, plan, outcomes, now)


def record_reload_completion(
    db: Connection,
    request: ReloadRequest,
    target: TargetTable,
    undone_row_count: int,
    now: datetime,
) -> None:
    """Withdraw the undone delivery, or requeue the deliveries held with `reload_required`."""
    if request.undo_id:
        record_undo(db, request.undo_id, undone_row_count, now)
        return
    if not (request.delivery_ids or request.since):
        db.execute(delete(table_incidents).where(table_incidents.c.feed == request.feed))
    is_unblocked = (deliveries.c.status == DeliveryStatus.HELD) & (
        deliveries.c.reason_code == ReasonCode.RELOAD_REQUIRED
    )
    statement = update(deliveries).where(is_unblocked, build_target_filter(deliveries, target))
    db.execute(statement.values(REQUEUE_COLUMN_VALUES))


def record_undo(db: Connection, delivery_id: str, row_count: int, now: datetime) -> None:
    reason = f"Undone. Rows removed: {row_count:,}."
    withdraw_delivery(db, delivery_id, [DeliveryStatus.LOADED], row_count, reason, now)
