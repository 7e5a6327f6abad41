"""Users and their password hashes."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from mailtable_console.auth.roles import UserRole
from mailtable_core.state.counters import increment_counter
from mailtable_core.state.tables.console import users


@dataclass(frozen=True)
class User:
    name: str
    role: UserRole
    single_sign_on: bool
    has_password: bool
    created_at: datetime
    last_sign_in_at: datetime | None


def lock_users(db: Connection) -> None:
    """Lock out other changes to users, links and tokens until this transaction ends."""
    increment_counter(db, "users")


def list_users(
    db: Connection, *conditions: ColumnElement[bool], limit: int | None = None, offset: int = 0
) -> list[User]:
    query = select(users).where(*conditions).order_by(users.c.name).limit(limit).offset(offset)
    return [
        User(
            name=row.name,
            role=row.role,
            single_sign_on=bool(row.oidc_subject),
            has_password=bool(row.password_hash),
            created_at=row.created_at,
            last_sign_in_at=row.last_sign_in_at,
        )
        for row in db.execute(query)
    ]


def find_user(db: Connection, name: str) -> User | None:
    return next(iter(list_users(db, users.c.name == name)), None)


def find_user_by_subject(db: Connection, oidc_subject: str) -> User | None:
    return next(iter(list_users(db, users.c.oidc_subject == oidc_subject)), None)


def list_admin_names(db: Connection) -> list[str]:
    return list(db.scalars(select(users.c.name).filter_by(role="admin")))


def find_password_hash(db: Connection, name: str) -> str | None:
    password_hash: str | None = db.scalar(select(users.c.password_hash).filter_by(name=name))
    return password_hash


def insert_user(
    db: Connection, name: str, role: UserRole, now: datetime, **column_values: str | None
) -> None:
    db.execute(insert(users).values(name=name, role=role, created_at=now, **column_values))


def update_user(db: Connection, name: str, **column_values: str | datetime) -> None:
    db.execute(update(users).filter_by(name=name).values(**column_values))


def delete_user(db: Connection, name: str) -> None:
    db.execute(delete(users).filter_by(name=name))
