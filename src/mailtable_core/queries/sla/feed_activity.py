"""Reads the recent messages and deliveries that can explain why a feed is overdue."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, Connection, Select, exists, func, literal, or_, select

from mailtable_core.definitions.feed.match_rules import MatchInput
from mailtable_core.state.tables.base import UtcDateTime
from mailtable_core.state.tables.collector import messages
from mailtable_core.state.tables.loader import deliveries, ignored_parts, outages
from mailtable_core.state.tables.router import near_misses, routings
from mailtable_core.state.tables.sla import breaches, feed_sla_states
from mailtable_core.statuses import DeliveryStatus

# The number of an inbox's newest messages that are searched.
MAX_SEARCHED_MESSAGES = 1000

_EPOCH = literal(datetime(1970, 1, 1, tzinfo=UTC), UtcDateTime)
_HEADER_COLUMNS = messages.c[
    "id", "inbox", "sender", "subject", "problem", "is_auto_reply", "received_at"
]

RecordT = TypeVar("RecordT")


class RecentDelivery(NamedTuple):
    feed: str
    id: str
    message_id: str
    part: int
    status: str
    received_at: datetime
    finished_at: datetime | None
    reason_code: str | None
    reason_row: int | None
    reason_column: str | None
    destination: str
    table_schema: str
    table_name: str
    problem: str | None  # Of the message.


class RecentNearMiss(NamedTuple):
    feed: str
    message_id: str
    rule: str
    received_at: datetime
    matched_feeds: list[str]


@dataclass(frozen=True, kw_only=True)
class UnprocessedMessage(MatchInput):
    """A message that has failed, is unrouted, or is matched and has no delivery yet."""

    id: str
    received_at: datetime
    failed: bool
    matched_feeds: list[str] | None  # None until the message is routed.


@dataclass(frozen=True, kw_only=True)
class RoutedMessage(MatchInput):
    id: str
    received_at: datetime
    collected_at: datetime
    matched_feeds: list[str]


def read_recent_deliveries(db: Connection, feeds: Sequence[str]) -> dict[str, list[RecentDelivery]]:
    """Return each feed's newest delivery of each status since its last arrival, newest first."""
    query = (
        select(*deliveries.c["feed", "id", "message_id", "status", "received_at", "finished_at"])
        .add_columns(*deliveries.c["part", "reason_code", "reason_row", "reason_column"])
        .add_columns(*deliveries.c["destination", "table_schema", "table_name"], messages.c.problem)
        .outerjoin(messages, messages.c.id == deliveries.c.message_id)
    )
    return _read_newest_per_group(db, RecentDelivery, query, feeds, deliveries.c.status)


def read_recent_near_misses(
    db: Connection, feeds: Sequence[str]
) -> dict[str, list[RecentNearMiss]]:
    """Return each feed's newest near miss that matched another feed, and that matched none."""
    query = (
        select(*near_misses.c["feed", "message_id", "rule", "received_at"])
        .add_columns(routings.c.feeds.label("matched_feeds"))
        .join_from(near_misses, routings, routings.c.message_id == near_misses.c.message_id)
    )
    is_matched = func.json_array_length(routings.c.feeds) > 0
    return _read_newest_per_group(db, RecentNearMiss, query, feeds, is_matched)


def read_outage_causes(db: Connection) -> dict[tuple[str, str, str], str]:
    """Return the cause of each outage by destination, schema and table name."""
    rows = db.execute(select(outages))
    return {(row.destination, row.table_schema, row.table_name): row.cause for row in rows}


def list_unprocessed_messages(db: Connection, inbox: str) -> list[UnprocessedMessage]:
    """Return the unprocessed messages among the newest of `inbox`, newest first."""
    newest = (
        select(*_HEADER_COLUMNS, messages.c.failed)
        .where(messages.c.inbox == inbox)
        .order_by(messages.c.received_at.desc())
        .limit(MAX_SEARCHED_MESSAGES)
        .subquery()
    )
    is_matched = func.json_array_length(routings.c.feeds) > 0
    has_delivery = exists().where(deliveries.c.message_id == newest.c.id)
    has_ignored_part = exists().where(ignored_parts.c.message_id == newest.c.id)
    query = (
        select(newest, routings.c.feeds.label("matched_feeds"))
        .outerjoin(routings, routings.c.message_id == newest.c.id)
        .where(routings.c.feeds.is_(None) | (is_matched & ~has_delivery & ~has_ignored_part))
        .order_by(newest.c.received_at.desc())
    )
    return [UnprocessedMessage(**row) for row in db.execute(query).mappings()]


def list_routed_messages(db: Connection, inbox: str) -> list[RoutedMessage]:
    """Return the newest routed messages of `inbox`, newest first."""
    query = (
        select(*_HEADER_COLUMNS, *messages.c["collected_at", "attachments", "damaged_files"])
        .add_columns(messages.c.is_auto_reply, routings.c.feeds.label("matched_feeds"))
        .join_from(messages, routings, routings.c.message_id == messages.c.id)
        .where(messages.c.inbox == inbox)
        .order_by(messages.c.received_at.desc())
        .limit(MAX_SEARCHED_MESSAGES)
    )
    return [RoutedMessage.from_mapping(row) for row in db.execute(query).mappings()]


def read_redacted_headers(db: Connection, message_id: str) -> tuple[str, str] | None:
    """Return the redacted sender and subject, or None if the message has been deleted."""
    query = select(messages.c.shown_sender, messages.c.shown_subject)
    row = db.execute(query.where(messages.c.id == message_id)).first()
    return (row.shown_sender, row.shown_subject) if row else None


def sample_active_overdue_feeds(
    db: Connection, *, routed_since: datetime, causes: Collection[str], limit: int
) -> Sequence[str]:
    """Return overdue feeds with a waiting delivery, a new near miss or a cause in `causes`.

    If there are more than `limit`, successive calls return different random samples.
    """
    has_waiting_delivery = exists().where(
        deliveries.c.feed == breaches.c.feed, deliveries.c.status == DeliveryStatus.WAITING
    )
    has_new_near_miss = exists().where(
        near_misses.c.feed == breaches.c.feed,
        near_misses.c.received_at >= func.coalesce(breaches.c.last_received_at, _EPOCH),
        routings.c.message_id == near_misses.c.message_id,
        routings.c.routed_at >= routed_since,
    )
    query = select(breaches.c.feed).where(
        breaches.c.closed_at.is_(None),
        or_(has_waiting_delivery, has_new_near_miss, breaches.c.cause.in_(causes)),
    )
    return db.scalars(query.order_by(func.random()).limit(limit)).all()


def _read_newest_per_group(
    db: Connection,
    record_type: type[RecordT],
    query: Select[*tuple[Any, ...]],
    feeds: Sequence[str],
    group_key: ColumnElement[Any],
) -> dict[str, list[RecordT]]:
    """Return the newest row of `query` for each feed and `group_key`, since the last arrival."""
    feed, received_at = query.selected_columns.feed, query.selected_columns.received_at
    rank = func.row_number().over(partition_by=(feed, group_key), order_by=received_at.desc())
    ranked = (
        query.add_columns(rank.label("recency_rank"))
        .join(feed_sla_states, feed_sla_states.c.feed == feed)
        .where(
            feed_sla_states.c.feed.in_(feeds),
            received_at >= func.coalesce(feed_sla_states.c.last_received_at, _EPOCH),
        )
        .subquery()
    )
    newest = (
        select(*(column for column in ranked.c if column.name != "recency_rank"))
        .where(ranked.c.recency_rank == 1)
        .order_by(ranked.c.received_at.desc())
    )
    records_by_feed: dict[str, list[RecordT]] = defaultdict(list)
    for row in db.execute(newest):
        records_by_feed[row.feed].append(record_type(**row._asdict()))
    return records_by_feed
