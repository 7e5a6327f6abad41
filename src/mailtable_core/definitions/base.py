"""The base models and field types of definitions."""

import re
from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, Field, PlainSerializer

from mailtable_core.secrets import Secret
from mailtable_core.validation_rules import define_pattern

NAME_RULE = (
    "up to 100 letters, digits, dots, dashes and underscores, starting with a letter or digit"
)
NAME_PATTERN = define_pattern(r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}$", NAME_RULE)
DefinitionName = Annotated[str, Field(pattern=NAME_PATTERN)]
MAX_DESCRIPTION_CHARS = 2000

CoerceToList = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])

_SECONDS_PER_UNIT = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1}
_DURATION_TERM_PATTERN = r"(\d{1,9}(?:\.\d+)?) ?([wdhms]) ?"
_MAX_DURATION = timedelta(days=3660)


def parse_duration(value: Any) -> timedelta:
    if isinstance(value, timedelta):
        return value
    text = "0s" if value in (0, "0") else str(value).strip().lower()
    if not re.fullmatch(f"(?:{_DURATION_TERM_PATTERN})+", text):
        raise ValueError("write a duration with a unit, such as 90s, 15m, 2h, 1d or 1w")
    seconds = sum(
        float(number) * _SECONDS_PER_UNIT[unit]
        for number, unit in re.findall(_DURATION_TERM_PATTERN, text)
    )
    if seconds > _MAX_DURATION.total_seconds():
        raise ValueError("a duration can be ten years at most")
    return timedelta(seconds=seconds)


def format_duration(duration: timedelta) -> str:
    seconds = duration.total_seconds()
    for unit in "dhms":
        if seconds and seconds % _SECONDS_PER_UNIT[unit] == 0:
            return f"{int(seconds) // _SECONDS_PER_UNIT[unit]}{unit}"
    return f"{seconds:f}".rstrip("0").rstrip(".") + "s"


Duration = Annotated[timedelta, BeforeValidator(parse_duration), PlainSerializer(format_duration)]


class DefinitionModel(
    BaseModel,
    frozen=True,
    extra="forbid",
    coerce_numbers_to_str=True,
    serialize_by_alias=True,
    defer_build=True,
):
    pass


class Definition(DefinitionModel, frozen=True):
    """A subclass with nested secrets extends both methods, and `find_secret_values`."""

    description: str | None = Field(
        None, max_length=MAX_DESCRIPTION_CHARS, description="What it is for, and who owns it."
    )

    def get_secrets(self) -> dict[str, Secret]:
        return {name: value for name, value in self if isinstance(value, Secret)}

    def replace_secrets(self, secrets: Mapping[str, Secret]) -> Self:
        return self.model_copy(update=secrets)

    def merge_with_previous(self, previous: Self | None) -> Self:
        """Complete an edit with values from `previous`. Raise ValueError if it is invalid."""
        return self
