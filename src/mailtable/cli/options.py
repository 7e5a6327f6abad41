"""Options and decorators shared by the subcommands."""

import functools
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from mailtable.cli.output import sanitize_for_terminal

T = TypeVar("T")

DEFAULT_LIMIT = 50

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
limit_option = click.option(
    "--limit",
    type=click.IntRange(1),
    help=f"Maximum number of items. Default: {DEFAULT_LIMIT}, or all with --json.",
)
paths_argument = click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path)
)


def _parse_variables(
    _context: click.Context, _option: click.Parameter, assignments: tuple[str, ...]
) -> dict[str, str]:
    if any("=" not in assignment for assignment in assignments):
        raise click.BadParameter("write each as NAME=VALUE.")
    return dict(assignment.split("=", 1) for assignment in assignments)


variables_option = click.option(
    "--var",
    "variables",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_parse_variables,
    help="Set a variable of the files. Default: the environment's value. May be repeated.",
)


def with_context(
    command: Callable[..., Awaitable[T]], *, prepare_state: bool = True
) -> Callable[..., T]:
    """Pass a Context to an async `command`, and convert a MailtableError to exit code 1."""

    @functools.wraps(command)
    def run_command(**options: Any) -> T:
        import asyncio

        from mailtable.runtime.process import pause_garbage_collection

        with pause_garbage_collection():
            from mailtable_core.context import open_context
            from mailtable_core.errors import MailtableError
            from mailtable_core.runtime.log_config import configure_logging
            from mailtable_core.settings import Settings

        async def run_in_context() -> T:
            configure_logging("warning")
            async with open_context(Settings.from_env(), prepare_state=prepare_state) as ctx:
                return await command(ctx, **options)

        try:
            return asyncio.run(run_in_context())
        except MailtableError as error:
            raise click.ClickException(sanitize_for_terminal(str(error), keep="\n")) from None

    return run_command


# Skips the checks of the state database's connection, schema version and encryption keys.
with_bare_context = functools.partial(with_context, prepare_state=False)


def resolve_limit(limit: int | None, as_json: bool) -> int | None:
    """Return `limit` or its default, which is None (unlimited) for JSON output."""
    return limit or (None if as_json else DEFAULT_LIMIT)
