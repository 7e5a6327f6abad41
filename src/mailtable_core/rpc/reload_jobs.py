"""The request, progress and result of a reload, as stored in the `reloads` table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from mailtable_core.errors import PermanentError, TransientError
from mailtable_core.rpc.base import get_type_adapter
from mailtable_core.statuses import ReloadStatus

# A running loader updates its job more often, even while it waits for a statement or a lease.
STALLED_JOB_TIMEOUT_SECONDS = 120


@dataclass(frozen=True)
class ReloadRequest:
    """Without `delivery_ids` and `undo_id`, it selects all of the feed's deliveries."""

    feed: str
    delivery_ids: Sequence[str] = ()
    since: datetime | None = None
    dry_run: bool = False
    allow_data_loss: bool = False
    undo_id: str | None = None  # For an undo: the id of the delivery to withdraw.


@dataclass(frozen=True)
class HeldFile:
    delivery_id: str
    filename: str
    reason: str | None  # May quote a cell.


@dataclass
class ReloadResult:
    """What a reload did, or what a dry run would do."""

    table: str
    status_counts: dict[str, int] = field(default_factory=dict)  # Deliveries, by new status.
    removed_row_count: int = 0
    written_row_count: int = 0
    schema_changes: list[str] = field(default_factory=list)
    lost_count: int = 0  # Loaded deliveries whose rows are gone, with `allow_data_loss`.
    held_files: list[HeldFile] = field(default_factory=list)  # The first few.
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ReloadJob:
    id: str
    request: ReloadRequest
    status: ReloadStatus
    completed_count: int
    total_count: int
    result: ReloadResult | None
    error: str | None
    updated_at: datetime

    @classmethod
    def from_row(cls, row: Mapping[str, object]) -> "ReloadJob":
        job: ReloadJob = get_type_adapter(cls).validate_python(row)
        return job

    def raise_if_unsuccessful(self) -> None:
        if self.status is ReloadStatus.REFUSED:
            raise PermanentError(self.error)
        if self.status is ReloadStatus.FAILED:
            raise TransientError(self.error)
