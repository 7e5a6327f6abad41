"""The reasons for which a feed can be overdue."""

from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from mailtable_contracts import stable_id
from mailtable_core.definitions.feed.sla_options import TargetRole


class CauseCode(StrEnum):
    """The values are stored, and published in events and webhooks."""

    WAITING = "waiting"
    DESTINATION_DOWN = "destination_down"
    HELD = "held"
    INBOX_FAILING = "inbox_failing"
    INBOX_PAUSED = "inbox_paused"
    DUPLICATE = "duplicate"
    SUPERSEDED = "superseded"
    WITHDRAWN = "withdrawn"
    UNREADABLE = "unreadable"
    UNMATCHED = "unmatched"
    NOT_REPLAYED = "not_replayed"
    NOTHING_SENT = "nothing_sent"


class InboxIncident(NamedTuple):
    """A period in which no mail is collected from an inbox."""

    id: str
    inbox: str
    since: datetime
    cause: CauseCode
    detail: str

    def build_notification_id(
        self, target_hash: str, role: TargetRole = "reminder", repeat_index: int = 0
    ) -> str:
        return stable_id(self.id, self.cause.value, target_hash, role, repeat_index)


class OverdueCause(NamedTuple):
    code: CauseCode
    detail: str
    console_path: str | None = None
    incident: InboxIncident | None = None

    @property
    def is_transient(self) -> bool:
        """Whether mail is in transit that may still meet the deadline."""
        return self.code == CauseCode.WAITING
