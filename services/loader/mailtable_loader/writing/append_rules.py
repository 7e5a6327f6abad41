"""Decides whether a file is appended, given the loaded files that it may repeat."""

from collections.abc import Sequence

from mailtable_core.statuses import DeliveryStatus, ReasonCode
from mailtable_loader.models import (
    DeliveryOutcome,
    ParsedDelivery,
    build_held_outcome,
    build_unloaded_outcome,
)
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_loader.writing.ledger import LedgerEntry, LedgerStatus
from mailtable_loader.writing.ledger_snapshot import LedgerSnapshot
from mailtable_loader.writing.planned_write import SUPERSEDED_OUTCOME, PlannedWrite
from mailtable_loader.writing.repeated_rows import MIN_REPEATED_SHARE
from mailtable_tables.errors import InvalidFileError

# A user who released a file past one of these checks has decided to keep both sets of rows.
_KEEP_BOTH_CODES = (ReasonCode.REPEATED_FILE, ReasonCode.REPEATED_ROWS, ReasonCode.SAME_REPORT_DATE)


def plan_append(
    snapshot: LedgerSnapshot, files: list[ParsedDelivery]
) -> PlannedWrite | DeliveryOutcome:
    """`files` has one element, because each appended file is its own atomic unit."""
    [file] = files
    plan, delivery, keys = snapshot.plan, file.delivery, snapshot.keys[file]
    same_period_entries = [
        entry
        for entry in snapshot.find_by_key(keys.period)
        if entry.status == LedgerStatus.LOADED
        and entry.row_count
        and entry.message_key != keys.message
    ]
    repeated_entries, repeated_share = _find_repeated_entries(snapshot, file)
    if delivery.is_waived("replace_earlier") and plan.has_delivery_id_column:
        replaced_entries = same_period_entries or repeated_entries
        if any(entry.arrival_key > delivery.arrival_key for entry in replaced_entries):
            return SUPERSEDED_OUTCOME
        return PlannedWrite(files, replaced_entries=replaced_entries)
    if (
        same_period_entries
        and file.report.row_count
        and not delivery.is_waived(ReasonCode.SAME_REPORT_DATE)
    ):
        alternative = (
            "replace the earlier"
            if plan.has_delivery_id_column
            else "add _delivery_id to the table"
        )
        return build_unloaded_outcome(
            DeliveryStatus.HELD,
            ReasonCode.SAME_REPORT_DATE,
            f"Delivery {same_period_entries[0].delivery_id[:8]} has the same report date. "
            f"Release this delivery to load both, or {alternative}.",
        )
    if repeated_entries and not any(map(delivery.is_waived, _KEEP_BOTH_CODES)):
        snapshot.prior.files_held_as_repeated.add(delivery.key)
        return build_held_outcome(
            _build_repeated_rows_error(plan, repeated_entries, repeated_share)
        )
    return PlannedWrite(files)


def _find_repeated_entries(
    snapshot: LedgerSnapshot, file: ParsedDelivery
) -> tuple[list[LedgerEntry], float]:
    """Return the entries whose rows `file` repeats, and the repeated share of its rows."""
    key, sketches = file.delivery.key, snapshot.prior.sketches
    overlaps = sketches.find_overlaps(key)
    if any(column.source_field == "filename" for column in snapshot.plan.feed.metadata.values()):
        # Under another name, a later mail can be a correction. A file of the same mail cannot.
        overlaps = [overlap for overlap in overlaps if overlap.other.fingerprint != key.fingerprint]
    entries_by_overlap = {
        overlap: entries
        for overlap in overlaps
        if (entries := snapshot.list_loaded_entries(overlap.other))
    }
    if not entries_by_overlap:
        return [], 0
    # Held files count too. Otherwise a rolling window would load once it had moved half its
    # length past the last loaded file, and duplicate the other half.
    counted_overlaps = [
        overlap
        for overlap in overlaps
        if overlap in entries_by_overlap or overlap.other in snapshot.prior.files_held_as_repeated
    ]
    share = sketches.estimate_repeated_share(key, counted_overlaps)
    if share < MIN_REPEATED_SHARE:
        return [], 0
    main_overlaps = [
        overlap for overlap in entries_by_overlap if sketches.is_mostly_repeated(key, overlap)
    ]
    if not main_overlaps:
        main_overlaps = [max(entries_by_overlap, key=lambda overlap: len(overlap.hashes))]
    return [entry for overlap in main_overlaps for entry in entries_by_overlap[overlap]], share


def _build_repeated_rows_error(
    plan: LoadPlan, entries: Sequence[LedgerEntry], share: float
) -> InvalidFileError:
    delivery_ids = list(dict.fromkeys(entry.delivery_id[:8] for entry in entries))
    earlier_deliveries = (
        f"{'delivery' if len(delivery_ids) == 1 else 'deliveries'} {', '.join(delivery_ids)}"
    )
    actions = "Release the delivery to keep both"
    if plan.has_delivery_id_column:
        actions += f", or replace the earlier to delete all rows of {earlier_deliveries}"
    date_columns = [column.name for column in plan.columns if column.type == "date"]
    if date_columns:
        mode = f"`mode: replace_period` with `period: {date_columns[0]}`"
    else:
        mode = "`mode: upsert` with a `key`, or `mode: replace` for complete snapshots"
    return InvalidFileError(
        ReasonCode.REPEATED_ROWS,
        f"About {share:.0%} of the file's rows repeat those of recent deliveries, such as "
        f"{delivery_ids[0]}, so appending would double them. {actions}. If the files always "
        f"overlap, use {mode}. If equal rows are separate records, add a metadata column that "
        "distinguishes them, such as a regex group of the file name, or set `load_repeats: true`.",
    )
