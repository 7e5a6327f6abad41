"""Changes to a destination table that mailtable did not make."""

import sqlite3
import subprocess
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest
from sqlalchemy import delete, select, update

from mailtable_core.operations.destinations import (
    acknowledge_table_changes,
    check_destination,
    run_audit,
)
from mailtable_core.operations.repair.delivery_actions import release_delivery, undo_delivery
from mailtable_core.operations.repair.reloads import reload
from mailtable_core.state.tables.loader import deliveries, table_baselines, table_incidents
from mailtable_loader.integrity import external_changes
from tests.support.factories.mail import build_mail
from tests.support.harnesses.deployment import Deployment, build_feed_spec
from tests.support.harnesses.loader import build_csv

ALL_TABLES = ("orders", "_mailtable_ledger", "_mailtable_tables")
MODES = {
    "append": {},
    "upsert": {"mode": "upsert", "key": "sku"},
    "replace": {"mode": "replace"},
    "replace_period": {"mode": "replace_period", "period": "sku"},
}

on_every_engine = pytest.mark.parametrize(
    "warehouse", ["sqlite", "postgres", "mariadb", "mysql"], indirect=True
)


@dataclass
class SqliteDatabase:
    path: Path

    @property
    def url(self):
        return f"sqlite:///{self.path}"

    def query(self, sql):
        with closing(sqlite3.connect(self.path, isolation_level=None)) as connection:
            return connection.execute(sql).fetchall()

    def fetch_rows(self, table, columns):
        return sorted(self.query(f"SELECT {columns} FROM {table}"))


@pytest.fixture
def warehouse(request, tmp_path):
    engine = getattr(request, "param", "sqlite")
    if engine == "sqlite":
        return SqliteDatabase(tmp_path / "warehouse.db")
    return request.getfixturevalue(engine).create_database()


def create_backup(warehouse):
    for table in ALL_TABLES:
        warehouse.query(f"DROP TABLE IF EXISTS old{table}")
        warehouse.query(f"CREATE TABLE old{table} AS SELECT * FROM {table}")


def restore_tables(warehouse, tables):
    for table in tables:
        warehouse.query(f"DELETE FROM {table}")
        warehouse.query(f"INSERT INTO {table} SELECT * FROM old{table}")


async def list_incident_codes(loader_harness):
    query = select(table_incidents.c.code).order_by(table_incidents.c.detected_at)
    return [row.code for row in await loader_harness.ctx.state.fetch_rows(query)]


async def list_finding_codes(loader_harness, **options):
    return [finding.code for finding in (await run_audit(loader_harness.ctx, **options)).findings]


@on_every_engine
async def test_next_load_records_each_change_once_until_acknowledged(
    loader_harness, deployment, warehouse
):
    changes = [
        ("table_emptied", lambda: warehouse.query("DELETE FROM orders")),
        ("rows_changed", lambda: restore_tables(warehouse, ["orders"])),
        ("table_restored", lambda: restore_tables(warehouse, ALL_TABLES)),
        ("column_dropped", lambda: warehouse.query("ALTER TABLE orders DROP COLUMN price")),
        ("table_dropped", lambda: warehouse.query("DROP TABLE orders")),
        ("table_dropped", lambda: warehouse.query("ALTER TABLE orders RENAME TO renamed")),
    ]
    await loader_harness.apply_feed()
    await loader_harness.load_message(build_csv("first,1"))
    create_backup(warehouse)
    await loader_harness.load_message(build_csv("second,1"))

    for index, (code, change_table) in enumerate(changes):
        change_table()
        assert (await loader_harness.load_message(build_csv(f"a{index},1"))).status == "loaded"
        assert await list_incident_codes(loader_harness) == [code]
        assert await acknowledge_table_changes(loader_harness.ctx, "orders") == 1
        await loader_harness.load_message(build_csv(f"b{index},1"))
        assert await list_incident_codes(loader_harness) == []

    assert [event["code"] for event in deployment.read_events("table-changed")] == [
        c for c, _ in changes
    ]


@on_every_engine
async def test_rebuild_undo_and_complete_restore_raise_no_incident(loader_harness, warehouse):
    rebuild_sql = {"sqlite": "VACUUM", "postgresql": "VACUUM FULL orders"}
    await loader_harness.apply_feed()
    await loader_harness.load_message(build_csv("a,1"))
    warehouse.query(rebuild_sql.get(warehouse.url.partition(":")[0], "OPTIMIZE TABLE orders"))
    await undo_delivery(
        loader_harness.ctx, (await loader_harness.load_message(build_csv("undone,1"))).id
    )
    await loader_harness.load_message(build_csv("b,1"))
    create_backup(warehouse)
    restore_tables(warehouse, ALL_TABLES)
    await loader_harness.load_message(build_csv("c,1"))

    assert await list_finding_codes(loader_harness) == []
    assert await list_incident_codes(loader_harness) == []
    assert loader_harness.fetch_skus() == ["a", "b", "c"]


@pytest.mark.parametrize("warehouse", ["postgres"], indirect=True)
@pytest.mark.parametrize("last_rows", [["b,1"], []])
async def test_dump_and_restore_raises_no_incident(loader_harness, warehouse, last_rows):
    await loader_harness.apply_feed(mode="replace", allow_empty=True)
    await loader_harness.load_message(build_csv("a,1"))
    assert (await loader_harness.load_message(build_csv(*last_rows))).status == "loaded"
    old_oid, tools = (
        warehouse.query("SELECT 'orders'::regclass::oid"),
        warehouse.server.bin_directory,
    )

    dump = subprocess.check_output([tools / "pg_dump", "--clean", warehouse.url])
    subprocess.run([tools / "psql", "-q", warehouse.url], input=dump, check=True)

    assert warehouse.query("SELECT 'orders'::regclass::oid") != old_oid
    assert (await loader_harness.load_message(build_csv("c,1"))).status == "loaded"
    assert await list_finding_codes(loader_harness) == []


@pytest.mark.parametrize("warehouse", ["postgres"], indirect=True)
async def test_audit_needs_no_right_to_temporary_tables(
    loader_harness, deployment, warehouse, monkeypatch
):
    user = f"user_{warehouse.name}"
    warehouse.query(f"CREATE ROLE {user} LOGIN")
    warehouse.query(f"GRANT CREATE ON SCHEMA public TO {user}")
    warehouse.query(f"REVOKE TEMPORARY ON DATABASE {warehouse.name} FROM PUBLIC")
    url = warehouse.url.replace("//postgres:", f"//{user}:")
    monkeypatch.setattr(deployment, "warehouse", SimpleNamespace(url=url))
    await loader_harness.apply_feed(mode="replace")
    assert (await loader_harness.load_message(build_csv("a,1"))).status == "loaded"

    assert await list_finding_codes(loader_harness) == []


@pytest.mark.parametrize("mode", ["upsert", "replace", "replace_period"])
async def test_write_that_state_lacks_after_crash_raises_no_incident(loader_harness, mode):
    await loader_harness.apply_feed(**MODES[mode])
    await loader_harness.load_message(build_csv("a,1"))
    last = await loader_harness.load_message(build_csv("a,2"))
    reset = update(deliveries).filter_by(id=last.id).values(status="waiting")
    assert await loader_harness.ctx.state.execute(reset) == 1

    await loader_harness.loader.run_once()

    assert await list_incident_codes(loader_harness) == []


@pytest.mark.parametrize("warehouse", ["postgres"], indirect=True)
async def test_large_table_is_scanned_only_after_its_storage_changed(
    loader_harness, warehouse, monkeypatch
):
    monkeypatch.setattr(external_changes, "MAX_SCANNED_ROWS", 2)
    await loader_harness.apply_feed()
    await loader_harness.load_message(build_csv("a,1", "b,1", "c,1"))
    create_backup(warehouse)
    await loader_harness.load_message(build_csv("d,1"))
    restore_tables(warehouse, ["orders"])
    await loader_harness.load_message(build_csv("e,1"))
    assert await list_incident_codes(loader_harness) == []

    warehouse.query("TRUNCATE orders")
    restore_tables(warehouse, ["orders"])
    await loader_harness.load_message(build_csv("f,1"))

    assert await list_incident_codes(loader_harness) == ["rows_changed"]


async def test_dropped_column_is_detected_without_baseline(loader_harness, warehouse):
    await loader_harness.apply_feed()
    await loader_harness.load_message(build_csv("a,1"))
    assert await loader_harness.ctx.state.execute(delete(table_baselines)) == 1
    warehouse.query("ALTER TABLE orders DROP COLUMN price")

    await check_destination(loader_harness.ctx, "warehouse")

    assert await list_incident_codes(loader_harness) == ["column_dropped"]
    assert await list_finding_codes(loader_harness, repair=True) == ["column_dropped"]
    assert await list_incident_codes(loader_harness) == ["column_dropped"]


async def test_audit_repair_clears_incident_of_dropped_table(loader_harness, warehouse):
    await loader_harness.apply_feed()
    await loader_harness.load_message(build_csv("a,1"))
    warehouse.query("DROP TABLE orders")
    await loader_harness.load_message(build_csv("b,1"))
    assert await list_incident_codes(loader_harness) == ["table_dropped"]

    assert await list_finding_codes(loader_harness, repair=True) == ["not_in_destination"]

    assert await list_incident_codes(loader_harness) == []
    assert loader_harness.fetch_skus() == ["a", "b"]


@on_every_engine
@pytest.mark.parametrize("mode", ["upsert", "replace", "replace_period"])
async def test_audit_finds_updated_deleted_and_truncated_rows(loader_harness, warehouse, mode):
    await loader_harness.apply_feed(**MODES[mode])
    await loader_harness.load_batch(build_csv("a,1", "b,1", "c,"), build_csv("a,2", "d,2"))
    await loader_harness.load_message(build_csv("a,3", "e,3"))
    create_backup(warehouse)
    assert await list_finding_codes(loader_harness) == []
    oldest_sku = loader_harness.fetch_skus()[1]

    for sql in (
        f"UPDATE orders SET price = 9 WHERE sku = '{oldest_sku}'",
        f"DELETE FROM orders WHERE sku = '{oldest_sku}'",
        "DELETE FROM orders",
    ):
        warehouse.query(sql)
        assert await list_finding_codes(loader_harness) in (["values_differ"], ["rows_differ"]), sql
        assert "rows_changed" in await list_incident_codes(loader_harness)
        restore_tables(warehouse, ["orders"])

    assert all(
        finding.repaired for finding in (await run_audit(loader_harness.ctx, repair=True)).findings
    )
    assert await list_incident_codes(loader_harness) == []


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "sql", ["DELETE FROM orders", "DROP TABLE orders", "ALTER TABLE orders DROP COLUMN price"]
)
async def test_reload_repairs_table_and_raises_no_incident(loader_harness, warehouse, mode, sql):
    await loader_harness.apply_feed(**MODES[mode])
    await loader_harness.load_batch(build_csv("a,1", "b,1"), build_csv("a,2", "c,2"))
    expected_rows = loader_harness.fetch_rows()
    warehouse.query(sql)
    await check_destination(loader_harness.ctx, "warehouse")
    assert len(await list_incident_codes(loader_harness)) == 1

    await reload(loader_harness.ctx, feed="orders")

    assert loader_harness.fetch_rows() == expected_rows
    await undo_delivery(
        loader_harness.ctx, (await loader_harness.load_message(build_csv("a,3", "d,3"))).id
    )
    assert await list_finding_codes(loader_harness) == []
    assert await list_incident_codes(loader_harness) == []


async def test_audit_does_not_mark_acknowledged_change_again(loader_harness, warehouse):
    await loader_harness.apply_feed()
    await loader_harness.load_message(build_csv("a,1"))
    warehouse.query("DELETE FROM orders")
    assert await list_finding_codes(loader_harness) == ["rows_differ"]
    assert await acknowledge_table_changes(loader_harness.ctx, "orders") == 1

    assert await list_finding_codes(loader_harness) == ["rows_differ"]
    assert await list_incident_codes(loader_harness) == []


@on_every_engine
async def test_replace_holds_until_released_if_another_state_loaded_last(loader_harness):
    await loader_harness.apply_feed(mode="replace")
    await loader_harness.load_message(build_csv("theirs,1"))
    assert await loader_harness.ctx.state.execute(delete(deliveries)) == 1

    held = await loader_harness.load_message(build_csv("ours,1"))

    assert (held.status, held.reason_code, loader_harness.fetch_skus()) == (
        "held",
        "shared_table",
        ["theirs"],
    )
    assert (await release_delivery(loader_harness.ctx, held.id)).status == "loaded"
    assert (await loader_harness.load_message(build_csv("next,1"))).status == "loaded"


async def test_installations_with_different_constants_share_table(loader_harness):
    await loader_harness.apply_feed(mode="replace", metadata={"region": {"constant": "eu"}})
    await loader_harness.load_message(build_csv("theirs,1"))
    assert await loader_harness.ctx.state.execute(delete(deliveries)) == 1
    await loader_harness.apply_feed(mode="replace", metadata={"region": {"constant": "us"}})

    await loader_harness.load_message(build_csv("ours,1"))

    assert loader_harness.fetch_skus() == ["ours", "theirs"]


@pytest.mark.parametrize("warehouse", ["postgres", "mariadb"], indirect=True)
async def test_destination_check_reports_missing_schema(loader_harness):
    await loader_harness.apply_feed(schema="absent")

    [table] = (await check_destination(loader_harness.ctx, "warehouse")).tables

    assert "schema 'absent' does not exist" in table.problem


def test_second_installation_does_not_erase_rows_of_first(deployment, dovecot, warehouse):
    other_directory = deployment.directory / "other"
    other_directory.mkdir()
    other_site = Deployment(other_directory, dovecot.create_account(), warehouse)
    for installation, sku, exit_code in ((deployment, "first", 0), (other_site, "second", 1)):
        installation.account.deliver(build_mail({"orders.csv": build_csv(f"{sku},1")}))
        installation.apply({"orders": build_feed_spec(mode="replace")})
        installation.run("run", "--once", code=exit_code)

    assert [row["reason_code"] for row in other_site.run_json("deliveries")] == ["shared_table"]
    assert warehouse.fetch_rows("orders", "sku") == [("first",)]


def test_doctor_reports_dropped_table_until_it_is_acknowledged(deployment, warehouse):
    deployment.account.deliver(build_mail({"orders.csv": build_csv("a,1")}))
    deployment.apply()
    deployment.run("run", "--once")
    warehouse.query("DROP TABLE orders")

    assert "was dropped or renamed" in deployment.run("doctor", code=1).stdout
    assert deployment.run_json("acknowledge", "orders") == {"count": 1}
    assert "was dropped or renamed" not in deployment.run("doctor").stdout
