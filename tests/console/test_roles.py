"""Every route against every role."""

import re

import pytest

from mailtable_console.app import API_MODULES, API_PREFIX, PAGE_MODULES
from mailtable_core.errors import TransientError
from mailtable_core.operations.repair.reloads import ReloadRequest
from mailtable_core.rpc import client
from mailtable_loader.destinations.dialect import TableName
from mailtable_loader.models import TargetTable
from mailtable_loader.repositories import reload_jobs
from tests.support.factories.state import PRIVATE_BODY, PRIVATE_CELL, get_seeded_ids, seed_state

ROLES = ("viewer", "editor", "admin")
MESSAGE, DELIVERY = get_seeded_ids("acme-orders")
SECRETS = ("imap-secret", "pg-secret", "gAAAA")

# The access policy, independent of the code. Unlisted routes require the viewer role for GET,
# and the editor role for other methods.
PUBLIC = r"\w+ /(sign-in|enter/.*|setup/.*|password/.*|oidc/.*)"
ANYONE_SIGNED_IN = r"POST /(sign-out|account)"
ADMIN = (
    r"\w+ /(users|tokens|audit-log).*|POST /ingestion/.*"
    r"|\w+ .*/(discard|republish|apply|rotate|webhook-secret)"
    r"|(PUT|PATCH|DELETE) /definitions/destinations/.*"
    r"|\w+ /destinations/.*(new|edit|save|change|delete)"
)
EDITOR_READS = (
    r"GET .*/(new|edit|mapping|export|ddl|original|rejected.csv|maintenance|dead-letters|reloads/x)"
)
NOT_INGESTION = r"\w+ /(users.*|tokens.*|audit-log|me|account|sign-out|)"
NAMES = {"feeds": "acme-orders", "inboxes": "reports", "destinations": "warehouse"}


def list_routes():
    """Return the method and a concrete path of every route. Deletions and sign-out come last."""
    routes = []
    for prefix, modules in ((API_PREFIX, API_MODULES), ("", PAGE_MODULES)):
        for route in (route for module in modules for route in module.router.routes):
            for kind in NAMES if "{kind}" in route.path else [route.path.split("/")[1]]:
                values = {"message_id": MESSAGE, "delivery_id": DELIVERY, "part": 0, "secret": "x"}
                values["job_id"] = "x"
                path = route.path.format(kind=kind, name=NAMES.get(kind, "nobody"), **values)
                routes += [(method, prefix + path) for method in route.methods]
    return sorted(
        routes,
        key=lambda route: (
            route[1] == "/sign-out",
            route[0] != "GET",
            "delete" in str(route).lower(),
        ),
    )


def matches_route(pattern, method, path):
    return bool(re.fullmatch(pattern, f"{method} {path.removeprefix('/api/v1')}"))


def get_required_role(*route):
    if matches_route(ADMIN, *route):
        return "admin"
    reads = route[0] == "GET" and not matches_route(EDITOR_READS, *route)
    return "viewer" if reads or matches_route(ANYONE_SIGNED_IN, *route) else "editor"


def send_request(client, method, path):
    body = {"spec": {}} if "/definitions/" in path and method != "GET" else None
    return client.request(method, path, json=body)


@pytest.fixture
async def seeded_console(console, monkeypatch):
    """A console with seeded state. Requests to other services fail immediately."""

    def raise_unavailable():
        raise TransientError("No service is running.")

    monkeypatch.setattr(client, "uuid4", raise_unavailable)
    await seed_state(
        console.ctx, ["acme-orders", "bolt-stock"], 3, held=["acme-orders"], overdue=["bolt-stock"]
    )
    request, target = (
        ReloadRequest("acme-orders"),
        TargetTable("warehouse", TableName("", "orders")),
    )
    monkeypatch.setattr(reload_jobs, "uuid4", lambda: "x")
    await console.ctx.state.write(reload_jobs.create_job, request, target, console.ctx.now())
    return console


async def test_anonymous_client_reaches_only_public_routes(seeded_console):
    anonymous_client = seeded_console.create_anonymous_client(
        headers={"Authorization": "Bearer mt_wrong"}
    )
    for method, path in (route for route in list_routes() if not matches_route(PUBLIC, *route)):
        response = await send_request(anonymous_client, method, path)
        if path.startswith("/api/"):
            assert response.status_code == 401, path
        else:
            assert response.headers["location"].startswith("/sign-in"), path


@pytest.mark.parametrize("role", ROLES)
async def test_role_reaches_only_its_routes_and_data(seeded_console, role):
    client, response_text = await seeded_console.create_session_client(role), ""
    for method, path in (route for route in list_routes() if not matches_route(PUBLIC, *route)):
        response = await send_request(client, method, path)
        allowed = ROLES.index(role) >= ROLES.index(get_required_role(method, path))
        assert (response.status_code != 403) == allowed, (method, path, response.text)
        assert response.status_code not in (401, 500), (method, path)
        if allowed and method == "GET" and not path.endswith(("/ddl", "/original")):
            assert response.status_code == 200, (path, response.text)
        assert "default-src 'self'" in response.headers["content-security-policy"]
        response_text += response.text

    assert (PRIVATE_CELL in response_text, PRIVATE_BODY in response_text) == (role != "viewer",) * 2
    assert not [secret for secret in SECRETS if secret in response_text]


async def test_changes_require_csrf_token_and_same_origin(seeded_console):
    client = await seeded_console.create_session_client("admin")
    changes = [route for route in list_routes() if route[0] != "GET"]
    for cross_site_headers in (
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "https://elsewhere.example"},
    ):
        for route in changes:
            assert (await client.request(*route, headers=cross_site_headers)).status_code == 403, (
                route
            )
    del client.headers["X-CSRF-Token"]
    for route in (route for route in changes if not matches_route(PUBLIC, *route)):
        assert (await client.request(*route)).status_code == 403, route


@pytest.mark.parametrize("console", [{"MAILTABLE_EMAIL_ENABLED": "false"}], indirect=True)
async def test_disabled_ingestion_hides_and_rejects_its_routes(seeded_console):
    client = await seeded_console.create_session_client("admin")

    home = (await client.get("/")).text
    assert "switched off" in home
    assert set(re.findall(r'<a href="(/[\w-]*)"', home)) == {
        "/users",
        "/tokens",
        "/audit-log",
        "/account",
    }
    for route in (
        route for route in list_routes() if not matches_route(f"{PUBLIC}|{NOT_INGESTION}", *route)
    ):
        response = await send_request(client, *route)
        assert (response.status_code, "switched off" in response.text) == (403, True), route


async def test_openapi_document_has_api_routes_and_no_pages(console):
    document = (await console.create_anonymous_client().get("/api/v1/openapi.json")).json()

    assert all(path.startswith("/api/v1/") for path in document["paths"])
    assert "/api/v1/deliveries/{delivery_id}/undo" in document["paths"]
    assert document["paths"]["/api/v1/feeds"]["get"]["security"] == [{"HTTPBearer": []}]
