"""Finds the link in a delivery's message, and downloads it to the store of originals."""

import asyncio
from contextlib import suppress
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

from mailtable_core.context import Context
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.errors import TransientError
from mailtable_core.statuses import ReasonCode
from mailtable_loader.links.error_responses import (
    MAX_ERROR_BYTES,
    is_error_response,
)
from mailtable_loader.links.selection import compute_link_part, select_link
from mailtable_loader.models import Delivery
from mailtable_loader.payloads.attachment import fetch_original
from mailtable_loader.repositories.link_downloads import PayloadColumns, record_download
from mailtable_loader.repositories.sender_authentication import check_authentication
from mailtable_tables.errors import InvalidFileError

if TYPE_CHECKING:
    from mailtable_core.net.http_client import HttpClient


async def find_link(ctx: Context, feed: Feed | None, delivery: Delivery) -> str:
    """Return the URL to download for `delivery`, or raise the reason to hold it."""
    if feed is None:
        raise InvalidFileError(ReasonCode.FEED_DELETED, f"Feed {delivery.feed} has been deleted.")
    if feed.link is None:
        raise InvalidFileError(
            ReasonCode.NO_LINK,
            f"The feed now has payload: {feed.payload}. Retry the delivery to load the body, or "
            "dismiss it and replay the message to load its attachments.",
        )
    if error := check_authentication(feed, delivery):
        raise error
    original_key = delivery.original_key or await fetch_original(ctx, delivery)
    if not (originals := await ctx.originals.get([original_key])):
        raise InvalidFileError(ReasonCode.ORIGINAL_MISSING, "The original message is not stored.")
    return await asyncio.to_thread(
        select_link,
        originals[original_key],
        feed.link,
        is_trusted_forward=delivery.is_trusted_forward,
    )


def get_payload_columns(delivery: Delivery, part: int) -> PayloadColumns:
    """Return the columns that keep the stored download of `delivery`, with a new `part`."""
    return PayloadColumns(
        part=part,
        filename=delivery.filename,
        size=delivery.size,
        sha256=delivery.sha256,
        payload_key=delivery.payload_key,
    )


async def store_linked_file(
    ctx: Context, client: "HttpClient", delivery: Delivery
) -> PayloadColumns:
    """Download the link of `delivery` to the store of originals."""
    feed = (await ctx.get_catalog()).feeds.get(delivery.feed)
    url = await find_link(ctx, feed, delivery)
    assert feed
    if delivery.payload_key:
        # The stored file may be a report with renamed columns, whose link has since expired.
        payload = get_payload_columns(delivery, compute_link_part(url))
        with suppress(InvalidFileError, TransientError):
            payload = await _download_file(ctx, client, feed, delivery, url)
        return payload
    return await _download_file(ctx, client, feed, delivery, url)


async def record_linked_file(ctx: Context, delivery: Delivery, payload: PayloadColumns) -> None:
    """Make `delivery` refer to the stored file, and delete the file that is then unused."""
    is_recorded = await ctx.state.write(record_download, delivery.id, payload)
    unused_key = delivery.payload_key if is_recorded else payload.payload_key
    if unused_key and payload.payload_key != delivery.payload_key:
        await ctx.originals.delete([unused_key])


async def _download_file(
    ctx: Context, client: "HttpClient", feed: Feed, delivery: Delivery, url: str
) -> PayloadColumns:
    from mailtable_loader.links.download import download_link  # httpx is slow to import.

    # An anonymous file, so that neither a crash nor a failed download leaves anything behind.
    with TemporaryFile() as file:
        message_age = ctx.now() - delivery.received_at
        download = await download_link(ctx, client, feed, url, file, message_age=message_age)
        file.seek(0)
        if delivery.payload_key and is_error_response(file.read(MAX_ERROR_BYTES + 1), feed):
            return get_payload_columns(delivery, compute_link_part(url))
        # With the digest in the key, a replica that lost its lease cannot overwrite another file.
        key = f"{delivery.received_at:%Y-%m}/{delivery.id}-{download.sha256[:16]}.download"
        file.seek(0)
        await ctx.originals.put_file(key, file)
    return PayloadColumns(
        part=compute_link_part(url),
        filename=download.filename,
        size=download.size,
        sha256=download.sha256,
        payload_key=key,
    )
