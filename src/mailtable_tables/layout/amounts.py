"""Approximate parsing of numbers, only to compare sums. No parsed value is ever loaded."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

_DIGITS = (
    "(?:[0-9]+|[0-9]{1,3}(?:[.,'’ \xa0\u202f][0-9]{2,3})*[.,'’ \xa0\u202f][0-9]{3})(?:[.,][0-9]+)?"
    "|[.,][0-9]+"
)
# Both Python and Polars read this.
AMOUNT = (
    rf"[-+−(]?(?:[A-Z]{{3}}\s|[A-Z]{{0,2}}[$€£¥₹]\s?)?[-−(]?(?:{_DIGITS})"
    r"(?:\s?(?:[$€£¥₹₽%]|zł|Kč|kr\.?|Ft|CR|DR)|\s[A-Z]{3})?[-)]?"
)
_NEGATIVE = r"[-−(]|[0-9 ]DR$"
_DECIMAL_COMMA = re.compile(r",(?:[0-9]{1,2}|[0-9]{4,})(?:[^0-9.,]|$)|\.[0-9]{3}[.,]|^-?0,")
_DECIMAL_POINT = re.compile(r"\.(?:[0-9]{1,2}|[0-9]{4,})(?:[^0-9.,]|$)|,[0-9]{3}[.,]|^-?0\.")
# By the table's decimal mark. The other mark before exactly three digits is a group separator.
_FRACTIONS = {
    ".": r"(?:\.[0-9]+|,(?:[0-9]{1,2}|[0-9]{4,}))[^0-9]*$",
    ",": r"(?:,[0-9]+|\.(?:[0-9]{1,2}|[0-9]{4,}))[^0-9]*$",
}
_find_fraction = {mark: re.compile(pattern).search for mark, pattern in _FRACTIONS.items()}
_is_negative = re.compile(_NEGATIVE).search
_remove_non_digits = re.compile("[^0-9]+").sub


class Amount(NamedTuple):
    value: float
    # The number of digits after the decimal mark.
    scale: int


def detect_decimal_mark(number_cells: Iterable[str], default: str) -> str:
    for cell in number_cells:
        if _DECIMAL_COMMA.search(cell):
            return ","
        if _DECIMAL_POINT.search(cell):
            return "."
    return default


def parse_amount(cell: str, decimal_mark: str) -> Amount:
    """`cell` must match AMOUNT."""
    whole, _, decimals = cell.partition(decimal_mark)
    if (digits := whole + decimals).isdecimal():  # Five times faster than the general case.
        return Amount(int(digits) / 10 ** len(decimals), len(decimals))
    fraction = _find_fraction[decimal_mark](cell)
    scale = len(_remove_non_digits("", fraction[0])) if fraction else 0
    value = int(_remove_non_digits("", cell)) / 10**scale
    return Amount(-value if _is_negative(cell) else value, scale)


def parse_amount_series(cells: pl.Series, decimal_mark: str) -> pl.Series:
    """Like `parse_amount`, with null for a cell that is not a number."""
    plain_cells = cells
    if decimal_mark == ",":
        # Swap the marks, so that a group separator makes the cast fail.
        plain_cells = cells.str.replace_many([",", "."], [".", ","])
    values = plain_cells.cast(pl.Float64, strict=False)
    if values.null_count() == cells.null_count() and values.is_finite().all():
        return values
    text = pl.first().str.strip_chars()
    fraction = text.str.extract(_FRACTIONS[decimal_mark], 0).str.replace_all("[^0-9]+", "")
    digits = text.str.replace_all("[^0-9]+", "").cast(pl.Float64, strict=False)
    sign = pl.when(text.str.contains(_NEGATIVE)).then(-1.0).otherwise(1.0)
    value = sign * digits / pl.lit(10.0).pow(fraction.str.len_bytes().fill_null(0))
    parsed = pl.when(text.str.contains(f"^(?:{AMOUNT})$")).then(value)
    return cells.to_frame().select(parsed.alias(cells.name)).to_series()
