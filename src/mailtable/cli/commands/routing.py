"""Commands that explain and repeat the routing of messages."""

from __future__ import annotations

import json
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from mailtable.cli.options import json_option, with_context
from mailtable.cli.output import print_json, print_table, print_text
from mailtable_core.text import format_count

if TYPE_CHECKING:
    from mailtable_core.context import Context
    from mailtable_core.definitions.feed.match_rules import RuleResult
    from mailtable_core.rpc.messages import ReplayMatch

commands = click.Group()

_NEAREST_FEED_COUNT = 3


@commands.command("explain")
@click.argument("message")
@click.option("--feed", "feeds", multiple=True, help="Only this feed. May be repeated.")
@click.option("--all", "show_all", is_flag=True, help="Show every feed, as --json does.")
@json_option
@with_context
async def explain_message(
    ctx: Context, message: str, feeds: tuple[str, ...], show_all: bool, as_json: bool
) -> None:
    """Show why feeds do or do not match a message.

    MESSAGE is an id from `mailtable messages`. Shows the feeds that match it or received it, and
    the three nearest others.
    """
    from mailtable_core.operations.mail.routing import explain_routing

    explanation = await explain_routing(ctx, message, feeds=feeds)
    if as_json:
        print_json(explanation)
        return
    if explanation.routed_to is None:
        click.echo("The message has not been routed yet.")
    else:
        click.echo(f"The message was routed to {', '.join(explanation.routed_to) or 'no feed'}.")
    other_names = [
        name
        for name, result in explanation.feeds.items()
        if not result.matches and name not in (explanation.routed_to or ())
    ]
    omitted_names = set() if show_all or feeds else set(other_names[_NEAREST_FEED_COUNT:])
    for name, result in explanation.feeds.items():
        if name in omitted_names:
            continue
        click.secho(f"\n{name}: {'matches' if result.matches else 'does not match'}", bold=True)
        print_rules(result.rules)
    if omitted_names:
        omitted = format_count(len(omitted_names), "more feed does", "more feeds do")
        click.echo(f"\n{omitted} not match. To see more, add --feed NAME or --all.")


def print_rules(rules: list[RuleResult]) -> None:
    for rule in rules:
        status = "ok  " if rule.passed else "FAIL"
        print_text(f"  {status} {rule.rule}: expected {rule.expected}, got {rule.seen!r}")
        for key, value in (rule.additive_fix or rule.fix or {}).items():
            fix = json.dumps(value, ensure_ascii=False)
            print_text(f"       to match: {key}: {fix}")


@commands.command("replay")
@click.argument("message_ids", nargs=-1, metavar="[MESSAGE]...")
@click.option("--feed", "feeds", multiple=True, help="Only this feed. May be repeated.")
@click.option("--since", type=click.DateTime(), help="Only mail received since then (UTC).")
@click.option("--dry-run", is_flag=True, help="Show what would match and load.")
@json_option
@with_context
async def replay_mail(
    ctx: Context,
    message_ids: tuple[str, ...],
    feeds: tuple[str, ...],
    since: datetime | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Route stored mail through new or changed feeds.

    Nothing loads twice.
    """
    from mailtable.runtime.runner import PIPELINE_SERVICES, run_missing_services
    from mailtable_core.operations.mail.routing import replay_messages

    since = since and since.replace(tzinfo=UTC)
    async with run_missing_services(ctx, *PIPELINE_SERVICES):
        matches = await replay_messages(
            ctx, feeds=feeds, message_ids=message_ids, since=since, dry_run=dry_run
        )
    if as_json:
        print_json(matches)
        return
    if dry_run and (rows := [row for match in matches for row in _build_dry_run_rows(match)]):
        print_table(["message", "feed", "file", "would be", "rows", "reason"], rows)
    next_step = "Dry run: nothing was loaded." if dry_run else "See `mailtable deliveries`."
    click.echo(f"{format_count(len(matches), 'new match', 'new matches')}. {next_step}")


def _build_dry_run_rows(match: ReplayMatch) -> list[list[object]]:
    """Return one row per outcome, or per file if `match` has no outcomes."""
    outcomes = [dict(outcome) for outcome in match.outcomes or ()]
    outcomes = outcomes or [{"filename": file.filename} for file in match.files]
    keys = ("filename", "status", "rows", "reason")
    return [[match.message_id[:8], match.feed, *map(outcome.get, keys)] for outcome in outcomes]
