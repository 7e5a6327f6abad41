"""Commands that set up and audit destination tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from mailtable.cli.options import json_option, with_context
from mailtable.cli.output import print_json, print_text
from mailtable_core.text import format_count

if TYPE_CHECKING:
    from mailtable_core.context import Context

commands = click.Group()


@commands.command("ddl")
@click.argument("feeds", metavar="[FEED]...", nargs=-1)
@click.option("--user", help="The grantee. Default: the user in the destination's URL.")
@with_context
async def print_ddl(ctx: Context, feeds: tuple[str, ...], user: str | None) -> None:
    """Print SQL for the tables, ledger and minimal grants."""
    from mailtable.runtime.runner import run_missing_services
    from mailtable_core.operations import destinations

    async with run_missing_services(ctx, "loader"):
        click.echo(await destinations.generate_ddl(ctx, feeds, user=user), nl=False)


@commands.command("audit")
@click.option("--feed", help="Audit only this feed.")
@click.option("--repair", is_flag=True, help="Reload what a restored destination lacks.")
@json_option
@with_context
async def audit_destinations(ctx: Context, feed: str | None, repair: bool, as_json: bool) -> None:
    """Check that the tables match the recorded deliveries.

    Reconciles messages, deliveries, originals and each destination's ledger. Exits with 1 if a
    finding is not repaired.
    """
    from mailtable.runtime.runner import run_missing_services
    from mailtable_core.operations import destinations

    async with run_missing_services(ctx, "loader"):
        result = await destinations.run_audit(ctx, feed=feed, repair=repair)
    unrepaired_count = sum(not finding.repaired for finding in result.findings)
    if as_json:
        print_json(result)
    else:
        for finding in result.findings:
            print_text(f"{finding.problem} {'Repaired.' if finding.repaired else finding.fix}")
        click.echo(
            f"Checked {format_count(result.messages, 'message')} and "
            f"{format_count(result.deliveries, 'delivery', 'deliveries')}: "
            f"{format_count(len(result.findings), 'finding')}, "
            f"{len(result.findings) - unrepaired_count:,} repaired."
        )
    if unrepaired_count:
        raise click.exceptions.Exit(1)


@commands.command("acknowledge")
@click.argument("feed")
@json_option
@with_context
async def acknowledge_changes(ctx: Context, feed: str, as_json: bool) -> None:
    """Accept an external change to a feed's table.

    The table is not repaired.
    """
    from mailtable.runtime.runner import run_missing_services
    from mailtable_core.operations.destinations import acknowledge_table_changes

    async with run_missing_services(ctx, "loader"):
        incident_count = await acknowledge_table_changes(ctx, feed)
    if as_json:
        print_json({"count": incident_count})
    elif incident_count:
        click.echo(f"Acknowledged the changes to the table of feed {feed}.")
    else:
        click.echo(f"Feed {feed} has no table changes to acknowledge.")
