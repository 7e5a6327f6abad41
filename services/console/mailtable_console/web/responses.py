"""Template rendering, redirects, cookies and downloads."""

from collections.abc import AsyncIterator
from functools import cache
from typing import Any
from urllib.parse import quote, unquote

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import StreamingResponse

from mailtable_console.web import template_filters

_FLASH_COOKIE = "mailtable_flash"


@cache
def _get_template_environment() -> Environment:
    templates = Environment(
        loader=PackageLoader("mailtable_console"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters.update(template_filters.FILTERS)
    return templates


def render_template(
    request: Request, template: str, status: int = 200, /, **values: Any
) -> Response:
    ctx = request.app.state.ctx
    flash = "" if "hx-request" in request.headers else request.cookies.get(_FLASH_COOKIE, "")
    common_values = {
        "request": request,
        "principal": getattr(request.state, "principal", None),
        "settings": ctx.settings,
        "now": ctx.now(),
        "flash": unquote(flash),
    }
    response = HTMLResponse(
        _get_template_environment().get_template(template).render(common_values | values), status
    )
    if flash:
        response.delete_cookie(_FLASH_COOKIE)
    return response


def redirect_to(request: Request, path: str | None, flash: str = "") -> Response:
    """Send the browser to `path`, or with None reload its page, and show a message there."""
    if "hx-request" in request.headers:
        response = Response(headers={"HX-Redirect": path} if path else {"HX-Refresh": "true"})
    else:
        response = RedirectResponse(path or "/", 303)
    if flash:
        set_cookie(request, response, _FLASH_COOKIE, quote(flash[:500]), max_age_seconds=30)
    return response


def set_cookie(
    request: Request, response: Response, name: str, value: str, max_age_seconds: float
) -> None:
    public_url = request.app.state.ctx.settings.console_url
    secure = request.url.scheme == "https" or public_url.startswith("https:")
    response.set_cookie(
        name, value, int(max_age_seconds), secure=secure, httponly=True, samesite="lax"
    )


def build_download_response(content: bytes | str | AsyncIterator[bytes], filename: str) -> Response:
    """Reply with a file that a browser saves and never shows."""
    disposition = f"attachment; filename*=UTF-8''{quote(filename, safe='')}"
    headers = {"Content-Disposition": disposition}
    if isinstance(content, bytes | str):
        return Response(content, media_type="application/octet-stream", headers=headers)
    return StreamingResponse(content, media_type="application/octet-stream", headers=headers)
