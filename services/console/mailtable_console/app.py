"""Builds the FastAPI application from the API and page routers."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.staticfiles import StaticFiles

from mailtable_console.api import (
    authentication,
    definitions,
    deliveries,
    events,
    feeds,
    impact,
    inboxes,
    maintenance,
    messages,
    previews,
    reloads,
    scorecards,
    users,
)
from mailtable_console.api.query_parameters import reject_unknown_query_parameters
from mailtable_console.api.schema_names import apply_published_schema_names
from mailtable_console.auth.principal import require_email_enabled
from mailtable_console.mapping.samples import UploadCache
from mailtable_console.pages import authentication as authentication_pages
from mailtable_console.pages import definitions as definition_pages
from mailtable_console.pages import deliveries as delivery_pages
from mailtable_console.pages import delivery_mapping, feed_wizard, fixes, mapping, overview, sign_in
from mailtable_console.pages import feeds as feed_pages
from mailtable_console.pages import inboxes as inbox_pages
from mailtable_console.pages import maintenance as maintenance_pages
from mailtable_console.pages import messages as message_pages
from mailtable_console.pages import reloads as reload_pages
from mailtable_console.pages import scorecards as scorecard_pages
from mailtable_console.pages import users as user_pages
from mailtable_console.web.error_handlers import register_error_handlers
from mailtable_console.web.security import MAX_BODY_BYTES, verify_request_origin
from mailtable_core.context import Context
from mailtable_tables.sandbox.pool import Sandbox

API_PREFIX = "/api/v1"

API_MODULES = (
    users,
    definitions,
    inboxes,
    feeds,
    deliveries,
    messages,
    previews,
    maintenance,
    authentication,
    reloads,
    scorecards,
    events,
    impact,
)
PAGE_MODULES = (
    overview,
    sign_in,
    user_pages,
    feed_wizard,
    mapping,
    delivery_mapping,
    definition_pages,
    inbox_pages,
    feed_pages,
    delivery_pages,
    fixes,
    scorecard_pages,
    message_pages,
    maintenance_pages,
    authentication_pages,
    reload_pages,
)
# These routes also work with MAILTABLE_EMAIL_ENABLED=false.
_ALWAYS_ENABLED_MODULES = (users, overview, sign_in, user_pages)


class ConsoleApp(FastAPI):
    def openapi(self) -> dict[str, Any]:
        return apply_published_schema_names(super().openapi())


def build_app(ctx: Context, sandbox: Sandbox) -> FastAPI:
    app = ConsoleApp(
        title="mailtable",
        version=version("mailtable"),
        openapi_url=f"{API_PREFIX}/openapi.json",
        docs_url=None,  # Both would load scripts from another site.
        redoc_url=None,
        dependencies=[Depends(verify_request_origin)],
        max_body_size=MAX_BODY_BYTES,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.ctx, app.state.sandbox = ctx, sandbox
    app.state.upload_cache = UploadCache()
    register_error_handlers(app)
    for module in (*API_MODULES, *PAGE_MODULES):
        dependencies = [Depends(reject_unknown_query_parameters)] if module in API_MODULES else []
        if module not in _ALWAYS_ENABLED_MODULES:
            dependencies.append(Depends(require_email_enabled))
        app.include_router(
            module.router,
            prefix=API_PREFIX if module in API_MODULES else "",
            include_in_schema=module in API_MODULES,
            dependencies=dependencies,
        )
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    return app
