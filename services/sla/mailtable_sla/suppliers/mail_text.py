"""The text of mail to suppliers. It names no table, command or console page."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple
from uuid import uuid4

from mailtable_core.definitions.feed.model import Feed
from mailtable_core.queries.sla.supplier_issues import (
    HeldFileIssue,
    OverdueIssue,
    ResolvedIssue,
    SupplierIssue,
)
from mailtable_core.statuses import DeliveryStatus
from mailtable_sla.notifications.formatting import (
    MAX_LISTED_ITEMS,
    format_name_list,
    format_timestamp,
)
from mailtable_sla.notifications.queue import NotificationPayload
from mailtable_sla.suppliers.file_faults import quote_name

SupplierMailType = Literal["supplier-held", "supplier-overdue", "supplier-resolved"]

_TITLE_AND_REQUEST: dict[SupplierMailType, tuple[str, str]] = {
    "supplier-held": (
        "We could not load your data for {feeds}",
        "Please correct each file, and send it again to the usual address.",
    ),
    "supplier-overdue": (
        "We are waiting for your data for {feeds}",
        "Please send the data to the usual address.",
    ),
    "supplier-resolved": (
        "Resolved: your data for {feeds}",
        "You do not need to do anything more about this.",
    ),
}
_FOOTER = "This message was sent automatically, because you are our contact for this data."
_MAX_FEEDS_IN_TITLE = 3


class MailItem(NamedTuple):
    issue: SupplierIssue
    text: str


def build_supplier_mail(
    mail_type: SupplierMailType, items: Sequence[MailItem], now: datetime
) -> NotificationPayload:
    feeds = sorted({item.issue.feed for item in items})
    title, request = _TITLE_AND_REQUEST[mail_type]
    feeds_text = (
        ", ".join(feeds) if len(feeds) <= _MAX_FEEDS_IN_TITLE else f"{len(feeds):,} reports"
    )
    paragraphs = [item.text for item in items[:MAX_LISTED_ITEMS]]
    if unlisted_items := items[MAX_LISTED_ITEMS:]:
        unlisted_feeds = format_name_list(sorted({item.issue.feed for item in unlisted_items}))
        paragraphs.append(f"And {len(unlisted_items):,} more, for {unlisted_feeds}.")
    return NotificationPayload(
        id=str(uuid4()),
        type=mail_type,
        timestamp=now,
        feed=feeds[0],
        feeds=feeds,
        count=len(items),
        title=title.format(feeds=feeds_text),
        lines=[*paragraphs, request, _FOOTER],
        url="",
    )


def describe_held_file(file: HeldFileIssue, feed: Feed, faults: Sequence[str]) -> str:
    heading = f"{_format_file(file.feed, feed, file.filename, file.received_at)} was not loaded:"
    return "\n".join([heading, *(f"- {fault}" for fault in faults)])


def describe_overdue_file(breach: OverdueIssue, feed: Feed) -> str:
    deadline = format_timestamp(breach.deadline, feed)
    return f"We expected a new file for {breach.feed} by {deadline}, and have not received one."


def describe_resolution(issue: ResolvedIssue, feed: Feed) -> str:
    if issue.deadline:
        deadline = format_timestamp(issue.deadline, feed)
        if issue.outcome == "recovered":
            return f"A file for {issue.feed}, overdue since {deadline}, has arrived and is loaded."
        return f"We are no longer waiting for the file for {issue.feed} that was due by {deadline}."
    result = "is now loaded" if issue.status == DeliveryStatus.LOADED else "needs no further action"
    if issue.filename is None or issue.received_at is None:
        return f"A file for {issue.feed} that we could not load {result}."
    return f"{_format_file(issue.feed, feed, issue.filename, issue.received_at)} {result}."


def _format_file(feed_name: str, feed: Feed, filename: str, received_at: datetime) -> str:
    received_text = format_timestamp(received_at, feed)
    return f"The file {quote_name(filename)} for {feed_name}, received {received_text},"
