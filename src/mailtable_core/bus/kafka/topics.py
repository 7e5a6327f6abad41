"""Creates topics with enough replicas, and with a retention that the cluster accepts."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from aiokafka.admin import NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import (
    IncompatibleBrokerVersion,
    InvalidConfigurationError,
    InvalidRequestError,
    PolicyViolationError,
    TopicAlreadyExistsError,
    for_code,
)

from mailtable_core.errors import TransientError
from mailtable_core.settings import Settings

log = logging.getLogger(__name__)

INSTALLATION_TOPIC = "mailtable-installation"
DEFAULT_REPLICA_COUNT = 3
DAY_MS = 86_400_000
UNLIMITED_RETENTION_MS = -1
# The maximum of Event Hubs Standard, whose default is shorter.
FALLBACK_RETENTION_MS = 7 * DAY_MS

_OFFSETS_REPLICATION_KEY = "offsets.topic.replication.factor"
_REFUSED_CONFIG_ERRORS = (InvalidConfigurationError, InvalidRequestError, PolicyViolationError)


async def create_topics(client: Any, settings: Settings, names: Sequence[str]) -> None:
    replica_count = settings.kafka_replication or await _choose_replica_count(client)
    if (name := settings.kafka_topic_prefix + INSTALLATION_TOPIC) in names:
        await _create_with_fallback(
            client,
            [name],
            partition_count=1,
            replica_count=replica_count,
            retention_ms=UNLIMITED_RETENTION_MS,
        )
    if event_topics := [other for other in names if other != name]:
        await _create_with_fallback(
            client,
            event_topics,
            partition_count=settings.kafka_partitions,
            replica_count=replica_count,
            retention_ms=round(settings.kafka_retention_days * DAY_MS),
        )


async def report_low_replication(client: Any, settings: Settings, names: Sequence[str]) -> None:
    """Log the topics that have fewer replicas than a new topic would get."""
    broker_count = len((await client.describe_cluster())["brokers"])
    expected_count = settings.kafka_replication or min(DEFAULT_REPLICA_COUNT, broker_count)
    if topics := [
        topic["topic"]
        for topic in await client.describe_topics(list(names))
        if any(len(partition["replicas"]) < expected_count for partition in topic["partitions"])
    ]:
        log.warning("too_few_replicas", extra={"topics": topics, "expected": expected_count})


async def _choose_replica_count(client: Any) -> int:
    """Return DEFAULT_REPLICA_COUNT, unless the cluster is smaller with all its brokers running."""
    brokers = (await client.describe_cluster())["brokers"]  # Omits the brokers that are down.
    if len(brokers) >= DEFAULT_REPLICA_COUNT:
        return DEFAULT_REPLICA_COUNT
    assigned_ids = _collect_replica_ids(await client.describe_topics())
    broker_count = max(
        len(assigned_ids | {broker["node_id"] for broker in brokers}),
        # Consumer groups need this many brokers, so a smaller cluster has lowered the setting.
        await _read_offsets_replica_count(client, brokers[0]["node_id"]),
    )
    return min(DEFAULT_REPLICA_COUNT, broker_count)


def _collect_replica_ids(topics: Sequence[Mapping[str, Any]]) -> set[int]:
    return {
        broker_id
        for topic in topics
        for partition in topic["partitions"]
        for broker_id in partition["replicas"]
    }


async def _read_offsets_replica_count(client: Any, broker_id: int) -> int:
    """Return 1 if the broker does not disclose the setting, as without a DescribeConfigs ACL."""
    resource = ConfigResource(
        ConfigResourceType.BROKER, str(broker_id), {_OFFSETS_REPLICATION_KEY: None}
    )
    try:
        [response] = await client.describe_configs([resource])
    except IncompatibleBrokerVersion:
        return 1
    values = {name: value for *_, entries in response.resources for name, value, *_ in entries}
    return int(values.get(_OFFSETS_REPLICATION_KEY) or 1)


async def _create_with_fallback(
    client: Any,
    names: Sequence[str],
    *,
    partition_count: int,
    replica_count: int,
    retention_ms: int,
) -> None:
    """Try `retention_ms`, then FALLBACK_RETENTION_MS if shorter, then the broker's default."""
    candidates: list[int | None] = [retention_ms, None]
    if not 0 <= retention_ms <= FALLBACK_RETENTION_MS:
        candidates.insert(1, FALLBACK_RETENTION_MS)
    for candidate_ms in candidates:
        config = {
            "cleanup.policy": "delete",  # Compaction would keep one event for each feed.
            "min.insync.replicas": "2" if replica_count > 2 else "1",
        }
        if candidate_ms is not None:
            config["retention.ms"] = str(candidate_ms)
        response = await client.create_topics(
            [NewTopic(name, partition_count, replica_count, topic_configs=config) for name in names]
        )
        refused_names = []
        for name, error_code, *error_texts in response.topic_errors:
            error_type = for_code(error_code)
            if error_type in _REFUSED_CONFIG_ERRORS and candidate_ms is not None:
                refused_names.append(name)
            elif error_code and error_type is not TopicAlreadyExistsError:
                cause = next(filter(None, error_texts), error_type.__name__).rstrip(".")
                raise TransientError(
                    f"Cannot create the Kafka topic {name}: {cause}. The request had "
                    f"MAILTABLE_KAFKA_REPLICATION={replica_count}."
                )
            elif not error_code and candidate_ms != retention_ms:
                log_fields = {"topic": name, "requested_ms": retention_ms, "used_ms": candidate_ms}
                log.warning("retention_refused", extra=log_fields)
        if not (names := refused_names):
            return
