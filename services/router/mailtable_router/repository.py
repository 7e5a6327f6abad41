"""Reads and writes routing decisions. A decision commits together with its events."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from sqlalchemy import Connection, delete, select, update

from mailtable_contracts import Event, FeedMatched, MessageUnmatched, stable_id
from mailtable_core.bus.outbox import emit_events
from mailtable_core.state.sql import build_upsert
from mailtable_core.state.tables.router import near_misses, routings
from mailtable_router.matcher import RoutingDecision

# The numbers of the matched attachments, by feed name.
PartsByFeed = dict[str, list[int]]


def read_matched_parts(db: Connection, message_ids: Sequence[str]) -> dict[str, PartsByFeed]:
    query = select(routings.c.message_id, routings.c.parts)
    rows = db.execute(query.where(routings.c.message_id.in_(message_ids)))
    return {row.message_id: row.parts for row in rows}


def record_new_decisions(
    db: Connection, decisions: list[RoutingDecision], now: datetime
) -> list[RoutingDecision]:
    """Store and return the decisions for messages that have none, so each is routed once."""
    if not decisions:
        return []
    routing_rows = [
        {
            "message_id": decision.message.id,
            "feeds": list(decision.matches),
            "parts": _get_parts_by_feed(decision),
            "routed_at": now,
            "unmatched_at": None if decision.matches else decision.message.received_at,
        }
        for decision in decisions
    ]
    statement = build_upsert(db, routings).on_conflict_do_nothing().returning(routings.c.message_id)
    inserted_ids = set(db.scalars(statement, routing_rows))
    new_decisions = [decision for decision in decisions if decision.message.id in inserted_ids]
    near_miss_rows = [
        {
            "message_id": decision.message.id,
            "feed": feed,
            "rule": rule,
            "received_at": decision.message.received_at,
        }
        for decision in new_decisions
        for feed, rule in decision.near_misses.items()
    ]
    if near_miss_rows:
        db.execute(build_upsert(db, near_misses).on_conflict_do_nothing(), near_miss_rows)
    emit_events(db, _build_events(new_decisions, now))
    return new_decisions


def record_replay_decisions(
    db: Connection, decisions: list[RoutingDecision], now: datetime
) -> None:
    """Merge the matches of `decisions` into the stored decisions."""
    for decision in decisions:
        message_id = decision.message.id
        is_of_message = routings.c.message_id == message_id
        stored_parts = db.scalar(select(routings.c.parts).where(is_of_message).with_for_update())
        parts = (stored_parts or {}) | _get_parts_by_feed(decision)
        statement = update(routings).where(is_of_message)
        db.execute(statement.values(feeds=list(parts), parts=parts, unmatched_at=None))
        is_matched_now = (near_misses.c.message_id == message_id) & near_misses.c.feed.in_(parts)
        db.execute(delete(near_misses).where(is_matched_now))
    emit_events(db, _build_events(decisions, now))


def _get_parts_by_feed(decision: RoutingDecision) -> PartsByFeed:
    return {feed: [file.part for file in files] for feed, files in decision.matches.items()}


def _build_events(decisions: list[RoutingDecision], now: datetime) -> Iterator[Event]:
    for decision in decisions:
        message = decision.message
        for feed, files in decision.matches.items():
            event_id = stable_id(message.id, "matched", feed, *(file.part for file in files))
            yield FeedMatched(id=event_id, time=now, message_id=message.id, feed=feed, files=files)
        if not decision.matches:
            event_id = stable_id(message.id, "unmatched")
            yield MessageUnmatched(
                id=event_id, time=now, message_id=message.id, inbox=message.inbox
            )
