"""Decides which rows an upsert or a replacement may overwrite, given the newer loaded data."""

from datetime import timedelta

from mailtable_core.statuses import DeliveryStatus, ReasonCode
from mailtable_loader.models import (
    DeliveryOutcome,
    ParsedDelivery,
    build_held_outcome,
    build_unloaded_outcome,
)
from mailtable_loader.writing.delivery_checks import check_send_time
from mailtable_loader.writing.ledger import LedgerEntry
from mailtable_loader.writing.ledger_snapshot import LedgerSnapshot
from mailtable_loader.writing.load_order import LoadOrder
from mailtable_loader.writing.planned_write import SUPERSEDED_OUTCOME, PlannedWrite

# A loaded report date that is further ahead of a later mail may have day and month swapped.
MAX_UNDISPUTED_DATE_LEAD = timedelta(days=31)


def plan_overwrite(
    snapshot: LedgerSnapshot, files: list[ParsedDelivery]
) -> PlannedWrite | DeliveryOutcome:
    """`files` belong to one message and have the same period key."""
    plan, first_file = snapshot.plan, files[0]
    period_key = snapshot.keys[first_file].period
    report_date = max(filter(None, (file.report_date for file in files)), default=None)
    load_order = LoadOrder(report_date, first_file.delivery.arrival_key)
    newer_entries = [
        entry
        for entry in snapshot.list_entries_in_scope(first_file)
        if snapshot.get_load_order(entry).is_after(load_order)
        and (period_key is None or entry.period_key in (period_key, None))
    ]
    is_ordered_by_time = not report_date and (not newer_entries or plan.match_columns)
    if is_ordered_by_time and (error := check_send_time(first_file.delivery)):
        return build_held_outcome(error)
    if not newer_entries:
        return PlannedWrite(files)
    if outcome := _check_future_report_dates(snapshot, first_file, newer_entries):
        return outcome
    if not plan.match_columns or any(entry.mode == "replace" for entry in newer_entries):
        return SUPERSEDED_OUTCOME
    if not plan.has_delivery_id_column:
        message = "The table has newer data, and no _delivery_id column to identify those rows."
        return build_unloaded_outcome(DeliveryStatus.SUPERSEDED, ReasonCode.SUPERSEDED, message)
    return PlannedWrite(files, newer_delivery_ids={entry.delivery_id for entry in newer_entries})


def _check_future_report_dates(
    snapshot: LedgerSnapshot, file: ParsedDelivery, newer_entries: list[LedgerEntry]
) -> DeliveryOutcome | None:
    """Hold `file` if an earlier mail would supersede it only by a date far in the future."""
    delivery = file.delivery
    for entry in newer_entries:
        report_date = snapshot.get_load_order(entry).report_date
        is_earlier_mail = entry.arrival_key < delivery.arrival_key
        latest_plausible_date = delivery.received_at + MAX_UNDISPUTED_DATE_LEAD
        if is_earlier_mail and report_date and report_date > latest_plausible_date:
            return build_unloaded_outcome(
                DeliveryStatus.HELD,
                ReasonCode.FUTURE_REPORT_DATE,
                f"Delivery {entry.delivery_id[:8]} would supersede this file, but its report date "
                f"{report_date:%F} is in the future. If that date is wrong, run `mailtable undo "
                f"{entry.delivery_id[:8]}` and retry this delivery. Otherwise dismiss this one.",
            )
    return None
