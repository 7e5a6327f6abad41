"""Describes the difference between two versions of a definition, field by field."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mailtable_core.definitions.catalog import DefinitionKind
from mailtable_core.definitions.secret_fields import find_secret_values, replace_secret_values

MASKED_SECRET = "(secret)"


@dataclass(frozen=True)
class FieldChange:
    path: str  # Such as `columns.amount.type`.
    before: Any  # None if the field is unset, and has its default.
    after: Any

    def __str__(self) -> str:
        return f"{self.path}: {_format_value(self.before)} -> {_format_value(self.after)}"


def list_field_changes(differences: Mapping[str, Sequence[Any]]) -> list[FieldChange]:
    """Expand each changed key's pair of values, whose secrets are masked, into nested fields."""
    changes = []
    for key, (before, after) in differences.items():
        # Both values are equal if only a masked secret has changed.
        changes += list(_compare_values(key, before, after)) or [FieldChange(key, before, after)]
    return changes


def compare_specs(
    kind: DefinitionKind, old_spec: Mapping[str, Any], new_spec: Mapping[str, Any]
) -> list[FieldChange]:
    """Return the changes between two stored specs, with each encrypted secret masked."""
    old_secrets, new_secrets = (_find_sealed_values(kind, spec) for spec in (old_spec, new_spec))
    before = replace_secret_values(old_spec, dict.fromkeys(old_secrets, MASKED_SECRET))
    after = replace_secret_values(new_spec, dict.fromkeys(new_secrets, MASKED_SECRET))
    return [
        *_compare_fields("", before, after),
        *(
            FieldChange(key, MASKED_SECRET, MASKED_SECRET)
            for key, ciphertext in new_secrets.items()
            if old_secrets.get(key, ciphertext) != ciphertext
        ),
    ]


def _find_sealed_values(kind: DefinitionKind, spec: Mapping[str, Any]) -> dict[str, Any]:
    secrets = find_secret_values(kind, spec)
    return {key: value for key, value in secrets.items() if "sealed" in value}


def _compare_values(path: str, before: Any, after: Any) -> Iterator[FieldChange]:
    if before == after:
        return
    if isinstance(before, Mapping) and isinstance(after, Mapping):
        yield from _compare_fields(f"{path}.", before, after)
    elif path == "columns" and before and after:
        yield from _compare_columns(before, after)
    else:
        yield FieldChange(path, before, after)


def _compare_fields(
    prefix: str, before: Mapping[str, Any], after: Mapping[str, Any]
) -> Iterator[FieldChange]:
    for key in {**before, **after}:
        yield from _compare_values(prefix + key, before.get(key), after.get(key))


def _compare_columns(
    before: Sequence[Mapping[str, Any]], after: Sequence[Mapping[str, Any]]
) -> Iterator[FieldChange]:
    old_columns = {column["name"]: column for column in before}
    new_columns = {column["name"]: column for column in after}
    yield from _compare_fields("columns.", old_columns, new_columns)
    old_order = [name for name in old_columns if name in new_columns]
    new_order = [name for name in new_columns if name in old_columns]
    if old_order != new_order:
        yield FieldChange("columns (order)", old_order, new_order)


def _format_value(value: Any) -> str:
    if value is None:
        return "(unset)"
    return MASKED_SECRET if value == MASKED_SECRET else json.dumps(value, ensure_ascii=False)
