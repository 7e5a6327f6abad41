"""After a failover, pooled connections to the demoted, read-only server are replaced."""

import asyncio

import pytest
from sqlalchemy import func, select

from mailtable_core.runtime.tasks import run_in_background
from mailtable_core.state import postgres as postgres_state
from mailtable_core.state.counters import increment_counter, read_counter
from mailtable_core.state.database import StateStorageError
from tests.support.harnesses.loader import build_csv
from tests.support.servers.proxy import TcpProxy
from tests.support.wait import async_wait_until


def set_read_only(database, value):
    """Affects only new sessions, so each one stays as it is, like a connection to one server."""
    database.server.query(
        f"ALTER DATABASE {database.name} SET default_transaction_read_only = {value}"
    )


async def test_state_replaces_read_only_connections(warehouse, open_state, monkeypatch):
    monkeypatch.setattr(postgres_state, "KEEP_ALIVE_INTERVAL_SECONDS", 0.1)
    await (await open_state(warehouse.url)).close()
    set_read_only(warehouse, "on")
    state = await open_state(warehouse.url)
    with pytest.raises(StateStorageError, match="read-only"):
        await state.check_writable()
    await asyncio.gather(*(state.fetch_rows(select(func.pg_sleep(0.1))) for _ in range(4)))
    listener_query = "SELECT pid FROM pg_stat_activity WHERE query = 'SHOW transaction_read_only'"

    async with run_in_background(state.listen()):
        # The demoted session is closed instead of being probed again.
        await async_wait_until(lambda: state.signals.get_poll_interval(1) > 1)
        await async_wait_until(lambda: state.signals.get_poll_interval(1) == 1)
        set_read_only(warehouse, "off")
        await async_wait_until(lambda: warehouse.query(listener_query))

    with pytest.raises(StateStorageError, match="read-only"):
        await state.write(increment_counter, "writes")
    for _ in range(4):
        await state.write(increment_counter, "writes")
    assert await state.read(read_counter, "writes") == 4
    await state.check_writable()


@pytest.mark.parametrize("warehouse", ["postgres", "mysql"], indirect=True)
async def test_loader_replaces_read_only_connections(loader_harness, warehouse):
    await loader_harness.apply_feed()
    await loader_harness.load_message(build_csv("a,1"))
    catalog = await loader_harness.ctx.get_catalog()
    async with loader_harness.loader._pool.acquire(catalog.destinations["warehouse"]) as db:
        scope = "SESSION" if db.engine == "mysql" else "SESSION CHARACTERISTICS AS"
        await db.execute(f"SET {scope} TRANSACTION READ ONLY")

    delivery = await loader_harness.load_message(build_csv("b,1"))

    assert (delivery.status, loader_harness.fetch_skus()) == ("loaded", ["a", "b"])


async def test_host_list_skips_read_only_host(warehouse, proxy, connect_destination):
    set_read_only(warehouse, "on")
    with TcpProxy(warehouse.server.port) as primary:
        primary.pause()
        url = proxy.url.replace(f":{proxy.port}/", f":{proxy.port},127.0.0.1:{primary.port}/")
        connect_task = asyncio.create_task(connect_destination(url))
        await async_wait_until(primary.get_connection_count)
        set_read_only(warehouse, "off")
        primary.resume()

        db = await connect_task

        assert (await db.query("SHOW transaction_read_only"))[0][0] == "off"
        assert proxy.get_connection_count() == 1
