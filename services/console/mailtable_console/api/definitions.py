"""Routes that read and change the definitions of destinations, inboxes and feeds."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Response

from mailtable_console.auth.principal import AsAdmin, AsEditor, AsViewer, Editor, require_admin
from mailtable_console.web.pagination import PAGE_SIZE, Limit, Offset
from mailtable_console.web.request_body import RAW_BODY, RawUpload
from mailtable_console.web.responses import build_download_response
from mailtable_core.definitions.catalog import DefinitionKind
from mailtable_core.operations.definitions import crud
from mailtable_core.operations.definitions.apply import apply_upload
from mailtable_core.operations.definitions.crud import DefinitionView
from mailtable_core.operations.definitions.save import DefinitionChange

router = APIRouter(tags=["definitions"])

Spec = Annotated[dict[str, Any], Body(description="The keys, as in a definitions file.")]
Version = Annotated[int | None, Body(description="The version that you read.")]


@router.get("/export", name="export")
async def export_definitions(principal: AsEditor) -> Response:
    """Download every definition as a file that `mailtable apply` accepts, without secrets."""
    return build_download_response(await crud.export_definitions(principal.ctx), "mailtable.yaml")


@router.post("/apply", name="apply", openapi_extra=RAW_BODY)
async def apply_definitions(
    principal: AsAdmin, document: RawUpload, dry_run: bool = False
) -> list[DefinitionChange]:
    """Create or update all that the YAML in the body defines, or nothing. Secrets are typed in."""
    return await apply_upload(principal.ctx, document, dry_run=dry_run)


@router.get("/definitions/{kind}")
async def list_definitions(
    principal: AsViewer, kind: DefinitionKind, limit: Limit = PAGE_SIZE, offset: Offset = 0
) -> list[DefinitionView]:
    return (await crud.list_definitions(principal.ctx, kind))[offset:][:limit]


@router.get("/definitions/{kind}/{name}")
async def get_definition(principal: AsViewer, kind: DefinitionKind, name: str) -> DefinitionView:
    """A stored secret appears as an empty string, which keeps it when it is put back."""
    return await crud.get_definition(principal.ctx, kind, name)


@router.put("/definitions/{kind}/{name}")
async def put_definition(
    principal: AsEditor, kind: DefinitionKind, name: str, spec: Spec, version: Version = None
) -> DefinitionChange:
    """Create a definition, or with `version` replace it. Destinations need an admin."""
    require_edit_permission(principal, kind)
    return await crud.put_definition(principal.ctx, kind, name, spec, version=version)


@router.patch("/definitions/{kind}/{name}")
async def patch_definition(
    principal: AsEditor, kind: DefinitionKind, name: str, spec: Spec, version: Version = None
) -> DefinitionChange:
    """Change only the given keys, as to activate or repoint a feed. Null removes a key."""
    require_edit_permission(principal, kind)
    return await crud.patch_definition(principal.ctx, kind, name, spec, version=version)


@router.delete("/definitions/{kind}/{name}")
async def delete_definition(
    principal: AsEditor, kind: DefinitionKind, name: str
) -> DefinitionChange:
    """Delete a definition, but keep its history and a feed's table."""
    require_edit_permission(principal, kind)
    return await crud.delete_definition(principal.ctx, kind, name)


def require_edit_permission(principal: Editor, kind: DefinitionKind) -> None:
    if kind == "destinations":
        require_admin(principal)
