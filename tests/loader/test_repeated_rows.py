"""An appending feed holds a file that would double rows."""

import subprocess
import sys
from datetime import timedelta

import pytest

from mailtable_core.operations.repair.delivery_actions import release_delivery, retry_deliveries
from tests.support.factories.files import build_workbook
from tests.support.harnesses.deployment import COLUMNS
from tests.support.harnesses.loader import START_TIME, build_csv, get_outcome_codes, on_each_dialect


def build_file(start, stop, *extra_rows):
    return build_csv(*(f"s{number},{number}.50" for number in range(start, stop)), *extra_rows)


@on_each_dialect
async def test_corrected_file_is_held_and_can_replace_earlier(loader_harness):
    await loader_harness.apply_feed()
    await loader_harness.load_message(build_file(100, 110))
    await loader_harness.load_message(build_file(0, 9, "x,1"))

    corrected = await loader_harness.load_message(build_file(0, 9, "x,2"))
    assert corrected.reason_code == "repeated_rows"
    assert "90%" in corrected.reason
    assert "mode: upsert" in corrected.reason

    await release_delivery(loader_harness.ctx, corrected.id, replace_earlier=True)
    assert len(loader_harness.fetch_rows()) == 20
    assert dict(loader_harness.fetch_rows())["x"] == 2


async def test_resaved_workbook_is_held_and_can_be_released(loader_harness):
    await loader_harness.apply_feed()
    await loader_harness.load_message(build_file(0, 2))

    resaved = await loader_harness.load_message(
        {"o.xlsx": build_workbook(A=[("price", "sku"), (1.5, "s1"), (0.5, "s0")])}
    )

    assert resaved.reason_code == "repeated_rows"
    await release_delivery(loader_harness.ctx, resaved.id)
    assert loader_harness.fetch_skus() == ["s0", "s0", "s1", "s1"]


@pytest.mark.parametrize("batched", [False, True])
async def test_rolling_window_never_doubles_row(loader_harness, batched):
    await loader_harness.apply_feed()
    files = [build_file(day, day + 7) for day in range(8)]

    deliveries = (
        await loader_harness.load_batch(*files)
        if batched
        else [await loader_harness.load_message(f) for f in files]
    )

    assert get_outcome_codes(deliveries) == ["loaded", *["repeated_rows"] * 6, "loaded"]
    assert len(set(loader_harness.fetch_skus())) == len(loader_harness.fetch_skus()) == 14


async def test_summary_of_several_deliveries_is_held_and_minor_overlap_loads(loader_harness):
    await loader_harness.apply_feed()
    await loader_harness.load_batch(*(build_file(start, start + 4) for start in (0, 4, 8)))

    deliveries = await loader_harness.load_batch(build_file(0, 12), build_file(50, 56, "s1,1.50"))

    assert get_outcome_codes(deliveries) == ["repeated_rows", "loaded"]


async def test_large_files_are_compared_by_their_samples(loader_harness):
    await loader_harness.apply_feed()
    await loader_harness.load_message(build_file(0, 20_000))

    minor = await loader_harness.load_message(build_file(13_000, 33_000))
    major = await loader_harness.load_message(build_file(-7_000, 13_000))
    excerpt = await loader_harness.load_message(build_file(25_000, 25_500))

    assert get_outcome_codes([minor, major, excerpt]) == [
        "loaded",
        "repeated_rows",
        "repeated_rows",
    ]


@pytest.mark.parametrize(
    ("faulty_file", "feed_changes"),
    [
        (build_csv("a,1", "b,2", "c,oops"), {"on_bad_rows": "skip", "max_bad_share": 0.5}),
        (
            build_csv("a,1,x", "b,2,x", "c,3,x", header="sku,price,note"),
            {"columns": [*COLUMNS, {"name": "note"}]},
        ),
        (build_csv("a", "b", "c", header="sku"), {"on_missing_column": "null"}),
    ],
    ids=["bad value", "new column", "missing column"],
)
@pytest.mark.parametrize("batched", [False, True])
async def test_retry_after_correction_has_loaded_is_held(
    loader_harness, faulty_file, feed_changes, batched
):
    await loader_harness.apply_feed()
    files = [faulty_file, build_csv("a,1", "b,2", "c,3")]
    deliveries = (
        await loader_harness.load_batch(*files)
        if batched
        else [await loader_harness.load_message(f) for f in files]
    )
    assert [delivery.status for delivery in deliveries] == ["held", "loaded"]
    await loader_harness.apply_feed(**feed_changes)

    assert get_outcome_codes(await retry_deliveries(loader_harness.ctx, all_held=True)) == [
        "repeated_rows"
    ]
    assert loader_harness.fetch_skus() == ["a", "b", "c"]


async def test_metadata_can_distinguish_equal_rows(loader_harness):
    store = {"from": "filename", "regex": r"store(\d+)"}
    await loader_harness.apply_feed(
        metadata={"store": store, "file": "filename", "day": "received_at"}
    )
    await loader_harness.load_message({"store1.csv": build_file(0, 5)})

    same_day = START_TIME + timedelta(days=1, hours=1)
    other_store = await loader_harness.load_message(
        {"store2.csv": build_file(0, 6)}, received_at=same_day
    )
    renamed = await loader_harness.load_message(
        {"store1-v2.csv": build_file(0, 6)}, received_at=same_day
    )
    next_day = await loader_harness.load_message({"store1.csv": build_file(0, 7)})

    assert get_outcome_codes([other_store, renamed, next_day]) == [
        "loaded",
        "repeated_rows",
        "loaded",
    ]


async def test_load_repeats_disables_check(loader_harness):
    await loader_harness.apply_feed(load_repeats=True)

    assert (
        get_outcome_codes(await loader_harness.load_batch(build_file(0, 5), build_file(0, 6)))
        == ["loaded"] * 2
    )


def test_row_hash_is_same_in_every_process():
    program = "import polars as pl; print(pl.select(pl.struct(a=pl.lit('x'), b=1.5).hash()).item())"

    hashes = {subprocess.check_output([sys.executable, "-c", program]) for _ in range(2)}

    assert len(hashes) == 1


async def test_filename_column_distinguishes_files_of_one_mail(loader_harness):
    await loader_harness.apply_feed(metadata={"file": "filename"})

    files = {"north.csv": build_file(0, 5), "south.csv": build_file(0, 6)}

    assert get_outcome_codes(await loader_harness.load_message(files)) == ["loaded"] * 2
