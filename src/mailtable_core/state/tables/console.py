"""Users, their sessions and tokens, and the audit log. Credentials are kept only as hashes."""

from sqlalchemy import JSON, Column, Index, Table, Text

from mailtable_core.state.tables.base import Serial, UtcDateTime, metadata

users = Table(
    "mailtable_users",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("password_hash", Text),
    Column("oidc_subject", Text, unique=True),  # The issuer and its subject id.
    Column("created_at", UtcDateTime, nullable=False),
    Column("last_sign_in_at", UtcDateTime),
)

# Session cookies and single-use sign-in links.
browser_tokens = Table(
    "mailtable_passes",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("purpose", Text, nullable=False),
    Column("user_name", Text, nullable=False, index=True),
    Column("expires_at", UtcDateTime, nullable=False),
    Column("issued_by", Text),  # The user or `token:NAME` that issued a password link.
)

api_tokens = Table(
    "mailtable_tokens",
    metadata,
    Column("name", Text, primary_key=True),
    Column("hash", Text, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    Column("created_by", Text),
    Column("created_at", UtcDateTime, nullable=False),
    Column("expires_at", UtcDateTime),
    Column("last_used_at", UtcDateTime),
)

sign_in_attempts = Table(
    "mailtable_sign_in_attempts",
    metadata,
    Column("id", Serial, primary_key=True),
    # Hashed, because users sometimes enter a password as their name.
    Column("name_hash", Text, nullable=False, index=True),
    Column("address", Text, nullable=False, index=True),
    Column("at", UtcDateTime, nullable=False, index=True),
)

audit_log = Table(
    "mailtable_audit_log",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("at", UtcDateTime, nullable=False),
    Column("actor", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("detail", JSON, nullable=False),
    Index(None, "target", "id"),
    Index(None, "actor", "id"),
)
