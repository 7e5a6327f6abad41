"""Downloads a delivery's rejected rows, and the file that was stored for `payload: link`."""

import asyncio
from collections.abc import AsyncIterator
from typing import NamedTuple

from sqlalchemy import select

from mailtable_core.context import Context
from mailtable_core.errors import NotFoundError
from mailtable_core.operations.audit_log import record_audit_entry
from mailtable_core.operations.deliveries import RejectedRow, get_delivery
from mailtable_core.state.tables.loader import deliveries

_CHUNK_BYTES = 1024**2


class LinkedFile(NamedTuple):
    filename: str
    chunks: AsyncIterator[bytes]


async def download_rejected_rows(ctx: Context, delivery_id: str) -> list[RejectedRow]:
    """Return all stored rejected rows of a delivery, and record that in the audit log."""
    contents = (await get_delivery(ctx, delivery_id, limit=None)).contents
    await record_audit_entry(ctx, "download rejected rows", delivery_id)
    return contents.rejected_rows if contents else []


async def open_linked_file(ctx: Context, delivery_id: str) -> LinkedFile:
    """Return the file that was downloaded for `delivery_id`, and record that in the audit log."""
    file = await find_linked_file(ctx, delivery_id)
    await record_audit_entry(ctx, "download linked file", delivery_id)
    return file


async def find_linked_file(ctx: Context, delivery_id: str) -> LinkedFile:
    query = select(deliveries.c.filename, deliveries.c.payload_key).filter_by(id=delivery_id)
    rows = await ctx.state.fetch_rows(query.where(deliveries.c.payload_key.is_not(None)))
    if not rows or not await ctx.originals.find_existing([rows[0].payload_key]):
        raise NotFoundError(
            f"Delivery {delivery_id[:8]} has no stored download. "
            "An attachment or a body is in the original of its message."
        )
    return LinkedFile(rows[0].filename, _iter_chunks(ctx, rows[0].payload_key))


async def _iter_chunks(ctx: Context, key: str) -> AsyncIterator[bytes]:
    async with ctx.originals.open_local_path(key) as path:
        with path.open("rb") as file:
            while chunk := await asyncio.to_thread(file.read, _CHUNK_BYTES):
                yield chunk
