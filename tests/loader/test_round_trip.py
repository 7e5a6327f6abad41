"""Seeded random values pass through a real parser into each database, and stay unchanged."""

import csv
import random
import struct
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from io import StringIO
from math import isfinite

import pytest

from tests.support.harnesses.loader import on_mysql

SPECIAL_STRINGS = [
    *"'\"\\,;\n\r\t%?_`$(){}\x1a\x01 aZß日🙂\u2028",
    "\\.",
    "\\N",
    "NULL",
    "--",
    "/*",
    "%s",
    "'),('",
]


def generate_text(rng):
    return "".join(rng.choices(SPECIAL_STRINGS, k=rng.randint(1, 8))) + rng.choice("x\\'.")


def generate_decimal(rng):
    digits = rng.randint(1, 35), rng.randint(1, 30)
    whole, fraction = (str(rng.randrange(10**number)) for number in digits)
    return Decimal(f"{rng.choice('+-')}{whole}.{fraction}")


def generate_float(rng):
    value = struct.unpack("d", rng.randbytes(8))[0]
    return rng.choice([value if isfinite(value) else 0.0, rng.uniform(-1e6, 1e6), 0.1, 1e22])


def generate_timestamp(rng):
    return datetime(1900, 1, 1, tzinfo=UTC) + timedelta(microseconds=rng.randrange(2 * 10**16))


GENERATORS = {
    "text": generate_text,
    "integer": lambda rng: rng.choice([-(2**63), 2**63 - 1, 0, rng.randrange(-(2**63), 2**63)]),
    "decimal": generate_decimal,
    "float": generate_float,
    "boolean": lambda rng: rng.random() < 0.5,
    "date": lambda rng: generate_timestamp(rng).date(),
    "time": lambda rng: generate_timestamp(rng).time(),
    "timestamp": generate_timestamp,
}


def format_cell(value):
    if isinstance(value, date | time):
        return value.isoformat()
    return f"{value:f}" if isinstance(value, Decimal) else value


def normalize_result(value):
    """Undo what the MySQL driver does to times."""
    if isinstance(value, timedelta):
        return (datetime.min + value).time()
    return value.replace(tzinfo=UTC) if isinstance(value, datetime) else value


@pytest.fixture
def sql_mode(request, warehouse):
    if request.param:
        warehouse.query(f"SET GLOBAL sql_mode = '{request.param}'")
    yield
    if request.param:
        warehouse.query("SET GLOBAL sql_mode = DEFAULT")


@pytest.mark.parametrize("parser", ["child"], indirect=True)
@pytest.mark.parametrize(
    ("warehouse", "sql_mode"),
    [
        ("postgres", None),
        *((server, None) for server in ("mariadb", "mysql")),
        *((server, "NO_BACKSLASH_ESCAPES,ANSI_QUOTES") for server in ("mariadb", "mysql")),
    ],
    indirect=True,
)
async def test_values_round_trip_through_insert_and_update(loader_harness, warehouse, sql_mode):
    rng = random.Random(4)
    names = [f"a_{column_type}" for column_type in GENERATORS]
    columns = [{"name": f"a_{column_type}", "type": column_type} for column_type in GENERATORS]
    await loader_harness.apply_feed(
        mode="upsert",
        key=["k", "tag"],
        columns=[{"name": "k"}, *columns],
        metadata={"tag": {"constant": "\\'?%s"}},
        decimal_mark=".",
    )
    keys, expected, files = list({f"k{generate_text(rng)}": 0 for _ in range(900)}), {}, []
    for _ in range(3):
        writer = csv.writer(file := StringIO())
        writer.writerow(["k", *names])
        for key in rng.sample(keys, 500):
            expected[key] = [
                generate_value(rng) if rng.random() < 0.9 else None
                for generate_value in GENERATORS.values()
            ]
            writer.writerow([key, *map(format_cell, expected[key])])
        files.append(file.getvalue())

    deliveries = await loader_harness.load_batch(*files)

    assert [delivery.reason for delivery in deliveries] == [None] * 3
    rows = warehouse.query(f"SELECT k, tag, {', '.join(names)} FROM orders")
    assert {key: [*map(normalize_result, values)] for key, _, *values in rows} == expected
    assert {row[1] for row in rows} == {"\\'?%s"}


@on_mysql
@pytest.mark.parametrize(("column_type", "cell"), [("text", "some text"), ("decimal", "1234.56")])
async def test_file_with_500_columns_loads_into_new_table(loader_harness, column_type, cell):
    names = [f"c{number}" for number in range(500)]
    columns = [{"name": name, "type": column_type} for name in names]
    await loader_harness.apply_feed(columns=columns, mode="replace_period", period="c0")

    delivery = await loader_harness.load_message(",".join(names) + "\n" + ",".join([cell] * 500))

    assert (delivery.status, delivery.reason) == ("loaded", None)
    assert str(loader_harness.fetch_rows("c499")[0][0]).rstrip("0") == cell
