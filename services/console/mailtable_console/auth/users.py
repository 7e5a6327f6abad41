"""Creates, lists, changes and removes users."""

import re
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from mailtable_console.auth.password_links import issue_password_link, revoke_unauthorized_links
from mailtable_console.auth.passwords import hash_password
from mailtable_console.auth.roles import USER_ROLES, UserRole, has_required_role
from mailtable_console.repositories import api_tokens, browser_tokens, users
from mailtable_console.repositories.users import User
from mailtable_core.context import Context
from mailtable_core.errors import ConflictError, NotFoundError, PermanentError
from mailtable_core.operations.audit_log import record_audit_entry


@dataclass(frozen=True)
class RoleChange:
    user: str
    old_role: UserRole
    new_role: UserRole
    revoked_tokens: list[str]


async def list_users(ctx: Context, *, limit: int | None = None, offset: int = 0) -> list[User]:
    return await ctx.state.read(users.list_users, limit=limit, offset=offset)


async def get_user(ctx: Context, name: str) -> User:
    return await ctx.state.read(_get_user, name)


async def add_user(
    ctx: Context,
    name: str,
    role: UserRole,
    password: str | None = None,
    *,
    issued_by: str | None = None,
) -> str | None:
    """Add a local user. Without a password, return the link at which they choose one."""
    password_hash = None if password is None else await hash_password(password)
    name = await ctx.state.write(create_user, name, role, ctx.now(), password_hash=password_hash)
    await record_audit_entry(ctx, "add user", name, role=role)
    if password_hash:
        return None
    secret = await ctx.state.write(issue_password_link, name, issued_by, ctx.now())
    return _build_link(ctx, "password", secret)


async def list_revoked_tokens_by_role(ctx: Context, name: str) -> dict[UserRole, list[str]]:
    """Return, for each role, the API tokens that are revoked if the user gets that role."""
    return await ctx.state.read(
        lambda db: {role: _list_tokens_above(db, name.lower(), role) for role in USER_ROLES}
    )


async def set_role(ctx: Context, name: str, role: UserRole) -> RoleChange:
    def update_role(db: Connection) -> RoleChange:
        users.lock_users(db)
        user = _get_local_user(db, name)
        if role != "admin":
            _require_other_admin(db, user.name)
        return store_role(db, user, role)

    change = await ctx.state.write(update_role)
    await record_role_change(ctx, change)
    return change


async def record_role_change(ctx: Context, change: RoleChange) -> None:
    if change.new_role != change.old_role:
        await record_audit_entry(
            ctx,
            "change role",
            change.user,
            role=change.new_role,
            previous_role=change.old_role,
            revoked_tokens=change.revoked_tokens or None,
        )


async def remove_user(ctx: Context, name: str) -> None:
    """Remove a user, with their sessions, and the tokens and links that they made."""

    def delete_user(db: Connection) -> list[str]:
        users.lock_users(db)
        user = _get_user(db, name)
        _require_other_admin(db, user.name)
        users.delete_user(db, user.name)
        browser_tokens.delete_user_tokens(db, user.name)
        token_names = [token.name for token in api_tokens.list_tokens(db, created_by=user.name)]
        api_tokens.delete_tokens(db, token_names)
        revoke_unauthorized_links(db)
        return token_names

    revoked_tokens = await ctx.state.write(delete_user)
    await record_audit_entry(
        ctx, "remove user", name.lower(), revoked_tokens=revoked_tokens or None
    )


async def create_password_link(ctx: Context, name: str, *, issued_by: str | None = None) -> str:
    """Return a link at which the user chooses a new password, and revoke earlier ones."""

    def issue_link(db: Connection) -> str:
        users.lock_users(db)
        return issue_password_link(db, _get_local_user(db, name).name, issued_by, ctx.now())

    secret = await ctx.state.write(issue_link)
    await record_audit_entry(ctx, "issue password link", name.lower())
    return _build_link(ctx, "password", secret)


async def create_first_admin_link(ctx: Context) -> str | None:
    """Return a link that creates an admin, unless there is one."""
    if await ctx.state.read(users.list_admin_names):
        return None
    secret = await ctx.state.write(browser_tokens.issue_token, "setup", "", ctx.now())
    return _build_link(ctx, "setup", secret)


async def create_demo_link(ctx: Context) -> str:
    """Return a link that signs in once as the admin `demo`, who has no password."""
    if not await ctx.state.read(users.find_user, "demo"):
        await ctx.state.write(create_user, "demo", "admin", ctx.now())
    secret = await ctx.state.write(browser_tokens.issue_token, "enter", "demo", ctx.now())
    return _build_link(ctx, "enter", secret)


def create_user(
    db: Connection, /, name: str, role: UserRole, now: datetime, **column_values: str | None
) -> str:
    """Return the normalized `name`."""
    name = name.strip().lower()
    if not re.fullmatch(r"\w[\w.@+'#|-]{0,199}", name):
        raise PermanentError(
            "A user name is one word or an email address, of up to 200 characters."
        )
    users.lock_users(db)
    if users.find_user(db, name):
        raise ConflictError(f"There is a user named {name} already.")
    users.insert_user(db, name, role, now, **column_values)
    return name


def store_role(db: Connection, user: User, role: UserRole) -> RoleChange:
    """The caller holds `lock_users`."""
    users.update_user(db, user.name, role=role)
    token_names = _list_tokens_above(db, user.name, role)
    api_tokens.delete_tokens(db, token_names)
    revoke_unauthorized_links(db)
    return RoleChange(user.name, user.role, role, token_names)


def _list_tokens_above(db: Connection, creator: str, role: UserRole) -> list[str]:
    """A token's creator knows its secret, and could use it to keep a role above `role`."""
    tokens = api_tokens.list_tokens(db, created_by=creator)
    return [token.name for token in tokens if not has_required_role(role, token.role)]


def _require_other_admin(db: Connection, name: str) -> None:
    if users.list_admin_names(db) == [name]:
        raise ConflictError(f"{name} is the only admin. Make someone else an admin first.")


def _get_user(db: Connection, name: str) -> User:
    if (user := users.find_user(db, name.lower())) is None:
        raise NotFoundError(f"There is no user named {name}.")
    return user


def _get_local_user(db: Connection, name: str) -> User:
    if (user := _get_user(db, name)).single_sign_on:
        raise PermanentError(f"The role and password of {name} are set at the sign-on provider.")
    return user


def _build_link(ctx: Context, purpose: browser_tokens.TokenPurpose, secret: str) -> str:
    return f"{ctx.settings.console_url}/{purpose}/{secret}"
