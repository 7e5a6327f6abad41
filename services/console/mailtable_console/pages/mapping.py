"""The routes that update the mapping grid, in the feed form and on a delivery's mapping page."""

from dataclasses import asdict, replace
from typing import Any

from fastapi import APIRouter, Response
from pydantic import Json, NonNegativeInt
from starlette.datastructures import FormData

from mailtable_console.api.definitions import get_definition
from mailtable_console.auth.principal import AsEditor, Editor
from mailtable_console.forms.mapping import (
    build_mapping_fields,
    get_column_renames,
    parse_mapping_draft,
)
from mailtable_console.forms.parser import parse_form_fields
from mailtable_console.mapping import offers, summary
from mailtable_console.mapping.column_offers import iter_column_offers
from mailtable_console.mapping.draft import Inference, MappingDraft, MappingEdit
from mailtable_console.mapping.sample_file import SampleFile
from mailtable_console.mapping.samples import UploadEvictedError, get_upload_cache, load_sample
from mailtable_console.mapping.trial import MappingTrial
from mailtable_console.web.request_body import Form, get_text_field, parse_field, read_uploaded_file
from mailtable_console.web.responses import render_template
from mailtable_console.web.security import MAX_UPLOAD_BYTES
from mailtable_contracts.pipeline_spec import FileSecrets
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.feed.payload_options import BODY_PART
from mailtable_core.definitions.feed.pipeline_spec import FILE_SECRET_KEYS, resolve_file_secrets
from mailtable_core.errors import PermanentError
from mailtable_tables.previews.grid_result import SourceLayout

router = APIRouter(prefix="/feeds/-/sample")

# From this row number on, the browser shows a partial result before it asks for the whole file's.
_MIN_LARGE_TABLE_ROWS = 10_000
_PARTIAL_TABLE_ROWS = 200


@router.post("", max_body_size=MAX_UPLOAD_BYTES)
async def update_grid(principal: AsEditor, form: Form) -> Response:
    """Apply the form's `edit`, and try the result on the sample.

    With `is_partial`, read only the first rows and change no field, so that the form never has a
    type that was not checked against the whole file.
    """
    stored = await _get_stored_spec(principal, form)
    entered_draft = parse_mapping_draft(form, stored)
    edit = parse_field(form, "edit", Json[MappingEdit] | None) or MappingEdit()
    draft = entered_draft.apply_edit(edit)
    try:
        sample = await _find_sample(principal, form)
    except UploadEvictedError:
        if "is_resent" in form:
            raise
        return Response(status_code=204, headers={"HX-Trigger": "sampleEvicted"})
    is_partial = "is_partial" in form
    values: dict[str, Any] = {"sample": None}
    if sample and draft.keys.format != "message":
        is_new_sample = sample.sample_id != get_text_field(form, "sample_id")
        trial = await _build_trial(principal, form, sample, stored)
        draft, values = await _try_draft(
            replace(trial, max_table_rows=_PARTIAL_TABLE_ROWS) if is_partial else trial,
            draft,
            Inference.LAYOUT if is_new_sample else edit.inference,
            table_index=parse_field(form, "table_index", NonNegativeInt | None) or 0,
        )
        # Truncation itself can cause an error, such as a missing footer.
        if is_partial and (values["grid"].error or values["problems"]):
            return Response(status_code=204)
    changed_regions = [] if is_partial else _list_changed_regions(form, entered_draft, draft)
    values |= build_mapping_fields(draft) if changed_regions else {}
    return render_template(
        principal.request,
        "mapping/update.html",
        changed_regions=changed_regions,
        is_partial=is_partial,
        rule_removals=list(summary.iter_rule_removals(draft.keys)),
        **values,
    )


@router.post("/offers")
async def show_offers(principal: AsEditor, form: Form) -> Response:
    """List the edits for the selected cell, row or column."""
    keys = parse_mapping_draft(form, await _get_stored_spec(principal, form)).keys
    layout = parse_field(form, "layout", Json[SourceLayout])
    selection = parse_field(form, "selection", Json[offers.GridSelection])
    letter = offers.format_column_letter(selection.column_index or 0)
    row_number = selection.row_number
    # A cell above the header is not part of a column.
    is_in_column = not row_number or row_number >= min(layout.header_rows, default=0)
    groups = {
        f"Cell {letter}{row_number}": list(offers.iter_cell_offers(keys, layout, selection)),
        f"Column {letter}": list(
            iter_column_offers(keys, layout, selection.column_index if is_in_column else None)
        ),
        f"Row {row_number}": list(offers.iter_row_offers(keys, layout, selection)),
    }
    return render_template(principal.request, "mapping/offers.html", groups=groups)


@router.post("/fixes")
async def show_fixes(principal: AsEditor, form: Form) -> Response:
    """List verified fixes. The search reads the file repeatedly, so the grid does not wait."""
    stored = await _get_stored_spec(principal, form)
    keys, fixes = parse_mapping_draft(form, stored).keys, []
    if sample := await _find_sample(principal, form):
        trial = await _build_trial(principal, form, sample, stored)
        fixes = [summary.build_fix_offer(keys, fix) for fix in await trial.find_fixes(keys)]
    return render_template(principal.request, "mapping/fixes.html", fixes=fixes)


async def _try_draft(
    trial: MappingTrial,
    draft: MappingDraft,
    inference: Inference,
    *,
    table_index: int,
) -> tuple[MappingDraft, dict[str, Any]]:
    """Return `draft` with inferred values, and the template variables of the grid."""
    draft, result = await trial.try_draft(draft, inference, table_index)
    grid = result.grid
    return draft, {
        "sample": trial.sample,
        "grid": grid,
        "is_large": any(row.number >= _MIN_LARGE_TABLE_ROWS for row in grid.source_rows),
        "layout": asdict(grid.layout),
        "letters": list(map(offers.format_column_letter, range(len(grid.layout.columns)))),
        "problems": result.problems,
        "unknown_names": result.unknown_names,
        "metadata_names": list(draft.keys.metadata),
        "metadata_cells": [(source.cell or "").upper() for source in draft.keys.metadata.values()],
        "fill_down": draft.keys.fill_down,
        "sheet_offers": list(summary.iter_sheet_offers(grid)),
        "suggestions": list(summary.iter_suggestions(draft, grid)),
    }


def _list_changed_regions(form: FormData, before: MappingDraft, after: MappingDraft) -> list[str]:
    """Return the groups of fields to render. Replacing others would interrupt typing."""
    if after.keys == before.keys:
        return []
    has_same_columns = (
        (after.keys.columns, after.keys.ignore_columns, after.inferred)
        == (before.keys.columns, before.keys.ignore_columns, before.inferred)
        # The options will have the new names, so the rows must not rename them again.
        and all(old == new for old, new in get_column_renames(form).items())
    )
    is_changed = {
        "options": True,
        "columns": not has_same_columns,
        "metadata": after.keys.metadata != before.keys.metadata,
    }
    return [region for region in is_changed if is_changed[region]]


async def _get_stored_spec(principal: Editor, form: FormData) -> dict[str, Any]:
    if not get_text_field(form, "version"):
        return {}
    return (await get_definition(principal, "feeds", parse_field(form, "name", str))).spec


async def _find_sample(principal: Editor, form: FormData) -> SampleFile | None:
    """Return the uploaded file, or else the newly picked sample, or else the present one."""
    if upload := await read_uploaded_file(form, "sample"):
        cache = get_upload_cache(principal)
        sample = cache.add_upload(principal.name, *upload, principal.ctx.now())
    elif sample_id := get_text_field(form, "pick") or get_text_field(form, "sample_id"):
        sample = await load_sample(principal, sample_id)
    else:
        return None
    if not (sample.sample_id.startswith("upload:") and sample.filename.lower().endswith(".eml")):
        return sample
    if get_text_field(form, "payload") != "body":
        raise PermanentError(
            f"{sample.filename} is an email message. Upload its attachment or the file that it "
            "links to, or under What to load choose The table in the body."
        )
    return replace(sample, part=BODY_PART)


async def _build_trial(
    principal: Editor, form: FormData, sample: SampleFile, stored: dict[str, Any]
) -> MappingTrial:
    secrets = FileSecrets()
    if stored:
        feed = (await principal.ctx.get_catalog()).feeds[parse_field(form, "name", str)]
        secrets = resolve_file_secrets(feed, principal.ctx.cipher)
    # A delivery's page has only the mapping's fields.
    entered_keys = stored if "delivery_id" in form else parse_form_fields(Feed, form, stored)
    for key, attribute in FILE_SECRET_KEYS.items():
        value = entered_keys.get(key)
        if value is None or (value and isinstance(value, str)):  # "" is the stored secret.
            secrets = replace(secrets, **{attribute: value})
    return MappingTrial(
        principal=principal,
        sample=sample,
        secrets=secrets,
        other_keys=entered_keys,
        is_new_feed=not stored,
    )
