"""Reports that need layout keys, composite periods and dates from cells, through the loader."""

from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from mailtable_core.operations.destinations import run_audit
from mailtable_core.operations.repair.reloads import reload
from tests.support.factories.files import build_zip
from tests.support.harnesses.loader import build_csv, get_outcome_codes, on_every_server

LAYOUTS = Path(__file__).parents[1] / "tables" / "layouts"
SALES = {"name": "sales", "type": "decimal"}
DAILY_SALES = [{"name": "day", "type": "date"}, SALES]
STORE_FROM_FILENAME = {"store": {"from": "filename", "regex": r"store(\d+)"}}
DATE_FROM_CELL = {"report_date": {"from": "cell", "cell": "B1", "type": "date"}}


def read_report(filename):
    return {filename: (LAYOUTS / filename).read_bytes()}


def build_dated_report(day, *rows):
    return f"As of,2026-01-{day:02}\n\n" + build_csv(*rows)


async def test_paged_report_loads_detail_rows_with_its_date(loader_harness):
    await loader_harness.apply_feed(
        header_row=[5, 6],
        fill_down=["region"],
        on_new_column="ignore",
        columns=["region", "product", {**SALES, "source": "Actual Revenue"}],
        metadata={"report_date": {"from": "cell", "cell": "C3", "type": "date"}},
    )

    await loader_harness.load_message(read_report("ssrs.xlsx"))

    assert loader_harness.fetch_rows("region, product, sales, report_date") == [
        ("North", "Lids", Decimal("25.25"), date(2027, 1, 7)),
        ("North", "Pans", Decimal("100.5"), date(2027, 1, 7)),
        ("South", "Lids", Decimal("15.25"), date(2027, 1, 7)),
        ("South", "Pans", Decimal("70.5"), date(2027, 1, 7)),
    ]


async def test_price_list_is_filled_unpivoted_and_computed(loader_harness):
    await loader_harness.apply_feed(
        null_words=["POA"],
        fill_down=["category"],
        unpivot={"name_column": "month", "value_column": "price"},
        ignore_columns=["description"],
        columns=[
            "category",
            "sku",
            {"name": "month", "type": "date"},
            {"name": "price", "type": "decimal"},
            {"name": "gross", "type": "decimal", "expression": "price * 1.19"},
            {"name": "age", "type": "integer", "expression": "month - valid_from"},
        ],
        metadata={"valid_from": {"from": "cell", "cell": "B2", "type": "date"}},
    )

    delivery = await loader_harness.load_message(read_report("prices.xlsx"))

    assert (delivery.status, delivery.rows) == ("loaded", 12)
    assert loader_harness.fetch_rows("sku, month, category, price, gross, age")[3:6] == [
        ("P-2", date(2027, 1, 1), "Cookware", 20, Decimal("23.80"), 0),
        ("P-2", date(2027, 2, 1), "Cookware", Decimal("20.5"), Decimal("24.395"), 31),
        ("P-2", date(2027, 3, 1), "Cookware", None, None, 59),
    ]
    assert (await run_audit(loader_harness.ctx)).findings == []


async def test_bad_cell_rejects_its_whole_unpivoted_row(loader_harness):
    await loader_harness.apply_feed(
        unpivot={"name_column": "month", "value_column": "price"},
        columns=["sku", "month", {"name": "price", "type": "decimal"}],
        on_bad_rows="skip",
        max_bad_share="30%",
    )
    header = "sku,Jan,Feb"

    one_of_four, one_of_three = await loader_harness.load_batch(
        build_csv("a,1,2", "b,3,x", "c,5,6", "d,7,8", header=header),
        build_csv("e,1,2", "f,3,x", "g,5,6", header=header),
    )

    assert get_outcome_codes([one_of_four, one_of_three]) == ["loaded", "too_many_bad_rows"]
    assert loader_harness.fetch_skus() == ["a", "a", "c", "c", "d", "d"]


async def test_group_labels_become_column(loader_harness):
    await loader_harness.apply_feed(
        group_column="category", columns=["category", "sku", "description", "price"]
    )

    await loader_harness.load_message(read_report("prices_groups.xlsx"))

    assert loader_harness.fetch_rows("category, sku") == [
        ("COOKWARE", "P-1"),
        ("COOKWARE", "P-2"),
        ("TOOLS", "T-1"),
        ("TOOLS", "T-2"),
    ]


@pytest.mark.parametrize(
    ("filename", "sheet"),
    [
        ("stores_summary.xlsx", {"exclude": ["Summary"]}),
        ("stores_named.xlsx", ["Leeds", "Sheffield"]),
    ],
)
async def test_each_selected_sheet_has_its_own_metadata(loader_harness, filename, sheet):
    town = {"from": "cell", "cell": "A1", "regex": "Store: (.+)"}
    await loader_harness.apply_feed(
        sheet=sheet,
        on_new_column="ignore",
        columns=["sku", SALES],
        metadata={"store": "sheet", "town": town},
    )

    await loader_harness.load_message(read_report(filename))

    assert loader_harness.fetch_rows("store, town, sales") == [
        ("Leeds", "Leeds", 100),
        ("Leeds", "Leeds", Decimal("100.25")),
        ("Sheffield", "York", 40),
        ("Sheffield", "York", Decimal("50.25")),
    ]


async def test_old_and_renamed_header_load_into_one_column(loader_harness):
    impressions = {"name": "impressions", "source": ["Impressions", "Impr."], "type": "integer"}
    await loader_harness.apply_feed(columns=["campaign", impressions])

    await loader_harness.load_batch(
        "Campaign,Impressions\nB,5\n", read_report("renamed_header.csv")
    )

    assert loader_harness.fetch_rows("campaign, impressions") == [("A", 11), ("B", 5)]


@on_every_server
async def test_composite_period_replaces_only_its_combinations(loader_harness, deployment):
    await loader_harness.apply_feed(
        mode="replace_period",
        period=["day", "store"],
        columns=DAILY_SALES,
        metadata=STORE_FROM_FILENAME,
    )
    first, second = date(2027, 1, 6), date(2027, 1, 7)
    await loader_harness.load_batch(read_report("store1.csv"), read_report("store2.csv"))
    assert loader_harness.fetch_rows("day, store, sales") == [
        (second, "1", 100),
        (second, "2", 200),
    ]

    await loader_harness.load_message({"store1.csv": f"day,sales\n{second},150\n"})
    delayed_report = {"store2.csv": f"day,sales\n{first},7\n{second},8\n"}
    delayed = await loader_harness.load_message(delayed_report, day=0)

    assert (delayed.status, delayed.rows) == ("loaded", 1)
    assert loader_harness.fetch_rows("day, store, sales") == [
        (first, "2", 7),
        (second, "1", 150),
        (second, "2", 200),
    ]
    event = deployment.read_events("delivery-loaded")[0]
    assert (event["period_column"], event["period_columns"]) == (None, ["day", "store"])


async def test_shrink_check_names_composite_period(loader_harness):
    await loader_harness.apply_feed(
        mode="replace_period",
        period=["day", "store"],
        columns=DAILY_SALES,
        metadata=STORE_FROM_FILENAME,
    )
    full, short = ("day,sales\n" + "2027-01-07,1\n" * row_count for row_count in (60, 1))

    deliveries = await loader_harness.load_batch(
        {"store1.csv": full}, {"store2.csv": short}, {"store1.csv": short}
    )

    assert get_outcome_codes(deliveries) == ["loaded", "loaded", "table_shrink"]
    assert "period 2027-01-07, 1 from 60 rows to 1" in deliveries[2].reason


async def test_file_level_periods_with_swapped_values_are_distinct(loader_harness):
    regex = r"(?P<store>\d)-(?P<week>\d)"
    metadata = {
        name: {"from": "filename", "regex": regex, "group": name} for name in ("store", "week")
    }
    await loader_harness.apply_feed(
        mode="replace_period", period=["store", "week"], metadata=metadata
    )

    await loader_harness.load_message({"1-2.csv": build_csv("a,1"), "2-1.csv": build_csv("a,1")})
    await loader_harness.load_message({"1-2.csv": build_csv("b,1"), "2-1.csv": build_csv("c,1")})

    assert loader_harness.fetch_rows("store, week, sku") == [("1", "2", "b"), ("2", "1", "c")]


async def test_single_period_event_is_unchanged(loader_harness, deployment):
    await loader_harness.apply_feed(mode="replace_period", period=["sku"])

    await loader_harness.load_message(build_csv("a,1"))

    [event] = deployment.read_events("delivery-loaded")
    assert event["period_column"] == "sku" and "period_columns" not in event


@pytest.mark.parametrize("mode", [{"mode": "replace"}, {"mode": "upsert", "key": "sku"}], ids=str)
async def test_date_from_cell_decides_order(loader_harness, mode):
    await loader_harness.apply_feed(**mode, metadata=DATE_FROM_CELL)

    deliveries = await loader_harness.load_batch(
        build_dated_report(7, "a,7"), build_dated_report(6, "a,6")
    )
    deliveries.append(await loader_harness.load_message(build_dated_report(5, "a,5")))

    assert get_outcome_codes(deliveries) == ["loaded", "superseded", "superseded"]
    assert loader_harness.fetch_rows() == [("a", 7)]


async def test_date_from_cell_can_be_period(loader_harness):
    await loader_harness.apply_feed(
        mode="replace_period", period="report_date", metadata=DATE_FROM_CELL
    )

    await loader_harness.load_batch(
        build_dated_report(7, "a,1"), build_dated_report(6, "b,2"), build_dated_report(7, "c,3")
    )

    assert loader_harness.fetch_rows() == [("b", 2), ("c", 3)]


async def test_date_from_cell_tells_appended_files_apart(loader_harness):
    await loader_harness.apply_feed(metadata=DATE_FROM_CELL)

    deliveries = await loader_harness.load_batch(
        build_dated_report(6, "a,1"),
        build_dated_report(7, "a,1"),
        build_dated_report(7, "a,1"),
        build_dated_report(7, "b,2"),
        build_csv("c,3"),
    )

    expected = ["loaded", "loaded", "repeated_file", "same_report_date", "bad_metadata"]
    assert get_outcome_codes(deliveries) == expected


async def test_reload_orders_by_newly_defined_cell(loader_harness):
    await loader_harness.apply_feed(mode="replace")
    await loader_harness.load_batch(build_dated_report(7, "a,7"), build_dated_report(6, "a,6"))
    assert loader_harness.fetch_rows() == [("a", 6)]
    await loader_harness.apply_feed(mode="replace", metadata=DATE_FROM_CELL)

    await reload(loader_harness.ctx, feed="orders")
    delayed = await loader_harness.load_message(build_dated_report(5, "a,5"))

    assert delayed.status == "superseded"
    assert loader_harness.fetch_rows("price, report_date") == [(7, date(2026, 1, 7))]


async def test_archive_member_names_give_metadata(loader_harness):
    region = {"from": "member", "regex": r"sales-(\w+)"}
    await loader_harness.apply_feed(metadata={"path": "member", "region": region})
    members = {"sales-north.csv": build_csv("a,1"), "sales-south.csv": build_csv("a,1")}

    await loader_harness.load_message({"sales.zip": build_zip(members)})

    assert loader_harness.fetch_rows("path, region") == [
        ("sales-north.csv", "north"),
        ("sales-south.csv", "south"),
    ]
