"""Reads and writes each inbox's encrypted refresh token."""

from sqlalchemy import Connection, select

from mailtable_core.state.sql import upsert_rows
from mailtable_core.state.tables.collector import oauth_tokens


def read_refresh_token(db: Connection, inbox_name: str, scope_digest: str) -> str | None:
    """Return the ciphertext of the token, if it was stored with the same `scope_digest`."""
    query = select(oauth_tokens.c.sealed_refresh_token).where(
        oauth_tokens.c.inbox == inbox_name, oauth_tokens.c.issued_for == scope_digest
    )
    ciphertext: str | None = db.scalar(query)
    return ciphertext


def store_refresh_token(
    db: Connection, inbox_name: str, *, scope_digest: str, ciphertext: str
) -> None:
    row = {"inbox": inbox_name, "issued_for": scope_digest, "sealed_refresh_token": ciphertext}
    upsert_rows(db, oauth_tokens, [row])
