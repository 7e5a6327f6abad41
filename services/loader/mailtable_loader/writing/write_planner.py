"""Decides each file's outcome from its report and the ledger snapshot. Performs no I/O."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, groupby

from mailtable_core.statuses import DeliveryStatus, ReasonCode
from mailtable_loader.models import (
    NOT_A_TABLE,
    DeliveryOutcome,
    ParsedDelivery,
    build_held_outcome,
    build_unloaded_outcome,
)
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_loader.repositories.prior_deliveries import RecentFile
from mailtable_loader.repositories.sender_authentication import check_authentication
from mailtable_loader.writing.append_rules import plan_append
from mailtable_loader.writing.delivery_checks import check_message_complete, iter_failed_checks
from mailtable_loader.writing.ledger import LedgerEntry, LedgerStatus
from mailtable_loader.writing.ledger_snapshot import LedgerSnapshot
from mailtable_loader.writing.overwrite_rules import plan_overwrite
from mailtable_loader.writing.planned_write import PlannedWrite
from mailtable_tables.errors import InvalidFileError, NotTabularError

_ATOMIC_UNIT_RULE = "The files of one message replace rows together"
_HELD_TOGETHER = build_unloaded_outcome(
    DeliveryStatus.HELD,
    ReasonCode.HELD_TOGETHER,
    f"{_ATOMIC_UNIT_RULE}, and another of them is held.",
)
_ALREADY_REPLACED = build_unloaded_outcome(
    DeliveryStatus.HELD,
    ReasonCode.ALREADY_REPLACED,
    f"{_ATOMIC_UNIT_RULE}, and another of them is already loaded. To load them all, run "
    "`mailtable reload` with the loaded delivery's id.",
)


def group_atomic_units(
    plan: LoadPlan, files: Sequence[ParsedDelivery]
) -> list[list[ParsedDelivery]]:
    """Split files into those that succeed or fail together."""
    if not plan.feed.is_replacing:
        return [[file] for file in files]
    return [list(unit) for _, unit in groupby(files, lambda file: file.delivery.message_id)]


def count_rows_by_delivery(entries: Sequence[LedgerEntry]) -> Counter[str]:
    row_counts: Counter[str] = Counter()
    for entry in entries:
        row_counts[entry.delivery_id] += entry.row_count
    return row_counts


class WritePlanner:
    def __init__(self, snapshot: LedgerSnapshot) -> None:
        self.outcomes: dict[ParsedDelivery, DeliveryOutcome] = {}
        self.recent_files = list(snapshot.prior.recent_files)
        self._snapshot = snapshot
        self._prior = snapshot.prior
        self._plan = snapshot.plan
        self._feed = snapshot.plan.feed

    def plan_writes(self, files: Sequence[ParsedDelivery]) -> Iterator[list[PlannedWrite]]:
        """Yield the writes of each unit, and record every other outcome.

        Call `record_loaded` or `hold_writes` before taking the next unit.
        """
        for unit in group_atomic_units(self._plan, files):
            files_by_content_key: dict[str | None, ParsedDelivery] = {}
            for file in unit:
                if outcome := self._check_ledger(file) or self._check_sender_and_content(file):
                    self.outcomes[file] = outcome
                content_key = self._snapshot.keys[file].content
                first_copy = files_by_content_key.setdefault(content_key, file)
                if (
                    first_copy is not file
                    and not outcome
                    and self._is_duplicate_check_enabled(file)
                ):
                    self.outcomes[file] = _build_duplicate_outcome(first_copy.delivery.id)
            if pending_files := [file for file in unit if file not in self.outcomes]:
                self._check_unit(unit, pending_files)
            if pending_files := [file for file in unit if file not in self.outcomes]:
                yield list(self._plan_by_period(pending_files))

    def record_loaded(
        self, file: ParsedDelivery, row_count: int, write: PlannedWrite
    ) -> list[LedgerEntry]:
        self.outcomes[file] = DeliveryOutcome(
            DeliveryStatus.LOADED,
            row_count,
            replaced_row_counts=count_rows_by_delivery(write.replaced_entries),
        )
        self.recent_files.append(
            RecentFile(
                file.report.row_count, file.report.has_final_terminator, file.report.is_reconciled
            )
        )
        self._snapshot.supersede_entries(write.replaced_entries, file.delivery.id)
        return self._snapshot.record_loaded(file, row_count)

    def hold_writes(
        self, writes: Sequence[PlannedWrite], failed_write: PlannedWrite, reason: InvalidFileError
    ) -> None:
        """Hold the files of `writes`, which are one unit, because of `failed_write`."""
        self.outcomes |= {file: _HELD_TOGETHER for write in writes for file in write.files}
        self.outcomes[failed_write.files[0]] = build_held_outcome(reason)

    def _check_ledger(self, file: ParsedDelivery) -> DeliveryOutcome | None:
        """Return the outcome if the ledger has `file`. This overrides any parse error."""
        delivery, snapshot = file.delivery, self._snapshot
        message_entries = snapshot.find_by_key(snapshot.keys[file].message)
        entries = [entry for entry in message_entries if entry.part == delivery.part]
        if own_entries := [entry for entry in entries if entry.delivery_id == delivery.id]:
            replaced_entries = snapshot.list_entries_replaced_by(delivery.id)
            return DeliveryOutcome(
                status=own_entries[0].status,
                row_count=sum(entry.row_count for entry in own_entries),
                replaced_row_counts=count_rows_by_delivery(replaced_entries),
            )
        source_tables = file.report.row_counts_by_table
        other_entries = [entry for entry in entries if entry.piece in source_tables]
        if not other_entries:
            return None
        other_id = other_entries[0].delivery_id[:8]
        if any(entry.status == LedgerStatus.WITHDRAWN for entry in other_entries):
            message = f"This file was withdrawn as delivery {other_id}."
            return build_unloaded_outcome(DeliveryStatus.WITHDRAWN, ReasonCode.WITHDRAWN, message)
        if len(other_entries) < len(source_tables):
            message = (
                f"Some of the file's sheets were loaded as delivery {other_id}. "
                "Exclude them with the feed's `sheet`."
            )
            return build_unloaded_outcome(DeliveryStatus.HELD, ReasonCode.PARTLY_LOADED, message)
        message = f"This message was already loaded as delivery {other_id}."
        return build_unloaded_outcome(DeliveryStatus.DUPLICATE, ReasonCode.SAME_MAIL, message)

    def _check_sender_and_content(self, file: ParsedDelivery) -> DeliveryOutcome | None:
        if isinstance(error := file.report.error, NotTabularError):
            return DeliveryOutcome(NOT_A_TABLE, reason=error)
        error = (
            check_authentication(self._feed, file.delivery)
            or error
            or check_message_complete(file.delivery)
        )
        return build_held_outcome(error) if error else None

    def _is_duplicate_check_enabled(self, file: ParsedDelivery) -> bool:
        is_released = file.delivery.is_waived(ReasonCode.REPEATED_FILE)
        return file.report.row_count > 0 and not (self._feed.load_repeats or is_released)

    def _check_unit(self, unit: list[ParsedDelivery], pending_files: list[ParsedDelivery]) -> None:
        for file in pending_files:
            errors = chain(
                self._check_shared_table(),
                iter_failed_checks(self._feed, file.report, self.recent_files),
            )
            for error in errors:
                if not file.delivery.is_waived(error.code):
                    self.outcomes[file] = build_held_outcome(error)
                    break
        if self._feed.mode == "append":
            self._check_repeated_file(pending_files[0])
        elif self._feed.is_replacing:
            self._check_replacement(unit, pending_files)

    def _check_repeated_file(self, file: ParsedDelivery) -> None:
        entries = [
            entry
            for entry in self._snapshot.find_by_key(self._snapshot.keys[file].content)
            if entry.piece in file.report.row_counts_by_table
        ]
        if entries and self._is_duplicate_check_enabled(file):
            entry = min(entries, key=lambda entry: entry.status != LedgerStatus.LOADED)
            self.outcomes[file] = _build_duplicate_outcome(entry.delivery_id, entry.status)

    def _check_replacement(
        self, unit: list[ParsedDelivery], pending_files: list[ParsedDelivery]
    ) -> None:
        """Hold all of `pending_files` unless the whole of `unit` can be written."""
        first_file, snapshot = pending_files[0], self._snapshot
        message_entries = snapshot.find_by_key(snapshot.keys[first_file].message)
        if snapshot.list_entries_in_scope(first_file, message_entries):
            self.outcomes |= dict.fromkeys(pending_files, _ALREADY_REPLACED)
            return
        self._hold_empty_replacements(pending_files)
        has_held_file = (
            first_file.delivery.message_id in self._prior.message_ids_with_held_files
            or any(
                file in pending_files or self.outcomes[file].status == DeliveryStatus.HELD
                for file in unit
                if file in self.outcomes
            )
        )
        if has_held_file:
            for file in pending_files:
                self.outcomes.setdefault(file, _HELD_TOGETHER)

    def _check_shared_table(self) -> Iterator[InvalidFileError]:
        if self._snapshot.other_installation_error:
            yield self._snapshot.other_installation_error
        if (other_feed := self._snapshot.last_writer_feed) in self._plan.conflicting_feeds:
            message = (
                f"The file would delete the rows that feed {other_feed} writes through another "
                "destination."
            )
            yield InvalidFileError(
                ReasonCode.SHARED_TABLE, f"{message} Move that feed, or release this file."
            )

    def _hold_empty_replacements(self, files: list[ParsedDelivery]) -> None:
        if self._feed.allow_empty or self._plan.match_columns:
            return
        message = (
            "The file has no rows, so it would only delete the rows that it replaces. "
            "Release the delivery if that is intended."
        )
        for group in self._group_by_period(files):
            if not any(
                file.report.row_count or file.delivery.is_waived(ReasonCode.EMPTY_FILE)
                for file in group
            ):
                self.outcomes.setdefault(
                    group[0], build_held_outcome(InvalidFileError(ReasonCode.EMPTY_FILE, message))
                )

    def _group_by_period(self, files: list[ParsedDelivery]) -> list[list[ParsedDelivery]]:
        groups: dict[str | None, list[ParsedDelivery]] = {}
        for file in files:
            groups.setdefault(self._snapshot.keys[file].period, []).append(file)
        return list(groups.values())

    def _plan_by_period(self, files: list[ParsedDelivery]) -> Iterator[PlannedWrite]:
        plan_write = plan_append if self._feed.mode == "append" else plan_overwrite
        for group in self._group_by_period(files):
            decision = plan_write(self._snapshot, group)
            if isinstance(decision, PlannedWrite):
                yield decision
            else:
                self.outcomes |= dict.fromkeys(group, decision)


def _build_duplicate_outcome(
    delivery_id: str, ledger_status: str = LedgerStatus.LOADED
) -> DeliveryOutcome:
    removal = "" if ledger_status == LedgerStatus.LOADED else ", whose rows were later removed"
    message = (
        f"An identical file was received as delivery {delivery_id[:8]}{removal}. "
        "Release this delivery to load the file again."
    )
    return build_unloaded_outcome(DeliveryStatus.DUPLICATE, ReasonCode.REPEATED_FILE, message)
