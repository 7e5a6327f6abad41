"""Builds the payloads of notices about held files, skipped files and changed tables."""

from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from mailtable_core.queries.health.problems import get_table_repair_fix
from mailtable_core.queries.sla.notice_items import FileNoticeItem, TableNoticeItem
from mailtable_core.statuses import DeliveryStatus
from mailtable_sla.notifications.formatting import (
    MAX_LISTED_ITEMS,
    format_hold_reason,
    format_mail_summary,
    format_name_list,
    sanitize_text,
)
from mailtable_sla.notifications.queue import NotificationPayload
from mailtable_sla.transaction import SlaTransaction

_SKIP_REASONS: dict[str, str] = {
    DeliveryStatus.DUPLICATE: "is a duplicate of a file that is already loaded",
    DeliveryStatus.SUPERSEDED: "is superseded: the table already has newer data",
}


def build_held_notice(
    transaction: SlaTransaction, feeds: list[str], files: Sequence[FileNoticeItem]
) -> NotificationPayload:
    feeds_text, is_single = _format_feeds(feeds), len(files) == 1
    if all(file.failed for file in files):
        cause, title = "unreadable", f"Mail for {feeds_text} could not be collected"
        console_path = f"messages/{files[0].id}" if is_single else "messages?status=problem"
    else:
        subject = (
            f"A file of {feeds_text} is"
            if is_single
            else f"{len(files):,} files of {feeds_text} are"
        )
        cause, title = "held", f"{subject} held"
        console_path = f"deliveries/{files[0].id}" if is_single else "deliveries?status=held"
    lines = [_format_held_file(file) for file in files]
    return _build_notice(
        transaction, feeds, lines, console_path, type="delivery-held", cause=cause, title=title
    )


def build_skipped_notice(
    transaction: SlaTransaction, feeds: list[str], files: Sequence[FileNoticeItem]
) -> NotificationPayload:
    feeds_text, statuses = _format_feeds(feeds), {file.status for file in files}
    cause = files[0].status if len(statuses) == 1 else "skipped"
    if len(files) == 1:
        title, console_path = f"A file of {feeds_text} was not loaded", f"deliveries/{files[0].id}"
    else:
        title = f"{len(files):,} files of {feeds_text} were not loaded"
        console_path = f"deliveries?status={cause}" if len(statuses) == 1 else "deliveries"
    lines = [
        f"{file.feed}: "
        f"{format_mail_summary(file.shown_sender, file.shown_subject)} has a file that "
        f"{_SKIP_REASONS[file.status]}. To load it anyway, run `mailtable release {file.id[:8]}`."
        for file in files
    ]
    return _build_notice(
        transaction, feeds, lines, console_path, type="delivery-skipped", cause=cause, title=title
    )


def build_table_notice(
    transaction: SlaTransaction, feeds: list[str], incidents: Sequence[TableNoticeItem]
) -> NotificationPayload:
    subject = "The table of {} was" if len(feeds) == 1 else "The tables of {} were"
    title = f"{subject.format(_format_feeds(feeds))} changed outside mailtable"
    console_path = f"feeds/{feeds[0]}" if len(feeds) == 1 else "feeds?health=error"
    lines = [
        f"{incident.feed}: {sanitize_text(incident.detail)} {get_table_repair_fix(incident.feed)}"
        for incident in incidents
    ]
    return _build_notice(
        transaction,
        feeds,
        lines,
        console_path,
        type="table-changed",
        cause=incidents[0].code,
        title=title,
    )


def _build_notice(
    transaction: SlaTransaction,
    feeds: list[str],
    item_lines: list[str],
    console_path: str,
    **fields: Any,
) -> NotificationPayload:
    lines = item_lines[:MAX_LISTED_ITEMS]
    if len(item_lines) > MAX_LISTED_ITEMS:
        lines.append(
            f"And {len(item_lines) - MAX_LISTED_ITEMS:,} more. Feeds: {format_name_list(feeds)}."
        )
    return NotificationPayload(
        id=str(uuid4()),
        timestamp=transaction.now,
        feed=feeds[0],
        feeds=feeds,
        count=len(item_lines),
        lines=lines,
        url=transaction.build_console_url(console_path),
        **fields,
    )


def _format_feeds(feeds: Sequence[str]) -> str:
    return f"feed {feeds[0]}" if len(feeds) == 1 else f"{len(feeds):,} feeds"


def _format_held_file(file: FileNoticeItem) -> str:
    mail = format_mail_summary(file.shown_sender, file.shown_subject)
    if file.failed:
        return f"{file.feed}: {mail} could not be collected. {sanitize_text(file.problem or '')}"
    return f"{file.feed}: {format_hold_reason(file)} {mail}."
