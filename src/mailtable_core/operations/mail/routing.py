"""Explains routing decisions, evaluates match rules, and replays stored mail."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from pydantic import ValidationError
from sqlalchemy import Row, Select, select

from mailtable_core.context import Context
from mailtable_core.definitions.errors import InvalidDefinitionsError, convert_validation_error
from mailtable_core.definitions.feed.match_rules import MatchInput, MatchRules, RuleResult
from mailtable_core.definitions.feed.payload_options import BODY_PART
from mailtable_core.errors import PermanentError
from mailtable_core.operations.audit_log import record_audit_entry
from mailtable_core.operations.id_prefix import resolve_id_prefix
from mailtable_core.operations.mail.match_distance import compute_match_distance
from mailtable_core.queries.mail.ignored_attachments import list_ignored_attachments
from mailtable_core.queries.mail.message_matching import evaluate_feed_rules
from mailtable_core.rpc.client import send_request
from mailtable_core.rpc.loader_requests import MatchedParts, SimulateLoadsRequest
from mailtable_core.rpc.messages import ReplayMatch
from mailtable_core.rpc.router_requests import ReplayMessagesRequest
from mailtable_core.state.tables.collector import messages
from mailtable_core.state.tables.router import routings

# Reading files takes time, so a dry run reads those of the first matches only.
MAX_SIMULATED_MATCHES = 100

_IGNORED_AUTO_REPLY_RESULT = RuleResult(
    rule="auto_reply",
    passed=False,
    expected="the feed's table or link, or a message that is not an automatic reply",
    seen="an automatic reply without the feed's table or link",
    fix=None,
)


@dataclass(frozen=True)
class FeedMatchResult:
    """The result of one feed's rules for one message."""

    message_id: str
    received_at: datetime
    sender: str
    subject: str
    filenames: list[str]
    matches: bool
    rules: list[RuleResult]


@dataclass(frozen=True)
class RoutingExplanation:
    message_id: str
    routed_to: list[str] | None  # The recorded decision; None until routed.
    feeds: dict[str, FeedMatchResult]  # With the current definitions, closest first.


async def explain_routing(
    ctx: Context, message_id: str, *, feeds: Sequence[str] = ()
) -> RoutingExplanation:
    """Evaluate the rules of `feeds`, by default of every feed, on a message."""
    message_id = await resolve_id_prefix(ctx, messages, message_id, "message")
    [message] = await ctx.state.fetch_rows(_select_messages().where(messages.c.id == message_id))
    routing_rows = await ctx.state.fetch_rows(
        select(routings.c.feeds).filter_by(message_id=message_id)
    )
    catalog, mail = await ctx.get_catalog(), MatchInput.from_mapping(message._asdict())
    results = {}
    for name in feeds or catalog.feeds:
        catalog.get_entry("feeds", name)
        rules = evaluate_feed_rules(name, catalog.feeds[name], mail, message.received_at)
        if mail.inbox not in catalog.inboxes:  # A feed cannot name a deleted inbox.
            rules = [
                replace(rule, fix=None, additive_fix=None) if rule.rule == "inbox" else rule
                for rule in rules
            ]
        results[name] = _build_match_result(message, rules)
    if message.is_auto_reply:
        # The loader decides this rule for a body or a link, because the router reads no bodies.
        for ignored in await ctx.state.read(list_ignored_attachments, message_id):
            result = results.get(ignored.feed)
            if result and result.matches and ignored.part <= BODY_PART:
                rules = [*result.rules, _IGNORED_AUTO_REPLY_RESULT]
                results[ignored.feed] = replace(result, matches=False, rules=rules)
    sorted_names = sorted(results, key=lambda name: compute_match_distance(results[name].rules))
    return RoutingExplanation(
        message_id,
        routing_rows[0].feeds if routing_rows else None,
        {name: results[name] for name in sorted_names},
    )


async def evaluate_patterns(
    ctx: Context, spec: dict[str, Any], *, limit: int = 20
) -> list[FeedMatchResult]:
    """Evaluate the match rules in `spec` on the latest messages of its inboxes."""
    rules = {key: spec[key] for key in MatchRules.model_fields if spec.get(key)}
    try:
        match_rules = MatchRules.model_validate({"sender": {"glob": "*"}} | rules)
    except ValidationError as error:
        raise InvalidDefinitionsError(convert_validation_error(error, MatchRules, ())) from None
    query = _select_messages().where(messages.c.inbox.in_(match_rules.inbox))
    rows = await ctx.state.fetch_rows(query.order_by(messages.c.received_at.desc()).limit(limit))
    return [
        _build_match_result(row, match_rules.evaluate_rules(MatchInput.from_mapping(row._asdict())))
        for row in rows
    ]


async def replay_messages(
    ctx: Context,
    *,
    feeds: Sequence[str] = (),
    message_ids: Sequence[str] = (),
    since: datetime | None = None,
    dry_run: bool = False,
) -> list[ReplayMatch]:
    """Route stored mail with the current feeds, and return the new matches."""
    catalog = await ctx.get_catalog()
    for name in feeds:
        catalog.get_entry("feeds", name)
        if not catalog.feeds[name].active:
            raise PermanentError(f"Feed {name} is inactive. Activate it first.")
    resolved_ids = [
        await resolve_id_prefix(ctx, messages, prefix, "message") for prefix in message_ids
    ]
    request = ReplayMessagesRequest(
        feeds=feeds, message_ids=resolved_ids, since=since, dry_run=dry_run
    )
    matches = await send_request(ctx, request)
    if dry_run:
        simulated_matches = await _simulate_loads(ctx, matches[:MAX_SIMULATED_MATCHES])
        return simulated_matches + matches[MAX_SIMULATED_MATCHES:]
    await record_audit_entry(
        ctx, "replay", ", ".join(feeds or resolved_ids), since=since, matches=len(matches)
    )
    return matches


async def _simulate_loads(ctx: Context, matches: list[ReplayMatch]) -> list[ReplayMatch]:
    """Send all `matches` in one request, because a file's outcome depends on earlier files."""
    if not matches:
        return []
    matched_parts = [
        MatchedParts(match.feed, match.message_id, [file.part for file in match.files])
        for match in matches
    ]
    outcomes_by_match = await send_request(ctx, SimulateLoadsRequest(matched_parts))
    return [
        replace(match, outcomes=outcomes)
        for match, outcomes in zip(matches, outcomes_by_match, strict=True)
    ]


def _select_messages() -> Select[*tuple[Any, ...]]:
    return select(*(column for column in messages.c if column.name != "record"))


def _build_match_result(message: Row[*tuple[Any, ...]], rules: list[RuleResult]) -> FeedMatchResult:
    return FeedMatchResult(
        message_id=message.id,
        received_at=message.received_at,
        sender=message.shown_sender,
        subject=message.shown_subject,
        filenames=[file["filename"] for file in message.attachments],
        matches=all(rule.passed for rule in rules),
        rules=rules,
    )
