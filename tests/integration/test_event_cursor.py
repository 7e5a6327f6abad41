"""Listing events by cursor: paging, late commits and pruning."""

import asyncio
from datetime import timedelta
from uuid import uuid4

import pytest
from sqlalchemy import delete, insert

from mailtable_contracts import DeliveryHeld
from mailtable_core.bus import event_positions
from mailtable_core.bus.outbox import emit_events
from mailtable_core.context import open_context
from mailtable_core.errors import ConflictError, PermanentError
from mailtable_core.net.postgres import connect_postgres
from mailtable_core.operations.event_log import list_events
from mailtable_core.settings import Settings
from mailtable_core.state.tables.shared import outbox
from tests.support.factories.events import build_fetched_event


def build_held_event(ctx, row):
    ids = {name: str(uuid4()) for name in ("id", "delivery_id", "message_id")}
    return DeliveryHeld(**ids, time=ctx.now(), feed="orders", code="bad_value", row=row)


async def emit_held_events(ctx, *rows):
    await ctx.state.write(emit_events, [build_held_event(ctx, row) for row in rows])


def get_rows(page):
    return [event["row"] for event in page.events]


@pytest.fixture
async def state_ctx(env):
    async with open_context(Settings.from_env(env)) as ctx:
        yield ctx


@pytest.fixture
async def postgres_ctx(env, postgres):
    env["MAILTABLE_DATABASE_URL"] = postgres.create_database().url
    async with open_context(Settings.from_env(env)) as ctx:
        yield ctx


@pytest.fixture
async def other_connection(postgres_ctx, env):
    connection = await connect_postgres(env["MAILTABLE_DATABASE_URL"], postgres_ctx.settings)
    yield connection
    await connection.close()


async def test_pages_list_each_valid_feed_event_once(state_ctx, monkeypatch):
    ctx = state_ctx
    monkeypatch.setattr(event_positions, "POSITION_BATCH_SIZE", 2)
    await emit_held_events(ctx, 1, 2)
    await ctx.state.write(emit_events, [build_fetched_event()])
    invalid_event = {"topic": "delivery-held", "key": "", "body": "text", "created_at": ctx.now()}
    await ctx.state.execute(insert(outbox).values(invalid_event))
    await emit_held_events(ctx, 3)

    first = await list_events(ctx, limit=2)
    second = await list_events(ctx, cursor=first.next_cursor, limit=2)
    third = await list_events(ctx, cursor=second.next_cursor, limit=2)

    pages = [(get_rows(page), page.has_more) for page in (first, second, third)]
    assert pages == [([1, 2], True), ([3], False), ([], False)]
    assert first.events[0]["type"] == "delivery-held"
    assert (await list_events(ctx, topics=["delivery-loaded"])).events == []
    assert (await list_events(ctx, since=ctx.now())).events == []


async def test_event_that_commits_late_is_not_skipped(postgres_ctx, other_connection):
    ctx, late_event = postgres_ctx, build_held_event(postgres_ctx, 1)
    async with other_connection.transaction():
        await other_connection.execute(
            "INSERT INTO mailtable_outbox (topic, key, body, created_at) VALUES ($1,'',$2,now())",
            late_event.topic,
            late_event.model_dump_json(),
        )
        await emit_held_events(ctx, 2)
        first = await list_events(ctx)

    second = await list_events(ctx, cursor=first.next_cursor)

    assert (get_rows(first), get_rows(second)) == ([2], [1])
    assert get_rows(await list_events(ctx)) == [2, 1]


async def test_locked_event_delays_later_events_without_blocking(postgres_ctx, other_connection):
    await emit_held_events(postgres_ctx, 1, 2, 3)
    async with other_connection.transaction():
        await other_connection.execute("UPDATE mailtable_outbox SET sent_at = now() WHERE id = 2")
        first = await list_events(postgres_ctx)

    second = await list_events(postgres_ctx, cursor=first.next_cursor)

    assert (get_rows(first), first.has_more, get_rows(second)) == ([1], True, [2, 3])


async def test_concurrent_consumers_read_the_same_sequence(postgres_ctx):
    ctx, event_count = postgres_ctx, 30

    async def read_all_events():
        rows, cursor = [], None
        while len(rows) < event_count:
            page = await list_events(ctx, cursor=cursor)
            rows, cursor = rows + get_rows(page), page.next_cursor
        return rows

    async with asyncio.timeout(60):
        writers = [emit_held_events(ctx, row) for row in range(event_count)]
        first, second, *_ = await asyncio.gather(read_all_events(), read_all_events(), *writers)

    assert first == second
    assert sorted(first) == list(range(event_count))


async def test_cursor_survives_pruning_until_retention_period_ends(state_ctx):
    ctx = state_ctx
    await emit_held_events(ctx, 1, 2)
    cursor = (await list_events(ctx)).next_cursor
    await ctx.state.execute(delete(outbox))  # SQLite now reuses the ids.
    await emit_held_events(ctx, 3)

    assert get_rows(await list_events(ctx, cursor=cursor)) == [3]
    later = ctx.now() + timedelta(days=31)
    ctx.now = lambda: later
    with pytest.raises(ConflictError, match="older than MAILTABLE_OUTBOX_RETENTION_DAYS=30"):
        await list_events(ctx, cursor=cursor)


@pytest.mark.parametrize(
    ("arguments", "expected_error"),
    [
        ({"cursor": "17"}, "cursor must be the next_cursor"),
        ({"cursor": "17-1900000000"}, "from another installation"),
        ({"topics": ["dead-letter"]}, "topic must be one of delivery-loaded"),
        ({"feed": "stock"}, "stock"),
    ],
)
async def test_invalid_argument_is_rejected(state_ctx, arguments, expected_error):
    with pytest.raises(PermanentError, match=expected_error):
        await list_events(state_ctx, **arguments)
