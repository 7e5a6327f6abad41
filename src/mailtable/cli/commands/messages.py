"""Commands that show, retry and import messages."""

from __future__ import annotations

import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mailtable.cli.delivery_output import print_unloaded_delivery
from mailtable.cli.options import json_option, limit_option, resolve_limit, with_context
from mailtable.cli.output import (
    format_local_time,
    print_json,
    print_list,
    print_text,
    sanitize_for_terminal,
)
from mailtable_core.text import format_count

if TYPE_CHECKING:
    from mailtable_core.context import Context

commands = click.Group()


@commands.command("messages")
@click.option("--inbox", help="Filter by inbox.")
@click.option(
    "--status", type=click.Choice(["matched", "unmatched", "problem"]), help="Filter by status."
)
@click.option("--sender", metavar="ADDRESS", help="Filter by sender address.")
@click.option(
    "--search", metavar="TEXT", help="Search senders and subjects of the newest 50,000 messages."
)
@json_option
@limit_option
@with_context
async def show_messages(ctx: Context, as_json: bool, limit: int | None, **filters: Any) -> None:
    """List collected mail, newest first."""
    from mailtable_core.operations.mail.messages import list_messages

    summaries = await list_messages(ctx, limit=resolve_limit(limit, as_json), **filters)
    fields = ("id", "received_at", "sender", "subject", "attachments", "feeds", "problem")
    empty_message = (
        "No message matches the filters."
        if any(filters.values())
        else "No mail has been collected."
    )
    print_list(summaries, fields, as_json, empty_message)


@commands.command("message")
@click.argument("message_id", metavar="ID")
@click.option("--original", is_flag=True, help="Write the mail as it was sent, as an .eml file.")
@json_option
@with_context
async def show_message(ctx: Context, message_id: str, original: bool, as_json: bool) -> None:
    """Show one message and its record."""
    from mailtable_core.operations.mail.messages import download_original, get_message

    if original:
        from mailtable.runtime.runner import run_missing_services

        if sys.stdout.isatty():  # The original can contain terminal escape sequences.
            raise click.UsageError("--original does not write to a terminal. Add `> mail.eml`.")
        async with run_missing_services(ctx, "collector"):
            click.echo(await download_original(ctx, message_id), nl=False)
        return
    message = await get_message(ctx, message_id)
    if as_json:
        print_json(message)
        return
    assert message.record
    fields = {
        "id": message.id,
        "inbox": message.inbox,
        "received": format_local_time(message.received_at),
        **message.record.headers,
        "forwarded by": message.record.forwarded_by,
        "dmarc": message.authentication,
        "files": ", ".join(
            f"{file.filename} ({file.size:,} bytes)" for file in message.attachments
        ),
        "feeds": "not routed" if message.feeds is None else ", ".join(message.feeds) or "none",
        "problem": message.problem,
    }
    for name, value in fields.items():
        if value:
            print_text(f"{name}: {value}")
    for ignored in message.ignored_attachments:
        print_text(f"ignored: {ignored.filename} (feed {ignored.feed}): {ignored.reason}")
    if message.record.body:
        click.echo("\n" + sanitize_for_terminal(message.record.body, keep="\n"))


@commands.command("retry-message")
@click.argument("message_id", metavar="ID")
@with_context
async def retry_message(ctx: Context, message_id: str) -> None:
    """Collect a failed message again.

    A message fails if it is too large, is malformed or cannot be fetched.
    """
    from mailtable.runtime.runner import PIPELINE_SERVICES, run_missing_services
    from mailtable_core.operations.mail import messages

    async with run_missing_services(ctx, *PIPELINE_SERVICES):
        message = await messages.retry_message(ctx, message_id)
    if message.failed:
        raise click.ClickException(sanitize_for_terminal(message.problem or ""))
    click.echo(f"Collected as message {message.id[:8]}.")


@commands.command("import")
@click.argument(
    "files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option("--inbox", help="The inbox whose feeds get the mail. Default: the only one.")
@click.option("--feed", help="Load FILES as data files into this feed, whatever its match rules.")
@click.option(
    "--received-at",
    type=click.DateTime(),
    help="With --feed: when the one file arrived (UTC), which orders it. Default: now.",
)
@click.option("--subject", help="With --feed: the subject, for metadata columns that read it.")
@with_context
async def import_files(
    ctx: Context,
    files: tuple[Path, ...],
    inbox: str | None,
    feed: str | None,
    received_at: datetime | None,
    subject: str | None,
) -> None:
    """Load .eml and mbox files, or data files into a feed.

    Waits for the deliveries, and lists each that is held, a duplicate or superseded. Exits with 1
    if a file is unreadable, or if a delivery is held or still waiting.
    """
    from mailtable.runtime.runner import PIPELINE_SERVICES, run_missing_services
    from mailtable_core.errors import PermanentError
    from mailtable_core.operations.collection.inboxes import require_ingestion
    from mailtable_core.operations.importing.file_import import import_data_file
    from mailtable_core.operations.importing.mail_import import import_mail

    if feed and inbox:
        raise click.UsageError("Give --inbox for mail or --feed for data files, not both.")
    if not feed and (received_at or subject):
        raise click.UsageError("--received-at and --subject need --feed.")
    if received_at and len(files) > 1:
        raise click.UsageError("--received-at takes one file, since equal times have no order.")
    await require_ingestion(ctx)
    inbox_names = [inbox] if inbox else list((await ctx.get_catalog()).inboxes)
    if not feed and len(inbox_names) != 1:
        raise click.UsageError("Name an inbox with --inbox. `mailtable inboxes` lists them.")
    received_at = received_at and received_at.replace(tzinfo=UTC)
    has_unreadable_mail = False
    message_ids: list[str] = []
    async with run_missing_services(ctx, *PIPELINE_SERVICES):
        for file in files:
            try:
                if feed:
                    counts = await import_data_file(
                        ctx, feed, file, received_at=received_at, subject=subject
                    )
                else:
                    counts = await import_mail(ctx, inbox_names[0], file)
            except PermanentError as error:
                print_text(f"{file}: {error}")
                has_unreadable_mail = True
                continue
            print_text(
                f"{file}: {counts.new} new, {counts.known} already known, "
                f"{counts.failed} unreadable."
            )
            has_unreadable_mail |= counts.failed > 0
            message_ids += counts.message_ids
    await _report_deliveries(ctx, message_ids)
    if has_unreadable_mail:
        raise click.exceptions.Exit(1)


async def _report_deliveries(ctx: Context, message_ids: list[str]) -> None:
    """Wait for the deliveries of `message_ids`, and exit with 1 if one is held or waiting."""
    from mailtable_core.operations.importing import import_results
    from mailtable_core.statuses import RETRYABLE_STATUSES, DeliveryStatus

    result = await import_results.wait_for_import_result(ctx, message_ids)
    if counts := [f"{count:,} {status}" for status, count in sorted(result.status_counts.items())]:
        click.echo(f"Deliveries: {', '.join(counts)}.")
    for delivery in await import_results.list_imported_deliveries(
        ctx, message_ids, RETRYABLE_STATUSES
    ):
        print_unloaded_delivery(delivery)
    if unmatched_ids := result.unmatched_message_ids:
        click.echo(
            f"{format_count(len(unmatched_ids), 'message')} matched no feed. "
            "To list such mail, run `mailtable messages --status unmatched`. "
            f"For a reason, run `mailtable explain {unmatched_ids[0][:8]}`."
        )
    if result.pending_message_count:
        raise click.ClickException(
            f"Messages without a delivery yet: {result.pending_message_count:,}. "
            "Check that the router and the loader are running."
        )
    if waiting_count := result.status_counts[DeliveryStatus.WAITING]:
        raise click.ClickException(
            f"{format_count(waiting_count, 'delivery is', 'deliveries are')} still waiting. "
            "For the cause, run `mailtable deliveries --status waiting`."
        )
    if result.status_counts[DeliveryStatus.HELD]:
        raise click.exceptions.Exit(1)
