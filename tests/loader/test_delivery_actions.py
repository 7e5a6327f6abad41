"""Retry, release, dismiss, undo and audit never duplicate rows or restore withdrawn ones."""

import pytest
from sqlalchemy import delete, update

from mailtable_core.errors import ConflictError
from mailtable_core.operations.destinations import run_audit
from mailtable_core.operations.repair.delivery_actions import (
    dismiss_delivery,
    release_delivery,
    retry_deliveries,
    undo_delivery,
)
from mailtable_core.rpc.client import send_request
from mailtable_core.rpc.loader_requests import MatchedParts, SimulateLoadsRequest
from mailtable_core.state.tables.loader import deliveries
from tests.support.factories.mail import build_mail
from tests.support.harnesses.deployment import build_feed_spec
from tests.support.harnesses.loader import build_csv, get_outcome_codes, on_each_dialect

TABLE_NAMES = ("orders", "_mailtable_ledger", "_mailtable_tables")


def create_backup(warehouse):
    for table in TABLE_NAMES:
        warehouse.query(f"CREATE TABLE old{table} AS SELECT * FROM {table}")


def restore_backup(warehouse, tables=TABLE_NAMES):
    for table in tables:
        warehouse.query(f"DELETE FROM {table}")
        warehouse.query(f"INSERT INTO {table} SELECT * FROM old{table}")


async def list_findings(loader_harness, **options):
    return [
        (finding.code, finding.repaired)
        for finding in (await run_audit(loader_harness.ctx, **options)).findings
    ]


@on_each_dialect
async def test_withdrawn_file_stays_withdrawn_under_renamed_feed(loader_harness, deployment):
    await loader_harness.apply_feed()
    _, wrong, held = await loader_harness.load_batch(
        build_csv("a,1"), build_csv("b,1", "c,1"), build_csv("d,1,x", header="sku,price,z")
    )
    await undo_delivery(loader_harness.ctx, wrong.id)
    await dismiss_delivery(loader_harness.ctx, held.id)
    await loader_harness.apply_feed("renamed", on_new_column="ignore")

    await loader_harness.route_messages()
    renamed = await loader_harness.route_messages(to="renamed")

    assert get_outcome_codes(renamed) == ["same_mail", "withdrawn", "withdrawn"]
    assert [event["rows_removed"] for event in deployment.read_events("delivery-withdrawn")] == [
        2,
        0,
    ]
    for rejected_action in (
        retry_deliveries(loader_harness.ctx, [held.id]),
        release_delivery(loader_harness.ctx, renamed[0].id),
    ):
        with pytest.raises(ConflictError):
            await rejected_action
    await loader_harness.ctx.state.execute(delete(deliveries))
    assert (await loader_harness.route_messages(wrong.message_id, to="renamed"))[
        0
    ].status == "withdrawn"
    assert (await loader_harness.load_message(build_csv("b,1", "c,1"))).status == "duplicate"
    assert loader_harness.fetch_skus() == ["a"]


async def test_undo_after_mode_change_requires_reload(loader_harness):
    await loader_harness.apply_feed(mode="replace")
    loaded = await loader_harness.load_message(build_csv("a,1"))
    await loader_harness.apply_feed()
    with pytest.raises(ConflictError, match="mailtable reload --feed orders"):
        await undo_delivery(loader_harness.ctx, loaded.id)


@pytest.mark.parametrize("mode", [{}, {"mode": "replace"}, {"mode": "upsert", "key": "sku"}])
async def test_crash_before_state_commit_repeats_event_but_no_rows(
    loader_harness, deployment, mode
):
    await loader_harness.apply_feed(**mode)
    await loader_harness.load_batch(build_csv("a,1"), build_csv("a,2"))
    rows = loader_harness.fetch_rows()

    await loader_harness.ctx.state.execute(update(deliveries).values(status="waiting"))
    await loader_harness.loader.run_once()

    assert loader_harness.fetch_rows() == rows
    event_ids = [event["id"] for event in deployment.read_events("delivery-loaded")]
    assert (len(event_ids), event_ids[:2]) == (4, event_ids[2:])


async def test_simulated_load_reports_outcomes_without_writing(loader_harness, warehouse):
    async def simulate_load(message_id):
        match = MatchedParts("orders", message_id, parts=[0, 1])
        [files] = await send_request(loader_harness.ctx, SimulateLoadsRequest([match]))
        return [(file["reason_code"] or file["status"], file["rows"]) for file in files]

    await loader_harness.apply_feed(load_from="2026-03-03")
    early = await loader_harness.store_message(build_csv("old,1"))
    mixed = await loader_harness.store_message(
        {"1.csv": build_csv("a,1", "b,1"), "2.csv": build_csv("c,x")}
    )

    assert await simulate_load(early) == [("load_from", None)]
    assert await simulate_load(mixed) == [("loaded", 2), ("bad_value", None)]
    assert warehouse.query("SELECT * FROM pg_tables WHERE schemaname = 'public'") == []
    assert get_outcome_codes(await loader_harness.route_messages()) == ["loaded", "bad_value"]
    assert await simulate_load(await loader_harness.store_message(build_csv("a,1", "b,1"))) == [
        ("repeated_file", None)
    ]


@on_each_dialect
async def test_audit_repairs_restored_destination(loader_harness, warehouse):
    await loader_harness.apply_feed()
    _, wrong = await loader_harness.load_batch(build_csv("a,1"), build_csv("wrong,1"))
    create_backup(warehouse)
    await undo_delivery(loader_harness.ctx, wrong.id)
    await loader_harness.load_message(build_csv("b,1"))
    assert await list_findings(loader_harness) == []

    restore_backup(warehouse)

    assert await list_findings(loader_harness) == [
        ("rows_are_back", False),
        ("not_in_destination", False),
    ]
    assert loader_harness.fetch_skus() == ["a", "wrong"]
    assert await list_findings(loader_harness, repair=True) == [
        ("rows_are_back", True),
        ("not_in_destination", True),
    ]
    assert loader_harness.fetch_skus() == ["a", "b"]
    assert await list_findings(loader_harness) == []


@on_each_dialect
async def test_audit_refills_dropped_table(loader_harness, warehouse):
    await loader_harness.apply_feed(mode="upsert", key="sku")
    await loader_harness.load_batch(build_csv("a,1", "b,1"), build_csv("a,2"))
    warehouse.query("DROP TABLE orders")

    assert await list_findings(loader_harness, repair=True) == [("not_in_destination", True)] * 2
    assert loader_harness.fetch_rows() == [("a", 2), ("b", 1)]


async def test_audit_repair_skips_deleted_rows_and_possible_duplicates(loader_harness, warehouse):
    await loader_harness.apply_feed()
    first = await loader_harness.load_message(build_csv("a,1", "b,1"))
    create_backup(warehouse)
    await loader_harness.load_message(build_csv("c,1"))
    restore_backup(warehouse, ["_mailtable_ledger"])
    warehouse.query("DELETE FROM orders WHERE sku = 'a'")
    await loader_harness.ctx.originals.delete([f"{first.message_id}.eml"])

    findings = await list_findings(loader_harness, repair=True)

    assert findings == [
        ("original_missing", False),
        ("rows_differ", False),
        ("not_in_ledger", False),
    ]
    assert loader_harness.fetch_skus() == ["b", "c"]


def test_cli_repair_commands_work_without_running_services(deployment, warehouse):
    deployment.account.deliver(build_mail({"o.csv": build_csv("a,1")}))
    deployment.apply({"orders": build_feed_spec(min_rows=2)})
    deployment.run("run", "--once", code=1)
    short_id = deployment.run_json("deliveries", "--status", "held")[0]["id"][:8]

    assert "You can: retry, release, dismiss" in deployment.run("delivery", short_id).stdout
    assert "fewer than min_rows=2" in deployment.run("retry", "--all", code=1).stdout
    assert deployment.run_json("release", short_id)[0]["status"] == "loaded"
    assert "0 findings" in deployment.run("audit").stdout
    deployment.run("undo", short_id)
    assert warehouse.query("SELECT * FROM orders") == []


async def test_audit_repair_does_not_overwrite_rows_missing_from_ledger(loader_harness, warehouse):
    await loader_harness.apply_feed(mode="replace")
    await loader_harness.load_batch(build_csv("old,1"), build_csv("new,1"))
    warehouse.query("DELETE FROM _mailtable_ledger")

    assert await list_findings(loader_harness, repair=True) == [("not_in_ledger", False)] * 2
    assert loader_harness.fetch_skus() == ["new"]
