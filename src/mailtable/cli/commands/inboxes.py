"""Commands that show, poll and authorize inboxes."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from mailtable.cli.commands.routing import print_rules
from mailtable.cli.options import json_option, limit_option, resolve_limit, with_context
from mailtable.cli.output import print_json, print_list, print_text, sanitize_for_terminal
from mailtable_core.text import format_count

if TYPE_CHECKING:
    from mailtable_core.context import Context

commands = click.Group()


@commands.command("inboxes")
@json_option
@with_context
async def show_inboxes(ctx: Context, as_json: bool) -> None:
    """List inboxes and their health."""
    from mailtable_core.operations.collection.inboxes import list_inboxes

    statuses = await list_inboxes(ctx)
    fields = ("name", "status", "last_attempt_at", "last_success_at", "next_attempt_at", "backlog")
    print_list(statuses, fields, as_json, "No inboxes. Define one with `mailtable apply`.")
    for inbox in statuses:
        if inbox.failure and not as_json:
            print_text(f"{inbox.name}: {inbox.failure}")


@commands.command("polls")
@click.argument("inbox")
@json_option
@limit_option
@with_context
async def show_polls(ctx: Context, inbox: str, as_json: bool, limit: int | None) -> None:
    """List an inbox's latest polls."""
    from mailtable_core.operations.collection.inboxes import list_polls

    polls = await list_polls(ctx, inbox, limit=resolve_limit(limit, as_json))
    fields = ("started_at", "cause", "messages", "failure")
    print_list(polls, fields, as_json, f"Inbox {inbox} has not been polled.")


@commands.command("collect")
@click.argument("inbox", required=False)
@json_option
@with_context
async def collect_mail(ctx: Context, inbox: str | None, as_json: bool) -> None:
    """Queue a poll of one inbox, or of all enabled ones.

    An inbox is polled only if its interval has passed; `test-poll` and `run --once` ignore the
    interval. If no collector is running, this command polls and loads the mail.
    """
    import asyncio

    from mailtable.runtime.runner import PIPELINE_SERVICES, run_missing_services
    from mailtable_core.operations.collection.inboxes import poll_to_completion, request_polls

    async with run_missing_services(ctx, "collector"):
        poll_requests = await request_polls(ctx, inbox)
    print_list(poll_requests, ("inbox", "status", "reason"), as_json, "No inbox is enabled.")
    if not (due_inboxes := [poll.inbox for poll in poll_requests if poll.status == "queued"]):
        return
    async with run_missing_services(ctx, *PIPELINE_SERVICES) as started_services:
        if "collector" not in started_services:
            return
        click.echo("No collector is running, so this command polls.", err=True)
        errors = await asyncio.gather(*(poll_to_completion(ctx, name) for name in due_inboxes))
    if any(errors):
        raise click.ClickException("\n".join(map(sanitize_for_terminal, filter(None, errors))))


@commands.command("test-poll")
@click.argument("inbox")
@click.option("--feed", help="Also show this feed's rules beside each unmatched message.")
@json_option
@with_context
async def poll_inbox_now(ctx: Context, inbox: str, feed: str | None, as_json: bool) -> None:
    """Poll an inbox now, and show which feeds match.

    Without new mail, the rules are evaluated on the latest 20 messages, and nothing is loaded.
    """
    from mailtable.runtime.runner import PIPELINE_SERVICES, run_missing_services
    from mailtable_core.operations.collection.inbox_check import run_test_poll

    async with run_missing_services(ctx, *PIPELINE_SERVICES):
        result = await run_test_poll(ctx, inbox, feed)
    if as_json:
        print_json(result)
        return
    fields = ("received_at", "sender", "subject", "attachments", "feeds", "problem")
    print_list(result.messages, fields, False, "Signed in. The folder is empty.")
    for message in result.messages:
        if not all(rule.passed for rule in message.rules):
            print_text(f"Feed {feed} does not match {message.subject!r}:")
            print_rules(message.rules)
    click.echo(f"Seen {result.seen}, processed {result.processed}, unmatched {result.unmatched}.")
    if result.dry_run and result.seen:
        click.echo("Nothing was new, so these are the latest messages. Nothing was loaded.")
    if result.backlog:
        click.echo(f"The next poll has a backlog of {format_count(result.backlog, 'message')}.")


@commands.command("rescan")
@click.argument("inbox")
@click.option(
    "--since",
    metavar="DATE",
    help="A day such as 2026-01-31 (UTC), or `beginning`. Default: early enough to leave no gap.",
)
@with_context
async def rescan_folder(ctx: Context, inbox: str, since: str | None) -> None:
    """Read an inbox's folder again from a date.

    Use it to resume a paused inbox, or to backfill. Mail that was collected before loads no row
    twice.
    """
    from datetime import date

    from mailtable.runtime.runner import run_missing_services
    from mailtable_core.operations.collection import inboxes

    try:
        since_date = date.fromisoformat(since) if since and since != "beginning" else None
    except ValueError:
        raise click.BadParameter(
            f"{since!r} is neither a date such as 2026-01-31 nor `beginning`.", param_hint="--since"
        ) from None
    async with run_missing_services(ctx, "collector"):
        result = await inboxes.rescan_inbox(
            ctx, inbox, "beginning" if since == "beginning" else since_date
        )
    start_text = f"{result.since:%F %T} UTC" if result.since else "the beginning"
    click.echo(f"Queued: the next poll reads {inbox} from {start_text}.")


@commands.command("pause")
@with_context
async def pause_collection(ctx: Context) -> None:
    """Pause all ingestion. Mail that was collected is still loaded."""
    from mailtable_core.operations.collection.inboxes import pause_ingestion

    await pause_ingestion(ctx)
    click.echo("Paused. No inbox is polled until `mailtable resume`.")


@commands.command("resume")
@with_context
async def resume_collection(ctx: Context) -> None:
    """Resume ingestion from each inbox's checkpoint."""
    from mailtable_core.operations.collection.inboxes import resume_ingestion

    await resume_ingestion(ctx)
    click.echo("Resumed.")


@commands.command("authorize")
@click.argument("inbox")
@with_context
async def authorize_inbox(ctx: Context, inbox: str) -> None:
    """Authorize access to an OAuth inbox in a browser.

    Stores the inbox's first refresh token.
    """
    from mailtable.runtime.runner import run_missing_services
    from mailtable_core.operations.collection.inbox_authorization import (
        finish_authorization,
        start_authorization,
    )

    authorization = await start_authorization(ctx, inbox)
    click.echo(f"Open this page in a browser on any machine, and sign in:\n\n{authorization.url}\n")
    click.echo("The browser ends at an address on localhost that does not load.")
    # Without readline, a terminal accepts 1,024 characters; Microsoft's redirect URL is longer.
    import readline  # noqa: F401

    redirect_url = click.prompt("Paste that address")
    async with run_missing_services(ctx, "collector"):
        await finish_authorization(ctx, inbox, authorization.ticket, redirect_url)
    click.echo(f"Stored. Try it with `mailtable test-poll {inbox}`.")
