"""The styles and cell values of Excel 2003 XML, as the types of other workbooks."""

import math
import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from enum import StrEnum
from functools import lru_cache
from itertools import repeat
from typing import Any
from xml.etree.ElementTree import Element

from mailtable_tables.formats.workbook.number_formats import (
    NumberFormat,
    parse_format_codes,
    strip_literals,
)
from mailtable_tables.frames.cells import UNCALCULATED_MARKER, NumberLiteral

NAMESPACE = "{urn:schemas-microsoft-com:office:spreadsheet}"
_DATA, _TYPE = f"{NAMESPACE}Data", f"{NAMESPACE}Type"
_NAMED_FORMATS = {
    "Percent": "0.00%",
    "Euro Currency": "[$€]0.00",
    **dict.fromkeys(("General Date", "Long Date", "Medium Date", "Short Date"), "yyyy-mm-dd"),
    **dict.fromkeys(("Long Time", "Medium Time", "Short Time"), "hh:mm"),
    **dict.fromkeys(("Currency", "Fixed", "Standard", "Scientific", "General Number"), "General"),
    **dict.fromkeys(("Yes/No", "True/False", "On/Off"), "General"),
}
_BOOLEANS = {"1": True, "0": False, "true": True, "false": False}
# Serial number 0. Excel counts a 29 February 1900, which shifts later dates by a day.
_EPOCH = datetime(1899, 12, 31)
_FIRST_SHIFTED_SERIAL = 60
_MAX_FLOAT_DIGITS = 15
_MIDNIGHT = time()
_is_plain_number = re.compile("[-.0-9]*").fullmatch
# A timestamp with a zone is text.
_Temporal = date | time | timedelta | str


class DateKind(StrEnum):
    DATE = "date"
    # A serial number in a workbook that counts from 1904.
    DATE_1904 = "date 1904"
    DURATION = "duration"


class Styles:
    """The formats that affect values, by style id."""

    def __init__(self, workbook: Element) -> None:
        codes: dict[str | None, str] = {}
        for style in workbook.iterfind(f"{NAMESPACE}Styles/{NAMESPACE}Style"):
            number_format = style.find(f"{NAMESPACE}NumberFormat")
            if number_format is None:
                code = codes.get(get_attribute(style, "Parent"), "")
            else:
                code = get_attribute(number_format, "Format") or ""
            codes[get_attribute(style, "ID") or ""] = _NAMED_FORMATS.get(code, code)
        style_ids = list(codes)
        formats = parse_format_codes(dict(enumerate(codes.values())))
        self.number_formats: dict[str | None, NumberFormat] = {
            style_ids[index]: each for index, each in formats.items()
        }
        is_1904 = workbook.find("{*}ExcelWorkbook/{*}Date1904") is not None
        self.date_kinds: dict[str | None, DateKind] = {}
        for style_id, code in codes.items():
            if re.search(r"(?i)\[(?:h+|m+|s+)\]", code):
                self.date_kinds[style_id] = DateKind.DURATION
            elif re.fullmatch(r"(?i)[^0#?]*[dmyhs](?:\.0+)?[^0#?]*", strip_literals(code)):
                self.date_kinds[style_id] = DateKind.DATE_1904 if is_1904 else DateKind.DATE


def get_attribute(element: Element, name: str) -> str | None:
    """Some generators omit the `ss:` prefix."""
    return element.get(NAMESPACE + name) or element.get(name)


def read_cell_value(cell: Element, date_kind: DateKind | None) -> Any:
    """Return None for an empty cell. A value that is invalid for its `Type` stays text."""
    data = cell.find(_DATA)
    if data is None:
        return UNCALCULATED_MARKER if get_attribute(cell, "Formula") else None
    text = "".join(data.itertext()) if len(data) else data.text
    data_type = data.get(_TYPE) or data.get("Type")
    if data_type == "String":
        return text or None
    if not text:
        return UNCALCULATED_MARKER if get_attribute(cell, "Formula") else None
    try:
        if data_type == "Number":
            return _convert_serial(float(text), date_kind) if date_kind else _parse_number(text)
        if data_type == "DateTime":
            return _parse_datetime(text, date_kind)
    except (ValueError, OverflowError):
        return text
    return _BOOLEANS.get(text.strip().lower(), text) if data_type == "Boolean" else text


def read_column_values(cells: list[Element], date_kind: DateKind | None) -> list[Any]:
    """Like `read_cell_value` for each of `cells`, which have no formula, but faster."""
    data = [cell[0] for cell in cells] if set(map(len, cells)) == {1} else []
    data_types = {each.get(_TYPE) for each in data}
    is_plain = data and not any(map(len, data))
    if not is_plain or len(data_types) > 1 or None in data_types:
        return [read_cell_value(cell, date_kind) for cell in cells]
    if data_types == {"String"}:
        return [each.text or None for each in data]
    texts = [each.text or "" for each in data]
    with suppress(ValueError, OverflowError):
        if data_types == {"DateTime"}:
            return list(map(_parse_datetime, texts, repeat(date_kind)))
        is_short = max(map(len, texts)) <= _MAX_FLOAT_DIGITS
        is_number = data_types == {"Number"} and not date_kind
        if is_number and is_short and _is_plain_number("".join(texts)):
            return list(map(float, texts))
    cells_by_text = dict(zip(texts, cells, strict=True))
    values = {text: read_cell_value(cell, date_kind) for text, cell in cells_by_text.items()}
    return [values[text] for text in texts]


def _parse_number(text: str) -> Any:
    if len(text) > _MAX_FLOAT_DIGITS and text.removeprefix("-").isdecimal():
        return NumberLiteral(text)  # A float would change the last digits of a long id.
    number = float(text)
    return number if math.isfinite(number) and "_" not in text else text


@lru_cache(maxsize=4096)
def _parse_datetime(text: str, date_kind: DateKind | None) -> _Temporal:
    return _convert_datetime(datetime.fromisoformat(text.strip()), date_kind)


def _convert_serial(serial: float, date_kind: DateKind) -> _Temporal:
    elapsed = timedelta(milliseconds=round(serial * 86_400_000))
    if date_kind is DateKind.DURATION:
        return elapsed
    if date_kind is DateKind.DATE_1904 and serial >= 1:
        return _convert_datetime(datetime(1904, 1, 1) + elapsed, None)
    return _convert_datetime(_EPOCH + elapsed - timedelta(serial >= _FIRST_SHIFTED_SERIAL), None)


def _convert_datetime(value: datetime, date_kind: DateKind | None) -> _Temporal:
    if value.tzinfo:
        return value.isoformat()
    if date_kind is DateKind.DURATION:
        elapsed = value - _EPOCH
        return elapsed + timedelta(elapsed.days >= _FIRST_SHIFTED_SERIAL)
    if value.year == _EPOCH.year and value.date() == _EPOCH.date():
        return value.time()
    return value.date() if value.time() == _MIDNIGHT else value
