"""Recent sign-in attempts that have not succeeded."""

from datetime import datetime

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select

from mailtable_console.auth.token_hash import hash_token
from mailtable_core.state.tables.console import sign_in_attempts as attempts


def count_attempts(db: Connection, *, name: str | None = None, address: str | None = None) -> int:
    query = select(func.count()).select_from(attempts).where(*_build_filters(name, address))
    return db.execute(query).scalar_one()


def insert_attempt(db: Connection, name: str, address: str, now: datetime) -> None:
    db.execute(insert(attempts).values(name_hash=hash_token(name), address=address, at=now))


def delete_attempts(db: Connection, name: str, address: str | None = None) -> None:
    """Without `address`, delete the attempts for `name` from every address."""
    db.execute(delete(attempts).where(*_build_filters(name, address)))


def delete_attempts_before(db: Connection, cutoff: datetime) -> None:
    db.execute(delete(attempts).where(attempts.c.at < cutoff))


def _build_filters(name: str | None, address: str | None) -> list[ColumnElement[bool]]:
    filters = [] if name is None else [attempts.c.name_hash == hash_token(name)]
    return filters if address is None else [*filters, attempts.c.address == address]
