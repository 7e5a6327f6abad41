"""Runs one sample through a feed's matching and the loader's pipeline."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field

from mailtable.feed_tests.loaded_rows import LoadedChunk, LoadedRows
from mailtable.feed_tests.sample_mail import route_sample
from mailtable.feed_tests.suite import OfflineFeed
from mailtable_core.definitions.feed.sample_tests import UNMATCHED_REASON, SampleTest
from mailtable_core.rpc.feed_impact import TrialOutcome
from mailtable_core.settings import Settings
from mailtable_core.statuses import ReasonCode
from mailtable_core.text import format_count
from mailtable_loader.models import ParsedDelivery
from mailtable_loader.parsing.spool import RowSpool
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_loader.trials.local_files import parse_local_files
from mailtable_loader.trials.outcomes import decide_outcomes
from mailtable_loader.trials.plan import build_trial_plan
from mailtable_loader.trials.rows import TrialRows
from mailtable_tables.sandbox.pool import Sandbox

# These metadata fields differ between runs or installations.
_VOLATILE_FIELDS = frozenset({"message_id", "delivery_id", "loaded_at"})
# The rows of a sample are held in memory, at about 100 bytes for each cell.
MAX_SAMPLE_CELLS = 10_000_000


@dataclass(frozen=True)
class SampleOutcome:
    # Each reason code for which the sample, or one of its files, does not load, with its message.
    reasons: list[tuple[str, str]]
    row_count: int = 0
    rows: LoadedRows | None = None  # None with a reason, or above MAX_SAMPLE_CELLS.
    rejected_row_count: int = 0
    hints: list[str] = field(default_factory=list)  # Differences from production.

    def describe_rows(self) -> str:
        text = format_count(self.row_count, "row")
        return f"{text}, {self.rejected_row_count:,} rejected" if self.rejected_row_count else text


async def run_sample_trial(
    sandbox: Sandbox, settings: Settings, offline: OfflineFeed, test: SampleTest
) -> SampleOutcome:
    """Raise PermanentError if the sample cannot be read."""
    sample = route_sample(offline, test, settings)
    if sample.failed_rules:
        message = " ".join(
            f"The feed's {rule.rule} rule expects {rule.expected}; the sample has {rule.seen!r}."
            for rule in sample.failed_rules
        )
        return SampleOutcome([(UNMATCHED_REASON, message)])
    plan = build_trial_plan(offline.feed)
    secrets, hints = offline.resolve_secrets(settings)
    with closing(RowSpool()) as spool:
        files = await parse_local_files(sandbox, plan, secrets, sample.payloads, spool)
        auto_reply_ids = {file.delivery.message_id for file in files if sample.is_auto_reply}
        outcomes = decide_outcomes(plan, files, auto_reply_ids)
        if reasons := list(_iter_reasons(outcomes)):
            if not test.is_message and any(code == ReasonCode.BAD_METADATA for code, _ in reasons):
                hints.append("A test can set the subject and the filename of its sample's mail.")
            return SampleOutcome(reasons, hints=hints)
        loaded_files = [file for file in files if outcomes[file].status == "loaded"]
        row_count = sum(file.report.row_count for file in loaded_files)
        rows = None
        if row_count * len(plan.column_names) <= MAX_SAMPLE_CELLS:
            rows = _read_rows(plan, loaded_files, spool, sample.unknown_fields)
    rejected_row_count = sum(file.report.rejected_row_count for file in loaded_files)
    return SampleOutcome([], row_count, rows, rejected_row_count, hints)


def _iter_reasons(outcomes: dict[ParsedDelivery, TrialOutcome]) -> Iterator[tuple[str, str]]:
    is_ignored = all(outcome.status == "ignored" for outcome in outcomes.values())
    for file, outcome in outcomes.items():
        prefix = f"{file.delivery.filename}: " if len(outcomes) > 1 else ""
        if outcome.status in ("held", "unread"):
            yield str(outcome.reason_code), f"{prefix}{outcome.reason}"
        elif is_ignored:  # An automatic reply, or an archive that has only other feeds' files.
            yield UNMATCHED_REASON, f"{prefix}{outcome.reason}"


def _read_rows(
    plan: LoadPlan, files: list[ParsedDelivery], spool: RowSpool, unknown_fields: frozenset[str]
) -> LoadedRows:
    metadata, omitted_fields = plan.feed.metadata, _VOLATILE_FIELDS | unknown_fields
    column_types: dict[str, str] = {column.name: column.type for column in plan.columns}
    column_types |= {
        name: source.column_type
        for name, source in metadata.items()
        if source.source_field not in omitted_fields
    }
    chunks = []
    for file in files:
        rows = TrialRows.from_spool(plan, file, spool)
        for table_name in rows.chunks_by_table:
            source = " ".join(filter(None, (file.delivery.filename, table_name))) or "message"
            chunks += [LoadedChunk(source, *arrays) for arrays in rows.iter_arrays(table_name)]
    return LoadedRows(column_types, frozenset(metadata), chunks)
