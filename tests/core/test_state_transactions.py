"""Reads and writes share pooled connections, and only reads may run without a transaction."""

from contextlib import suppress

import pytest
from sqlalchemy import func, select

from mailtable_core.context import open_context
from mailtable_core.settings import Settings
from mailtable_core.state.counters import increment_counter, read_counter


@pytest.fixture
async def state(postgres, tmp_path):
    settings = Settings(home=tmp_path, database_url=postgres.create_database().url)
    async with open_context(settings) as ctx:
        yield ctx.state


async def test_read_on_direct_connection_opens_no_transaction(state):
    def read_transaction_ids(db):
        return {db.scalar(select(func.txid_current())) for _ in range(2)}

    assert len(await state.read(read_transaction_ids)) == 2
    assert len(await state.write(read_transaction_ids)) == 1


@pytest.mark.parametrize("read_fails", [False, True])
async def test_failed_write_rolls_back_after_read_on_same_connection(state, read_fails):
    session_ids = []

    def read_session_id(db):
        session_ids.append(db.scalar(select(func.pg_backend_pid())))
        if read_fails:
            raise KeyError

    def increment_and_fail(db):
        session_ids.append(db.scalar(select(func.pg_backend_pid())))
        increment_counter(db, "example")
        raise ValueError("The write fails.")

    with suppress(KeyError):
        await state.read(read_session_id)
    with pytest.raises(ValueError, match="The write fails"):
        await state.write(increment_and_fail)

    assert session_ids[0] == session_ids[1]
    assert await state.read(read_counter, "example") == 0
