"""Plain descriptions of the constraints that pydantic checks."""

import re

from pydantic_core import ErrorDetails

from mailtable_contracts.read_options import SQL_NAME_PATTERN
from mailtable_core.text import format_count

_DESCRIPTIONS_BY_PATTERN = {
    SQL_NAME_PATTERN: "letters, digits and underscores, not starting with a digit",
}
# By prefix of pydantic's error type. The first match applies.
_EXPECTATIONS_BY_ERROR_PREFIX = {
    "bool_": "true or false",
    "int_": "a whole number",
    "float_": "a number",
    "finite_number": "a finite number",
    "string_": "text",
    "datetime_": "a date and time such as 2030-01-31T09:00Z",
    "timezone_": "a date and time with a time zone, such as 2030-01-31T09:00Z",
    "date_": "a date such as 2030-01-31",
    "time_": "a time such as 09:00",
    "list_": "a list",
    "tuple_": "a list",
    "dict_": "a mapping of keys and values",
    "model_": "a mapping of keys and values",
    "path_": "a path",
    "ip_": "a network such as 10.0.0.0/8 or fd00::/8",
    "json_": "valid JSON",
}
_BOUND_TEMPLATES = {
    "greater_than": "a number above {gt}",
    "greater_than_equal": "a number of at least {ge}",
    "less_than": "a number below {lt}",
    "less_than_equal": "a number of at most {le}",
}
_DATE_BOUND_TEMPLATES = {
    "greater_than": "a date after {gt}",
    "greater_than_equal": "a date on or after {ge}",
    "less_than": "a date before {lt}",
    "less_than_equal": "a date on or before {le}",
}
_ISO_DATE_PATTERN = re.compile(r"\d{4}-\d\d-\d\d")


def define_pattern(pattern: str, description: str) -> str:
    """Return `pattern`, and record the `description` that error messages show in its place."""
    _DESCRIPTIONS_BY_PATTERN[pattern] = description
    return pattern


def get_pattern_description(pattern: str) -> str | None:
    return _DESCRIPTIONS_BY_PATTERN.get(pattern)


def describe_expectation(detail: ErrorDetails) -> str:
    """Return a noun phrase for the values that satisfy the constraint that failed."""
    error_type, context = detail["type"], detail.get("ctx", {})
    if error_type in ("literal_error", "enum"):
        return str(context["expected"])
    if error_type == "string_pattern_mismatch":
        return get_pattern_description(context["pattern"]) or "text in the documented format"
    if error_type in _BOUND_TEMPLATES:
        [(name, bound)] = context.items()
        # pydantic reports the bound of a date or a datetime as ISO 8601 text.
        if date_match := _ISO_DATE_PATTERN.match(str(bound)):
            return _DATE_BOUND_TEMPLATES[error_type].format(**{name: date_match[0]})
        return _BOUND_TEMPLATES[error_type].format(**{name: str(bound).removesuffix(".0")})
    unit = "character" if error_type.startswith("string_") else "item"
    if error_type.endswith("too_short"):
        return f"at least {format_count(context['min_length'], unit)}"
    if error_type.endswith("too_long") and "max_length" in context:
        return f"at most {format_count(context['max_length'], unit)}"
    for prefix, expectation in _EXPECTATIONS_BY_ERROR_PREFIX.items():
        if error_type.startswith(prefix):
            return expectation
    return "a value of the documented type"
