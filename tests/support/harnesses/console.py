"""Asking the console in process, as a signed-in user or with a token."""

from contextlib import asynccontextmanager
from uuid import uuid4

import httpx

from mailtable_console.auth.api_tokens import create_token
from mailtable_console.auth.principal import SESSION_COOKIE
from mailtable_console.auth.sessions import sign_in_with_provider
from mailtable_console.auth.token_hash import hash_token
from mailtable_console.service import ConsoleService

PASSWORD = "correct horse battery"


class ConsoleClientFactory:
    def __init__(self, ctx, app):
        self.ctx = ctx
        self.app = app

    def create_anonymous_client(self, address="192.0.2.1", **options):
        transport = httpx.ASGITransport(self.app, client=(address, 1))
        return httpx.AsyncClient(
            transport=transport, base_url=self.ctx.settings.console_url, **options
        )

    async def create_token_client(self, role):
        secret = await create_token(self.ctx, f"{role}-{uuid4().hex[:6]}", role)
        return self.create_anonymous_client(headers={"Authorization": f"Bearer {secret}"})

    async def create_session_client(self, role):
        """Return a client that sends what the pages' script sends with a change."""
        secret = await sign_in_with_provider(self.ctx, role, role, role)
        headers = {"X-CSRF-Token": hash_token(f"csrf {secret}")}

        async def as_htmx(request):
            if request.method != "GET":
                request.headers["HX-Request"] = "true"

        hooks = {"request": [as_htmx]}
        return self.create_anonymous_client(
            cookies={SESSION_COOKIE: secret}, headers=headers, event_hooks=hooks
        )


@asynccontextmanager
async def open_console(ctx):
    service = ConsoleService(ctx)
    try:
        yield ConsoleClientFactory(ctx, service.build_web_app())
    finally:
        await service.close()
