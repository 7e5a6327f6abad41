"""The checks on a parsed file before it is loaded. `mailtable release` can override each."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from statistics import median

from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.feed.pipeline_spec import get_row_limits
from mailtable_core.statuses import ReasonCode
from mailtable_loader.models import Delivery
from mailtable_loader.parsing.job import ParseReport
from mailtable_loader.repositories.prior_deliveries import RECENT_FILE_COUNT, RecentFile
from mailtable_tables.errors import InvalidFileError, format_count
from mailtable_tables.validation.row_counts import find_row_errors

# A missing final line terminator holds a file if this many before it all had one.
TERMINATED_FILE_COUNT = 3
# Missing totals hold a file if the latest files, up to this many, all reconciled with theirs.
RECONCILED_FILE_COUNT = 3


def check_message_complete(delivery: Delivery) -> InvalidFileError | None:
    if not delivery.message_problem or delivery.is_waived(ReasonCode.MESSAGE_PROBLEM):
        return None
    message = f"Part of the message is unreadable: {delivery.message_problem}"
    return InvalidFileError(
        ReasonCode.MESSAGE_PROBLEM, f"{message} Release the delivery to load this file anyway."
    )


def iter_failed_checks(
    feed: Feed, report: ParseReport, recent_files: Sequence[RecentFile]
) -> Iterator[InvalidFileError]:
    """`recent_files` has the feed's latest loaded files, newest last."""
    yield from find_row_errors(report, get_row_limits(feed))
    row_count = report.row_count
    if feed.max_drop is not None and recent_files:
        median_row_count = median(file.row_count for file in recent_files[-RECENT_FILE_COUNT:])
        if median_row_count - row_count > median_row_count * feed.max_drop:
            yield InvalidFileError(
                ReasonCode.ROW_DROP,
                f"The file has {format_count(row_count, 'row')}, and recent files had about "
                f"{median_row_count:,.0f}. Release the delivery to load the file anyway.",
            )
    if row_count > 1 and not report.is_reconciled and _requires_totals(feed, report, recent_files):
        yield InvalidFileError(
            ReasonCode.MISSING_USUAL_TOTALS,
            "The feed's earlier files had totals that their rows added up to. This file has none "
            "for some or all of its rows, so it may be truncated or its totals may be wrong. "
            "Release the delivery if the file is complete.",
        )
    if (
        row_count
        and report.has_final_terminator is False
        and _requires_final_terminator(recent_files)
    ):
        yield InvalidFileError(
            ReasonCode.NO_FINAL_TERMINATOR,
            "The file's last line has no line terminator, unlike the feed's earlier files, so the "
            "file may be truncated. Release the delivery if the file is complete.",
        )


def _requires_totals(feed: Feed, report: ParseReport, recent_files: Sequence[RecentFile]) -> bool:
    # An integrity error has already reported the same defect, and needs only one release.
    if not feed.check_totals or report.integrity_errors:
        return False
    flags = (file.is_reconciled for file in reversed(recent_files) if file.row_count > 1)
    return _are_newest_set(flags, RECONCILED_FILE_COUNT)


def _requires_final_terminator(recent_files: Sequence[RecentFile]) -> bool:
    flags = (file.has_final_terminator for file in reversed(recent_files))
    return _are_newest_set((flag for flag in flags if flag is not None), TERMINATED_FILE_COUNT)


def _are_newest_set(flags: Iterable[bool | None], max_count: int) -> bool:
    """Return whether there are `flags`, newest first, and the first `max_count` are all true."""
    newest_flags = list(islice(flags, max_count))
    return bool(newest_flags) and all(newest_flags)


def check_send_time(delivery: Delivery) -> InvalidFileError | None:
    """Return the reason to hold `delivery` if it may overwrite newer data."""
    other_id = delivery.possibly_newer_delivery_id
    if not other_id or delivery.order_at or delivery.is_waived(ReasonCode.UNCERTAIN_ORDER):
        return None
    return InvalidFileError(
        ReasonCode.UNCERTAIN_ORDER,
        "The date of this forwarded or imported mail is missing, ambiguous or has no time zone, "
        f"so the file may be older than delivery {other_id[:8]}. "
        "Release this delivery if its file is newer; otherwise dismiss it.",
    )
