"""Obtains and caches OAuth 2 access tokens, and stores refresh tokens when they rotate."""

import asyncio
import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any

from mailtable_collector.repositories.oauth_tokens import read_refresh_token, store_refresh_token
from mailtable_collector.sources.errors import ServerThrottledError
from mailtable_collector.sources.service_account import build_jwt_bearer_grant
from mailtable_core.context import Context
from mailtable_core.definitions.inbox.base import Inbox
from mailtable_core.errors import PermanentError, TransientError
from mailtable_core.net.oauth import OAuthClient, send_token_request
from mailtable_core.queries.inboxes import compute_credentials_digest

EXPIRY_MARGIN = timedelta(minutes=5)


@dataclass(frozen=True)
class _CachedAccessToken:
    credentials_digest: str
    expires_at: datetime
    token: str = field(repr=False)


class OAuthTokenManager:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._access_tokens: dict[str, _CachedAccessToken] = {}
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def get_access_token(self, inbox_name: str, inbox: Inbox) -> str:
        async with self._locks[inbox_name]:  # A refresh token may be valid for one use only.
            cached = self._access_tokens.get(inbox_name)
            if (
                cached
                and cached.credentials_digest == compute_credentials_digest(inbox)
                and cached.expires_at > self._ctx.now()
            ):
                return cached.token
            grant = await self._build_grant(inbox_name, inbox)
            # A cancellation between the response and the commit would lose a rotated token.
            await asyncio.shield(self._fetch_and_store_tokens(inbox_name, inbox, grant))
            return self._access_tokens[inbox_name].token

    async def exchange_authorization_code(
        self, inbox_name: str, inbox: Inbox, grant: dict[str, str]
    ) -> None:
        """Exchange the authorization code in `grant` for a refresh token, and store it."""
        grant = {"grant_type": "authorization_code", **grant}
        if not await self._fetch_and_store_tokens(inbox_name, inbox, grant):
            raise PermanentError(
                "The provider gave no refresh token. Add offline access to the scope."
            )

    def invalidate(self, inbox_name: str) -> None:
        self._access_tokens.pop(inbox_name, None)

    async def _build_grant(self, inbox_name: str, inbox: Inbox) -> dict[str, str]:
        if key := inbox.get_secrets().get("service_account_key"):
            key_json = self._ctx.cipher.resolve_secret(key)
            return build_jwt_bearer_grant(inbox, key_json, self._ctx.now())
        if inbox.uses_client_credentials:
            grant = {"grant_type": "client_credentials"}
        else:
            token = await self._get_refresh_token(inbox_name, inbox)
            grant = {"grant_type": "refresh_token", "refresh_token": token}
        return grant | ({"scope": inbox.requested_scope} if inbox.requested_scope else {})

    async def _get_refresh_token(self, inbox_name: str, inbox: Inbox) -> str:
        scope_digest = self._compute_scope_digest(inbox)
        if ciphertext := await self._ctx.state.read(read_refresh_token, inbox_name, scope_digest):
            return self._ctx.cipher.decrypt(ciphertext)
        if inbox.refresh_token is None:
            raise PermanentError(
                f"There is no refresh token yet. Run `mailtable authorize {inbox_name}`."
            )
        return self._ctx.cipher.resolve_secret(inbox.refresh_token)

    def _compute_scope_digest(self, inbox: Inbox) -> str:
        """Hash the settings that a stored token is bound to. Changing one invalidates it."""
        configured_token = inbox.refresh_token and self._ctx.cipher.resolve_secret(
            inbox.refresh_token
        )
        scope_values = [
            configured_token,
            inbox.client_id,
            *(getattr(inbox, key) for key in inbox.credential_scope_fields),
        ]
        return sha256(repr(scope_values).encode()).hexdigest()

    async def _fetch_and_store_tokens(
        self, inbox_name: str, inbox: Inbox, grant: dict[str, str]
    ) -> bool:
        """Cache the access token, and return whether the response included a refresh token."""
        ctx = self._ctx
        body = await self._post_token_request(inbox_name, inbox, grant)
        if not isinstance(token := body.get("access_token"), str) or not token:
            raise TransientError("The token endpoint's response contains no access token.")
        expires_in = str(body.get("expires_in"))
        lifetime = timedelta(
            seconds=int(expires_in) if re.fullmatch(r"[0-9]{1,8}", expires_in) else 0
        )
        expires_at = ctx.now() + lifetime - EXPIRY_MARGIN
        self._access_tokens[inbox_name] = _CachedAccessToken(
            compute_credentials_digest(inbox), expires_at, token
        )
        if not isinstance(refresh_token := body.get("refresh_token"), str) or not refresh_token:
            return False
        await ctx.state.write(
            store_refresh_token,
            inbox_name,
            scope_digest=self._compute_scope_digest(inbox),
            ciphertext=ctx.cipher.encrypt(refresh_token),
        )
        return True

    async def _post_token_request(
        self, inbox_name: str, inbox: Inbox, grant: dict[str, str]
    ) -> dict[str, Any]:
        secret = (
            self._ctx.cipher.resolve_secret(inbox.client_secret) if inbox.client_secret else None
        )
        client = OAuthClient(inbox.token_endpoint, inbox.client_id, secret)
        timeout_seconds = self._ctx.settings.imap_deadline_seconds
        try:
            response = await send_token_request(
                self._ctx.address_policy, client, grant, timeout_seconds=timeout_seconds
            )
            if response.ok:
                return response.parse_json()
        except (PermanentError, TransientError) as error:
            raise type(error)(f"No token from the token endpoint. {error}") from None
        if retry_after := re.fullmatch(r"[0-9]{1,8}", response.headers.get("retry-after", "")):
            raise ServerThrottledError(
                "the token endpoint is busy.", timedelta(seconds=int(retry_after[0]))
            )
        # Report only error codes, because an error description may echo the credentials.
        error_codes = re.findall(rb'"error"\s*:\s*"([a-z_]{1,40})"|(AADSTS\d{1,9})', response.body)
        cause = ", ".join(dict.fromkeys(b"".join(code).decode() for code in error_codes[:3]))
        fix = "Check the client_id, the client_secret and the scope."
        if "assertion" in grant:
            fix = (
                "Check that the service account has domain-wide delegation for the scope "
                f"{inbox.requested_scope}, that its key is active, that username is a user of "
                "the domain, and that this machine's clock is correct."
            )
        elif "invalid_grant" in cause:
            fix = (
                f"The consent has expired or was withdrawn: run `mailtable authorize {inbox_name}`."
            )
        text = f"The token endpoint answered {response.status}{f' ({cause})' if cause else ''}."
        raise TransientError(text) if response.status >= 429 else PermanentError(f"{text} {fix}")
