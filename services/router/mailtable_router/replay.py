"""Finds the matches that the current feed definitions add to messages that are already routed."""

from collections.abc import Sequence

from sqlalchemy import Connection

from mailtable_core.context import Context
from mailtable_core.definitions.catalog import Catalog
from mailtable_core.queries.mail.message_matching import match_for_loading
from mailtable_core.queries.mail.routing_inputs import (
    list_routed_message_ids,
    read_delivery_keys,
    read_match_inputs,
)
from mailtable_core.rpc.messages import ReplayMatch
from mailtable_core.rpc.router_requests import ReplayMessagesRequest
from mailtable_router.matcher import RoutingDecision, match_feeds
from mailtable_router.repository import read_matched_parts, record_replay_decisions

REPLAY_BATCH_SIZE = 1000


async def replay_messages(ctx: Context, request: ReplayMessagesRequest) -> list[ReplayMatch]:
    state, catalog = ctx.state, await ctx.get_catalog()
    feed_names = set(request.feeds or catalog.feeds) & set(catalog.feeds)
    inboxes = {inbox for name in feed_names for inbox in catalog.feeds[name].inbox}
    # An unrouted message needs no replay: its event is still pending.
    message_ids = await state.read(
        list_routed_message_ids, inboxes, request.message_ids, request.since
    )
    matches: list[ReplayMatch] = []
    for offset in range(0, len(message_ids), REPLAY_BATCH_SIZE):
        batch_ids = message_ids[offset : offset + REPLAY_BATCH_SIZE]
        decisions = await state.read(_find_new_matches, catalog, feed_names, batch_ids)
        if not request.dry_run:
            await state.write(record_replay_decisions, decisions, ctx.now())
        for decision in decisions:
            matches += _build_replay_matches(decision)
    return matches


def _find_new_matches(
    db: Connection, catalog: Catalog, feed_names: set[str], message_ids: Sequence[str]
) -> list[RoutingDecision]:
    """Return the matches with `feed_names` that have no delivery or include a new attachment."""
    parts_by_message = read_matched_parts(db, message_ids)
    delivery_keys = read_delivery_keys(db, message_ids)
    decisions = []
    for message in read_match_inputs(db, message_ids):
        new_matches = {}
        for name, files in match_feeds(catalog, message).matches.items():
            routed_parts = parts_by_message.get(message.id, {}).get(name, ())
            has_new_part = any(file.part not in routed_parts for file in files)
            is_new = has_new_part or (message.id, name) not in delivery_keys
            if not is_new or name not in feed_names:
                continue
            match = match_for_loading(name, catalog.feeds[name], message, message.received_at)
            if match.failed_rule is None:
                new_matches[name] = files
        if new_matches:
            decisions.append(RoutingDecision(message, new_matches))
    return decisions


def _build_replay_matches(decision: RoutingDecision) -> list[ReplayMatch]:
    message = decision.message
    return [
        ReplayMatch(message.id, message.received_at, message.shown_subject, feed, list(files))
        for feed, files in decision.matches.items()
    ]
