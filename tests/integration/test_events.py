"""Dead letters, lost events, and events that wait for their service."""

import asyncio
import json
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import insert, select

from mailtable.runtime.runner import (
    ALL_SERVICES,
    PIPELINE_SERVICES,
    load_service_class,
    run_missing_services,
    run_once,
)
from mailtable_contracts import EVENTS, DeliveryHeld, MessageFetched
from mailtable_core.bus import CONSUMERS, open_bus
from mailtable_core.bus.outbox import emit_events, prune_outbox
from mailtable_core.errors import PermanentError
from mailtable_core.operations import events
from mailtable_core.state.tables.shared import outbox
from tests.support.factories.events import build_fetched_event
from tests.support.factories.mail import build_mail
from tests.support.harnesses.replica import run_replica
from tests.support.wait import wait_until_in_thread

on_both_buses = pytest.mark.parametrize("deployment", ["embedded", "kafka"], indirect=True)


async def drain_bus(ctx, handler, service="router", event_type=MessageFetched):
    async with (bus := open_bus(ctx, {service: {event_type: handler}})).run_in_background():
        await bus.wait_until_drained()


def create_recording_handler(handled_ids):
    async def record_event_ids(batch):
        handled_ids.extend(event.id for event in batch)

    return record_event_ids


@on_both_buses
async def test_failing_event_is_isolated_and_can_be_redriven(deployment, ctx):
    emitted_events, handled_ids = [build_fetched_event() for _ in range(5)], []

    async def failing_handler(batch):
        if emitted_events[2] in batch:
            raise ValueError("a cell's value")
        await create_recording_handler(handled_ids)(batch)

    await ctx.state.write(emit_events, emitted_events)
    await drain_bus(ctx, failing_handler)

    assert handled_ids == [event.id for event in emitted_events if event != emitted_events[2]]
    [letter], [published] = (
        await events.list_dead_letters(ctx),
        deployment.read_events("dead-letter"),
    )
    assert (letter.topic, letter.reason) == ("message-fetched", "The handler failed: ValueError")
    assert (published["letter_id"], published["reason"]) == (letter.id, letter.reason)
    assert json.loads(published["body"])["id"] == emitted_events[2].id

    assert await events.redrive_dead_letters(ctx, [letter.id[:8]]) == 1
    await drain_bus(ctx, create_recording_handler(handled_ids))

    assert handled_ids[4:] == [emitted_events[2].id]
    assert await events.list_dead_letters(ctx) == []


@pytest.mark.parametrize("deployment", ["kafka"], indirect=True)
async def test_invalid_records_do_not_block_topic(deployment, ctx, kafka):
    await drain_bus(ctx, create_recording_handler(handled_ids := []))
    invalid_data = [b"\xff\x00not json", b'{"id": 7}', b"\x01" * 900_000, b""]
    records = b"".join(b"reports|%s\n" % body for body in invalid_data)
    kafka.run_kcat(
        "-P",
        "-Z",
        "-K|",
        "-H",
        b"x=\xff",
        "-t",
        f"{deployment.prefix}message-fetched",
        input=records,
    )
    await ctx.state.write(
        emit_events,
        [build_fetched_event(fingerprint="f" * 2_000_000), valid_event := build_fetched_event()],
    )

    await drain_bus(ctx, create_recording_handler(handled_ids))

    assert handled_ids == [valid_event.id]
    reasons = sorted(letter["reason"][:40] for letter in deployment.read_events("dead-letter"))
    assert reasons == [
        *["Invalid event (body: json_invalid)."] * 3,
        "Invalid event (id: string_type, time: mi",
        "The event is too large for Kafka.",
    ]
    assert await events.redrive_dead_letters(ctx) == 5
    await drain_bus(ctx, create_recording_handler(handled_ids))
    assert await events.discard_dead_letters(ctx, None) == 5


async def test_cli_lists_redrives_and_discards_dead_letters(deployment, ctx):
    invalid_data = {"topic": "message-fetched", "key": "", "body": "{", "created_at": ctx.now()}
    await ctx.state.execute(insert(outbox).values(invalid_data))
    assert "1 event to the dead letter queue" in (await run_once(ctx, ["router"]))[0]

    assert "1 event failed again" in deployment.run("events", "redrive", "--all", code=1).stderr
    [letter] = deployment.run_json("events", "dead")
    assert "Discarded 1" in deployment.run("events", "discard", letter["id"][:8]).stdout


async def test_republish_restores_events_lost_by_kafka(cluster, own_kafka, warehouse):
    cluster.account.deliver(build_mail({"orders.csv": "sku,price\nA1,1\n"}))
    cluster.apply()
    async with cluster.open_context() as ctx:
        await run_once(ctx, ["collector"])
    [lost] = cluster.read_events("message-fetched")

    async with run_replica(cluster, "loader") as loader:
        await wait_until_in_thread(lambda: loader.get_status_code("/readyz") == 200)
        async with own_kafka.open_admin_client() as admin:
            await admin.delete_topics([cluster.prefix + topic for topic in EVENTS])
        await asyncio.to_thread(cluster.run, "events", "republish", "--since", "2020-01-01")
        async with run_replica(cluster, "router"):
            await wait_until_in_thread(
                lambda: warehouse.fetch_rows("orders", "sku") == [("A1",)], 60
            )

    assert cluster.read_events("message-fetched")[0] == lost


async def test_republish_filters_by_time_and_topic(ctx):
    now = ctx.now()
    old, new = build_fetched_event(time=now - timedelta(hours=2)), build_fetched_event(time=now)
    await ctx.state.write(emit_events, [old, new])
    await drain_bus(ctx, create_recording_handler([]))

    assert await events.republish_events(ctx, now - timedelta(days=1), ["feed-overdue"]) == 0
    assert await events.republish_events(ctx, now - timedelta(hours=1)) == 1
    await drain_bus(ctx, create_recording_handler(handled_ids := []))

    assert handled_ids == [new.id]
    with pytest.raises(PermanentError, match="There is no topic nonsense"):
        await events.republish_events(ctx, now, ["nonsense"])


async def test_prune_outbox_deletes_only_expired_sent_events(ctx):
    now = ctx.now()
    ages = [None, *[31] * 2500, 29]
    rows = [{"key": str(age), "sent_at": age and now - timedelta(days=age)} for age in ages]
    old = insert(outbox).values(topic="t", body="", created_at=datetime(2020, 1, 1, tzinfo=UTC))
    await ctx.state.write(lambda db: db.execute(old, rows))

    await prune_outbox(ctx)

    assert await ctx.state.fetch_rows(select(outbox.c.key).order_by(outbox.c.id)) == [
        ("None",),
        ("29",),
    ]


async def test_embedded_bus_retains_event_until_all_services_handle_it(ctx):
    ids = dict.fromkeys(("id", "delivery_id", "message_id"), build_fetched_event().id)
    await ctx.state.write(
        emit_events, [DeliveryHeld(**ids, time=ctx.now(), feed="orders", code="x")]
    )
    handled_ids = []

    for service in ("sla", "sla", "router"):
        await drain_bus(ctx, create_recording_handler(handled_ids), service, DeliveryHeld)
    lag = await open_bus(ctx, {}).get_consumer_lag()
    assert (len(handled_ids), [group for group in lag if lag[group]]) == (
        1,
        [("collector", "delivery-held")],
    )

    await drain_bus(ctx, create_recording_handler(handled_ids), "collector", DeliveryHeld)
    assert len(handled_ids) == 2
    assert await ctx.state.fetch_rows(select(outbox).where(outbox.c.sent_at.is_(None))) == []


async def test_consumers_constant_matches_event_handlers(ctx):
    for name in ALL_SERVICES:
        service = load_service_class(name)(ctx)
        assert set(service.get_event_handlers()) == set(CONSUMERS.get(name, ())), name


async def test_run_missing_services_completes_pending_work_without_polling(
    deployment, ctx, warehouse
):
    deployment.apply()
    deployment.account.deliver(build_mail({"orders.csv": "sku,price\nA1,1\n"}))
    await run_once(ctx, ["collector"])
    deployment.account.deliver(build_mail({"orders.csv": "sku,price\nB1,1\n"}))

    async with run_missing_services(ctx, *PIPELINE_SERVICES):
        pass

    assert warehouse.fetch_rows("orders", "sku") == [("A1",)]
    assert not any((await open_bus(ctx, {}).get_consumer_lag()).values())
