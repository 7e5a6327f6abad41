"""The interface that each kind of payload implements."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from mailtable_contracts import File
from mailtable_contracts.read_options import Column
from mailtable_core.context import Context
from mailtable_core.definitions.feed.model import Feed
from mailtable_loader.models import Delivery
from mailtable_tables.errors import InvalidFileError


class StoredFile(NamedTuple):
    """A file in `ctx.originals` that is too large to read into memory."""

    key: str


class Payload(NamedTuple):
    # A raw message if `attachment_index` is set, and otherwise the file itself.
    content: bytes | StoredFile
    attachment_index: int | None = None  # Or BODY_PART.
    filename: str = ""  # For format detection. An attachment has its own filename.


class PayloadResolver(ABC):
    # Whether the rows of an appended payload are compared with those of earlier deliveries.
    can_repeat_rows: ClassVar[bool] = True

    @abstractmethod
    def select_files(self, attachments: Sequence[File], whole_message: File) -> Sequence[File]:
        """Return one file for each delivery of a message whose `attachments` matched the feed."""

    def needs_fetch(self, feed: Feed, delivery: Delivery) -> bool:
        """Return whether `fetch_payload` must run before `delivery` can be resolved."""
        return False

    async def fetch_payload(self, ctx: Context, delivery: Delivery) -> str:
        """Copy the payload from a remote source to `ctx.originals`, and return its storage key.

        The caller holds no table lease, so this method may be slow. InvalidFileError holds the
        delivery. After any other error the delivery stays waiting, and the fetch is retried.
        """
        raise NotImplementedError

    @abstractmethod
    async def resolve_payloads(
        self, ctx: Context, batch: Sequence[Delivery], columns: Sequence[Column]
    ) -> list[Payload | InvalidFileError]:
        """Return a payload or an error for each delivery in `batch`, in the same order.

        The caller holds the table's lease, so read only the state database and `ctx.originals`.
        """
