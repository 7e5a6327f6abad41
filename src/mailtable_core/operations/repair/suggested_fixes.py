"""The changes of a feed that are offered for a held delivery."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, func, select

from mailtable_core.context import Context
from mailtable_core.operations.definitions.crud import get_definition
from mailtable_core.operations.repair.feed_fixes import FeedFix
from mailtable_core.state.tables.loader import deliveries, rejected_rows
from mailtable_core.statuses import DeliveryStatus, ReasonCode


@dataclass(frozen=True)
class FixStep:
    keys: dict[str, Any]
    column: str | None = None  # The column that `keys` are set on. None for the feed.


@dataclass(frozen=True)
class SuggestedFix:
    steps: list[FixStep]  # May quote a cell.
    fix: FeedFix


async def list_suggested_fixes(ctx: Context, delivery_id: str) -> list[SuggestedFix]:
    """Return the keys with which the loader could read the file, and then other options."""
    stored_rejection_count = select(func.count()).where(rejected_rows.c.delivery_id == delivery_id)
    query = select(
        deliveries.c.feed,
        deliveries.c.reason_code,
        deliveries.c.fixes,
        deliveries.c.rejected,
        deliveries.c.row_counts,
        stored_rejection_count.scalar_subquery().label("stored_rejection_count"),
    ).where(deliveries.c.id == delivery_id, deliveries.c.status == DeliveryStatus.HELD)
    rows, catalog = await ctx.state.fetch_rows(query), await ctx.get_catalog()
    if not rows or rows[0].feed not in catalog.feeds:
        return []
    [delivery] = rows
    feed = await get_definition(ctx, "feeds", delivery.feed)
    candidates = [[FixStep(**step) for step in steps] for steps in delivery.fixes or []]
    if _can_skip_bad_rows(delivery, catalog.feeds[delivery.feed].max_bad_share):
        candidates.append([FixStep({"on_bad_rows": "skip"})])
    return [
        SuggestedFix(steps, FeedFix(feed.name, keys, delivery_id, feed.version))
        for steps in candidates
        if (keys := _build_changed_keys(feed.spec, steps))
    ]


def merge_fix_steps(columns: list[dict[str, Any]], steps: Iterable[FixStep]) -> dict[str, Any]:
    """Return the top-level keys that `steps` set on a feed with `columns`."""
    keys: dict[str, Any] = {}
    for step in steps:
        if step.column is None:
            keys |= step.keys
        else:
            keys["columns"] = [
                column | step.keys if column["name"] == step.column else column
                for column in keys.get("columns", columns)
            ]
    return keys


def _can_skip_bad_rows(delivery: Row[*tuple[Any, ...]], max_bad_share: float) -> bool:
    """Return whether the held `delivery` is within the limits of `on_bad_rows: skip`."""
    valid_row_count = (delivery.row_counts or {}).get("data", 0)
    return bool(
        delivery.reason_code in (ReasonCode.BAD_VALUE, ReasonCode.BAD_ROW)
        and 0 < delivery.rejected <= max_bad_share * (valid_row_count + delivery.rejected)
        # A file is held if it has more bad rows than can be stored.
        and delivery.rejected == delivery.stored_rejection_count
    )


def _build_changed_keys(spec: dict[str, Any], steps: list[FixStep]) -> dict[str, Any]:
    keys = merge_fix_steps(spec["columns"], steps)
    return {key: value for key, value in keys.items() if value != spec.get(key)}
