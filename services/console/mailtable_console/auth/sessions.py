"""The sign-in methods. Each returns the secret for the session cookie."""

from datetime import timedelta

from sqlalchemy import Connection

from mailtable_console.auth import rate_limit
from mailtable_console.auth.passwords import hash_password, verify_password
from mailtable_console.auth.roles import UserRole
from mailtable_console.auth.users import RoleChange, create_user, record_role_change, store_role
from mailtable_console.repositories import browser_tokens, sign_in_attempts, users
from mailtable_core.context import Context
from mailtable_core.errors import ConflictError, NotFoundError, PermanentError
from mailtable_core.operations.audit_log import current_actor, record_audit_entry


class NotAuthenticatedError(PermanentError):
    pass


async def sign_in_with_password(ctx: Context, name: str, password: str, address: str) -> str:
    name = name.strip().lower()
    await _check_password(ctx, name, password, address)
    return await _create_session(ctx, name, "password")


async def sign_in_with_link(ctx: Context, secret: str) -> str:
    owner = await ctx.state.write(browser_tokens.consume_token, "enter", secret, ctx.now())
    return await _create_session(ctx, _require_valid_link(owner), "link")


async def sign_in_with_provider(ctx: Context, subject: str, name: str, role: UserRole) -> str:
    """Identify the user by `subject`. A `name` that belongs to another user is a conflict."""

    def upsert_user(db: Connection) -> RoleChange:
        users.lock_users(db)
        if user := users.find_user_by_subject(db, subject):
            return store_role(db, user, role)
        return RoleChange(
            create_user(db, name, role, ctx.now(), oidc_subject=subject), role, role, []
        )

    change = await ctx.state.write(upsert_user)
    secret = await _create_session(ctx, change.user, "single sign-on")
    await record_role_change(ctx, change)
    return secret


async def create_first_admin(ctx: Context, secret: str, name: str, password: str) -> str:
    password_hash = await hash_password(password)

    def insert_admin(db: Connection) -> str:
        users.lock_users(db)
        _require_valid_link(browser_tokens.consume_token(db, "setup", secret, ctx.now()))
        if users.list_admin_names(db):
            raise ConflictError("There is an admin already. Ask them to add you.")
        browser_tokens.delete_user_tokens(db, "")
        return create_user(db, name, "admin", ctx.now(), password_hash=password_hash)

    return await _create_session(ctx, await ctx.state.write(insert_admin), "first admin's link")


async def reset_password(ctx: Context, secret: str, password: str) -> str:
    password_hash = await hash_password(password)
    owner = await ctx.state.write(browser_tokens.consume_token, "password", secret, ctx.now())
    return await _replace_password(ctx, _require_valid_link(owner), password_hash, "password link")


async def change_password(
    ctx: Context, name: str, old_password: str, new_password: str, address: str
) -> str:
    await _check_password(ctx, name, old_password, address)
    return await _replace_password(ctx, name, await hash_password(new_password), "current password")


async def get_link_owner(ctx: Context, purpose: browser_tokens.TokenPurpose, secret: str) -> str:
    """Return the name of the link's user, without consuming the link."""
    owner = await ctx.state.read(browser_tokens.find_owner, purpose, secret, ctx.now())
    return _require_valid_link(owner)


async def find_session(ctx: Context, secret: str) -> tuple[str, UserRole] | None:
    return await ctx.state.read(browser_tokens.find_session, secret, ctx.now())


async def sign_out(ctx: Context, secret: str) -> None:
    await ctx.state.write(browser_tokens.consume_token, "session", secret, ctx.now())


def _require_valid_link(owner: str | None) -> str:
    if owner is None:
        raise NotFoundError(
            "This link has expired, or was used or revoked. Ask an admin for a new one."
        )
    return owner


async def _check_password(ctx: Context, name: str, password: str, address: str) -> None:
    await ctx.state.write(rate_limit.record_login_attempt, name, address, ctx.now())
    if not await verify_password(await ctx.state.read(users.find_password_hash, name), password):
        raise NotAuthenticatedError("That name and password do not match.")
    await ctx.state.write(sign_in_attempts.delete_attempts, name, address)


async def _replace_password(ctx: Context, name: str, password_hash: str, method: str) -> str:
    def update_password(db: Connection) -> None:
        users.update_user(db, name, password_hash=password_hash)
        browser_tokens.delete_user_tokens(db, name)
        sign_in_attempts.delete_attempts(db, name)

    await ctx.state.write(update_password)
    current_actor.set(name)
    await record_audit_entry(ctx, "change password", name, by=method)
    return await _create_session(ctx, name, "new password")


async def _create_session(ctx: Context, name: str, method: str) -> str:
    def insert_session(db: Connection) -> str:
        users.update_user(db, name, last_sign_in_at=ctx.now())
        lifetime = timedelta(hours=ctx.settings.session_hours)
        return browser_tokens.issue_token(db, "session", name, ctx.now(), lifetime)

    current_actor.set(name)
    await record_audit_entry(ctx, "sign in", name, by=method)
    return await ctx.state.write(insert_session)
