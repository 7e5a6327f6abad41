"""Construction of typed expression nodes. A type error is a ValueError that names the fix."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from fractions import Fraction

from mailtable_contracts.expression_tree import EXACT_TYPES, MAX_EXACT_DIGITS, Expression

NULL = Expression("literal", "null")
_NUMERIC_TYPES = (*EXACT_TYPES, "float")
_CAST_SOURCES = {
    "text": ("integer", "decimal", "date", "boolean"),
    "integer": ("text",),
    "decimal": ("text",),
    "float": EXACT_TYPES,
    "date": ("text", "timestamp", "datetime"),
}


def build_number(value: Decimal) -> Expression:
    exponent = int(value.as_tuple().exponent)
    if max(value.adjusted() + 1, 1) + max(-exponent, 0) > MAX_EXACT_DIGITS:
        raise ValueError(f"the number {value} has more than {MAX_EXACT_DIGITS} digits")
    return Expression("literal", "integer" if exponent >= 0 else "decimal", value=value)


def coerce_operand(operand: Expression, expected_type: str, subject: str) -> Expression:
    """Return `operand` as `expected_type` if no information is lost by that."""
    if operand.type == "null":
        return replace(operand, type=expected_type)
    if operand.type == expected_type:
        return operand
    if operand.type in EXACT_TYPES and expected_type == "float":
        return Expression("cast", "float", (operand,))
    if operand.type in EXACT_TYPES and expected_type in EXACT_TYPES:
        if EXACT_TYPES.index(operand.type) < EXACT_TYPES.index(expected_type):
            return operand
        rounding = "ROUND(..., 2)" if expected_type == "decimal" else "ROUND(...)"
        raise ValueError(
            f"{subject} needs type {expected_type}, but gets {_describe_type(operand)}, which "
            f"would have to be rounded; wrap it in {rounding}"
        )
    if expected_type == "date" and operand.operator == "literal" and operand.type == "text":
        try:
            return Expression("literal", "date", value=date.fromisoformat(str(operand.value)))
        except ValueError:
            raise ValueError(f"{operand.value!r} is not a date such as '2027-01-31'") from None
    can_cast = operand.type in _CAST_SOURCES.get(expected_type, ())
    fix = f"; use CAST(... AS {expected_type.upper()})" if can_cast else ""
    raise ValueError(
        f"{subject} needs type {expected_type}, but gets {_describe_type(operand)}{fix}"
    )


def unify_operands(operands: Sequence[Expression], subject: str) -> tuple[str, list[Expression]]:
    """Return the common type of `operands`, and the operands as that type."""
    types = [operand.type for operand in operands if operand.type != "null"]
    if not types:
        raise ValueError(f"{subject} needs an operand that is not NULL")
    if set(types) <= set(_NUMERIC_TYPES):
        common_type = max(types, key=_NUMERIC_TYPES.index)
    else:
        common_type = "date" if "date" in types else types[0]
    return common_type, [coerce_operand(operand, common_type, subject) for operand in operands]


def validate_number(operand: Expression, subject: str) -> Expression:
    if operand.type not in _NUMERIC_TYPES:
        raise ValueError(f"{subject} needs a number, but gets {_describe_type(operand)}")
    return operand


def build_negation(operand: Expression, subject: str = "-") -> Expression:
    if isinstance(operand.value, Decimal):
        return build_number(operand.value.copy_negate())
    return Expression("negate", validate_number(operand, subject).type, (operand,))


def build_arithmetic(symbol: str, left: Expression, right: Expression) -> Expression:
    if symbol == "+" and right.type == "date":
        left, right = right, left
    if left.type == "date" and symbol in "+-":
        if symbol == "-" and right.type in ("date", "text"):
            operands = (left, coerce_operand(right, "date", symbol))
            return Expression("subtract_dates", "integer", operands)
        days = coerce_operand(right, "integer", f"a date {symbol} days")
        days = build_negation(days) if symbol == "-" else days
        return Expression("add_days", "date", (left, days))
    for operand in (left, right):
        validate_number(operand, symbol)
    result_type, (left, right) = unify_operands([left, right], symbol)
    if symbol == "-":
        right = build_negation(right)
    elif symbol == "%" and result_type == "float":
        raise ValueError("% needs integers or decimals, but gets float")
    elif symbol == "/" and result_type != "float":
        if reciprocal := _find_exact_reciprocal(right):
            return build_arithmetic("*", left, reciprocal)
        result_type = "ratio"
    operator = {"+": "add", "-": "add", "*": "multiply", "/": "divide", "%": "remainder"}[symbol]
    return Expression(operator, result_type, (left, right))


def build_comparison(operator: str, left: Expression, right: Expression) -> Expression:
    if "null" in (left.type, right.type):
        raise ValueError("a comparison with NULL is never true; use IS NULL")
    _, operands = unify_operands([left, right], "a comparison")
    return Expression(operator, "boolean", tuple(operands))


def build_condition(operator: str, *operands: Expression) -> Expression:
    conditions = [coerce_operand(operand, "boolean", operator.upper()) for operand in operands]
    return Expression(operator, "boolean", tuple(conditions))


def build_null_test(operand: Expression) -> Expression:
    _, operands = unify_operands([operand], "IS NULL")
    return Expression("is_null", "boolean", tuple(operands))


def build_if(condition: Expression, if_true: Expression, if_false: Expression) -> Expression:
    if if_true.type == if_false.type == "null":
        return NULL
    result_type, branches = unify_operands([if_true, if_false], "CASE")
    return Expression("if", result_type, (coerce_operand(condition, "boolean", "WHEN"), *branches))


def build_coalesce(first: Expression, second: Expression) -> Expression:
    result_type, operands = unify_operands([first, second], "COALESCE")
    return Expression("coalesce", result_type, tuple(operands))


def build_cast(operand: Expression, target_type: str) -> Expression:
    if operand.type == "text" and target_type == "float":
        operand = build_cast(operand, "decimal")
    is_date_literal = target_type == "date" and operand.operator == "literal"
    if operand.type in _CAST_SOURCES[target_type] and not is_date_literal:
        return Expression("cast", target_type, (operand,))
    return coerce_operand(operand, target_type, "CAST")


def _find_exact_reciprocal(divisor: Expression) -> Expression | None:
    """Return 0.01 for the literal 100. Such a division needs no rounding."""
    if not isinstance(divisor.value, Decimal):
        return None
    if not divisor.value:
        raise ValueError("the expression divides by zero")
    reciprocal = 1 / divisor.value
    return build_number(reciprocal) if Fraction(reciprocal) * Fraction(divisor.value) == 1 else None


def _describe_type(operand: Expression) -> str:
    return "a quotient" if operand.type == "ratio" else operand.type
