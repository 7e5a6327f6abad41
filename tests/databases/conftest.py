from contextlib import AsyncExitStack

import pytest

from mailtable_core.net import watchdog
from mailtable_core.settings import Settings
from mailtable_core.state.postgres import PostgresState
from mailtable_core.state.schema import ensure_schema
from mailtable_loader.destinations.pool import get_connection_class
from tests.loader.conftest import loader_harness  # noqa: F401
from tests.support.servers.proxy import TcpProxy


@pytest.fixture
def short_timeouts(monkeypatch):
    monkeypatch.setattr(watchdog, "CHECK_INTERVAL_SECONDS", 0.1)
    monkeypatch.setattr(watchdog, "PROGRESS_TIMEOUT_SECONDS", 0.5)


@pytest.fixture
def proxy(warehouse):
    with TcpProxy(warehouse.server.port) as proxy:
        proxy.url = warehouse.url.replace(f":{warehouse.server.port}/", f":{proxy.port}/")
        yield proxy


@pytest.fixture
async def exit_stack():
    async with AsyncExitStack() as stack:
        yield stack


@pytest.fixture
def connect_destination(exit_stack):
    async def open_connection(url, **settings):
        db = await get_connection_class(url).connect(url, Settings(**settings))
        exit_stack.push_async_callback(db.close)
        return db

    return open_connection


@pytest.fixture
def open_state(exit_stack):
    async def open_postgres_state(url):
        state = PostgresState(url, Settings())
        exit_stack.push_async_callback(state.close)
        await ensure_schema(state)
        return state

    return open_postgres_state
