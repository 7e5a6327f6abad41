"""The authenticated caller. A route declares its required role as the type of `principal`.

Pages call the API's functions, so mypy verifies that no page requires a lower role than they do.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from hmac import compare_digest
from typing import Annotated, ClassVar

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from mailtable_console.auth.api_tokens import find_token
from mailtable_console.auth.roles import UserRole
from mailtable_console.auth.sessions import NotAuthenticatedError, find_session
from mailtable_console.auth.token_hash import hash_token
from mailtable_core.context import Context
from mailtable_core.errors import PermanentError
from mailtable_core.operations.audit_log import current_actor

SESSION_COOKIE = "mailtable_session"
SAFE_METHODS = ("GET", "HEAD")


class ForbiddenError(PermanentError):
    pass


@dataclass(frozen=True)
class Viewer:
    role: ClassVar[UserRole] = "viewer"
    request: Request
    ctx: Context
    name: str
    # The accountable user: for an API token, its creator.
    user: str | None
    csrf_token: str = ""

    @property
    def can_edit(self) -> bool:
        return isinstance(self, Editor)

    @property
    def is_admin(self) -> bool:
        return isinstance(self, Admin)


class Editor(Viewer):
    role: ClassVar[UserRole] = "editor"


class Admin(Editor):
    role: ClassVar[UserRole] = "admin"


_PRINCIPAL_CLASSES = {role_class.role: role_class for role_class in (Viewer, Editor, Admin)}
_bearer = HTTPBearer(auto_error=False, description="A token from `mailtable tokens create`.")


async def get_context(request: Request) -> Context:
    ctx: Context = request.app.state.ctx
    return ctx


async def authenticate_request(
    request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Viewer:
    ctx = await get_context(request)
    if bearer and (token := await find_token(ctx, bearer.credentials)):
        current_actor.set(token.actor)
        return _PRINCIPAL_CLASSES[token.role](request, ctx, token.actor, token.created_by)
    secret = request.cookies.get(SESSION_COOKIE)
    if not secret or not (session := await find_session(ctx, secret)):
        raise NotAuthenticatedError(
            "Sign in, or send a valid token as `Authorization: Bearer TOKEN`."
        )
    name, role = session
    csrf_token = hash_token(f"csrf {secret}")
    received_token = request.headers.get("x-csrf-token", "")
    if request.method not in SAFE_METHODS and not compare_digest(
        csrf_token.encode(), received_token.encode()
    ):
        raise ForbiddenError("This page is out of date: its CSRF token is wrong. Reload it.")
    current_actor.set(name)
    request.state.principal = principal = _PRINCIPAL_CLASSES[role](
        request, ctx, name=name, user=name, csrf_token=csrf_token
    )
    return principal


def require_admin(principal: Viewer) -> None:
    _require_role(principal, Admin)


def _require_role(principal: Viewer, role_class: type[Viewer]) -> Viewer:
    if not isinstance(principal, role_class):
        raise ForbiddenError(
            f"This needs the {role_class.role} role, and yours is {principal.role}."
        )
    return principal


def _build_role_dependency(role_class: type[Viewer]) -> Callable[[Viewer], Awaitable[Viewer]]:
    async def check_role(principal: Annotated[Viewer, Depends(authenticate_request)]) -> Viewer:
        return _require_role(principal, role_class)

    return check_role


async def require_email_enabled(
    principal: Annotated[Viewer, Depends(authenticate_request)],
) -> None:
    if not principal.ctx.settings.email_enabled:
        raise ForbiddenError("Email ingestion is switched off (MAILTABLE_EMAIL_ENABLED=false).")


Ctx = Annotated[Context, Depends(get_context)]
AsViewer = Annotated[Viewer, Depends(authenticate_request)]
AsEditor = Annotated[Editor, Depends(_build_role_dependency(Editor))]
AsAdmin = Annotated[Admin, Depends(_build_role_dependency(Admin))]
