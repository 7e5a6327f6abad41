"""An operation times out on lack of progress, and never on its duration."""

import asyncio
from types import SimpleNamespace

import pytest
from sqlalchemy import func, select

from mailtable_core import heartbeat
from mailtable_core.errors import TransientError
from mailtable_core.net import watchdog
from mailtable_loader.destinations.dialect import TableName
from tests.support.harnesses.loader import build_csv, on_mysql
from tests.support.servers.proxy import TcpProxy
from tests.support.wait import async_wait_until

pytestmark = pytest.mark.usefixtures("short_timeouts")

TABLE = TableName("", "lines")
CHUNK = (b"x" * 1023 + b"\n") * 256
SLEEP_SECONDS = 1  # Twice the progress timeout.


def build_sleep_query(url):
    return f"SELECT {'SLEEP' if url.startswith('mysql') else 'pg_sleep'}({SLEEP_SECONDS})"


async def copy_until_dropped(db):
    """Lock the table, and send more than the socket buffers hold after the marker."""
    async with db.transaction():
        await db.execute("LOCK TABLE lines IN EXCLUSIVE MODE")
        await db.load_rows(TABLE, ["line"], [CHUNK, b"marker\n", *[CHUNK] * 400])


@pytest.mark.parametrize("marker", [b"silent-sku", b"COMMIT"])
async def test_delivery_loads_once_after_silence(loader_harness, deployment, proxy, marker):
    deployment.warehouse = SimpleNamespace(
        url=proxy.url, fetch_rows=deployment.warehouse.fetch_rows
    )
    await loader_harness.apply_feed()
    await loader_harness.load_message(build_csv("a,1"))
    proxy.drop_connection_at(marker)

    delivery = await loader_harness.load_message(build_csv("silent-sku,1"))

    assert (delivery.status, proxy.get_dropped_count()) == ("loaded", 1)
    assert loader_harness.fetch_skus() == ["a", "silent-sku"]


@on_mysql
async def test_long_statement_succeeds_and_silent_one_fails(proxy, connect_destination):
    db = await connect_destination(proxy.url)
    with heartbeat.monitor_loop("load") as loop_heartbeat:
        initial_deadline = loop_heartbeat.expected_at
        assert await db.query(build_sleep_query(proxy.url))
        assert loop_heartbeat.expected_at > initial_deadline

    proxy.drop_connections()

    with pytest.raises(TransientError, match="made no progress"):
        await db.query("SELECT 1")


@pytest.mark.parametrize("pool_mode", [None, "transaction"])
async def test_silent_copy_fails_and_releases_locks(
    warehouse, pgbouncer, connect_destination, pool_mode
):
    url = pgbouncer.build_url(warehouse, pool_mode) if pool_mode else warehouse.url
    port = pgbouncer.port if pool_mode else warehouse.server.port
    with TcpProxy(port) as proxy:
        db = await connect_destination(url.replace(f":{port}/", f":{proxy.port}/"))
        await db.execute("CREATE TABLE lines (line text)")
        assert await db.query(build_sleep_query(url))
        proxy.drop_connection_at(b"marker")

        with pytest.raises(TransientError, match=r"made no progress|was lost"):
            await copy_until_dropped(db)

        warehouse.query("INSERT INTO lines VALUES ('next')")
        assert warehouse.fetch_rows("lines") == [("next",)]


async def test_partition_fails_statement_and_next_session_ends_lock_holder(
    warehouse, proxy, connect_destination, monkeypatch
):
    warehouse.query("CREATE TABLE lines (line text)")
    proxy.drop_connection_at(b"marker")
    copy_task = asyncio.create_task(copy_until_dropped(await connect_destination(proxy.url)))
    await async_wait_until(proxy.get_dropped_count)
    with monkeypatch.context() as patch:
        patch.setattr(watchdog, "PROBE_TIMEOUT_SECONDS", 0.1)
        proxy.pause()
        with pytest.raises(TransientError, match="made no progress"):
            await copy_task
    assert warehouse.query("SELECT 1 FROM pg_stat_progress_copy WHERE relid = 'lines'::regclass")

    db = await connect_destination(warehouse.url)

    assert await db.execute("INSERT INTO lines VALUES ('next')") == 1


async def test_slow_copy_succeeds(warehouse, proxy, connect_destination):
    warehouse.query("CREATE TABLE lines (line text)")
    db = await connect_destination(proxy.url)
    proxy.bytes_per_second = 16 * len(CHUNK)

    await db.load_rows(TABLE, ["line"], [CHUNK] * 16 * SLEEP_SECONDS)

    assert warehouse.query("SELECT COUNT(*) FROM lines") == [(4096,)]


@pytest.mark.parametrize("warehouse", ["postgres", "mariadb"], indirect=True)
async def test_long_statement_succeeds_at_connection_limit(warehouse, connect_destination):
    user, port = warehouse.name, warehouse.server.port
    if warehouse.url.startswith("mysql"):
        warehouse.query(f"CREATE USER {user}@localhost WITH MAX_USER_CONNECTIONS 1")
        url = f"mysql://{user}@127.0.0.1:{port}/"
    else:
        warehouse.query(f"CREATE ROLE {user} LOGIN CONNECTION LIMIT 1")
        url = f"postgresql://{user}@127.0.0.1:{port}/{warehouse.name}"
    db = await connect_destination(url)
    with pytest.raises(TransientError, match=r"too many connections|max_user_connections"):
        await connect_destination(url)

    assert await db.query(build_sleep_query(url))


async def test_state_replaces_silent_connections(proxy, open_state):
    state = await open_state(proxy.url)
    slow_query = select(func.pg_sleep(SLEEP_SECONDS))
    assert all(await asyncio.gather(*(state.fetch_rows(slow_query) for _ in range(2))))

    proxy.drop_connections()

    with pytest.raises(TransientError, match="made no progress"):
        await state.fetch_rows(select(1))
    assert await state.fetch_rows(select(1)) == [(1,)]
