"""The form in which session cookies, links and API tokens are stored."""

from hashlib import sha256


def hash_token(secret: str) -> str:
    """Return the SHA-256 of `secret`. A 256-bit random token needs no slow hash."""
    return sha256(secret.encode()).hexdigest()
