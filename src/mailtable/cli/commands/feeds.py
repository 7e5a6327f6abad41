"""Commands for the health, deadlines and reminders of feeds."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any

import click

from mailtable.cli.options import json_option, limit_option, resolve_limit, with_context
from mailtable.cli.output import (
    format_local_time,
    print_json,
    print_list,
    print_table,
    print_text,
)

if TYPE_CHECKING:
    from mailtable_core.context import Context
    from mailtable_core.definitions.feed.sla_options import TargetRole
    from mailtable_core.operations.monitoring.feeds import FeedStatus
    from mailtable_core.operations.monitoring.scorecards import Scorecard

commands = click.Group()

feed_option = click.option("--feed", help="Filter by feed.")


@commands.command("feeds")
@click.option("--overdue", is_flag=True, help="List only overdue feeds.")
@json_option
@with_context
async def show_feeds(ctx: Context, overdue: bool, as_json: bool) -> None:
    """List feeds with their health and deadlines.

    Each problem follows, with its fix.
    """
    from mailtable_core.operations.monitoring.feeds import group_problems, list_feeds

    statuses = await list_feeds(ctx, state="overdue" if overdue else None)
    if as_json:
        print_json(statuses)
    elif not statuses:
        click.echo(
            "No feed is overdue." if overdue else "No feeds. Define one with `mailtable apply`."
        )
    else:
        _print_feed_table(statuses)
        for problem, names in group_problems(statuses).items():
            subject = names[0] if len(names) == 1 else f"{len(names):,} feeds"
            click.echo()
            print_text(f"{problem.severity}: {subject}: {problem.message}")
            print_text(f"  {problem.fix}")


def _print_feed_table(statuses: Sequence[FeedStatus]) -> None:
    titles = ("name", "table", "health", "state", "last received", "deadline", "on time", "dmarc")
    rows = [
        (
            feed.name,
            feed.table,
            feed.health,
            f"{feed.state} (snoozed)" if feed.snoozed_until else feed.state,
            format_local_time(feed.last_received_at),
            format_local_time(feed.deadline),
            None if feed.on_time_rate is None else f"{feed.on_time_rate:.0%}",
            "none" if feed.authentication == "unauthenticated" else feed.authentication,
            feed.cause,
        )
        for feed in statuses
    ]
    print_table((*titles, "cause"), rows)


@commands.command("scorecard")
@click.argument("feed", required=False)
@click.option("--days", default=30, show_default=True, help="The period, which ends now.")
@json_option
@with_context
async def show_scorecards(ctx: Context, feed: str | None, days: int, as_json: bool) -> None:
    """Show on-time rates, held files, rejected rows and time to fix.

    Without FEED, list every feed.
    """
    from mailtable_core.operations.monitoring.scorecards import get_scorecard, list_scorecards

    if feed:
        scorecards = [await get_scorecard(ctx, feed, days=days)]
    else:
        scorecards = await list_scorecards(ctx, days=days)
    if as_json:
        print_json(scorecards)
    elif scorecards:
        rows = [_format_scorecard(scorecard) for scorecard in scorecards]
        print_table(list(rows[0]), [list(row.values()) for row in rows])
    else:
        click.echo("No feeds. Define one with `mailtable apply`.")


def _format_scorecard(scorecard: Scorecard) -> dict[str, object]:
    """Return the cells by column title."""
    rate, fix_seconds = scorecard.on_time_rate, scorecard.median_fix_seconds
    return {
        "feed": scorecard.feed,
        "on time": None if rate is None else f"{rate:.0%}",
        "late": scorecard.late_count,
        "missing": scorecard.missing_count,
        "files": scorecard.file_count,
        "held": scorecard.held_count,
        "still held": scorecard.still_held_count,
        "rows": f"{scorecard.loaded_row_count:,}",
        "rejected rows": f"{scorecard.rejected_row_count:,}",
        "time to fix": None if fix_seconds is None else timedelta(seconds=round(fix_seconds)),
    }


@commands.command("due-times")
@click.argument("feed")
@limit_option
@json_option
@with_context
async def show_due_times(ctx: Context, feed: str, limit: int | None, as_json: bool) -> None:
    """List a feed's due times and whether each was met."""
    from mailtable_core.operations.monitoring.feeds import list_due_times

    due_times = await list_due_times(ctx, feed, limit=resolve_limit(limit, as_json))
    fields = ("due_at", "deadline", "arrived_at", "verdict")
    print_list(due_times, fields, as_json, "No due time has been evaluated yet.")


@commands.command("breaches")
@feed_option
@click.option("--open", "open_only", is_flag=True, help="List only open breaches.")
@limit_option
@json_option
@with_context
async def show_breaches(
    ctx: Context, feed: str | None, open_only: bool, limit: int | None, as_json: bool
) -> None:
    """List missed deadlines and their causes."""
    from mailtable_core.operations.monitoring.notifications import list_breaches

    breaches = await list_breaches(
        ctx, feed=feed, open_only=open_only, limit=resolve_limit(limit, as_json)
    )
    fields = ("feed", "deadline", "missed", "closed_at", "outcome", "detail")
    print_list(breaches, fields, as_json, "No breaches.")


@commands.command("notifications")
@feed_option
@click.option(
    "--status",
    type=click.Choice(["pending", "sent", "failing", "abandoned"]),
    help="Filter by status.",
)
@limit_option
@json_option
@with_context
async def show_notifications(
    ctx: Context, feed: str | None, status: Any, limit: int | None, as_json: bool
) -> None:
    """List notifications and their send errors."""
    from mailtable_core.operations.monitoring.notifications import list_notifications

    notifications = await list_notifications(
        ctx, feed=feed, status=status, limit=resolve_limit(limit, as_json)
    )
    fields = ("id", "created_at", "kind", "title", "status", "attempts", "failure")
    print_list(notifications, fields, as_json, "No notifications.")


@commands.command("test-reminder")
@click.argument("feed")
@click.option(
    "--escalation", "role", flag_value="escalation", help="Send to the escalation target."
)
@click.option("--on-loaded", "role", flag_value="on_loaded", help="Send to the on_loaded webhook.")
@click.option("--supplier", "role", flag_value="supplier", help="Send to the supplier contact.")
@with_context
async def send_test_reminder(ctx: Context, feed: str, role: TargetRole | None) -> None:
    """Send a test message to a feed's reminder target."""
    from mailtable.runtime.runner import run_missing_services
    from mailtable_core.operations.monitoring.notifications import send_test_notification

    async with run_missing_services(ctx, "sla"):
        result = await send_test_notification(ctx, feed, role or "reminder")
    click.echo(f"Sent a test by {result.kind} to the {result.role} target of {result.feed}.")


def _parse_date_or_datetime(_: click.Context, __: click.Parameter, text: str | None) -> date | None:
    try:
        if text and len(text) > len("2030-01-31"):
            return datetime.fromisoformat(text).astimezone()
        return date.fromisoformat(text) if text else None
    except (ValueError, OverflowError):
        raise click.BadParameter(
            f"{text!r} is not a date such as 2030-01-31 or 2030-01-31T09:00."
        ) from None


@commands.command("snooze")
@click.argument("feed")
@click.option(
    "--until", callback=_parse_date_or_datetime, metavar="DATE", help="A date, or a date and time."
)
@click.option("--off", is_flag=True, help="End the snooze.")
@with_context
async def snooze_reminders(ctx: Context, feed: str, until: date | None, off: bool) -> None:
    """Suspend a feed's notifications until a date.

    Breaches are still recorded.
    """
    from mailtable.runtime.runner import run_missing_services
    from mailtable_core.operations.monitoring.notifications import snooze_feed

    if off == (until is not None):
        raise click.UsageError("Pass either --until or --off.")
    async with run_missing_services(ctx, "sla"):
        snoozed_until = (await snooze_feed(ctx, feed, until)).until
    click.echo(
        f"{feed} is snoozed until {format_local_time(snoozed_until)}."
        if snoozed_until
        else f"{feed} is not snoozed."
    )


@commands.command("webhook-secret")
@click.option("--set", "replace", is_flag=True, help="Replace it with a line of standard input.")
@with_context
async def show_or_set_webhook_secret(ctx: Context, replace: bool) -> None:
    """Print or replace the secret that signs webhooks."""
    from mailtable_core.operations.audit_log import record_audit_entry
    from mailtable_core.operations.monitoring import notifications
    from mailtable_core.state.webhook_secret import get_or_create_webhook_secret

    if replace:
        await notifications.set_webhook_secret(ctx, sys.stdin.readline())
        click.echo("Webhooks are signed with the new secret from now on.")
    else:
        await record_audit_entry(ctx, "print webhook secret")
        click.echo(await get_or_create_webhook_secret(ctx.state, ctx.cipher))
