"""The OAuth 2 requests shared by inbox authentication and single sign-on."""

from base64 import b64encode, urlsafe_b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import TYPE_CHECKING, Any
from urllib.parse import quote_plus, urlencode

from mailtable_core.net.address_policy import AddressPolicy

if TYPE_CHECKING:
    from mailtable_core.net.http_client import HttpResponse


@dataclass(frozen=True)
class OAuthClient:
    token_url: str
    client_id: str | None  # None if the grant is an assertion that identifies the client.
    client_secret: str | None = field(default=None, repr=False)
    # Send the secret in an Authorization header instead of the form (RFC 6749, 2.3.1).
    uses_basic_auth: bool = False


async def send_token_request(
    address_policy: AddressPolicy,
    client: OAuthClient,
    grant: Mapping[str, str],
    *,
    timeout_seconds: float = 15,
) -> "HttpResponse":
    """Post `grant` with the client's credentials, and return the response of any status."""
    from mailtable_core.net.http_client import send_http_request  # httpx is slow to import.

    form, headers = dict(grant), {}
    if client.client_id and client.client_secret and client.uses_basic_auth:
        # Okta refuses a request that also has `client_id` in its body.
        credentials = f"{quote_plus(client.client_id)}:{quote_plus(client.client_secret)}"
        headers["Authorization"] = f"Basic {b64encode(credentials.encode()).decode()}"
    else:
        fields = {"client_id": client.client_id, "client_secret": client.client_secret}
        form = {name: value for name, value in fields.items() if value} | form
    return await send_http_request(
        address_policy,
        "POST",
        client.token_url,
        form=form,
        headers=headers,
        timeout_seconds=timeout_seconds,
    )


def build_authorization_url(endpoint: str, verifier: str, query: Mapping[str, Any]) -> str:
    """Return the URL that requests an authorization code bound to `verifier` (RFC 7636)."""
    pkce = {"code_challenge": compute_s256_digest(verifier), "code_challenge_method": "S256"}
    query_string = urlencode({"response_type": "code", **query, **pkce})
    separator = "&" if "?" in endpoint else "?"
    return f"{endpoint}{separator}{query_string}"


def compute_s256_digest(text: str) -> str:
    return urlsafe_b64encode(sha256(text.encode()).digest()).decode().rstrip("=")
