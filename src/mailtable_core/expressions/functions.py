"""The SQL functions that an expression may call. None has a side effect or reads a clock."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial, reduce

from mailtable_contracts.expression_tree import EXACT_TYPES, Expression
from mailtable_core.expressions import type_rules as rules

_MAX_ROUND_SCALE = 18
_TRUNCATION_INTERVALS = {"year": "1y", "quarter": "1q", "month": "1mo", "week": "1w", "day": "1d"}
# Parameter types and the result type.
_SIGNATURES = {
    "UPPER": (["text"], "text"),
    "LOWER": (["text"], "text"),
    "TRIM": (["text"], "text"),
    "LENGTH": (["text"], "integer"),
    "LEFT": (["text", "integer"], "text"),
    "RIGHT": (["text", "integer"], "text"),
    "SUBSTRING": (["text", "integer", "integer"], "text"),
    "SPLIT_PART": (["text", "text", "integer"], "text"),
    "REPLACE": (["text", "text", "text"], "text"),
}
# The minimum and maximum number of arguments, where a signature does not fix it.
_ARGUMENT_COUNTS = {
    "SUBSTRING": (2, 3),
    "ROUND": (1, 2),
    **dict.fromkeys(("ABS", "FLOOR", "CEIL"), (1, 1)),
    **dict.fromkeys(("NULLIF", "DATE_TRUNC"), (2, 2)),
    **dict.fromkeys(("COALESCE", "CONCAT", "GREATEST", "LEAST"), (1, 100)),
}
FUNCTION_NAMES = sorted({*_SIGNATURES, *_ARGUMENT_COUNTS})


def build_call(name: str, arguments: Sequence[Expression]) -> Expression:
    """`name` is one of FUNCTION_NAMES."""
    minimum, maximum = _ARGUMENT_COUNTS.get(name) or (len(_SIGNATURES[name][0]),) * 2
    if not minimum <= len(arguments) <= maximum:
        expected = str(minimum) if minimum == maximum else f"{minimum} to {maximum}"
        noun = "argument" if maximum == 1 else "arguments"
        raise ValueError(f"{name} takes {expected} {noun}, not {len(arguments)}")
    if name in _BUILDERS:
        return _BUILDERS[name](*arguments)
    parameter_types, result_type = _SIGNATURES[name]
    operands = [
        rules.coerce_operand(argument, parameter_type, name)
        for argument, parameter_type in zip(arguments, parameter_types, strict=False)
    ]
    if name in ("REPLACE", "SPLIT_PART") and not _get_constant(operands[1], name):
        raise ValueError(f"the second argument of {name} must not be empty")
    if name in ("REPLACE", "SPLIT_PART") and _get_constant(operands[2], name) == 0:
        raise ValueError(f"{name} counts from 1")
    return Expression(name.lower(), result_type, tuple(operands))


def build_concatenation(*operands: Expression) -> Expression:
    """The || operator, whose result is null if any operand is."""
    return Expression("concat", "text", tuple(rules.build_cast(each, "text") for each in operands))


def build_like(text: Expression, pattern: Expression, *, ignore_case: bool) -> Expression:
    characters = iter(str(_get_constant(rules.coerce_operand(pattern, "text", "LIKE"), "LIKE")))
    regex = ""
    for character in characters:
        literal = next(characters, "\\") if character == "\\" else character
        regex += {"%": ".*", "_": "."}.get(character, f"\\x{{{ord(literal):x}}}")
    operands = (rules.coerce_operand(text, "text", "LIKE"),)
    return Expression("matches", "boolean", operands, f"(?s{'i' * ignore_case})^{regex}$")


def build_extract(unit: str, value: Expression) -> Expression:
    return Expression(_validate_unit(unit, "EXTRACT"), "integer", (_cast_to_date(value),))


def _build_date_trunc(unit: Expression, value: Expression) -> Expression:
    name = _validate_unit(str(_get_constant(unit, "DATE_TRUNC")), "DATE_TRUNC")
    return Expression("truncate_date", "date", (_cast_to_date(value),), _TRUNCATION_INTERVALS[name])


def _cast_to_date(value: Expression) -> Expression:
    if value.type in ("timestamp", "datetime"):
        return rules.build_cast(value, "date")
    return rules.coerce_operand(value, "date", "a date function")


def _validate_unit(unit: str, function_name: str) -> str:
    if unit.lower() not in _TRUNCATION_INTERVALS:
        units = ", ".join(_TRUNCATION_INTERVALS)
        raise ValueError(f"{function_name} has no unit {unit}; choose from {units}")
    return unit.lower()


def _get_constant(argument: Expression, function_name: str) -> object:
    if argument.operator != "literal" or argument.value is None:
        raise ValueError(f"{function_name} needs a constant there, not a computed value or NULL")
    return argument.value


def _build_round(number: Expression, scale_argument: Expression | None = None) -> Expression:
    scale = _get_constant(scale_argument, "ROUND") if scale_argument else Decimal(0)
    if not isinstance(scale, Decimal) or scale not in range(_MAX_ROUND_SCALE + 1):
        raise ValueError(f"ROUND takes 0 to {_MAX_ROUND_SCALE} decimal places, not {scale}")
    is_float = rules.validate_number(number, "ROUND").type == "float"
    result_type = "float" if is_float else "decimal" if scale else "integer"
    return Expression("round", result_type, (number,), int(scale))


def _build_floor(number: Expression) -> Expression:
    if number.type not in EXACT_TYPES:
        raise ValueError(f"FLOOR and CEIL need an integer or a decimal, but get {number.type}")
    return Expression("floor", "integer", (number,))


def _build_ceil(number: Expression) -> Expression:
    return rules.build_negation(_build_floor(rules.build_negation(number, "CEIL")))


def _build_abs(number: Expression) -> Expression:
    return Expression("abs", rules.validate_number(number, "ABS").type, (number,))


def _build_nullif(value: Expression, other: Expression) -> Expression:
    return rules.build_if(rules.build_comparison("eq", value, other), rules.NULL, value)


def _build_concat(*arguments: Expression) -> Expression:
    """Unlike ||, CONCAT skips nulls."""
    empty = Expression("literal", "text", value="")
    texts = [rules.build_coalesce(rules.build_cast(each, "text"), empty) for each in arguments]
    return build_concatenation(*texts)


def _build_extremum(comparison: str, *arguments: Expression) -> Expression:
    """GREATEST and LEAST skip nulls."""

    def choose_operand(left: Expression, right: Expression) -> Expression:
        is_better = rules.build_comparison(comparison, left, right)
        condition = rules.build_condition("or", rules.build_null_test(right), is_better)
        return rules.build_if(condition, left, right)

    return reduce(choose_operand, arguments)


_BUILDERS: dict[str, Callable[..., Expression]] = {
    "ABS": _build_abs,
    "CEIL": _build_ceil,
    "COALESCE": lambda *arguments: reduce(rules.build_coalesce, arguments),
    "CONCAT": _build_concat,
    "DATE_TRUNC": _build_date_trunc,
    "FLOOR": _build_floor,
    "GREATEST": partial(_build_extremum, "ge"),
    "LEAST": partial(_build_extremum, "le"),
    "NULLIF": _build_nullif,
    "ROUND": _build_round,
}
