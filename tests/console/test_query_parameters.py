"""The API's validation of query parameters."""

import re

from mailtable_console.app import API_MODULES, API_PREFIX


async def test_every_api_route_rejects_unknown_query_parameter(console):
    client = await console.create_token_client("admin")
    for route in (route for module in API_MODULES for route in module.router.routes):
        path = API_PREFIX + re.sub(r"\{\w+\}", "feeds", route.path)
        for method in route.methods:
            response = await client.request(method, f"{path}?sinse=2030-01-01")
            assert response.status_code == 422, (method, path)
            assert response.json()["problems"][0]["place"] == ["sinse"], (method, path)


async def test_error_lists_known_query_parameters(console):
    client = await console.create_token_client("viewer")

    unknown = await client.get("/api/v1/scorecards?since=2030-01-01")
    known = await client.get(
        "/api/v1/events?topic=delivery-loaded&topic=feed-overdue&since=2030-01-01T00:00Z&limit=5"
    )

    assert unknown.json()["detail"] == "since: is not a query parameter; use days, limit, offset"
    assert (known.status_code, known.json()["events"]) == (200, [])
