"""Commands for encryption keys, the state schema and shared resources."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from mailtable.cli.groups import SummaryGroup
from mailtable.cli.options import with_bare_context, with_context
from mailtable_core.text import format_count

if TYPE_CHECKING:
    from mailtable_core.context import Context

commands = click.Group()


@commands.group("keys", cls=SummaryGroup)
def manage_keys() -> None:
    """Manage the keys that encrypt stored secrets."""


@manage_keys.command("new")
def print_new_key() -> None:
    """Print a new key for MAILTABLE_SECRET_KEYS."""
    from mailtable_core.secrets import generate_key

    click.echo(generate_key())


@manage_keys.command("rotate")
@with_context
async def rotate_encryption_keys(ctx: Context) -> None:
    """Re-encrypt all stored secrets with the newest key.

    If the keys are in the key file, a new key is added first.
    """
    from mailtable_core.operations.keys import rotate_keys

    secret_count = await rotate_keys(ctx)
    click.echo(f"Encrypted {format_count(secret_count, 'secret')} with the newest key.")


@commands.command("migrate")
@with_bare_context
async def migrate_state(ctx: Context) -> None:
    """Migrate the state database to this version's schema.

    Services also migrate it at start-up, unless MAILTABLE_AUTO_MIGRATE=false.
    """
    from mailtable_core.state.schema import HEAD_REVISION, ensure_schema

    await ensure_schema(ctx.state)
    click.echo(f"State has schema {HEAD_REVISION}.")


@commands.command("adopt")
@click.argument("resource", type=click.Choice(["keys", "originals", "topics"]))
@with_bare_context
async def adopt_shared_resource(ctx: Context, resource: str) -> None:
    """Replace lost keys, originals or Kafka topics.

    Registers this process's keys, store of originals or topics as those of the installation.
    Secrets that were encrypted with a lost key must be entered again. Adopt topics after state was
    lost; an installation that still uses them then stops.
    """
    from mailtable_core.context import prepare_schema
    from mailtable_core.operations.audit_log import record_audit_entry
    from mailtable_core.state.installation import adopt_keys, adopt_originals

    await prepare_schema(ctx)
    if resource == "keys":
        await adopt_keys(ctx.state, ctx.cipher)
    elif resource == "topics":
        from mailtable_core.bus.kafka.bus import adopt_topics

        await adopt_topics(ctx)
    else:
        await adopt_originals(ctx.state, ctx.originals)
    await record_audit_entry(ctx, f"adopt {resource}")
    click.echo(f"Every process must now use these {resource}. Restart those that are running.")
