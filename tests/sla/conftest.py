from contextlib import ExitStack

import pytest

from mailtable_core.context import open_context
from mailtable_core.settings import Settings
from tests.support.harnesses.sla import SlaHarness
from tests.support.servers.receivers import SmtpReceiver


@pytest.fixture
async def sla_harness(request, env, tmp_path, receiver):
    """State is in SQLite, or in Postgres if parametrised indirectly with "postgres"."""
    if getattr(request, "param", "sqlite") == "postgres":
        env["MAILTABLE_DATABASE_URL"] = request.getfixturevalue("postgres").create_database().url
    async with open_context(Settings.from_env(env)) as ctx:
        yield SlaHarness(ctx, tmp_path, receiver)


@pytest.fixture
def start_smtp_server(sla_harness, env):
    with ExitStack() as stack:

        def start_server(tls, *, implicit=False, **changes):
            server = stack.enter_context(SmtpReceiver(tls, implicit=implicit))
            sla_harness.ctx.settings = Settings.from_env(env | server.env | changes)
            return server

        yield start_server
