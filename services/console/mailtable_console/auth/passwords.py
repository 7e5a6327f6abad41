"""Hashes and verifies passwords in worker threads."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from mailtable_core.errors import PermanentError

MIN_PASSWORD_CHARS = 10
MAX_PASSWORD_CHARS = 1000

_hasher = PasswordHasher()
# Each hash allocates 64 MiB, so concurrent sign-ins queue for two threads.
_executor = ThreadPoolExecutor(2)


async def hash_password(password: str) -> str:
    if not MIN_PASSWORD_CHARS <= len(password) <= MAX_PASSWORD_CHARS:
        raise PermanentError(
            f"A password needs {MIN_PASSWORD_CHARS} to {MAX_PASSWORD_CHARS:,} characters."
        )
    return await asyncio.wrap_future(_executor.submit(_hasher.hash, password))


async def verify_password(stored_hash: str | None, password: str) -> bool:
    return await asyncio.wrap_future(_executor.submit(_verify_hash, stored_hash, password))


def _verify_hash(stored_hash: str | None, password: str) -> bool:
    if stored_hash is None:
        _hasher.hash(password)  # Equalize the response time of unknown and known names.
        return False
    try:
        return _hasher.verify(stored_hash, password)
    except VerificationError:
        return False
