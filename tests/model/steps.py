"""The steps of a generated sequence. The reference model and the installation both execute them."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from typing import Literal, NamedTuple

START_TIME = datetime(2030, 1, 7, tzinfo=UTC)
# Longer than the minimum interval between two notices, so no notice is deferred to a later step.
STEP_DURATION = timedelta(hours=1)
# Not a multiple of STEP_DURATION, so no deadline coincides with a step.
EXPECTED_INTERVAL = timedelta(hours=5, minutes=45)
MODES = ("append", "upsert", "replace", "replace_period")


class Row(NamedTuple):
    """A row of a file. `(day, sku)` is unique in a file, and so is `serial`."""

    day: int
    sku: str
    serial: int
    quantity: str


@dataclass(frozen=True)
class Feed:
    mode: str
    has_report_date: bool
    key: tuple[str, ...] = ("day", "sku")
    table: str = "stock_0"
    quantity_column: str = "quantity"
    quantity_type: Literal["integer", "text"] = "integer"


@dataclass(frozen=True)
class Mail:
    """A message with one attachment. Each has its own Message-ID."""

    number: int
    kind: str  # The generator's label, for reports only.
    received_at: datetime
    report_date: date  # In the filename. Only a feed with `has_report_date` reads it.
    rows: tuple[Row, ...] = field(repr=False)
    # Files with equal rows and different formats have different bytes.
    file_format: Literal["csv", "quoted_csv", "xlsx"] = "csv"
    has_final_terminator: bool = True
    sender: str = "reports@acme.example"
    dmarc: Literal["pass", "fail", "none"] = "pass"
    original_sent_at: datetime | None = None  # Set for a forward.


@dataclass(frozen=True)
class Receive:
    """Collect `mails` in one batch."""

    mails: tuple[Mail, ...]


@dataclass(frozen=True)
class Repair:
    action: Literal["retry", "release", "replace_earlier", "dismiss", "undo", "reload"]
    mail_number: int


@dataclass(frozen=True)
class RetryAll:
    pass


@dataclass(frozen=True)
class ReloadFeed:
    dry_run: bool = False


@dataclass(frozen=True)
class EditFeed:
    feed: Feed


@dataclass(frozen=True)
class Wait:
    step_count: int


Step = Receive | Repair | RetryAll | ReloadFeed | EditFeed | Wait


def get_duration(step):
    """Return how far the clock advances before `step` is executed."""
    return STEP_DURATION * (step.step_count if isinstance(step, Wait) else 1)
