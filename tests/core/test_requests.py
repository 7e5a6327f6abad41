"""The JSON of requests, which replicas of different versions exchange during an upgrade."""

from datetime import date

import pytest

from mailtable_core.errors import ConflictError, TransientError
from mailtable_core.rpc.base import bind_handler
from mailtable_core.rpc.client import send_request
from mailtable_core.rpc.collector_requests import (
    AuthorizeInboxRequest,
    ImportCounts,
    ImportMailRequest,
    PollOnceRequest,
    RescanRequest,
    SchedulePollsRequest,
)
from mailtable_core.rpc.loader_requests import (
    CheckDestinationRequest,
    MatchedParts,
    RequeueRequest,
    SimulateLoadsRequest,
)
from mailtable_core.rpc.server import serve_requests
from mailtable_core.runtime.tasks import run_in_background


@pytest.mark.parametrize(
    ("service_request", "kind", "arguments"),
    [
        (PollOnceRequest("main"), "poll_once", {"name": "main"}),
        (SchedulePollsRequest(["main"]), "poll_soon", {"inboxes": ["main"]}),
        (
            RescanRequest("main", date(2026, 3, 1)),
            "rescan",
            {"inbox": "main", "since": "2026-03-01"},
        ),
        (RescanRequest("main", "beginning"), "rescan", {"inbox": "main", "since": "beginning"}),
        (
            AuthorizeInboxRequest("main", "http://localhost", "code", "verifier"),
            "authorize",
            {
                "inbox": "main",
                "uri": "http://localhost",
                "sealed_code": "code",
                "sealed_verifier": "verifier",
            },
        ),
        (
            RequeueRequest(["a"], ["row_drop"], 2),
            "requeue",
            {"ids": ["a"], "waive": ["row_drop"], "wait": 2},
        ),
        (CheckDestinationRequest("warehouse"), "check_destination", {"name": "warehouse"}),
        (
            SimulateLoadsRequest([MatchedParts("orders", "a", [0])]),
            "rehearse",
            {"matches": [{"feed": "orders", "message_id": "a", "parts": [0]}]},
        ),
    ],
)
def test_request_keeps_released_wire_format(service_request, kind, arguments):
    assert (service_request.kind, service_request.serialize_arguments()) == (kind, arguments)
    assert type(service_request).parse_arguments(arguments) == service_request


async def test_send_request_returns_typed_response_or_raises_handler_error(ctx):
    async def import_mail(request):
        if request.inbox == "paused":
            raise ConflictError("Ingestion is paused.")
        return ImportCounts(new=len(request.keys))

    handlers = {"collector": lambda: bind_handler(ImportMailRequest, import_mail)}
    async with run_in_background(serve_requests(ctx, handlers)):
        assert await send_request(ctx, ImportMailRequest("main", ["a", "b"])) == ImportCounts(new=2)
        with pytest.raises(ConflictError, match="Ingestion is paused"):
            await send_request(ctx, ImportMailRequest("paused", []))
        with pytest.raises(TransientError, match="no handler for the request 'poll_once'"):
            await send_request(ctx, PollOnceRequest("main"))
