"""Releases or dismisses several deliveries. Nothing starts unless each allows the action."""

from collections.abc import Sequence

from mailtable_core.context import Context
from mailtable_core.errors import PermanentError
from mailtable_core.operations.deliveries import (
    DeliveryAction,
    DeliverySummary,
    read_delivery_summaries,
)
from mailtable_core.operations.repair.delivery_actions import (
    dismiss_delivery,
    release_delivery,
    require_action_allowed,
)
from mailtable_core.state.tables.loader import deliveries


async def release_deliveries(
    ctx: Context, delivery_ids: Sequence[str], *, replace_earlier: bool, wait_seconds: float
) -> list[DeliverySummary]:
    """Release `delivery_ids` oldest first, and return their results in that order."""
    action: DeliveryAction = "replace_earlier" if replace_earlier else "release"
    for delivery in await _list_oldest_first(ctx, action, delivery_ids):
        # Releasing a file retries the others of its mail. Only the reason that the caller saw
        # may be waived.
        if any(
            action in current.actions and current.reason_code == delivery.reason_code
            for current in await _read_summaries(ctx, [delivery.id])
        ):
            await release_delivery(
                ctx, delivery.id, replace_earlier=replace_earlier, wait_seconds=wait_seconds
            )
    return await _read_summaries(ctx, delivery_ids)


async def dismiss_deliveries(ctx: Context, delivery_ids: Sequence[str]) -> list[DeliverySummary]:
    """Dismiss `delivery_ids`, and return their results, oldest first."""
    targets = await _list_oldest_first(ctx, "dismiss", delivery_ids)
    return [await dismiss_delivery(ctx, delivery.id) for delivery in targets]


async def _list_oldest_first(
    ctx: Context, action: DeliveryAction, delivery_ids: Sequence[str]
) -> list[DeliverySummary]:
    if not delivery_ids:
        raise PermanentError("Name at least one delivery.")
    return (await require_action_allowed(ctx, action, delivery_ids))[::-1]


async def _read_summaries(ctx: Context, delivery_ids: Sequence[str]) -> list[DeliverySummary]:
    return (await ctx.state.read(read_delivery_summaries, deliveries.c.id.in_(delivery_ids)))[::-1]
