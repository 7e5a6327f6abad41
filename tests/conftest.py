"""Real servers, each started when a test first needs it, and installations that use them."""

from contextlib import nullcontext
from pathlib import Path

import pytest
import trustme
from xdist.scheduler import LoadFileScheduling

from tests.support.harnesses.cli import ForkedProcess
from tests.support.harnesses.deployment import Deployment
from tests.support.harnesses.parser import parse_in_process
from tests.support.servers.databases import Mariadb, Mysql, Postgres
from tests.support.servers.dovecot import Dovecot
from tests.support.servers.kafka import Kafka
from tests.support.servers.pgbouncer import PgBouncer
from tests.support.servers.receivers import HttpReceiver
from tests.support.servers.s3 import S3

SLOW_DIRECTORIES = ("deploy", "end_to_end", "integration")
# By path prefix. The first match wins.
TEST_GROUPS = {
    "tests/end_to_end/test_install.py": "install",
    "tests/end_to_end/": "end_to_end",
    "tests/deploy/test_chart.py": "end_to_end",
    "tests/integration/": "integration",
}

Deployment.launch = ForkedProcess
# Tests stop servers, but never the machine. Autovacuum would visit every scratch database.
Postgres.options += ("fsync=off", "full_page_writes=off", "autovacuum=off")


def pytest_collection_modifyitems(items):
    """Start the slow tests first, so that none runs alone at the end."""
    items.sort(key=lambda item: item.path.parent.name not in SLOW_DIRECTORIES)


class ServerAwareScheduling(LoadFileScheduling):
    """Gives a worker a whole file, or a whole group of files that each would start Kafka."""

    def _split_scope(self, nodeid):
        path = super()._split_scope(nodeid)
        return next(
            (group for prefix, group in TEST_GROUPS.items() if path.startswith(prefix)), path
        )


def pytest_xdist_make_scheduler(config, log):
    return ServerAwareScheduling(config, log)


def create_server_fixture(server_class):
    @pytest.fixture(scope="session", name=server_class.__name__.lower())
    def fixture():
        with server_class() as server:
            yield server

    return fixture


dovecot, postgres, mariadb, mysql, kafka, s3 = map(
    create_server_fixture, (Dovecot, Postgres, Mariadb, Mysql, Kafka, S3)
)


@pytest.fixture(scope="session")
def pgbouncer(postgres):
    with PgBouncer(postgres.port) as server:
        yield server


@pytest.fixture(scope="session")
def system_authority(tmp_path_factory):
    authority = trustme.CA()
    authority.ca_file = tmp_path_factory.mktemp("system-roots") / "ca.pem"
    authority.cert_pem.write_to_path(authority.ca_file)
    return authority


@pytest.fixture(autouse=True)
def replace_system_roots(request, monkeypatch, system_authority):
    """Each TLS context would take 50 ms to parse the real roots. Only uv needs them."""
    if request.path.name != "test_install.py":
        monkeypatch.setenv("SSL_CERT_FILE", str(system_authority.ca_file))


@pytest.fixture
def account(dovecot):
    return dovecot.create_account()


@pytest.fixture
def receiver():
    with HttpReceiver() as receiver:
        yield receiver


@pytest.fixture
def warehouse(request):
    """An empty destination: on Postgres, or on the server named by indirect parametrisation."""
    return request.getfixturevalue(getattr(request, "param", "postgres")).create_database()


@pytest.fixture
def deployment(request, tmp_path, account, warehouse):
    """An installation: embedded, or a cluster if parametrised indirectly with "kafka"."""
    deployment = Deployment(tmp_path, account, warehouse)
    if getattr(request, "param", "embedded") == "kafka":
        state = request.getfixturevalue("postgres").create_database()
        deployment.use_cluster(request.getfixturevalue("kafka"), state)
    yield deployment
    deployment.stop(kill=True)
    print(deployment.read_log()[-5000:])


@pytest.fixture
async def ctx(deployment):
    """A context for calling operations and `mailtable.runtime.runner` in process."""
    async with deployment.open_context() as ctx:
        yield ctx


@pytest.fixture
def parser(request):
    """Parse in this process, unless parametrised indirectly with "child"."""
    with nullcontext() if getattr(request, "param", None) == "child" else parse_in_process():
        yield


@pytest.fixture(scope="session")
def samples():
    """Other projects' public test files, which are kept outside this repository."""
    directory = Path(__file__).parents[2] / "shared" / "samples"
    if not directory.is_dir():
        pytest.skip("../shared/samples is absent")
    return directory


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture
def env(tmp_path, authority):
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return {
        "MAILTABLE_HOME": str(tmp_path / "home"),
        "MAILTABLE_ALLOW_LOOPBACK": "true",
        "MAILTABLE_CA_FILE": str(tmp_path / "ca.pem"),
    }
