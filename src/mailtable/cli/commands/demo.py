"""The command that runs the demo."""

import sys
from pathlib import Path

import click

commands = click.Group()


@commands.command("demo")
@click.option(
    "--serve/--no-serve",
    default=None,
    help="Keep running, with a link to the console. Default: only on a terminal.",
)
def start_demo(serve: bool | None) -> None:
    """Load sample mail from a local IMAP server.

    The demo runs in a temporary directory, and does not access an existing installation.
    """
    import asyncio
    from contextlib import suppress
    from tempfile import TemporaryDirectory

    from mailtable.demo.run import run_demo
    from mailtable_core.runtime.log_config import configure_logging

    configure_logging("error")
    with TemporaryDirectory(prefix="mailtable-demo-") as directory, suppress(KeyboardInterrupt):
        asyncio.run(
            run_demo(Path(directory), keep_running=sys.stdout.isatty() if serve is None else serve)
        )
