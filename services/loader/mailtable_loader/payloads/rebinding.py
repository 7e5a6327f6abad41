"""Points a held delivery at the payload that its feed selects now, before a retry."""

from collections.abc import Collection
from contextlib import suppress

from mailtable_core.context import Context
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.feed.payload_options import BODY_PART, PENDING_LINK_PART
from mailtable_core.statuses import ReasonCode
from mailtable_loader.links.selection import compute_link_part
from mailtable_loader.models import Delivery
from mailtable_loader.payloads.link import has_error_response
from mailtable_loader.payloads.link_retrieval import find_link, get_payload_columns
from mailtable_loader.repositories import link_downloads
from mailtable_tables.errors import InvalidFileError


async def rebind_payloads(ctx: Context, delivery_ids: Collection[str]) -> None:
    feeds = (await ctx.get_catalog()).feeds
    held_deliveries = await ctx.state.read(link_downloads.list_held_deliveries, delivery_ids)
    for delivery, reason_code in held_deliveries:
        feed = feeds.get(delivery.feed)
        if feed is None:
            continue
        if not await _has_other_payload(ctx, feed, delivery, reason_code):
            if await has_error_response(ctx, feed, delivery, reason_code):
                # The stored file stays until a download replaces it.
                pending = get_payload_columns(delivery, PENDING_LINK_PART)
                await ctx.state.write(link_downloads.replace_held_payload, delivery.id, pending)
            continue
        payload = link_downloads.PayloadColumns(
            part=BODY_PART if feed.payload == "body" else PENDING_LINK_PART,
            filename="",
            size=delivery.size,
            sha256=delivery.fingerprint,
            payload_key=None,
        )
        is_replaced = await ctx.state.write(
            link_downloads.replace_held_payload, delivery.id, payload
        )
        if is_replaced and delivery.payload_key:
            await ctx.originals.delete([delivery.payload_key])


async def _has_other_payload(
    ctx: Context, feed: Feed, delivery: Delivery, reason_code: str
) -> bool:
    """An attachment with data, and a download that the feed still selects, are never given up."""
    if feed.payload == "attachment":
        return False
    if not delivery.payload_key:
        return delivery.part < 0 or reason_code == ReasonCode.NO_FILE
    if delivery.part == PENDING_LINK_PART:
        return False  # A repeated download was interrupted.
    with suppress(InvalidFileError):
        return compute_link_part(await find_link(ctx, feed, delivery)) != delivery.part
    return False
