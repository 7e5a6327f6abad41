"""Services survive outages of their dependencies, report them, and stop on SIGTERM."""

import asyncio
import json

import pytest
from aiokafka import AIOKafkaConsumer
from aiokafka.errors import GroupAuthorizationFailedError

from mailtable_core.bus import open_bus
from mailtable_core.bus.kafka import connection, consumer
from mailtable_core.bus.outbox import emit_events
from mailtable_core.errors import TransientError
from mailtable_core.runtime.retry import run_periodically
from mailtable_core.runtime.tasks import run_in_background
from tests.support.factories.events import build_fetched_event
from tests.support.factories.mail import build_mail
from tests.support.harnesses.replica import Replica, run_replica
from tests.support.servers.databases import Postgres
from tests.support.wait import wait_until, wait_until_in_thread


@pytest.mark.extended  # The chaos run covers these outages too.
def test_process_recovers_from_state_and_kafka_outages(deployment, own_kafka):
    def wait_for_readiness(status_code):
        wait_until(
            lambda: (
                (replica.get_status_code("/healthz"), replica.get_status_code("/readyz"))
                == (200, status_code)
            ),
            60,
        )

    def deliver_and_wait_for_row(sku):
        deployment.account.deliver(build_mail({"orders.csv": f"sku,price\n{sku},1\n"}))
        wait_until(lambda: (sku,) in deployment.warehouse.fetch_rows("orders", "sku"), 60)

    with Postgres() as state:
        deployment.use_cluster(own_kafka, state.create_database())
        deployment.apply()
        state.stop()
        own_kafka.stop()
        try:
            assert "Cannot connect to Postgres" in deployment.run("run", "--once", code=1).stderr
            process = deployment.spawn("run", "collector", "router", "loader", "sla")
            replica = Replica(process.listen)
            wait_for_readiness(503)
            assert replica.scrape_metrics()["ready",] == 0
            state.start()
            wait_until(
                lambda: f"Kafka at {own_kafka.address}: connection refused" in deployment.read_log()
            )
            assert replica.get("/readyz").text == "Not connected to Kafka.\n"
            assert "connection refused" in deployment.run("run", "--once", "sla", code=1).stderr
        finally:
            own_kafka.start()
        wait_for_readiness(200)
        deliver_and_wait_for_row("A1")

        for server in (state, own_kafka):
            server.stop()
            try:
                wait_for_readiness(503)
            finally:
                server.start()
            deliver_and_wait_for_row(type(server).__name__)

        process.terminate()
        assert process.wait(30) == 0
        assert deployment.state.fetch_rows("mailtable_leases") == []
    lines = [json.loads(line) for line in deployment.read_log().splitlines()]
    assert [line for line in lines if line["level"] == "error"] == []
    assert "pg-secret" not in deployment.read_log()


@pytest.mark.parametrize("fault", [GroupAuthorizationFailedError(), RuntimeError(), "silence"])
async def test_failed_consumer_is_replaced(cluster, monkeypatch, fault):
    monkeypatch.setattr(consumer, "CONSUMER_STALL_TIMEOUT_SECONDS", 0.2)
    monkeypatch.setattr(connection, "CHECK_INTERVAL_SECONDS", 0.1)
    getone, consumers, handled_events = AIOKafkaConsumer.getone, [], []

    async def fail_first_consumer(self, *args, **options):
        if self._group_id is None:  # KafkaAdmin's consumer, which reads the ownership claims.
            return await getone(self, *args, **options)
        consumers.append(self)
        if self is not consumers[0]:
            return await getone(self, *args, **options)
        await asyncio.sleep(0.01)
        if fault == "silence":
            await asyncio.Future()
        raise fault

    async def handle_events(batch):
        handled_events.extend(batch)

    monkeypatch.setattr(AIOKafkaConsumer, "getone", fail_first_consumer)
    async with cluster.open_context() as ctx:
        await ctx.state.write(emit_events, [event := build_fetched_event()])
        async with open_bus(ctx, {"router": {type(event): handle_events}}).run_in_background():
            await wait_until_in_thread(lambda: handled_events == [event])
    assert consumers[-1] is not consumers[0]


async def test_event_order_is_preserved_across_transient_handler_error(cluster):
    emitted_events, handled_events, outage = (
        [build_fetched_event() for _ in range(3)],
        [],
        iter([True]),
    )

    async def handle_events(batch):
        if next(outage, False):
            await ctx.state.write(emit_events, emitted_events[2:])
            raise TransientError("Down.")
        handled_events.extend(batch)

    async with cluster.open_context() as ctx:
        await ctx.state.write(emit_events, emitted_events[:2])
        async with (
            bus := open_bus(ctx, {"router": {type(emitted_events[0]): handle_events}})
        ).run_in_background():
            await bus.wait_until_drained()
    assert handled_events == emitted_events


async def test_liveness_fails_for_stalled_loop_but_not_for_retrying_loop(deployment):
    release = asyncio.Event()

    async def block_until_released():
        await release.wait()
        return 3600

    async def raise_transient_error():
        raise TransientError("Down.")

    async with (
        run_replica(deployment, "router", MAILTABLE_STALL_SECONDS="0.3") as router,
        run_in_background(
            run_periodically("stuck:secret-name", block_until_released),
            run_periodically("waiting", raise_transient_error),
        ),
    ):
        await wait_until_in_thread(lambda: router.get_status_code("/healthz") == 503)
        expected_text = "The stuck loop has not advanced for 0.3 seconds.\n"
        await wait_until_in_thread(lambda: router.get("/healthz").text == expected_text)
        release.set()
        await wait_until_in_thread(lambda: router.get_status_code("/healthz") == 200)
        assert (await wait_until_in_thread(router.scrape_metrics))["loops_failing", "waiting"] == 1


def test_sigterm_during_load_keeps_rows_exactly_once(deployment, warehouse):
    deployment.env["MAILTABLE_ROUND_MESSAGES"] = "5"
    deployment.account.deliver(
        *(build_mail({"orders.csv": f"sku,price\nA{index},1\n"}) for index in range(100))
    )
    deployment.apply()
    [process] = deployment.start()
    wait_until(lambda: "message_routed" in deployment.read_log())

    process.terminate()

    assert process.wait(30) == 0
    assert {json.loads(line)["level"] for line in deployment.read_log().splitlines()} == {"info"}
    deployment.run("run", "--once")
    assert warehouse.fetch_rows("orders", "sku") == sorted((f"A{index}",) for index in range(100))
