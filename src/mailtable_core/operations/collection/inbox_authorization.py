"""Obtains an inbox's first refresh token with the authorization code flow and PKCE.

The user pastes the URL that the browser is redirected to, so no listener is needed and the browser
may be on another machine.
"""

from dataclasses import dataclass
from secrets import token_urlsafe
from urllib.parse import parse_qsl

from mailtable_core.context import Context
from mailtable_core.errors import PermanentError
from mailtable_core.net.oauth import build_authorization_url, compute_s256_digest
from mailtable_core.operations.audit_log import record_audit_entry
from mailtable_core.rpc.client import send_request
from mailtable_core.rpc.collector_requests import AuthorizeInboxRequest

REDIRECT_URI = "http://localhost"


@dataclass(frozen=True)
class AuthorizationRequest:
    url: str  # For the user to open.
    ticket: str  # Encrypted. Pass it to `finish_authorization`.


async def start_authorization(ctx: Context, inbox: str) -> AuthorizationRequest:
    """Return the URL at which a user grants access to the mailbox of `inbox`."""
    catalog = await ctx.get_catalog()
    catalog.get_entry("inboxes", inbox)
    definition = catalog.inboxes[inbox]
    if not definition.needs_consent:
        raise PermanentError(
            f"Inbox {inbox} needs no one's consent. To sign in as a person, "
            "set grant: refresh_token, and for IMAP also oauth and client_id."
        )
    if not (endpoint := definition.authorize_endpoint):
        raise PermanentError(f"Inbox {inbox} needs an authorize_url.")
    verifier = token_urlsafe(48)
    query = {
        "client_id": definition.client_id,
        "redirect_uri": REDIRECT_URI,
        "scope": definition.requested_scope,
        "state": compute_s256_digest(inbox + verifier),
    }
    return AuthorizationRequest(
        build_authorization_url(endpoint, verifier, query), ctx.cipher.encrypt(verifier)
    )


async def finish_authorization(ctx: Context, inbox: str, ticket: str, address: str) -> None:
    """Exchange the code in the redirect URL `address` for a refresh token, and store the token."""
    parameters = dict(parse_qsl(address.strip().partition("?")[2].partition("#")[0]))
    if parameters.get("state") != compute_s256_digest(inbox + ctx.cipher.decrypt(ticket)):
        raise PermanentError(
            "That address is not from this sign-in. Start again, and paste all of it."
        )
    if not (code := parameters.get("code")):
        raise PermanentError(
            f"The provider gave no consent: {parameters.get('error', 'no code')[:100]}."
        )
    request = AuthorizeInboxRequest(
        inbox=inbox,
        redirect_uri=REDIRECT_URI,
        encrypted_code=ctx.cipher.encrypt(code),
        encrypted_verifier=ticket,
    )
    await send_request(ctx, request)
    await record_audit_entry(ctx, "authorize inbox", inbox)
