"""Limits failed sign-in attempts, across all replicas."""

from datetime import datetime, timedelta

from sqlalchemy import Connection

from mailtable_console.repositories import sign_in_attempts as attempts
from mailtable_console.repositories.users import lock_users
from mailtable_core.errors import PermanentError

ATTEMPT_WINDOW = timedelta(minutes=15)
# The lower limit is per address, so that one client cannot lock a user out.
MAX_ATTEMPTS_PER_NAME_AND_ADDRESS = 5
MAX_ATTEMPTS_PER_NAME_OR_ADDRESS = 50


class RateLimitedError(PermanentError):
    pass


def record_login_attempt(db: Connection, name: str, address: str, now: datetime) -> None:
    """Call this before the password check, or concurrent attempts would exceed the limits."""
    lock_users(db)
    attempts.delete_attempts_before(db, now - ATTEMPT_WINDOW)
    if (
        attempts.count_attempts(db, name=name, address=address) >= MAX_ATTEMPTS_PER_NAME_AND_ADDRESS
        or attempts.count_attempts(db, name=name) >= MAX_ATTEMPTS_PER_NAME_OR_ADDRESS
        or attempts.count_attempts(db, address=address) >= MAX_ATTEMPTS_PER_NAME_OR_ADDRESS
    ):
        raise RateLimitedError(
            "Too many failed attempts. Try again in 15 minutes, or ask an admin for a password "
            "link."
        )
    attempts.insert_attempt(db, name, address, now)
