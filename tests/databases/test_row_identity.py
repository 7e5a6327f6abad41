"""Tables without a key, on servers that require a primary key or publish every table."""

import pytest

from mailtable_core.operations.deliveries import get_delivery
from mailtable_core.operations.destinations import run_audit
from mailtable_core.operations.repair.delivery_actions import undo_delivery
from mailtable_core.operations.repair.reloads import reload
from mailtable_core.state.tables import metadata
from mailtable_loader.destinations.alteration import Alteration
from mailtable_loader.destinations.dialect import CreateTableSpec, TableName
from tests.support.harnesses.loader import build_csv

PUBLISH_ALL_TABLES = "CREATE PUBLICATION everything FOR ALL TABLES"
RENAMED_PRICE = [{"name": "sku"}, {"name": "cost", "source": "price", "type": "decimal"}]


@pytest.fixture
def enable_requirement(warehouse):
    """Return a function that enables a MySQL variable until the test ends, or a publication."""
    variables = []

    def enable_on_server(requirement):
        if requirement == PUBLISH_ALL_TABLES:
            warehouse.query(requirement)
        else:
            variables.append(requirement)
            warehouse.query(f"SET GLOBAL {requirement} = ON")

    yield enable_on_server
    for variable in variables:
        warehouse.query(f"SET GLOBAL {variable} = OFF")


@pytest.mark.parametrize(
    ("warehouse", "requirement"),
    [
        ("postgres", PUBLISH_ALL_TABLES),
        ("mysql", "sql_require_primary_key"),
    ],
    indirect=["warehouse"],
)
async def test_feed_loads_while_gaining_and_losing_key(
    loader_harness, enable_requirement, requirement
):
    ctx = loader_harness.ctx
    enable_requirement(requirement)
    await loader_harness.apply_feed(mode="replace_period", period="sku")
    await loader_harness.load_message(build_csv("a,1", "b,1"))
    await loader_harness.load_message(build_csv("a,2"))
    assert loader_harness.fetch_rows() == [("a", 2), ("b", 1)]
    assert len(loader_harness.fetch_rows("*")[0]) == 3  # The third is _delivery_id.

    await loader_harness.apply_feed(mode="upsert", key="sku")
    await reload(ctx, feed="orders")
    await loader_harness.load_message(build_csv("b,3"))
    assert loader_harness.fetch_rows() == [("a", 2), ("b", 3)]

    await loader_harness.apply_feed(columns=RENAMED_PRICE)
    await reload(ctx, feed="orders", dry_run=True)
    await reload(ctx, feed="orders")
    await undo_delivery(ctx, (await loader_harness.load_message(build_csv("c,4"))).id)
    assert loader_harness.fetch_rows("sku, cost") == [("a", 1), ("a", 2), ("b", 1), ("b", 3)]
    assert (await run_audit(ctx)).findings == []


@pytest.mark.parametrize(
    ("warehouse", "requirement"),
    [("mysql", "sql_generate_invisible_primary_key"), ("mariadb", "innodb_force_primary_key")],
    indirect=["warehouse"],
)
async def test_row_id_is_hidden_and_replaced_by_key(
    warehouse, enable_requirement, requirement, connect_destination
):
    enable_requirement(requirement)
    db, table = await connect_destination(warehouse.url), TableName(warehouse.name, "orders")
    for statement in db.build_create_statements(CreateTableSpec(table, {"sku": "text"})):
        await db.execute(statement)

    for key in ((), ("sku",), ()):
        await db.alter_table(table, Alteration(primary_key=key))
        table_schema = await db.describe_table(table)
        assert (list(table_schema.columns), table_schema.primary_key) == (["sku"], key)


async def test_earlier_table_gets_replica_identity(loader_harness, warehouse):
    await loader_harness.apply_feed(mode="replace")
    await loader_harness.load_message(build_csv("a,1"))
    warehouse.query("ALTER TABLE orders REPLICA IDENTITY DEFAULT")  # As release 0.1.0 created it.
    warehouse.query(PUBLISH_ALL_TABLES)

    await loader_harness.load_message(build_csv("b,1"))

    assert loader_harness.fetch_skus() == ["b"]


async def test_unmanaged_table_is_not_altered_and_error_names_fix(loader_harness, warehouse):
    warehouse.query("CREATE TABLE orders (sku text, price numeric)")
    warehouse.query(PUBLISH_ALL_TABLES)
    await loader_harness.apply_feed(mode="replace")

    delivery = await loader_harness.load_message(build_csv("a,1"))

    cause = (await get_delivery(loader_harness.ctx, delivery.id)).waiting_for
    assert "REPLICA IDENTITY FULL" in cause


@pytest.mark.parametrize("warehouse", ["mysql"], indirect=True)
async def test_error_for_earlier_keyless_table_has_working_fix(
    loader_harness, warehouse, enable_requirement
):
    await loader_harness.apply_feed()
    await loader_harness.load_message(build_csv("a,1"))
    enable_requirement("sql_require_primary_key")
    await loader_harness.loader._pool.close()  # A session keeps the value that it started with.
    await loader_harness.apply_feed(metadata={"mail": "subject"})
    delivery = await loader_harness.load_message(build_csv("b,1"))

    cause = (await get_delivery(loader_harness.ctx, delivery.id)).waiting_for
    warehouse.query(cause.partition("Run ")[2].removesuffix(".").replace("…", "orders"))

    await loader_harness.loader._scheduler.scan_waiting_tables(ignore_backoff=True)
    assert await loader_harness.loader.run_once() == []
    assert loader_harness.fetch_skus() == ["a", "b"]


def test_every_state_table_has_primary_key():
    assert [table.name for table in metadata.tables.values() if not table.primary_key] == []
