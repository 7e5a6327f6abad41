"""CSV export that escapes formulas, to prevent CSV injection."""

import csv
import re
from collections.abc import Iterable
from dataclasses import fields
from io import StringIO
from typing import Any

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
# Where the list separator is a semicolon, a spreadsheet starts a new cell at each one.
_AFTER_SEPARATOR = re.compile(r'([;\t\r\n])(?=[ "]*[=+\-@])')


def format_csv(record_class: type[Any], items: Iterable[object]) -> str:
    """Write dataclasses as rows. The byte order mark tells Excel that this is UTF-8."""
    names = [field.name for field in fields(record_class)]
    text = StringIO()
    rows = ([_escape_formula(getattr(item, name)) for name in names] for item in items)
    csv.writer(text).writerows([names, *rows])
    return "\ufeff" + text.getvalue()


def _escape_formula(value: object) -> object:
    if not isinstance(value, str) or _NUMBER.fullmatch(value):
        return value
    return ("'" if _FORMULA.match(value) else "") + _AFTER_SEPARATOR.sub(r"\1'", value)
