"""Commands for the console's users, API tokens and the audit log."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from mailtable.cli.groups import SummaryGroup
from mailtable.cli.options import json_option, limit_option, resolve_limit, with_context
from mailtable.cli.output import print_list

if TYPE_CHECKING:
    from mailtable_console.auth.roles import UserRole
    from mailtable_core.context import Context

commands = click.Group()

ROLE_CHOICE = click.Choice(["viewer", "editor", "admin"])
role_option = click.option(
    "--role", type=ROLE_CHOICE, default="viewer", show_default=True, help="The access level."
)


@commands.group("users", cls=SummaryGroup)
def manage_users() -> None:
    """Manage the console's users."""


@manage_users.command("list")
@json_option
@with_context
async def list_users(ctx: Context, as_json: bool) -> None:
    """List the users."""
    from mailtable_console.auth.users import list_users

    fields = ("name", "role", "single_sign_on", "last_sign_in_at")
    print_list(await list_users(ctx), fields, as_json, "No users. Try `mailtable users add`.")


@manage_users.command("add")
@click.argument("name")
@role_option
@click.option("--password-stdin", is_flag=True, help="Read the password, and print no link.")
@with_context
async def create_user(ctx: Context, name: str, role: UserRole, password_stdin: bool) -> None:
    """Add a user, and print the link at which they choose a password."""
    import sys

    from mailtable_console.auth.users import add_user

    password = sys.stdin.readline().rstrip("\r\n") if password_stdin else None
    link = await add_user(ctx, name, role, password)
    click.echo(link or f"Added {name} as {role}.")


@manage_users.command("link")
@click.argument("name")
@with_context
async def print_password_link(ctx: Context, name: str) -> None:
    """Print a link at which a user chooses a new password.

    The link works once, and expires after 24 hours. The user's earlier links stop working.
    """
    from mailtable_console.auth.users import create_password_link

    click.echo(await create_password_link(ctx, name))


@manage_users.command("role")
@click.argument("name")
@click.argument("role", type=ROLE_CHOICE)
@with_context
async def change_role(ctx: Context, name: str, role: UserRole) -> None:
    """Change a user's role."""
    from mailtable_console.auth.users import set_role

    change = await set_role(ctx, name, role)
    click.echo(f"The role of {name} is now {role}.")
    for token_name in change.revoked_tokens:
        click.echo(f"Revoked token {token_name}.")


@manage_users.command("remove")
@click.argument("name")
@with_context
async def delete_user(ctx: Context, name: str) -> None:
    """Remove a user, with their sessions and the tokens that they made."""
    from mailtable_console.auth.users import remove_user

    await remove_user(ctx, name)
    click.echo(f"Removed {name}.")


@commands.group("tokens", cls=SummaryGroup)
def manage_tokens() -> None:
    """Manage API tokens."""


@manage_tokens.command("list")
@json_option
@with_context
async def list_tokens(ctx: Context, as_json: bool) -> None:
    """List the tokens."""
    from mailtable_console.auth.api_tokens import list_tokens

    fields = ("name", "role", "created_by", "expires_at", "last_used_at")
    print_list(await list_tokens(ctx), fields, as_json, "No tokens. Try `mailtable tokens create`.")


@manage_tokens.command("create")
@click.argument("name")
@role_option
@click.option("--days", type=int, help="Lifetime in days. Default: until revoked.")
@with_context
async def issue_token(ctx: Context, name: str, role: UserRole, days: int | None) -> None:
    """Print a new token, which cannot be shown again."""
    from mailtable_console.auth.api_tokens import create_token

    click.echo(await create_token(ctx, name, role, days=days))


@manage_tokens.command("revoke")
@click.argument("name")
@with_context
async def delete_token(ctx: Context, name: str) -> None:
    """Revoke a token."""
    from mailtable_console.auth.api_tokens import revoke_token

    await revoke_token(ctx, name)
    click.echo(f"Revoked {name}.")


@commands.command("audit-log")
@click.option("--target", metavar="NAME", help="Filter by feed, inbox or user.")
@click.option("--actor", metavar="NAME", help="Filter by user, token:NAME or (command).")
@limit_option
@json_option
@with_context
async def show_audit_log(
    ctx: Context, target: str | None, actor: str | None, limit: int | None, as_json: bool
) -> None:
    """List changes and their actors, newest first."""
    from mailtable_core.operations.audit_log import list_audit_entries

    entries = await list_audit_entries(
        ctx, target=target, actor=actor, limit=resolve_limit(limit, as_json)
    )
    print_list(entries, ("at", "actor", "action", "target"), as_json, "No audit log entries.")
