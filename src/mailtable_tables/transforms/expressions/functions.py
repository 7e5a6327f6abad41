"""The functions that map directly to Polars. Their integer arguments are 64-bit."""

import operator
from collections.abc import Callable
from typing import Any

import polars as pl

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}


def _take_substring(text: pl.Expr, start: pl.Expr, length: pl.Expr | None = None) -> pl.Expr:
    """`start` counts from 1. Positions before the text count towards `length`, as in SQL."""
    offset = (start - 1).clip(0)
    if length is None:
        return text.str.slice(offset)
    # Polars reads a null length as "to the end".
    substring = text.str.slice(offset, (start - 1 + length - offset).clip(0))
    return pl.when(length.is_not_null()).then(substring)


def _split_part(text: pl.Expr, delimiter: pl.Expr, position: pl.Expr) -> pl.Expr:
    """`position` counts from 1, or from the end if it is negative."""
    index = pl.when(position > 0).then(position - 1).otherwise(position)
    part = text.str.split(delimiter).list.get(index, null_on_oob=True).fill_null("")
    return pl.when(text.is_not_null()).then(part)


FUNCTIONS: dict[str, Callable[..., pl.Expr]] = {
    **COMPARISONS,
    "and": operator.and_,
    "or": operator.or_,
    "not": operator.invert,
    "concat": pl.concat_str,
    "upper": lambda text: text.str.to_uppercase(),
    "lower": lambda text: text.str.to_lowercase(),
    "trim": lambda text: text.str.strip_chars(),
    "length": lambda text: text.str.len_chars(),
    "left": lambda text, length: text.str.head(length),
    "right": lambda text, length: text.str.tail(length),
    "substring": _take_substring,
    "split_part": _split_part,
    "year": lambda day: day.dt.year(),
    "quarter": lambda day: day.dt.quarter(),
    "month": lambda day: day.dt.month(),
    "week": lambda day: day.dt.week(),
    "day": lambda day: day.dt.day(),
    "subtract_dates": lambda left, right: left.cast(pl.Int64) - right.cast(pl.Int64),
    # On floats.
    "add": operator.add,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negate": operator.neg,
    "abs": abs,
}

# These take the expression's constant as their second argument.
FUNCTIONS_WITH_CONSTANT: dict[str, Callable[..., pl.Expr]] = {
    "matches": lambda text, pattern: text.str.contains(pattern),
    "truncate_date": lambda day, interval: day.dt.truncate(interval),
    "round": lambda number, scale: number.round(scale, "half_away_from_zero"),
}
