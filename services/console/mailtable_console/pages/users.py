"""Users, tokens and the audit log."""

from fastapi import APIRouter, Response

from mailtable_console.api import users as api
from mailtable_console.auth import users
from mailtable_console.auth.principal import AsAdmin
from mailtable_console.auth.roles import UserRole
from mailtable_console.web.pagination import PAGE_SIZE, Offset, Page
from mailtable_console.web.request_body import Form, get_text_field, parse_field
from mailtable_console.web.responses import redirect_to, render_template

router = APIRouter()


@router.get("/users")
async def show_users(principal: AsAdmin, offset: Offset = 0) -> Response:
    page = Page(await api.list_users(principal, PAGE_SIZE + 1, offset), offset)
    return render_template(principal.request, "admin/users.html", page=page)


@router.post("/users")
async def add_user(principal: AsAdmin, form: Form) -> Response:
    added = await api.add_user(
        principal, get_text_field(form, "name"), parse_field(form, "role", UserRole)
    )
    return render_template(
        principal.request, "admin/link.html", name=get_text_field(form, "name"), link=added.link
    )


@router.post("/users/{name}/link")
async def create_password_link(principal: AsAdmin, name: str) -> Response:
    issued = await api.create_password_link(principal, name)
    return render_template(principal.request, "admin/link.html", name=name, link=issued.link)


@router.post("/users/{name}/role/options")
async def show_role_options(principal: AsAdmin, name: str) -> Response:
    return render_template(
        principal.request,
        "admin/change_role.html",
        user=await users.get_user(principal.ctx, name),
        revoked_tokens=await users.list_revoked_tokens_by_role(principal.ctx, name),
    )


@router.post("/users/{name}/role")
async def set_role(principal: AsAdmin, name: str, form: Form) -> Response:
    await api.set_role(principal, name, role := parse_field(form, "role", UserRole))
    return redirect_to(principal.request, "/users", f"The role of {name} is now {role}.")


@router.post("/users/{name}/remove")
async def remove_user(principal: AsAdmin, name: str) -> Response:
    await api.remove_user(principal, name)
    return redirect_to(principal.request, "/users", f"Removed {name}.")


@router.get("/tokens")
async def show_tokens(principal: AsAdmin, offset: Offset = 0) -> Response:
    page = Page(await api.list_tokens(principal, PAGE_SIZE + 1, offset), offset)
    return render_template(principal.request, "admin/tokens.html", page=page)


@router.post("/tokens")
async def create_token(principal: AsAdmin, form: Form) -> Response:
    role, days = parse_field(form, "role", UserRole), parse_field(form, "days", int | None)
    created = await api.create_token(principal, get_text_field(form, "name"), role, days)
    return render_template(principal.request, "admin/token.html", token=created.token)


@router.post("/tokens/{name}/revoke")
async def revoke_token(principal: AsAdmin, name: str) -> Response:
    await api.revoke_token(principal, name)
    return redirect_to(principal.request, "/tokens", f"Revoked {name}.")


@router.get("/audit-log")
async def show_audit_log(
    principal: AsAdmin, target: str = "", actor: str = "", offset: Offset = 0
) -> Response:
    entries = await api.list_audit_log(
        principal, target=target.strip(), actor=actor.strip(), limit=PAGE_SIZE + 1, offset=offset
    )
    values = {"page": Page(entries, offset), "target": target, "actor": actor}
    return render_template(principal.request, "admin/audit_log.html", **values)
