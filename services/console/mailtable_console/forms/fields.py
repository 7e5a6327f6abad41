"""Derives a form control from each field of a model, so that every key is editable."""

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from mailtable_contracts.read_options import ReadOptions
from mailtable_core.definitions.base import format_duration
from mailtable_core.definitions.patterns import Pattern
from mailtable_core.secrets import Secret

Widget = Literal[
    "checkbox", "select", "secret", "patterns", "list", "lines",
    "date", "text", "paragraph", "yaml", "custom",
]  # fmt: skip

# The items of these keys can contain commas, so they are separated by newlines.
_MULTILINE_KEYS = ("redact", "ignore_columns", "null_words", "non_additive_columns")
# Other text in a "yaml" widget is a plain string.
YAML_PREFIXES = ("[", "{", '"')
_WHITESPACE_LABELS = {"\t": "tab", " ": "space"}


@dataclass(frozen=True)
class FormFieldSpec:
    widget: Widget
    description: str
    default: str
    choices: tuple[str, ...]
    is_repeatable: bool


@dataclass(frozen=True)
class FormControl:
    name: str
    field_spec: FormFieldSpec
    value: Any

    @property
    def text(self) -> str:
        return format_field_value(self.value, self.field_spec.widget)

    @property
    def items(self) -> list[Any]:
        """The value as a list. A definition may store a list of one item as that item."""
        if self.value is None:
            return []
        return self.value if isinstance(self.value, list) else [self.value]


class FormControls:
    """The controls of one form. It tracks which of them a template has rendered."""

    def __init__(
        self,
        model: type[BaseModel],
        spec: Mapping[str, Any],
        prefix: str = "",
        *,
        omitted_keys: Collection[str] = (),
    ) -> None:
        self.spec = spec
        self._controls = {
            key: FormControl(prefix + key, field_spec, spec.get(key))
            for key, field_spec in get_field_specs(model).items()
            if key not in omitted_keys
        }
        self._rendered_keys: set[str] = set()

    def __getitem__(self, key: str) -> FormControl:
        self._rendered_keys.add(key)
        return self._controls[key]

    def get_remaining_controls(self) -> list[FormControl]:
        remaining_keys = [key for key in self._controls if key not in self._rendered_keys]
        return [
            self[key] for key in remaining_keys if self._controls[key].field_spec.widget != "custom"
        ]


def format_field_value(value: Any, widget: Widget) -> str:
    # Without quotes, the sheet name "2" would be read back as a position.
    is_ambiguous = isinstance(value, str) and (value.isdecimal() or value.startswith(YAML_PREFIXES))
    if widget == "yaml" and (isinstance(value, list | dict) or is_ambiguous):
        return json.dumps(value, ensure_ascii=False)  # JSON is YAML that fits on one line.
    if isinstance(value, list):
        return ("\n" if widget == "lines" else ", ").join(map(str, value))
    return "" if value is None else _WHITESPACE_LABELS.get(str(value), str(value))


@cache
def get_field_specs(model: type[BaseModel]) -> dict[str, FormFieldSpec]:
    return {
        field.alias or name: _build_field_spec(name, field)
        for name, field in model.model_fields.items()
        if not field.exclude  # Such a key exists only in definitions files.
    }


def _build_field_spec(name: str, field: FieldInfo) -> FormFieldSpec:
    types = list(_iter_annotation_types(field.annotation))
    models = [
        member for member in types if isinstance(member, type) and issubclass(member, BaseModel)
    ]
    choices = tuple(member for member in types if isinstance(member, str))
    widget: Widget = "text"
    if get_origin(field.annotation) is dict:
        widget = "custom"
    elif Secret in models:
        widget = "secret"
    elif models and issubclass(models[0], Pattern):
        widget, choices = "patterns", tuple(reversed(models[0].model_fields))
    elif models:
        widget = "yaml" if name in ReadOptions.model_fields else "custom"
    elif tuple in types:
        widget = "lines" if name in _MULTILINE_KEYS else "list"
    elif name == "description":
        widget = "paragraph"
    elif len(choices) == len(types):
        widget = "select"
    elif types in ([bool], [date]):
        widget = "checkbox" if types == [bool] else "date"
    default = None if field.is_required() or field.default == () else field.default
    default_text = (
        format_duration(default)
        if isinstance(default, timedelta)
        else format_field_value(default, widget)
    )
    return FormFieldSpec(
        widget=widget,
        description=field.description or "",
        default=default_text,
        choices=choices,
        is_repeatable=tuple in types,
    )


def _iter_annotation_types(annotation: Any) -> Iterator[Any]:
    """Yield the types and literal words in an annotation, through unions and containers."""
    if get_origin(annotation) is tuple:
        yield tuple
    for argument in get_args(annotation):
        yield from _iter_annotation_types(argument)
    is_leaf = isinstance(annotation, type | str) and not get_args(annotation)
    if is_leaf and annotation is not type(None):
        yield annotation
