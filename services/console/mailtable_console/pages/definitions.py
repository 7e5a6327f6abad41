"""The forms of definitions, and saving, changing and deleting them."""

from typing import Any

from fastapi import APIRouter, Response
from pydantic import Json

from mailtable_console.api import definitions as api
from mailtable_console.auth.principal import AsEditor, Editor
from mailtable_console.forms.feed import build_feed_form, parse_feed_form
from mailtable_console.forms.feed_warnings import compute_spec_digest, find_feed_warnings
from mailtable_console.forms.fields import FormControls
from mailtable_console.forms.parser import parse_form_fields, require_mode_fields
from mailtable_console.web.request_body import Form, get_text_field, parse_field
from mailtable_console.web.responses import redirect_to, render_template
from mailtable_console.web.security import MAX_UPLOAD_BYTES
from mailtable_core.definitions.catalog import (
    DEFINITION_MODELS,
    SINGULAR_KIND_NAMES,
    DefinitionKind,
    select_definition_model,
)
from mailtable_core.definitions.inbox.base import Inbox
from mailtable_core.definitions.inbox.graph import GraphInbox
from mailtable_core.errors import MailtableError
from mailtable_core.operations.collection.inboxes import rescan_inbox
from mailtable_core.operations.definitions.crud import DefinitionView, format_yaml
from mailtable_core.operations.mail.messages import get_message

router = APIRouter()


@router.get("/{kind}/-/new")
async def show_new_form(
    principal: AsEditor, kind: DefinitionKind, inbox: str = "", message: str = ""
) -> Response:
    spec: dict[str, Any] = {"inbox": [inbox]} if inbox else {}
    if message:
        source_message = await get_message(principal.ctx, message, with_record=False)
        spec = {"inbox": [source_message.inbox], "sender": [{"exact": source_message.sender}]}
    return await _render_form(principal, kind, spec, None)


@router.get("/{kind}/{name}/edit")
async def show_edit_form(principal: AsEditor, kind: DefinitionKind, name: str) -> Response:
    stored = await api.get_definition(principal, kind, name)
    if stored.source:
        return redirect_to(principal.request, _get_definition_path(kind, name))
    return await _render_form(principal, kind, stored.spec, stored)


@router.post("/{kind}/-/save", max_body_size=MAX_UPLOAD_BYTES)
async def save_definition(principal: AsEditor, kind: DefinitionKind, form: Form) -> Response:
    api.require_edit_permission(principal, kind)
    name, version = parse_field(form, "name", str), parse_field(form, "version", int | None)
    stored = (await api.get_definition(principal, kind, name)).spec if version else {}
    require_mode_fields(form)
    spec = (
        parse_feed_form(form, stored)
        if kind == "feeds"
        else parse_form_fields(select_definition_model(kind, form), form, stored)
    )
    remark = ""
    digest = compute_spec_digest(spec)
    if kind == "feeds" and get_text_field(form, "confirmed_digest") != digest:
        warnings = await find_feed_warnings(principal.ctx, name, spec, stored)
        if warnings.needs_confirmation:
            values = {"warnings": warnings, "spec": spec, "digest": digest}
            return render_template(principal.request, "feeds/save_warning.html", **values)
        remark = warnings.schema_check_error
    previous = (await principal.ctx.get_catalog()).inboxes.get(name) if kind == "inboxes" else None
    await api.put_definition(principal, kind, name, spec, version)
    if previous:
        remark = await _collect_from_new_start(principal, name, previous)
    return _redirect_after_save(principal, kind, name, remark)


@router.post("/{kind}/{name}/change")
async def patch_definition(
    principal: AsEditor, kind: DefinitionKind, name: str, form: Form
) -> Response:
    """Apply a few keys; for a definition from a file, show them to be pasted there."""
    api.require_edit_permission(principal, kind)
    keys = parse_field(form, "keys", Json[dict[str, Any]])
    stored = await api.get_definition(principal, kind, name)
    if stored.source:
        return render_yaml_snippet(principal, stored, keys)
    await api.patch_definition(
        principal, kind, name, keys, version=parse_field(form, "version", int | None)
    )
    return _redirect_after_save(principal, kind, name)


@router.post("/{kind}/{name}/delete")
async def delete_definition(principal: AsEditor, kind: DefinitionKind, name: str) -> Response:
    await api.delete_definition(principal, kind, name)
    return redirect_to(
        principal.request, f"/{kind}", f"Deleted {SINGULAR_KIND_NAMES[kind]} {name}."
    )


def render_yaml_snippet(
    principal: Editor, stored: DefinitionView, keys: dict[str, Any]
) -> Response:
    yaml = format_yaml({stored.kind: {stored.name: keys}})
    return render_template(
        principal.request, "parts/yaml_snippet.html", source=stored.source, yaml=yaml
    )


async def _render_form(
    principal: Editor, kind: DefinitionKind, spec: dict[str, Any], stored: DefinitionView | None
) -> Response:
    api.require_edit_permission(principal, kind)
    catalog = await principal.ctx.get_catalog()
    values = (
        build_feed_form(spec)
        if kind == "feeds"
        else {"form": FormControls(DEFINITION_MODELS[kind], spec)}
    )
    if kind == "inboxes":
        values["graph_form"] = FormControls(GraphInbox, spec)
    choices = {"inboxes": list(catalog.inboxes), "destinations": list(catalog.destinations)}
    return render_template(
        principal.request, f"{kind}/form.html", stored=stored, **values, **choices
    )


async def _collect_from_new_start(principal: Editor, name: str, previous: Inbox) -> str:
    """Rescan if the start moved back, which polling would not notice. Return what happened."""
    catalog = await principal.ctx.get_catalog()
    inbox, created_at = catalog.inboxes[name], catalog.get_entry("inboxes", name).created_at
    if inbox.start_from == previous.start_from:
        return ""
    if inbox.get_start_time(created_at) >= previous.get_start_time(created_at):
        return "Mail that was already collected is kept."
    try:
        await rescan_inbox(principal.ctx, name, inbox.start_from or created_at.date())
    except MailtableError as error:
        return f"To collect the older mail, choose Rescan or backfill later. {error}"
    return "The older mail is being collected."


def _redirect_after_save(
    principal: Editor, kind: DefinitionKind, name: str, remark: str = ""
) -> Response:
    query_string = "?saved=1" if kind == "feeds" else ""
    return redirect_to(
        principal.request,
        _get_definition_path(kind, name) + query_string,
        f"Saved {SINGULAR_KIND_NAMES[kind]} {name}. {remark}".strip(),
    )


def _get_definition_path(kind: DefinitionKind, name: str) -> str:
    return "/destinations" if kind == "destinations" else f"/{kind}/{name}"
