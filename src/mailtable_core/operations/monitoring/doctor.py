"""Checks the installation without changing it, and suggests a fix for each finding."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal
from uuid import uuid4

from sqlalchemy import select

from mailtable_core.context import Context
from mailtable_core.definitions.catalog import SINGULAR_KIND_NAMES, Catalog
from mailtable_core.definitions.feed.sla_options import TARGET_ROLES
from mailtable_core.errors import MailtableError
from mailtable_core.operations.collection.inboxes import InboxStatus, list_inboxes
from mailtable_core.operations.destinations import check_destination
from mailtable_core.operations.monitoring.feeds import group_problems, list_feeds
from mailtable_core.queries.health.problems import STALL_TIMEOUT
from mailtable_core.rpc.client import send_request
from mailtable_core.rpc.collector_requests import CheckInboxRequest
from mailtable_core.state.tables.shared import outbox

MAX_CONCURRENT_CHECKS = 20


@dataclass(frozen=True)
class DoctorFinding:
    severity: Literal["error", "warning"]
    subject: str
    problem: str
    fix: str


async def run_doctor(ctx: Context) -> list[DoctorFinding]:
    """Sign in to every inbox and destination, and check each feed's health. Errors come first."""
    catalog = await ctx.get_catalog()
    semaphore = asyncio.Semaphore(MAX_CONCURRENT_CHECKS)

    async def run_check(check: AsyncIterator[DoctorFinding]) -> list[DoctorFinding]:
        async with semaphore:
            return [finding async for finding in check]

    checks = [
        _check_storage(ctx),
        _check_backlog(ctx),
        *(_check_inbox(ctx, inbox) for inbox in await list_inboxes(ctx) if inbox.enabled),
        *(_check_destination(ctx, name) for name in catalog.destinations),
    ]
    findings = list(chain.from_iterable(await asyncio.gather(*map(run_check, checks))))
    findings += await _check_feed_health(ctx, findings)
    return sorted(
        [*_check_definitions(ctx, catalog), *findings], key=lambda finding: finding.severity
    )


def _check_definitions(ctx: Context, catalog: Catalog) -> Iterator[DoctorFinding]:
    if not catalog.feeds:
        fix = "Make one from a sample with `mailtable infer`, or in the console."
        yield DoctorFinding("warning", "feeds", "There are no feeds.", fix)
    for (kind, name), entry in catalog.entries.items():
        for key, secret in entry.definition.get_secrets().items():
            try:
                ctx.cipher.resolve_secret(secret)
            except MailtableError as error:
                # In a cluster, a reference may be meant for another service's pod.
                if secret.sealed or not ctx.settings.kafka_servers:
                    problem = f"The secret `{key}` cannot be read."
                    yield DoctorFinding(
                        "error", f"{SINGULAR_KIND_NAMES[kind]} {name}", problem, str(error)
                    )
    for name, feed in catalog.feeds.items():
        channel_kinds = [
            target[0] for role in TARGET_ROLES if (target := feed.get_notification_target(role))
        ]
        if "email" in channel_kinds and not (ctx.settings.smtp_host or ctx.settings.kafka_servers):
            problem = "The feed sends reminders by email, but no SMTP server is set."
            yield DoctorFinding("error", f"feed {name}", problem, "Set MAILTABLE_SMTP_HOST.")
        if feed.active and not (feed.expected_interval or feed.schedule):
            problem = "The feed is never due, so a missing file raises no reminder."
            yield DoctorFinding(
                "warning", f"feed {name}", problem, "Set expected_interval or schedule."
            )


async def _check_storage(ctx: Context) -> AsyncIterator[DoctorFinding]:
    key = f"doctor-{uuid4()}"
    try:
        await ctx.originals.put({key: b""})
        await ctx.originals.delete([key])
    except MailtableError as error:
        yield DoctorFinding("error", "originals", str(error), "Check MAILTABLE_ORIGINALS_URL.")


async def _check_inbox(ctx: Context, inbox: InboxStatus) -> AsyncIterator[DoctorFinding]:
    subject = f"inbox {inbox.name}"
    if inbox.status == "needs_rescan":
        yield DoctorFinding(
            "error", subject, inbox.failure or "", f"Run `mailtable rescan {inbox.name}`."
        )
    elif inbox.status != "paused":
        try:
            await send_request(ctx, CheckInboxRequest(inbox.name))
        except MailtableError as error:
            yield DoctorFinding(
                "error", subject, str(error), "Correct the cause, and run the doctor again."
            )


async def _check_destination(ctx: Context, name: str) -> AsyncIterator[DoctorFinding]:
    subject = f"destination {name}"
    try:
        check = await check_destination(ctx, name)
    except MailtableError as error:
        yield DoctorFinding("error", subject, str(error), "Start the loader: `mailtable run`.")
        return
    if check.problem:
        yield DoctorFinding(
            "error", subject, check.problem, "Check `url`, and that the server is up."
        )
    for table in check.tables:
        if table.problem:
            fix = f"`mailtable ddl {table.feed}` prints the table that the feed needs."
            yield DoctorFinding("error", f"feed {table.feed}", table.problem, fix)


async def _check_backlog(ctx: Context) -> AsyncIterator[DoctorFinding]:
    if await ctx.is_ingestion_paused():
        fix = "Run `mailtable resume`, and see that MAILTABLE_EMAIL_ENABLED is not false."
        yield DoctorFinding("warning", "inboxes", "No mail is being collected.", fix)
    is_stalled = outbox.c.sent_at.is_(None) & (outbox.c.created_at < ctx.now() - STALL_TIMEOUT)
    if await ctx.state.fetch_rows(select(outbox.c.id).where(is_stalled).limit(1)):
        fix = "Check that every service is running and, in a cluster, that Kafka is up."
        yield DoctorFinding("error", "events", "Events are waiting to be sent.", fix)


async def _check_feed_health(
    ctx: Context, findings: Sequence[DoctorFinding]
) -> list[DoctorFinding]:
    """Convert the feeds' health problems, except failures that `findings` already report."""
    failing_subjects = {finding.subject for finding in findings if finding.severity == "error"}
    health_findings = []
    for problem, feeds in group_problems(await list_feeds(ctx)).items():
        if problem.inbox:
            subject = f"inbox {problem.inbox}"
        else:
            subject = f"feed {feeds[0]}" if len(feeds) == 1 else f"{len(feeds):,} feeds"
        is_reported = problem.code == "ingestion_paused" or (
            problem.code == "inbox_failing" and subject in failing_subjects
        )
        if not is_reported:
            health_findings.append(
                DoctorFinding(problem.severity, subject, problem.message, problem.fix)
            )
    return health_findings
