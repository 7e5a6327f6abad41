"""Topics that mailtable creates, and topics with an operator's compression and size limit."""

from types import SimpleNamespace

import pytest
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import PolicyViolationError

from mailtable_contracts import EVENTS, MessageFetched
from mailtable_core.bus import open_bus
from mailtable_core.bus.kafka.bus import adopt_topics
from mailtable_core.bus.kafka.topics import DAY_MS, INSTALLATION_TOPIC
from mailtable_core.bus.outbox import emit_events
from mailtable_core.errors import TransientError
from mailtable_core.operations.events import list_dead_letters
from tests.support.factories.events import build_fetched_event


@pytest.fixture(autouse=True)
def single_partition(cluster):
    cluster.env["MAILTABLE_KAFKA_PARTITIONS"] = "1"


async def create_topic(cluster, topic, config):
    async with cluster.kafka.open_admin_client() as admin:
        new_topic = NewTopic(cluster.prefix + topic, 1, 1, topic_configs=config)
        assert (await admin.create_topics([new_topic])).topic_errors[0][1] == 0


async def create_missing_topics(cluster):
    async with cluster.open_context() as ctx:
        await adopt_topics(ctx)


async def read_retention_days(cluster, topic):
    resource = ConfigResource(ConfigResourceType.TOPIC, cluster.prefix + topic)
    async with cluster.kafka.open_admin_client() as admin:
        [response] = await admin.describe_configs([resource])
    [value] = [value for name, value, *_ in response.resources[0][4] if name == "retention.ms"]
    return int(value) / DAY_MS


async def relay_events(ctx, events):
    """Return the ids that a consumer received."""
    handled_ids = []

    async def record_ids(batch):
        handled_ids.extend(event.id for event in batch)

    await ctx.state.write(emit_events, events)
    async with (bus := open_bus(ctx, {"router": {MessageFetched: record_ids}})).run_in_background():
        await bus.wait_until_drained()
    return handled_ids


async def test_batches_with_each_compression_codec_are_consumed(cluster):
    await create_missing_topics(cluster)
    codecs = ("gzip", "lz4", "snappy", "zstd")
    events = [build_fetched_event(fingerprint="f" * 2000) for _ in codecs]  # Compressible.
    for codec, event in zip(codecs, events, strict=True):
        topic, body = cluster.prefix + event.topic, event.model_dump_json().encode()
        cluster.kafka.run_kcat("-P", "-z", codec, "-t", topic, input=body)

    async with cluster.open_context() as ctx:
        assert await relay_events(ctx, []) == [event.id for event in events]


@pytest.mark.parametrize("max_bytes", [4000, 30_000])  # Below and above the producer's batch size.
async def test_event_over_size_limit_of_broker_does_not_block_others(cluster, max_bytes):
    for topic in ("message-fetched", "dead-letter"):
        await create_topic(cluster, topic, {"max.message.bytes": str(max_bytes)})
    events = [build_fetched_event() for _ in range(12)]
    oversized_event = build_fetched_event(fingerprint="f" * 50_000)

    async with cluster.open_context() as ctx:
        handled_ids = await relay_events(ctx, [*events[:2], oversized_event, *events[2:]])
        [letter] = await list_dead_letters(ctx)

    assert handled_ids == [event.id for event in events]
    assert letter.body == oversized_event.model_dump_json()
    [announcement] = cluster.read_events("dead-letter")
    assert (announcement["letter_id"], announcement["body"]) == (letter.id, "")


async def test_topics_use_configured_prefix_partitions_and_retention(cluster):
    cluster.env |= {"MAILTABLE_KAFKA_PARTITIONS": "3", "MAILTABLE_KAFKA_RETENTION_DAYS": "2"}

    await create_missing_topics(cluster)

    async with cluster.kafka.open_admin_client() as admin:
        topics = await admin.describe_topics([cluster.prefix + topic for topic in EVENTS])
    assert [len(topic["partitions"]) for topic in topics] == [3] * len(EVENTS)
    assert await read_retention_days(cluster, "delivery-loaded") == 2
    assert await read_retention_days(cluster, INSTALLATION_TOPIC) < 0


@pytest.mark.parametrize(("max_days", "used_ms"), [(7, 7 * DAY_MS), (1, None)])
async def test_refused_retention_is_lowered_and_logged(
    cluster, monkeypatch, caplog, max_days, used_ms
):
    create_topics = AIOKafkaAdminClient.create_topics

    async def enforce_policy(self, topics):  # On a real broker, a policy is a Java plug-in.
        if 0 <= int(topics[0].topic_configs.get("retention.ms", 0)) <= max_days * DAY_MS:
            return await create_topics(self, topics)
        errors = [(topic.name, PolicyViolationError.errno, "Too long.") for topic in topics]
        return SimpleNamespace(topic_errors=errors)

    monkeypatch.setattr(AIOKafkaAdminClient, "create_topics", enforce_policy)

    await create_missing_topics(cluster)

    warnings = [record for record in caplog.records if record.msg == "retention_refused"]
    assert [record.used_ms for record in warnings] == [used_ms] * (len(EVENTS) + 1)
    assert await read_retention_days(cluster, INSTALLATION_TOPIC) == 7  # Also Kafka's default.


async def test_retention_that_broker_rejects_as_invalid_is_lowered(cluster):
    cluster.env["MAILTABLE_KAFKA_RETENTION_DAYS"] = "1e12"  # Over 2**63 milliseconds.

    await create_missing_topics(cluster)

    assert await read_retention_days(cluster, "delivery-loaded") == 7


@pytest.mark.parametrize("evidence", ["offsets_setting", "assigned_replicas"])
async def test_stopped_brokers_do_not_lower_replica_count(cluster, monkeypatch, evidence):
    """The chaos run verifies this with three brokers."""
    describe_configs = AIOKafkaAdminClient.describe_configs

    async def report_three_offset_replicas(self, resources):
        [response] = await describe_configs(self, resources)
        [(*_, entries)] = response.resources
        assert [entry[:2] for entry in entries] == [("offsets.topic.replication.factor", "1")]
        entries[0] = (entries[0][0], "3")
        return [response]

    async def report_stopped_replicas(self):
        return [{"topic": "other", "partitions": [{"replicas": [1, 2, 3]}]}]

    if evidence == "offsets_setting":
        monkeypatch.setattr(AIOKafkaAdminClient, "describe_configs", report_three_offset_replicas)
    else:
        monkeypatch.setattr(AIOKafkaAdminClient, "describe_topics", report_stopped_replicas)

    with pytest.raises(TransientError, match=r"replication factor.*MAILTABLE_KAFKA_REPLICATION=3"):
        await create_missing_topics(cluster)


async def test_existing_topics_with_too_few_replicas_are_logged(cluster, caplog):
    await create_missing_topics(cluster)
    cluster.env["MAILTABLE_KAFKA_REPLICATION"] = "3"

    async with cluster.open_context() as ctx, (bus := open_bus(ctx, {})).run_in_background():
        await bus.wait_until_drained()

    [warning] = [record for record in caplog.records if record.msg == "too_few_replicas"]
    assert (len(warning.topics), warning.expected) == (len(EVENTS) + 1, 3)
