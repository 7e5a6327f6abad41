"""API tokens, which are stored as hashes."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import Connection, delete, insert, select, update

from mailtable_console.auth.roles import UserRole
from mailtable_console.auth.token_hash import hash_token
from mailtable_core.state.tables.console import api_tokens


@dataclass(frozen=True)
class ApiToken:
    name: str
    role: UserRole
    created_by: str | None
    created_at: datetime
    expires_at: datetime | None
    last_used_at: datetime | None

    @property
    def actor(self) -> str:
        """The token's name in the audit log. No user's name contains a colon."""
        return f"token:{self.name}"


_TOKEN_QUERY = select(*(api_tokens.c[field.name] for field in fields(ApiToken)))


def list_tokens(
    db: Connection, /, *, limit: int | None = None, offset: int = 0, **column_values: str
) -> list[ApiToken]:
    """Return the tokens that have `column_values`, by name."""
    query = _TOKEN_QUERY.filter_by(**column_values).order_by(api_tokens.c.name)
    return [ApiToken(*row) for row in db.execute(query.limit(limit).offset(offset))]


def find_unexpired_token(db: Connection, secret: str, now: datetime) -> ApiToken | None:
    is_unexpired = api_tokens.c.expires_at.is_(None) | (api_tokens.c.expires_at > now)
    row = db.execute(_TOKEN_QUERY.filter_by(hash=hash_token(secret)).where(is_unexpired)).first()
    return ApiToken(*row) if row else None


def insert_token(db: Connection, token: ApiToken, secret: str) -> None:
    db.execute(insert(api_tokens).values(**vars(token), hash=hash_token(secret)))


def record_token_use(db: Connection, name: str, now: datetime) -> None:
    db.execute(update(api_tokens).filter_by(name=name).values(last_used_at=now))


def delete_tokens(db: Connection, names: Collection[str]) -> int:
    return db.execute(delete(api_tokens).where(api_tokens.c.name.in_(names))).rowcount
