"""Declared charsets, the datetime type and verified fixes, from a message to its table."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from mailtable_core.operations.destinations import generate_ddl
from tests.support.harnesses import loader
from tests.support.harnesses.loader import build_csv, get_outcome_codes, on_every_server
from tests.support.servers.databases import Postgres

CASE_DIRECTORY = Path(__file__).parents[1] / "tables" / "values"
DATETIME_COLUMNS = [{"name": "sku"}, {"name": "created", "type": "datetime"}]
# Clocks in Berlin skip this time.
DATETIME_CSV = build_csv("a,2026-03-29 02:30:00.25", header="sku,created")


async def test_declared_charset_decodes_attachment(loader_harness, monkeypatch):
    cases = json.loads((CASE_DIRECTORY / "expected.json").read_bytes())
    names = [name for name in cases if name.endswith(".eml")]
    monkeypatch.setattr(
        loader, "build_mail", lambda files, subject: (CASE_DIRECTORY / subject).read_bytes()
    )
    columns = [{"name": "label"}, {"name": "quantity", "type": "integer"}]
    await loader_harness.apply_feed(columns=columns, header_row="none", first_row=2)

    deliveries = [await loader_harness.load_message({}, subject=name) for name in names]

    assert get_outcome_codes(deliveries) == ["loaded"] * 4
    expected_rows = [tuple(row) for name in names for row in cases[name]["rows"]]
    assert sorted(loader_harness.fetch_rows("label, quantity")) == sorted(expected_rows)


@on_every_server
async def test_datetime_is_stored_as_written(loader_harness, warehouse):
    await loader_harness.apply_feed(
        columns=DATETIME_COLUMNS, file_timezone="Europe/Berlin", mode="upsert", key="created"
    )
    ddl = await generate_ddl(loader_harness.ctx, ["orders"])

    deliveries = await loader_harness.load_batch(DATETIME_CSV, DATETIME_CSV.replace("a,", "b,"))

    assert get_outcome_codes(deliveries) == ["loaded", "loaded"]
    [(sku, created)] = loader_harness.fetch_rows("sku, created")
    assert (sku, str(created).rstrip("0")) == ("b", "2026-03-29 02:30:00.25")
    assert re.search(r'created["`] (timestamp|DATETIME\(6\))[ ,]', ddl)


async def test_sqlite_stores_datetime_as_written(loader_harness, deployment, tmp_path):
    deployment.warehouse = SimpleNamespace(url=f"sqlite:///{tmp_path}/w.db")
    await loader_harness.apply_feed(columns=DATETIME_COLUMNS, file_timezone="Europe/Berlin")

    await loader_harness.load_message(DATETIME_CSV)

    with closing(sqlite3.connect(tmp_path / "w.db")) as connection:
        rows = connection.execute("SELECT created FROM orders").fetchall()
    assert rows == [("2026-03-29 02:30:00.250",)]


@on_every_server
async def test_datetime_needs_existing_column_without_zone(loader_harness, warehouse):
    is_postgres = isinstance(warehouse.server, Postgres)
    zoned, naive = ("timestamptz", "timestamp") if is_postgres else ("timestamp(6)", "datetime")
    warehouse.query(f"CREATE TABLE zoned (sku text, created {zoned} NULL)")
    warehouse.query(f"CREATE TABLE orders (sku text, created {naive}(0))")
    await loader_harness.apply_feed("zoned", columns=DATETIME_COLUMNS, table="zoned")
    await loader_harness.apply_feed(columns=DATETIME_COLUMNS)

    mismatch = await loader_harness.load_message(DATETIME_CSV, to="zoned")
    rounded, exact = await loader_harness.load_batch(DATETIME_CSV, DATETIME_CSV.replace(".25", ""))

    assert "cannot store datetime values" in mismatch.reason
    assert "would be rounded" in rounded.reason and "With `" not in rounded.reason
    assert exact.status == "loaded"


async def test_hold_reason_proposes_verified_keys(loader_harness):
    await loader_harness.apply_feed()

    delivery = await loader_harness.load_message(build_csv("a,12%"))

    assert "`percent: true` on column price, the file loads 1 row" in delivery.reason
