"""The requests that the sla service handles, and their responses."""

from dataclasses import dataclass
from datetime import datetime

from mailtable_core.definitions.feed.sla_options import TargetRole
from mailtable_core.rpc.base import ServiceRequest


@dataclass(frozen=True)
class SendTestNotificationRequest(ServiceRequest[None]):
    """Send a test notification to the feed's target for `role`."""

    service = "sla"
    kind = "send_test"

    feed: str
    role: TargetRole


@dataclass(frozen=True)
class SnoozeFeedRequest(ServiceRequest[None]):
    """Suppress the feed's notifications before `until`. None ends the snooze."""

    service = "sla"
    kind = "snooze"

    feed: str
    until: datetime | None
