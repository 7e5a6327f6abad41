"""Request origin checks, body size limits and security headers."""

from urllib.parse import urlsplit

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mailtable_console.auth.principal import SAFE_METHODS, Ctx, ForbiddenError
from mailtable_core.errors import PermanentError

# Sufficient for a feed of several thousand columns.
MAX_BODY_BYTES = 2 * 1024**2
# As large as the largest mail that is collected by default.
MAX_UPLOAD_BYTES = 64 * 1024**2

SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def add_security_headers(app: ASGIApp) -> ASGIApp:
    async def call_with_headers(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                cache_control = "no-cache" if scope["path"].startswith("/static/") else "no-store"
                MutableHeaders(scope=message).update(
                    SECURITY_HEADERS | {"Cache-Control": cache_control}
                )
            await send(message)

        await app(scope, receive, send_with_headers)

    return call_with_headers


async def verify_request_origin(request: Request, ctx: Ctx) -> None:
    """Reject cross-origin changes. This also protects sign-in, which has no CSRF token."""
    if "\0" in request.scope["path"] or b"%00" in request.scope["query_string"]:
        raise PermanentError("An address cannot hold a NUL character.")
    if request.method in SAFE_METHODS:
        return
    if site := request.headers.get("sec-fetch-site"):
        is_same_origin = site in ("same-origin", "none")
    else:  # Browsers send that header only over HTTPS and to localhost.
        hosts = (request.headers.get("host"), urlsplit(ctx.settings.console_url).netloc)
        origin = request.headers.get("origin")
        is_same_origin = origin is None or origin.partition("://")[2] in hosts
    if not is_same_origin:
        raise ForbiddenError("Another site asked for this change, so it was refused.")
