"""The payload of a feed with `payload: link`: a file that is downloaded once, and then stored."""

from collections.abc import Sequence

from mailtable_contracts import File
from mailtable_contracts.read_options import Column
from mailtable_core.context import Context
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.feed.payload_options import PENDING_LINK_PART
from mailtable_core.statuses import ReasonCode
from mailtable_loader.links.error_responses import (
    ERROR_RESPONSE_CODES,
    MAX_ERROR_BYTES,
    is_error_response,
)
from mailtable_loader.models import Delivery
from mailtable_loader.payloads.base import Payload, PayloadResolver, StoredFile
from mailtable_tables.errors import InvalidFileError

# The parser streams a larger file from disk, and does not search it for verified fixes.
MAX_BUFFERED_BYTES = 32 * 1024**2
_MISSING_DOWNLOAD_MESSAGE = (
    "The downloaded file is not stored. Restore the store of originals, and retry."
)


class LinkResolver(PayloadResolver):
    def select_files(self, attachments: Sequence[File], whole_message: File) -> Sequence[File]:
        return [whole_message.model_copy(update={"part": PENDING_LINK_PART})]

    async def resolve_payloads(
        self, ctx: Context, batch: Sequence[Delivery], columns: Sequence[Column]
    ) -> list[Payload | InvalidFileError]:
        sizes = {delivery.payload_key: delivery.size for delivery in batch if delivery.payload_key}
        large_keys = [key for key, size in sizes.items() if size > MAX_BUFFERED_BYTES]
        contents: dict[str | None, bytes | StoredFile] = {}
        contents.update((await ctx.originals.get(list(sizes.keys() - large_keys))).items())
        for key in await ctx.originals.find_existing(large_keys):
            contents[key] = StoredFile(key)
        return [
            Payload(contents[delivery.payload_key], filename=delivery.filename)
            if delivery.payload_key in contents
            else InvalidFileError(ReasonCode.ORIGINAL_MISSING, _MISSING_DOWNLOAD_MESSAGE)
            for delivery in batch
        ]


async def has_error_response(
    ctx: Context, feed: Feed, delivery: Delivery, reason_code: str
) -> bool:
    """Return whether the stored download of a held delivery seems not to be the report."""
    key = delivery.payload_key
    if not key or reason_code not in ERROR_RESPONSE_CODES or delivery.size > MAX_ERROR_BYTES:
        return False
    content = (await ctx.originals.get([key])).get(key)
    return content is not None and is_error_response(content, feed)
