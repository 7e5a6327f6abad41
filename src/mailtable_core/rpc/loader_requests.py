"""The requests that the loader handles, and their responses."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from mailtable_core.rpc.base import ServiceRequest
from mailtable_core.rpc.feed_impact import FeedImpact
from mailtable_core.rpc.messages import (
    AUDIT_TIMEOUT_SECONDS,
    AuditReport,
    DestinationCheck,
    SimulatedOutcome,
)
from mailtable_core.rpc.reload_jobs import ReloadRequest


@dataclass(frozen=True)
class MatchedParts:
    feed: str
    message_id: str
    parts: list[int]  # Attachment numbers.


@dataclass(frozen=True)
class RequeueRequest(ServiceRequest[list[str]]):
    """Queue deliveries again, and wait for their results. The response is the queued ids."""

    service = "loader"
    kind = "requeue"

    delivery_ids: Annotated[list[str], Field(alias="ids")]
    waived_checks: Annotated[list[str], Field(alias="waive")]
    wait_seconds: Annotated[float, Field(alias="wait")]


@dataclass(frozen=True)
class DismissDeliveryRequest(ServiceRequest[None]):
    """Withdraw a delivery that is not loaded."""

    service = "loader"
    kind = "dismiss"
    timeout_seconds = 120

    delivery_id: str


@dataclass(frozen=True)
class UndoDeliveryRequest(ServiceRequest[str | None]):
    """Withdraw a loaded delivery. The response is a reload job's id, if one is needed."""

    service = "loader"
    kind = "undo"
    timeout_seconds = 600

    delivery_id: str
    allow_data_loss: bool = False


@dataclass(frozen=True)
class StartReloadRequest(ServiceRequest[str]):
    """Queue a reload. The response is the job's id."""

    service = "loader"
    kind = "start_reload"

    reload: Annotated[ReloadRequest, Field(alias="request")]


@dataclass(frozen=True)
class RunAuditRequest(ServiceRequest[AuditReport]):
    """Reconcile messages, deliveries, originals and ledgers."""

    service = "loader"
    kind = "audit"
    timeout_seconds = AUDIT_TIMEOUT_SECONDS

    feed: str | None
    repair: bool


@dataclass(frozen=True)
class AcknowledgeIncidentsRequest(ServiceRequest[int]):
    """Clear the incidents of the feed's table. The response is their count."""

    service = "loader"
    kind = "acknowledge_incidents"

    feed: str


@dataclass(frozen=True)
class DeleteDmarcPassesRequest(ServiceRequest[list[str]]):
    """Delete the DMARC passes that `feed` learned. The response is the deleted domains."""

    service = "loader"
    kind = "delete_passes"

    feed: str
    domain: str | None


@dataclass(frozen=True)
class GenerateDdlRequest(ServiceRequest[str]):
    """Generate SQL for the tables of `feeds`, the ledger, and the grants to `user`."""

    service = "loader"
    kind = "ddl"

    feeds: list[str]
    user: str | None


@dataclass(frozen=True)
class CheckDestinationRequest(ServiceRequest[DestinationCheck]):
    """Connect to `destination`, and compare its tables with their feeds."""

    service = "loader"
    kind = "check_destination"

    destination: Annotated[str, Field(alias="name")]


@dataclass(frozen=True)
class CheckSchemaRequest(ServiceRequest[bool]):
    """The response is whether `destination` has `schema_name`."""

    service = "loader"
    kind = "check_schema"
    # A user waits for this while a form is saved.
    timeout_seconds = 10

    destination: str
    schema_name: str


@dataclass(frozen=True)
class SimulateLoadsRequest(ServiceRequest[list[list[SimulatedOutcome]]]):
    """Simulate loading `matches` in order. The response has each match's outcomes, by file."""

    service = "loader"
    kind = "rehearse"
    timeout_seconds = 1800

    matches: list[MatchedParts]


@dataclass(frozen=True, kw_only=True)
class PreviewImpactRequest(ServiceRequest[FeedImpact]):
    """Compare the stored `feed`, if there is one, with `spec` on recent mail."""

    service = "loader"
    kind = "preview_impact"
    timeout_seconds = 120

    feed: str
    spec: dict[str, Any]  # In the form in which it would be stored.
    is_from_file: bool
    limit: int
    message_ids: list[str]
