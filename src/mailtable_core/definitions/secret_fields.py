"""Locates the secrets in a draft or a stored spec. A nested secret has a dotted key."""

from collections.abc import Mapping
from functools import cache
from typing import Any, get_args

from mailtable_core.definitions.catalog import DefinitionKind, list_definition_models
from mailtable_core.secrets import Secret


@cache
def get_secret_field_names(kind: DefinitionKind) -> set[str]:
    """Return the top-level secret fields of `kind`."""
    annotations = {
        key: field.annotation
        for model in list_definition_models(kind)
        for key, field in model.model_fields.items()
    }
    return {
        key
        for key, annotation in annotations.items()
        if Secret in (annotation, *get_args(annotation))
    }


def find_secret_values(kind: DefinitionKind, spec: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values of the secret fields in `spec`, which may be invalid.

    Never identify a secret by its value's shape: a metadata column may be named `file` or `sealed`.
    """
    values = {key: value for key, value in spec.items() if key in get_secret_field_names(kind)}
    link = spec.get("link") if kind == "feeds" else None
    if isinstance(link, Mapping) and isinstance(headers := link.get("headers"), Mapping):
        values |= {f"link.headers.{name}": value for name, value in headers.items()}
    on_loaded = spec.get("on_loaded") if kind == "feeds" else None
    if isinstance(on_loaded, Mapping):
        values |= {f"on_loaded.{key}": value for key, value in on_loaded.items()}
    return values


def replace_secret_values(spec: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """Return a copy of `spec` with `values`, whose keys are those of `find_secret_values`."""
    result = dict(spec)
    for key, value in values.items():
        *parent_keys, name = key.split(".", 2)
        parent = result
        for parent_key in parent_keys:
            parent[parent_key] = dict(parent[parent_key])
            parent = parent[parent_key]
        parent[name] = value
    return result
