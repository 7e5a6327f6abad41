"""Seeded supplier files of several shapes, so that nothing is tuned to one."""

import random
from datetime import datetime, timedelta
from decimal import Decimal
from io import BytesIO

import polars as pl

WORDS = ["bolt", "Köln", "washer", "north, upper", "hinge", '5" pipe', "crate", "valve", "Zürich"]
START = datetime(2026, 1, 1)
CELLS = {
    "code": ("text", lambda rng: f"SKU-{rng.randrange(10**6):06}"),
    "words": ("text", lambda rng: " ".join(rng.choices(WORDS, k=2))),
    "prose": ("text", lambda rng: " ".join(rng.choices(WORDS, k=rng.randrange(9))) or None),
    "count": ("integer", lambda rng: rng.randrange(1000)),
    "money": ("decimal", lambda rng: Decimal(rng.randrange(-5000, 500_000)).scaleb(-2)),
    "ratio": ("float", lambda rng: round(rng.uniform(0, 90), 5)),
    "flag": ("boolean", lambda rng: rng.random() < 0.5),
    "day": ("date", lambda rng: (START + timedelta(rng.randrange(365))).date()),
    "moment": ("timestamp", lambda rng: START + timedelta(seconds=rng.randrange(10**7))),
}
# Each has eight columns: `id`, and these. The first two are summed to check the rows.
SHAPES = {
    "orders": ["money", "words", "code", "count", "flag", "day", "moment"],
    "readings": ["money", "code", "ratio", "ratio", "ratio", "count", "moment"],
    "tickets": ["money", "prose", "prose", "words", "code", "day", "day"],
}
DISTINCT_ROWS = 20_011


def build_columns(shape):
    cells = [{"name": f"c{n}", "type": CELLS[kind][0]} for n, kind in enumerate(SHAPES[shape])]
    return [{"name": "id", "type": "integer"}, *cells]


def build_table(shape, rows):
    rng = random.Random(shape)
    pool = {
        f"c{n}": [CELLS[kind][1](rng) for _ in range(DISTINCT_ROWS)]
        for n, kind in enumerate(SHAPES[shape])
    }
    return pl.DataFrame(pool).sample(rows, with_replacement=True, seed=1).with_row_index("id")


def compute_checksum(rows):
    """Return what CHECKSUM must find in the destination."""
    total = rows["id"].cast(pl.Int64).sum()
    return rows.height, total, rows["c0"].sum(), rows["c1"].str.len_chars().sum()


CHECKSUM = """
    SELECT count(*), sum(CAST(id AS DECIMAL(12))), sum(CAST(c0 AS DECIMAL(12, 2))),
           sum(char_length(c1)) FROM {}"""


def encode_file(rows, extension):
    saved = BytesIO()
    if extension == "xlsx":
        rows.write_excel(saved)
    else:
        rows.write_csv(saved, datetime_format="%Y-%m-%d %H:%M:%S")
    return saved.getvalue()
