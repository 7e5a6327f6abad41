"""Routes that list and repair deliveries. Viewers get no field that can quote a cell."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Body, Response

from mailtable_console.auth.principal import AsEditor, AsViewer, Viewer
from mailtable_console.web.csv_export import format_csv
from mailtable_console.web.pagination import PAGE_SIZE, Limit, Offset
from mailtable_console.web.responses import build_download_response
from mailtable_contracts.read_options import ColumnType
from mailtable_core.operations import deliveries, downloads
from mailtable_core.operations.deliveries import DeliveryDetail, DeliverySummary
from mailtable_core.operations.repair import delivery_actions
from mailtable_core.operations.repair.column_fixes import ColumnFix, apply_column_fix
from mailtable_core.statuses import DeliveryStatus

router = APIRouter(tags=["deliveries"])


@router.get("/deliveries")
async def list_deliveries(
    principal: AsViewer,
    feed: str | None = None,
    status: DeliveryStatus | None = None,
    message_id: str | None = None,
    limit: Limit = PAGE_SIZE,
    offset: Offset = 0,
) -> list[DeliverySummary]:
    """List deliveries, newest first. For a viewer, `reason` is null."""
    summaries = await deliveries.list_deliveries(
        principal.ctx, feed=feed, status=status, message_id=message_id, limit=limit, offset=offset
    )
    return [_redact_for_role(principal, delivery) for delivery in summaries]


@router.get("/deliveries/{delivery_id}")
async def get_delivery(
    principal: AsViewer, delivery_id: str, limit: Limit = PAGE_SIZE, offset: Offset = 0
) -> DeliveryDetail:
    """Return a delivery with a page of its rejected rows. For a viewer, `contents` is null."""
    detail = await deliveries.get_delivery(principal.ctx, delivery_id, limit=limit, offset=offset)
    contents = detail.contents if principal.can_edit else None
    return replace(detail, delivery=_redact_for_role(principal, detail.delivery), contents=contents)


@router.get("/deliveries/{delivery_id}/rejected.csv", name="rejected_rows")
async def download_rejected_rows(principal: AsEditor, delivery_id: str) -> Response:
    """Download the rejected rows, with their reasons."""
    rows = await downloads.download_rejected_rows(principal.ctx, delivery_id)
    text = format_csv(deliveries.RejectedRow, rows)
    return build_download_response(text, f"rejected-{delivery_id[:8]}.csv")


@router.get("/deliveries/{delivery_id}/original", name="linked_file")
async def download_linked_file(principal: AsEditor, delivery_id: str) -> Response:
    """Download the file that was stored for a delivery with `payload: link`."""
    file = await downloads.open_linked_file(principal.ctx, delivery_id)
    return build_download_response(file.chunks, file.filename)


@router.post("/deliveries/retry")
async def retry_held(
    principal: AsEditor, feed: Annotated[str | None, Body(embed=True)] = None
) -> list[DeliverySummary]:
    """Try a feed's held deliveries again, or without `feed` all held ones."""
    return await delivery_actions.retry_deliveries(principal.ctx, feed=feed, all_held=not feed)


@router.post("/deliveries/{delivery_id}/retry", name="retry")
async def retry_delivery(principal: AsEditor, delivery_id: str) -> list[DeliverySummary]:
    """Try a delivery again, with any files that were held together with it."""
    return await delivery_actions.retry_deliveries(principal.ctx, [delivery_id])


@router.post("/deliveries/{delivery_id}/fix-columns")
async def fix_columns(
    principal: AsEditor,
    delivery_id: str,
    fix: Annotated[ColumnFix, Body()],
    types: Annotated[dict[str, ColumnType] | None, Body(description="Default: text.")] = None,
    renames: Annotated[
        dict[str, str] | None, Body(description="For a new column, the missing column that it is.")
    ] = None,
) -> list[DeliverySummary]:
    """Retry a file that has new or missing columns. Nothing changes unless it can then be read.

    `add` adds the new columns to the feed. `deselect` omits the new and missing ones from every
    later file. `this_file` omits them from this file, and leaves the feed as it is.
    """
    return await apply_column_fix(principal.ctx, delivery_id, fix, types or {}, renames or {})


@router.post("/deliveries/{delivery_id}/release", name="release")
async def release_delivery(
    principal: AsEditor,
    delivery_id: str,
    replace_earlier: Annotated[bool, Body(embed=True)] = False,
) -> DeliverySummary:
    """Load a delivery despite the one check that stopped it."""
    return await delivery_actions.release_delivery(
        principal.ctx, delivery_id, replace_earlier=replace_earlier
    )


@router.post("/deliveries/{delivery_id}/dismiss", name="dismiss")
async def dismiss_delivery(principal: AsEditor, delivery_id: str) -> DeliverySummary:
    """Withdraw a delivery that was not loaded. Only a reload that names it loads it."""
    return await delivery_actions.dismiss_delivery(principal.ctx, delivery_id)


@router.post("/deliveries/{delivery_id}/undo", name="undo")
async def undo_delivery(
    principal: AsEditor,
    delivery_id: str,
    allow_data_loss: Annotated[bool, Body(embed=True)] = False,
) -> DeliverySummary:
    """Withdraw a loaded delivery, and make its table what it would be without it."""
    return await delivery_actions.undo_delivery(
        principal.ctx, delivery_id, allow_data_loss=allow_data_loss
    )


@router.get("/outages")
async def list_outages(principal: AsViewer) -> list[deliveries.TableOutage]:
    """List the tables that cannot be written just now, and why."""
    return await deliveries.list_outages(principal.ctx)


def _redact_for_role(principal: Viewer, delivery: DeliverySummary) -> DeliverySummary:
    return delivery if principal.can_edit else replace(delivery, reason=None)
