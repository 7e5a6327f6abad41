"""Changes a feed to repair it. A change is tried on the stored mail before it is saved."""

from dataclasses import dataclass
from typing import Any

from mailtable_core.context import Context
from mailtable_core.errors import ConflictError, PermanentError
from mailtable_core.operations.definitions.crud import (
    DefinitionView,
    get_definition,
    patch_definition,
)
from mailtable_core.operations.definitions.impact import preview_feed_impact
from mailtable_core.operations.deliveries import DeliveryDetail, DeliverySummary, get_delivery
from mailtable_core.operations.repair.delivery_actions import retry_deliveries
from mailtable_core.rpc.feed_impact import DEFAULT_IMPACT_MESSAGES, FeedImpact, TrialOutcome
from mailtable_core.statuses import RELEASABLE_REASON_CODES, DeliveryStatus, ReasonCode

# A file that is held for one of these was read correctly, and can be released afterwards.
_ACCEPTED_REASON_CODES = RELEASABLE_REASON_CODES - {ReasonCode.TOO_MANY_BAD_ROWS}


@dataclass(frozen=True)
class FeedFix:
    feed: str
    keys: dict[str, Any]  # The changed top-level keys. None removes a key.
    delivery_id: str | None = None  # The file that must load with the change.
    version: int | None = None  # The version of the feed from which `keys` were derived.


@dataclass(frozen=True)
class FixPreview:
    feed: DefinitionView
    impact: FeedImpact
    delivery: DeliverySummary | None
    outcome: TrialOutcome | None  # Of the delivery's file, with the change.
    refusal: str | None  # Why the change cannot be saved.


async def preview_feed_fix(
    ctx: Context, fix: FeedFix, *, limit: int = DEFAULT_IMPACT_MESSAGES
) -> FixPreview:
    """Try `fix` on its delivery and on the feed's latest `limit` messages. Nothing is saved."""
    feed = await get_definition(ctx, "feeds", fix.feed)
    if fix.version not in (None, feed.version):
        raise ConflictError(f"Feed {fix.feed} was changed meanwhile. Reload this page first.")
    detail = await get_delivery(ctx, fix.delivery_id, limit=0) if fix.delivery_id else None
    if detail and detail.delivery.feed != fix.feed:
        raise PermanentError(f"Delivery {detail.delivery.id[:8]} is not of feed {fix.feed}.")
    impact = await preview_feed_impact(
        ctx,
        fix.feed,
        {key: value for key, value in (feed.spec | fix.keys).items() if value is not None},
        limit=limit,
        message_ids=[detail.delivery.message_id] if detail else [],
    )
    if detail is None:
        return FixPreview(feed, impact, delivery=None, outcome=None, refusal=None)
    outcome = _find_outcome(impact, detail)
    return FixPreview(feed, impact, detail.delivery, outcome, _find_refusal(outcome))


async def check_feed_fix(ctx: Context, fix: FeedFix) -> FixPreview:
    """Raise PermanentError unless the file of `fix` can be read with the change."""
    preview = await preview_feed_fix(ctx, fix, limit=1)
    if preview.refusal:
        raise PermanentError(f"Nothing was changed. {preview.refusal}")
    return preview


async def apply_feed_fix(ctx: Context, fix: FeedFix) -> list[DeliverySummary]:
    """Check and save `fix`. If its delivery is held, retry it, and return the results."""
    preview = await check_feed_fix(ctx, fix)
    await patch_definition(ctx, "feeds", fix.feed, fix.keys, version=preview.feed.version)
    if preview.delivery and preview.delivery.status == DeliveryStatus.HELD:
        return await retry_deliveries(ctx, [preview.delivery.id])
    return []


def _find_outcome(impact: FeedImpact, detail: DeliveryDetail) -> TrialOutcome | None:
    outcomes = {
        file.part: file.after
        for message in impact.messages
        if message.message_id == detail.delivery.message_id
        for file in message.files
        if file.after
    }
    # A body or a link has a negative part number, which a change of `payload` replaces.
    other_payloads = (outcome for part, outcome in outcomes.items() if min(part, detail.part) < 0)
    return outcomes.get(detail.part) or next(other_payloads, None)


def _find_refusal(outcome: TrialOutcome | None) -> str | None:
    if outcome is None:
        return "With this change, the feed would no longer select the file."
    is_held = outcome.status == "held" and outcome.reason_code not in _ACCEPTED_REASON_CODES
    if is_held or outcome.status == "ignored":
        return f"With this change, the file would not load. {outcome.reason or ''}".rstrip()
    return None
