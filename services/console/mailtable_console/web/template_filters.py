"""The Jinja filters. Each is registered under its function's name."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from jinja2 import pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from mailtable_console.web.key_labels import format_key_value, get_key_label
from mailtable_console.web.message_markup import format_message
from mailtable_core.definitions.base import format_duration
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.field_changes import list_field_changes
from mailtable_core.operations.collection.inbox_check import PollTestMessage
from mailtable_core.operations.definitions.crud import format_yaml
from mailtable_core.text import format_count

_LABELS = {
    "ok": "Healthy",
    "redefined": "Deadline changed",
    "filename": "File name",
    "postgresql": "PostgreSQL",
    "mysql": "MySQL",
    "sqlite": "SQLite",
    "url": "URL",
    "oauth": "OAuth",
    "idle": "IDLE",
}
_STATUS_CLASSES = {
    "good": {
        "ok",
        "healthy",
        "on_time",
        "loaded",
        "sent",
        "matched",
        "recovered",
        "queued",
        "pass",
    },
    "warn": {"late", "held", "paused", "warning", "problem", "not_polled"},
    "bad": {
        "overdue",
        "missing",
        "failing",
        "failed",
        "needs_rescan",
        "abandoned",
        "error",
        "open",
        "fail",
    },
    "info": {"waiting", "new", "pending"},
}

EMPTY_PLACEHOLDER = Markup('<span class="faint">–</span>')


def format_time_span(duration: timedelta) -> str:
    seconds = abs(duration.total_seconds())
    for unit, size, max_seconds in (("s", 1, 60), ("min", 60, 5400), ("h", 3600, 172800)):
        if seconds < max_seconds:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds / 86400:.0f} days"


def format_seconds(seconds: float | None) -> str:
    return EMPTY_PLACEHOLDER if seconds is None else format_time_span(timedelta(seconds=seconds))


@pass_context
def format_relative_time(context: Context, timestamp: datetime | None) -> Markup:
    if timestamp is None:
        return EMPTY_PLACEHOLDER
    offset = timestamp - context["now"]
    text = (
        f"in {format_time_span(offset)}"
        if offset > timedelta(0)
        else f"{format_time_span(offset)} ago"
    )
    text = "just now" if -5 < offset.total_seconds() < 1 else text
    return Markup('<time datetime="{}" title="{}">{}</time>').format(
        timestamp.isoformat(), format_utc_time(timestamp), text
    )


def format_absolute_time(timestamp: datetime | None) -> Markup:
    """The page's script rewrites these in the browser's time zone."""
    if timestamp is None:
        return EMPTY_PLACEHOLDER
    return Markup('<time datetime="{}" data-local>{}</time>').format(
        timestamp.isoformat(), format_utc_time(timestamp)
    )


def format_utc_time(timestamp: datetime) -> str:
    return f"{timestamp.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def format_number(value: int | None) -> str:
    return EMPTY_PLACEHOLDER if value is None else f"{value:,}"


def format_percent(fraction: float | None) -> str:
    return EMPTY_PLACEHOLDER if fraction is None else f"{fraction:.0%}"


def format_label(key: object) -> str:
    return _LABELS.get(str(key)) or str(key).replace("_", " ").replace("-", " ").capitalize()


def format_size(byte_count: int) -> str:
    for unit, unit_bytes in (("MB", 10**6), ("kB", 10**3)):
        if byte_count >= unit_bytes:
            return f"{byte_count / unit_bytes:,.1f} {unit}"
    return format_count(byte_count, "byte")


def format_field_path(path: str) -> str:
    """Label a path such as `columns.amount.type`, in which `amount` is the user's own name."""
    keys = path.split(".")
    name_index = 1 if keys[0] in ("columns", "metadata") else None
    return " › ".join(
        key if index == name_index else get_key_label(key) for index, key in enumerate(keys)
    )


def format_schedule(feed: Feed) -> str:
    if feed.expected_interval:
        return f"Every {format_duration(feed.expected_interval)}"
    if (schedule := feed.schedule) is None:
        return "No schedule"
    if schedule.cron or schedule.at is None:
        return f"{schedule.cron} ({schedule.timezone})"
    if schedule.every:
        days = f"Every {format_label(schedule.every).lower()}"
    else:
        nth = schedule.day_of_month or schedule.business_day_of_month
        day = "day" if schedule.day_of_month else "business day"
        days = format_label(f"last {day}" if nth == "last" else f"{day} {nth}") + " of the month"
    return f"{days} at {schedule.at:%H:%M} {schedule.timezone}"


def select_closest_misses(
    messages: Sequence[PollTestMessage], feed: str, count: int
) -> list[PollTestMessage]:
    """Return the `count` newest of the messages that come closest to matching `feed`.

    If some mail matches the feed, return only unmatched mail that a change of a rule would match.
    """

    def has_fix(message: PollTestMessage) -> bool:
        return all(rule.passed or rule.additive_fix for rule in message.rules)

    def compute_distance(message: PollTestMessage) -> tuple[bool, bool, list[bool]]:
        return (
            not has_fix(message),
            bool(message.feeds),
            [not rule.passed for rule in message.rules],
        )

    misses = [message for message in messages if not all(rule.passed for rule in message.rules)]
    if any(feed in message.feeds for message in messages):
        misses = [message for message in misses if has_fix(message) and not message.feeds]
    misses.sort(key=lambda message: message.received_at, reverse=True)
    min_distance = min(map(compute_distance, misses), default=None)
    return [message for message in misses if compute_distance(message) == min_distance][:count]


def get_status_class(status: str) -> str:
    return next((name for name, values in _STATUS_CLASSES.items() if status in values), "plain")


def merge_mappings(mappings: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    return {key: value for mapping in mappings for key, value in mapping.items()}


def to_option_pair(value: str) -> tuple[str, str]:
    """Return the value and label of an `<option>` that is labelled with its value."""
    return value, value


_FILTER_FUNCTIONS: tuple[Callable[..., Any], ...] = (
    format_absolute_time,
    format_count,
    format_duration,
    format_key_value,
    format_label,
    format_message,
    format_number,
    format_percent,
    format_relative_time,
    format_schedule,
    format_field_path,
    format_seconds,
    list_field_changes,
    format_size,
    format_yaml,
    get_key_label,
    get_status_class,
    merge_mappings,
    select_closest_misses,
    to_option_pair,
)
FILTERS = {function.__name__: function for function in _FILTER_FUNCTIONS}
