"""How many real PDFs mailtable and pdfplumber each get right, hold or misread, and their CPU time.

DIRECTORY holds each PDF and labels.json, which maps a file's name to the fields of `Label`.
mailtable gets `format: pdf` and reads every column as text. pdfplumber runs the usual script:
`extract_table()` on each page, with its text strategy if that finds nothing in the file.

A file is held if the reader raises an exception or finds no table. It is right if its labelled
rows have each cell in the right column and the row count matches, and misread otherwise. Spacing
and dot leaders are ignored. mailtable's whole output is scored. For pdfplumber, whose user would
remove them, the score omits blank rows and columns, repeated headers, and rows outside the first
and last data row.
"""

import json
import re
import time
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, takewhile
from pathlib import Path

import click
import pdfplumber

from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_contracts.read_options import ReadOptions
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.previews.runner import preview_content

OUTCOMES = ("right", "held", "misread")
TEXT_STRATEGY = {"vertical_strategy": "text", "horizontal_strategy": "text"}
Rows = list[list[str]]


@dataclass(frozen=True)
class Label:
    """The largest table of a PDF."""

    # "development" or "unseen".
    split: str
    row_count: int
    # The first data row, any others, and the last, each with its cells joined by "|".
    rows: list[str]
    # Group labels and subtotals between the data rows. A reader may return or skip them.
    other_row_count: int = 0
    # If true, the leading cells that pdfplumber omits as merged are filled from above.
    has_merged_cells: bool = False


def normalize_row(cells: list[str | None]) -> list[str]:
    texts = (unicodedata.normalize("NFKC", cell or "").replace("‐", "-") for cell in cells)
    return [re.sub(r"\s|\.{4,}", "", text) for text in texts]


def read_with_mailtable(path: Path) -> Rows:
    spec = PipelineSpec(options=ReadOptions(format="pdf"), columns=())
    try:
        return [
            list(row)
            for row in preview_content(path.read_bytes(), path.name, spec, None, True).rows
        ]
    except InvalidFileError:
        return []


def read_with_pdfplumber(path: Path) -> Rows:
    with pdfplumber.open(path) as document:
        for settings in ({}, TEXT_STRATEGY):
            if rows := [r for page in document.pages for r in page.extract_table(settings) or []]:
                return rows
    return []


def fill_merged_cells(above: list[str], row: list[str]) -> list[str]:
    merged_count = len(list(takewhile(lambda cell: cell is None, row)))
    return above[:merged_count] + row[merged_count:]


def trim_rows(rows: Rows, expected_rows: Rows) -> Rows:
    """Return the rows from the first expected one to the last, as a user would cut them."""
    filled_cells = [list(filter(None, row)) for row in rows]
    first_cells, last_cells = (list(filter(None, expected_rows[index])) for index in (0, -1))
    if first_cells not in filled_cells or last_cells not in filled_cells:
        return rows
    start, end = filled_cells.index(first_cells), len(rows) - filled_cells[::-1].index(last_cells)
    return [row for row in rows[start:end] if any(row) and row not in rows[:start]]


def drop_blank_columns(rows: Rows, sample_rows: Rows) -> Rows:
    indexes = sorted({index for row in sample_rows for index, cell in enumerate(row) if cell})
    return [[row[index] if index < len(row) else "" for index in indexes] for row in rows]


def score_rows(rows: Rows, label: Label, *, is_trimmed: bool) -> str:
    if not rows:
        return "held"
    if is_trimmed and label.has_merged_cells:
        rows = list(accumulate(rows, fill_merged_cells))
    rows = list(map(normalize_row, rows))
    expected_rows = [normalize_row(list(row.split("|"))) for row in label.rows]
    if is_trimmed:
        rows = trim_rows(rows, expected_rows)
    expected_cells = [list(filter(None, row)) for row in expected_rows]
    matches = [row for row in rows if list(filter(None, row)) in expected_cells]
    matches = drop_blank_columns(matches, matches)
    has_rows = all(row in matches for row in drop_blank_columns(expected_rows, expected_rows))
    has_count = len(rows) in (label.row_count, label.row_count + label.other_row_count)
    return "right" if has_rows and has_count else "misread"


@click.command(help=__doc__)
@click.argument("directory", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--verbose", is_flag=True, help="Print each file's outcome.")
def main(directory: Path, verbose: bool) -> None:
    labels = json.loads((directory / "labels.json").read_text())
    readers = {"mailtable": read_with_mailtable, "pdfplumber": read_with_pdfplumber}
    counts: dict[tuple[str, str], Counter[str]] = {}
    cpu_seconds: dict[str, float] = dict.fromkeys(readers, 0.0)
    for name, fields in labels.items():
        label = Label(**fields)
        for reader_name, read_rows in readers.items():
            start = time.process_time()
            rows = read_rows(directory / name)
            duration = time.process_time() - start
            cpu_seconds[reader_name] += duration
            outcome = score_rows(rows, label, is_trimmed=reader_name == "pdfplumber")
            counts.setdefault((label.split, reader_name), Counter())[outcome] += 1
            if verbose:
                click.echo(f"{name[:40]:40} {reader_name:10} {outcome:8} {duration:.2f} s")
    for (split, reader_name), counter in sorted(counts.items()):
        summary = ", ".join(f"{counter[outcome]} {outcome}" for outcome in OUTCOMES)
        click.echo(f"{split:12} {reader_name:10} {summary}")
    for reader_name, seconds in cpu_seconds.items():
        click.echo(f"{reader_name}: {seconds:.1f} s of CPU")


if __name__ == "__main__":
    main()
