"""`mailtable.read_file`."""

import gc
import logging
import signal
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
from sqlalchemy import insert

import mailtable
from mailtable_core.operations.definitions.apply import apply_file
from mailtable_core.state.tables.loader import learned_columns
from mailtable_tables.previews import data_frame
from mailtable_tables.sandbox.pool import Sandbox
from tests.support.harnesses.deployment import COLUMNS, build_feed_spec

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def read_text(tmp_path, monkeypatch):
    """Return a function that reads text as a file, without a child process."""

    async def run_job(self, function_name, *arguments):
        for result in getattr(data_frame, function_name)(*arguments):
            yield result

    async def skip_start(self):
        pass

    monkeypatch.setattr(Sandbox, "run", run_job)
    monkeypatch.setattr(Sandbox, "start_worker", skip_start)

    def write_and_read(text, feed=None, name="orders.csv"):
        (tmp_path / name).write_text(text)
        return mailtable.read_file(tmp_path / name, feed)

    return write_and_read


def get_process_state():
    return (
        [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGCHLD)],
        (gc.isenabled(), gc.get_threshold()),
        (list(logging.root.handlers), logging.root.level, logging.root.manager.disable),
    )


async def test_reads_under_a_running_event_loop_and_changes_no_process_state():
    state, freeze_count = get_process_state(), gc.get_freeze_count()

    rows = mailtable.read_file(
        str(EXAMPLES / "samples/store-sales/week-10.xlsx"), "store-sales", definitions=EXAMPLES
    )

    assert rows.height == 6
    assert rows.row(2) == (
        *("Dairy", "Whole milk", 223, Decimal("245.3"), Decimal("178.4"), Decimal("66.9")),
        *("Leeds", date(2026, 3, 8)),
    )
    assert get_process_state() == state
    assert gc.get_freeze_count() <= freeze_count  # It falls when a frozen object is freed.


def test_infers_types_and_keeps_decimals_exact(read_text):
    rows = read_text(
        "Zip,Price,Day,At,Ok\n01067,0.105,2026-03-01,2026-03-01T09:00+01:00,true\n10115,-12.5,,,false\n"
    )

    assert rows.schema == {
        "zip": pl.String,
        "price": pl.Decimal(38, 3),
        "day": pl.Date,
        "at": pl.Datetime("us", "UTC"),
        "ok": pl.Boolean,
    }
    assert rows.rows() == [
        ("01067", Decimal("0.105"), date(2026, 3, 1), datetime(2026, 3, 1, 8, tzinfo=UTC), True),
        ("10115", Decimal("-12.5"), None, None, False),
    ]


def test_decimal_that_polars_cannot_hold_stays_text(read_text):
    number = "1" * 30 + "." + "2" * 9

    assert read_text(f"sku,price\nA,{number}\n", {"columns": COLUMNS})["price"][0] == number


def test_file_without_rows_has_the_columns(read_text):
    rows = read_text("sku,price\n", {"columns": COLUMNS})

    assert (rows.height, rows.schema) == (0, {"sku": pl.String, "price": pl.Decimal(38, 0)})


def test_read_options_apply_without_columns(read_text):
    assert read_text("day\n03/04/2026\n", {"date_order": "day_first"}).item() == date(2026, 4, 3)


def test_only_metadata_that_the_file_determines_is_returned(read_text):
    metadata = {"week": {"from": "filename", "regex": r"(\d+)"}, "origin": "sender"}
    feed = {"columns": COLUMNS, "metadata": metadata}

    assert read_text("sku,price\nA,1\n", feed, "week-7.csv").rows() == [("A", 1, "7")]
    with pytest.raises(mailtable.InvalidFileError, match="Column week"):
        read_text("sku,price\nA,1\n", feed)


def test_bad_rows_raise_or_warn(read_text):
    text, feed = "sku,price\nA,1\nB,x\n", {"columns": COLUMNS}

    with pytest.raises(mailtable.InvalidFileError) as caught:
        read_text(text, feed)
    with pytest.warns(UserWarning, match="Skipped 1 bad row of orders.csv. Row 3, column price"):
        rows = read_text(text, feed | {"on_bad_rows": "skip", "max_bad_share": 0.5})

    assert (caught.value.code, caught.value.row, caught.value.column) == ("bad_value", 3, "price")
    assert rows.height == 1


@pytest.mark.parametrize(
    ("feed", "text"),
    [("orders", "no feed named orders"), ({"shet": 1}, "feed.shet: .* did you mean sheet")],
)
def test_invalid_feed_is_named(read_text, monkeypatch, tmp_path, feed, text):
    monkeypatch.setenv("MAILTABLE_HOME", str(tmp_path / "home"))

    with pytest.raises(mailtable.PermanentError, match=text):
        read_text("sku\nA\n", feed)


async def test_stored_feed_includes_its_learned_columns(read_text, ctx, deployment, monkeypatch):
    feeds = {"orders": build_feed_spec(on_new_column="add")}
    await apply_file(ctx, deployment.write_definitions(feeds))
    row = {"feed": "orders", "name": "promo", "source": "Promo", "learned_at": ctx.now()}
    await ctx.state.execute(insert(learned_columns).values(row))
    monkeypatch.setenv("MAILTABLE_HOME", str(ctx.settings.home))

    assert read_text("sku,price,Promo\nA,1,X\n", "orders").rows() == [("A", 1, "X")]
    assert read_text("sku,price\nA,1\n", "orders").rows() == [("A", 1, None)]


def test_optional_column_is_not_reported_as_missing_from_another_report(read_text):
    columns = [*COLUMNS, {"name": "promo", "optional": True}]

    with pytest.raises(mailtable.InvalidFileError, match=r"Missing columns: sku, price\."):
        read_text("city,size\nLeeds,1\n", {"columns": columns})
