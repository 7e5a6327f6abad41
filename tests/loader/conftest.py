import asyncio

import pytest

from mailtable_core.rpc.server import serve_requests
from mailtable_loader.service import LoaderService
from tests.support.harnesses.loader import LoaderHarness


@pytest.fixture
async def loader_harness(deployment, ctx, parser):
    loader = LoaderService(ctx)
    loader_harness = LoaderHarness(deployment, ctx, loader)
    loader_harness.collector = {}  # A test adds the collector's request handlers that it needs.
    handler_getters = {
        "loader": loader.get_request_handlers,
        "collector": lambda: loader_harness.collector,
    }
    server_task = asyncio.create_task(serve_requests(ctx, handler_getters))
    yield loader_harness
    server_task.cancel()
    await asyncio.gather(server_task, return_exceptions=True)
    await loader.close()
