"""Password links. A user has at most one, and it is valid only while its issuer is an admin."""

from datetime import datetime

from sqlalchemy import Connection

from mailtable_console.repositories import api_tokens, browser_tokens, users
from mailtable_core.errors import ConflictError


def issue_password_link(db: Connection, user: str, issued_by: str | None, now: datetime) -> str:
    """Return the link's secret. `issued_by` is a principal's name, or None for the CLI."""
    users.lock_users(db)
    lifetime = browser_tokens.LINK_LIFETIME
    if issued_by is not None:
        expiry_by_issuer = _read_admin_expiries(db)
        if issued_by not in expiry_by_issuer:
            raise ConflictError(f"{issued_by} is no longer an admin.")
        if expires_at := expiry_by_issuer[issued_by]:
            lifetime = min(lifetime, expires_at - now)
    browser_tokens.delete_user_tokens(db, user, "password")
    return browser_tokens.issue_token(db, "password", user, now, lifetime, issued_by)


def revoke_unauthorized_links(db: Connection) -> None:
    """Call this after a user or an API token has lost a role."""
    browser_tokens.delete_links_of_other_issuers(db, list(_read_admin_expiries(db)))


def _read_admin_expiries(db: Connection) -> dict[str, datetime | None]:
    """Return the users and API tokens with the admin role, each with its expiry."""
    tokens = api_tokens.list_tokens(db, role="admin")
    return dict.fromkeys(users.list_admin_names(db)) | {
        token.actor: token.expires_at for token in tokens
    }
