"""The whole feed form: the mapping, the nested keys, and the keys that have no control."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from starlette.datastructures import FormData

from mailtable_console.forms.fields import FormControls, get_field_specs
from mailtable_console.forms.mapping import build_mapping_fields, parse_mapping_fields
from mailtable_console.forms.parser import parse_form_fields, parse_row_group, require_unique_names
from mailtable_console.mapping.draft import (
    InferredValues,
    MappingDraft,
    MappingKeys,
    validate_mapping_keys,
)
from mailtable_console.web.request_body import get_text_field
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.feed.payload_options import LinkRule
from mailtable_core.definitions.feed.schedule import Schedule
from mailtable_core.definitions.feed.sla_options import LoadWebhook

# The keys whose values are models. Their fields are named `KEY.FIELD`.
_NESTED_MODELS: dict[str, type[BaseModel]] = {
    "schedule": Schedule,
    "link": LinkRule,
    "on_loaded": LoadWebhook,
}
_INITIAL_SCHEDULE = {"at": "09:00"}


def build_feed_form(spec: Mapping[str, Any]) -> dict[str, Any]:
    """Return the template variables of the feed form."""
    values = {"schedule": _INITIAL_SCHEDULE, **spec}
    nested_controls = {
        key: FormControls(model, values.get(key, {}), f"{key}.")
        for key, model in _NESTED_MODELS.items()
    }
    draft = MappingDraft(validate_mapping_keys(spec), InferredValues())
    controls = FormControls(Feed, spec, omitted_keys=MappingKeys.model_fields)
    return {"form": controls, **nested_controls, **build_mapping_fields(draft)}


def parse_feed_form(form: FormData, stored: Mapping[str, Any]) -> dict[str, Any]:
    parsed_keys = {*MappingKeys.model_fields, *_NESTED_MODELS}
    spec = {
        key: stored[key]
        for key, field_spec in get_field_specs(Feed).items()
        if field_spec.widget == "custom" and key in stored
    }
    spec |= parse_form_fields(Feed, form, stored)
    spec = {key: value for key, value in spec.items() if key not in parsed_keys}
    spec |= parse_mapping_fields(form, stored)
    spec.setdefault("table", _derive_table_name(get_text_field(form, "name")))
    for key, model in _NESTED_MODELS.items():
        if value := parse_form_fields(model, form, stored.get(key, {}), f"{key}."):
            spec[key] = value
    if get_text_field(form, "after_load") == "webhook":
        spec.setdefault("on_loaded", {})  # The model then reports the missing URL.
    if headers := _parse_link_headers(form):
        spec.setdefault("link", {})["headers"] = headers
    return spec


def _parse_link_headers(form: FormData) -> dict[str, str]:
    """A blank value keeps the stored one."""
    rows = list(filter(None, parse_row_group(form, "link.headers")))
    require_unique_names([row.get("name", "") for row in rows], "link.headers")
    return {row.get("name", ""): row.get("value", "") for row in rows}


def _derive_table_name(feed: str) -> str:
    return re.sub(r"\W|^(?=\d)", "_", feed.strip().lower(), flags=re.ASCII)[:63] or "_"
