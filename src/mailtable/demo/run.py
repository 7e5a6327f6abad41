"""Sets up and runs the demo, and prints the loaded tables."""

import asyncio
import socket
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from string import Template

import click

from mailtable.cli.output import print_list, print_table
from mailtable.demo.mail_server import DemoMailServer, run_mail_server
from mailtable.demo.report_server import run_report_server
from mailtable.demo.sample_mail import generate_sample_mail
from mailtable.runtime.runner import ALL_SERVICES, PIPELINE_SERVICES, run_once, serve_forever
from mailtable_console.auth.users import create_demo_link
from mailtable_core.context import Context, open_context
from mailtable_core.operations.definitions.apply import apply_file
from mailtable_core.operations.deliveries import list_deliveries
from mailtable_core.operations.monitoring.feeds import list_feeds
from mailtable_core.settings import Settings
from mailtable_core.statuses import DeliveryStatus


async def run_demo(directory: Path, *, keep_running: bool) -> None:
    async with (
        run_mail_server(directory) as server,
        run_report_server(server.tls_context) as report_url,
    ):
        # Ignore the environment, so that the demo cannot access a real installation.
        settings = Settings(
            home=directory, ca_file=server.ca_file, allow_loopback=True, listen=_find_free_address()
        )
        async with open_context(settings) as ctx:
            await _apply_definitions(ctx, server)
            messages = list(generate_sample_mail(ctx.now(), report_url))
            await asyncio.to_thread(server.deliver, messages)
            click.echo(
                f"Put {len(messages)} messages on an IMAP server at 127.0.0.1:{server.port}."
            )
            await run_once(ctx, PIPELINE_SERVICES)
            await _print_summary(ctx)
            if keep_running:
                click.echo(
                    f"\nOpen the console: {await create_demo_link(ctx)}\nCtrl-C ends the demo."
                )
                await serve_forever(ctx, ALL_SERVICES)
            else:
                click.echo("\nFor a link to the console, run `mailtable demo --serve`.")


def _find_free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


async def _apply_definitions(ctx: Context, server: DemoMailServer) -> None:
    path = ctx.settings.home / "feeds.yaml"
    template = Template(Path(__file__).with_name(path.name).read_text())
    path.write_text(template.substitute(port=server.port))
    path.with_name("password").write_text(server.password)
    # Backdate the definitions, so that one feed is already overdue.
    clock = ctx.now
    ctx.now = lambda: clock() - timedelta(days=5)
    await apply_file(ctx, path)
    ctx.now = clock


async def _print_summary(ctx: Context) -> None:
    click.secho("\nDeliveries", underline=True)
    deliveries = await list_deliveries(ctx)
    print_list(deliveries, ("feed", "filename", "status", "rows"), False, "None.")
    for delivery in deliveries:
        if delivery.status == DeliveryStatus.HELD:
            click.echo(f"\n{delivery.filename} is held. {delivery.reason}")
    click.secho("\nFeeds", underline=True)
    print_list(await list_feeds(ctx), ("name", "last_received_at", "overdue"), False, "None.")
    with closing(sqlite3.connect(ctx.settings.home / "warehouse.db")) as warehouse:
        for table in ("orders", "prices", "campaigns"):
            cursor = warehouse.execute(f"SELECT * FROM {table}")
            titles, rows = [column[0] for column in cursor.description], cursor.fetchall()
            click.secho(f"\nTable {table}: {len(rows)} rows", underline=True)
            print_table(titles[:-1], [row[:-1] for row in rows[:4]])
