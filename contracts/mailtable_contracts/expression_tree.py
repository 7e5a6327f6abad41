"""A column's `expression` after parsing and type checking, as the file pipeline evaluates it."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

# A ratio is an exact quotient, which may have no finite decimal form until it is rounded.
EXACT_TYPES = ("integer", "decimal", "ratio")
# Two such values can be added in a signed 128-bit integer.
MAX_EXACT_DIGITS = 37


@dataclass(frozen=True)
class Expression:
    # `column`, `literal`, or the name of a function such as `add` or `upper`.
    operator: str
    # A column type, `ratio`, or `null` for the literal NULL.
    type: str
    operands: tuple["Expression", ...] = ()
    # A column's name, a literal's value, or a function's constant argument.
    value: str | int | Decimal | date | None = None
