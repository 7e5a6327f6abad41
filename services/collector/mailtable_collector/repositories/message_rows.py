"""The typed row of the `messages` table, and its construction from a fetched message."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from mailtable_collector.parsing.arrival_time import parse_header_time
from mailtable_collector.parsing.forward_dates import UNKNOWN_SEND_TIME, SendTime
from mailtable_collector.parsing.message import parse_fetched_message
from mailtable_collector.sources.base import FetchedMessage, InboxContext
from mailtable_contracts import stable_id
from mailtable_core.mime.origin_hash import compute_origin_hash
from mailtable_core.state.tables.collector import IMPORT_SOURCE_TYPE


@dataclass(kw_only=True)
class MessageIdentity:
    """The columns that identify a message. Each field has the name of its column."""

    id: str
    inbox: str
    source_type: str
    source_message_id: str | None
    uid_validity: int | None
    uid: int
    received_at: datetime
    fingerprint: str
    own_fingerprint: str
    header_hash: str | None
    origin_hash: str | None
    whole: bool
    size: int
    sender: str
    attachments: list[dict[str, Any]]

    @property
    def is_imported(self) -> bool:
        return self.source_type == IMPORT_SOURCE_TYPE


@dataclass(kw_only=True)
class MessageRow(MessageIdentity):
    """A row to insert. The table definition describes the columns."""

    subject: str
    shown_sender: str
    shown_subject: str
    damaged_files: list[str]
    is_auto_reply: bool
    record: dict[str, Any]
    authentication: str | None
    original: str | None
    problem: str | None
    failed: bool
    retry_at: datetime | None
    collected_at: datetime
    original_sent_at: datetime | None
    earliest_sent_at: datetime | None

    def set_arrival_time(self, received_at: datetime) -> None:
        """Set `received_at` and the columns that are derived from it."""
        self.received_at = received_at
        if self.original_sent_at:
            self.original_sent_at = min(self.original_sent_at, received_at)
        if self.original:
            self.original = build_original_key(self.id, received_at)

    def set_own_fingerprint(self, fingerprint: str) -> None:
        """Set both fingerprints and the columns that are derived from them."""
        self.fingerprint = self.own_fingerprint = fingerprint
        self.id = stable_id("message", self.inbox, fingerprint)
        self.original = build_original_key(self.id, self.received_at)


def build_original_key(message_id: str, received_at: datetime) -> str:
    return f"{received_at.year}-{received_at.month:02}/{message_id}.eml"


def build_message_row(
    inbox: InboxContext, fetched: FetchedMessage, *, source_type: str, uid_validity: int | None
) -> MessageRow:
    """Parse `fetched`. This is CPU-bound, so call it in a thread."""
    definition, ref, now = inbox.definition, fetched.ref, inbox.ctx.now()
    message = parse_fetched_message(fetched, definition, inbox.ctx.settings)
    # A failed message on a server has no reliable fingerprint, so its location identifies it.
    # Its original is not stored: it can be fetched again, and the quota would never count it.
    is_placeholder = message.failed and source_type != IMPORT_SOURCE_TYPE
    id_parts = (uid_validity, ref.uid) if is_placeholder else (message.fingerprint,)
    message_id = stable_id("message", inbox.name, *id_parts)
    has_original = fetched.original is not None and not is_placeholder

    received_at, send_time = ref.received_at, message.send_time
    if received_at is None:  # A failed message, or an imported one without a valid date.
        received_at = min(now, parse_header_time(message.record.headers.get("date", "")) or now)
        send_time = UNKNOWN_SEND_TIME if send_time == SendTime() else send_time

    row = MessageRow(
        id=message_id,
        inbox=inbox.name,
        source_type=source_type,
        source_message_id=ref.source_message_id,
        uid_validity=uid_validity,
        uid=ref.uid,
        received_at=received_at,
        fingerprint=message.fingerprint,
        own_fingerprint=message.fingerprint,
        # This uses the uncorrected time, which is the same for every download of the message.
        header_hash=None if message.failed else message.compute_header_hash(received_at),
        origin_hash=None if message.failed else compute_origin_hash(message.record.headers),
        whole=fetched.original is not None,
        size=ref.size if fetched.original is None else len(fetched.original),
        sender=message.senders[0] if len(message.senders) == 1 else "",
        subject=message.subject,
        shown_sender=definition.redact_text(message.senders[0] if message.senders else ""),
        shown_subject=definition.redact_text(message.subject),
        attachments=[file.model_dump() for file in message.attachments],
        damaged_files=list(message.damaged_files),
        is_auto_reply=message.is_auto_reply,
        record=message.record.model_dump(),
        authentication=message.authentication,
        original=build_original_key(message_id, received_at) if has_original else None,
        problem=message.problem,
        failed=message.failed,
        retry_at=now if fetched.is_transient else None,
        collected_at=now,
        original_sent_at=send_time.estimate,
        earliest_sent_at=send_time.earliest,
    )
    row.set_arrival_time(min(received_at, now))
    return row
