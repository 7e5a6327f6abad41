"""Inbox statuses, poll requests, rescans, and pausing ingestion."""

from dataclasses import dataclass
from datetime import date, datetime
from math import ceil
from typing import Literal

from sqlalchemy import Connection, select

from mailtable_core.context import Context
from mailtable_core.definitions.inbox.base import Inbox
from mailtable_core.errors import ConflictError
from mailtable_core.operations.audit_log import record_audit_entry
from mailtable_core.queries.health.inbox_health import read_checkpoints, read_inbox_problems
from mailtable_core.queries.health.problems import HealthProblem
from mailtable_core.queries.inboxes import compute_next_poll_time
from mailtable_core.rpc.client import send_request
from mailtable_core.rpc.collector_requests import (
    ClearBackoffRequest,
    PollOnceRequest,
    RescanRequest,
)
from mailtable_core.state.signals import send_signal
from mailtable_core.state.sql import build_upsert
from mailtable_core.state.tables.collector import (
    COLLECTOR_SIGNAL,
    INGESTION_PAUSED_COUNTER,
    Checkpoint,
    polls,
)
from mailtable_core.state.tables.shared import counters

InboxState = Literal["new", "ok", "failing", "needs_rescan", "disabled", "paused"]


@dataclass(frozen=True)
class InboxStatus:
    name: str
    # `paused` is all ingestion; `needs_rescan` is this inbox, after its mailbox changed.
    status: InboxState
    host: str
    username: str
    folder: str
    enabled: bool
    poll_interval_minutes: float
    last_attempt_at: datetime | None
    last_success_at: datetime | None
    next_attempt_at: datetime | None
    backlog: int
    failure: str | None
    failing_since: datetime | None


@dataclass(frozen=True)
class PollSummary:
    cause: str
    started_at: datetime
    finished_at: datetime
    messages: int
    failure: str | None


@dataclass(frozen=True)
class PollRequestResult:
    inbox: str
    status: Literal["queued", "skipped"]
    reason: str | None = None


@dataclass(frozen=True)
class RescanResult:
    inbox: str
    since: datetime | None  # None: from the beginning.


async def list_inboxes(
    ctx: Context, *, limit: int | None = None, offset: int = 0
) -> list[InboxStatus]:
    """Return inboxes by name, each with its health."""
    catalog = await ctx.get_catalog()
    inboxes = list(catalog.inboxes.items())[offset:][:limit]
    checkpoints_by_inbox = await ctx.state.read(read_checkpoints, catalog)
    is_paused = await ctx.is_ingestion_paused()
    return [
        _build_inbox_status(inbox, checkpoints_by_inbox[name], is_paused, ctx.now())
        for name, inbox in inboxes
    ]


async def get_inbox(ctx: Context, name: str) -> InboxStatus:
    """Return one inbox with its health."""
    (await ctx.get_catalog()).get_entry("inboxes", name)
    return next(inbox for inbox in await list_inboxes(ctx) if inbox.name == name)


async def list_inbox_problems(ctx: Context) -> dict[str, HealthProblem]:
    """Return, by inbox, the problem that its feeds have because no mail is collected."""
    catalog, email_enabled = await ctx.get_catalog(), ctx.settings.email_enabled
    return await ctx.state.read(
        read_inbox_problems, catalog, ctx.now(), email_enabled=email_enabled
    )


async def list_polls(
    ctx: Context, inbox: str, *, limit: int | None = 50, offset: int = 0
) -> list[PollSummary]:
    """Return an inbox's latest polls, newest first."""
    (await ctx.get_catalog()).get_entry("inboxes", inbox)
    query = select(polls).where(polls.c.inbox == inbox).order_by(polls.c.id.desc())
    return [
        PollSummary(row.cause, row.started_at, row.finished_at, row.messages, row.failure)
        for row in await ctx.state.fetch_rows(query.limit(limit).offset(offset))
    ]


async def request_polls(ctx: Context, inbox: str | None = None) -> list[PollRequestResult]:
    """Queue a poll of one inbox, or of all enabled ones, where the interval has passed.

    Naming a failing inbox ends its backoff.
    """
    await require_ingestion(ctx)
    if inbox is None:
        inboxes = [status for status in await list_inboxes(ctx) if status.enabled]
        results = [_build_poll_request_result(status, ctx.now()) for status in inboxes]
    else:
        results = [await _request_named_poll(ctx, inbox)]
    await ctx.state.write(send_signal, COLLECTOR_SIGNAL)
    if any(result.status == "queued" for result in results):
        await record_audit_entry(ctx, "collect now" if inbox else "poll all", inbox or "")
    return results


async def poll_to_completion(ctx: Context, inbox: str) -> str | None:
    """Poll `inbox` until it has no backlog, for up to a day. Return an error message, or None."""
    return await send_request(ctx, PollOnceRequest(inbox))


async def rescan_inbox(
    ctx: Context, inbox: str, since: date | Literal["beginning"] | None = None
) -> RescanResult:
    """Read a folder again from a date: to resume after its mailbox changed, or to backfill.

    The default leaves no gap. Mail that was collected before is recognised.
    """
    await require_ingestion(ctx)
    start = await send_request(ctx, RescanRequest(inbox, since))
    await record_audit_entry(ctx, "rescan", inbox, since=since)
    return RescanResult(inbox, start)


async def pause_ingestion(ctx: Context) -> None:
    """Stop collecting from every inbox. Mail that was collected is still loaded."""
    await ctx.state.write(_set_paused, 1)
    await record_audit_entry(ctx, "pause ingestion")


async def resume_ingestion(ctx: Context) -> None:
    """Resume collecting from each inbox's checkpoint."""
    await ctx.state.write(_set_paused, 0)
    await record_audit_entry(ctx, "resume ingestion")


async def require_ingestion(ctx: Context) -> None:
    if not ctx.settings.email_enabled:
        raise ConflictError(
            "Email ingestion is switched off. Set MAILTABLE_EMAIL_ENABLED=true first."
        )
    if await ctx.is_ingestion_paused():
        raise ConflictError("Ingestion is paused, and must be resumed first: `mailtable resume`.")


async def _request_named_poll(ctx: Context, inbox: str) -> PollRequestResult:
    status, now = await get_inbox(ctx, inbox), ctx.now()
    last_attempt_at = status.last_attempt_at
    is_backing_off = status.failure and status.next_attempt_at and status.next_attempt_at > now
    if not (is_backing_off and last_attempt_at):
        return _build_poll_request_result(status, now)
    # Limited like a test poll, because repeated failed sign-ins can lock the account.
    remaining_seconds = ctx.settings.test_poll_seconds - (now - last_attempt_at).total_seconds()
    if remaining_seconds > 0:
        reason = f"A poll has just failed. Try again in {ceil(remaining_seconds)} s."
        return PollRequestResult(inbox, "skipped", reason)
    await send_request(ctx, ClearBackoffRequest(inbox))
    status = await get_inbox(ctx, inbox)
    if status.last_attempt_at != last_attempt_at:  # The collector has already started the poll.
        return PollRequestResult(inbox, "queued")
    return _build_poll_request_result(status, ctx.now())


def _set_paused(db: Connection, value: int) -> None:
    insert = build_upsert(db, counters).values(name=INGESTION_PAUSED_COUNTER, value=value)
    db.execute(insert.on_conflict_do_update(index_elements=["name"], set_={"value": value}))
    send_signal(db, COLLECTOR_SIGNAL)


def _build_inbox_status(
    inbox: Inbox, checkpoint: Checkpoint, is_paused: bool, now: datetime
) -> InboxStatus:
    is_polled = inbox.enabled and not is_paused and not checkpoint.paused
    return InboxStatus(
        name=checkpoint.inbox,
        status=_get_status_name(inbox, checkpoint, is_paused),
        host=inbox.server_host,
        username=inbox.username,
        folder=inbox.folder,
        enabled=inbox.enabled,
        poll_interval_minutes=inbox.poll_interval_minutes,
        last_attempt_at=checkpoint.last_attempt_at,
        last_success_at=checkpoint.last_success_at,
        next_attempt_at=compute_next_poll_time(inbox, checkpoint, now) if is_polled else None,
        backlog=checkpoint.backlog,
        failure=checkpoint.failure,
        failing_since=checkpoint.failing_since,
    )


def _build_poll_request_result(inbox: InboxStatus, now: datetime) -> PollRequestResult:
    if inbox.next_attempt_at is None:
        return PollRequestResult(
            inbox.name, "skipped", inbox.failure if inbox.enabled else "The inbox is disabled."
        )
    if inbox.next_attempt_at > now:
        delay_name = "back-off" if inbox.failure else "poll interval"
        reason = f"The {delay_name} has not passed. Next poll: {inbox.next_attempt_at:%F %T} UTC."
        return PollRequestResult(inbox.name, "skipped", reason)
    return PollRequestResult(inbox.name, "queued")


def _get_status_name(inbox: Inbox, checkpoint: Checkpoint, is_paused: bool) -> InboxState:
    if not inbox.enabled:
        return "disabled"
    if checkpoint.paused:
        return "needs_rescan"
    if is_paused:
        return "paused"
    if checkpoint.failure:
        return "failing"
    return "ok" if checkpoint.last_success_at else "new"
