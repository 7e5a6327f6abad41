"""The feed keys that are worth trying for an error. Error sites can add their own."""

import re
from collections.abc import Iterator, Mapping
from itertools import product

from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_tables.conversion.ambiguity import DATE_ORDER, NUMERIC_TYPES, get_format_option
from mailtable_tables.conversion.date_parser import WORD, parse_with_format
from mailtable_tables.conversion.error_messages import DATE_TYPES
from mailtable_tables.conversion.month_names import find_months_by_language
from mailtable_tables.errors import CandidateFix, InvalidFileError
from mailtable_tables.frames.cells import UNCALCULATED_MARKER

# A word or symbol such as N/A or --, or a date of zeros.
_PLACEHOLDER = re.compile(r"[^0-9]{1,20}|#DIV/0!|0+[-./]0+[-./]0+(?: [0:]+)?")
_NUMBER_WITH_UNIT = re.compile(r"[-0-9.,]*[0-9] ?([^\W\d_]{1,10})")
_MAX_VALUE_CHARS = 100
_DATE_FIELDS = (
    "%d %m %y",
    "%m %d %y",
    "%y %m %d",
    "%d %b %y",
    "%d %m %Y",
    "%m %d %Y",
    "%Y %m %d",
    "%d %b %Y",
)
_MONTH_FIELDS = ("%Y %m", "%m %Y", "%b %Y")
_TIME_FIELDS = ("%H %M", "%H %M %S", "%H %M %S.%f")
_ZONES_BY_ABBREVIATION = {
    "P[SD]T": "America/Los_Angeles",
    "M[SD]T": "America/Denver",
    "C[SD]T": "America/Chicago",
    "CST": "Asia/Shanghai",
    "E[SD]T": "America/New_York",
    "BST": "Europe/London",
    "CES?T": "Europe/Berlin",
    "EES?T": "Europe/Athens",
    "IST": "Asia/Kolkata",
    "JST": "Asia/Tokyo",
    "AE[SD]T": "Australia/Sydney",
}


def list_candidates(
    error: InvalidFileError, column: Column | None, options: ReadOptions
) -> list[CandidateFix]:
    """Return the candidates for `error`, most likely first. `column` is the one that it names."""
    candidates = list(error.candidates)
    if error.code == "bad_row":
        candidates += _iter_row_candidates(error)
    elif error.code == "bad_value" and error.value and len(error.value) <= _MAX_VALUE_CHARS:
        candidates += _iter_value_candidates(error.value.strip(), column, options)
    elif error.code == "changed_format" and column and get_format_option(column) is DATE_ORDER:
        date_format = column.date_format or options.date_format
        if date_format:
            swapped = re.sub("%[dm]", lambda match: "%m" if match[0] == "%d" else "%d", date_format)
            return [CandidateFix({"date_format": swapped}, column.name)]
    return candidates


def build_text_candidate(column: Column) -> CandidateFix:
    return CandidateFix(
        {"type": "text"} | ({"percent": False} if column.percent else {}), column.name
    )


def _iter_row_candidates(error: InvalidFileError) -> Iterator[CandidateFix]:
    if "misplaced quote" in error.message:
        yield CandidateFix({"quoting": "backslash"})
        yield CandidateFix({"quoting": "none"})
    else:
        yield CandidateFix({"short_rows": "pad"})
        if error.row == 2:  # Row 1 may be a header record, which names no columns.
            yield CandidateFix({"header_row": "none", "first_row": 2})


def _iter_value_candidates(
    value: str, column: Column | None, options: ReadOptions
) -> Iterator[CandidateFix]:
    if _PLACEHOLDER.fullmatch(value) and value != UNCALCULATED_MARKER:
        yield CandidateFix({"null_words": [*options.null_words, value]})
    elif column and column.type in NUMERIC_TYPES:
        yield from (CandidateFix(keys, column.name) for keys in _iter_number_keys(value, column))
    elif column and column.type in DATE_TYPES:
        yield from (CandidateFix(keys, column.name) for keys in _iter_date_keys(value, column))
        for pattern, timezone in _ZONES_BY_ABBREVIATION.items():
            if re.search(rf" {pattern}\b", value):
                yield CandidateFix({"file_timezone": timezone})


def _iter_number_keys(value: str, column: Column) -> Iterator[Mapping[str, object]]:
    if "%" in value:
        yield {"percent": True} | ({"type": "decimal"} if column.type == "integer" else {})
    elif column.percent:
        yield {"percent": False}
    elif column.leading_zeros == "reject" and re.match("[-+]?0[0-9]", value):
        yield {"type": "text"}
        yield {"leading_zeros": "allow"}
    elif match := _NUMBER_WITH_UNIT.fullmatch(value):
        yield {"extract": f"^([-0-9.,]+) ?{match[1]}$"}
    else:
        if column.type == "integer" and "e" not in value.lower():
            yield {"type": "decimal"}
        yield from ({"decimal_mark": mark} for mark in ".," if mark in value)


def _iter_date_keys(value: str, column: Column) -> Iterator[Mapping[str, object]]:
    if ":" in value and column.type != "timestamp":
        yield {"type": "datetime" if column.type == "date" else "timestamp"}
    for word in WORD.findall(value.lower()):
        months = find_months_by_language(word)
        if len(set(months.values())) > 1:
            yield from ({"date_language": language} for language in months)
    for date_format in _iter_date_formats(value):
        if parse_with_format(value, date_format)[0]:
            yield {"date_format": date_format}


def _iter_date_formats(value: str) -> Iterator[str]:
    """Yield common formats that have the same first separator as `value`."""
    match = re.search(r"[-/. ]", value)
    date_formats = [fields.replace(" ", match[0] if match else "") for fields in _DATE_FIELDS]
    yield from date_formats
    if match:
        yield from (fields.replace(" ", match[0]) for fields in _MONTH_FIELDS)
    separators = [(" ", ":"), (" ", ".")] if match else [("", "")]
    for date_format, fields, (joiner, separator) in product(date_formats, _TIME_FIELDS, separators):
        time_format = fields.replace(" ", separator)
        if value.upper().endswith(("AM", "PM")):
            time_format = time_format.replace("%H", "%I") + " %p"
        yield date_format + joiner + time_format
