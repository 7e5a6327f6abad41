"""How many real CSV files and workbooks each reader gets right, refuses or misreads.

DIRECTORY holds each file beside FILE.label.json, which has the fields of `Label`. No reader gets
an option that describes the file. Each reads it twice: with type inference off ("text"), which
measures layout and encoding, and with its default inference ("typed"), which also measures values.

One rule scores all readers. A file is refused if the reader raises an exception. It is right if the
header, the row count, the first and last rows and the sum of one column match the label, and
misread otherwise. A value may stay text, or become the number, date or boolean that it spells; an
identifier must keep its leading zeros. Blank rows and columns, spacing, and placeholders such as
"--" are ignored. So is the column that mailtable adds for a table's group headings. DuckDB reads
only the CSV files: its Excel reader is a separate download.
"""

import json
import math
import re
import warnings
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import partial
from pathlib import Path

import click
import dateutil.parser
import duckdb
import pandas
from reading import normalize_columns

from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_contracts.read_options import ReadOptions
from mailtable_tables.previews.runner import preview_content

LABEL_SUFFIX = ".label.json"
WORKBOOK_SUFFIXES = {".xls", ".xlsx"}
OUTCOMES = ("right", "refused", "misread")
PLACEHOLDER = re.compile(r"[-.*/…]+|n/?a|null|none|nan", re.IGNORECASE)
ISO_DATE_OR_TIME = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d")
CURRENCY_OR_PADDING = re.compile(
    r"^[A-Z]{3}\s|\s(?:[A-Z]{3}|kr\.?|zł|Kč|Ft)$|[A-Z]{1,2}\$|[\s$€£¥￥₹%]"
)
BOOLEAN_SPELLINGS = {
    "true": {"true", "t", "yes", "y", "1"},
    "false": {"false", "f", "no", "n", "0"},
}


@dataclass(frozen=True)
class Label:
    """The table in a file, as source text, without titles, notes, totals or blank columns."""

    header: list[str]
    row_count: int
    first_row: list[str]
    last_row: list[str]
    decimal_mark: str
    day_first: bool
    sum_column_index: int | None
    column_sum: str | None


def read_with_mailtable(path, *, as_text):
    spec = PipelineSpec(options=ReadOptions())
    preview = preview_content(path.read_bytes(), path.name, spec, as_text=as_text)
    # A preview returns decimals as strings, which would be taken for source text.
    is_decimal = [str(column.type).startswith("decimal") for column in preview.columns]
    rows = [
        [
            Decimal(value) if convert and value else value
            for convert, value in zip(is_decimal, row, strict=True)
        ]
        for row in preview.rows
    ]
    table = [[column.source or column.name for column in preview.columns], *rows]
    # The last column then has the headings, which a label omits.
    return [row[:-1] for row in table] if "group_column" in preview.options else table


def read_with_pandas(path, *, as_text, **csv_options):
    options = {"dtype": str, "keep_default_na": False} if as_text else {}
    if path.suffix in WORKBOOK_SUFFIXES:
        frame = pandas.read_excel(path, **options)
    else:
        frame = pandas.read_csv(path, **options, **csv_options)
    return [list(frame.columns), *frame.astype(object).where(frame.notna(), None).to_numpy()]


def read_with_duckdb(path, *, as_text):
    relation = duckdb.read_csv(str(path), all_varchar=as_text)
    return [relation.columns, *relation.fetchall()]


READERS = {
    "mailtable": read_with_mailtable,
    "pandas": read_with_pandas,
    "pandas sep=None": partial(read_with_pandas, sep=None, engine="python"),
    "duckdb": read_with_duckdb,
}


def format_cell(value, decimal_mark):
    """Return `value` as text. A number gets the file's `decimal_mark`, like unconverted text."""
    text = "" if value is None else str(value).strip()
    if isinstance(value, int | float | Decimal):
        text = text.replace(".", decimal_mark)
    return "" if PLACEHOLDER.fullmatch(text) else text


def parse_number(text, decimal_mark):
    """Return the number that `text` spells, or None."""
    text = CURRENCY_OR_PADDING.sub("", text).replace("," if decimal_mark == "." else ".", "")
    text = re.sub(r"^\((.*)\)$", r"-\1", text).replace(decimal_mark, ".")
    return Decimal(text) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text) else None


def is_same_number(actual, expected, decimal_mark):
    actual_number = parse_number(actual, decimal_mark)
    expected_number = parse_number(expected, decimal_mark)
    if actual_number is None or expected_number is None:
        return False
    if expected.isdigit():
        return actual_number == expected_number and not re.match(r"0\d", expected)
    scales = (1, 100) if "%" in expected or "%" in actual else (1,)
    return any(math.isclose(actual_number * scale, expected_number) for scale in scales)


def is_same_time(actual, expected, day_first):
    if not ISO_DATE_OR_TIME.match(actual):
        return False
    parse_time = partial(dateutil.parser.parse, default=datetime.min)
    starts_with_year = re.match(r"\d{4}", expected)
    try:
        actual_time = parse_time(actual)
        expected_time = parse_time(expected, dayfirst=day_first and not starts_with_year)
    except (ValueError, OverflowError):
        return False
    if actual_time.tzinfo and expected_time.tzinfo:
        return actual_time == expected_time
    return actual_time.replace(tzinfo=None) == expected_time.replace(tzinfo=None)


def is_same_value(actual, expected, label):
    return (
        actual == expected
        or expected.lower() in BOOLEAN_SPELLINGS.get(actual.lower(), ())
        or is_same_number(actual, expected, label.decimal_mark)
        or is_same_time(actual, expected, label.day_first)
    )


def find_difference(table, label):
    """Describe the first difference between `table` and `label`, or return None."""
    cells = [[format_cell(value, label.decimal_mark) for value in row] for row in table]
    columns = normalize_columns(cells)
    if len(columns) != len(label.header):
        return f"{len(columns)} columns, expected {len(label.header)}"
    if (row_count := len(columns[0]) - 1) != label.row_count:
        return f"{row_count} rows, expected {label.row_count}"
    for index, (name, *values) in enumerate(columns):
        # Each reader has its own names for blank, repeated and multi-row headers.
        if label.header[index] not in name:
            return f"header {name!r}, expected {label.header[index]!r}"
        for actual, expected_row in ((values[0], label.first_row), (values[-1], label.last_row)):
            if not is_same_value(actual, expected_row[index], label):
                return f"{actual!r} in column {name!r}, expected {expected_row[index]!r}"
        if index == label.sum_column_index:
            column_sum = sum(parse_number(value, label.decimal_mark) or 0 for value in values)
            if not math.isclose(column_sum, Decimal(label.column_sum), abs_tol=1e-9):
                return f"sum {column_sum} in column {name!r}, expected {label.column_sum}"
    return None


def score_file(reader, path, label):
    """Return the outcome, and its reason unless the outcome is "right"."""
    try:
        table = reader(path)
    except Exception as error:
        return "refused", f"{type(error).__name__}: {error}"
    difference = find_difference(table, label)
    return ("misread" if difference else "right"), difference


def iter_labelled_files(directory):
    for label_path in sorted(directory.glob(f"*{LABEL_SUFFIX}")):
        path = label_path.with_name(label_path.name.removesuffix(LABEL_SUFFIX))
        yield path, Label(**json.loads(label_path.read_bytes()))


def print_table(counts):
    print("| mode | files | reader | right | refused | misread |")
    print("| --- | --- | --- | ---: | ---: | ---: |")
    for key in sorted(counts):
        file_count = counts[key].total()
        cells = (f"{counts[key][name]} ({counts[key][name] / file_count:.0%})" for name in OUTCOMES)
        print("|", " | ".join([*key, *cells]), "|")


@click.command(help=__doc__)
@click.argument("directory", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--reader",
    "reader_names",
    type=click.Choice(list(READERS)),
    multiple=True,
    help="Run only this reader. May be repeated.",
)
@click.option("--failures", is_flag=True, help="List each refused or misread file with the reason.")
def main(directory, reader_names, failures):
    warnings.simplefilter("ignore")
    labelled_files = list(iter_labelled_files(directory))
    if not labelled_files:
        raise click.UsageError(f"Directory {directory} has no *{LABEL_SUFFIX} file.")
    counts = {}
    for reader_name in reader_names or READERS:
        for mode in ("text", "typed"):
            reader = partial(READERS[reader_name], as_text=mode == "text")
            for path, label in labelled_files:
                file_kind = "workbooks" if path.suffix in WORKBOOK_SUFFIXES else "CSV"
                if (reader_name, file_kind) == ("duckdb", "workbooks"):
                    continue
                outcome, reason = score_file(reader, path, label)
                for group in [file_kind] if reader_name == "duckdb" else [file_kind, "all"]:
                    counts.setdefault((mode, group, reader_name), Counter())[outcome] += 1
                if failures and reason:
                    print(f"{reader_name}, {mode}, {outcome}: {path.name}: {reason:.300}")
    print_table(counts)


if __name__ == "__main__":
    main()
