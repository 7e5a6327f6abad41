"""Decides the outcomes of a trial's files with the loader's rules."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain, groupby

from mailtable_core.rpc.feed_impact import TrialOutcome, TrialStatus
from mailtable_core.statuses import DeliveryStatus, ReasonCode
from mailtable_loader.models import NOT_A_TABLE, DeliveryOutcome, ParsedDelivery
from mailtable_loader.payloads.missing import (
    build_no_file_outcome,
    is_unmatched_container,
    lacks_body_or_link,
)
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_loader.repositories.prior_deliveries import PriorDeliveries
from mailtable_loader.writing.ledger_snapshot import LedgerSnapshot
from mailtable_loader.writing.repeated_rows import SketchIndex
from mailtable_loader.writing.write_planner import WritePlanner

_TRIAL_STATUSES: Mapping[str, TrialStatus] = {
    DeliveryStatus.LOADED: "loaded",
    DeliveryStatus.HELD: "held",
    NOT_A_TABLE: "ignored",
}
# The file is not available to a trial, which requests no link and fetches no mail.
_UNREAD_CODES = (ReasonCode.NOT_DOWNLOADED, ReasonCode.ORIGINAL_MISSING)


def decide_outcomes(
    plan: LoadPlan, files: Sequence[ParsedDelivery], auto_reply_ids: Collection[str]
) -> dict[ParsedDelivery, TrialOutcome]:
    """Return what loading `files`, in this order, into an empty table would do with each."""
    prior = PriorDeliveries(
        report_dates={file.delivery.key: file.report_date for file in files if file.report_date},
        sketches=SketchIndex({file.delivery.key: file.report.row_sketch for file in files}),
    )
    planner = WritePlanner(LedgerSnapshot(plan, "", files, prior))
    for write in chain.from_iterable(planner.plan_writes(files)):
        for file in write.files:
            planner.record_loaded(file, file.report.row_count, write)
    outcomes = {file: planner.outcomes[file] for file in files}
    for message_id, group in groupby(files, lambda file: file.delivery.message_id):
        message_files = list(group)
        first_file = min(message_files, key=is_unmatched_container)
        outcome = outcomes[first_file]
        if message_id in auto_reply_ids and lacks_body_or_link(first_file, outcome):
            outcomes[first_file] = DeliveryOutcome(NOT_A_TABLE, reason=outcome.reason)
        elif not is_unmatched_container(first_file) and all(
            outcomes[file].status == NOT_A_TABLE for file in message_files
        ):
            outcomes[first_file] = build_no_file_outcome(first_file)
    return {file: _convert_outcome(file, outcome) for file, outcome in outcomes.items()}


def _convert_outcome(file: ParsedDelivery, outcome: DeliveryOutcome) -> TrialOutcome:
    reason = outcome.reason
    if reason is None:
        return TrialOutcome("loaded", outcome.row_count, file.report.rejected_row_count)
    status = _TRIAL_STATUSES.get(outcome.status, "skipped")
    return TrialOutcome(
        "unread" if reason.code in _UNREAD_CODES else status,
        reason_code=str(reason.code),
        reason=reason.message,
    )
