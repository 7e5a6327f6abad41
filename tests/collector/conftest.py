import os

import pytest

from mailtable_core.context import open_context
from mailtable_core.settings import Settings
from tests.support.harnesses.collector import CollectorHarness
from tests.support.servers.fakes import FakeImapServer
from tests.support.servers.graph import FakeGraphServer


@pytest.fixture
def settings(request, tmp_path, dovecot):
    """State is in SQLite, or in Postgres if parametrised indirectly with "postgres"."""
    options = {"home": tmp_path / "home", "allow_loopback": True, "ca_file": dovecot.ca_file}
    if getattr(request, "param", "sqlite") == "postgres":
        options["database_url"] = request.getfixturevalue("postgres").create_database().url
    return Settings(**options)


@pytest.fixture
async def collector_harness(settings, tmp_path, parser):
    async with open_context(settings) as ctx:
        yield CollectorHarness(ctx, tmp_path)


@pytest.fixture
async def server(dovecot, collector_harness):
    """A scripted IMAP server, configured as the inbox `reports`."""
    async with FakeImapServer(dovecot) as server:
        await collector_harness.apply_definitions(server.build_inbox_spec())
        yield server


@pytest.fixture
def graph_server(dovecot):
    with FakeGraphServer(dovecot.ca) as server:
        yield server
    if description_path := os.environ.get("GRAPH_OPENAPI_FILE"):
        from tests.support.servers import graph_description

        description = graph_description.load_description(description_path)
        for request, reply in server.exchanges:
            if not reply.is_scripted:
                graph_description.assert_exchange_conforms(description, request, reply)


@pytest.fixture
def account(request, dovecot):
    """A mailbox on Dovecot, or on the fake of Graph if parametrised indirectly with "graph"."""
    is_graph = getattr(request, "param", "imap") == "graph"
    return (request.getfixturevalue("graph_server") if is_graph else dovecot).create_account()
