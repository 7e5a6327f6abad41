"""Two installations on one Kafka cluster."""

import pytest

from mailtable.runtime.runner import run_once
from mailtable_core.bus.kafka.bus import adopt_topics
from mailtable_core.errors import PermanentError
from tests.support.factories.mail import build_mail


async def run_router(deployment, state):
    deployment.env["MAILTABLE_DATABASE_URL"] = state.url
    async with deployment.open_context() as ctx:
        return await run_once(ctx, ["router"])


async def test_second_installation_is_refused_until_it_adopts_topics(cluster, postgres):
    first_state, second_state = cluster.state, postgres.create_database()
    assert await run_router(cluster, first_state) == []

    cluster.env["MAILTABLE_DATABASE_URL"] = second_state.url
    refused = cluster.spawn("run", "router")
    assert refused.wait(60) == 1
    assert f"MAILTABLE_KAFKA_TOPIC_PREFIX='{cluster.prefix}'" in cluster.read_log()

    async with cluster.open_context() as ctx:
        await adopt_topics(ctx)
    assert await run_router(cluster, second_state) == []
    with pytest.raises(PermanentError, match="mailtable adopt topics"):
        await run_router(cluster, first_state)


async def test_unclaimed_topics_are_assigned_to_installation_with_history(cluster, postgres):
    cluster.account.deliver(build_mail({"orders.csv": "sku,price\na,1\n"}))
    cluster.apply()
    async with cluster.open_context() as ctx:
        await run_once(ctx, ["collector"])
    # Release 0.1.0 left events and no claim.
    async with cluster.kafka.open_admin_client() as client:
        await client.delete_topics([cluster.prefix + "mailtable-installation"])
    assert len(cluster.read_events("message-fetched")) == 1

    with pytest.raises(PermanentError, match="MAILTABLE_KAFKA_TOPIC_PREFIX"):
        await run_router(cluster, postgres.create_database())
    assert await run_router(cluster, cluster.state) == []
