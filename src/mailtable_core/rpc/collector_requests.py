"""The requests that the collector handles, and their responses."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import Field

from mailtable_core.definitions.feed.match_rules import MatchInput
from mailtable_core.rpc.base import ServiceRequest


@dataclass(frozen=True, kw_only=True)
class PolledMessage(MatchInput):
    id: str
    received_at: datetime
    failed: bool  # The message could not be collected, so it is not routed.


@dataclass(frozen=True)
class PollTestResponse:
    messages: list[PolledMessage]
    dry_run: bool  # No mail was new: `messages` are the folder's latest, and were not stored.
    backlog: int


@dataclass(frozen=True)
class ImportCounts:
    new: int = 0
    known: int = 0  # Already collected or imported.
    failed: int = 0  # Recorded with a problem, and not routed.
    message_ids: list[str] = field(default_factory=list, compare=False)  # Includes known messages.

    def __add__(self, other: "ImportCounts") -> "ImportCounts":
        return ImportCounts(
            new=self.new + other.new,
            known=self.known + other.known,
            failed=self.failed + other.failed,
            message_ids=self.message_ids + other.message_ids,
        )


@dataclass(frozen=True)
class CheckInboxRequest(ServiceRequest[None]):
    """Sign in to `inbox` and open its folder."""

    service = "collector"
    kind = "check_inbox"

    inbox: str


@dataclass(frozen=True)
class SchedulePollsRequest(ServiceRequest[None]):
    """Mark `inboxes` as due for a poll, without waiting for the polls."""

    service = "collector"
    kind = "poll_soon"
    timeout_seconds = 5

    inboxes: Sequence[str]


@dataclass(frozen=True)
class ClearBackoffRequest(ServiceRequest[None]):
    """Make a failing inbox due for a poll. A pause that its server asked for still applies."""

    service = "collector"
    kind = "clear_backoff"
    timeout_seconds = 5

    inbox: str


@dataclass(frozen=True)
class PollOnceRequest(ServiceRequest[str | None]):
    """Poll `inbox` until it has no backlog. The response is an error message, or None."""

    service = "collector"
    kind = "poll_once"
    timeout_seconds = 86_400

    inbox: Annotated[str, Field(alias="name")]


@dataclass(frozen=True)
class PollTestRequest(ServiceRequest[PollTestResponse]):
    """Collect one batch from `inbox` immediately."""

    service = "collector"
    kind = "test_poll"
    timeout_seconds = 120

    inbox: str


@dataclass(frozen=True)
class RescanRequest(ServiceRequest[datetime | None]):
    """Read `inbox` again. The response is the start time, or None for the whole folder."""

    service = "collector"
    kind = "rescan"

    inbox: str
    since: date | Literal["beginning"] | None


@dataclass(frozen=True)
class AuthorizeInboxRequest(ServiceRequest[None]):
    """Exchange an OAuth authorization code for a refresh token, and store the token."""

    service = "collector"
    kind = "authorize"

    inbox: str
    redirect_uri: Annotated[str, Field(alias="uri")]
    encrypted_code: Annotated[str, Field(alias="sealed_code")]
    encrypted_verifier: Annotated[str, Field(alias="sealed_verifier")]


@dataclass(frozen=True)
class RetryMessageRequest(ServiceRequest[str]):
    """Collect a failed message again. The response is its id, which changes on success."""

    service = "collector"
    kind = "retry_message"
    timeout_seconds = 300

    message_id: str


@dataclass(frozen=True)
class FetchOriginalRequest(ServiceRequest[str]):
    """Restore a message's original from the mailbox. The response is its key in the store."""

    service = "collector"
    kind = "fetch_original"
    timeout_seconds = 300

    message_id: str


@dataclass(frozen=True)
class ImportMailRequest(ServiceRequest[ImportCounts]):
    """Record the messages staged under `keys` in the store of originals."""

    service = "collector"
    kind = "import_mail"

    inbox: str
    keys: Sequence[str]
