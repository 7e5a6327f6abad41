"""The records that the loader's stages exchange: deliveries, their targets and their outcomes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from mailtable_core.definitions.feed.metadata_columns import MetadataValue
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.statuses import DeliveryStatus
from mailtable_loader.destinations.dialect import TableName
from mailtable_loader.parsing.job import ParseReport
from mailtable_tables.errors import InvalidFileError

# The `part` of a delivery that refers to the whole message and not to an attachment.
NO_ATTACHMENT = -1
# An outcome status that is never stored: such a delivery, for example a logo, is deleted.
NOT_A_TABLE = "not_a_table"


class TargetTable(NamedTuple):
    destination: str
    table: TableName

    @classmethod
    def from_feed(cls, feed: Feed) -> "TargetTable":
        return cls(feed.destination, TableName(feed.table_schema or "", feed.table))

    @classmethod
    def from_columns(cls, destination: str, table_schema: str, table_name: str) -> "TargetTable":
        return cls(destination, TableName(table_schema, table_name))

    def to_columns(self) -> dict[str, str]:
        """Return the values of the columns that identify a target in the state tables."""
        return {
            "destination": self.destination,
            "table_schema": self.table.schema,
            "table_name": self.table.name,
        }

    @property
    def lease_name(self) -> str:
        return f"table:{self}"

    def __str__(self) -> str:
        return f"{self.destination}/{self.table}"


class FileKey(NamedTuple):
    """The ledger's identity of an attachment, which is independent of its inbox and feed."""

    fingerprint: str
    part: int


@dataclass(frozen=True, eq=False)
class Delivery:
    """One file of one message, matched to one feed."""

    id: str
    feed: str
    message_id: str
    part: int  # The attachment's index, NO_ATTACHMENT, or a lower number for a body or link.
    filename: str
    size: int
    sha256: str
    mode: str
    is_granted: bool  # Whether a definitions file defined the feed. See `TargetConfig.is_granted`.
    waived_codes: list[str] | None  # The checks that a user has overridden.
    received_at: datetime
    uid: int
    fingerprint: str
    sender: str
    subject: str
    dmarc_result: str | None  # The DMARC result: "pass", "fail" or None.
    message_problem: str | None  # Why the message or an attachment is unreadable.
    original_key: str | None  # The raw message's storage key. None if it is not stored.
    first_dmarc_pass_at: datetime | None  # For this feed and the sender's domain.
    original_sent_at: datetime | None  # Set for a forward.
    possibly_newer_delivery_id: str | None  # Set if the message's time is uncertain.
    order_at: datetime | None  # Set, with `report_date`, when a superseded delivery is released.
    report_date: datetime | None
    reload_count: int
    payload_key: str | None  # A downloaded file's storage key.
    is_trusted_forward: bool  # Whether `sender` is that of a message that was forwarded.
    message_size: int

    @property
    def key(self) -> FileKey:
        return FileKey(self.fingerprint, self.part)

    @property
    def arrival_key(self) -> tuple[datetime, int, int]:
        """The sort key among files with the same report date. The ledger stores these values."""
        return self.order_at or self.original_sent_at or self.received_at, self.uid, self.part

    def is_waived(self, code: str) -> bool:
        return code in (self.waived_codes or ())


@dataclass(eq=False)
class ParsedDelivery:
    delivery: Delivery
    metadata_values: dict[str, MetadataValue] = field(default_factory=dict)
    report: ParseReport = field(default_factory=ParseReport)
    report_date: datetime | None = None
    payload_hint: str = ""  # What else the message has, if it has no file to load.

    def list_metadata_values(self, name: str) -> list[object]:
        """Return the distinct values of a metadata column. Each sheet can have its own."""
        if name in self.metadata_values:
            return [self.metadata_values[name]]
        return list(self.report.table_metadata.get(name, ()))


class DeliveryOutcome(NamedTuple):
    status: str  # A DeliveryStatus, or NOT_A_TABLE.
    row_count: int | None = None
    reason: InvalidFileError | None = None
    # The number of rows that this delivery deleted, by the id of the replaced delivery.
    replaced_row_counts: Mapping[str, int] = {}


def build_unloaded_outcome(status: str, code: str, message: str) -> DeliveryOutcome:
    return DeliveryOutcome(status, reason=InvalidFileError(code, message))


def build_held_outcome(reason: InvalidFileError) -> DeliveryOutcome:
    return DeliveryOutcome(DeliveryStatus.HELD, reason=reason)
