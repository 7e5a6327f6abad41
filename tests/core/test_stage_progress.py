"""The metric behind the stall alert attributes waiting work to its stage."""

from datetime import timedelta

import pytest
from sqlalchemy import delete, update

from mailtable_core.bus.outbox import emit_events
from mailtable_core.context import open_context
from mailtable_core.definitions.feed.payload_options import PENDING_LINK_PART
from mailtable_core.queries.health.stage_progress import read_stage_progress
from mailtable_core.settings import Settings
from mailtable_core.state.tables.collector import checkpoints
from mailtable_core.state.tables.loader import deliveries
from mailtable_core.state.tables.router import routings
from tests.support.factories.events import build_fetched_event
from tests.support.factories.state import get_seeded_ids, seed_state

MESSAGE_ID, DELIVERY_ID = get_seeded_ids("acme-orders")
MARK_WAITING = update(deliveries).where(deliveries.c.id == DELIVERY_ID).values(status="waiting")


@pytest.fixture
async def ctx(env):
    """Each feed has one loaded delivery a day, and the latest is over 5 minutes old."""
    async with open_context(Settings.from_env(env)) as ctx:
        await seed_state(ctx, ["acme-orders", "acme-prices"], days=2)
        yield ctx


async def list_stalled_stages(ctx, email_enabled=True):
    catalog, now = await ctx.get_catalog(), ctx.now()
    times = await ctx.state.read(read_stage_progress, catalog, now, email_enabled=email_enabled)
    return [stage for stage, time in times.items() if now - time > timedelta(seconds=60)]


@pytest.mark.parametrize(
    ("statement", "stage"),
    [
        (update(checkpoints).values(last_success_at=None), "collect"),
        (delete(routings).where(routings.c.message_id == MESSAGE_ID), "route"),
        (delete(deliveries).where(deliveries.c.id == DELIVERY_ID), "route"),
        (MARK_WAITING.values(part=PENDING_LINK_PART), "download"),
        (MARK_WAITING, "load"),
    ],
)
async def test_waiting_work_stalls_only_its_stage(ctx, statement, stage):
    assert await list_stalled_stages(ctx) == []
    await ctx.state.execute(statement)
    assert await list_stalled_stages(ctx) == [stage]


async def test_unsent_event_stalls_publishing(ctx):
    await ctx.state.write(emit_events, [build_fetched_event(time=ctx.now() - timedelta(minutes=2))])
    assert await list_stalled_stages(ctx) == ["publish"]


async def test_backoff_is_a_stall_unless_ingestion_is_paused(ctx):
    last_success_at = ctx.now() - timedelta(hours=1)
    await ctx.state.execute(update(checkpoints).values(last_success_at=last_success_at, failures=9))
    assert await list_stalled_stages(ctx) == ["collect"]
    assert await list_stalled_stages(ctx, email_enabled=False) == []


@pytest.mark.parametrize(("feed", "expected"), [("acme-orders", []), ("acme-prices", ["load"])])
async def test_only_a_load_into_the_same_table_is_progress(ctx, feed, expected):
    await ctx.state.execute(MARK_WAITING)
    is_loaded = (deliveries.c.feed == feed, deliveries.c.status == "loaded")
    await ctx.state.execute(update(deliveries).where(*is_loaded).values(finished_at=ctx.now()))
    assert await list_stalled_stages(ctx) == expected
