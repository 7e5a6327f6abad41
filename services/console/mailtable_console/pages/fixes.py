"""The buttons that fix a feed. Each shows its impact, and saves only after a confirmation."""

import json
from typing import Any

from fastapi import APIRouter, Response
from pydantic import Json

from mailtable_console.auth.principal import AsEditor, Editor
from mailtable_console.pages.deliveries import redirect_with_outcome
from mailtable_console.web.request_body import Form, get_text_field, parse_field
from mailtable_console.web.responses import redirect_to, render_template
from mailtable_contracts.read_options import ColumnType
from mailtable_core.operations.deliveries import get_delivery
from mailtable_core.operations.repair import column_fixes, feed_fixes
from mailtable_core.operations.repair.column_fixes import ColumnChoices
from mailtable_core.operations.repair.feed_fixes import FeedFix

router = APIRouter()


@router.post("/feeds/{name}/fixes/preview")
async def show_fix_preview(principal: AsEditor, name: str, form: Form) -> Response:
    return await render_fix_preview(principal, _parse_fix(name, form))


@router.post("/feeds/{name}/fixes")
async def apply_fix(principal: AsEditor, name: str, form: Form) -> Response:
    fix = _parse_fix(name, form)
    if retried := await feed_fixes.apply_feed_fix(principal.ctx, fix):
        return redirect_with_outcome(principal, retried, f"/deliveries/{fix.delivery_id}")
    if fix.delivery_id:
        flash = f"Saved feed {name}. To apply the change to this file's rows, choose Reload."
        return redirect_to(principal.request, f"/deliveries/{fix.delivery_id}", flash)
    return redirect_to(principal.request, f"/feeds/{name}", f"Saved feed {name}.")


@router.post("/deliveries/{delivery_id}/columns/preview")
async def show_column_fix_preview(principal: AsEditor, delivery_id: str, form: Form) -> Response:
    fix = await column_fixes.plan_column_fix(principal.ctx, delivery_id, _parse_choices(form))
    return await render_fix_preview(principal, fix)


@router.post("/deliveries/{delivery_id}/this-file/preview")
async def show_single_file_preview(principal: AsEditor, delivery_id: str) -> Response:
    return render_template(
        principal.request,
        "deliveries/single_file_preview.html",
        preview=await column_fixes.preview_without_column_checks(principal.ctx, delivery_id),
        detail=await get_delivery(principal.ctx, delivery_id, limit=0),
    )


@router.post("/deliveries/{delivery_id}/this-file")
async def load_single_file(principal: AsEditor, delivery_id: str) -> Response:
    delivery = await column_fixes.load_without_column_checks(principal.ctx, delivery_id)
    return redirect_with_outcome(principal, [delivery])


async def render_fix_preview(principal: Editor, fix: FeedFix) -> Response:
    """Render the dialog with the impact of `fix`, and the button that saves it."""
    preview = await feed_fixes.preview_feed_fix(principal.ctx, fix)
    form_values = {
        "keys": json.dumps(fix.keys),
        "delivery_id": fix.delivery_id or "",
        "version": preview.feed.version,
    }
    values = {"preview": preview, "keys": fix.keys, "form_values": form_values}
    return render_template(principal.request, "feeds/fix_preview.html", **values)


def _parse_fix(name: str, form: Form) -> FeedFix:
    return FeedFix(
        feed=name,
        keys=parse_field(form, "keys", Json[dict[str, Any]]),
        delivery_id=get_text_field(form, "delivery_id") or None,
        version=parse_field(form, "version", int | None),
    )


def _parse_choices(form: Form) -> ColumnChoices:
    """Each field `column.NAME` is a type, `is:COLUMN`, `ignore` or `optional`."""
    types: dict[str, ColumnType] = {}
    renames, ignored, optional = {}, [], []
    for field in (field for field in form if field.startswith("column.")):
        name, choice = field.removeprefix("column."), get_text_field(form, field)
        if choice.startswith("is:"):
            renames[name] = choice.removeprefix("is:")
        elif choice == "ignore":
            ignored.append(name)
        elif choice == "optional":
            optional.append(name)
        else:
            types[name] = parse_field(form, field, ColumnType)
    if "added_optional" in form:
        optional += types
    return ColumnChoices(types=types, renames=renames, ignored=ignored, optional=optional)
