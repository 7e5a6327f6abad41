"""The problems that make a feed unhealthy."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

# Work that is delayed by more than this indicates that its service is not running.
STALL_TIMEOUT = timedelta(minutes=10)

Severity = Literal["error", "warning"]
ProblemCode = Literal[
    "overdue",
    "held_files",
    "unreadable_mail",
    "inbox_disabled",
    "ingestion_paused",
    "inbox_failing",
    "inbox_not_polled",
    "messages_stuck",
    "destination_down",
    "deliveries_stuck",
    "table_changed",
    "reminder_failing",
    "deadlines_not_checked",
]


@dataclass(frozen=True)
class HealthProblem:
    """One problem of a feed. Its text contains no cell value, so viewers may read it."""

    code: ProblemCode
    severity: Severity
    message: str
    fix: str
    page: str  # The path of the console page with the details.
    since: datetime | None = None
    inbox: str | None = None  # Set if the problem applies to all feeds of this inbox.


def get_table_repair_fix(feed: str) -> str:
    return (
        f"Run `mailtable reload --feed {feed}` to restore the rows, "
        f"or `mailtable acknowledge {feed}` to accept the table as it is."
    )


def format_time(timestamp: datetime) -> str:
    return f"{timestamp.astimezone(UTC):%F %R} UTC"
