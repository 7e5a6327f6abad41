"""Formats the fragments of notification text."""

from collections.abc import Sequence
from datetime import UTC, datetime

from mailtable_core.definitions.feed.sla_options import SlaOptions
from mailtable_core.queries.sla.feed_activity import RecentDelivery
from mailtable_core.queries.sla.notice_items import FileNoticeItem
from mailtable_core.statuses import ReasonCode
from mailtable_core.text import replace_control_characters

# A notification lists this many items, and only counts the rest.
MAX_LISTED_ITEMS = 10


def sanitize_text(text: str, max_chars: int = 300) -> str:
    """Return untrusted `text` as one line of at most `max_chars`, without control characters."""
    line = " ".join(replace_control_characters(text[: max_chars + 1]).split())
    return f"{line[:max_chars]}…" if len(text) > max_chars else line


def format_mail_summary(sender: str | None, subject: str | None) -> str:
    return (
        f'Mail from {sanitize_text(sender or "")} with the subject "{sanitize_text(subject or "")}"'
    )


def format_timestamp(timestamp: datetime, feed: SlaOptions | None = None) -> str:
    zone = feed.schedule.zone if feed and feed.schedule else UTC
    return f"{timestamp.astimezone(zone):%a %Y-%m-%d %H:%M %Z}"


def format_name_list(names: Sequence[str]) -> str:
    overflow = (
        f" and {len(names) - MAX_LISTED_ITEMS:,} more" if len(names) > MAX_LISTED_ITEMS else ""
    )
    return ", ".join(names[:MAX_LISTED_ITEMS]) + overflow


def format_hold_reason(delivery: RecentDelivery | FileNoticeItem) -> str:
    """Return the reason code and location. The reason text is omitted: it may quote a cell."""
    parts = [delivery.reason_code] if delivery.reason_code else []
    if delivery.reason_row:
        parts.append(f"row {delivery.reason_row}")
    if delivery.reason_column:
        parts.append(f"column {sanitize_text(delivery.reason_column, max_chars=64)}")
    reason = ", ".join(parts)
    is_caused_by_message = delivery.reason_code in (ReasonCode.NO_FILE, ReasonCode.MESSAGE_PROBLEM)
    if delivery.problem and is_caused_by_message:
        return f"{reason}. {sanitize_text(delivery.problem)}"
    return f"{reason}."
