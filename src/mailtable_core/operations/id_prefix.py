"""Resolves abbreviated ids."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Table, select

from mailtable_core.context import Context
from mailtable_core.errors import NotFoundError, PermanentError
from mailtable_core.state.tables.loader import deliveries

_MIN_UUID = "00000000-0000-0000-0000-000000000000"
_MAX_UUID = _MIN_UUID.replace("0", "f")


async def resolve_id_prefix(ctx: Context, table: Table, prefix: str, noun: str) -> str:
    """Return the only id in `table` that starts with `prefix`. Errors call the row a `noun`."""
    normalized = prefix.strip().lower()
    rows: Sequence[Any] = []
    if normalized and set(normalized) <= set("0123456789abcdef-"):
        # A range uses the index on both databases; LIKE does not.
        min_id = normalized + _MIN_UUID[len(normalized) :]
        max_id = normalized + _MAX_UUID[len(normalized) :]
        query = select(table.c.id).where(table.c.id.between(min_id, max_id))
        rows = await ctx.state.fetch_rows(query.limit(2))
    if not rows:
        raise NotFoundError(f"There is no {noun} with the id {prefix}.")
    if len(rows) > 1:
        raise PermanentError(
            f"More than one {noun} has an id that starts with {prefix}. Give a longer prefix."
        )
    return str(rows[0].id)


async def resolve_delivery_id(ctx: Context, prefix: str) -> str:
    return await resolve_id_prefix(ctx, deliveries, prefix, "delivery")
