"""Metadata columns: values from the mail, a sheet or a cell that are added to every row."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, tzinfo
from typing import Any, Literal, Self

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from mailtable_contracts.read_options import ColumnType
from mailtable_contracts.transform_options import parse_cell_address
from mailtable_core.definitions.base import DefinitionModel
from mailtable_core.definitions.patterns import MAX_PATTERN_CHARS, compile_regex

MetadataField = Literal[
    "sender",
    "subject",
    "filename",
    "member",
    "sheet",
    "cell",
    "row_number",
    "message_id",
    "delivery_id",
    "received_at",
    "loaded_at",
]
MetadataValue = str | int | date | datetime

_FIELD_TYPES: dict[str | None, ColumnType] = {
    "row_number": "integer",
    "received_at": "timestamp",
    "loaded_at": "timestamp",
}
_MAX_QUOTED_CHARS = 1000
_TABLE_FIELDS = ("member", "sheet", "cell")
REGEX_FIELDS = ("subject", "filename", *_TABLE_FIELDS)


class MetadataColumn(DefinitionModel, frozen=True, str_max_length=MAX_PATTERN_CHARS):
    """Written as a field's name (`sender`), `{constant: acme}` or `{from: filename, regex: …}`."""

    source_field: MetadataField | None = Field(
        None, alias="from", description="Where the value comes from."
    )
    constant: str | None = Field(None, description="A fixed value, in place of `from`.")
    cell: str | None = Field(None, description="With `from: cell`, its address, such as `C3`.")
    regex: str | None = Field(
        None, description="Take only this RE2 expression's group from a subject, name or cell."
    )
    group: str | None = Field(None, description="The group's name, if the regex has several.")
    type: Literal["text", "integer", "date", "timestamp"] = Field(
        "text", description="The type of a constant, a cell or a group."
    )
    format: str | None = Field(
        None, description="How a date or timestamp is written, as in `%d.%m.%Y`. Default: ISO 8601."
    )

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, value: Any) -> Any:
        return {"from": value} if isinstance(value, str) else value

    @model_serializer(mode="wrap")
    def _serialize_shorthand(self, dump: SerializerFunctionWrapHandler) -> Any:
        return self.source_field if self.source_field and not self.is_extracted else dump(self)

    @model_validator(mode="after")
    def _validate_options(self) -> Self:
        if (self.source_field is None) == (self.constant is None):
            raise ValueError("give either `from` or `constant`")
        if (self.source_field == "cell") != (self.cell is not None):
            raise ValueError("`from: cell` and `cell` go together, as in {from: cell, cell: C3}")
        if self.cell is not None:
            parse_cell_address(self.cell)
        if self.regex is not None:
            pattern = compile_regex(self.regex)
            if self.source_field not in REGEX_FIELDS:
                raise ValueError(f"a regex needs `from` to be one of {', '.join(REGEX_FIELDS)}")
            has_group = self.group in pattern.groupindex if self.group else pattern.groups == 1
            if not has_group:
                raise ValueError("the regex needs exactly one group, or `group` must name one")
        elif self.group:
            raise ValueError("`group` needs a regex")
        elif self.source_field and not self.cell and (self.format or self.type != "text"):
            raise ValueError("`type` and `format` need a regex, a cell or a constant")
        if self.constant is not None:
            self.compute_value({}, UTC)
        return self

    @property
    def column_type(self) -> ColumnType:
        return _FIELD_TYPES.get(self.source_field, self.type)

    @property
    def is_per_table(self) -> bool:
        """Whether each sheet or archive member has its own value, known only after parsing."""
        return self.source_field in _TABLE_FIELDS

    @property
    def is_per_file(self) -> bool:
        return not self.is_per_table and self.source_field != "row_number"

    @property
    def is_extracted(self) -> bool:
        """Whether a regex or a cell selects the value, which then says what a file reports on."""
        return self.regex is not None or self.cell is not None

    def compute_value(self, fields: Mapping[str, Any], zone: tzinfo) -> MetadataValue:
        """Return the value for one file or table, or raise ValueError."""
        if self.source_field is None:
            return self._parse_value(str(self.constant), zone)
        field_value: MetadataValue = fields[self.source_field]
        if not self.is_extracted:
            return field_value
        subject = f"cell {self.cell}" if self.cell else f"the {self.source_field}"
        if field_value is None:
            raise ValueError(f"{subject} is empty")
        text = str(field_value)
        if self.regex is None:
            return self._parse_value(text, zone)
        match = compile_regex(self.regex).search(text)
        if not (group_text := match and match.group(self.group or 1)):
            raise ValueError(f"{subject} {text[:_MAX_QUOTED_CHARS]!r} does not match {self.regex}")
        return self._parse_value(group_text, zone)

    def _parse_value(self, text: str, zone: tzinfo) -> MetadataValue:
        if self.type == "text":
            return text
        try:
            if self.type == "integer":
                int(text).to_bytes(8, signed=True)
                return int(text)
            timestamp = self._parse_timestamp(text)
            if self.type == "date":
                return timestamp.date()
            return timestamp.replace(tzinfo=timestamp.tzinfo or zone).astimezone(UTC)
        except (ValueError, OverflowError):
            message = f"{text[:_MAX_QUOTED_CHARS]!r} is not a valid {self.type}"
            if self.format:
                message += f" in the format {self.format}"
            elif self.type != "integer":
                message += " without a `format`, such as %d.%m.%Y"
            raise ValueError(message) from None

    def _parse_timestamp(self, text: str) -> datetime:
        if not self.format:
            return datetime.fromisoformat(text)
        try:
            return datetime.strptime(text, self.format)
        except ValueError:
            # A workbook's date is read as ISO 8601, however the cell displays it.
            if self.cell and "-" in text:
                return datetime.fromisoformat(text)
            raise
