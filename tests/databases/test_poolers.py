"""Destinations and state behind PgBouncer."""

import asyncio
from types import SimpleNamespace

import pytest
from sqlalchemy import func, select

from mailtable_core.errors import TransientError
from mailtable_core.operations.destinations import run_audit
from mailtable_core.operations.repair.reloads import reload
from mailtable_core.runtime.tasks import run_in_background
from mailtable_core.state import postgres as postgres_state
from mailtable_core.state.signals import FALLBACK_POLL_INTERVAL_SECONDS
from tests.support.harnesses.loader import build_csv, get_outcome_codes
from tests.support.wait import async_wait_until


@pytest.fixture
def deployment(deployment, postgres, pgbouncer, warehouse):
    state_url = pgbouncer.build_url(postgres.create_database(), "transaction")
    deployment.env["MAILTABLE_DATABASE_URL"] = state_url
    deployment.warehouse = SimpleNamespace(
        url=pgbouncer.build_url(warehouse, "transaction"), fetch_rows=warehouse.fetch_rows
    )
    return deployment


async def test_load_reload_and_audit_in_transaction_mode(loader_harness):
    await loader_harness.apply_feed(mode="upsert", key="sku")
    deliveries = await loader_harness.load_batch(build_csv("a,1", "b,1"), build_csv("a,2"))
    deliveries.append(await loader_harness.load_message(build_csv("b,3")))

    await reload(loader_harness.ctx, feed="orders")

    assert get_outcome_codes(deliveries) == ["loaded"] * 3
    assert loader_harness.fetch_rows() == [("a", 2), ("b", 3)]
    assert (await run_audit(loader_harness.ctx)).findings == []


@pytest.mark.parametrize("pool_mode", [None, "session", "transaction"])
async def test_transactions_have_idle_timeout(
    warehouse, pgbouncer, open_state, connect_destination, pool_mode
):
    url = pgbouncer.build_url(warehouse, pool_mode) if pool_mode else warehouse.url
    name = "idle_in_transaction_session_timeout"
    state, db = await open_state(url), await connect_destination(url)

    assert await state.fetch_rows(select(func.current_setting(name))) == [("30s",)]
    async with db.transaction():
        assert (await db.query(f"SHOW {name}"))[0][0] == "30s"


async def test_state_listens_in_session_mode(warehouse, pgbouncer, open_state):
    state = await open_state(pgbouncer.build_url(warehouse, "session"))
    async with run_in_background(state.listen()):
        await async_wait_until(
            lambda: state.signals.get_poll_interval(1) == FALLBACK_POLL_INTERVAL_SECONDS
        )


async def test_state_polls_in_transaction_mode(warehouse, pgbouncer, open_state, monkeypatch):
    monkeypatch.setattr(postgres_state, "KEEP_ALIVE_INTERVAL_SECONDS", 0.2)
    state = await open_state(pgbouncer.build_url(warehouse, "transaction"))
    listener_stopped = asyncio.Event()
    monkeypatch.setattr(state.signals, "on_listener_disconnected", listener_stopped.set)

    async with run_in_background(state.listen()):
        await listener_stopped.wait()
        assert state.signals.get_poll_interval(1) == 1


async def test_rejected_startup_parameter_names_pooler(warehouse, pgbouncer, connect_destination):
    url = pgbouncer.build_url(warehouse, "session")
    with pytest.raises(TransientError, match=r"PgBouncer.*search_path.*ALTER ROLE"):
        await connect_destination(f"{url}?search_path=reports")
