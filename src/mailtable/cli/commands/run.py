"""The command that runs the services."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from mailtable.cli.output import print_text, sanitize_for_terminal
from mailtable.runtime.parser_modules import LOADER_PARSER_MODULE
from mailtable_core.text import format_count

if TYPE_CHECKING:
    from mailtable_core.context import Context

commands = click.Group()


@commands.command("run")
@click.argument(
    "services", nargs=-1, type=click.Choice(["collector", "router", "loader", "sla", "console"])
)
@click.option("--once", is_flag=True, help="Process all pending work, then exit. For cron.")
def run_services(services: tuple[str, ...], once: bool) -> None:
    """Run all services in one process, or the named ones.

    With --once the exit code is 1 if anything is newly held or unreachable.
    """
    import asyncio

    from mailtable.runtime.process import exit_on_sigterm
    from mailtable_core.errors import MailtableError

    if once and set(services) == {"console"}:
        raise click.UsageError("--once does not apply to the console. Omit --once.")
    if not once:
        exit_on_sigterm()
    try:
        asyncio.run(_start_services(services, once))
    except MailtableError as error:
        raise click.ClickException(sanitize_for_terminal(str(error), keep="\n")) from None


async def _start_services(services: tuple[str, ...], once: bool) -> None:
    from contextlib import nullcontext

    from mailtable.runtime.process import pause_garbage_collection, run_until_signal
    from mailtable_tables.sandbox.process import prespawn_worker

    # The parser process starts first, so that its imports run in parallel with those below.
    runs_loader = "loader" in services or not services
    with prespawn_worker(LOADER_PARSER_MODULE) if runs_loader else nullcontext():
        with pause_garbage_collection():
            from mailtable.runtime.runner import (
                ALL_SERVICES,
                PIPELINE_SERVICES,
                load_service_class,
                serve_forever,
            )
            from mailtable_core.context import open_context
            from mailtable_core.runtime.log_config import configure_logging
            from mailtable_core.settings import Settings

            available_names = PIPELINE_SERVICES if once else ALL_SERVICES
            names = [name for name in available_names if name in services or not services]
            for name in names:
                load_service_class(name)
        settings = Settings.from_env()
        configure_logging(settings.log_level)
        async with open_context(settings, prepare_state=False) as ctx:
            await (_run_once(ctx, names) if once else run_until_signal(serve_forever(ctx, names)))


async def _run_once(ctx: Context, names: list[str]) -> None:
    import sys

    from mailtable.runtime.process import run_until_signal
    from mailtable.runtime.runner import run_once
    from mailtable_core.context import prepare_context
    from mailtable_core.runtime.log_config import configure_logging
    from mailtable_core.runtime.tasks import run_in_background

    await prepare_context(ctx)
    progress_tasks = []
    if sys.stderr.isatty():
        from mailtable.cli.progress import show_progress

        progress_tasks.append(show_progress(ctx.run_stats))
        configure_logging("error")
    async with run_in_background(*progress_tasks):
        errors = await run_until_signal(run_once(ctx, names))
    if errors is None:
        errors = ["Interrupted by a signal. The next run resumes from the checkpoint."]
    stats = ctx.run_stats
    click.echo(
        f"Collected {format_count(stats['messages'], 'message')}, "
        f"{stats['unmatched']:,} unmatched. "
        f"Loaded {format_count(stats['rows'], 'row')} from {format_count(stats['loaded'], 'file')}."
    )
    for error in errors:
        print_text(error)
    if errors:
        raise click.exceptions.Exit(1)
