"""The feed options for the destination table, its columns and the write mode."""

from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from mailtable_contracts.read_options import Column, SqlName
from mailtable_contracts.transform_options import unwrap_single_item
from mailtable_core.definitions.base import DefinitionName
from mailtable_core.definitions.feed.metadata_columns import MetadataColumn
from mailtable_core.definitions.feed.policies import ColumnNames, LoadPolicies

DELIVERY_ID_COLUMN = "_delivery_id"
# The prefixes of the state tables, the ledger and the table registry.
RESERVED_TABLE_PREFIXES = ("mailtable_", "_mailtable")
# InnoDB allows 1,017.
MAX_COLUMNS = 1000

WriteMode = Literal["append", "upsert", "replace", "replace_period"]
REPLACING_MODES = ("replace", "replace_period")


class WriteOptions(LoadPolicies, frozen=True):
    destination: DefinitionName = Field(description="The destination to write to.")
    table: SqlName = Field(description="The table, which is created if it does not exist.")
    table_schema: SqlName | None = Field(
        None, alias="schema", description="The table's schema. Default: the connection's."
    )
    mode: WriteMode = Field("append", description="What a delivery does to the table.")
    key: ColumnNames = Field(
        (), description="For `upsert`: the column or columns that identify a row."
    )
    period: Annotated[str | tuple[str, ...] | None, BeforeValidator(unwrap_single_item)] = Field(
        None,
        description="For `replace_period`: the column or columns whose values a file replaces.",
    )
    columns: tuple[Column, ...] = Field(min_length=1, description="The columns to load.")
    metadata: dict[SqlName, MetadataColumn] = Field(
        {}, description="Further columns, with a value from the mail, a sheet or a cell."
    )

    @property
    def is_replacing(self) -> bool:
        return self.mode in REPLACING_MODES

    @property
    def period_columns(self) -> tuple[str, ...]:
        return (self.period,) if isinstance(self.period, str) else self.period or ()

    @property
    def file_columns(self) -> list[Column]:
        """The columns that are read from files: those that are not de-selected."""
        ignored = {name.casefold() for name in self.ignore_columns}
        return [
            column
            for column in self.columns
            if ignored.isdisjoint(map(str.casefold, (column.name, *column.headers)))
        ]

    @property
    def metadata_columns(self) -> list[Column]:
        return [
            Column(name=name, type=source.column_type) for name, source in self.metadata.items()
        ]

    @property
    def constants(self) -> dict[str, str]:
        """The constant metadata values, which identify this feed's rows in a shared table."""
        return {
            name: source.constant
            for name, source in self.metadata.items()
            if source.constant is not None
        }

    def filter_undeclared_columns(self, columns: Iterable[Column]) -> list[Column]:
        """Return the `columns` whose name and header the feed neither declares nor ignores."""
        declared_names = {name.casefold() for name in (*self.ignore_columns, *self.metadata)}
        for column in self.columns:
            declared_names |= {name.casefold() for name in (column.name, *column.headers)}
        return [
            column
            for column in columns
            if declared_names.isdisjoint({column.name.casefold(), column.header.casefold()})
        ]

    @field_validator("table")
    @classmethod
    def _validate_table_name(cls, table: str) -> str:
        if table.lower().startswith(RESERVED_TABLE_PREFIXES):
            raise ValueError("names that start with mailtable_ or _mailtable are reserved")
        return table

    @field_validator("columns")
    @classmethod
    def _validate_column_count(cls, columns: tuple[Column, ...]) -> tuple[Column, ...]:
        if len(columns) > MAX_COLUMNS:
            raise ValueError(
                f"a feed can name {MAX_COLUMNS:,} columns, not {len(columns):,}. "
                "Leave some out, and set on_new_column to ignore"
            )
        return columns

    @model_validator(mode="after")
    def _validate_unique_names(self) -> Self:
        used_names = {DELIVERY_ID_COLUMN}
        for name in (*(column.name for column in self.columns), *self.metadata):
            if name.lower() in used_names:
                raise ValueError(f"the column name {name} is taken; choose another")
            used_names.add(name.lower())
        return self

    @model_validator(mode="after")
    def _validate_mode_options(self) -> Self:
        for option, mode in (("key", "upsert"), ("period", "replace_period")):
            if self.mode == mode and not getattr(self, option):
                raise ValueError(f"mode {mode} needs `{option}`")
            if self.mode != mode and getattr(self, option):
                raise ValueError(f"`{option}` is only for `mode: {mode}`")
        for option, names in (("key", self.key), ("period", self.period_columns)):
            if len(set(names)) < len(names):
                raise ValueError(f"`{option}` names a column twice")
        return self

    @model_validator(mode="after")
    def _validate_column_references(self) -> Self:
        if not self.file_columns:
            raise ValueError("ignore_columns leaves no column to load")
        loaded_names = [*(column.name for column in self.file_columns), *self.metadata]
        names_by_option = {
            "key": self.key,
            "required_columns": self.required_columns,
            "period": self.period_columns,
        }
        for option, names in names_by_option.items():
            for name in names:
                if name not in loaded_names:
                    raise ValueError(
                        f"in `{option}`, {name} is not one of the loaded columns: "
                        f"{', '.join(loaded_names)}"
                    )
        return self
