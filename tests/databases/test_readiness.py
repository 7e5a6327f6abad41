"""/readyz fails while state cannot be written, and passes again when it can."""

import shutil

import pytest
from sqlalchemy import event, insert

from mailtable.runtime.probes import Probes
from mailtable_core.bus import open_bus
from mailtable_core.errors import TransientError
from mailtable_core.state.counters import increment_counter
from mailtable_core.state.database import StateStorageError
from mailtable_core.state.tables.shared import counters, requests


@pytest.fixture
def probes(ctx):
    probes = Probes(ctx, ["loader"])
    probes.bus = open_bus(ctx, {})
    return probes


async def test_readiness_fails_without_free_space(probes, monkeypatch):
    assert await probes.check_readiness() == []
    usage = shutil.disk_usage(".")._replace(free=4096)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)

    assert await probes.check_readiness() == ["The state database's disk is full."]


async def test_readiness_fails_until_large_write_succeeds(ctx, probes):
    def limit_page_count(dbapi_connection, *_):
        dbapi_connection.execute(f"PRAGMA max_page_count = {max_page_count}")

    max_page_count = 1  # SQLite raises this to the file's current size.
    event.listen(ctx.state._engine, "checkout", limit_page_count)
    with pytest.raises(TransientError, match="disk is full"):
        await ctx.state.execute(insert(counters).values(name="x" * 100_000, value=1))
    await ctx.state.write(increment_counter, "small write")

    assert await probes.check_readiness() == [
        "The state database failed: database or disk is full."
    ]
    max_page_count = 1_000_000
    assert await probes.check_readiness() == []
    assert await ctx.state.fetch_rows(requests.select()) == []


async def test_postgres_state_is_unwritable_while_disk_is_full(warehouse, open_state):
    state = await open_state(warehouse.url)
    warehouse.query(
        "CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql "
        "AS $$ BEGIN RAISE disk_full; END $$"
    )
    for table in (counters, requests):
        warehouse.query(f"CREATE TRIGGER fail BEFORE INSERT ON {table} EXECUTE FUNCTION fail()")
    with pytest.raises(TransientError, match="disk is full"):
        await state.write(increment_counter, "writes")

    with pytest.raises(StateStorageError, match="disk is full"):
        await state.check_writable()
    warehouse.query("DROP FUNCTION fail CASCADE")
    await state.check_writable()
