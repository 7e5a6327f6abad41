"""Reads a test's expected rows, and compares them with the loaded rows."""

import csv
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, time
from decimal import Decimal
from io import StringIO
from itertools import islice, zip_longest
from operator import attrgetter
from unicodedata import normalize

from mailtable.feed_tests.loaded_rows import LoadedRows, LocatedRow, format_row
from mailtable_core.errors import PermanentError
from mailtable_core.text import format_count

MAX_LISTED_DIFFERENCES = 20
_MAX_CELL_CHARS = 2**31 - 1
_RECORD_FIX = "To write the file from the sample, add --record."


def compare_with_expected(loaded: LoadedRows, content: bytes, filename: str) -> list[str]:
    """Return the lines of a diff, or none if `content` has the same rows in any order.

    Raise PermanentError if `content` is not a valid file of expected rows.
    """
    if content == loaded.encode_csv():
        return []  # Recorded rows need no parsing.
    header, expected_rows = _parse_csv(content, filename)
    header, expected_rows = _drop_empty_trailing_columns(header, expected_rows)
    names = _match_header(loaded, header, filename)
    if malformed := next((row for row in expected_rows if len(row.cells) != len(names)), None):
        raise PermanentError(
            f"{malformed.location} has {format_count(len(malformed.cells), 'cell')}, and the "
            f"header has {len(names)}. Quote each cell that contains a comma."
        )
    actual_rows = list(map(LocatedRow, loaded.iter_locations(), loaded.iter_cells(names)))
    parsers = [_VALUE_PARSERS.get(loaded.column_types[name], str) for name in names]

    def parse_row(row: LocatedRow) -> tuple[Hashable, ...]:
        return tuple(map(_parse_value, parsers, row.cells))

    missing_rows, unexpected_rows = expected_rows, actual_rows
    # Rows with equal text cancel first, so that only the others are parsed.
    for get_key in (attrgetter("cells"), parse_row):
        expected_keys, actual_keys = [*map(get_key, missing_rows)], [*map(get_key, unexpected_rows)]
        if expected_keys == actual_keys:
            return []
        missing_rows = _subtract_rows(missing_rows, expected_keys, actual_keys)
        unexpected_rows = _subtract_rows(unexpected_rows, actual_keys, expected_keys)
    if not (missing_rows or unexpected_rows):
        return []
    lines = [
        f"Expected {format_count(len(expected_rows), 'row')} and loaded {len(actual_rows):,}: "
        f"{len(missing_rows):,} missing (-), {len(unexpected_rows):,} unexpected (+).",
        f"  {format_row(names)}",
    ]
    pairs = list(zip_longest(missing_rows, unexpected_rows))
    for missing, unexpected in pairs[:MAX_LISTED_DIFFERENCES]:
        if missing:
            lines.append(f"- {format_row(missing.cells)}  ({missing.location})")
        if unexpected:
            detail = unexpected.location
            if len(missing_rows) == len(unexpected_rows):  # Otherwise the pairs are arbitrary.
                cells = zip(names, parse_row(missing), parse_row(unexpected), strict=True)
                detail += (
                    f"; differs in {', '.join(name for name, old, new in cells if old != new)}"
                )
            if missing and _compose_cells(missing) == _compose_cells(unexpected):
                detail += "; the text differs only in its Unicode normalization"
            lines.append(f"+ {format_row(unexpected.cells)}  ({detail})")
    if len(pairs) > MAX_LISTED_DIFFERENCES:
        lines.append(f"and {format_count(len(pairs) - MAX_LISTED_DIFFERENCES, 'more difference')}")
    return [*lines, *islice(_iter_format_hints(loaded, names, missing_rows), 1)]


def _iter_format_hints(
    loaded: LoadedRows, names: Sequence[str], rows: Sequence[LocatedRow]
) -> Iterator[str]:
    """A spreadsheet program rewrites values in the format of its locale."""
    for row in rows:
        for name, cell in zip(names, row.cells, strict=True):
            column_type = loaded.column_types[name]
            try:
                if cell:
                    _VALUE_PARSERS.get(column_type, str)(cell)
            except (ValueError, ArithmeticError):
                yield (
                    f"{row.location}, column {name}: {cell!r} is not a valid {column_type}. Write "
                    "dates and times in ISO 8601, and numbers as 1234.5."
                )


def _drop_empty_trailing_columns(
    header: list[str], rows: list[LocatedRow]
) -> tuple[list[str], list[LocatedRow]]:
    """Excel saves the whole used range of a sheet, which can include cleared columns."""
    column_count = max((index + 1 for index, name in enumerate(header) if name), default=0)
    if column_count == len(header) or any(any(row.cells[column_count:]) for row in rows):
        return header, rows
    return header[:column_count], [row._replace(cells=row.cells[:column_count]) for row in rows]


def _compose_cells(row: LocatedRow) -> str:
    return normalize("NFC", format_row(row.cells))


def _parse_csv(content: bytes, filename: str) -> tuple[list[str], list[LocatedRow]]:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise PermanentError(f"{filename} is not UTF-8 text. Save it as UTF-8.") from None
    csv.field_size_limit(_MAX_CELL_CHARS)
    reader = csv.reader(StringIO(text, newline=""), strict=True)
    try:
        rows = [
            LocatedRow(f"{filename} line {reader.line_num}", tuple(row)) for row in reader if row
        ]
    except csv.Error as error:
        raise PermanentError(f"{filename} line {reader.line_num} is not CSV: {error}.") from None
    if not rows:
        raise PermanentError(f"{filename} is empty, and needs a header. {_RECORD_FIX}")
    return [name.strip() for name in rows[0].cells], rows[1:]


def _match_header(loaded: LoadedRows, header: Sequence[str], filename: str) -> list[str]:
    """Return the column that each cell of `header` names, ignoring case."""
    names_by_key = {name.casefold(): name for name in loaded.column_types}
    names = [names_by_key.get(cell.casefold(), cell) for cell in header]
    problems = {
        "lacks": [n for n in loaded.column_types if n not in {*names, *loaded.optional_columns}],
        "cannot compare": [name for name in names if name not in loaded.column_types],
        "repeats": [name for name, count in Counter(names).items() if count > 1],
    }
    if phrases := [
        f"{verb} {', '.join(map(repr, columns))}" for verb, columns in problems.items() if columns
    ]:
        raise PermanentError(
            f"The header of {filename} {' and '.join(phrases)}. "
            f"Write the comma-separated header {format_row(loaded.column_types)}. {_RECORD_FIX}"
        )
    return names


def _subtract_rows(
    rows: Sequence[LocatedRow], keys: Sequence[Hashable], other_keys: Iterable[Hashable]
) -> list[LocatedRow]:
    """Return the `rows` that remain after each of `other_keys` has cancelled one equal key."""
    remaining_counts, remaining_rows = Counter(other_keys), []
    for row, key in zip(rows, keys, strict=True):
        remaining_counts[key] -= 1
        if remaining_counts[key] < 0:
            remaining_rows.append(row)
    return remaining_rows


def _parse_value(parse: Callable[[str], Hashable], text: str) -> Hashable:
    """Return text that is invalid for its type unchanged, so that it differs from every value."""
    try:
        return parse(text) if text else None
    except (ValueError, ArithmeticError):
        return text


def _parse_number(text: str) -> Hashable:
    number = Decimal(text)
    return number if number.is_finite() else text


def _parse_timestamp(text: str) -> datetime:
    timestamp = datetime.fromisoformat(text)
    return timestamp.replace(tzinfo=timestamp.tzinfo or UTC)


_VALUE_PARSERS: Mapping[str, Callable[[str], Hashable]] = {
    "integer": _parse_number,
    "decimal": _parse_number,
    "float": _parse_number,
    "boolean": str.lower,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "datetime": datetime.fromisoformat,
    "timestamp": _parse_timestamp,
}
