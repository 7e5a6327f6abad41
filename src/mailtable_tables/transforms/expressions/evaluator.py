"""Evaluation of an expression tree over a batch of converted rows."""

from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from typing import Any

import polars as pl

from mailtable_contracts.expression_tree import EXACT_TYPES, Expression
from mailtable_tables.transforms.expressions.functions import (
    COMPARISONS,
    FUNCTIONS,
    FUNCTIONS_WITH_CONSTANT,
)
from mailtable_tables.transforms.expressions.rationals import (
    ZERO_DIVISOR_REASON,
    Arithmetic,
    Rationals,
    set_null,
)

# Rationals for the exact types, and a Series for all others.
Values = Any

_DTYPES: dict[str, pl.DataType] = {
    "text": pl.String(),
    "float": pl.Float64(),
    "boolean": pl.Boolean(),
    "date": pl.Date(),
    "time": pl.Time(),
    "timestamp": pl.Datetime("us", "UTC"),
    "datetime": pl.Datetime("us"),
}
_CAST_PATTERNS = {
    "integer": r"^[-+]?[0-9]+$",
    "decimal": r"^[-+]?[0-9]+(?:\.[0-9]+)?$",
    "date": r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$",
}
_MIN_DAY, _MAX_DAY = ((day - date(1970, 1, 1)).days for day in (date.min, date.max))
# Far beyond any text length or day count, and safe to add in 64 bits.
_MAX_ARGUMENT = 2**31 - 1


@dataclass(frozen=True)
class Evaluator:
    rows: pl.DataFrame
    timezone: str
    # The rows whose result is used. In a CASE, a branch that is not taken cannot fail.
    is_active: pl.Series | None = None
    # A mask of rows and the reason, for each operation that failed.
    failures: list[tuple[pl.Series, str]] = field(default_factory=list)

    def evaluate_column(self, expression: Expression, column_type: str) -> pl.Series:
        """Return the values in the representation that conversion gives a `column_type`."""
        values = self._evaluate(expression)
        if column_type == "decimal":
            values = values.to_text()
        elif column_type == "integer":
            integers = values.numerators.cast(pl.Int64, strict=False)
            is_too_large = integers.is_null() & values.numerators.is_not_null()
            self._report_failure(is_too_large, "is too large for an integer. Use type decimal.")
            values = integers
        assert isinstance(values, pl.Series)
        return values

    @property
    def _arithmetic(self) -> Arithmetic:
        return Arithmetic(self._report_failure)

    def _report_failure(self, mask: pl.Series, reason: str) -> None:
        if self.is_active is not None:
            mask &= self.is_active
        if mask.any():
            self.failures.append((mask.fill_null(False), reason))

    def _evaluate(self, node: Expression) -> Values:
        match node.operator:
            case "column":
                return self._read_column(str(node.value), node.type)
            case "literal":
                return self._build_constant(node)
            case "if":
                condition = self._evaluate(node.operands[0]).fill_null(False)
                if_true = self._restrict_rows(condition)._evaluate(node.operands[1])
                if_false = self._restrict_rows(~condition)._evaluate(node.operands[2])
                return _choose_values(condition, if_true, if_false)
            case "coalesce":
                first = self._evaluate(node.operands[0])
                is_null = _mask_nulls(first)
                second = self._restrict_rows(is_null)._evaluate(node.operands[1])
                return _choose_values(is_null, second, first)
            case "and" | "or":
                first = self._evaluate(node.operands[0])
                is_undecided = first.ne_missing(node.operator == "or")
                second = self._restrict_rows(is_undecided)._evaluate(node.operands[1])
                return self._call_function(node, [first, second])
        operands = [self._evaluate(operand) for operand in node.operands]
        if node.operator == "is_null":
            return _mask_nulls(operands[0])
        if node.operator == "cast":
            return self._cast_values(operands[0], node.operands[0].type, node.type)
        if node.operands[0].type in EXACT_TYPES:
            return self._calculate_exactly(node, *operands)
        return self._call_function(node, operands)

    def _restrict_rows(self, mask: pl.Series) -> "Evaluator":
        return replace(self, is_active=mask if self.is_active is None else self.is_active & mask)

    def _read_column(self, name: str, column_type: str) -> Values:
        values = self.rows[name]
        if column_type == "decimal":
            return self._arithmetic.parse_text(values)
        if column_type == "integer":
            return Rationals.from_integers(values)
        if values.dtype == pl.String and column_type in ("timestamp", "datetime"):
            # A preview's text. An offset is always +00:00.
            local = values.str.strip_suffix("+00:00")
            values = local.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="us")
        return values.cast(_DTYPES[column_type])

    def _build_constant(self, node: Expression) -> Values:
        if isinstance(node.value, Decimal):
            return Rationals.from_constant(node.value, self.rows.height)
        values = pl.Series(values=[node.value], dtype=_DTYPES.get(node.type, pl.Int64))
        values = values.new_from_index(0, self.rows.height)
        return Rationals.from_integers(values) if node.type in EXACT_TYPES else values

    def _calculate_exactly(self, node: Expression, left: Rationals, *others: Rationals) -> Values:
        arithmetic = self._arithmetic
        is_ratio = any(operand.type == "ratio" for operand in node.operands)
        match node.operator:
            case "add":
                return arithmetic.add_rationals(left, others[0], is_ratio=is_ratio)
            case "multiply":
                return arithmetic.multiply_rationals(left, others[0])
            case "divide":
                return arithmetic.divide_rationals(left, others[0])
            case "remainder":
                return arithmetic.compute_remainder(left, others[0], is_ratio=is_ratio)
            case "negate":
                return left.negate_values()
            case "abs":
                return Rationals(left.numerators.abs(), left.denominators)
            case "floor":
                return Rationals.from_integers(left.numerators // left.denominators)
            case "round":
                return arithmetic.round_rationals(left, int(str(node.value)))
        left, right = arithmetic.align_denominators(left, others[0], is_ratio=is_ratio)
        return COMPARISONS[node.operator](left.numerators, right.numerators)

    def _call_function(self, node: Expression, operands: list[Values]) -> Values:
        arguments = [
            each.numerators.clip(-_MAX_ARGUMENT, _MAX_ARGUMENT).cast(pl.Int64)
            if isinstance(each, Rationals)
            else each
            for each in operands
        ]
        if node.operator == "add_days":
            days = arguments[0].cast(pl.Int64) + arguments[1]
            is_invalid = ~days.is_between(_MIN_DAY, _MAX_DAY)
            self._report_failure(is_invalid, "gives a date outside the years 1 to 9999.")
            return set_null(days, is_invalid).cast(pl.Date)
        if node.operator == "replace":
            old, new = (str(operand.value) for operand in node.operands[1:])
            return arguments[0].str.replace_all(old, new, literal=True)
        if node.operator == "divide":
            is_zero = (arguments[1] == 0) & arguments[0].is_not_null()
            self._report_failure(is_zero, ZERO_DIVISOR_REASON)
        frame = pl.DataFrame({str(index): each for index, each in enumerate(arguments)})
        columns = [pl.col(name) for name in frame.columns]
        if node.operator in FUNCTIONS_WITH_CONSTANT:
            result = FUNCTIONS_WITH_CONSTANT[node.operator](*columns, node.value)
        else:
            result = FUNCTIONS[node.operator](*columns)
        values = frame.select(result).to_series()
        if node.type == "float":
            self._report_failure(~values.is_finite(), "is too large for a float.")
        return Rationals.from_integers(values) if node.type == "integer" else values

    def _cast_values(self, values: Values, source_type: str, target_type: str) -> Values:
        if source_type == "text":
            return self._parse_text(values.str.strip_chars(), target_type)
        if target_type == "float":
            if source_type == "decimal":  # By way of text, which rounds only once.
                return values.to_text().cast(pl.Float64)
            return values.to_floats()
        if target_type == "text":
            return values.to_text() if source_type in EXACT_TYPES else values.cast(pl.String)
        if source_type == "timestamp":
            values = values.dt.convert_time_zone(self.timezone)
        return values.dt.date() if target_type == "date" else values

    def _parse_text(self, text: pl.Series, target_type: str) -> Values:
        is_invalid = ~text.str.contains(_CAST_PATTERNS[target_type])
        reason = f"casts text that is not a valid {target_type}. Test for it with CASE or NULLIF."
        self._report_failure(is_invalid, reason)
        text = set_null(text, is_invalid)
        if target_type != "date":
            return self._arithmetic.parse_text(text)
        dates = text.str.to_date("%Y-%m-%d", strict=False)
        self._report_failure((dates < date.min).fill_null(text.is_not_null()), reason)
        return dates


def _mask_nulls(values: Values) -> pl.Series:
    series: pl.Series = values.numerators if isinstance(values, Rationals) else values
    return series.is_null()


def _choose_values(condition: pl.Series, if_true: Values, if_false: Values) -> Values:
    if isinstance(if_true, Rationals):
        pairs = zip(if_true, if_false, strict=True)
        return Rationals(*(left.zip_with(condition, right) for left, right in pairs))
    return if_true.zip_with(condition, if_false)
