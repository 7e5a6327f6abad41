"""OpenID Connect: the authorisation code flow with PKCE, and a role from a claim."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import timedelta
from secrets import token_urlsafe
from typing import Any

import jwt

from mailtable_console.auth.roles import UserRole
from mailtable_console.auth.sessions import NotAuthenticatedError, sign_in_with_provider
from mailtable_core.context import Context
from mailtable_core.errors import NotFoundError, PermanentError, TransientError
from mailtable_core.net.http_client import send_http_request
from mailtable_core.net.oauth import OAuthClient, build_authorization_url, send_token_request
from mailtable_core.settings import Settings

FLOW_LIFETIME = timedelta(minutes=10)
# Asymmetric algorithms only, which excludes "none" and HMAC.
_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "EdDSA"]
_ENDPOINTS = ("issuer", "authorization_endpoint", "token_endpoint", "jwks_uri")


@dataclass(frozen=True)
class OidcFlow:
    """The state of one sign-in. It is in an encrypted cookie, so any replica can finish it."""

    state: str
    nonce: str
    verifier: str
    next: str
    expires: float


async def start_flow(ctx: Context, next_path: str) -> tuple[str, str]:
    """Return the provider's authorization URL, and the encrypted flow for the cookie."""
    endpoint = (await _fetch_provider_metadata(ctx))["authorization_endpoint"]
    expires = (ctx.now() + FLOW_LIFETIME).timestamp()
    flow = OidcFlow(
        state=token_urlsafe(),
        nonce=token_urlsafe(),
        verifier=token_urlsafe(48),
        next=next_path,
        expires=expires,
    )
    query = {
        "client_id": ctx.settings.oidc_client_id,
        "redirect_uri": _build_callback_url(ctx),
        "scope": ctx.settings.oidc_scopes,
        "state": flow.state,
        "nonce": flow.nonce,
    }
    return build_authorization_url(endpoint, flow.verifier, query), ctx.cipher.encrypt(
        json.dumps(asdict(flow))
    )


def decrypt_flow(ctx: Context, cookie: str) -> OidcFlow:
    try:
        flow = OidcFlow(**json.loads(ctx.cipher.decrypt(cookie)))
        if flow.expires > ctx.now().timestamp():
            return flow
    except (PermanentError, ValueError, TypeError):
        pass
    raise PermanentError(
        f"This sign-in has expired. Start again at {ctx.settings.console_url}/sign-in."
    )


async def finish_flow(ctx: Context, flow: OidcFlow, callback_params: Mapping[str, str]) -> str:
    """Verify the provider's callback, and return the secret of a new session."""
    if callback_params.get("state") != flow.state:
        raise NotAuthenticatedError("The callback's state belongs to another sign-in. Try again.")
    if "code" not in callback_params:
        raise NotAuthenticatedError(
            f"The provider refused: {callback_params.get('error', 'no code')[:100]}."
        )
    provider = await _fetch_provider_metadata(ctx)
    tokens = await _fetch_tokens(ctx, provider, flow, callback_params["code"])
    claims = await _verify_id_token(ctx, provider, str(tokens["id_token"]))
    if claims.get("nonce") != flow.nonce:
        raise NotAuthenticatedError("The ID token belongs to another sign-in. Try again.")
    # Okta omits groups from the ID token if it also issues an access token.
    path = ctx.settings.oidc_role_claim
    if _get_claim(claims, path) is None:
        userinfo = await _fetch_userinfo(ctx, provider, tokens, subject=claims["sub"])
        claims[path] = _get_claim(userinfo, path)
    email = claims.get("email") if claims.get("email_verified") is not False else None
    name = str(email or claims.get("preferred_username") or claims["sub"])
    subject = f"{claims['iss']} {claims['sub']}"
    return await sign_in_with_provider(ctx, subject, name, resolve_role(claims, ctx.settings))


def resolve_role(claims: Mapping[str, Any], settings: Settings) -> UserRole:
    path = settings.oidc_role_claim
    if (value := _get_claim(claims, path)) is None:
        raise NotAuthenticatedError(
            "Your account has no role here: neither the ID token nor userinfo has the claim "
            f"{path}. An administrator must assign you a role, or add the claim at the provider "
            "(in Keycloak, enable Add to ID token on its mapper)."
        )
    claimed_values = value if isinstance(value, list) else [value]
    grants: dict[UserRole, tuple[str, ...]] = {
        "admin": settings.oidc_admins,
        "editor": settings.oidc_editors,
        "viewer": settings.oidc_viewers,
    }
    for role, values in grants.items():
        if any(granted in claimed_values for granted in values):
            return role
    raise NotAuthenticatedError(f"Your account has no role here: its claim {path} names none.")


def _get_claim(claims: Mapping[str, Any], path: str) -> Any:
    value: Any = claims
    for segment in [path] if path in claims else path.split("."):  # A claim's name may be a URL.
        value = value.get(segment) if isinstance(value, Mapping) else None
    return value


async def _fetch_provider_metadata(ctx: Context) -> dict[str, Any]:
    if ctx.settings.oidc_issuer is None:
        raise NotFoundError("Single sign-on is not set up. See MAILTABLE_OIDC_ISSUER.")
    issuer = ctx.settings.oidc_issuer.rstrip("/")
    metadata = (
        await send_http_request(
            ctx.address_policy, "GET", f"{issuer}/.well-known/openid-configuration"
        )
    ).parse_json()
    if not all(isinstance(metadata.get(key), str) for key in _ENDPOINTS):
        raise TransientError(f"{issuer} has no OpenID configuration. Check MAILTABLE_OIDC_ISSUER.")
    if metadata["issuer"].rstrip("/") != issuer:
        raise PermanentError(
            f"The provider's issuer is {metadata['issuer']}. Check MAILTABLE_OIDC_ISSUER."
        )
    return metadata


async def _fetch_tokens(
    ctx: Context, provider: Mapping[str, Any], flow: OidcFlow, code: str
) -> dict[str, Any]:
    secret = ctx.settings.oidc_client_secret
    methods = provider.get("token_endpoint_auth_methods_supported") or ["client_secret_basic"]
    client = OAuthClient(
        token_url=provider["token_endpoint"],
        client_id=str(ctx.settings.oidc_client_id),
        client_secret=secret.get_secret_value() if secret else None,
        uses_basic_auth="client_secret_basic" in methods,
    )
    grant = {
        "grant_type": "authorization_code",
        "code": code,
        "redirect_uri": _build_callback_url(ctx),
        "code_verifier": flow.verifier,
    }
    reply = (await send_token_request(ctx.address_policy, client, grant)).parse_json()
    if "id_token" not in reply:
        raise NotAuthenticatedError(
            f"The provider gave no ID token: {str(reply.get('error'))[:100]}."
        )
    return reply


async def _fetch_userinfo(
    ctx: Context, provider: Mapping[str, Any], tokens: Mapping[str, Any], *, subject: str
) -> dict[str, Any]:
    """Return the claims from the userinfo endpoint, or none if the provider does not offer it."""
    url, access_token = provider.get("userinfo_endpoint"), tokens.get("access_token")
    if not (isinstance(url, str) and isinstance(access_token, str)):
        return {}
    headers = {"Authorization": f"Bearer {access_token}", "Accept": "application/json"}
    response = await send_http_request(ctx.address_policy, "GET", url, headers=headers)
    if not response.ok:
        raise NotAuthenticatedError(
            f"The ID token has no claim {ctx.settings.oidc_role_claim}, and the provider's "
            f"userinfo endpoint returned status {response.status}. Check MAILTABLE_OIDC_SCOPES."
        )
    userinfo = response.parse_json()
    if userinfo.get("sub") != subject:  # OpenID Connect Core, 5.3.2.
        raise NotAuthenticatedError("The provider's userinfo has another sub than its ID token.")
    return userinfo


async def _verify_id_token(ctx: Context, provider: Mapping[str, Any], token: str) -> dict[str, Any]:
    key_set = (
        await send_http_request(ctx.address_policy, "GET", provider["jwks_uri"])
    ).parse_json()
    try:
        keys = jwt.PyJWKSet.from_dict(key_set)
        key_id = jwt.get_unverified_header(token).get("kid")
        return jwt.decode(
            token,
            keys[key_id] if key_id else keys.keys[0],
            _ALGORITHMS,
            audience=ctx.settings.oidc_client_id,
            issuer=provider["issuer"],
            leeway=60,
            options={"require": ["exp", "iat", "sub"]},
        )
    except (jwt.PyJWTError, KeyError, TypeError) as error:
        raise NotAuthenticatedError(f"The provider's ID token is not valid: {error}.") from None


def _build_callback_url(ctx: Context) -> str:
    return f"{ctx.settings.console_url}/oidc/callback"
