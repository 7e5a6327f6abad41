"""Prints the impact of edited feeds on recent mail, for `apply --dry-run`."""

import click

from mailtable.cli.output import format_local_time, print_text
from mailtable.runtime.runner import run_missing_services
from mailtable_core.context import Context
from mailtable_core.definitions.files.yaml_file import Drafts
from mailtable_core.errors import PermanentError, TransientError
from mailtable_core.operations.definitions.impact import (
    preview_feed_impact,
    select_feeds_with_impact,
)
from mailtable_core.rpc.feed_impact import ColumnChange, FeedImpact, FileImpact, MessageImpact
from mailtable_core.text import format_count

MAX_PRINTED_MESSAGES = 10
_MAX_PRINTED_EXAMPLES = 2


async def print_impacts(ctx: Context, drafts: Drafts) -> None:
    """Print the impact of each feed in the valid `drafts` whose matching or loading changes."""
    feed_drafts = await select_feeds_with_impact(ctx, drafts)
    if not feed_drafts:
        return
    async with run_missing_services(ctx, "loader"):
        for name, draft in feed_drafts.items():
            try:
                print_impact(await preview_feed_impact(ctx, name, draft, is_from_file=True))
            except PermanentError as error:
                print_text(f"The impact of feed {name} is unknown. {error}", to_stderr=True)
            except TransientError as error:  # The remaining feeds would each wait as long.
                print_text(f"The impact preview stopped at feed {name}. {error}", to_stderr=True)
                return


def print_impact(impact: FeedImpact) -> None:
    click.echo()
    print_text(f"Impact of feed {impact.feed}. {impact.summary}")
    for warning in impact.warnings:
        print_text(f"  Warning: {warning}")
    for column in impact.columns:
        print_text(f"  column {column.name}: {_describe_column_change(column)}")
    # A long list is cut, so the messages that would no longer load come first.
    messages = sorted(
        (message for message in impact.messages if message.is_changed), key=_is_harmless
    )
    for message in messages[:MAX_PRINTED_MESSAGES]:
        _print_message(message)
    if omitted_messages := messages[MAX_PRINTED_MESSAGES:]:
        click.echo(f"  and {format_count(len(omitted_messages), 'more message')} with a change")


def _describe_column_change(column: ColumnChange) -> str:
    if column.type_before is None:
        return f"added as {column.type_after}"
    if column.type_after is None:
        return "no longer loaded"
    return f"{column.type_before} -> {column.type_after}"


def _is_harmless(message: MessageImpact) -> bool:
    return not any(
        file.is_changed and (file.after is None or file.after.status == "held")
        for file in message.files
    )


def _print_message(message: MessageImpact) -> None:
    match_suffixes = {
        "starts": ": starts to match",
        "stops": f": stops matching ({message.failed_rule})",
        "unchanged": "",
    }
    print_text(
        f"  message {message.message_id[:8]}, {format_local_time(message.received_at)}, "
        f'{message.sender}, "{message.subject}"{match_suffixes[message.match]}'
    )
    for file in message.files:
        if file.is_changed:
            _print_file(file)


def _print_file(file: FileImpact) -> None:
    print_text(f"    {file.filename or '(message)'}: {file.summary}")
    if file.after and file.after.status == "held":
        print_text(f"      {file.after.reason}")
    for cell in file.rows.examples[:_MAX_PRINTED_EXAMPLES] if file.rows else ():
        location = f"{cell.table} row {cell.row}".lstrip()
        before, after = ("null" if text is None else text for text in (cell.before, cell.after))
        print_text(f"      {location}, {cell.column}: {before} -> {after}")
