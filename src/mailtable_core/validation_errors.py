"""Rewrites pydantic's validation errors as messages that name the value and what is allowed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, time
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin

from pydantic import BaseModel, SecretStr, ValidationError
from pydantic_core import ErrorDetails

from mailtable_core.validation_rules import describe_expectation

FieldPath = tuple[str | int, ...]

MAX_QUOTED_CHARS = 60
MAX_LISTED_CHOICES = 40
# A URL or `user:password@host` can contain a secret, even under a key that is not for secrets.
_CREDENTIAL_PATTERN = re.compile(r"://|:\S*@")


class FieldError(NamedTuple):
    field_path: FieldPath
    message: str


class _Location(NamedTuple):
    field_path: FieldPath
    parent_model: type[BaseModel] | None  # The model that contains the last key, if any.
    is_secret: bool


def describe_validation_error(error: ValidationError, model: type[BaseModel]) -> list[FieldError]:
    """Return one message per invalid field of `model`. No message contains a secret."""
    details_by_location = defaultdict(list)
    for detail in error.errors():
        details_by_location[_resolve_location(model, detail)].append(detail)
    # A union or a list also fails as a whole when one of its items does. Report only the item.
    parent_paths = {
        location.field_path[:length]
        for location in details_by_location
        for length in range(1, len(location.field_path))
    }
    return [
        FieldError(location.field_path, _build_message(location, details))
        for location, details in details_by_location.items()
        if location.field_path not in parent_paths
    ]


def suggest_choice(word: str, choices: Iterable[str]) -> str:
    from difflib import get_close_matches

    choices = sorted(choices)
    if close_matches := get_close_matches(word, choices, n=1):
        return f"did you mean {close_matches[0]}?"
    if not choices:
        return "define it first"
    return f"choose from {', '.join(choices[:MAX_LISTED_CHOICES])}"


def _build_message(location: _Location, details: list[ErrorDetails]) -> str:
    error_types = {detail["type"] for detail in details}
    if "missing" in error_types:
        return "is missing; add it"
    if error_types & {"extra_forbidden", "invalid_key"}:
        # The value is omitted, because the key may be a misspelled `password`.
        keys = _get_field_annotations(location.parent_model) if location.parent_model else {}
        suggestion = suggest_choice(str(location.field_path[-1]), keys)
        return f"is not a known key; {suggestion}" if keys else "is not a known key"

    value = details[0]["input"]
    subject = "the value" if location.is_secret else _describe_value(value)
    for detail in details:
        if detail["type"] == "value_error":  # One of our validators, which wrote its own text.
            text = detail["msg"].removeprefix("Value error, ")
            if location.is_secret or isinstance(value, dict | list | tuple):
                return text
            is_value_quoted = isinstance(value, str) and subject in text
            return text if is_value_quoted else f"{subject} is not valid; {text}"
    # A mapping's key and its value share one location. Describe the first that is invalid.
    expectations = dict.fromkeys(
        describe_expectation(detail) for detail in details if detail["input"] == value
    )
    return f"{subject} is not valid; expected {' or '.join(expectations)}"


def _describe_value(value: object) -> str:
    if value is None:
        return "an empty value"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dict):
        return "a mapping"
    if isinstance(value, list | tuple):
        return f"a list of length {len(value):,}"
    if isinstance(value, int | float | date | time):
        return str(value)[:MAX_QUOTED_CHARS]
    # Search only the part that would be quoted, with a margin for a password that crosses its end.
    if not isinstance(value, str) or _CREDENTIAL_PATTERN.search(value[: MAX_QUOTED_CHARS * 16]):
        return "the value"
    return repr(value[:MAX_QUOTED_CHARS]) + ("…" if len(value) > MAX_QUOTED_CHARS else "")


def _resolve_location(model: type[BaseModel], detail: ErrorDetails) -> _Location:
    """Follow `detail["loc"]` through `model`, dropping pydantic's labels for union members."""
    field_path: list[str | int] = []
    annotations: list[Any] = [model]
    parent_model = None
    is_secret = False
    is_unknown_key = detail["type"] in ("extra_forbidden", "invalid_key")
    for depth, step in enumerate(detail["loc"], 1):
        models = [annotation for annotation in annotations if _is_model(annotation)]
        if is_unknown_key and depth == len(detail["loc"]):
            children = []
        elif not (children := _get_child_annotations(annotations, step)):
            continue
        field_path.append(step)
        parent_model = models[0] if models else None
        annotations = [member for child in children for member in _iter_union_members(child)]
        is_secret = is_secret or any(map(_contains_secret, annotations))
    return _Location(tuple(field_path), None if is_secret else parent_model, is_secret)


def _get_child_annotations(annotations: list[Any], step: str | int) -> list[Any]:
    children = []
    for annotation in annotations:
        origin = get_origin(annotation)
        if _is_model(annotation) and step in (fields := _get_field_annotations(annotation)):
            children.append(fields[str(step)])
        elif origin in (list, tuple) and isinstance(step, int):
            children.append(get_args(annotation)[0])
        elif origin is dict and len(annotations) == 1:
            children.append(get_args(annotation)[1])
    return children


def _iter_union_members(annotation: Any) -> Iterator[Any]:
    origin = get_origin(annotation)
    if origin is Annotated:
        yield from _iter_union_members(get_args(annotation)[0])
    elif origin in (Union, UnionType):
        for member in get_args(annotation):
            yield from _iter_union_members(member)
    elif annotation is not NoneType:
        yield annotation


def _contains_secret(annotation: Any) -> bool:
    """Return whether `annotation` is a SecretStr, a list of them, or `secrets.Secret`."""
    return (
        annotation is SecretStr
        or SecretStr in get_args(annotation)
        or getattr(annotation, "is_secret", False)
    )


def _get_field_annotations(model: type[BaseModel]) -> dict[str, Any]:
    return {field.alias or name: field.annotation for name, field in model.model_fields.items()}


def _is_model(annotation: Any) -> bool:
    return (
        get_origin(annotation) is None
        and isinstance(annotation, type)
        and issubclass(annotation, BaseModel)
    )
