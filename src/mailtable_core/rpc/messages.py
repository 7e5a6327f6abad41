"""Response records that the API also returns, and request limits."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from pydantic import WithJsonSchema
from typing_extensions import TypedDict

from mailtable_contracts import File

AUDIT_TIMEOUT_SECONDS = 3600


@dataclass(frozen=True)
class TableCheck:
    feed: str
    table: str
    exists: bool
    problem: str | None


@dataclass(frozen=True)
class DestinationCheck:
    ok: bool
    server: str | None
    problem: str | None
    tables: list[TableCheck]


@dataclass(frozen=True)
class AuditFinding:
    code: str
    problem: str
    fix: str
    feed: str | None = None
    message_id: str | None = None
    delivery_id: str | None = None
    repaired: bool = False


@dataclass(frozen=True)
class AuditReport:
    messages: int
    deliveries: int
    findings: list[AuditFinding]


# Databases limit the parameters of a statement.
MAX_DELIVERIES_PER_REQUEST = 10_000


class SimulatedOutcome(TypedDict):
    """What loading one file would do."""

    part: int
    filename: str
    status: str
    rows: int | None
    reason_code: str | None
    reason: str | None  # May quote a cell.


@dataclass(frozen=True)
class ReplayMatch:
    message_id: str
    received_at: datetime
    subject: str
    feed: str
    files: list[File]
    # Set in a dry run. API v1 declares each item as an inline object.
    outcomes: list[Annotated[SimulatedOutcome, WithJsonSchema({"type": "object"})]] | None = None
