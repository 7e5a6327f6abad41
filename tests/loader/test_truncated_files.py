"""A file that was cut short is held by default."""

from mailtable_core.operations.repair.delivery_actions import (
    release_delivery,
    retry_deliveries,
    undo_delivery,
)
from tests.support.harnesses.deployment import COLUMNS
from tests.support.harnesses.loader import build_csv, get_outcome_codes, on_each_dialect


def build_file(row_count, prefix="s"):
    return build_csv(*(f"{prefix}{number},1" for number in range(row_count)))


def build_daily_file(**row_counts):
    rows = [f"s{n},1,{day}" for day, row_count in row_counts.items() for n in range(row_count)]
    return build_csv(*rows, header="sku,price,day")


@on_each_dialect
async def test_file_that_halves_replaced_table_is_held(loader_harness):
    await loader_harness.apply_feed(mode="replace", metadata={"supplier": {"constant": "acme"}})
    await loader_harness.load_message(build_file(1000))

    deliveries = await loader_harness.load_batch(build_file(3), build_file(500), build_file(249))
    assert get_outcome_codes(deliveries) == ["table_shrink", "loaded", "table_shrink"]
    assert "from 1,000 rows to 3" in deliveries[0].reason
    assert len(loader_harness.fetch_rows()) == 500

    await release_delivery(loader_harness.ctx, deliveries[2].id)
    assert len(loader_harness.fetch_rows()) == 249


async def test_small_table_and_max_shrink_allow_drop(loader_harness):
    await loader_harness.apply_feed(mode="replace")
    assert (
        get_outcome_codes(await loader_harness.load_batch(build_file(49), build_file(1)))
        == ["loaded"] * 2
    )

    await loader_harness.apply_feed(mode="replace", max_shrink="100%")
    assert (
        get_outcome_codes(await loader_harness.load_batch(build_file(500), build_file(1)))
        == ["loaded"] * 2
    )


@on_each_dialect
async def test_file_that_halves_one_of_its_periods_is_held(loader_harness):
    await loader_harness.apply_feed(
        mode="replace_period",
        period="day",
        columns=[*COLUMNS, {"name": "day"}],
        metadata={"supplier": {"constant": "acme"}},
    )
    await loader_harness.load_message(build_daily_file(mon=200, tue=60))

    truncated = await loader_harness.load_message(build_daily_file(mon=200, tue=5))
    new_period = await loader_harness.load_message(build_daily_file(wed=1))

    assert get_outcome_codes([truncated, new_period]) == ["table_shrink", "loaded"]
    assert "period tue from 60 rows to 5" in truncated.reason
    assert len(loader_harness.fetch_rows()) == 261


async def test_truncated_period_holds_all_files_of_its_mail(loader_harness):
    store = {"from": "filename", "regex": r"(\w+)\.csv"}
    await loader_harness.apply_feed(
        mode="replace_period", period="store", metadata={"store": store}
    )
    await loader_harness.load_message({"north.csv": build_file(60), "south.csv": build_file(60)})

    deliveries = await loader_harness.load_message(
        {"north.csv": build_file(70), "south.csv": build_file(2)}
    )

    assert get_outcome_codes(deliveries) == ["held_together", "table_shrink"]
    assert len(loader_harness.fetch_rows()) == 120
    await release_delivery(loader_harness.ctx, deliveries[1].id)
    assert len(loader_harness.fetch_rows()) == 72


async def test_missing_final_terminator_is_held_only_if_earlier_files_had_one(loader_harness):
    await loader_harness.apply_feed()
    await loader_harness.apply_feed("unterminated", table="other")
    for sku in "ab":
        assert (
            await loader_harness.load_message(f"sku,price\n{sku},1", to="unterminated")
        ).status == "loaded"
    await loader_harness.load_message(build_csv("a,12345"))

    truncated = await loader_harness.load_message("sku,price\nb,12")
    assert truncated.reason_code == "no_final_terminator"

    await release_delivery(loader_harness.ctx, truncated.id)
    assert (await loader_harness.load_message("sku,price\nc,1")).status == "loaded"


async def test_truncated_file_stays_held_after_table_is_dropped(loader_harness, warehouse):
    await loader_harness.apply_feed(mode="replace")
    await loader_harness.load_batch(build_file(100), build_file(3))
    warehouse.query("DROP TABLE orders")

    retried = await retry_deliveries(loader_harness.ctx, all_held=True)

    assert get_outcome_codes(retried) == ["table_shrink"]


async def test_undone_file_is_no_baseline_for_the_file_that_it_superseded(loader_harness):
    await loader_harness.apply_feed(mode="replace")
    large = await loader_harness.load_message(build_file(200), day=2)
    await loader_harness.load_message(build_file(60), day=1)

    await undo_delivery(loader_harness.ctx, large.id)

    assert len(loader_harness.fetch_rows()) == 60
