"""Commands that list events, and manage dead letters and lost events."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from mailtable.cli.groups import SummaryGroup
from mailtable.cli.options import json_option, limit_option, resolve_limit, with_context
from mailtable.cli.output import format_local_time, print_json, print_list, print_table
from mailtable_core.text import format_count

if TYPE_CHECKING:
    from mailtable_core.context import Context

commands = click.Group()

TIME_HELP = "Such as 2026-03-01 or 2026-03-01T14:00Z. Local time, unless it names a zone."

ids_argument = click.argument("ids", nargs=-1)
all_option = click.option("--all", "select_all", is_flag=True, help="Every dead letter.")


@commands.group("events", cls=SummaryGroup)
def manage_events() -> None:
    """List events, manage dead letters, and republish lost events."""


@manage_events.command("list")
@click.option("--cursor", help="Continue after an earlier call, which printed this value.")
@click.option("--since", type=datetime.fromisoformat, metavar="TIME", help=TIME_HELP)
@click.option("--topic", "topics", multiple=True, help="Such as delivery-loaded. Default: all.")
@click.option("--feed", help="Filter by feed.")
@click.option(
    "--limit", type=click.IntRange(1), default=100, show_default=True, help="The page size."
)
@json_option
@with_context
async def show_events(ctx: Context, since: datetime | None, as_json: bool, **options: Any) -> None:
    """List the events about feeds, oldest first."""
    from mailtable_core.operations.event_log import list_events

    page = await list_events(ctx, since=since and since.astimezone(), **options)
    if as_json:
        print_json(page)
        return
    rows = [
        (
            format_local_time(datetime.fromisoformat(event["time"])),
            event["type"],
            event["feed"],
            event.get("delivery_id", "")[:8],
        )
        for event in page.events
    ]
    if rows:
        print_table(("time", "type", "feed", "delivery"), rows)
    status = "There are more events." if page.has_more else "No later events."
    click.echo(f"{status} Continue with --cursor {page.next_cursor}")


@manage_events.command("dead")
@json_option
@limit_option
@with_context
async def show_dead_letters(ctx: Context, as_json: bool, limit: int | None) -> None:
    """List the dead letters and their errors."""
    from mailtable_core.operations.events import list_dead_letters

    dead_letters = await list_dead_letters(ctx, limit=resolve_limit(limit, as_json))
    print_list(dead_letters, ("id", "parked_at", "topic", "reason"), as_json, "No dead letters.")


@manage_events.command("redrive")
@ids_argument
@all_option
@with_context
async def redrive_events(ctx: Context, ids: tuple[str, ...], select_all: bool) -> None:
    """Send dead letters to their topics again.

    An event that fails again returns to the dead letter queue.
    """
    from mailtable.runtime.runner import PIPELINE_SERVICES, run_missing_services
    from mailtable_core.operations.events import redrive_dead_letters

    selected_ids = _resolve_ids(ids, select_all)
    async with run_missing_services(ctx, *PIPELINE_SERVICES):
        event_count = await redrive_dead_letters(ctx, selected_ids)
    click.echo(f"Sent {format_count(event_count, 'event')} again.")
    if failed_count := ctx.run_stats["parked"]:
        raise click.ClickException(
            f"{format_count(failed_count, 'event')} failed again. "
            "For details, run `mailtable events dead`."
        )


@manage_events.command("discard")
@ids_argument
@all_option
@with_context
async def discard_events(ctx: Context, ids: tuple[str, ...], select_all: bool) -> None:
    """Delete dead letters."""
    from mailtable_core.operations.events import discard_dead_letters

    event_count = await discard_dead_letters(ctx, _resolve_ids(ids, select_all))
    click.echo(f"Discarded {format_count(event_count, 'dead letter')}.")


@manage_events.command("republish")
@click.option(
    "--since",
    required=True,
    type=datetime.fromisoformat,
    metavar="TIME",
    help=TIME_HELP,
)
@click.option("--topic", "topics", multiple=True, help="Without the prefix. Default: all topics.")
@with_context
async def republish_from_outbox(ctx: Context, since: datetime, topics: tuple[str, ...]) -> None:
    """Publish events again after Kafka has lost them.

    The events come from the state database, and keep their ids.
    """
    from mailtable_core.operations.events import republish_events

    event_count = await republish_events(ctx, since.astimezone(), topics)
    click.echo(
        f"Put {format_count(event_count, 'event')} back in the outbox. "
        "Running services publish them."
    )


def _resolve_ids(ids: tuple[str, ...], select_all: bool) -> tuple[str, ...] | None:
    if bool(ids) == select_all:
        raise click.UsageError("Pass either IDS or --all.")
    return ids or None
