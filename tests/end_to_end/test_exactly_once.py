"""Crashes and replays, in both deployments."""

import asyncio
import json
import random
import time
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import CommitFailedError
from sqlalchemy import select, update

from mailtable_core.operations.events import republish_events
from mailtable_core.state.tables.loader import deliveries
from mailtable_core.state.tables.shared import outbox
from tests.support.factories.mail import build_mail
from tests.support.wait import async_wait_until, wait_until

ROWS_PER_MAIL = 50


def deliver_mails(deployment, numbers):
    files = ["sku,price\n" + "".join(f"{n}-{i},1\n" for i in range(ROWS_PER_MAIL)) for n in numbers]
    deployment.account.deliver(*(build_mail({"orders.csv": file}) for file in files))


def assert_exactly_once(warehouse, mail_count):
    expected = [(f"{n}-{i}",) for n in range(mail_count) for i in range(ROWS_PER_MAIL)]
    assert warehouse.fetch_rows("orders", "sku") == sorted(expected, key=repr)


async def get_positions(deployment, ctx):
    """Return each consumer group's offsets, or the services that handled each outbox event."""
    if not deployment.kafka:
        return dict(await ctx.state.fetch_rows(select(outbox.c.id, outbox.c.handled)))
    async with deployment.kafka.open_admin_client() as admin:
        groups = [
            g for g, _ in await admin.list_consumer_groups() if g.startswith(deployment.prefix)
        ]
        return {
            (group, partition): committed.offset
            for group in groups
            for partition, committed in (await admin.list_consumer_group_offsets(group)).items()
        }


async def rewind_consumers(deployment, ctx):
    """Offer every event again, from offset zero."""
    if not deployment.kafka:
        await republish_events(ctx, since=datetime(2000, 1, 1, tzinfo=UTC))
        return
    async with deployment.kafka.open_admin_client() as admin:
        groups = [
            g for g, _ in await admin.list_consumer_groups() if g.startswith(deployment.prefix)
        ]
        assert len(groups) >= 3
        for group in groups:
            # None if its topic has had no event.
            if partitions := await admin.list_consumer_group_offsets(group):
                await async_wait_until(
                    partial(commit_zero, deployment.kafka.address, group, partitions)
                )


async def commit_zero(address, group, partitions):
    """Kafka refuses this until the sessions of the group's killed members have run out."""
    options = {"bootstrap_servers": address, "group_id": group, "enable_auto_commit": False}
    async with AIOKafkaConsumer(**options) as member:
        member.assign([TopicPartition(*partition) for partition in partitions])
        with suppress(CommitFailedError):
            await member.commit(dict.fromkeys(partitions, 0))
            return True


@pytest.mark.parametrize("deployment", ["embedded", "kafka"], indirect=True)
async def test_sigkill_and_event_replay_load_each_row_once(deployment, warehouse):
    rng, sent_count = random.Random(2), 0
    deployment.env["MAILTABLE_ROUND_MESSAGES"] = "3"
    deployment.apply()
    for _ in range(2 if deployment.kafka else 6):
        deliver_mails(deployment, range(sent_count, sent_count := sent_count + 30))
        before = len(warehouse.fetch_rows("orders", "sku"))
        deployment.start()
        wait_until(lambda before=before: len(warehouse.fetch_rows("orders", "sku")) > before, 90)
        time.sleep(rng.uniform(0, 0.05))
        deployment.stop(kill=True)

    if deployment.kafka:
        deployment.start()
        wait_until(
            lambda: len({e["id"] for e in deployment.read_events("delivery-loaded")}) >= sent_count,
            90,
        )
        deployment.stop()
    else:  # One pass is enough: there is no lease to wait out.
        deployment.run("run", "--once", env={"MAILTABLE_LEASE_SECONDS": "3600"})
    assert_exactly_once(warehouse, sent_count)

    async with deployment.open_context() as ctx:
        positions_before = await get_positions(deployment, ctx)
        await rewind_consumers(deployment, ctx)
        assert set((await get_positions(deployment, ctx)).values()) == {0}
    replay = await asyncio.to_thread(deployment.run, "run", "--once")
    async with deployment.open_context() as ctx:
        positions_after = await get_positions(deployment, ctx)

    assert any(positions_before.values())
    assert all(positions_after[key] >= position for key, position in positions_before.items())
    # The sla service's handler logs every delivery-loaded event, repeated or not.
    log_lines = [json.loads(line) for line in replay.stderr.splitlines() if "arrival_noted" in line]
    assert len({line["delivery_id"] for line in log_lines}) == sent_count
    assert_exactly_once(warehouse, sent_count)
    assert len({event["id"] for event in deployment.read_events("delivery-loaded")}) == sent_count


@pytest.mark.parametrize("warehouse", ["postgres", "mariadb"], indirect=True)
async def test_rows_are_duplicated_only_without_ledger(deployment, ctx, warehouse):
    async def run_after_crash_between_the_two_commits():
        await ctx.state.execute(update(deliveries).values(status="waiting", rows=None))
        deployment.run("run", "--once")

    deliver_mails(deployment, range(3))
    deployment.apply()
    deployment.run("run", "--once")

    await run_after_crash_between_the_two_commits()
    assert_exactly_once(warehouse, 3)
    events = deployment.read_events("delivery-loaded")
    assert (len(events), len({event["id"] for event in events})) == (6, 3)

    warehouse.query("DELETE FROM _mailtable_ledger")
    await run_after_crash_between_the_two_commits()
    with pytest.raises(AssertionError):
        assert_exactly_once(warehouse, 3)
