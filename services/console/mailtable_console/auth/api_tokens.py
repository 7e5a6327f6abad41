"""Creates, lists, verifies and revokes API tokens."""

import re
from datetime import timedelta
from secrets import token_urlsafe

from sqlalchemy import Connection

from mailtable_console.auth.password_links import revoke_unauthorized_links
from mailtable_console.auth.roles import UserRole
from mailtable_console.repositories import api_tokens
from mailtable_console.repositories.api_tokens import ApiToken
from mailtable_console.repositories.users import lock_users
from mailtable_core.context import Context
from mailtable_core.errors import ConflictError, NotFoundError, PermanentError
from mailtable_core.operations.audit_log import record_audit_entry

MAX_LIFETIME_DAYS = 3660


async def list_tokens(ctx: Context, *, limit: int | None = None, offset: int = 0) -> list[ApiToken]:
    return await ctx.state.read(api_tokens.list_tokens, limit=limit, offset=offset)


async def create_token(
    ctx: Context,
    name: str,
    role: UserRole,
    *,
    days: int | None = None,
    created_by: str | None = None,
) -> str:
    """Return a new token. Only its hash is kept, so it cannot be shown again."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", name):
        raise PermanentError(
            "The token name must be 1 to 100 letters, digits, dots, dashes and underscores, "
            "and start with a letter or digit."
        )
    if days is not None and not 1 <= days <= MAX_LIFETIME_DAYS:
        raise PermanentError(
            f"days={days} is outside 1 to {MAX_LIFETIME_DAYS:,}. Omit it for no expiry."
        )
    secret = f"mt_{token_urlsafe(32)}"
    token = ApiToken(
        name=name,
        role=role,
        created_by=created_by,
        created_at=ctx.now(),
        expires_at=ctx.now() + timedelta(days) if days else None,
        last_used_at=None,
    )

    def insert_token(db: Connection) -> None:
        lock_users(db)
        if api_tokens.list_tokens(db, name=name):
            raise ConflictError(f"There is a token named {name} already.")
        api_tokens.insert_token(db, token, secret)

    await ctx.state.write(insert_token)
    await record_audit_entry(ctx, "create token", name, role=role, days=days)
    return secret


async def revoke_token(ctx: Context, name: str) -> None:
    """Revoke a token, and the password links that it issued."""

    def delete_token(db: Connection) -> None:
        lock_users(db)
        if not api_tokens.delete_tokens(db, [name]):
            raise NotFoundError(f"There is no token named {name}.")
        revoke_unauthorized_links(db)

    await ctx.state.write(delete_token)
    await record_audit_entry(ctx, "revoke token", name)


async def find_token(ctx: Context, secret: str) -> ApiToken | None:
    now = ctx.now()
    token = await ctx.state.read(api_tokens.find_unexpired_token, secret, now)
    # `last_used_at` has a resolution of one minute, to avoid a write per request.
    if token and (token.last_used_at is None or now - token.last_used_at > timedelta(minutes=1)):
        await ctx.state.write(api_tokens.record_token_use, token.name, now)
    return token
