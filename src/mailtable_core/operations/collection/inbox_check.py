"""The test poll, which shows whether an inbox works and which feeds match its mail."""

import asyncio
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import select

from mailtable_contracts import File
from mailtable_core.context import Context
from mailtable_core.definitions.catalog import Catalog
from mailtable_core.definitions.feed.match_rules import MatchInput, RuleResult
from mailtable_core.errors import TransientError
from mailtable_core.operations.audit_log import record_audit_entry
from mailtable_core.operations.collection.inboxes import require_ingestion
from mailtable_core.rpc.client import send_request
from mailtable_core.rpc.collector_requests import PollTestRequest
from mailtable_core.state.tables.router import routings
from mailtable_core.text import format_count

ROUTING_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class PollTestMessage:
    id: str | None  # None in a dry run.
    received_at: datetime
    sender: str
    subject: str
    attachments: list[File]
    feeds: list[str]
    problem: str | None
    rules: list[RuleResult] = field(default_factory=list)  # For the requested feed.


@dataclass(frozen=True)
class PollTestResult:
    inbox: str
    seen: int
    processed: int
    unmatched: int
    dry_run: bool  # No mail was new, so the rules were evaluated on the latest messages.
    backlog: int
    messages: list[PollTestMessage]
    # The messages that the requested feed matched. `processed` counts those of any feed.
    matched_by_feed: int | None = None


async def run_test_poll(ctx: Context, inbox: str, feed: str | None = None) -> PollTestResult:
    """Collect one batch immediately, and report how its mail was routed.

    If no mail is new, evaluate the feeds' rules on the latest 20 messages without loading them.
    With `feed`, also return the result of each of that feed's rules.
    """
    await require_ingestion(ctx)
    catalog = await ctx.get_catalog()
    if feed is not None:
        catalog.get_entry("feeds", feed)
    response = await send_request(ctx, PollTestRequest(inbox))
    await record_audit_entry(ctx, "test poll", inbox, feed=feed, seen=len(response.messages))
    routable = {message.id: message for message in response.messages if not message.failed}
    if response.dry_run:
        feeds_by_id = {
            message.id: _find_matching_feeds(catalog, message) for message in routable.values()
        }
    else:
        feeds_by_id = await _wait_for_routing(ctx, set(routable))
    rules_by_id = {
        message.id: catalog.feeds[feed].evaluate_rules(message)
        for message in routable.values()
        if feed
    }
    messages = [
        PollTestMessage(
            id=None if response.dry_run else message.id,
            received_at=message.received_at,
            sender=message.shown_sender,
            subject=message.shown_subject,
            attachments=list(message.attachments),
            feeds=feeds_by_id.get(message.id, []),
            problem=message.problem,
            rules=rules_by_id.get(message.id, []),
        )
        for message in response.messages
    ]
    matched_count = sum(bool(message.feeds) for message in messages)
    return PollTestResult(
        inbox=inbox,
        seen=len(messages),
        processed=matched_count,
        unmatched=len(messages) - matched_count,
        dry_run=response.dry_run,
        backlog=response.backlog,
        messages=messages,
        matched_by_feed=sum(feed in message.feeds for message in messages) if feed else None,
    )


def _find_matching_feeds(catalog: Catalog, mail: MatchInput) -> list[str]:
    feeds = catalog.feeds.items()
    return [name for name, feed in feeds if feed.active and not feed.match(mail).failed_rule]


async def _wait_for_routing(ctx: Context, message_ids: set[str]) -> dict[str, list[str]]:
    query = select(routings.c.message_id, routings.c.feeds).where(
        routings.c.message_id.in_(message_ids)
    )
    for _ in range(ROUTING_TIMEOUT_SECONDS * 20):
        if len(rows := await ctx.state.fetch_rows(query)) == len(message_ids):
            return {row.message_id: row.feeds for row in rows}
        await asyncio.sleep(0.05)
    raise TransientError(
        f"The test poll collected {format_count(len(message_ids), 'message')}, but routing did not "
        f"finish within {ROUTING_TIMEOUT_SECONDS} seconds. Is the router running?"
    )
