"""Random tokens for browsers: session cookies and single-use links."""

from collections.abc import Collection
from datetime import datetime, timedelta
from secrets import token_urlsafe
from typing import Literal

from sqlalchemy import ColumnElement, Connection, delete, insert, select

from mailtable_console.auth.roles import UserRole
from mailtable_console.auth.token_hash import hash_token
from mailtable_core.state.tables.console import browser_tokens, users

# A link's purpose is also its path.
TokenPurpose = Literal["session", "setup", "password", "enter"]

LINK_LIFETIME = timedelta(hours=24)


def issue_token(
    db: Connection,
    purpose: TokenPurpose,
    user: str,
    now: datetime,
    lifetime: timedelta = LINK_LIFETIME,
    issued_by: str | None = None,
) -> str:
    secret = token_urlsafe(32)
    db.execute(delete(browser_tokens).where(browser_tokens.c.expires_at < now))
    db.execute(
        insert(browser_tokens).values(
            hash=hash_token(secret),
            purpose=purpose,
            user_name=user,
            expires_at=now + lifetime,
            issued_by=issued_by,
        )
    )
    return secret


def find_owner(db: Connection, purpose: TokenPurpose, secret: str, now: datetime) -> str | None:
    query = select(browser_tokens.c.user_name).where(_build_validity_filter(purpose, secret, now))
    owner: str | None = db.scalar(query)
    return owner


def find_session(db: Connection, secret: str, now: datetime) -> tuple[str, UserRole] | None:
    """Return the name and role of the session's user."""
    query = select(users.c.name, users.c.role).where(
        users.c.name == browser_tokens.c.user_name, _build_validity_filter("session", secret, now)
    )
    row = db.execute(query).first()
    return (row.name, row.role) if row else None


def consume_token(db: Connection, purpose: TokenPurpose, secret: str, now: datetime) -> str | None:
    """Delete a token, and return the name of its user. Return None if it is not valid."""
    statement = delete(browser_tokens).where(_build_validity_filter(purpose, secret, now))
    owner: str | None = db.scalar(statement.returning(browser_tokens.c.user_name))
    return owner


def delete_user_tokens(db: Connection, user: str, purpose: TokenPurpose | None = None) -> None:
    statement = delete(browser_tokens).filter_by(user_name=user)
    db.execute(statement.filter_by(purpose=purpose) if purpose else statement)


def delete_links_of_other_issuers(db: Connection, issuers: Collection[str]) -> None:
    """Delete each link whose issuer is not in `issuers`. The CLI's links have no issuer."""
    issued_by = browser_tokens.c.issued_by
    db.execute(delete(browser_tokens).where(issued_by.is_not(None), issued_by.not_in(issuers)))


def _build_validity_filter(
    purpose: TokenPurpose, secret: str, now: datetime
) -> ColumnElement[bool]:
    token = browser_tokens.c
    return (
        (token.hash == hash_token(secret)) & (token.purpose == purpose) & (token.expires_at > now)
    )
