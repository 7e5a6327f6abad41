"""The feed keys that the grid edits, and which of their values were inferred and not entered."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from mailtable_contracts.read_options import Column, ReadOptions, SqlName
from mailtable_core.definitions.errors import InvalidDefinitionsError, convert_validation_error
from mailtable_core.definitions.feed.metadata_columns import MetadataColumn
from mailtable_tables.column_names import derive_sql_names, normalize_header

# The keys of a column that inference does not replace when it updates the type.
_IDENTITY_KEYS = {"name", "source", "position"}


class MappingKeys(ReadOptions, frozen=True, extra="ignore"):
    columns: tuple[Column, ...] = ()
    metadata: dict[SqlName, MetadataColumn] = Field({})
    ignore_columns: tuple[str, ...] = ()

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions.model_construct(
            **{key: getattr(self, key) for key in ReadOptions.model_fields}
        )

    @property
    def generated_names(self) -> list[str]:
        """The columns that reshaping fills, and that therefore have no header."""
        names = [self.unpivot.name_column, self.unpivot.value_column] if self.unpivot else []
        return [*names, *filter(None, [self.group_column])]

    def dump_keys(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)

    def derive_unused_names(self, headers: Sequence[str]) -> list[str]:
        used_names = [*(column.name for column in self.columns), *self.metadata]
        return derive_sql_names(headers, used_names)


class Inference(StrEnum):
    """What is inferred from the sample after an edit. Each level includes those above it."""

    NONE = "none"
    TYPES = "types"
    COLUMNS = "columns"
    # Also keys such as `unpivot`, `fill_down` and `metadata`. Only for a new feed.
    LAYOUT = "layout"


class MappingEdit(BaseModel, frozen=True):
    # New values of top-level keys. None removes a key.
    changed_keys: dict[str, Any] = {}
    inference: Inference = Inference.NONE


class InferredValues(BaseModel, frozen=True):
    """Inference may replace a value only while it still equals the one recorded here."""

    by_key: dict[str, Any] = {}
    # By the column's present name.
    columns: dict[str, Column] = {}


def validate_mapping_keys(spec: Mapping[str, Any]) -> MappingKeys:
    try:
        return MappingKeys.model_validate(
            {key: value for key, value in spec.items() if value is not None}
        )
    except ValidationError as error:
        raise InvalidDefinitionsError(convert_validation_error(error, MappingKeys, ())) from None


def dump_columns(columns: Iterable[Column]) -> list[dict[str, Any]]:
    return [column.model_dump(mode="json", exclude_defaults=True) for column in columns]


@dataclass(frozen=True)
class MappingDraft:
    keys: MappingKeys
    inferred: InferredValues

    def apply_edit(self, edit: MappingEdit) -> "MappingDraft":
        """The type of a column that `edit` adds counts as inferred."""
        keys = validate_mapping_keys(self.keys.dump_keys() | edit.changed_keys)
        previous_names = {column.name for column in self.keys.columns}
        added = {c.name: c for c in keys.columns if c.name not in previous_names}
        by_key = {
            key: value
            for key, value in self.inferred.by_key.items()
            if key not in edit.changed_keys
        }
        inferred = InferredValues(by_key=by_key, columns=self.inferred.columns | added)
        return MappingDraft(keys, inferred)

    def has_inferred_type(self, column: Column) -> bool:
        inferred = self.inferred.columns.get(column.name)
        return inferred is not None and _dump_type_keys(inferred) == _dump_type_keys(column)

    def remove_inferred_keys(self) -> "MappingDraft":
        spec = {
            key: value
            for key, value in self.keys.dump_keys().items()
            if value != self.inferred.by_key.get(key)
        }
        inferred = InferredValues(columns=self.inferred.columns)
        return MappingDraft(validate_mapping_keys(spec), inferred)

    def add_inferred_keys(self, proposed_keys: Mapping[str, Any]) -> "MappingDraft":
        spec = self.keys.dump_keys()
        keys = validate_mapping_keys({**proposed_keys, **spec})
        added = {key: value for key, value in keys.dump_keys().items() if key not in spec}
        inferred = self.inferred.model_copy(update={"by_key": self.inferred.by_key | added})
        return MappingDraft(keys, inferred)

    def update_types(self, sample_columns: Sequence[Column]) -> "MappingDraft":
        """Give each column whose type was inferred the type of its header in `sample_columns`."""
        columns, inferred_columns = [], dict(self.inferred.columns)
        samples_by_header = {normalize_header(each.header): each for each in sample_columns}
        for column in self.keys.columns:
            sample = samples_by_header.get(normalize_header(column.header))
            if sample and self.has_inferred_type(column):
                type_keys = _dump_type_keys(sample)
                inferred_columns[column.name] = self.inferred.columns[column.name].model_copy(
                    update=type_keys
                )
                column = column.model_copy(update=type_keys)
            columns.append(column)
        return self._replace_columns(columns, inferred_columns)

    def merge_columns(self, sample_columns: Sequence[Column]) -> "MappingDraft":
        """Replace the unedited columns with `sample_columns`, and keep the others."""
        ignored_headers = set(map(normalize_header, self.keys.ignore_columns))
        kept_columns = [
            column
            for column in self.keys.columns
            if column != self.inferred.columns.get(column.name)
            or normalize_header(column.name) in ignored_headers
        ]
        kept = self._replace_columns(kept_columns, self.inferred.columns)
        kept_by_header = {normalize_header(h): c for c in kept_columns for h in c.headers}
        used_names = [*(column.name for column in kept_columns), *self.keys.metadata]
        columns: dict[str, Column] = {}
        inferred_columns = dict(self.inferred.columns)
        for sample in sample_columns:
            header = normalize_header(sample.header)
            if column := kept_by_header.get(header):
                columns[column.name] = column
            elif header not in ignored_headers:
                column = _assign_unused_name(sample, [*used_names, *columns])
                columns[column.name] = inferred_columns[column.name] = column
        if len(kept_columns) == len(self.keys.columns):  # Keep the order of a stored feed.
            columns = {column.name: column for column in kept_columns} | columns
        columns |= {column.name: column for column in kept_columns}
        merged = kept._replace_columns(list(columns.values()), inferred_columns)
        fill_down = tuple(name for name in self.keys.fill_down if name in columns)
        keys = merged.keys.model_copy(update={"fill_down": fill_down})
        return replace(merged, keys=keys).update_types(sample_columns)

    def _replace_columns(
        self, columns: Sequence[Column], inferred_columns: Mapping[str, Column]
    ) -> "MappingDraft":
        names = {column.name for column in columns}
        inferred = InferredValues(
            by_key=self.inferred.by_key,
            columns={name: column for name, column in inferred_columns.items() if name in names},
        )
        return MappingDraft(self.keys.model_copy(update={"columns": tuple(columns)}), inferred)


def _dump_type_keys(column: Column) -> dict[str, Any]:
    return column.model_dump(exclude=_IDENTITY_KEYS)


def _assign_unused_name(column: Column, used_names: Sequence[str]) -> Column:
    name = column.name
    if name in used_names:
        [name] = derive_sql_names([name], used_names)
    is_source_implied = column.header == name and not column.position
    source = column.source if name == column.name else column.header
    return column.model_copy(update={"name": name, "source": None if is_source_implied else source})
