"""Users, tokens and the audit log."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Body

from mailtable_console.auth import api_tokens, users
from mailtable_console.auth.principal import AsAdmin, AsViewer
from mailtable_console.auth.roles import UserRole
from mailtable_console.repositories.api_tokens import ApiToken
from mailtable_console.repositories.users import User
from mailtable_console.web.pagination import PAGE_SIZE, Limit, Offset
from mailtable_core.operations import audit_log

router = APIRouter(tags=["access"])


@dataclass(frozen=True)
class Identity:
    name: str
    role: UserRole


@dataclass(frozen=True)
class PasswordLink:
    link: str


@dataclass(frozen=True)
class NewToken:
    token: str


@router.get("/me", name="me")
async def get_identity(principal: AsViewer) -> Identity:
    """Return the name and role of the session or token."""
    return Identity(principal.name, principal.role)


@router.get("/users")
async def list_users(
    principal: AsAdmin, limit: Limit = PAGE_SIZE, offset: Offset = 0
) -> list[User]:
    return await users.list_users(principal.ctx, limit=limit, offset=offset)


@router.post("/users", status_code=201)
async def add_user(
    principal: AsAdmin, name: Annotated[str, Body()], role: Annotated[UserRole, Body()]
) -> PasswordLink:
    """Add a user, and return the link at which they choose a password."""
    link = await users.add_user(principal.ctx, name, role, issued_by=principal.name)
    return PasswordLink(link or "")


@router.put("/users/{name}/role", status_code=204)
async def set_role(
    principal: AsAdmin, name: str, role: Annotated[UserRole, Body(embed=True)]
) -> None:
    """Change a role. The user's tokens with a higher role are revoked."""
    await users.set_role(principal.ctx, name, role)


@router.post("/users/{name}/link", name="password_link")
async def create_password_link(principal: AsAdmin, name: str) -> PasswordLink:
    """Return a link at which the user chooses a new password. Earlier links are revoked."""
    return PasswordLink(
        await users.create_password_link(principal.ctx, name, issued_by=principal.name)
    )


@router.delete("/users/{name}", status_code=204)
async def remove_user(principal: AsAdmin, name: str) -> None:
    """Remove a user, with their sessions and the tokens that they made."""
    await users.remove_user(principal.ctx, name)


@router.get("/tokens")
async def list_tokens(
    principal: AsAdmin, limit: Limit = PAGE_SIZE, offset: Offset = 0
) -> list[ApiToken]:
    return await api_tokens.list_tokens(principal.ctx, limit=limit, offset=offset)


@router.post("/tokens", status_code=201)
async def create_token(
    principal: AsAdmin,
    name: Annotated[str, Body()],
    role: Annotated[UserRole, Body()],
    days: Annotated[int | None, Body()] = None,
) -> NewToken:
    """Return a new token, which cannot be retrieved again."""
    return NewToken(
        await api_tokens.create_token(
            principal.ctx, name, role, days=days, created_by=principal.user
        )
    )


@router.delete("/tokens/{name}", status_code=204)
async def revoke_token(principal: AsAdmin, name: str) -> None:
    await api_tokens.revoke_token(principal.ctx, name)


@router.get("/audit-log")
async def list_audit_log(
    principal: AsAdmin,
    target: str | None = None,
    actor: str | None = None,
    limit: Limit = PAGE_SIZE,
    offset: Offset = 0,
) -> list[audit_log.AuditEntry]:
    """List who changed what, newest first."""
    return await audit_log.list_audit_entries(
        principal.ctx, target=target, actor=actor, limit=limit, offset=offset
    )
