"""Parses a submitted form into the keys of a definition. The models validate them."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

from pydantic import BaseModel
from ruamel.yaml import YAML, AliasEvent
from ruamel.yaml.error import YAMLError
from starlette.datastructures import FormData

from mailtable_console.forms.fields import (
    YAML_PREFIXES,
    FormFieldSpec,
    format_field_value,
    get_field_specs,
)
from mailtable_console.web.request_body import get_text_field
from mailtable_core.definitions.errors import DefinitionProblem, InvalidDefinitionsError

_MAX_YAML_CHARS = 20_000
# The fields that a choice needs, by the select's name and value. These selects are not keys of a
# definition, so no model would notice that a blank field has undone the choice.
_FIELDS_BY_CHOICE = {
    ("cadence", "interval"): ("expected_interval",),
    ("cadence", "every"): ("schedule.at",),
    ("cadence", "day_of_month"): ("schedule.day_of_month", "schedule.at"),
    ("cadence", "business_day_of_month"): ("schedule.business_day_of_month", "schedule.at"),
    ("cadence", "cron"): ("schedule.cron",),
    ("payload", "link"): ("link.hosts",),
    ("start", "date"): ("start_from",),
    ("reach", "date"): ("since",),
}
# Spaces around any other secret are an accident of pasting.
_UNTRIMMED_SECRETS = ("password", "file_password")


def parse_form_fields(
    model: type[BaseModel], form: FormData, stored: Mapping[str, Any], prefix: str = ""
) -> dict[str, Any]:
    """Return the submitted keys of `model`. Blank fields are omitted, so defaults apply."""
    values = {
        key: _parse_field_value(form, prefix + key, field_spec, stored.get(key))
        for key, field_spec in get_field_specs(model).items()
        if field_spec.widget != "custom"
    }
    return {key: value for key, value in values.items() if value is not None and value != []}


def require_mode_fields(form: FormData, *, select_names: Collection[str] | None = None) -> None:
    """Raise InvalidDefinitionsError if a field is blank although a select's choice needs it."""
    if problems := [
        DefinitionProblem(
            tuple(name.split(".")), "is blank; fill it in, or change the choice above"
        )
        for (select_name, choice), names in _FIELDS_BY_CHOICE.items()
        if select_names is None or select_name in select_names
        for name in names
        if get_text_field(form, select_name) == choice and not get_text_field(form, name).strip()
    ]:
        raise InvalidDefinitionsError(problems)


def require_unique_names(names: Iterable[str], group_name: str) -> None:
    """Call this before rows become a mapping, in which a repeated name would lose a row."""
    if problems := [
        DefinitionProblem(
            tuple(group_name.split(".")),
            f"the name {name} is in {count} rows; rename or remove one",
        )
        for name, count in Counter(names).items()
        if count > 1
    ]:
        raise InvalidDefinitionsError(problems)


def parse_row_group(form: FormData, name: str) -> list[dict[str, str]]:
    """Return the rows of a repeated group. Each starts with a field `NAME.row`."""
    rows: list[dict[str, str]] = []
    for field, value in form.multi_items():
        group, _, key = field.rpartition(".")
        if group == name and key == "row":
            rows.append({})
        if group == name and rows and isinstance(value, str) and value.strip():
            rows[-1][key] = value.strip()
    return rows


def _parse_field_value(form: FormData, name: str, field_spec: FormFieldSpec, stored: Any) -> Any:
    if field_spec.widget == "patterns":
        patterns = [
            {row.get("kind"): row["text"]} for row in parse_row_group(form, name) if "text" in row
        ]
        return patterns if field_spec.is_repeatable else next(iter(patterns), None)
    if not (submitted_values := [value for value in form.getlist(name) if isinstance(value, str)]):
        return None
    text = submitted_values[-1]  # A checked checkbox follows a hidden "false".
    match field_spec.widget:
        case "checkbox":
            return text == "true"
        case "secret":
            text = text if name in _UNTRIMMED_SECRETS else text.strip()
            return text or (None if f"{name}.remove" in form else stored)
        case "lines":
            return [line for line in text.splitlines() if line]
        case "list":
            return [item.strip() for item in ",".join(submitted_values).split(",") if item.strip()]
    text = text.replace("\r\n", "\n")  # Browsers submit a textarea's line breaks as CRLF.
    if text == format_field_value(stored, field_spec.widget):
        return stored  # Unchanged, so it keeps its type and its spaces.
    if field_spec.widget == "yaml" and text.lstrip().startswith(YAML_PREFIXES):
        return _parse_yaml_field(name, text)
    is_position = name == "sheet" and text.isdecimal() and len(text) < 3
    return int(text) if is_position else text.strip() or None


def _parse_yaml_field(name: str, text: str) -> Any:
    message = (
        f"write it as one line of YAML without anchors, of at most {_MAX_YAML_CHARS:,} characters"
    )
    with suppress(YAMLError, ValueError, TypeError, RecursionError):
        # An alias can multiply the size of a document.
        if len(text) <= _MAX_YAML_CHARS and AliasEvent not in map(
            type, YAML(typ="safe").parse(text)
        ):
            return YAML(typ="safe").load(text)
    raise InvalidDefinitionsError([DefinitionProblem((name,), message)])
