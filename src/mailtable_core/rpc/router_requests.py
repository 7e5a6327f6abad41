"""The requests that the router handles, and their responses."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from mailtable_core.rpc.base import ServiceRequest
from mailtable_core.rpc.messages import (
    ReplayMatch,
)


@dataclass(frozen=True)
class ReplayMessagesRequest(ServiceRequest[list[ReplayMatch]]):
    """Route stored messages with the current feeds. An empty sequence applies no filter."""

    service = "router"
    kind = "replay"
    timeout_seconds = 600

    feeds: Sequence[str]
    message_ids: Sequence[str]
    since: datetime | None
    dry_run: bool
