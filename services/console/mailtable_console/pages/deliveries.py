"""Deliveries, and the buttons that repair them."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, get_args

from fastapi import APIRouter, Response

from mailtable_console.api import deliveries as api
from mailtable_console.auth.principal import AsEditor, AsViewer, Editor
from mailtable_console.web.message_markup import DATA_LOSS_OPTION, list_named_keys
from mailtable_console.web.pagination import PAGE_SIZE, Offset, Page
from mailtable_console.web.request_body import Form, get_text_field
from mailtable_console.web.responses import redirect_to, render_template
from mailtable_contracts.read_options import ColumnType
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.errors import PermanentError
from mailtable_core.operations.deliveries import DeliverySummary
from mailtable_core.operations.id_prefix import resolve_delivery_id
from mailtable_core.operations.repair.suggested_fixes import SuggestedFix, list_suggested_fixes
from mailtable_core.statuses import DeliveryStatus
from mailtable_core.text import format_count

router = APIRouter(prefix="/deliveries")

_OUTCOME_PHRASES = {
    DeliveryStatus.WAITING: "waiting to be loaded",
    DeliveryStatus.LOADED: "loaded",
    DeliveryStatus.HELD: "still held",
    DeliveryStatus.DUPLICATE: "identical to an earlier one, so nothing was added",
    DeliveryStatus.SUPERSEDED: "older than the table's data, so nothing was changed",
    DeliveryStatus.WITHDRAWN: "withdrawn",
}


@router.get("")
async def show_deliveries(
    principal: AsViewer,
    feed: str = "",
    status: DeliveryStatus | Literal[""] = "",
    offset: Offset = 0,
) -> Response:
    summaries = await api.list_deliveries(
        principal, feed=feed, status=status or None, limit=PAGE_SIZE + 1, offset=offset
    )
    values = {"page": Page(summaries, offset), "feed": feed, "status": status}
    return render_template(principal.request, "deliveries/list.html", **values)


@router.get("/{delivery_id}")
async def show_delivery(principal: AsViewer, delivery_id: str, offset: Offset = 0) -> Response:
    delivery_id = await resolve_delivery_id(principal.ctx, delivery_id)
    detail = await api.get_delivery(principal, delivery_id, PAGE_SIZE + 1, offset)
    catalog = await principal.ctx.get_catalog()
    feed_entry = catalog.entries.get(("feeds", detail.delivery.feed))
    fixes = await list_suggested_fixes(principal.ctx, delivery_id) if principal.can_edit else []
    is_editable = feed_entry is not None and feed_entry.source is None
    return render_template(
        principal.request,
        "deliveries/detail.html",
        detail=detail,
        delivery=detail.delivery,
        page=Page(detail.contents.rejected_rows if detail.contents else [], offset),
        feed=catalog.feeds.get(detail.delivery.feed),
        column_types=get_args(ColumnType),
        suggested_fixes=fixes,
        named_keys=_list_keys_without_fix(detail.delivery, fixes) if is_editable else [],
    )


@router.post("/retry")
async def retry_held(principal: AsEditor, form: Form) -> Response:
    return redirect_with_outcome(
        principal, await api.retry_held(principal, get_text_field(form, "feed").strip() or None)
    )


@router.post("/{delivery_id}/retry")
async def retry_delivery(principal: AsEditor, delivery_id: str) -> Response:
    return redirect_with_outcome(principal, await api.retry_delivery(principal, delivery_id))


@router.post("/{delivery_id}/release")
async def release_delivery(
    principal: AsEditor, delivery_id: str, replace_earlier: bool = False
) -> Response:
    return redirect_with_outcome(
        principal, [await api.release_delivery(principal, delivery_id, replace_earlier)]
    )


@router.post("/{delivery_id}/dismiss")
async def dismiss_delivery(principal: AsEditor, delivery_id: str) -> Response:
    return redirect_with_outcome(principal, [await api.dismiss_delivery(principal, delivery_id)])


@router.post("/{delivery_id}/undo")
async def undo_delivery(
    principal: AsEditor, delivery_id: str, allow_data_loss: bool = False
) -> Response:
    try:
        delivery = await api.undo_delivery(principal, delivery_id, allow_data_loss)
    except PermanentError as error:
        if DATA_LOSS_OPTION not in str(error):
            raise
        template = "deliveries/undo_data_loss.html"
        return render_template(principal.request, template, reason=str(error))
    return redirect_with_outcome(principal, [delivery])


def redirect_with_outcome(
    principal: Editor, summaries: Sequence[DeliverySummary], path: str | None = None
) -> Response:
    counts = Counter(delivery.status for delivery in summaries)
    sentences = [
        f"{'The file is' if len(summaries) == 1 else format_count(count, 'file is', 'files are')} "
        f"{_OUTCOME_PHRASES[status]}."
        for status, count in counts.items()
    ]
    return redirect_to(principal.request, path, " ".join(sentences) or "No file is held.")


def _list_keys_without_fix(delivery: DeliverySummary, fixes: Sequence[SuggestedFix]) -> list[str]:
    fixed_keys = {key for fix in fixes for step in fix.steps for key in step.keys}
    named_keys = (key.partition(".")[0] for key in list_named_keys(delivery.reason or ""))
    return [key for key in named_keys if key in Feed.model_fields and key not in fixed_keys]
