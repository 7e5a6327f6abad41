"""Feed options that assign roles to a file's rows."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator
from pydantic_core import SchemaError, SchemaValidator, core_schema

MAX_HEADER_ROWS = 10
MAX_ROW_RULES = 50

Position = Annotated[int, Field(ge=1)]


def parse_character_range(text: str) -> slice:
    """Return the zero-based slice for `2-11`, `5` or `30-`, or raise ValueError."""
    match = re.fullmatch(r"([1-9][0-9]{0,6})(?:(-)([1-9][0-9]{0,6})?)?", text)
    if not match or (match[3] and int(match[3]) < int(match[1])):
        raise ValueError(
            "give the first and last character, from 1, such as 2-11, or 30- for the rest of a line"
        )
    last_position = match[3] if match[2] else match[1]
    return slice(int(match[1]) - 1, int(last_position) if last_position else None)


def _validate_character_range(text: str) -> str:
    parse_character_range(text)
    return text


def _validate_control_field(value: int | str) -> int | str:
    if isinstance(value, str) and not value.isdecimal():
        return _validate_character_range(value)
    if int(value) < 1:
        raise ValueError("give the field's position, from 1")
    return int(value)


CharacterRange = Annotated[str, AfterValidator(_validate_character_range)]
ControlField = Annotated[int | str, AfterValidator(_validate_control_field)]


def _validate_regex(pattern: str) -> str:
    # pydantic-core and Polars share Rust's engine, which runs in linear time.
    try:
        SchemaValidator(core_schema.str_schema(pattern=pattern))
    except SchemaError:
        raise ValueError(
            f"{pattern!r} is not a regular expression without lookaround or backreferences"
        ) from None
    return pattern


def _validate_header_rows(row_numbers: tuple[int, ...]) -> tuple[int, ...]:
    if list(row_numbers) != sorted(set(row_numbers)):
        raise ValueError("list the header's rows in ascending order, such as [5, 6]")
    return row_numbers


def _wrap_single_rule(value: Any) -> Any:
    return [value] if isinstance(value, dict) else value


class RowRule(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True):
    column: str | None = Field(
        None, description="A column's name or header. Default: the whole row."
    )
    regex: Annotated[str, Field(max_length=1000), AfterValidator(_validate_regex)] | None = Field(
        None, description="Matches if this is found in the trimmed cell, or in the row."
    )
    empty: bool | None = Field(None, description="Matches if the cell is empty, or if it is not.")

    @model_validator(mode="after")
    def _require_one_condition(self) -> Self:
        if (self.regex is None) == (self.empty is None):
            raise ValueError("give either regex or empty")
        if self.empty is not None and self.column is None:
            raise ValueError("give the column that is empty")
        return self


class ControlTotals(BaseModel, frozen=True, extra="forbid", defer_build=True):
    row: RowRule = Field(description="Selects the control record, such as `{regex: '^TRL'}`.")
    row_count: ControlField | None = Field(
        None,
        description="The position, from 1, of its field that counts the data rows. "
        "In a fixed-width file, a range of characters such as `2-8`.",
    )
    sum: dict[str, ControlField] = Field(
        default_factory=dict, description="By column, the position of its field that has the sum."
    )


RowRules = Annotated[
    tuple[RowRule, ...], Field(max_length=MAX_ROW_RULES), BeforeValidator(_wrap_single_rule)
]
HeaderRows = Annotated[
    tuple[Position, ...],
    Field(min_length=1, max_length=MAX_HEADER_ROWS),
    AfterValidator(_validate_header_rows),
]
