"""The rows of the feed form that define columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mailtable_contracts.read_options import Column

# The labels that the `value_format` field accepts. Any other text is a `date_format`.
_FORMAT_LABELS: dict[str, tuple[str, object]] = {
    "day first": ("date_order", "day_first"),
    "month first": ("date_order", "month_first"),
    "decimal comma": ("decimal_mark", ","),
    "decimal point": ("decimal_mark", "."),
    "percent": ("percent", True),
    "no leading zeros": ("leading_zeros", "reject"),
    "optional": ("optional", True),
}
# The labels that have a value, such as `position 2-11`, by column key.
_FORMAT_PREFIXES = {
    "position": "position ",
    "implied_decimals": "implied decimals ",
    "date_language": "language ",
}
VALUE_FORMAT_EXAMPLES = (
    *_FORMAT_LABELS,
    "%d/%m/%Y",
    "position 1-10",
    "implied decimals 2",
    "language pl",
)
_TEXT_KEYS = ("name", "type", "extract", "expression")


@dataclass(frozen=True)
class ColumnRow:
    name: str = ""
    # Blank if the header is the column's name.
    source: str = ""
    # The other headers, one on each line.
    aliases: str = ""
    type: str = "text"
    value_format: str = ""
    extract: str = ""
    expression: str = ""
    selected: bool = True


def build_column_rows(columns: Sequence[Column], ignored: Sequence[str]) -> list[ColumnRow]:
    ignored_names = {name.casefold() for name in ignored}
    return [_build_column_row(column, ignored_names) for column in columns]


def list_other_ignored_headers(columns: Sequence[Column], ignored: Sequence[str]) -> list[str]:
    """Return those of `ignored` that no column's checkbox represents."""
    names = {name.casefold() for column in columns for name in (column.name, *column.headers)}
    return [name for name in ignored if name.casefold() not in names]


def parse_column_row(row: Mapping[str, str], *, has_header: bool) -> dict[str, Any]:
    """`row["row"]` is the name with which the row was rendered."""
    column: dict[str, Any] = {key: row[key] for key in _TEXT_KEYS if key in row}
    words = filter(None, map(str.strip, row.get("value_format", "").split("; ")))
    column |= dict(map(_parse_value_format, words))
    aliases = list(filter(None, map(str.strip, row.get("aliases", "").splitlines())))
    # A column without a source reads the header of its name, and still must after a rename.
    implied_source = row.get("row") or row.get("name")
    is_read_by_name = has_header and not column.keys() & {"expression", "position"}
    if "source" in row or aliases or (is_read_by_name and implied_source != row.get("name")):
        source = row.get("source", implied_source)
        column["source"] = [source, *aliases] if aliases else source
    return column


def _build_column_row(column: Column, ignored_names: set[str]) -> ColumnRow:
    words = [word for word, (key, value) in _FORMAT_LABELS.items() if getattr(column, key) == value]
    words += [
        f"{prefix}{value}"
        for key, prefix in _FORMAT_PREFIXES.items()
        if (value := getattr(column, key))
    ]
    header, *aliases = (" ".join(header.splitlines()) for header in column.headers)
    return ColumnRow(
        name=column.name,
        source="" if column.source is None else header,
        aliases="\n".join(aliases),
        type=column.type,
        value_format="; ".join(filter(None, [*words, column.date_format])),
        extract=column.extract or "",
        expression=column.expression or "",
        selected=ignored_names.isdisjoint(map(str.casefold, (column.name, *column.headers))),
    )


def _parse_value_format(word: str) -> tuple[str, object]:
    """Return the column key and its value."""
    for key, prefix in _FORMAT_PREFIXES.items():
        if word.lower().startswith(prefix):
            value = word[len(prefix) :].strip()
            return key, int(value) if value.isdecimal() and len(value) < 10 else value
    return _FORMAT_LABELS.get(word.lower(), ("date_format", word))
