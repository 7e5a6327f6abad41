"""Obtains and caches the access token for SMTP's XOAUTH2 login."""

import asyncio
import re
from datetime import timedelta
from typing import Any

from mailtable_core.context import Context
from mailtable_core.errors import MailtableError, TransientError
from mailtable_core.net.oauth import OAuthClient, send_token_request

# Below the lifetime of Microsoft's and Google's tokens, which is about an hour. A token that
# expires sooner is refused once, and is then replaced.
TOKEN_REUSE_PERIOD = timedelta(minutes=10)


class SmtpTokenCache:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._lock = asyncio.Lock()
        self._token: str | None = None
        self._expires_at = ctx.now()

    async def get_access_token(self) -> str:
        async with self._lock:
            if self._token is None or self._expires_at <= self._ctx.now():
                token = (await self._request_token()).get("access_token")
                if not isinstance(token, str) or not re.fullmatch(r"[!-~]+", token):
                    raise TransientError("The SMTP token endpoint returned no access token.")
                self._token, self._expires_at = token, self._ctx.now() + TOKEN_REUSE_PERIOD
            return self._token

    def discard_token(self) -> None:
        self._token = None

    async def _request_token(self) -> dict[str, Any]:
        settings = self._ctx.settings
        assert settings.smtp_oauth_token_url
        secret = settings.smtp_oauth_client_secret
        client = OAuthClient(
            settings.smtp_oauth_token_url,
            settings.smtp_oauth_client_id,
            secret.get_secret_value() if secret else None,
        )
        grant = {"grant_type": "client_credentials"}
        if token := settings.smtp_oauth_refresh_token:
            grant = {"grant_type": "refresh_token", "refresh_token": token.get_secret_value()}
        if settings.smtp_oauth_scope:
            grant["scope"] = settings.smtp_oauth_scope
        try:
            response = await send_token_request(
                self._ctx.address_policy, client, grant, timeout_seconds=settings.send_seconds
            )
            if response.ok:
                return response.parse_json()
        except MailtableError as error:
            raise TransientError(f"No token from MAILTABLE_SMTP_OAUTH_TOKEN_URL. {error}") from None
        # The response's text is omitted, because it may echo the credentials.
        raise TransientError(
            f"The SMTP token endpoint answered {response.status}. "
            "Check the MAILTABLE_SMTP_OAUTH_ client id, client secret, scope and refresh token."
        )
