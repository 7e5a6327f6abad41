import asyncio

from mailtable_core.context import open_context
from mailtable_core.runtime.tasks import run_in_background
from mailtable_core.settings import Settings
from mailtable_core.state.signals import FALLBACK_POLL_INTERVAL_SECONDS
from tests.support.wait import async_wait_until


async def test_poll_interval_is_long_only_while_listening(postgres, tmp_path):
    database = postgres.create_database()
    async with open_context(Settings(home=tmp_path, database_url=database.url)) as ctx:
        signals = ctx.state.signals
        assert signals.get_poll_interval(1) == 1
        async with run_in_background(ctx.state.listen()):
            await async_wait_until(
                lambda: signals.get_poll_interval(1) == FALLBACK_POLL_INTERVAL_SECONDS
            )
            waiter = signals.create_waiter("request")
            listener = "datname = current_database() AND query LIKE 'LISTEN%'"
            terminate_sql = (
                f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {listener}"
            )
            terminate_task = asyncio.create_task(asyncio.to_thread(database.query, terminate_sql))

            await waiter.wait(3)

            assert signals.get_poll_interval(1) == 1
            assert await terminate_task == [(True,)]
            await async_wait_until(
                lambda: signals.get_poll_interval(1) == FALLBACK_POLL_INTERVAL_SECONDS
            )
