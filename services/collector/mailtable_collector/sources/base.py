"""The interface between the collector and a mail server.

A source returns raw RFC 5322 bytes, so parsing, fingerprints and storage are the same for every
protocol. To add a source, implement `MailSource` in a sub-package and list it in `registry.py`.
"""

from collections.abc import AsyncIterator, Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from mailtable_core.context import Context
from mailtable_core.definitions.inbox.base import Inbox
from mailtable_core.mime.part import MimePart
from mailtable_core.state.signals import SignalWaiter
from mailtable_core.state.tables.collector import Checkpoint


class InboxContext(NamedTuple):
    """One inbox of the catalog, and the process context in which it is read."""

    ctx: Context
    name: str
    definition: Inbox
    created_at: datetime

    @property
    def start_time(self) -> datetime:
        """The time before which messages are not collected."""
        return self.definition.get_start_time(self.created_at)


class SourceCursor(NamedTuple):
    """A position in a mailbox. It is stored in the transaction that stores the messages."""

    mailbox: str  # Identifies the server, account and folder.
    # Identifies one numbering of the mailbox. A source that assigns UIDs itself derives it
    # from `Checkpoint.scan`, because each rescan restarts the numbering.
    uid_validity: int
    last_uid: int = 0  # Each message up to this UID is stored, deleted or before the start time.
    token: str | None = None  # Opaque source state, such as a delta link.


class MessageRef(NamedTuple):
    """What a source knows about a message before downloading it."""

    # Increases with each message of a mailbox, and orders messages with equal arrival times.
    uid: int
    size: int = 0  # An estimate in bytes.
    received_at: datetime | None = None
    sequence_number: int | None = None  # The 1-based position in the mailbox, if reported.
    source_message_id: str | None = None  # The server's own id, if that is not `uid`.


class FetchedMessage(NamedTuple):
    """The result of a download. One of `original`, `outline` and `problem` is set."""

    ref: MessageRef
    original: bytes | None = None
    outline: MimePart | None = None  # Headers and body text, for `fetch_attachments: false`.
    header: bytes = b""
    problem: str | None = None
    is_transient: bool = False  # Whether a later poll retries the download.


class FetchBatch(NamedTuple):
    messages: list[FetchedMessage]  # In ascending UID order.
    cursor: SourceCursor  # The position after `messages`.
    backlog_count: int = 0
    # Some messages after this batch. Their times bound an arrival time that is in the future.
    upcoming_refs: Sequence[MessageRef] = ()
    # For a source that lists server ids in no fixed order: the ids that `cursor` has now passed,
    # whether collected or skipped, and the ids that have left the mailbox.
    processed_ids: Sequence[str] = ()
    removed_ids: Sequence[str] = ()


class MessageScan(Protocol):
    """One pass from a checkpoint to the newest message of the mailbox."""

    @property
    def is_finished(self) -> bool: ...

    @property
    def isolated_message(self) -> MessageRef | None:
        """The message being fetched alone because it is `Checkpoint.suspect_uid`, if any.

        If the fetch is aborted again, the poller records that message as failed and continues.
        """

    async def fetch_next_batch(self) -> FetchBatch:
        """Download at most `round_messages` messages and about `round_bytes` bytes."""


class MailSource(Protocol):
    """A read-only connection to the mailbox of one inbox.

    Call `open` before any other coroutine. Methods raise the errors of `errors.py`, or another
    TransientError or PermanentError. An error that affects only one message is returned as
    `FetchedMessage.problem`, so that the cursor advances past that message.
    """

    @property
    def inbox(self) -> InboxContext: ...

    @property
    def is_open(self) -> bool: ...

    @property
    def has_announced_mail(self) -> bool:
        """Whether the server has reported new mail since the last call of `open`."""

    async def open(self, checkpoint: Checkpoint) -> SourceCursor:
        """Connect if necessary, and return the position that `checkpoint` refers to.

        Raise RescanRequiredError if `checkpoint` is not valid for the mailbox.
        """

    async def start_scan(self, checkpoint: Checkpoint, start_time: datetime) -> MessageScan:
        """Start a pass over the messages after `checkpoint`, omitting those before `start_time`."""

    async def fetch_message(self, ref: MessageRef, uid_validity: int | None) -> FetchedMessage:
        """Download a recorded message again. Raise NotFoundError if it cannot be located."""

    def fetch_latest_messages(self, count: int) -> AsyncIterator[FetchedMessage]:
        """Download the newest `count` messages, oldest first, regardless of the checkpoint."""

    async def wait_for_change(self, waiter: SignalWaiter, timeout_seconds: float) -> bool:
        """Wait until the server reports new mail, `waiter` is woken or the timeout expires.

        Return False immediately if the server does not support push notifications.
        """

    def close(self) -> None:
        """Drop the connection. `open` may be called again."""
