"""Retry, release, dismiss and undo. The loader performs each; these return the result."""

from collections.abc import Sequence

from mailtable_core.context import Context
from mailtable_core.errors import ConflictError, NotFoundError, PermanentError
from mailtable_core.operations.audit_log import record_audit_entry
from mailtable_core.operations.deliveries import (
    DeliveryAction,
    DeliverySummary,
    read_delivery_summaries,
)
from mailtable_core.operations.repair.reloads import ProgressCallback, wait_for_result
from mailtable_core.rpc.client import send_request
from mailtable_core.rpc.loader_requests import (
    DismissDeliveryRequest,
    RequeueRequest,
    UndoDeliveryRequest,
)
from mailtable_core.rpc.messages import MAX_DELIVERIES_PER_REQUEST
from mailtable_core.state.tables.loader import deliveries
from mailtable_core.statuses import DeliveryStatus

# Added to `wait_seconds`, for the loader to claim the request and queue the deliveries.
REQUEUE_TIMEOUT_MARGIN_SECONDS = 30


_NOT_ALLOWED_MESSAGES: dict[DeliveryAction, str] = {
    "retry": "Only a held, duplicate or superseded delivery can be retried.",
    "release": "Only a repeated or superseded file, or one that a check held, can be released. "
    "For other reasons, fix the feed or the table and retry.",
    "replace_earlier": "Only a file held for its date or its rows can replace the earlier.",
    "dismiss": "Only a waiting, held, duplicate or superseded delivery can be dismissed.",
    "undo": "Only a loaded delivery can be undone.",
    "reload": "Only a loaded or withdrawn delivery can be reloaded.",
}


async def retry_deliveries(
    ctx: Context,
    delivery_ids: Sequence[str] = (),
    *,
    feed: str | None = None,
    all_held: bool = False,
    wait_seconds: float = 20,
) -> list[DeliverySummary]:
    """Retry `delivery_ids`, the held deliveries of `feed`, or all held deliveries."""
    if bool(delivery_ids) == bool(feed or all_held):
        raise PermanentError("Name the deliveries to retry, or else a feed or all held ones.")
    if delivery_ids:
        summaries = await require_action_allowed(ctx, "retry", delivery_ids)
    else:
        conditions = [deliveries.c.status == DeliveryStatus.HELD]
        if feed:
            (await ctx.get_catalog()).get_entry("feeds", feed)
            conditions.append(deliveries.c.feed == feed)
        summaries = await ctx.state.read(
            read_delivery_summaries, *conditions, limit=MAX_DELIVERIES_PER_REQUEST
        )
    if not summaries:
        return []
    retried = await _requeue_deliveries(
        ctx, [delivery.id for delivery in summaries], [], wait_seconds
    )
    await _record_action(ctx, "retry", summaries)
    return retried


async def release_delivery(
    ctx: Context, delivery_id: str, *, replace_earlier: bool = False, wait_seconds: float = 20
) -> DeliverySummary:
    """Load a delivery despite the one check that stopped it. Every other check still applies."""
    action: DeliveryAction = "replace_earlier" if replace_earlier else "release"
    [summary] = await require_action_allowed(ctx, action, [delivery_id])
    waived_check = action if replace_earlier else str(summary.reason_code)
    released = await _requeue_deliveries(ctx, [delivery_id], [waived_check], wait_seconds)
    await _record_action(ctx, action, [summary])
    return _find_delivery(released, delivery_id)


async def waive_checks(
    ctx: Context, delivery_id: str, codes: Sequence[str], *, wait_seconds: float = 20
) -> DeliverySummary:
    """Retry a delivery, and record that the checks with `codes` do not apply to it."""
    summaries = await require_action_allowed(ctx, "retry", [delivery_id])
    retried = await _requeue_deliveries(ctx, [delivery_id], list(codes), wait_seconds)
    await _record_action(ctx, "release", summaries)
    return _find_delivery(retried, delivery_id)


async def dismiss_delivery(ctx: Context, delivery_id: str) -> DeliverySummary:
    """Withdraw a delivery that was not loaded. Only a reload that names it loads it."""
    summaries = await require_action_allowed(ctx, "dismiss", [delivery_id])
    await send_request(ctx, DismissDeliveryRequest(delivery_id))
    await _record_action(ctx, "dismiss", summaries)
    return await _read_summary(ctx, delivery_id)


async def undo_delivery(
    ctx: Context,
    delivery_id: str,
    *,
    allow_data_loss: bool = False,
    on_progress: ProgressCallback | None = None,
) -> DeliverySummary:
    """Withdraw a loaded delivery, and make the table what it would be without it."""
    summaries = await require_action_allowed(ctx, "undo", [delivery_id])
    if job_id := await send_request(ctx, UndoDeliveryRequest(delivery_id, allow_data_loss)):
        await wait_for_result(ctx, job_id, on_progress)
    await _record_action(ctx, "undo", summaries)
    return await _read_summary(ctx, delivery_id)


async def require_action_allowed(
    ctx: Context, action: DeliveryAction, delivery_ids: Sequence[str]
) -> list[DeliverySummary]:
    if len(delivery_ids) > MAX_DELIVERIES_PER_REQUEST:
        raise PermanentError(f"Pass at most {MAX_DELIVERIES_PER_REQUEST:,} delivery ids.")
    summaries = await ctx.state.read(read_delivery_summaries, deliveries.c.id.in_(delivery_ids))
    if unknown_ids := set(delivery_ids) - {delivery.id for delivery in summaries}:
        raise NotFoundError(f"There is no delivery {min(unknown_ids)}.")
    for delivery in summaries:
        if action not in delivery.actions:
            adds_detail = delivery.reason_code not in (None, delivery.status)
            reason_suffix = f" ({delivery.reason_code})" if adds_detail else ""
            raise ConflictError(
                f"Delivery {delivery.id[:8]} is {delivery.status}{reason_suffix}. "
                f"{_NOT_ALLOWED_MESSAGES[action]}"
            )
    return summaries


async def _requeue_deliveries(
    ctx: Context, delivery_ids: list[str], waived_checks: list[str], wait_seconds: float
) -> list[DeliverySummary]:
    request = RequeueRequest(
        delivery_ids=delivery_ids, waived_checks=waived_checks, wait_seconds=wait_seconds
    )
    timeout_seconds = wait_seconds + REQUEUE_TIMEOUT_MARGIN_SECONDS
    queued_ids = await send_request(ctx, request, timeout_seconds=timeout_seconds)
    return await ctx.state.read(
        read_delivery_summaries, deliveries.c.id.in_({*delivery_ids, *queued_ids})
    )


async def _record_action(
    ctx: Context, action: DeliveryAction, summaries: Sequence[DeliverySummary]
) -> None:
    for feed in sorted({delivery.feed for delivery in summaries}):
        delivery_ids = [delivery.id for delivery in summaries if delivery.feed == feed]
        await record_audit_entry(ctx, action.replace("_", " "), feed, deliveries=delivery_ids)


async def _read_summary(ctx: Context, delivery_id: str) -> DeliverySummary:
    summaries = await ctx.state.read(read_delivery_summaries, deliveries.c.id == delivery_id)
    return _find_delivery(summaries, delivery_id)


def _find_delivery(summaries: list[DeliverySummary], delivery_id: str) -> DeliverySummary:
    for delivery in summaries:
        if delivery.id == delivery_id:
            return delivery
    raise NotFoundError("The file contains no table, so its delivery was deleted.")
