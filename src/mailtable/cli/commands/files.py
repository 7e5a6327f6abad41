"""Commands that read a local file without loading it."""

from __future__ import annotations

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mailtable.cli.options import json_option, with_context
from mailtable.cli.output import print_json, print_table, sanitize_for_terminal
from mailtable.cli.read_options import add_read_options, apply_read_options, pop_payload_keys
from mailtable.runtime.parser_modules import INFERENCE_MODULE, PREVIEW_MODULE
from mailtable_core.text import format_count

if TYPE_CHECKING:
    from mailtable_contracts.pipeline_spec import PipelineSpec
    from mailtable_core.context import Context
    from mailtable_tables.previews.result import Preview

commands = click.Group()

_MESSAGE_SAMPLE_FIX = (
    "Save its attachment and pass that file, or add --payload body for a table in the body, "
    "or --link-host HOST for a linked file."
)
_EXPLANATION_KEYS = ("row_counts", "reconciled", "row_roles")
# `infer` prints these if no inbox or destination is defined, so that its output can be applied.
_EXAMPLE_DEFINITIONS = {
    "inbox": """\
inboxes:
  reports:
    host: imap.example.com
    username: data@example.com
    password: {env: REPORTS_PASSWORD}
    # start_from: beginning  # Or a date. Without it, only mail that arrives from now on.
""",
    "destination": """\
destinations:
  warehouse:
    url: {env: WAREHOUSE_URL}  # postgresql://…, mysql://… or sqlite:///…
""",
}


@commands.command("preview")
@json_option
@click.option("--feed", metavar="NAME", help="Read it as this feed does.")
@click.option("--limit", type=click.IntRange(0), help="Rows to show. Default: 20; all with --json.")
@click.option("--explain", is_flag=True, help="List the source rows with the role of each.")
@add_read_options
def preview_command(
    file: Path,
    as_json: bool,
    feed: str | None,
    limit: int | None,
    explain: bool,
    **read_arguments: Any,
) -> None:
    """Show FILE's columns and rows as they would load."""
    from mailtable_tables.row_account import describe_row_counts

    limit = 20 if limit is None and not as_json else limit
    payload_keys = pop_payload_keys(read_arguments)
    result = _run_preview(file, feed, limit, payload_keys=payload_keys, **read_arguments)
    if as_json:
        columns = [{"name": c.name, "source": c.header, "type": c.type} for c in result.columns]
        explanation = {key: getattr(result, key) for key in _EXPLANATION_KEYS if explain}
        print_json({"columns": columns, "rows": result.rows, **explanation})
    else:
        if explain:
            _print_row_roles(result)
        else:
            print_table([f"{c.name} ({c.type})" for c in result.columns], result.rows)
        click.echo(f"{len(result.rows):,} of {format_count(result.total, 'row')}")
    click.echo(describe_row_counts(result.row_counts, is_reconciled=result.reconciled), err=True)
    for note in result.notes:
        click.echo(sanitize_for_terminal(note), err=True)


def _print_row_roles(result: Preview) -> None:
    has_tables = any(role.table for role in result.row_roles)
    titles = ["table"] * has_tables + ["row", "role", "text"]
    print_table(titles, [[getattr(role, title) for title in titles] for role in result.row_roles])


@commands.command("infer")
@click.option("--name", help="The feed's name. Default: from the file's name.")
@click.option("--inbox", help="Default: the only one defined.")
@click.option("--sender", help="An address or a domain.", default="supplier.example")
@click.option("--destination", help="Default: the only one defined.")
@click.option("--table", help="Default: from the feed's name.")
@add_read_options
def infer_command(
    file: Path,
    name: str | None,
    inbox: str | None,
    sender: str,
    destination: str | None,
    table: str | None,
    **read_arguments: Any,
) -> None:
    """Print a feed definition that loads files like FILE."""
    from mailtable.cli.feed_template import render_feed_yaml

    payload_keys = pop_payload_keys(read_arguments)
    result = _run_preview(
        file, None, 0, infer_layout=True, payload_keys=payload_keys, **read_arguments
    )
    route = {"inbox": inbox, "destination": destination}
    examples = []

    @with_context
    async def fill_route_defaults(ctx: Context) -> None:
        catalog = await ctx.get_catalog()
        for key, defined in (("inbox", catalog.inboxes), ("destination", catalog.destinations)):
            if not (route[key] or defined):
                examples.append(_EXAMPLE_DEFINITIONS[key])
            route[key] = route[key] or (next(iter(defined)) if len(defined) == 1 else None)

    if not (inbox and destination):
        with suppress(click.ClickException):
            fill_route_defaults()
    feed = {
        "inbox": route["inbox"] or "reports",
        "sender": {"exact" if "@" in sender else "domain": sender},
        **payload_keys,
        "destination": route["destination"] or "warehouse",
    }
    if read_arguments["password"]:
        feed["file_password"] = {"env": "MAILTABLE_FILE_PASSWORD"}
    if read_arguments["pgp_key"]:
        feed["pgp_key"] = {"file": str(read_arguments["pgp_key"])}
    feed_yaml = render_feed_yaml(
        result, file.name, feed_name=name, table_name=table, feed_keys=feed
    )
    click.echo("".join(examples) + feed_yaml, nl=False)
    placeholder_keys = [key for key, value in route.items() if not value]
    if sender == "supplier.example":
        placeholder_keys.append("sender")
    if placeholder_keys:
        click.echo(f"Fill in {', '.join(placeholder_keys)} before you apply this.", err=True)
    for note in result.notes:
        click.echo(sanitize_for_terminal(note), err=True)


def _run_preview(
    file: Path,
    feed_name: str | None,
    limit: int | None,
    *,
    password: str | None,
    pgp_key: Path | None,
    as_text: bool,
    payload_keys: dict[str, Any],
    infer_layout: bool = False,
    **option_values: Any,
) -> Preview:
    from mailtable_tables.sandbox.process import prespawn_worker

    with (
        prespawn_worker(INFERENCE_MODULE if infer_layout else PREVIEW_MODULE),
        ExitStack() as stack,
    ):
        import asyncio
        from dataclasses import replace

        from mailtable.files import infer_file, preview_file
        from mailtable_tables.errors import InvalidFileError

        spec = _load_spec(feed_name, password, pgp_key)
        spec = replace(spec, options=apply_read_options(spec.options, option_values))
        path = file
        if payload_keys or (feed_name and file.suffix.lower() == ".eml"):
            from mailtable.cli.message_samples import open_payload

            path = stack.enter_context(open_payload(file, feed_name, payload_keys, spec.options))
        try:
            if infer_layout:
                return asyncio.run(infer_file(path, spec, as_text=as_text))
            return asyncio.run(preview_file(path, spec, limit=limit, as_text=as_text))
        except (InvalidFileError, OSError) as error:
            message = f"{file.name}: {error}"
            if path == file and file.suffix.lower() == ".eml":
                message += f" {_MESSAGE_SAMPLE_FIX}"
            raise click.ClickException(sanitize_for_terminal(message)) from None


def _load_spec(
    feed_name: str | None, password: str | None, pgp_key_path: Path | None
) -> PipelineSpec:
    from mailtable_contracts.pipeline_spec import FileSecrets, PipelineSpec
    from mailtable_contracts.read_options import ReadOptions

    pgp_key = pgp_key_path.read_text("utf-8", "replace") if pgp_key_path else None
    if not feed_name:
        return PipelineSpec(
            options=ReadOptions(), secrets=FileSecrets(password=password, pgp_key=pgp_key)
        )

    from mailtable_core.definitions.feed.pipeline_spec import (
        build_preview_spec,
        resolve_file_secrets,
    )
    from mailtable_core.operations.definitions.effective_feed import get_effective_feed
    from mailtable_core.secrets import Secret

    @with_context
    async def build_feed_spec(ctx: Context) -> PipelineSpec:
        overrides = {"file_password": password, "pgp_key": pgp_key}
        feed = (await get_effective_feed(ctx, feed_name)).replace_secrets(
            {key: Secret.model_validate(value) for key, value in overrides.items() if value}
        )
        return build_preview_spec(feed, resolve_file_secrets(feed, ctx.cipher))

    return build_feed_spec()
