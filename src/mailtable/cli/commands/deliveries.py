"""Commands that list and repair deliveries."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from datetime import UTC
from typing import TYPE_CHECKING, Any

import click

from mailtable.cli.delivery_output import format_next_step
from mailtable.cli.options import json_option, limit_option, resolve_limit, with_context
from mailtable.cli.output import (
    print_json,
    print_list,
    print_table,
    print_text,
    sanitize_for_terminal,
)
from mailtable_core.text import format_count

if TYPE_CHECKING:
    from mailtable_core.context import Context
    from mailtable_core.operations.deliveries import DeliverySummary
    from mailtable_core.rpc.reload_jobs import ReloadResult

commands = click.Group()

_FIELDS = ("id", "received_at", "feed", "filename", "status", "rows", "rejected", "reason")
# The values of DeliveryStatus, whose module imports pydantic and would delay `--help`.
_STATUSES = ("waiting", "loaded", "held", "duplicate", "superseded", "withdrawn")
_LOAD_TIMEOUT_SECONDS = 600
_DETAILS_HINT = "For details, run `mailtable delivery ID`."
_WAITING_HINT = (
    "Waiting deliveries need no retry. The loader takes them when it runs, "
    "as in `mailtable run --once`."
)

_delivery_argument = click.argument("prefix", metavar="DELIVERY")
_deliveries_argument = click.argument("prefixes", metavar="DELIVERY...", nargs=-1, required=True)
_data_loss_option = click.option(
    "--allow-data-loss",
    is_flag=True,
    help="Proceed even if loaded rows cannot be restored, as when an original was pruned.",
)


@commands.command("deliveries")
@click.option("--feed", help="Filter by feed.")
@click.option("--status", type=click.Choice(_STATUSES), help="Filter by status.")
@json_option
@limit_option
@with_context
async def show_deliveries(ctx: Context, as_json: bool, limit: int | None, **filters: Any) -> None:
    """List deliveries and their statuses, newest first."""
    from mailtable_core.operations.deliveries import list_deliveries, list_outages

    summaries = await list_deliveries(ctx, limit=resolve_limit(limit, as_json), **filters)
    print_list(summaries, _FIELDS, as_json, "No deliveries.")
    for outage in await list_outages(ctx):
        table = ".".join(filter(None, (outage.table_schema, outage.table_name)))
        print_text(f"Table {outage.destination}/{table} is waiting: {outage.cause}", to_stderr=True)


async def _write_linked_file(ctx: Context, delivery_id: str) -> None:
    from mailtable_core.operations.downloads import open_linked_file

    if sys.stdout.isatty():  # The file can contain terminal escape sequences.
        raise click.UsageError("--original does not write to a terminal. Add `> FILE`.")
    async for chunk in (await open_linked_file(ctx, delivery_id)).chunks:
        click.echo(chunk, nl=False)


async def _write_rejected_rows(ctx: Context, delivery_id: str, as_json: bool) -> None:
    from mailtable_console.web.csv_export import format_csv
    from mailtable_core.operations.deliveries import RejectedRow
    from mailtable_core.operations.downloads import download_rejected_rows

    rows = await download_rejected_rows(ctx, delivery_id)
    if as_json:
        print_json(rows)
    elif sys.stdout.isatty():  # A cell can contain terminal escape sequences.
        click.echo(sanitize_for_terminal(format_csv(RejectedRow, rows), keep="\n"), nl=False)
    else:
        click.echo(format_csv(RejectedRow, rows).encode(), nl=False)


@commands.command("delivery")
@_delivery_argument
@click.option("--original", is_flag=True, help="Write the file that was downloaded from its link.")
@click.option("--rejected", "rejected_only", is_flag=True, help="Write the rejected rows as CSV.")
@json_option
@with_context
async def show_delivery(
    ctx: Context, prefix: str, original: bool, rejected_only: bool, as_json: bool
) -> None:
    """Show a delivery's details and available actions.

    The details are its reason, notes, row counts, rejected rows and ignored attachments.
    """
    from mailtable_core.operations.deliveries import get_delivery
    from mailtable_tables.row_account import describe_row_counts

    if original and rejected_only:
        raise click.UsageError("Give --original or --rejected, not both.")
    delivery_id = await _resolve_delivery_id(ctx, prefix)
    if rejected_only:
        await _write_rejected_rows(ctx, delivery_id, as_json)
        return
    if original:
        await _write_linked_file(ctx, delivery_id)
        return
    detail = await get_delivery(ctx, delivery_id, limit=None)
    if as_json:
        print_json(detail)
        return
    print_list([detail.delivery], _FIELDS[:-1], False, "")
    contents = detail.contents
    assert contents
    for line in filter(None, (detail.delivery.reason, detail.waiting_for, *contents.notes)):
        print_text(line)
    if detail.row_counts:
        print_text(describe_row_counts(detail.row_counts, is_reconciled=detail.reconciled))
    if rejected := contents.rejected_rows:
        click.echo()
        titles = ("sheet", "row", "column", "value", "reason")
        print_table(titles, [[getattr(row, title) for title in titles] for row in rejected])
    if len(rejected) < detail.delivery.rejected:
        click.echo(f"{len(rejected):,} of {detail.delivery.rejected:,} rejected rows are stored.")
    for ignored in detail.ignored_attachments:
        print_text(f"Ignored attachment {ignored.filename}: {ignored.reason}")
    if actions := ", ".join(detail.actions).replace("replace_", "release --replace-"):
        click.echo(f"\nYou can: {actions}.")


@commands.command("retry")
@click.argument("prefixes", metavar="[DELIVERY]...", nargs=-1)
@click.option("--feed", help="Retry this feed's held deliveries.")
@click.option("--all", "all_held", is_flag=True, help="Retry every held delivery.")
@json_option
@with_context
async def retry_deliveries(
    ctx: Context, prefixes: Sequence[str], as_json: bool, **selection: Any
) -> None:
    """Retry held deliveries after a feed or table is fixed.

    Exits with 1 if a delivery is held or waiting afterwards.
    """
    from mailtable.runtime.runner import run_missing_services
    from mailtable_core.operations.deliveries import list_deliveries
    from mailtable_core.operations.repair import delivery_actions
    from mailtable_core.rpc.messages import MAX_DELIVERIES_PER_REQUEST
    from mailtable_core.statuses import DeliveryStatus

    delivery_ids = [await _resolve_delivery_id(ctx, prefix) for prefix in prefixes]
    async with run_missing_services(ctx, "collector", "loader", "sla"):
        summaries = await delivery_actions.retry_deliveries(
            ctx, delivery_ids, wait_seconds=_LOAD_TIMEOUT_SECONDS, **selection
        )
    _print_outcomes(summaries, as_json)
    if prefixes:
        return
    feed = selection["feed"]
    if await list_deliveries(ctx, feed=feed, status=DeliveryStatus.HELD, limit=1):
        raise click.ClickException(
            f"More deliveries are held. One retry takes the newest {MAX_DELIVERIES_PER_REQUEST:,}, "
            "so run the command again."
        )
    if await list_deliveries(ctx, feed=feed, status=DeliveryStatus.WAITING, limit=1):
        print_text(_WAITING_HINT, to_stderr=True)


@commands.command("release")
@_deliveries_argument
@click.option(
    "--replace-earlier",
    is_flag=True,
    help="Delete the rows of the earlier file with its report date or rows. Default: keep both.",
)
@json_option
@with_context
async def release_deliveries(
    ctx: Context, prefixes: Sequence[str], replace_earlier: bool, as_json: bool
) -> None:
    """Load deliveries despite the checks that stopped them.

    Each DELIVERY is held by a check, a duplicate or superseded. All other checks still apply.
    Exits with 1 unless all are loaded afterwards.
    """
    from mailtable.runtime.runner import run_missing_services
    from mailtable_core.operations.repair import bulk_actions
    from mailtable_core.statuses import DeliveryStatus

    delivery_ids = [await _resolve_delivery_id(ctx, prefix) for prefix in prefixes]
    async with run_missing_services(ctx, "collector", "loader", "sla"):
        summaries = await bulk_actions.release_deliveries(
            ctx, delivery_ids, replace_earlier=replace_earlier, wait_seconds=_LOAD_TIMEOUT_SECONDS
        )
    print_list(summaries, _FIELDS, as_json, "")
    if errors := [
        f"Delivery {delivery.id[:8]} was not loaded: its status is {delivery.status}. "
        f"{format_next_step(delivery)}"
        for delivery in summaries
        if delivery.status != DeliveryStatus.LOADED
    ]:
        raise click.ClickException("\n".join(errors))


@commands.command("dismiss")
@_deliveries_argument
@json_option
@with_context
async def dismiss_deliveries(ctx: Context, prefixes: Sequence[str], as_json: bool) -> None:
    """Withdraw deliveries that were not loaded.

    Only `mailtable reload DELIVERY` loads them afterwards.
    """
    from mailtable.runtime.runner import run_missing_services
    from mailtable_core.operations.repair import bulk_actions

    delivery_ids = [await _resolve_delivery_id(ctx, prefix) for prefix in prefixes]
    async with run_missing_services(ctx, "loader", "sla"):
        summaries = await bulk_actions.dismiss_deliveries(ctx, delivery_ids)
    _print_outcomes(summaries, as_json)


@commands.command("undo")
@_delivery_argument
@_data_loss_option
@json_option
@with_context
async def undo_delivery(ctx: Context, prefix: str, allow_data_loss: bool, as_json: bool) -> None:
    """Withdraw a loaded delivery, and restore its table.

    The table becomes what it would be without DELIVERY.
    """
    from mailtable.cli.reload_output import show_reload_progress
    from mailtable.runtime.runner import run_missing_services
    from mailtable_core.operations.repair import delivery_actions

    delivery_id = await _resolve_delivery_id(ctx, prefix)
    async with run_missing_services(ctx, "loader", "sla"):
        with show_reload_progress("Undo") as on_progress:
            undone = await delivery_actions.undo_delivery(
                ctx, delivery_id, allow_data_loss=allow_data_loss, on_progress=on_progress
            )
    _print_outcomes([undone], as_json)


@commands.command("reload")
@click.argument("prefixes", metavar="[DELIVERY]...", nargs=-1)
@click.option("--feed", help="Reload this feed's deliveries, except the withdrawn ones.")
@click.option("--since", type=click.DateTime(), help="Only mail received since then (UTC).")
@click.option("--dry-run", is_flag=True, help="Show the result, and change nothing.")
@click.option("--yes", is_flag=True, help="Skip the dry run and the confirmation.")
@_data_loss_option
@json_option
@with_context
async def reload_deliveries(
    ctx: Context, prefixes: Sequence[str], dry_run: bool, yes: bool, as_json: bool, **options: Any
) -> None:
    """Load stored originals again after a feed has changed.

    Uses the feed's current definition and target, and swaps the rows in one transaction. Exits
    with 1 if the reload is refused, or if a delivery is held afterwards.
    """
    from mailtable.cli.reload_output import print_reload_result, show_reload_progress
    from mailtable.runtime.runner import run_missing_services
    from mailtable_core.operations.repair import reloads
    from mailtable_core.statuses import DeliveryStatus

    delivery_ids = [await _resolve_delivery_id(ctx, prefix) for prefix in prefixes]
    options["since"] = options["since"] and options["since"].replace(tzinfo=UTC)

    async def run_reload(*, is_dry_run: bool, is_preview: bool = False) -> ReloadResult:
        async with run_missing_services(ctx, "loader", "sla"):
            with show_reload_progress("Dry run" if is_dry_run else "Reload") as on_progress:
                result = await reloads.reload(
                    ctx, delivery_ids, dry_run=is_dry_run, on_progress=on_progress, **options
                )
        if as_json and not is_preview:
            print_json(result)
        else:
            print_reload_result(result, is_dry_run=is_dry_run, to_stderr=as_json)
        return result

    if not (dry_run or yes):
        await run_reload(is_dry_run=True, is_preview=True)
        click.confirm("Reload now? (--yes skips this question)", abort=True, err=True)
    result = await run_reload(is_dry_run=dry_run)
    if (held_count := result.status_counts.get(DeliveryStatus.HELD)) and not dry_run:
        raise click.ClickException(
            f"{format_count(held_count, 'delivery is', 'deliveries are')} held. {_DETAILS_HINT}"
        )


async def _resolve_delivery_id(ctx: Context, prefix: str) -> str:
    from mailtable_core.operations.id_prefix import resolve_delivery_id

    return await resolve_delivery_id(ctx, prefix)


def _print_outcomes(summaries: Sequence[DeliverySummary], as_json: bool) -> None:
    """Print `summaries`, and exit with 1 if one is held or waiting."""
    from mailtable_core.statuses import DeliveryStatus

    print_list(summaries, _FIELDS, as_json, "No delivery is held.")
    unresolved_statuses = (DeliveryStatus.HELD, DeliveryStatus.WAITING)
    if unresolved_count := sum(delivery.status in unresolved_statuses for delivery in summaries):
        raise click.ClickException(
            f"{format_count(unresolved_count, 'delivery is', 'deliveries are')} held or waiting. "
            f"{_DETAILS_HINT}"
        )
