"""Commands that show and reset the DMARC checks of feeds."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from mailtable.cli.options import json_option, with_context
from mailtable.cli.output import print_json, print_table, print_text

if TYPE_CHECKING:
    from mailtable_core.context import Context

commands = click.Group()


@commands.command("authentication")
@json_option
@with_context
async def list_authentication(ctx: Context, as_json: bool) -> None:
    """List the feeds and domains that need a DMARC pass."""
    from mailtable_core.operations.mail.authentication import list_feed_authentication

    feeds = await list_feed_authentication(ctx)
    if as_json:
        print_json(feeds)
        return
    rows = [
        (feed.feed, feed.status, ", ".join(entry.domain for entry in feed.domains))
        for feed in feeds
    ]
    print_table(("feed", "status", "domains"), rows)


@commands.command("reset-authentication")
@click.argument("feed")
@click.option("--domain", help="Reset only this domain.")
@json_option
@with_context
async def reset_authentication(ctx: Context, feed: str, domain: str | None, as_json: bool) -> None:
    """Delete the DMARC passes that a feed has learned.

    Mail without a pass then loads again.
    """
    from mailtable.runtime.runner import run_missing_services
    from mailtable_core.operations.mail import authentication

    async with run_missing_services(ctx, "loader"):
        reset = await authentication.reset_authentication(ctx, feed, domain)
    if as_json:
        print_json(reset)
    elif reset.deleted_domains:
        domains = ", ".join(reset.deleted_domains)
        print_text(f"Deleted the DMARC passes that feed {feed} learned for {domains}.")
        click.echo(f"To load its held mail, run `mailtable retry --feed {feed}`.")
    else:
        click.echo(f"Feed {feed} has learned no DMARC passes.")
