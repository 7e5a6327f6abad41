"""Compares the trials of two versions of a feed, and summarizes the differences."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from mailtable_core.definitions.field_changes import FieldChange
from mailtable_core.queries.mail.routing_inputs import StoredMatchInput
from mailtable_core.rpc.feed_impact import (
    ColumnChange,
    FeedImpact,
    FileImpact,
    MessageImpact,
    RowChanges,
    TrialOutcome,
)
from mailtable_core.text import format_count
from mailtable_loader.models import ParsedDelivery, TargetTable
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_loader.trials.recent_messages import match_version
from mailtable_loader.trials.rows import TrialRows, compare_rows
from mailtable_loader.trials.stored_mail import StoredMailTrial, normalize_part

# The rows of one file are in memory during their comparison, at about 10 bytes for each cell.
MAX_COMPARED_CELLS = 10_000_000


def build_feed_impact(
    feed_name: str,
    *,
    fields: list[FieldChange],
    messages: Sequence[StoredMatchInput],
    before: StoredMailTrial | None,
    after: StoredMailTrial,
    table_warning: str | None,
) -> FeedImpact:
    """`before` is None for a new feed. `messages` are oldest first."""
    comparison = _TrialComparison(feed_name, before, after)
    impacts = [comparison.compare_message(message) for message in reversed(messages)]
    files = [file for message in impacts for file in message.files]
    statuses = [(_get_status(file.before), _get_status(file.after)) for file in files]
    columns = _compare_columns(before.plan, after.plan) if before else []
    counts = {
        "would start to match": sum(message.match == "starts" for message in impacts),
        "would stop matching": sum(message.match == "stops" for message in impacts),
    }
    held_count = sum(old != "held" and new == "held" for old, new in statuses)
    loaded_count = statuses.count(("held", "loaded"))
    changed_count = sum(file.rows is not None for file in files)
    effects = [
        f"{format_count(count, 'message')} {text}" for text, count in counts.items() if count
    ]
    effects += [
        f"{format_count(count, noun)} {text}"
        for count, noun, text in (
            (held_count, "file", "would be held"),
            (loaded_count, "held file", "would load"),
            (changed_count, "file", "would load different rows"),
            (len(columns), "column", "would change"),
        )
        if count
    ]
    if not effects and (other_count := sum(file.is_changed for file in files)):
        effects.append(f"{format_count(other_count, 'file')} would have another outcome")
    summary = f"Compared on {format_count(len(impacts), 'recent message')}: "
    summary += f"{', '.join(effects) or 'no change'}."
    warnings = [table_warning] if table_warning else []
    warnings += _iter_warnings(feed_name, before, after, files, comparison.uncompared_count)
    return FeedImpact(
        feed=feed_name,
        fields=fields,
        columns=columns,
        messages=impacts,
        started_message_count=counts["would start to match"],
        stopped_message_count=counts["would stop matching"],
        newly_held_file_count=held_count,
        newly_loaded_file_count=loaded_count,
        changed_file_count=changed_count,
        summary=summary if impacts else "No recent message matches the feed.",
        warnings=warnings,
    )


class _TrialComparison:
    def __init__(
        self, feed_name: str, before: StoredMailTrial | None, after: StoredMailTrial
    ) -> None:
        self._feed_name = feed_name
        self.uncompared_count = 0
        self._before, self._after = before, after
        self._old_files, self._new_files = _index_files(before), _index_files(after)
        old_types = _get_column_types(before.plan) if before else {}
        metadata = after.plan.feed.metadata
        self._column_names = [
            name
            for name in _get_column_types(after.plan)
            if name in old_types
            and not (name in metadata and metadata[name].source_field == "loaded_at")
        ]

    def compare_message(self, message: StoredMatchInput) -> MessageImpact:
        old_feed = self._before.plan.feed if self._before else None
        old_rule = match_version(self._feed_name, old_feed, message).failed_rule
        new_rule = match_version(self._feed_name, self._after.plan.feed, message).failed_rule
        match: Literal["starts", "stops", "unchanged"] = "unchanged"
        if bool(old_rule) != bool(new_rule):
            match = "stops" if new_rule else "starts"
        old_files, new_files = self._old_files[message.id], self._new_files[message.id]
        files = [
            self._compare_file(old_files.get(part), new_files.get(part))
            for part in sorted(old_files | new_files)
        ]
        return MessageImpact(
            message_id=message.id,
            received_at=message.received_at,
            sender=message.shown_sender,
            subject=message.shown_subject,
            match=match,
            failed_rule=new_rule,
            files=files,
            is_changed=match != "unchanged" or any(file.is_changed for file in files),
        )

    def _compare_file(
        self, old_file: ParsedDelivery | None, new_file: ParsedDelivery | None
    ) -> FileImpact:
        before = self._before.outcomes[old_file] if self._before and old_file else None
        after = self._after.outcomes[new_file] if new_file else None
        rows = None
        if old_file and new_file and _get_status(before) == _get_status(after) == "loaded":
            rows = self._compare_rows(old_file, new_file)
        old_text, new_text = _describe_outcome(before), _describe_outcome(after)
        summary = new_text if old_text == new_text else f"{old_text} -> {new_text}"
        file = new_file or old_file
        assert file
        return FileImpact(
            part=file.delivery.part,
            filename=file.delivery.filename,
            before=before,
            after=after,
            rows=rows,
            is_changed=old_text != new_text or rows is not None,
            summary=f"{summary}; {_describe_row_changes(rows)}" if rows else summary,
        )

    def _compare_rows(
        self, old_file: ParsedDelivery, new_file: ParsedDelivery
    ) -> RowChanges | None:
        assert self._before
        trials = ((self._before, old_file), (self._after, new_file))
        if any(
            file.report.row_count * len(trial.plan.column_names) > MAX_COMPARED_CELLS
            for trial, file in trials
        ):
            self.uncompared_count += 1
            return None
        before, after = (
            TrialRows.from_spool(trial.plan, file, trial.spool) for trial, file in trials
        )
        return None if before == after else compare_rows(before, after, self._column_names)


def _index_files(trial: StoredMailTrial | None) -> defaultdict[str, dict[int, ParsedDelivery]]:
    """Return the files by message id and part."""
    files = defaultdict[str, dict[int, ParsedDelivery]](dict)
    for file in trial.outcomes if trial else ():
        files[file.delivery.message_id][normalize_part(file.delivery.part)] = file
    return files


def _get_status(outcome: TrialOutcome | None) -> str | None:
    return outcome.status if outcome else None


def _get_column_types(plan: LoadPlan) -> dict[str, str]:
    return {column.name: column.type for column in (*plan.columns, *plan.feed.metadata_columns)}


def _compare_columns(before: LoadPlan, after: LoadPlan) -> list[ColumnChange]:
    old_types, new_types = _get_column_types(before), _get_column_types(after)
    return [
        ColumnChange(name, old_types.get(name), new_types.get(name))
        for name in old_types | new_types
        if old_types.get(name) != new_types.get(name)
    ]


def _describe_outcome(outcome: TrialOutcome | None) -> str:
    if outcome is None:
        return "not matched"
    if outcome.status != "loaded":
        return f"{outcome.status} ({outcome.reason_code})"
    text = f"loads {format_count(outcome.row_count or 0, 'row')}"
    rejected_count = outcome.rejected_row_count
    return f"{text} and rejects {rejected_count:,}" if rejected_count else text


def _describe_row_changes(rows: RowChanges) -> str:
    phrases = [
        f"{format_count(count, 'row')} {verb}"
        for count, verb in (
            (rows.added_count, "added"),
            (rows.removed_count, "removed"),
            (rows.changed_count, f"changed in {', '.join(rows.changed_columns)}"),
        )
        if count
    ]
    return ", ".join(phrases)


def _iter_warnings(
    feed_name: str,
    before: StoredMailTrial | None,
    after: StoredMailTrial,
    files: Sequence[FileImpact],
    uncompared_count: int,
) -> Iterator[str]:
    if before:
        old_feed, new_feed = before.plan.feed, after.plan.feed
        old_target, new_target = TargetTable.from_feed(old_feed), TargetTable.from_feed(new_feed)
        if old_target != new_target:
            yield (
                f"New files would load into {new_target}. The rows in {old_target} stay there "
                f"until you run `mailtable reload --feed {feed_name}`."
            )
        elif new_feed.is_replacing and old_feed.mode != new_feed.mode:
            yield (
                f"With mode: {new_feed.mode}, the next file can delete rows that were loaded "
                f"into {new_target} with mode: {old_feed.mode}."
            )
    unread = [file.after for file in files if file.after and file.after.status == "unread"]
    if unread:
        reasons = " ".join(dict.fromkeys(str(outcome.reason) for outcome in unread))
        yield f"Could not read {format_count(len(unread), 'file')}. {reasons}"
    if uncompared_count:
        yield (
            f"Compared only the row counts of {format_count(uncompared_count, 'file')} "
            f"with over {MAX_COMPARED_CELLS:,} cells."
        )
