"""How many messy CSV files each reader gets right with no options.

A directory holds each NAME.csv beside NAME.json: its table as a list of rows, the header first, or
null if no single table is right. With no directory the files are generated from a seed, and
mailtable's reader was developed against those.
"""

import csv
import json
import random
import tempfile
import warnings
from collections import Counter, defaultdict
from functools import partial
from importlib.util import find_spec
from io import StringIO
from itertools import zip_longest
from pathlib import Path

import click

from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_contracts.read_options import ReadOptions
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.previews.runner import preview_content

WORDS = {
    "Customer": ["Müller GmbH", "Smith, Jones & Co", "Total Care", "O'Neill", 'The "Best" Shop'],
    "City": ["Köln", "São Paulo", "Leeds", "New York", "Besançon", "Málaga"],
    "Description": ['5" disk', "bolts; nuts", "two\nlines", "", "Spare parts for the north depot"],
    "Status": ["open", "closed", "NA", "on hold"],
}
VALUES = {
    "Order ID": lambda rng: str(rng.randrange(10**6)),
    "Zip": lambda rng: f"{rng.randrange(10**5):05}",
    "Quantity": lambda rng: rng.choice(["", *map(str, range(1, 20))]),
    "Amount (£)": lambda rng: f"{rng.uniform(-50, 5000):,.2f}",
    "Date": lambda rng: f"{rng.randint(1, 28):02}/{rng.randint(1, 12):02}/2026",
    **{name: lambda rng, words=words: rng.choice(words) for name, words in WORDS.items()},
}
TITLES = [
    [["Monthly statement"]],
    [["Table 4: Orders by region, 2026"], []],
    [["Acme Ltd"], ["Spending over £500"], [], []],
    [["Report", "Orders"], ["Period", "March 2026"], []],
    [["Account:", "1234"], ["Exported:", "2026-04-01 06:00"], []],
]
FOOTERS = [
    [[], ["Source: order system"]],
    [["*** END OF REPORT ***"]],
    [[], ["Notes"], ["1. Figures are provisional, and may be revised."], ["2. Excludes VAT."]],
    [[], ["© Acme Ltd 2026"]],
    [["Figures may not add up because of rounding"]],
    [[], ["Contact", "sales@acme.example"]],
]


def generate_file(rng):
    """Return a file, the table in it, and the names of its defects."""
    header = rng.sample(list(VALUES), rng.randint(2, len(VALUES)))
    rows = [[VALUES[name](rng) for name in header] for _ in range(rng.choice([3, 10, 50, 300]))]
    table = [header, *filter(any, rows)]
    shares = {"title": 0.15, "footer": 0.1, "windows-1252": 0.12, "blank line": 0.05}
    defects = [kind for kind, share in shares.items() if rng.random() < share]
    lines = list(table)
    if "blank line" in defects:
        lines.insert(rng.randint(1, len(lines)), [])
    above = rng.choice(TITLES) if "title" in defects else []
    lines = above + lines + (rng.choice(FOOTERS) if "footer" in defects else [])
    if rng.random() < 0.5:  # Spreadsheets pad every line.
        lines = [line + [""] * (len(header) - len(line)) for line in lines]
    csv.writer(
        text := StringIO(),
        delimiter=rng.choices(",;\t|", [75, 15, 7, 3])[0],
        quoting=rng.choices([csv.QUOTE_MINIMAL, csv.QUOTE_ALL], [85, 15])[0],
        lineterminator=rng.choice(["\n", "\r\n"]),
    ).writerows(lines)
    encoding = "cp1252" if "windows-1252" in defects else rng.choice(["utf-8"] * 4 + ["utf-8-sig"])
    return text.getvalue().encode(encoding), table, defects or ["none"]


def read_with_mailtable(path):
    result = preview_content(
        path.read_bytes(), path.name, PipelineSpec(options=ReadOptions()), as_text=True
    )
    return [[column.source for column in result.columns], *result.rows]


def read_with_pandas(path, **options):
    import pandas

    # Types are turned off, since only the cells' text is compared.
    frame = pandas.read_csv(path, dtype=str, keep_default_na=False, **options)
    return [list(frame.columns), *frame.fillna("").to_numpy().tolist()]


def read_with_duckdb(path):
    import duckdb

    relation = duckdb.read_csv(str(path), all_varchar=True)
    return [relation.columns, *relation.fetchall()]


def read_with_clevercsv(path):
    import clevercsv

    return clevercsv.read_table(str(path))


READERS = {
    "mailtable": read_with_mailtable,
    "pandas": read_with_pandas,
    "pandas sep=None": partial(read_with_pandas, sep=None, engine="python"),
    "duckdb": read_with_duckdb,
    "clevercsv": read_with_clevercsv,
}


def normalize_columns(table):
    """No reader loses a point for blank rows or columns, spacing or a byte-order mark."""
    rows = [[" ".join((cell or "").lstrip("\ufeff").split()) for cell in row] for row in table]
    return [column for column in zip_longest(*filter(any, rows), fillvalue="") if any(column[1:])]


def classify_result(reader, path, table):
    try:
        actual = normalize_columns(reader(path))
    except Exception as error:
        if reader is read_with_mailtable and not isinstance(error, InvalidFileError):
            raise
        return "refused"
    if table is None or len(actual) != len(expected := normalize_columns(table)):
        return "wrong"
    # Each reader has its own names for blank and repeated headers.
    pairs = zip(actual, expected, strict=True)
    return "right" if all(a[0].startswith(b[0]) and a[1:] == b[1:] for a, b in pairs) else "wrong"


def iter_labelled_files(directories):
    for path in sorted(path for directory in directories for path in directory.glob("*.csv")):
        yield path, json.loads(path.with_suffix(".json").read_bytes()), [path.stem]


def iter_generated_files(count, seed):
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as directory:
        for number in range(count):
            data, table, defects = generate_file(rng)
            (path := Path(directory, f"{number}.csv")).write_bytes(data)
            yield path, table, defects


@click.command()
@click.argument(
    "directories", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@click.option("--files", default=500, help="How many to generate.")
@click.option("--seed", default=1)
def main(directories, files, seed):
    warnings.simplefilter("ignore")
    readers = {name: read for name, read in READERS.items() if find_spec(name.split()[0])}
    counts, failures = Counter(), defaultdict(Counter)
    for path, table, tags in (
        iter_labelled_files(directories) if directories else iter_generated_files(files, seed)
    ):
        for name, reader in readers.items():
            counts[name, result := classify_result(reader, path, table)] += 1
            failures[name, result].update(tags)
    for name in readers:
        results = (f"{counts[name, each]:5} {each}" for each in ("right", "refused", "wrong"))
        print(f"{name:<16}", *results)
    for result in ("refused", "wrong"):
        print(f"mailtable {result}: {dict(failures['mailtable', result])}")


if __name__ == "__main__":
    main()
