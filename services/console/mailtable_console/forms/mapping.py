"""The part of the feed form that the grid edits: columns, metadata and reading options."""

from collections.abc import Mapping
from typing import Any, get_args

from pydantic import Json
from starlette.datastructures import FormData

from mailtable_console.forms.columns import (
    VALUE_FORMAT_EXAMPLES,
    ColumnRow,
    build_column_rows,
    list_other_ignored_headers,
    parse_column_row,
)
from mailtable_console.forms.fields import FormControls
from mailtable_console.forms.parser import parse_form_fields, parse_row_group, require_unique_names
from mailtable_console.mapping.draft import (
    InferredValues,
    MappingDraft,
    MappingKeys,
    validate_mapping_keys,
)
from mailtable_console.web.request_body import parse_field
from mailtable_contracts.read_options import ColumnType
from mailtable_core.definitions.feed.metadata_columns import REGEX_FIELDS, MetadataField

# The keys whose values contain column names, and the keys inside those values that do.
_COLUMN_REFERENCE_KEYS = ("fill_down", "group_column", "non_additive_columns")
_NESTED_REFERENCE_KEYS = ("column", "name_column", "value_column")
_NESTED_KEYS = ("unpivot", "skip_rows", "keep_rows", "control_totals")


def build_mapping_fields(draft: MappingDraft) -> dict[str, Any]:
    """Return the template variables of the fields."""
    keys, spec = draft.keys, draft.keys.dump_keys()
    spec["ignore_columns"] = list_other_ignored_headers(keys.columns, keys.ignore_columns)
    return {
        "options": FormControls(MappingKeys, spec),
        "inferred_json": draft.inferred.model_dump_json(exclude_defaults=True),
        "columns": build_column_rows(keys.columns, keys.ignore_columns),
        "generated_names": keys.generated_names,
        "blank_column": ColumnRow(),
        "types": get_args(ColumnType),
        "value_formats": VALUE_FORMAT_EXAMPLES,
        "metadata_columns": {
            name: {"from": source} if isinstance(source, str) else source
            for name, source in spec.get("metadata", {}).items()
        },
        "metadata_fields": get_args(MetadataField),
    }


def parse_mapping_fields(form: FormData, stored: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keys of MappingKeys, not yet validated. References follow a renamed column."""
    spec = parse_form_fields(MappingKeys, form, stored)
    renames = get_column_renames(form)
    for key in spec.keys() & _COLUMN_REFERENCE_KEYS:
        spec[key] = rename_columns(spec[key], renames)
    for key in spec.keys() & _NESTED_KEYS:
        spec[key] = _rename_nested_columns(spec[key], renames)
    unpivot = spec.get("unpivot")
    generated_names = [spec.get("group_column")]
    generated_names += unpivot.values() if isinstance(unpivot, dict) else ()
    rows = [row for row in parse_row_group(form, "columns") if _is_filled_column_row(row)]
    spec["columns"] = [
        parse_column_row(row, has_header=row.get("name") not in generated_names) for row in rows
    ]
    deselected_names = [row.get("name", "") for row in rows if "selected" not in row]
    spec["ignore_columns"] = [*spec.get("ignore_columns", ()), *deselected_names]
    metadata_rows = [row for row in parse_row_group(form, "metadata") if "from" in row]
    names = [row.get("name", row["from"]) for row in metadata_rows]
    require_unique_names(names, "metadata")
    spec["metadata"] = dict(zip(names, map(_parse_metadata_row, metadata_rows), strict=True))
    return spec


def parse_mapping_draft(form: FormData, stored: Mapping[str, Any]) -> MappingDraft:
    inferred = parse_field(form, "inferred", Json[InferredValues] | None) or InferredValues()
    renames = get_column_renames(form)
    columns = {renames.get(name, name): column for name, column in inferred.columns.items()}
    return MappingDraft(
        validate_mapping_keys(parse_mapping_fields(form, stored)),
        InferredValues(by_key=inferred.by_key, columns=columns),
    )


def get_column_renames(form: FormData) -> dict[str, str]:
    """Return the entered name of each column by the name that it was rendered with."""
    rows = parse_row_group(form, "columns")
    return {row["row"]: row["name"] for row in rows if row.keys() >= {"row", "name"}}


def rename_columns(names: Any, renames: Mapping[str, str]) -> Any:
    """Apply `renames` to a name or to a list of names."""
    if isinstance(names, list):
        return [rename_columns(name, renames) for name in names]
    return renames.get(names, names) if isinstance(names, str) else names


def _rename_nested_columns(value: Any, renames: Mapping[str, str]) -> Any:
    if isinstance(value, list):
        return [_rename_nested_columns(item, renames) for item in value]
    if not isinstance(value, dict):
        return value
    renamed = {
        key: rename_columns(item, renames)
        if key in _NESTED_REFERENCE_KEYS
        else _rename_nested_columns(item, renames)
        for key, item in value.items()
    }
    if isinstance(sums := renamed.get("sum"), dict):
        renamed["sum"] = {rename_columns(name, renames): field for name, field in sums.items()}
    return renamed


def _is_filled_column_row(row: Mapping[str, str]) -> bool:
    return bool(row.keys() - {"selected", "type"})


def _parse_metadata_row(row: Mapping[str, str]) -> dict[str, str]:
    """Return every value that the form shows for the row's source, so that none is dropped."""
    source_field = row["from"]
    type_options = {key: row[key] for key in ("type", "format") if key in row}
    if source_field == "constant":
        return {"constant": row.get("value", ""), **type_options}
    if source_field not in REGEX_FIELDS:
        return {"from": source_field}
    selection = {"cell": row.get("cell", "")} if source_field == "cell" else {}
    selection |= {"regex": row["value"]} if "value" in row else {}
    selection |= {"group": row["group"]} if "group" in row else {}
    return {"from": source_field, **selection, **type_options}
