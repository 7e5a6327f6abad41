"""The labels under which forms and pages show the keys and choices of definitions."""

from functools import cache

from pydantic import BaseModel

from mailtable_contracts.read_options import Column
from mailtable_core.definitions.catalog import DEFINITION_MODELS
from mailtable_core.definitions.patterns import TextPattern

# Any other key is labelled with its own words.
_KEY_LABELS = {
    "api_url": "API URL",
    "client_id": "Client ID",
    "escalation_kind": "Escalate by",
    "escalation_target": "Escalate to",
    "expected_interval": "Longest time between files",
    "filename": "File name",
    "host": "Server",
    "ignore_columns": "Ignored columns",
    "key": "Key columns",
    "link.hosts": "Link hosts",
    "max_bad_share": "Maximum share of bad rows",
    "max_drop": "Maximum drop in rows",
    "max_rows": "Maximum rows",
    "max_shrink": "Maximum shrinkage",
    "min_rows": "Minimum rows",
    "on_bad_rows": "Invalid rows",
    "on_missing_column": "A missing column",
    "on_new_column": "A new column",
    "period": "Period column",
    "pgp_key": "PGP key",
    "pgp_signer": "PGP signer",
    "poll_interval_minutes": "Minutes between polls",
    "reminder_kind": "Send by",
    "reminder_target": "Send to",
    "source": "Header",
    "start_from": "Start with",
    "tables": "Tables that feeds may write",
    "timezone": "Time zone",
    "url": "URL",
}
_CHOICE_LABELS = {
    ("on_bad_rows", "skip"): "Load the good rows",
    ("on_missing_column", "null"): "Leave it empty",
    ("on_new_column", "add"): "Add the column as text",
    ("on_new_column", "ignore"): "Ignore the column",
}


def get_key_label(key: str) -> str:
    return _KEY_LABELS.get(key) or key.replace("_", " ").capitalize()


def format_key_value(key: str, value: object) -> str:
    """Describe a key's whole value on one line, without YAML syntax."""
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, dict):
        return ", ".join(
            f"{name.replace('_', ' ')} {format_key_value(name, item)}"
            for name, item in value.items()
        )
    if isinstance(value, list | tuple):
        separator = "; " if any(isinstance(item, dict) for item in value) else ", "
        return separator.join(format_key_value(key, item) for item in value) or "None"
    if key in TextPattern.model_fields:
        return f"“{value}”"
    return _CHOICE_LABELS.get((key, str(value)), str(value))


@cache
def get_known_keys() -> frozenset[str]:
    models: list[type[BaseModel]] = [*DEFINITION_MODELS.values(), Column]
    fields = (field.alias or name for model in models for name, field in model.model_fields.items())
    return frozenset({*fields, *_KEY_LABELS})
