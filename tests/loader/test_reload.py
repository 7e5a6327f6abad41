"""Reloading a feed after its definition was corrected."""

import sqlite3
from contextlib import closing
from datetime import timedelta
from decimal import Decimal

import pytest
from sqlalchemy import select, update

from mailtable_core.errors import PermanentError, TransientError
from mailtable_core.operations.definitions.apply import apply_file
from mailtable_core.operations.deliveries import list_deliveries
from mailtable_core.operations.destinations import run_audit
from mailtable_core.operations.repair.delivery_actions import (
    dismiss_delivery,
    release_delivery,
    retry_deliveries,
    undo_delivery,
)
from mailtable_core.operations.repair.reloads import reload
from mailtable_core.state.tables.collector import messages
from mailtable_core.state.tables.loader import reloads, table_incidents
from mailtable_core.state.tables.shared import leases
from mailtable_loader.reloading import runner, selection
from mailtable_loader.reloading.shadow_table import ShadowTable
from mailtable_loader.reloading.transaction import ReloadTransaction
from tests.support.factories.mail import build_mail
from tests.support.harnesses.deployment import build_feed_spec
from tests.support.harnesses.loader import (
    START_TIME,
    build_csv,
    get_outcome_codes,
    on_each_dialect,
    on_mysql,
)

UPSERT = {"mode": "upsert", "key": "sku"}
MODES = [{}, UPSERT, {"mode": "replace"}, {"mode": "replace_period", "period": "sku"}]
TEXT_PRICE = [{"name": "sku"}, {"name": "price"}]
RENAMED_PRICE = [{"name": "sku"}, {"name": "cost", "source": "price", "type": "decimal"}]

in_every_mode = pytest.mark.parametrize("mode", MODES, ids=lambda mode: mode.get("mode", "append"))


async def list_outcomes(loader_harness):
    await loader_harness.loader.run_once()
    return get_outcome_codes(reversed(await list_deliveries(loader_harness.ctx, feed="orders")))


async def prune_original(loader_harness, delivery):
    statement = update(messages).where(messages.c.id == delivery.message_id)
    await loader_harness.ctx.state.execute(statement.values(original=None))


async def assert_audit_is_clean(loader_harness):
    assert (await run_audit(loader_harness.ctx)).findings == []


@in_every_mode
async def test_reload_applies_corrected_definition_in_order(
    loader_harness, deployment, mode, monkeypatch
):
    monkeypatch.setattr(selection, "PAGE_MESSAGE_COUNT", 2)
    await loader_harness.apply_feed(**mode, decimal_mark=".")
    await loader_harness.load_batch(
        build_csv("a,1.000"), build_csv("b,2.000"), build_csv("a,3.000"), build_csv('c,"4,5"')
    )
    rows_before = loader_harness.fetch_rows()
    await loader_harness.apply_feed(**mode, decimal_mark=",")

    preview = await reload(loader_harness.ctx, feed="orders", dry_run=True)
    assert (loader_harness.fetch_rows(), await list_outcomes(loader_harness)) == (
        rows_before,
        [*["loaded"] * 3, "bad_value"],
    )
    result = await reload(loader_harness.ctx, feed="orders")

    expected = [("a", 3000), ("b", 2000), ("c", Decimal("4.5"))]
    expected = {None: [("a", 1000), *expected], "replace": expected[2:]}.get(
        mode.get("mode"), expected
    )
    assert loader_harness.fetch_rows() == expected
    assert result == preview
    assert (result.status_counts, result.removed_row_count) == ({"loaded": 4}, len(rows_before))
    event_ids = [event["id"] for event in deployment.read_events("delivery-loaded")]
    assert len(set(event_ids)) == len(event_ids) > 4
    await assert_audit_is_clean(loader_harness)


@on_each_dialect
@pytest.mark.parametrize("mode", [{}, UPSERT], ids=["append", "upsert"])
async def test_type_change_holds_new_files_until_reload(loader_harness, warehouse, mode):
    await loader_harness.apply_feed(**mode, columns=TEXT_PRICE)
    await loader_harness.load_message(build_csv("a,1.5"))
    warehouse.query("CREATE VIEW skus AS SELECT sku FROM orders")
    await loader_harness.apply_feed(**mode)

    held = await loader_harness.load_message(build_csv("b,2"))
    preview = await reload(loader_harness.ctx, feed="orders", dry_run=True)
    assert loader_harness.fetch_rows() == [("a", "1.5")]
    await reload(loader_harness.ctx, feed="orders")
    await loader_harness.load_message(build_csv("c,3"))

    assert held.reason_code == "reload_required"
    assert "`mailtable reload --feed orders`" in held.reason
    assert preview.schema_changes == ["change column price to decimal"]
    assert loader_harness.fetch_rows() == [("a", Decimal("1.5")), ("b", 2), ("c", 3)]
    assert warehouse.fetch_rows("skus") == [("a",), ("b",), ("c",)]
    assert loader_harness.deployment.read_events("table-changed") == []
    await assert_audit_is_clean(loader_harness)


@on_each_dialect
async def test_empty_table_adapts_without_reload(loader_harness):
    await loader_harness.apply_feed(columns=[{"name": "sku"}, {"name": "price", "type": "date"}])
    held = await loader_harness.load_message(build_csv("a,1"))
    await loader_harness.apply_feed(**UPSERT)

    assert get_outcome_codes(await retry_deliveries(loader_harness.ctx, [held.id])) == ["loaded"]
    assert loader_harness.fetch_rows() == [("a", 1)]


@on_each_dialect
@pytest.mark.parametrize("is_split", [False, True])
async def test_renamed_column_ends_with_all_data_and_no_orphan(loader_harness, warehouse, is_split):
    await loader_harness.apply_feed()
    await loader_harness.load_message(build_csv("a,1"))
    await loader_harness.apply_feed(columns=RENAMED_PRICE)
    if is_split:
        await loader_harness.load_message(build_csv("b,2"))

    await reload(loader_harness.ctx, feed="orders")

    assert loader_harness.fetch_rows("sku, cost") == [("a", 1), ("b", 2)][: 1 + is_split]
    assert len(warehouse.query("SELECT * FROM orders")[0]) == 3


@on_each_dialect
async def test_key_and_mode_changes_rebuild_primary_key(loader_harness):
    await loader_harness.apply_feed(**UPSERT)
    await loader_harness.load_batch(build_csv("a,1"), build_csv("a,2", "b,2"))
    history = [("a", 1), ("a", 2), ("a", 3), ("b", 2)]

    await loader_harness.apply_feed(mode="upsert", key=["sku", "price"])
    assert (await loader_harness.load_message(build_csv("a,3"))).reason_code == "reload_required"
    await reload(loader_harness.ctx, feed="orders")
    assert loader_harness.fetch_rows() == history

    await loader_harness.apply_feed(load_repeats=True)
    await reload(loader_harness.ctx, feed="orders")
    await loader_harness.load_message(build_csv("a,1"))
    assert loader_harness.fetch_rows() == [("a", 1), *history]

    await loader_harness.apply_feed(**UPSERT)
    assert (await loader_harness.load_message(build_csv("b,9"))).reason_code == "reload_required"
    await reload(loader_harness.ctx, feed="orders")
    assert loader_harness.fetch_rows() == [("a", 1), ("b", 9)]
    await assert_audit_is_clean(loader_harness)


@on_each_dialect
@in_every_mode
async def test_undo_restores_earlier_rows_and_named_reload_reverts_it(
    loader_harness, deployment, mode
):
    await loader_harness.apply_feed(**mode)
    await loader_harness.load_message(build_csv("a,1", "b,1"))
    rows_without = loader_harness.fetch_rows()
    wrong = await loader_harness.load_message(build_csv("b,2", "c,2"))
    rows_with = loader_harness.fetch_rows()

    await undo_delivery(loader_harness.ctx, wrong.id)
    assert loader_harness.fetch_rows() == rows_without
    await reload(loader_harness.ctx, feed="orders")
    assert (loader_harness.fetch_rows(), await list_outcomes(loader_harness)) == (
        rows_without,
        ["loaded", "withdrawn"],
    )
    await reload(loader_harness.ctx, [wrong.id])
    assert loader_harness.fetch_rows() == rows_with
    await undo_delivery(loader_harness.ctx, wrong.id)

    assert loader_harness.fetch_rows() == rows_without
    assert len({event["id"] for event in deployment.read_events("delivery-withdrawn")}) == 2
    await assert_audit_is_clean(loader_harness)


async def test_replaced_file_stays_out_of_reload_and_returns_with_undo(loader_harness):
    report_date = {"from": "filename", "regex": r"(\d{4}-\d\d-\d\d)", "type": "date"}
    await loader_harness.apply_feed(metadata={"day": report_date})
    _, correction = await loader_harness.load_batch(
        *({"2026-03-01.csv": build_csv(row)} for row in ("a,1", "a,2"))
    )
    await release_delivery(loader_harness.ctx, correction.id, replace_earlier=True)

    await reload(loader_harness.ctx, feed="orders")
    assert loader_harness.fetch_rows() == [("a", 2)]
    await undo_delivery(loader_harness.ctx, correction.id)

    assert (loader_harness.fetch_rows(), await list_outcomes(loader_harness)) == (
        [("a", 1)],
        ["loaded", "withdrawn"],
    )


async def test_reload_refills_dropped_table_and_clears_its_incident(loader_harness, warehouse):
    await loader_harness.apply_feed(mode="replace")
    await loader_harness.load_batch(build_csv("a,1"), build_csv("b,2"))
    warehouse.query("DROP TABLE orders")
    await run_audit(loader_harness.ctx)
    assert await loader_harness.ctx.state.fetch_rows(table_incidents.select())

    await reload(loader_harness.ctx, feed="orders")

    assert loader_harness.fetch_rows() == [("b", 2)]
    assert await loader_harness.ctx.state.fetch_rows(table_incidents.select()) == []
    await assert_audit_is_clean(loader_harness)


async def test_undo_loads_file_that_undone_one_superseded(loader_harness):
    await loader_harness.apply_feed(mode="replace")
    await loader_harness.load_message(build_csv("a,1"), day=1)
    wrong = await loader_harness.load_message(build_csv("c,3"), day=3)
    await loader_harness.load_message(build_csv("b,2"), day=2)

    await undo_delivery(loader_harness.ctx, wrong.id)

    assert loader_harness.fetch_rows() == [("b", 2)]


@pytest.mark.parametrize("mode", MODES[1:], ids=lambda mode: mode["mode"])
async def test_undo_refuses_if_overwritten_original_was_pruned(loader_harness, mode):
    await loader_harness.apply_feed(**mode)
    first, wrong = await loader_harness.load_batch(build_csv("a,1"), build_csv("a,2"))
    await prune_original(loader_harness, first)

    with pytest.raises(PermanentError, match=f"{first.id[:8]}.* no longer stored"):
        await undo_delivery(loader_harness.ctx, wrong.id)
    assert loader_harness.fetch_rows() == [("a", 2)]
    await undo_delivery(loader_harness.ctx, wrong.id, allow_data_loss=True)
    assert loader_harness.fetch_rows() == []


@in_every_mode
async def test_reload_needs_only_originals_that_have_rows(loader_harness, mode):
    await loader_harness.apply_feed(**mode)
    first, second = await loader_harness.load_batch(build_csv("a,1"), build_csv("a,2"))
    rows = loader_harness.fetch_rows()
    await prune_original(loader_harness, first)

    if mode:
        await reload(loader_harness.ctx, feed="orders")
    else:
        await reload(loader_harness.ctx, feed="orders", since=START_TIME + timedelta(days=2))
    await prune_original(loader_harness, second)
    with pytest.raises(PermanentError, match=f"{second.id[:8]}.* no longer stored"):
        await reload(loader_harness.ctx, feed="orders")

    assert (loader_harness.fetch_rows(), await list_outcomes(loader_harness)) == (
        rows,
        ["loaded"] * 2,
    )
    await assert_audit_is_clean(loader_harness)


@on_each_dialect
async def test_reload_refuses_to_lose_file_that_no_longer_loads(
    loader_harness, deployment, warehouse
):
    await loader_harness.apply_feed(columns=TEXT_PRICE)
    await loader_harness.load_batch(build_csv("a,1"), build_csv("b,many"))
    await loader_harness.apply_feed()

    with pytest.raises(PermanentError, match="was loaded, and would now be held"):
        await reload(loader_harness.ctx, feed="orders")
    assert loader_harness.fetch_rows() == [("a", "1"), ("b", "many")]
    result = await reload(loader_harness.ctx, feed="orders", allow_data_loss=True)

    assert (result.lost_count, loader_harness.fetch_rows()) == (1, [("a", 1)])
    assert await list_outcomes(loader_harness) == ["loaded", "bad_value"]
    assert len(deployment.read_events("delivery-withdrawn")) == 1


@on_each_dialect
async def test_reload_keeps_rows_and_columns_of_others(loader_harness, warehouse):
    await loader_harness.apply_feed(**UPSERT, columns=TEXT_PRICE)
    await loader_harness.load_message(build_csv("a,1"))
    warehouse.query("ALTER TABLE orders ADD COLUMN note text")
    warehouse.query("UPDATE orders SET note = 'checked'")
    warehouse.query("INSERT INTO orders (sku, price) VALUES ('manual', '7')")
    await loader_harness.apply_feed(**UPSERT)

    with pytest.raises(PermanentError, match="values in rows that this reload does not cover"):
        await reload(loader_harness.ctx, feed="orders")
    warehouse.query("UPDATE orders SET price = NULL WHERE sku = 'manual'")
    await reload(loader_harness.ctx, feed="orders")
    await loader_harness.apply_feed()
    with pytest.raises(PermanentError, match=r"Column note .* is not defined by the feed"):
        await reload(loader_harness.ctx, feed="orders")

    assert loader_harness.fetch_rows("sku, price, note") == [
        ("a", 1, "checked"),
        ("manual", None, None),
    ]


async def test_type_change_in_shared_table_reloads_every_feed(loader_harness):
    for name in ("orders", "returns"):
        await loader_harness.apply_feed(name, columns=TEXT_PRICE)
        await loader_harness.load_message(build_csv(f"{name},1"), to=name)
    await reload(loader_harness.ctx, feed="orders")
    assert loader_harness.fetch_rows() == [("orders", "1"), ("returns", "1")]
    for name in ("orders", "returns"):
        await loader_harness.apply_feed(name)

    await reload(loader_harness.ctx, feed="orders")

    assert loader_harness.fetch_rows() == [("orders", 1), ("returns", 1)]


async def test_undo_restores_row_of_another_upsert_feed(loader_harness):
    for name in ("orders", "returns"):
        await loader_harness.apply_feed(name, **UPSERT)
    await loader_harness.load_message(build_csv("a,1"), to="returns")
    wrong = await loader_harness.load_message(build_csv("a,2"))

    await undo_delivery(loader_harness.ctx, wrong.id)

    assert loader_harness.fetch_rows() == [("a", 1)]


async def test_reload_names_view_that_blocks_type_change(loader_harness, warehouse):
    await loader_harness.apply_feed(columns=TEXT_PRICE)
    await loader_harness.load_message(build_csv("a,1"))
    warehouse.query("CREATE VIEW prices AS SELECT price FROM orders")
    await loader_harness.apply_feed()

    with pytest.raises(PermanentError, match="view prices"):
        await reload(loader_harness.ctx, feed="orders", dry_run=True)


@on_each_dialect
async def test_reload_moves_loaded_files_and_leaves_old_table(loader_harness, warehouse):
    await loader_harness.apply_feed(table="wrong")
    await loader_harness.load_message(build_csv("a,1"))
    await loader_harness.apply_feed()

    await reload(loader_harness.ctx, feed="orders", dry_run=True)
    with pytest.raises(Exception, match="exist"):
        warehouse.query("SELECT * FROM orders")
    result = await reload(loader_harness.ctx, feed="orders")

    assert loader_harness.fetch_rows() == loader_harness.fetch_rows(table="wrong") == [("a", 1)]
    assert "wrong, which feed orders wrote before, keeps its rows" in result.warnings[0]
    assert [delivery.table_name for delivery in await list_deliveries(loader_harness.ctx)] == [
        "orders"
    ]


async def test_files_that_loaded_nothing_follow_corrected_table(loader_harness, warehouse):
    warehouse.query("CREATE TABLE unrelated (id integer)")
    await loader_harness.apply_feed(table="unrelated")
    await loader_harness.load_message(build_csv("a,1"))
    await loader_harness.apply_feed(schema="missing")
    _, unwanted = await loader_harness.load_batch(build_csv("b,1"), build_csv("c,1"))
    assert await list_outcomes(loader_harness) == ["waiting"] * 3

    await dismiss_delivery(loader_harness.ctx, unwanted.id)
    await loader_harness.apply_feed()

    assert await list_outcomes(loader_harness) == ["loaded", "loaded", "withdrawn"]
    assert loader_harness.fetch_skus() == ["a", "b"]


@pytest.mark.parametrize(
    ("warehouse", "failing"),
    [("postgres", (runner, "record_replayed_batch")), ("mariadb", (ShadowTable, "finish_swap"))],
    indirect=["warehouse"],
)
async def test_reload_that_fails_after_its_commit_is_resumed(loader_harness, failing, monkeypatch):
    await loader_harness.apply_feed(columns=TEXT_PRICE)
    await loader_harness.load_batch(build_csv("a,1"), build_csv("b,2"))
    await loader_harness.apply_feed()
    call_count = 0

    async def fail_after_first_call(self):
        nonlocal call_count
        if (call_count := call_count + 1) > 1:
            raise TransientError("Lost.")

    def raise_outage(*args):
        raise TransientError("Lost.")

    with monkeypatch.context() as patch:
        patch.setattr(*failing, raise_outage if failing[0] is runner else fail_after_first_call)
        with pytest.raises(TransientError, match="is committing"):
            await reload(loader_harness.ctx, feed="orders")
        await loader_harness.loader.wait_until_idle()
    loader_harness.loader._scheduler._backoffs.clear()
    await loader_harness.load_message(build_csv("c,3"))

    assert loader_harness.fetch_rows() == [("a", 1), ("b", 2), ("c", 3)]
    await assert_audit_is_clean(loader_harness)


@pytest.mark.parametrize("warehouse", ["postgres"], indirect=True)
async def test_reload_that_lost_its_lease_leaves_job_to_new_holder(loader_harness, monkeypatch):
    ctx = loader_harness.ctx
    monkeypatch.setattr(ctx.state, "is_shared", True)
    await loader_harness.apply_feed(columns=TEXT_PRICE)
    await loader_harness.load_message(build_csv("a,1"))
    await loader_harness.apply_feed()
    finish_replay = ReloadTransaction._finish_replay

    async def lose_lease_and_job(*arguments):
        await finish_replay(*arguments)
        assert await ctx.state.execute(update(leases).values(holder="other replica")) == 1
        await ctx.state.execute(update(reloads).values(status="failed", error="Taken over."))

    monkeypatch.setattr(ReloadTransaction, "_finish_replay", lose_lease_and_job)
    with pytest.raises(TransientError, match="Taken over"):
        await reload(ctx, feed="orders")
    await loader_harness.loader.wait_until_idle()

    assert await ctx.state.fetch_rows(select(reloads.c.status)) == [("failed",)]
    assert loader_harness.fetch_rows() == [("a", "1")]
    assert loader_harness.loader._scheduler.failures == {}


@on_mysql
async def test_mysql_swap_keeps_indexes_and_refuses_to_lose_trigger(loader_harness, warehouse):
    await loader_harness.apply_feed(columns=TEXT_PRICE)
    await loader_harness.load_message(build_csv("a,1"))
    warehouse.query("CREATE INDEX by_sku ON orders (sku(10))")
    warehouse.query("CREATE TRIGGER noop BEFORE INSERT ON orders FOR EACH ROW SET @n = 1")
    await loader_harness.apply_feed()

    with pytest.raises(PermanentError, match="trigger noop"):
        await reload(loader_harness.ctx, feed="orders")
    warehouse.query("DROP TRIGGER noop")
    await reload(loader_harness.ctx, feed="orders")

    assert [index[2] for index in warehouse.query("SHOW INDEX FROM orders")] == ["by_sku"]
    assert len(warehouse.query("SHOW TABLES")) == 3


def test_reload_command_rebuilds_sqlite_table(deployment, tmp_path):
    path = tmp_path / "warehouse.db"

    def run_query(sql):
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            return connection.execute(sql).fetchall()

    def apply_feed(**changes):
        definitions = deployment.write_definitions({"orders": build_feed_spec(**changes)})
        definitions.write_text(
            definitions.read_text().replace(deployment.warehouse.url, f"sqlite:///{path}")
        )
        deployment.run("apply", str(definitions))

    for rows in (["a,1", "b,1"], ["a,2"]):
        deployment.account.deliver(build_mail({"o.csv": build_csv(*rows)}))
    apply_feed(columns=TEXT_PRICE)
    deployment.run("run", "--once")
    run_query("CREATE INDEX by_price ON orders (price)")
    run_query("CREATE VIEW prices AS SELECT sku, price FROM orders")
    apply_feed(**UPSERT, columns=[{"name": "sku"}, {"name": "price", "type": "integer"}])

    unconfirmed = deployment.run("reload", "--feed", "orders", code=1)
    assert "change column price to integer" in unconfirmed.stdout
    assert len(run_query("SELECT * FROM prices")) == 3
    assert deployment.run_json("reload", "--feed", "orders", "--yes")["status_counts"] == {
        "loaded": 2
    }
    assert sorted(run_query("SELECT * FROM prices")) == [("a", 2), ("b", 1)]
    deployment.run("undo", deployment.run_json("deliveries")[0]["id"])

    assert sorted(run_query("SELECT * FROM prices")) == [("a", 1), ("b", 1)]
    assert run_query("SELECT 1 FROM sqlite_master WHERE name = 'by_price'") == [(1,)]


@pytest.mark.parametrize("mode", MODES[1:], ids=lambda mode: mode["mode"])
async def test_undo_restores_rows_loaded_under_former_feed_name(loader_harness, deployment, mode):
    await loader_harness.apply_feed("former", **mode)
    for price in (1, 2):
        await loader_harness.load_message(build_csv(f"a,{price}"), to="former")
    definitions = deployment.write_definitions({"orders": build_feed_spec(**mode)})
    await apply_file(loader_harness.ctx, definitions, prune=True)
    delivery = await loader_harness.load_message(build_csv("a,3"))

    await undo_delivery(loader_harness.ctx, delivery.id)

    assert loader_harness.fetch_rows() == [("a", 2)]


async def test_reload_names_files_that_feed_no_longer_selects(loader_harness):
    await loader_harness.apply_feed()
    files = {"orders.csv": build_csv("a,1"), "returns.csv": build_csv("b,1")}
    orders, returns = await loader_harness.load_message(files)
    await loader_harness.apply_feed(filename={"glob": "orders*"})

    preview = await reload(loader_harness.ctx, feed="orders", dry_run=True)

    [warning] = preview.warnings
    assert returns.id[:8] in warning
    assert orders.id[:8] not in warning
