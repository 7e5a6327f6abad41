"""The page that shows a delivery's file in the mapping grid, and changes its feed's mapping."""

from typing import Any

from fastapi import APIRouter, Response

from mailtable_console.api.definitions import get_definition
from mailtable_console.api.deliveries import get_delivery
from mailtable_console.auth.principal import AsEditor
from mailtable_console.forms.mapping import (
    build_mapping_fields,
    get_column_renames,
    parse_mapping_draft,
    rename_columns,
)
from mailtable_console.mapping.draft import InferredValues, MappingDraft, validate_mapping_keys
from mailtable_console.pages.fixes import render_fix_preview
from mailtable_console.web.request_body import Form, parse_field
from mailtable_console.web.responses import render_template
from mailtable_core.errors import ConflictError, PermanentError
from mailtable_core.operations.repair.feed_fixes import FeedFix

router = APIRouter(prefix="/deliveries/{delivery_id}/mapping")

# The keys outside the mapping that name columns.
_COLUMN_REFERENCE_KEYS = ("key", "period", "required_columns")


@router.get("")
async def show_delivery_mapping(principal: AsEditor, delivery_id: str) -> Response:
    delivery = (await get_delivery(principal, delivery_id, limit=1)).delivery
    stored = await get_definition(principal, "feeds", delivery.feed)
    draft = MappingDraft(validate_mapping_keys(stored.spec), InferredValues())
    return render_template(
        principal.request,
        "mapping/delivery.html",
        delivery=delivery,
        stored=stored,
        **build_mapping_fields(draft),
    )


@router.post("")
async def preview_mapping_change(principal: AsEditor, delivery_id: str, form: Form) -> Response:
    """Show the change and its impact. Nothing is saved until the user confirms it there."""
    delivery = (await get_delivery(principal, delivery_id, limit=1)).delivery
    stored = await get_definition(principal, "feeds", delivery.feed)
    if parse_field(form, "version", int) != stored.version:
        raise ConflictError(
            f"Feed {stored.name} was changed by someone else meanwhile. Reload this page first."
        )
    before = validate_mapping_keys(stored.spec).dump_keys()
    after: dict[str, Any] = parse_mapping_draft(form, stored.spec).keys.dump_keys()
    for key in stored.spec.keys() & _COLUMN_REFERENCE_KEYS:
        before[key] = stored.spec[key]
        after[key] = rename_columns(stored.spec[key], get_column_renames(form))
    changed_keys = {
        key: after.get(key) for key in before | after if after.get(key) != before.get(key)
    }
    if not changed_keys:
        raise PermanentError("The mapping is unchanged. Select a cell, row or column to edit it.")
    fix = FeedFix(
        feed=stored.name, keys=changed_keys, delivery_id=delivery.id, version=stored.version
    )
    return await render_fix_preview(principal, fix)
