"""The default payload: an attachment of a stored message."""

from collections.abc import Mapping, Sequence

from mailtable_contracts import File
from mailtable_contracts.read_options import Column
from mailtable_core.context import Context
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.errors import PermanentError
from mailtable_core.rpc.client import send_request
from mailtable_core.statuses import ReasonCode
from mailtable_loader.models import NO_ATTACHMENT, Delivery
from mailtable_loader.payloads.base import Payload, PayloadResolver
from mailtable_loader.repositories.sender_authentication import check_authentication
from mailtable_tables.errors import InvalidFileError, NotTabularError


class AttachmentResolver(PayloadResolver):
    def select_files(self, attachments: Sequence[File], whole_message: File) -> Sequence[File]:
        # A message without attachments gets one delivery, which is held with `no_file`.
        return attachments or [whole_message]

    def needs_fetch(self, feed: Feed, delivery: Delivery) -> bool:
        # The collector deletes the originals of unmatched or forged messages that exceed its quota.
        is_missing = delivery.part != NO_ATTACHMENT and not delivery.original_key
        return is_missing and not check_authentication(feed, delivery)

    async def fetch_payload(self, ctx: Context, delivery: Delivery) -> str:
        return await fetch_original(ctx, delivery)

    async def resolve_payloads(
        self, ctx: Context, batch: Sequence[Delivery], columns: Sequence[Column]
    ) -> list[Payload | InvalidFileError]:
        storage_keys = {
            delivery.original_key
            for delivery in batch
            if delivery.original_key and delivery.part != NO_ATTACHMENT
        }
        originals = await ctx.originals.get(list(storage_keys))
        return [resolve_attachment(delivery, originals) for delivery in batch]


async def fetch_original(ctx: Context, delivery: Delivery) -> str:
    """Ask the collector to store the raw message again, and return its storage key."""
    from mailtable_core.rpc.collector_requests import FetchOriginalRequest  # Slow to import.

    try:
        return await send_request(ctx, FetchOriginalRequest(delivery.message_id))
    except PermanentError as error:
        message = f"The original message is not stored, and cannot be fetched again. {error}"
        raise InvalidFileError(ReasonCode.ORIGINAL_MISSING, message) from None


def resolve_attachment(
    delivery: Delivery, originals: Mapping[str, bytes]
) -> Payload | InvalidFileError:
    if delivery.part == NO_ATTACHMENT:
        return NotTabularError(ReasonCode.NO_FILE, "The message has no attachment to load.")
    message = "The original message is not stored."
    if not delivery.original_key:
        message += " A replay or a retry fetches it again from the mailbox."
    elif delivery.original_key in originals:
        return Payload(originals[delivery.original_key], attachment_index=delivery.part)
    return InvalidFileError(ReasonCode.ORIGINAL_MISSING, message)
