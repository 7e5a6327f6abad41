"""Exact arithmetic on columns of numbers.

Polars' Decimal type has one scale per column and rounds products and quotients, and its integers
wrap on overflow. Here each row has its own denominator, and an overflow is reported.
"""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import polars as pl

from mailtable_contracts.expression_tree import MAX_EXACT_DIGITS

_LIMIT = 10**MAX_EXACT_DIGITS
_POWERS_OF_TEN = pl.Series(values=[10**n for n in range(MAX_EXACT_DIGITS)], dtype=pl.Int128)
OVERFLOW_REASON = f"needs more than {MAX_EXACT_DIGITS} digits. Use CAST(... AS FLOAT)."
ZERO_DIVISOR_REASON = "divides by zero. Wrap the divisor in NULLIF(..., 0)."


class Rationals(NamedTuple):
    """128-bit integers. A null numerator is NULL."""

    numerators: pl.Series
    # Positive. Powers of ten unless the expression's type is `ratio`.
    denominators: pl.Series

    @classmethod
    def from_integers(cls, integers: pl.Series) -> "Rationals":
        return cls(integers.cast(pl.Int128), _repeat_integer(1, len(integers)))

    @classmethod
    def from_constant(cls, value: Decimal, row_count: int) -> "Rationals":
        whole, _, fraction = f"{value:f}".partition(".")
        return cls(
            _repeat_integer(int(whole + fraction), row_count),
            _repeat_integer(10 ** len(fraction), row_count),
        )

    def negate_values(self) -> "Rationals":
        # Polars has no unary minus for Int128.
        return Rationals(_repeat_integer(0, 1) - self.numerators, self.denominators)

    def to_floats(self) -> pl.Series:
        return self.numerators.cast(pl.Float64) / self.denominators.cast(pl.Float64)

    def to_text(self) -> pl.Series:
        """Return decimal text. Each denominator must be a power of ten."""
        text = pl.Series(dtype=pl.String).clear(len(self.numerators))
        for denominator in self.denominators.unique().drop_nulls():
            is_other = (self.denominators != _repeat_integer(denominator, 1)).fill_null(True)
            # A Decimal is stored as its numerator, and has one scale for the whole column.
            dtype = pl.Decimal(38, scale=len(str(denominator)) - 1)
            decimals = pl.lit(set_null(self.numerators, is_other)).reinterpret(dtype=dtype)
            text = text.zip_with(is_other, pl.select(decimals.cast(pl.String)).to_series())
        return text


@dataclass(frozen=True)
class Arithmetic:
    """Operations whose result is null in the rows that they pass to `report_failure`."""

    report_failure: Callable[[pl.Series, str], None]

    def parse_text(self, text: pl.Series) -> Rationals:
        """Parse plain decimal text, such as -12.50."""
        lengths = text.str.len_bytes().cast(pl.Int64)
        scales = (lengths - text.str.find(".", literal=True) - 1).fill_null(0)
        numerators = text.str.replace(".", "", literal=True).cast(pl.Int128, strict=False)
        if (lengths > MAX_EXACT_DIGITS).any():
            is_too_long = (numerators.abs() >= _LIMIT).fill_null(True) | (
                scales >= MAX_EXACT_DIGITS
            )
            numerators = self._discard_rows(
                numerators, is_too_long & text.is_not_null(), OVERFLOW_REASON
            )
        return Rationals(numerators, _POWERS_OF_TEN.gather(scales.clip(0, MAX_EXACT_DIGITS - 1)))

    def align_denominators(
        self, left: Rationals, right: Rationals, *, is_ratio: bool
    ) -> tuple[Rationals, Rationals]:
        """Return the same values with a common denominator."""
        if (left.denominators == right.denominators).all():
            return left, Rationals(right.numerators, left.denominators)
        if is_ratio:
            left_factors, right_factors = right.denominators, left.denominators
            common = self._multiply_integers(left.denominators, right.denominators)
        else:
            is_left_larger = left.denominators > right.denominators
            common = left.denominators.zip_with(is_left_larger, right.denominators)
            left_factors, right_factors = common // left.denominators, common // right.denominators
        return (
            Rationals(self._multiply_integers(left.numerators, left_factors), common),
            Rationals(self._multiply_integers(right.numerators, right_factors), common),
        )

    def add_rationals(self, left: Rationals, right: Rationals, *, is_ratio: bool) -> Rationals:
        left, right = self.align_denominators(left, right, is_ratio=is_ratio)
        sums = left.numerators + right.numerators
        if _get_magnitude(sums) >= _LIMIT:
            sums = self._discard_rows(sums, sums.abs() >= _LIMIT, OVERFLOW_REASON)
        return Rationals(sums, left.denominators)

    def multiply_rationals(self, left: Rationals, right: Rationals) -> Rationals:
        return Rationals(
            self._multiply_integers(left.numerators, right.numerators),
            self._multiply_integers(left.denominators, right.denominators),
        )

    def divide_rationals(self, left: Rationals, right: Rationals) -> Rationals:
        divisors = self._discard_zero_divisors(left, right)
        reciprocals = Rationals(right.denominators * divisors.sign(), divisors.abs())
        return self.multiply_rationals(left, reciprocals)

    def compute_remainder(self, left: Rationals, right: Rationals, *, is_ratio: bool) -> Rationals:
        """The remainder has the sign of `left`, as in SQL."""
        left, right = self.align_denominators(left, right, is_ratio=is_ratio)
        divisors = self._discard_zero_divisors(left, right)
        remainders = left.numerators.abs() % divisors.abs() * left.numerators.sign()
        return Rationals(remainders, left.denominators)

    def round_rationals(self, values: Rationals, scale: int) -> Rationals:
        """Round half away from zero, as SQL does."""
        units = _repeat_integer(10**scale, len(values.numerators))
        scaled = self._multiply_integers(values.numerators.abs(), units)
        denominators = values.denominators
        rounded = (scaled + scaled + denominators) // (denominators + denominators)
        return Rationals(rounded * values.numerators.sign(), units)

    def _discard_zero_divisors(self, left: Rationals, right: Rationals) -> pl.Series:
        is_zero = right.numerators == 0
        self.report_failure(is_zero & left.numerators.is_not_null(), ZERO_DIVISOR_REASON)
        return set_null(right.numerators, is_zero)

    def _multiply_integers(self, left: pl.Series, right: pl.Series) -> pl.Series:
        products = left * right
        if _get_magnitude(left) * _get_magnitude(right) < _LIMIT:
            return products
        estimates = left.cast(pl.Float64) * right.cast(pl.Float64)
        return self._discard_rows(products, estimates.abs() >= float(_LIMIT), OVERFLOW_REASON)

    def _discard_rows(self, values: pl.Series, has_failed: pl.Series, reason: str) -> pl.Series:
        self.report_failure(has_failed, reason)
        return set_null(values, has_failed)


def set_null(values: pl.Series, mask: pl.Series) -> pl.Series:
    return values.zip_with(~mask.fill_null(False), values.clear(1)) if mask.any() else values


def _get_magnitude(integers: pl.Series) -> int:
    bounds = integers.min(), integers.max()
    return max((abs(bound) for bound in bounds if isinstance(bound, int)), default=0)


def _repeat_integer(value: int, row_count: int) -> pl.Series:
    return pl.Series(values=[value], dtype=pl.Int128).new_from_index(0, row_count)
