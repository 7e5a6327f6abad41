"""Each mode gives the same rows on every server, in whatever order files are tried."""

import asyncio
import json
import sqlite3
from datetime import date
from types import SimpleNamespace

import pytest

from mailtable_core.operations.definitions.apply import apply_file
from mailtable_core.operations.repair.delivery_actions import (
    dismiss_delivery,
    release_delivery,
    retry_deliveries,
)
from mailtable_core.operations.repair.reloads import reload
from tests.support.harnesses.deployment import COLUMNS, build_feed_spec
from tests.support.harnesses.loader import build_csv, get_outcome_codes, on_every_server

DAILY_COLUMNS = [*COLUMNS, {"name": "day", "type": "date"}]
REPORT_DATE = {"day": {"from": "filename", "regex": r"(?P<day>\d{8})", "type": "date"}}


def build_daily_csv(*rows):
    return build_csv(*rows, header="sku,price,day")


@on_every_server
async def test_upsert_keeps_keys_distinct_and_preserves_newer_rows(loader_harness, warehouse):
    await loader_harness.apply_feed(mode="upsert", key="sku")
    first = await loader_harness.load_batch(
        build_csv("a,1", "A,2", "b,3"),
        build_csv("a,4", "c,5"),
        build_csv("d,1", "d,2"),
        build_csv(",1"),
    )
    assert get_outcome_codes(first) == ["loaded", "loaded", "repeated_key", "empty_key"]
    assert (first[2].reason_row, first[2].reason_column) == (3, "sku")
    warehouse.query("ALTER TABLE orders ADD COLUMN note varchar(9)")
    warehouse.query("UPDATE orders SET note = 'mine'")

    late = await loader_harness.load_message(build_csv("a,7", "b,8", "e,9"), day=1.5)
    covered = await loader_harness.load_message(build_csv("a,0"), day=1.6)

    assert (late.status, late.rows, covered.status) == ("loaded", 2, "superseded")
    assert loader_harness.fetch_rows() == [("A", 2), ("a", 4), ("b", 8), ("c", 5), ("e", 9)]
    assert dict(loader_harness.fetch_rows("sku, note"))["b"] == "mine"


@on_every_server
async def test_replace_keeps_views_and_skips_older_or_empty_files(loader_harness, warehouse):
    await loader_harness.apply_feed(mode="replace")
    await loader_harness.load_message(build_csv("a,1"))
    warehouse.query("CREATE VIEW seen AS SELECT sku FROM orders")

    later = await loader_harness.load_batch(
        build_csv("b,2"), build_csv("b,2"), build_csv("a,1"), build_csv()
    )
    older = await loader_harness.load_message(build_csv("z,9"), day=0)

    assert get_outcome_codes([*later, older]) == [
        *("loaded", "loaded", "loaded", "empty_file", "superseded")
    ]
    assert warehouse.fetch_rows("seen") == [("a",)]
    assert (await release_delivery(loader_harness.ctx, later[-1].id)).status == "loaded"
    assert loader_harness.fetch_rows() == []


@on_every_server
async def test_replace_holds_if_feed_on_alias_destination_loaded_last(loader_harness, warehouse):
    path = loader_harness.deployment.directory / "alias.yaml"
    alias = {"alias": {"url": warehouse.url}}
    path.write_text(
        json.dumps({"destinations": alias, "feeds": {"o": build_feed_spec(destination="alias")}})
    )
    await loader_harness.apply_feed(mode="replace")
    await apply_file(loader_harness.ctx, path)
    await loader_harness.load_message(build_csv("foreign,1"), to="o")

    held = await loader_harness.load_message(build_csv("a,1"))

    assert (held.reason_code, loader_harness.fetch_rows("sku")) == ("shared_table", [("foreign",)])
    await release_delivery(loader_harness.ctx, held.id)
    await loader_harness.load_message(build_csv("b,1"))
    assert loader_harness.fetch_rows("sku") == [("b",)]


@on_every_server
async def test_replace_period_deletes_only_own_rows_of_its_periods(loader_harness):
    for name in ("orders", "others"):
        metadata = {"supplier": {"constant": name}}
        await loader_harness.apply_feed(
            name, mode="replace_period", period="day", columns=DAILY_COLUMNS, metadata=metadata
        )
    await loader_harness.load_message(
        build_daily_csv("o,1,2026-01-01", "p,1,2026-01-03"), to="others", day=9
    )
    await loader_harness.load_batch(
        build_daily_csv("a,1,2026-01-01", "b,1,2026-01-02"), build_daily_csv("c,1,2026-01-01")
    )

    late = await loader_harness.load_message(
        build_daily_csv("x,1,2026-01-01", "y,1,2026-01-02", "z,1,2026-01-03"), day=2.5
    )

    assert (late.status, late.rows) == ("loaded", 2)
    assert loader_harness.fetch_skus() == ["c", "o", "p", "y", "z"]


@on_every_server
async def test_replace_period_reads_period_from_filename(loader_harness):
    metadata = REPORT_DATE | {"supplier": {"constant": "it's \\ ours"}}
    await loader_harness.apply_feed(mode="replace_period", period="day", metadata=metadata)
    await loader_harness.load_batch(
        {"o-20260101.csv": build_csv("a,1")},
        {"o-20260102.csv": build_csv("b,1")},
        {"p-20260101.csv": build_csv("c,1")},
    )

    stale = await loader_harness.load_message({"o-20260102.csv": build_csv("x,1")}, day=0)
    fresh = await loader_harness.load_message({"o-20260103.csv": build_csv("y,1")}, day=0)

    assert get_outcome_codes([stale, fresh]) == ["superseded", "loaded"]
    assert loader_harness.fetch_rows("sku, day") == [
        (sku, date(2026, 1, day)) for sku, day in [("b", 2), ("c", 1), ("y", 3)]
    ]


async def test_files_of_one_message_replace_atomically(loader_harness):
    await loader_harness.apply_feed(mode="replace")
    await loader_harness.load_message(
        {"1.csv": build_csv("a,1"), "2.csv": build_csv("b,1"), "copy.csv": build_csv("b,1")}
    )
    assert loader_harness.fetch_skus() == ["a", "b"]

    good, bad = await loader_harness.load_message(
        {"1.csv": build_csv("c,1"), "2.csv": build_csv("d,x")}
    )
    assert get_outcome_codes([good, bad]) == ["held_together", "bad_value"]
    assert {
        delivery.status for delivery in await retry_deliveries(loader_harness.ctx, [good.id])
    } == {"held"}
    assert loader_harness.fetch_skus() == ["a", "b"]

    await dismiss_delivery(loader_harness.ctx, bad.id)
    await retry_deliveries(loader_harness.ctx, [good.id])
    assert loader_harness.fetch_skus() == ["c"]

    await loader_harness.load_message({"1.csv": build_csv("e,1"), "2.csv": build_csv("b,1")})
    assert loader_harness.fetch_skus() == ["b", "e"]


async def test_repeated_message_replaces_with_all_files(loader_harness):
    await loader_harness.apply_feed(mode="replace")
    files = {"1.csv": build_csv("a,1"), "2.csv": build_csv("b,1")}

    await loader_harness.load_batch(files, build_csv("c,1"), files)

    assert loader_harness.fetch_skus() == ["a", "b"]


@on_every_server
async def test_second_file_for_report_date_can_replace_or_append(loader_harness, deployment):
    await loader_harness.apply_feed(metadata=REPORT_DATE)
    first, other_day, second, third = await loader_harness.load_batch(
        {"20260101.csv": build_csv("a,1")},
        {"20260102.csv": build_csv("a,1")},
        {"20260101.csv": build_csv("b,1")},
        {"20260101.csv": build_csv("c,1")},
    )
    assert get_outcome_codes([other_day, second, third]) == ["loaded", *["same_report_date"] * 2]

    await release_delivery(loader_harness.ctx, second.id, replace_earlier=True)
    await release_delivery(loader_harness.ctx, third.id)

    assert [(sku, day.day) for sku, day in loader_harness.fetch_rows("sku, day")] == [
        ("a", 2),
        ("b", 1),
        ("c", 1),
    ]
    [event] = deployment.read_events("delivery-withdrawn")
    assert (event["delivery_id"], event["rows_removed"]) == (first.id, 1)


async def test_older_file_cannot_replace_newer_file_for_report_date(loader_harness):
    await loader_harness.apply_feed(metadata=REPORT_DATE)
    await loader_harness.load_message({"20260101.csv": build_csv("new,1")})
    old = await loader_harness.load_message({"20260101.csv": build_csv("old,1")}, day=0)

    assert (
        await release_delivery(loader_harness.ctx, old.id, replace_earlier=True)
    ).status == "superseded"
    assert loader_harness.fetch_skus() == ["new"]


@pytest.mark.parametrize("warehouse", ["postgres", "mariadb"], indirect=True)
async def test_replace_is_atomic_for_readers(loader_harness, warehouse):
    await loader_harness.apply_feed(mode="replace")
    files = [build_csv(*(f"s{row},{price}" for row in range(5000))) for price in range(5)]
    await loader_harness.load_message(files[0])
    observed_counts = set()

    async def load_remaining_files():
        for file in files[1:]:
            await loader_harness.load_message(file)

    load_task = asyncio.create_task(load_remaining_files())
    while not load_task.done():
        sql = "SELECT count(*), count(DISTINCT price) FROM orders"
        observed_counts.update(await asyncio.to_thread(warehouse.query, sql))
    await load_task

    assert observed_counts == {(5000, 1)}


@pytest.mark.parametrize("mode", [{"key": "sku"}, {"period": "sku"}])
async def test_sqlite_supports_upsert_and_replace_period(
    loader_harness, deployment, tmp_path, mode
):
    deployment.warehouse = SimpleNamespace(url=f"sqlite:///{tmp_path}/w.db")
    await loader_harness.apply_feed(mode="upsert" if "key" in mode else "replace_period", **mode)
    await loader_harness.load_batch(build_csv("a,1", "b,2"), build_csv("b,3", "it's,4"))
    await loader_harness.load_message(build_csv("b,9", "c,9"), day=0)

    rows = sqlite3.connect(tmp_path / "w.db").execute("SELECT sku, price FROM orders ORDER BY 1")
    assert rows.fetchall() == [("a", "1"), ("b", "3"), ("c", "9"), ("it's", "4")]


async def test_repeated_multi_file_message_is_upserted_in_full(loader_harness):
    await loader_harness.apply_feed(mode="upsert", key="sku", metadata={"sheet": "sheet"})
    files = {"base.csv": build_csv("a,1"), "correction.csv": build_csv("a,2")}

    assert get_outcome_codes(await loader_harness.load_batch(files, files)) == ["loaded"] * 4
    assert loader_harness.fetch_rows("sku, price, sheet") == [("a", 2, None)]


async def test_reload_loads_file_held_as_already_replaced(loader_harness):
    await loader_harness.apply_feed(mode="replace")
    loaded, copy = await loader_harness.load_message(
        {"1.csv": build_csv("a,1"), "copy.csv": build_csv("a,1")}
    )

    held = await release_delivery(loader_harness.ctx, copy.id)
    assert held.reason_code == "already_replaced"
    assert "`mailtable reload`" in held.reason

    await reload(loader_harness.ctx, [loaded.id])
    assert loader_harness.fetch_skus() == ["a", "a"]
