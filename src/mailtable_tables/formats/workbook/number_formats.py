"""Workbook number formats that change what a value means: padding, percent and currency."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

from mailtable_tables.frames.cells import FormattedNumber, format_float

# ECMA-376 part 1, 18.8.30. The built-in currency formats depend on the reader's locale.
BUILT_IN_FORMAT_CODES = {9: "0%", 10: "0.00%"}
_BRACKETED_CURRENCY = re.compile(r"\[\$([^-\]]+)")
_LITERAL_CURRENCY = re.compile(r'[$€£¥₹₩₽₺₪฿]|(?<=") ?(?:[A-Z]{3}|zł|kr\.?|Kč|Ft) ?(?=")')
# Quoted text, [conditions], escaped characters, and the _x and *x spacing directives.
_LITERALS = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
_PADDING = re.compile(r"0[-0]*0")


@dataclass(frozen=True)
class NumberFormat:
    # Zeros and hyphens, such as 00000-0000.
    padding: str = ""
    percent_decimals: int | None = None
    currency: str = ""


# The row index, column index and format. A NamedTuple would take five times as long to create.
FormattedCell = tuple[int, int, NumberFormat]


def parse_format_codes(codes_by_style: Mapping[int, str]) -> dict[int, NumberFormat]:
    """Return the formats that affect values, by style index. A single currency does not."""
    parsed = {style: _parse_format_code(code) for style, code in codes_by_style.items()}
    has_several_currencies = len({each.currency for each in parsed.values()} - {""}) > 1
    return {
        style: each
        for style, each in parsed.items()
        if each != NumberFormat() and (has_several_currencies or not each.currency)
    }


def strip_literals(code: str) -> str:
    return _LITERALS.sub("", code)


def _parse_format_code(code: str) -> NumberFormat:
    positive_section = code.split(";")[0]
    unescaped = re.sub(r'\[[^\]]*\]|[\\"]', "", positive_section)
    if _PADDING.fullmatch(unescaped):
        return NumberFormat(padding=unescaped)
    digits = strip_literals(positive_section)
    if digits.count("%") == 1:
        return NumberFormat(percent_decimals=digits.partition(".")[2].count("0"))
    if match := _BRACKETED_CURRENCY.search(positive_section):
        return NumberFormat(currency=match[1].strip())
    match = _LITERAL_CURRENCY.search(re.sub(r"\[[^\]]*\]|_.", "", positive_section))
    return NumberFormat(currency=match[0].strip() if match else "")


def apply_number_formats(rows: list[list[Any]], cells: Iterable[FormattedCell]) -> None:
    """Replace numbers with FormattedNumber. A currency shows only in a column that has several."""
    currency_cells: dict[int, list[tuple[list[Any], str]]] = defaultdict(list)
    for row_index, column_index, number_format in cells:
        row = rows[row_index] if 0 <= row_index < len(rows) else []
        if column_index >= len(row) or type(value := row[column_index]) not in (int, float):
            continue
        if number_format.currency:
            currency_cells[column_index].append((row, number_format.currency))
        elif number_format.percent_decimals is not None:
            row[column_index] = _format_percent(value, number_format.percent_decimals)
        elif (digits := format_float(float(value))).isdecimal():
            row[column_index] = FormattedNumber(_pad_digits(digits, number_format.padding))
    for column_index, column_cells in currency_cells.items():
        if len({currency for _, currency in column_cells}) > 1:
            for row, currency in column_cells:
                text = f"{format_float(float(row[column_index]))} {currency}"
                row[column_index] = FormattedNumber(text)


@lru_cache(maxsize=16384)
def _format_percent(value: float, min_decimals: int) -> FormattedNumber:
    """Show more than `min_decimals` decimals rather than round."""
    text = f"{Decimal(f'{value:.15g}'):%}"
    whole, _, decimals = text[:-1].partition(".")
    if len(decimals) < min_decimals:
        text = f"{whole}.{decimals.ljust(min_decimals, '0')}%"
    return FormattedNumber(text)


def _pad_digits(digits: str, padding: str) -> str:
    _, *other_groups = padding.split("-")
    digits = digits.zfill(padding.count("0"))
    groups: list[str] = []
    for group in filter(None, reversed(other_groups)):
        groups.insert(0, digits[-len(group) :])
        digits = digits[: -len(group)]
    return "-".join([digits, *groups])
