"""Tables that mailtable did not create: values are stored unchanged, and writes need a grant."""

from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from mailtable_core.operations.definitions.crud import put_definition
from mailtable_core.operations.destinations import check_destination, generate_ddl
from mailtable_core.operations.repair.delivery_actions import retry_deliveries, undo_delivery
from tests.support.harnesses.deployment import build_feed_spec
from tests.support.harnesses.loader import build_csv, get_outcome_codes, on_every_server, on_mysql
from tests.support.servers.databases import Mariadb, Postgres

# The column's SQL type, the feed's type, a value that is stored unchanged, and one that is not.
COMMON_CASES = [
    ("varchar(3)", "text", "äöü", "abc "),
    ("smallint", "integer", "-32768", "32768"),
    ("decimal(5,2)", "decimal", "999.990", "1.005"),
    ("decimal(5,2)", "decimal", "-0.5", "1000"),
    ("time(0)", "time", "10:00:01", "10:00:01.5"),
    ("varchar(9) NOT NULL", "text", "x", ""),
]
POSTGRES_CASES = [
    ("char(3)", "text", "abc", "ab"),
    ("money2", "decimal", "1.25", "1.255"),
    ("timestamp(3)", "timestamp", "2026-01-01 10:00:00.123", "2026-01-01 10:00:00.1234"),
]
MYSQL_CASES = [
    ("char(3)", "text", "ab", "ab "),
    ("varchar(3) CHARACTER SET latin1", "text", "é€ü", "Ł"),
    ("text CHARACTER SET utf8mb3", "text", "日本", "🙂"),
    ("enum('a','b')", "text", "b", "2"),
    ("tinyint unsigned", "integer", "255", "-1"),
    ("datetime", "timestamp", "2026-01-01 10:00:00", "2026-01-01 10:00:00.5"),
]


@on_every_server
async def test_value_that_column_would_alter_holds_file(loader_harness, warehouse):
    if is_postgres := isinstance(warehouse.server, Postgres):
        warehouse.query("CREATE DOMAIN money2 AS numeric(9,2)")
    cases = COMMON_CASES + (POSTGRES_CASES if is_postgres else MYSQL_CASES)
    names = [f"c{index}" for index in range(len(cases))]
    columns = ", ".join(f"{name} {case[0]}" for name, case in zip(names, cases, strict=True))
    warehouse.query(f"CREATE TABLE orders (id serial, note varchar(5) DEFAULT 'kept', {columns})")
    await loader_harness.apply_feed(
        columns=[{"name": index, "type": case[1]} for index, case in zip(names, cases, strict=True)]
    )

    def build_file(invalid_index):
        cells = (
            f'"{case[3 if index == invalid_index else 2]}"' for index, case in enumerate(cases)
        )
        return build_csv(",".join(cells), header=",".join(names))

    *held, loaded = await loader_harness.load_batch(*map(build_file, range(len(cases) + 1)))

    assert [
        (delivery.reason_code, delivery.reason_row, delivery.reason_column) for delivery in held
    ] == [("bad_value", 2, name) for name in names]
    assert loaded.status == "loaded"
    assert loader_harness.fetch_rows("note, c0") == [("kept", "äöü")]


@on_every_server
async def test_incompatible_table_is_reported_and_not_altered(loader_harness, warehouse):
    warehouse.query("CREATE TABLE orders (price real, must int NOT NULL)")
    await loader_harness.apply_feed()

    reason = (await loader_harness.load_message(build_csv("a,1"))).reason
    check = await check_destination(loader_harness.ctx, "warehouse")

    for problem in ("no column sku", "cannot store decimal", "must is NOT NULL"):
        assert problem in reason
    assert (check.ok, check.tables[0].problem) == (False, reason)


@on_mysql
async def test_non_transactional_table_is_rejected(loader_harness, warehouse):
    warehouse.query("CREATE TABLE orders (sku text, price decimal(5,2)) ENGINE=MyISAM")
    await loader_harness.apply_feed()
    assert "MyISAM, not InnoDB" in (await loader_harness.load_message(build_csv("a,1"))).reason


@on_mysql
async def test_keys_stay_distinct_in_case_insensitive_table(loader_harness, warehouse):
    warehouse.query("CREATE TABLE orders (sku varchar(9), price decimal(5,2)) CHARSET latin1")
    await loader_harness.apply_feed(mode="upsert", key="sku")
    await loader_harness.load_batch(build_csv("a,1", "é,1"), build_csv("A,2", "e,2", "é,3"))
    await loader_harness.apply_feed(mode="replace_period", period="sku")
    await loader_harness.load_message(build_csv("A,4"))
    assert loader_harness.fetch_rows() == [("A", 4), ("a", 1), ("e", 2), ("é", 3)]


@on_every_server
async def test_constraint_violation_holds_only_its_file(loader_harness, warehouse, caplog):
    warehouse.query("CREATE TABLE orders (sku varchar(9) PRIMARY KEY, price decimal(5,2))")
    await loader_harness.apply_feed()

    deliveries = await loader_harness.load_batch(
        build_csv("private,1"), build_csv("b,1", "private,2"), build_csv("c,1")
    )

    assert get_outcome_codes(deliveries) == ["loaded", "refused_by_database", "loaded"]
    assert loader_harness.fetch_skus() == ["c", "private"]
    assert "private" not in caplog.text


@on_every_server
async def test_column_narrowed_between_loads_is_detected(loader_harness, warehouse):
    await loader_harness.apply_feed()
    await loader_harness.load_message(build_csv("a,1"))
    alter_clause = "ALTER price TYPE" if isinstance(warehouse.server, Postgres) else "MODIFY price"
    warehouse.query(f"ALTER TABLE orders {alter_clause} decimal(5,1)")
    assert (await loader_harness.load_message(build_csv("b,1.25"))).reason_code == "bad_value"


@on_every_server
async def test_table_name_variants_share_one_ledger(loader_harness, warehouse):
    schema = "public" if isinstance(warehouse.server, Postgres) else warehouse.name
    await loader_harness.apply_feed()
    await loader_harness.apply_feed("respelled", table="Orders", schema=schema)
    await loader_harness.load_message(build_csv("a,1"))

    assert get_outcome_codes(await loader_harness.route_messages(to="respelled")) == ["same_mail"]


async def test_console_feed_writes_only_managed_or_granted_tables(loader_harness, warehouse):
    warehouse.query("CREATE TABLE payroll (sku text, price numeric, _delivery_id uuid)")
    await loader_harness.apply_feed()
    await loader_harness.load_message(build_csv("a,1"))
    await put_definition(loader_harness.ctx, "feeds", "shared", build_feed_spec())
    await put_definition(loader_harness.ctx, "feeds", "ungranted", build_feed_spec(table="payroll"))

    managed = await loader_harness.load_message(build_csv("b,1"), to="shared")
    unmanaged = await loader_harness.load_message(build_csv("c,1"), to="ungranted")
    warehouse.query("DROP TABLE orders")
    warehouse.query("CREATE TABLE orders (sku text, price numeric)")
    recreated = await loader_harness.load_message(build_csv("d,1"), to="shared")

    assert get_outcome_codes([managed, unmanaged, recreated]) == [
        "loaded",
        *["table_not_granted"] * 2,
    ]
    assert loader_harness.fetch_rows(table="payroll") == loader_harness.fetch_rows() == []


async def test_retry_after_table_change_leaves_old_table_unchanged(loader_harness):
    await loader_harness.apply_feed()
    _, held = await loader_harness.load_batch(
        build_csv("a,1"), build_csv("b,1,x", header="sku,price,more")
    )

    await loader_harness.apply_feed(table="snapshot", mode="replace", on_new_column="ignore")

    assert get_outcome_codes(await retry_deliveries(loader_harness.ctx, [held.id])) == ["loaded"]
    assert (loader_harness.fetch_skus(), loader_harness.fetch_rows("sku", "snapshot")) == (
        ["a"],
        [("b",)],
    )


@on_every_server
@pytest.mark.parametrize("mode", [{}, {"mode": "upsert", "key": "sku"}])
async def test_missing_privilege_delays_load_until_generated_ddl_is_run(
    loader_harness, warehouse, mode
):
    user, url = f"u{warehouse.name}", urlsplit(warehouse.url)
    if isinstance(warehouse.server, Postgres):
        warehouse.query(f"CREATE ROLE {user} LOGIN")
        warehouse.query(f"REVOKE TEMPORARY ON DATABASE {warehouse.name} FROM PUBLIC")
        warehouse.query("REVOKE ALL ON SCHEMA public FROM PUBLIC")
        schema_option = {"schema": "public"}
    else:
        warehouse.query(f"CREATE USER {user}@'127.0.0.1'")
        user, schema_option = f"{user}@127.0.0.1", {}
    restricted_url = f"{url.scheme}://{user.partition('@')[0]}@127.0.0.1:{url.port}{url.path}"
    loader_harness.deployment.warehouse = SimpleNamespace(
        url=restricted_url, fetch_rows=warehouse.fetch_rows
    )
    await loader_harness.apply_feed(**mode, **schema_option)

    assert (
        get_outcome_codes(await loader_harness.load_batch(build_csv("a,1"), build_csv("b,1")))
        == ["waiting"] * 2
    )
    [error_message] = await loader_harness.loader.run_once()
    assert "denied" in error_message

    for statement in (await generate_ddl(loader_harness.ctx, user=user)).split(";\n")[:-1]:
        warehouse.query(statement)
    await loader_harness.loader._scheduler.scan_waiting_tables(ignore_backoff=True)

    assert await loader_harness.loader.run_once() == []
    assert loader_harness.fetch_skus() == ["a", "b"]
    if not mode:
        await undo_delivery(loader_harness.ctx, (await loader_harness.route_messages())[0].id)
        assert loader_harness.fetch_skus() == ["b"]


@on_every_server
async def test_upsert_matches_only_on_feed_key(loader_harness, warehouse):
    exact_collations = {Postgres: "", Mariadb: "COLLATE utf8mb4_nopad_bin"}
    collation = exact_collations.get(type(warehouse.server), "COLLATE utf8mb4_0900_bin")
    columns = f"sku varchar(9) {collation} PRIMARY KEY, price decimal(5,2) UNIQUE"
    warehouse.query(f"CREATE TABLE orders ({columns})")
    await loader_harness.apply_feed(mode="upsert", key="sku")

    deliveries = await loader_harness.load_batch(
        build_csv("a,1"), build_csv("b,1"), build_csv("a,2")
    )

    assert get_outcome_codes(deliveries) == ["loaded", "refused_by_database", "loaded"]
    assert loader_harness.fetch_rows() == [("a", 2)]


async def test_keys_stay_distinct_under_case_insensitive_postgres_collation(
    loader_harness, warehouse
):
    collation_options = "provider = icu, locale = 'und-u-ks-level2', deterministic = false"
    warehouse.query(f"CREATE COLLATION case_insensitive ({collation_options})")
    warehouse.query("CREATE TABLE orders (sku text COLLATE case_insensitive, price numeric)")
    await loader_harness.apply_feed(mode="upsert", key="sku")
    await loader_harness.load_batch(build_csv("a,1", "b,1"), build_csv("A,2", "b,2"))
    await loader_harness.apply_feed(mode="replace_period", period="sku")
    await loader_harness.load_message(build_csv("B,3"))
    assert loader_harness.fetch_rows() == [("A", 2), ("B", 3), ("a", 1), ("b", 2)]


async def test_pooled_connection_supports_different_delivery_id_types(loader_harness, warehouse):
    columns = "sku text, price numeric, pid int DEFAULT pg_backend_pid()"
    for table, id_type in {"orders": "uuid", "others": "char(36)"}.items():
        warehouse.query(f"CREATE TABLE {table} ({columns}, _delivery_id {id_type})")
        await loader_harness.apply_feed(table, table=table, mode="upsert", key="sku")
        await loader_harness.load_message(build_csv("a,2"), to=table)
    for table in ("orders", "others"):
        assert (
            await loader_harness.load_message(build_csv("a,1", "b,1"), to=table, day=0)
        ).rows == 1
    assert (
        len({*loader_harness.fetch_rows("pid"), *loader_harness.fetch_rows("pid", "others")}) == 1
    )


@on_mysql
async def test_column_count_over_engine_limit_holds_file(loader_harness, warehouse):
    filler_columns = ", ".join(f"c{index} tinyint" for index in range(1014))
    warehouse.query(f"CREATE TABLE orders (sku text, price decimal(5,2), {filler_columns})")
    await loader_harness.apply_feed(on_new_column="add")
    deliveries = await loader_harness.load_batch(
        build_csv("a,1,x,y", header="sku,price,more,most"), build_csv("b,1")
    )
    assert (get_outcome_codes(deliveries), loader_harness.fetch_skus()) == (
        ["new_column", "loaded"],
        ["b"],
    )

    await loader_harness.apply_feed(
        table="wide", metadata={f"m{index}": "sender" for index in range(1015)}
    )
    assert (
        "1,018 columns, and the limit is 1,017"
        in (await loader_harness.load_message(build_csv("c,1"))).reason
    )


@on_mysql
async def test_rejected_create_table_holds_file(loader_harness):
    names = [f"k{index}" for index in range(33)]
    columns = [{"name": name, "type": "integer"} for name in names]
    await loader_harness.apply_feed(columns=columns, mode="upsert", key=names)
    held = await loader_harness.load_message(build_csv(",".join("1" * 33), header=",".join(names)))
    assert "Too many key parts" in held.reason


async def test_generated_grants_include_serial_column_sequence(loader_harness, warehouse):
    user = f"{warehouse.name}_serial"
    warehouse.query(f"CREATE ROLE {user}")
    warehouse.query("CREATE TABLE orders (id serial, sku text, price numeric)")
    warehouse.query("CREATE TABLE others (id serial)")
    await loader_harness.apply_feed()
    for statement in (await generate_ddl(loader_harness.ctx, user=user)).split(";\n")[:-1]:
        warehouse.query(statement)
    privilege_query = (
        f"SELECT sequencename, has_sequence_privilege('{user}', sequencename, 'USAGE')"
    )
    assert dict(warehouse.query(f"{privilege_query} FROM pg_sequences")) == {
        "orders_id_seq": True,
        "others_id_seq": False,
    }
