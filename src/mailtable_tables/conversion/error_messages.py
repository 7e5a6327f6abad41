"""The reason why a cell is invalid for its column. `advice` finds the fix."""

import polars as pl

from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_tables.conversion.ambiguity import (
    NUMERIC_TYPES,
    get_configured_convention,
    get_format_option,
)
from mailtable_tables.conversion.numbers import ZERO_PADDED_NUMBER
from mailtable_tables.frames.cells import UNCALCULATED_MARKER
from mailtable_tables.limits import MAX_CELL_BYTES

DATE_TYPES = ("date", "datetime", "timestamp")
_ZONE_SUFFIX = r":[0-9]{2}.*(?:Z|[A-Z]{3}|[-+][0-9]{2}:?[0-9]{2})$"


def build_reason_expression(cell: pl.Expr, column: Column, options: ReadOptions) -> pl.Expr:
    """Return an expression for the reason why `cell` is invalid. The first matching rule wins."""
    too_long = f"is longer than {MAX_CELL_BYTES:,} bytes, which is the limit for a cell."
    reasons = [
        (cell.str.len_bytes() > MAX_CELL_BYTES, too_long),
        (
            cell == UNCALCULATED_MARKER,
            "is a formula with no saved result. Save the workbook in Excel or LibreOffice.",
        ),
        (cell.str.contains(r"^#[A-Z/0_]+[!?]$|^#N/A$"), "is an error cell."),
    ]
    if column.extract:
        is_unmatched = cell.str.extract(column.extract, 1).is_null()
        reasons.append((is_unmatched, "does not match the column's extract pattern."))
        cell = cell.str.extract(column.extract, 1)
    reason_by_pattern = {}
    if column.type in NUMERIC_TYPES:
        reason_by_pattern = _get_number_reasons(column)
    elif column.type != "boolean":
        reason_by_pattern = _get_date_reasons(column, options)
    reasons += [(cell.str.contains(pattern), text) for pattern, text in reason_by_pattern.items()]
    return pl.coalesce(
        *(pl.when(condition).then(pl.lit(text)) for condition, text in reasons),
        pl.lit(f"{_describe_expected_type(column, options)}."),
    )


def _get_number_reasons(column: Column) -> dict[str, str]:
    if column.implied_decimals:
        return {"": "is not only digits and a sign, which implied_decimals requires."}
    reasons = {}
    if column.leading_zeros == "reject":
        reasons[ZERO_PADDED_NUMBER] = "has leading zeros, which a number would lose."
    if column.percent:
        reasons[r"^[-+.,0-9\s]*[0-9]\s*$"] = "has no percent sign, so its scale is unknown."
    else:
        reasons[r"[0-9]\s*%"] = "is a percentage, and the column does not set percent."
    if column.type == "integer":
        reasons[r"[0-9][eE]\+?[0-9]{2}$"] = "has lost digits in a spreadsheet."
        reasons["^-?[0-9]{19,}$"] = "is too large for an integer."
    return reasons


def _get_date_reasons(column: Column, options: ReadOptions) -> dict[str, str]:
    reasons = {r"[:.][0-9]{2}[.,][0-9]{6}0*[1-9]": "is more precise than a microsecond."}
    if column.type == "datetime":
        reasons[_ZONE_SUFFIX] = "has a time zone, which a datetime would lose."
    if not (column.date_format or options.date_format):
        reasons[r"^[0-9]{1,2}[-/. ]\w+[-/. ][0-9]{2}(?: |$)"] = (
            "has a two-digit year, which is ambiguous without date_format."
        )
        reasons[r"^[0-9]{5}(?:[.,][0-9]+)?$"] = (
            "looks like a spreadsheet's serial number. The sender must format it as a date."
        )
    if column.type == "timestamp":
        reasons[r":[0-9]{2}.* [A-Z]{2,4}T$"] = (
            f"{_describe_expected_type(column, options)}, or file_timezone "
            f"{options.file_timezone} does not use that abbreviation at that time."
        )
    return reasons


def _describe_expected_type(column: Column, options: ReadOptions) -> str:
    description = f"is not a valid {column.type}"
    date_format = column.date_format or options.date_format
    convention = get_configured_convention(column, options)
    if date_format and column.type in DATE_TYPES:
        description += f" in the format {date_format}"
    elif convention is not None and column.type not in ("boolean", "time"):
        option = get_format_option(column)
        description += f" with {option.key} '{option.values[convention]}'"
    if column.type == "timestamp" and options.file_timezone != "UTC":
        description += f", or clocks in {options.file_timezone} skip or repeat that time"
    return description
