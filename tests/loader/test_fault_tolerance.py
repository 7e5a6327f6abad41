"""Outages, parser crashes and concurrent loaders delay loads, but hold and duplicate nothing."""

import asyncio
import signal
import socket
from base64 import b64encode
from contextlib import closing

import pytest

from mailtable_collector.parsing.message import parse_message
from mailtable_core.operations.definitions.crud import put_definition
from mailtable_core.operations.deliveries import get_delivery, list_deliveries, list_outages
from mailtable_core.operations.destinations import check_destination
from mailtable_core.operations.repair.delivery_actions import release_delivery
from mailtable_core.state.leases import LeaseManager
from mailtable_loader.destinations.dialect import TableName
from mailtable_loader.destinations.mysql import connection as mysql
from mailtable_loader.service import LoaderService
from mailtable_loader.writing.table_registry import TableRegistry
from mailtable_tables.errors import InvalidFileError
from tests.support.factories.mail import build_multipart, build_part
from tests.support.harnesses.deployment import build_feed_spec
from tests.support.harnesses.loader import build_csv, get_outcome_codes, on_every_server, on_mysql


async def retry_waiting_tables(loader_harness):
    await loader_harness.loader._scheduler.scan_waiting_tables(ignore_backoff=True)
    return await loader_harness.loader.run_once()


async def test_unresponsive_destination_does_not_delay_others(loader_harness):
    await loader_harness.apply_feed()
    with closing(socket.create_server(("127.0.0.1", 0))) as unresponsive_server:
        url = f"postgresql://u:hidden@127.0.0.1:{unresponsive_server.getsockname()[1]}/d"
        await put_definition(loader_harness.ctx, "destinations", "dead", {"url": url})
        message = await loader_harness.store_message(build_csv("a,1"))
        for index in range(6):
            await put_definition(
                loader_harness.ctx,
                "feeds",
                f"f{index}",
                build_feed_spec(destination="dead", table=f"t{index}"),
            )
            await loader_harness.loader.on_feeds_matched(
                loader_harness.build_match_events(message, to=f"f{index}")
            )

        await loader_harness.loader.on_feeds_matched(loader_harness.build_match_events(message))
        while not await list_deliveries(loader_harness.ctx, status="loaded"):
            await asyncio.sleep(0.02)
        assert await list_outages(loader_harness.ctx) == []  # No connection has timed out yet.
    error_messages = await loader_harness.loader.run_once()

    assert (
        len(error_messages) == len(await list_deliveries(loader_harness.ctx, status="waiting")) == 6
    )
    check = await check_destination(loader_harness.ctx, "dead")
    assert not check.ok
    assert "hidden" not in f"{error_messages} {check}"


async def test_outage_omits_cell_values_and_clears_after_success(loader_harness, warehouse, caplog):
    # The server's error for an unknown prepared statement contains the cell value.
    warehouse.query(
        "CREATE FUNCTION run(name text) RETURNS bool LANGUAGE plpgsql "
        "AS $$ BEGIN EXECUTE 'EXECUTE ' || name; END $$"
    )
    warehouse.query("CREATE TABLE orders (sku text CHECK (run(sku)), price numeric)")
    await loader_harness.apply_feed()

    waiting = await loader_harness.load_message(build_csv("private,1"))

    cause = (await get_delivery(loader_harness.ctx, waiting.id)).waiting_for
    assert (waiting.status, "26000" in cause) == ("waiting", True)
    assert "private" not in cause + caplog.text
    warehouse.query("ALTER TABLE orders DROP CONSTRAINT orders_sku_check")
    assert await retry_waiting_tables(loader_harness) == []
    assert await list_outages(loader_harness.ctx) == []


@on_every_server
async def test_unclassified_row_error_holds_only_its_file(loader_harness, warehouse):
    # A subquery that gives two rows, for one sku.
    two_row_subquery = "(SELECT 1 FROM (SELECT 1 UNION ALL SELECT 2) two WHERE NEW.sku = 'odd')"
    trigger = "CREATE TRIGGER odd BEFORE INSERT ON orders FOR EACH ROW"
    warehouse.query("CREATE TABLE orders (sku text, price decimal(9, 2), n int)")
    if warehouse.url.startswith("mysql"):
        warehouse.query(f"{trigger} SET NEW.n = {two_row_subquery}")
    else:
        body = f"BEGIN NEW.n = {two_row_subquery}; RETURN NEW; END"
        warehouse.query(f"CREATE FUNCTION odd() RETURNS trigger LANGUAGE plpgsql AS $$ {body} $$")
        warehouse.query(f"{trigger} EXECUTE FUNCTION odd()")
    await loader_harness.apply_feed()

    deliveries = await loader_harness.load_batch(
        build_csv("a,1"), build_csv("odd,1"), build_csv("b,1")
    )

    assert get_outcome_codes(deliveries) == ["loaded", "refused_by_database", "loaded"]
    assert loader_harness.fetch_skus() == ["a", "b"]


async def test_closed_pooled_connection_is_replaced(loader_harness, warehouse):
    await loader_harness.apply_feed()
    await loader_harness.load_message(build_csv("a,1"))
    warehouse.query(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
        "WHERE application_name = 'mailtable' AND datname = current_database()"
    )
    assert (await loader_harness.load_message(build_csv("b,1"))).status == "loaded"


@pytest.mark.parametrize(
    ("should_crash", "expected"),
    [
        (lambda calls, inputs: calls <= 2 and inputs, ["loaded"] * 2),
        (
            lambda calls, inputs: any(b"poison" in parse_input.content for parse_input in inputs),
            ["loaded", "parser_crashed"],
        ),
        (lambda calls, inputs: True, ["waiting"] * 2),
    ],
    ids=["killed", "by one file", "always"],
)
async def test_parser_crash_holds_only_causing_file(
    loader_harness, monkeypatch, should_crash, expected
):
    sandbox = loader_harness.loader._sandbox
    calls, run = [], sandbox.run

    async def run_with_crash(function, job, inputs):
        calls.append(inputs)
        async for result in run(function, job, inputs):
            yield result  # Rows sent before the crash must not be written twice.
            if should_crash(len(calls), inputs):
                raise InvalidFileError("parser_crashed", "The parser crashed.")

    monkeypatch.setattr(sandbox, "run", run_with_crash)
    await loader_harness.apply_feed()

    deliveries = await loader_harness.load_batch(build_csv("a,1"), {"poison.csv": build_csv("b,1")})

    assert get_outcome_codes(deliveries) == expected
    assert len(loader_harness.fetch_skus()) == expected.count("loaded")


@pytest.mark.parametrize("parser", ["child"], indirect=True)
@pytest.mark.parametrize(
    "signal_number", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stalled"]
)
async def test_killed_or_stalled_parser_process_is_replaced(
    loader_harness, monkeypatch, signal_number
):
    await loader_harness.apply_feed()
    await loader_harness.load_message(build_csv("a,1"))
    sandbox = loader_harness.loader._sandbox
    [child], spawn, original_timeout_seconds = (
        sandbox._idle_workers,
        sandbox._spawn_worker,
        sandbox._timeout_seconds,
    )

    def spawn_with_original_timeout():
        sandbox._timeout_seconds = original_timeout_seconds
        return spawn()

    monkeypatch.setattr(sandbox, "_spawn_worker", spawn_with_original_timeout)
    if signal_number == signal.SIGSTOP:
        sandbox._timeout_seconds = 0.1

    def send_signal(job):
        return child._executor.submit(child.process.send_signal, signal_number)

    monkeypatch.setattr(child, "send", send_signal)

    assert (
        get_outcome_codes(await loader_harness.load_batch(build_csv("b,1"), build_csv("c,1")))
        == ["loaded"] * 2
    )
    assert (loader_harness.fetch_skus(), child.process.returncode) == (
        ["a", "b", "c"],
        -signal.SIGKILL,
    )


@on_every_server
async def test_concurrent_loaders_create_ledger_and_load_files_once(loader_harness, monkeypatch):
    async def acquire_always(self, name):
        return True

    monkeypatch.setattr(LeaseManager, "acquire", acquire_always)
    names = ["orders", "t1", "t2"]
    for name in names:
        await loader_harness.apply_feed(name, table=name)
    for index in range(5):
        await loader_harness.store_message(build_csv(f"s{index},1"))
    events = [event for name in names for event in loader_harness.build_match_events(to=name)]
    loaders = [LoaderService(loader_harness.ctx) for _ in range(3)]

    await loaders[0].on_feeds_matched(events)
    error_messages = await asyncio.gather(*(loader.run_once() for loader in loaders))
    await asyncio.gather(*(loader.close() for loader in loaders))

    assert error_messages == [[], [], []]
    assert [len(loader_harness.fetch_rows(table=name)) for name in names] == [5, 5, 5]
    assert len(loader_harness.deployment.read_events("delivery-loaded")) == 15


@on_mysql
async def test_stalled_loader_loses_table_lock(loader_harness, warehouse, monkeypatch):
    await loader_harness.apply_feed()
    await loader_harness.load_message(build_csv("a,1"))
    monkeypatch.setattr(
        mysql, "_SESSION_SETUP", mysql._SESSION_SETUP.replace("timeout = 30", "timeout = 1")
    )
    frozen = await mysql.MysqlConnection.connect(warehouse.url, loader_harness.ctx.settings)
    await frozen.execute("BEGIN")
    assert await TableRegistry(frozen, TableName(warehouse.name, "orders")).get_registration(
        lock=True
    )

    assert (await loader_harness.load_message(build_csv("b,1"))).status == "loaded"
    await frozen.close()


async def test_damaged_attachment_holds_other_attachments_until_released(loader_harness):
    def build_attachment(name, body):
        disposition = f"Content-Disposition: attachment; filename={name}"
        return build_part("text/csv", body, disposition, "Content-Transfer-Encoding: base64")

    original = b"From: reports@acme.example\r\n" + build_multipart(
        build_attachment("damaged.csv", b64encode(build_csv("a,1").encode())[:-3]),
        build_attachment("good.csv", b64encode(build_csv("b,1").encode())),
    )
    await loader_harness.apply_feed()
    inbox = (await loader_harness.ctx.get_catalog()).inboxes["reports"]
    collected = parse_message(original, inbox, loader_harness.ctx.settings)
    await loader_harness.ctx.originals.put({"damaged.eml": original})
    message = await loader_harness.store_message(
        {}, original="damaged.eml", problem=collected.problem
    )
    loader_harness.attachments_by_message_id[message] = collected.attachments

    [held] = await loader_harness.route_messages(message)

    assert (held.filename, held.reason_code) == ("good.csv", "message_problem")
    assert "Attachment 1 cannot be read" in held.reason
    await release_delivery(loader_harness.ctx, held.id)
    assert loader_harness.fetch_skus() == ["b"]
