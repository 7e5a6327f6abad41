"""The newest data stays in the table, in whatever order mail arrives."""

from datetime import timedelta

import pytest
from sqlalchemy import update

from mailtable_core.operations.repair.delivery_actions import (
    release_delivery,
    retry_deliveries,
    undo_delivery,
)
from mailtable_core.state.tables.loader import deliveries
from tests.support.harnesses.loader import START_TIME, build_csv, get_outcome_codes, on_every_server

REPORT_DATE = {"day": {"from": "filename", "regex": r"(\d{8})", "type": "date"}}
in_overwriting_modes = pytest.mark.parametrize(
    "mode",
    [
        {"mode": "replace"},
        {"mode": "upsert", "key": "sku"},
        {"mode": "replace_period", "period": "sku"},
    ],
    ids=lambda mode: mode["mode"],
)


def build_report(day, price):
    return {f"stock-202601{day:02}.csv": build_csv(f"a,{price}")}


@in_overwriting_modes
async def test_value_can_return_to_earlier_one(loader_harness, mode):
    await loader_harness.apply_feed(**mode)

    statuses = get_outcome_codes(
        await loader_harness.load_batch(build_csv("a,10"), build_csv("a,0"), build_csv("a,10"))
    )

    assert statuses == ["loaded"] * 3
    assert loader_harness.fetch_rows() == [("a", 10)]


@in_overwriting_modes
async def test_report_date_takes_precedence_over_arrival(loader_harness, deployment, mode):
    await loader_harness.apply_feed(**mode, metadata=REPORT_DATE)

    _, delayed_in_batch = await loader_harness.load_batch(build_report(7, 7), build_report(6, 6))
    delayed = await loader_harness.load_message(build_report(5, 5))
    assert get_outcome_codes([delayed_in_batch, delayed]) == ["superseded"] * 2
    assert loader_harness.fetch_rows() == [("a", 7)]
    assert [
        (e["delivery_id"], e["status"]) for e in deployment.read_events("delivery-skipped")
    ] == [
        (delayed_in_batch.id, "superseded"),
        (delayed.id, "superseded"),
    ]

    await loader_harness.load_message(build_report(7, 77))
    assert loader_harness.fetch_rows() == [("a", 77)]
    await loader_harness.load_message(build_report(8, 8), day=0)
    assert loader_harness.fetch_rows() == [("a", 8)]


async def test_report_date_applies_to_files_loaded_before_feed_had_one(loader_harness):
    await loader_harness.apply_feed(mode="replace")
    await loader_harness.load_message(build_report(7, 7))
    await loader_harness.apply_feed(mode="replace", metadata=REPORT_DATE)

    assert (await loader_harness.load_message(build_report(6, 6))).status == "superseded"


async def test_mistyped_report_date_does_not_supersede_later_files(loader_harness):
    await loader_harness.apply_feed(mode="replace", metadata=REPORT_DATE)

    await loader_harness.load_message({"stock-20620107.csv": build_csv("a,7")})
    await loader_harness.load_message(build_report(8, 8))

    assert loader_harness.fetch_rows() == [("a", 8)]


@in_overwriting_modes
async def test_forward_is_ordered_by_forwarded_mail(loader_harness, mode):
    await loader_harness.apply_feed(**mode)
    await loader_harness.load_message(build_csv("a,100"))

    old = await loader_harness.load_message(
        build_csv("a,1"), original_sent_at=START_TIME - timedelta(days=300)
    )
    assert (old.status, loader_harness.fetch_rows()) == ("superseded", [("a", 100)])

    await loader_harness.load_message(
        build_csv("a,2"), original_sent_at=START_TIME + timedelta(days=2)
    )
    assert loader_harness.fetch_rows() == [("a", 2)]


@in_overwriting_modes
async def test_released_superseded_file_loads_until_newer_mail_arrives(loader_harness, mode):
    await loader_harness.apply_feed(**mode, metadata=REPORT_DATE)
    _, delayed = await loader_harness.load_batch(build_report(7, 7), build_report(5, 5))

    assert (await release_delivery(loader_harness.ctx, delayed.id)).status == "loaded"
    assert loader_harness.fetch_rows() == [("a", 5)]
    await loader_harness.load_message(build_report(8, 8))
    assert loader_harness.fetch_rows() == [("a", 8)]


@on_every_server
async def test_ledger_entry_from_future_is_corrected_from_state(loader_harness):
    await loader_harness.apply_feed(mode="replace")
    await loader_harness.load_message(
        build_csv("a,1"), received_at=loader_harness.ctx.now() + timedelta(days=365)
    )
    await loader_harness.ctx.state.execute(update(deliveries).values(received_at=START_TIME))
    await loader_harness.apply_feed(
        mode="replace", min_rows=1
    )  # An edit reopens the table, as a restart does.

    assert (await loader_harness.load_message(build_csv("a,2"))).status == "loaded"
    assert loader_harness.fetch_rows() == [("a", 2)]


async def test_file_behind_future_report_date_is_held(loader_harness):
    await loader_harness.apply_feed(mode="replace", metadata=REPORT_DATE)
    swapped = await loader_harness.load_message({"stock-20260603.csv": build_csv("a,6")})

    later = await loader_harness.load_message({"stock-20260307.csv": build_csv("a,7")})
    assert later.reason_code == "future_report_date"

    await undo_delivery(loader_harness.ctx, swapped.id)
    await retry_deliveries(loader_harness.ctx, [later.id])
    assert loader_harness.fetch_rows() == [("a", 7)]


async def test_later_report_date_replaces_released_file_despite_earlier_send_time(loader_harness):
    await loader_harness.apply_feed(mode="replace", metadata=REPORT_DATE)
    await loader_harness.load_message(build_report(6, 6), day=1)
    delayed = await loader_harness.load_message(build_report(5, 5), day=2)
    await loader_harness.load_message(build_report(7, 7), day=9)
    await release_delivery(loader_harness.ctx, delayed.id)

    await loader_harness.load_message(build_report(8, 8), day=5)

    assert loader_harness.fetch_rows() == [("a", 8)]


async def test_released_file_is_ordered_after_the_files_of_its_feeds_new_table(loader_harness):
    await loader_harness.apply_feed(mode="replace")
    await loader_harness.load_message(build_csv("a,2"), day=2)
    delayed = await loader_harness.load_message(build_csv("a,1"), day=1)
    await loader_harness.apply_feed(mode="replace", table="moved")
    await loader_harness.load_message(build_csv("a,3"), day=3)

    await release_delivery(loader_harness.ctx, delayed.id)

    assert loader_harness.fetch_rows(table="moved") == [("a", 1)]
