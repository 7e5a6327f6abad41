"""Builds the JWT bearer grant (RFC 7523) of a Google service account."""

import json
from datetime import datetime, timedelta

from mailtable_core.definitions.inbox.base import Inbox
from mailtable_core.errors import PermanentError

# Google accepts at most one hour.
ASSERTION_LIFETIME = timedelta(minutes=30)


def build_jwt_bearer_grant(inbox: Inbox, key_json: str, now: datetime) -> dict[str, str]:
    """Return a grant for the mailbox `inbox.username`, signed with the key in `key_json`."""
    # These are slow to import, and few inboxes need them.
    import jwt
    from cryptography.exceptions import UnsupportedAlgorithm

    try:
        key = json.loads(key_json)
        claims = {
            "iss": key["client_email"],
            "sub": inbox.username,
            "scope": inbox.requested_scope,
            "aud": inbox.token_endpoint,
            "iat": now,
            "exp": now + ASSERTION_LIFETIME,
        }
        assertion = jwt.encode(claims, jwt.Key.load(key["private_key"], "RS256"))
    except (
        *(ValueError, LookupError, TypeError, AttributeError),
        *(RecursionError, UnsupportedAlgorithm, jwt.PyJWTError),
    ):
        raise PermanentError(
            "service_account_key is not a JSON key with a client_email and an RSA private_key. "
            "Set it to the file that the Google Cloud console downloads, as {file: PATH}."
        ) from None
    return {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": assertion}
