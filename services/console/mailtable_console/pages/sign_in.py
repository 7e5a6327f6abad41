"""Sign-in and sign-out. Apart from static files, only these pages allow anonymous access."""

import re
from collections.abc import Awaitable
from typing import Any

from fastapi import APIRouter, Request, Response

from mailtable_console.auth import oidc, sessions
from mailtable_console.auth.principal import SESSION_COOKIE, AsViewer, Ctx
from mailtable_console.web.error_handlers import get_status_code
from mailtable_console.web.request_body import Form, get_text_field
from mailtable_console.web.responses import redirect_to, render_template, set_cookie
from mailtable_core.errors import MailtableError, PermanentError

router = APIRouter()

_FLOW_COOKIE = "mailtable_sign_on"


@router.get("/sign-in")
async def show_sign_in_form(request: Request, next: str = "/") -> Response:
    return render_template(request, "access/sign_in.html", next=next, name="", error="")


@router.post("/sign-in")
async def sign_in(request: Request, ctx: Ctx, form: Form) -> Response:
    name, password = get_text_field(form, "name"), get_text_field(form, "password")
    attempt = sessions.sign_in_with_password(ctx, name, password, _get_client_address(request))
    return await _complete_sign_in(
        request, attempt, "sign_in", name=name, next=get_text_field(form, "next")
    )


@router.get("/enter/{secret}")
async def sign_in_with_link(request: Request, ctx: Ctx, secret: str) -> Response:
    return await _complete_sign_in(request, sessions.sign_in_with_link(ctx, secret), "sign_in")


@router.get("/setup/{secret}")
async def show_setup_form(request: Request, ctx: Ctx, secret: str) -> Response:
    await sessions.get_link_owner(ctx, "setup", secret)
    return render_template(request, "access/setup.html", name="", error="")


@router.post("/setup/{secret}")
async def create_first_admin(request: Request, ctx: Ctx, secret: str, form: Form) -> Response:
    name = get_text_field(form, "name")
    attempt = sessions.create_first_admin(ctx, secret, name, get_text_field(form, "password"))
    return await _complete_sign_in(request, attempt, "setup", name=name)


@router.get("/password/{secret}")
async def show_password_form(request: Request, ctx: Ctx, secret: str) -> Response:
    name = await sessions.get_link_owner(ctx, "password", secret)
    return render_template(request, "access/password.html", name=name, error="")


@router.post("/password/{secret}")
async def choose_password(request: Request, ctx: Ctx, secret: str, form: Form) -> Response:
    name = await sessions.get_link_owner(ctx, "password", secret)
    attempt = sessions.reset_password(ctx, secret, get_text_field(form, "password"))
    return await _complete_sign_in(request, attempt, "password", name=name)


@router.get("/oidc/start")
async def start_sign_on(request: Request, ctx: Ctx, next: str = "/") -> Response:
    url, flow = await oidc.start_flow(ctx, _sanitize_redirect_path(next))
    response = redirect_to(request, url)
    set_cookie(
        request, response, _FLOW_COOKIE, flow, max_age_seconds=oidc.FLOW_LIFETIME.total_seconds()
    )
    return response


@router.get("/oidc/callback")
async def finish_sign_on(request: Request, ctx: Ctx) -> Response:
    flow = oidc.decrypt_flow(ctx, request.cookies.get(_FLOW_COOKIE, ""))
    attempt = oidc.finish_flow(ctx, flow, request.query_params)
    response = await _complete_sign_in(request, attempt, "sign_in", next=flow.next)
    response.delete_cookie(_FLOW_COOKIE)
    return response


@router.post("/sign-out")
async def sign_out(principal: AsViewer) -> Response:
    await sessions.sign_out(principal.ctx, principal.request.cookies.get(SESSION_COOKIE, ""))
    response = redirect_to(principal.request, "/sign-in")
    response.delete_cookie(SESSION_COOKIE)
    return response


@router.get("/account")
async def show_account(principal: AsViewer) -> Response:
    return render_template(principal.request, "access/account.html")


@router.post("/account")
async def change_password(principal: AsViewer, form: Form) -> Response:
    old_password, new_password = get_text_field(form, "old"), get_text_field(form, "password")
    try:
        secret = await sessions.change_password(
            principal.ctx,
            principal.name,
            old_password=old_password,
            new_password=new_password,
            address=_get_client_address(principal.request),
        )
    except sessions.NotAuthenticatedError:
        raise PermanentError("The current password is wrong.") from None
    response = redirect_to(
        principal.request, "/", "Your password is changed, and your other sessions have ended."
    )
    return _set_session_cookie(principal.request, response, secret)


async def _complete_sign_in(
    request: Request, attempt: Awaitable[str], page: str, **values: Any
) -> Response:
    """Redirect with a session cookie if `attempt` succeeds, or render `page` with its error."""
    values = {"name": "", "next": "/"} | values
    try:
        secret = await attempt
    except MailtableError as error:
        return render_template(
            request, f"access/{page}.html", get_status_code(error), error=error, **values
        )
    return _set_session_cookie(
        request, redirect_to(request, _sanitize_redirect_path(values["next"])), secret
    )


def _set_session_cookie(request: Request, response: Response, secret: str) -> Response:
    hours = request.app.state.ctx.settings.session_hours
    set_cookie(request, response, SESSION_COOKIE, secret, max_age_seconds=hours * 3600)
    return response


def _sanitize_redirect_path(path: str) -> str:
    """Browsers read //host and /\\host as another site."""
    return path if re.fullmatch(r"/(?!/)[\w/.?=&%+@-]{0,1000}", path, re.ASCII) else "/"


def _get_client_address(request: Request) -> str:
    return request.client.host if request.client else ""
