"""Text for cells that are typed in the file, such as a workbook's numbers and dates."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

import polars as pl
from pydantic_core import to_jsonable_python

# Replaces a formula that was saved without a cached result.
UNCALCULATED_MARKER = "#UNCALCULATED!"
_MAX_EXACT_INTEGER = 2**53
# Larger numbers are measurements rather than identifiers, and keep their exponent.
_MAX_FIXED_NOTATION = 1e24


class NumberLiteral(str):
    """A number in JSON syntax. The feed's `decimal_mark` does not apply to it."""

    __slots__ = ()


class MergedText(str):
    """A copy of a vertically merged cell's text, in a row below its first."""

    __slots__ = ()


class FormattedNumber(str):
    """A workbook number whose format is part of its meaning, such as 01067 or 15%."""

    __slots__ = ()


def format_float(value: float) -> str:
    """Return the 15 significant digits that a spreadsheet shows. An exact integer stays exact."""
    if value.is_integer() and abs(value) < _MAX_EXACT_INTEGER:
        return str(int(value))
    text = f"{value:.15g}"
    return f"{Decimal(text):f}" if "e+" in text and abs(value) < _MAX_FIXED_NOTATION else text


def _format_floats(values: Sequence[float | None]) -> pl.Series:
    floats = pl.Series(values=values, dtype=pl.Float64)
    text = floats.cast(pl.String).str.strip_suffix(".0")
    # 15 digits and a decimal point are 16 bytes, so shorter text is already right.
    indexes = ((text.str.len_bytes() > 16) | (floats.abs() >= 1e15)).arg_true()
    if indexes.is_empty():
        return text
    return text.scatter(indexes, list(map(format_float, floats.gather(indexes).to_list())))


def format_cell(value: Any) -> str:
    if isinstance(value, str):
        return value if type(value) is MergedText else str(value)
    if isinstance(value, float):
        return format_float(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, timedelta):
        sign = "-" if value.days < 0 else ""
        minutes, remainder = divmod(abs(value), timedelta(minutes=1))
        seconds = str(remainder).removeprefix("0:00:")
        return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{seconds}"
    return "" if value is None else str(value)


def format_column(values: Sequence[Any]) -> tuple[pl.Series, pl.Series | None]:
    """Return `values` as text, and a mask of the typed cells, or None if all are strings."""
    value_types = set(map(type, values)) - {type(None)}
    if value_types <= {str, MergedText}:
        return pl.Series(values=values, dtype=pl.String), None
    if value_types == {float}:
        text = _format_floats(values)
    elif value_types in ({bool}, {NumberLiteral}, {FormattedNumber}):
        text = pl.Series(values=values).cast(pl.String)
    elif value_types <= {date, datetime}:
        # calamine returns midnight as a date, and Polars rejects a mix of dates and datetimes.
        text = pl.Series(values=to_jsonable_python(values)).str.replace("T", " ", literal=True)
    else:
        cells = [None if value is None else format_cell(value) for value in values]
        typed_mask = pl.Series(values=[type(value) not in (str, MergedText) for value in values])
        return pl.Series(values=cells, dtype=pl.String), typed_mask
    return text, text.is_not_null()
