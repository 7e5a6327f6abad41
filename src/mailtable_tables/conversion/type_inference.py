"""Inference of column names and types from all rows. A column stays text unless lossless."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import polars as pl

from mailtable_contracts.read_options import Column, ColumnType, ReadOptions
from mailtable_tables.column_names import derive_sql_names
from mailtable_tables.conversion.ambiguity import (
    Convention,
    get_configured_convention,
    get_format_option,
)
from mailtable_tables.conversion.converter import Converter
from mailtable_tables.conversion.date_parser import parse_with_format
from mailtable_tables.conversion.time_zones import split_zone_abbreviations
from mailtable_tables.frames.blocks import iter_blocks
from mailtable_tables.table import Table

_AMOUNT = r"[-+−(]?[.,]?[0-9][0-9.,'’\s]*[-)]?"
# A currency, or CR or DR. Trial conversion verifies the letters.
_UNIT = r"(?:[A-Z]{0,3}\p{Sc}|\p{L}{1,3}\.?)"
_CELL_PATTERNS = {
    "non_blank": r"\S",
    "boolean": r"(?i)^(?:true|false)$",
    "number": r"^[-+−－(\p{Sc} ]*[.,]?[0-9０-９][0-9０-９.,，．'’\s]*"
    r"(?:[eE][-+]?[0-9]+)?[-)\p{Sc}\s]*$"
    rf"|^[-(]?{_UNIT} ?{_AMOUNT}$|^{_AMOUNT}(?:{_UNIT}|%)\)?$",
    "percentage": "%",
    # Without decimals, letters and digits such as PEN12 are more likely a code than an amount.
    "letters": r"^[^0-9]*[A-Za-z]|[A-Za-z][^0-9]*$",
    "decimals": "[0-9][.,][0-9]",
    "time": r"(?i)^(?:[0-9]{2}:[0-9]{2}|[0-9]:[0-9]{2}(?::| ?[ap]))",
    # A counted repetition of a Unicode class, such as \w{0,16}, takes 20 ms to compile.
    "date": r"(?i)^(?:[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}|"
    r"(?:[0-9]{1,2}[-/.]){2}(?:[0-9]{2}){1,2})"
    r"(?:$|[T ,])|^[0-9]{4}年|^[a-zº0-9０-９_,. /-]{0,16}"
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"[a-z]*[-/. ,]+[0-9]|^[0-9]{1,2}(?:\.|er)?[- ](?:de )?\p{L}{3,}\.?[- ](?:de )?[0-9]{4}"
    r"|^[0-9]{4}(?:년|\. \w+\.? [0-9])",
    "contains_time": r"[0-9]:[0-9]{2}",
    "contains_zone": r":[0-9]{2}.*(?:[Zz]|[A-Z]{3}|utc|gmt|[-+][0-9]{2}(?::?[0-9]{2})?)$",
    # Leading zeros, long ids, phone numbers, codes such as 12E3, IP addresses, and long ids that
    # a spreadsheet has cut to 4.00638E+12.
    "identifier": r"^[-+]?0[0-9]|^０[０-９]|^-?[0-9]{16,}$|^\+[0-9]{7,}$|^\+?[0-9]+(?: [0-9]+)+$"
    r"|^[0-9]+[eE][0-9]+$|^[0-9]{1,3}(?:\.[0-9]{3}){3}$|^[1-9][.,][0-9]{1,5}E\+1[1-9]$",
    "fraction": r"[\p{Sc}%．]|[0-9][eE]|[.,](?:[0-9]{1,2}|[0-9]{4,})(?:[^0-9.,]|$)"
    r"|\..*,|,.*\.",
    "point": r"\.",
    "comma": ",",
    "large_exponent": r"[eE][-+]?0*(?:1[2-9]|[2-9][0-9]|[1-9][0-9]{2})$",
    "high_precision": r"[0-9]{18}",
}
_DATE_FORMAT_SAMPLE_CELLS = 20

# The number of distinct cells in a column that match each of _CELL_PATTERNS.
PatternCounts = Counter[str]


def infer_columns(tables: Sequence[Table], options: ReadOptions) -> list[Column]:
    """Infer the columns of `tables`, which must all have the same headers."""
    columns = build_text_columns(tables[0])
    pattern_counts = _count_patterns(tables, columns, options)
    date_types = _match_date_format(tables, columns, options)
    columns = [
        _infer_column(column, pattern_counts[column.name], date_types.get(column.name), options)
        for column in columns
    ]
    typed_columns = [column for column in columns if column.type != "text"]
    if not typed_columns:
        return columns
    converter = Converter(tables, typed_columns, options)
    failures = _find_conversion_failures(converter, tables, typed_columns, options)
    proven_conventions = list(map(converter.resolve_conventions, list(converter.observations)))
    verified = {}
    for column in typed_columns:
        if column.name in failures:
            tables[0].add_note(f"Column {column.name} is text, because {failures[column.name]}")
            verified[column.name] = _replace_type(column, "text")
            continue
        observed_conventions = {
            by_column[column.name] for by_column in proven_conventions if column.name in by_column
        }
        column = _record_convention(
            column, observed_conventions, pattern_counts[column.name], tables[0], options
        )
        # A sample without leading zeros does not prove that the column is not a postcode.
        guard = {"leading_zeros": "reject"} if column.type == "integer" else {}
        verified[column.name] = column.model_copy(update=guard)
    return [verified.get(column.name, column) for column in columns]


def build_text_columns(table: Table) -> list[Column]:
    headers = table.reshaping.reshape_header(table.header)
    return [
        Column.model_validate({"name": name, "source": header} | table.column_keys.get(header, {}))
        for name, header in zip(derive_sql_names(headers), headers, strict=True)
    ]


def _replace_type(column: Column, column_type: ColumnType) -> Column:
    percent = column.percent and column_type != "text"
    return column.model_copy(update={"type": column_type, "percent": percent})


def _infer_column(
    column: Column, counts: PatternCounts, formatted_type: ColumnType | None, options: ReadOptions
) -> Column:
    column_type = formatted_type or _infer_type(counts)
    has_zone = re.search("%[szZ]", options.date_format or "") and formatted_type
    if column_type == "timestamp" and options.file_timezone == "UTC" and not has_zone:
        # As a datetime, a column in which only some cells have a zone fails and stays text.
        column_type = "timestamp" if counts["contains_zone"] == counts["non_blank"] else "datetime"
    percent = bool(counts["percentage"]) and column_type in ("decimal", "float")
    return column.model_copy(update={"type": column_type, "percent": percent})


def _find_conversion_failures(
    converter: Converter, tables: Sequence[Table], columns: Sequence[Column], options: ReadOptions
) -> dict[str | None, str]:
    """Convert all rows, and return the first failure by column name, without quoting a cell."""
    failures: dict[str | None, str] = {}
    for block in iter_blocks(tables, columns, options):
        _, rejected = converter.convert_block(block)
        for _, row_number, name, _, reason in rejected.unique("column", keep="first").iter_rows():
            failures.setdefault(name, f"the cell in row {row_number} {reason}")
    for table_index in list(converter.observations):
        for error in converter.find_format_errors(table_index):
            if error.code == "ambiguous_value":
                reason = "is ambiguous. Set date_order for dates, or decimal_mark for numbers."
            else:
                reason = "differs in format from other rows, or from the options."
            failures.setdefault(error.column, f"row {error.row} {reason}")
    return failures


def _count_patterns(
    tables: Sequence[Table], columns: Sequence[Column], options: ReadOptions
) -> dict[str, PatternCounts]:
    counts: dict[str, PatternCounts] = defaultdict(Counter)
    # These names contain a space, so they cannot collide with a column name.
    name_column, value_column = "column name", "cell value"
    value = pl.col(value_column)
    patterns = {name: value.str.contains(pattern) for name, pattern in _CELL_PATTERNS.items()}
    for block in iter_blocks(tables, columns, options):
        cells = (
            block.text.select(column.name for column in columns)
            .unpivot(variable_name=name_column, value_name=value_column)
            .with_columns(value.str.strip_chars())
            .unique()
            .filter(~value.is_in(list(options.null_words)))
        )
        totals = cells.select(name_column, **patterns).group_by(name_column).sum()
        for block_counts in totals.iter_rows(named=True):
            column_name = block_counts.pop(name_column)
            counts[column_name].update(block_counts)
    return counts


def _match_date_format(
    tables: Sequence[Table], columns: Sequence[Column], options: ReadOptions
) -> dict[str, ColumnType]:
    """Return types for the columns whose first cells match `options.date_format`.

    _CELL_PATTERNS cannot find these, because the format is arbitrary.
    """
    date_format = options.date_format
    if not date_format:
        return {}
    has_time = "%H" in date_format or "%I" in date_format
    text = next(iter_blocks(tables, columns, options)).text
    date_types: dict[str, ColumnType] = {}
    for column in columns:
        cells = text[column.name].drop_nulls().head(_DATE_FORMAT_SAMPLE_CELLS)
        cells, cell_format, _ = split_zone_abbreviations(cells.str.strip_chars(), date_format)
        if len(cells) and all(parse_with_format(cell, cell_format or "")[0] for cell in cells):
            date_types[column.name] = "timestamp" if has_time else "date"
    return date_types


def _infer_type(counts: PatternCounts) -> ColumnType:
    """Return the type of the majority of cells. A trial conversion then verifies it."""

    def is_majority(pattern_name: str) -> bool:
        return counts[pattern_name] * 2 > counts["non_blank"]

    if is_majority("boolean"):
        return "boolean"
    if is_majority("time"):
        return "time"
    if is_majority("date"):
        return "timestamp" if counts["contains_time"] else "date"
    if not is_majority("number") or counts["identifier"]:
        return "text"
    if counts["letters"] and not counts["decimals"]:
        return "text"
    if counts["large_exponent"] and not counts["high_precision"]:
        return "float"
    return "decimal" if counts["fraction"] or counts["point"] or counts["comma"] else "integer"


def _record_convention(
    column: Column,
    observed: set[Convention],
    counts: PatternCounts,
    table: Table,
    options: ReadOptions,
) -> Column:
    """Store the `observed` convention on `column`, because a later file may be ambiguous."""
    configured = get_configured_convention(column, options)
    convention = configured if configured is not None else max(observed, default=Convention.PRIMARY)
    decimal_mark_pattern = "point" if convention is Convention.PRIMARY else "comma"
    if column.type == "decimal" and not (counts["fraction"] or counts[decimal_mark_pattern]):
        column = _replace_type(column, "integer")  # All its marks are thousands separators.
    option = get_format_option(column)
    value = option.values[convention]
    is_implied = value == "." and table.is_comma_separated and not counts["comma"]
    if configured is not None or len(observed) != 1 or is_implied:
        return column
    return column.model_copy(update={option.key: value})
