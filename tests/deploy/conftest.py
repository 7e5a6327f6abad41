from pathlib import Path

import httpx
import pytest

from tests.support.factories.mail import build_mail
from tests.support.harnesses.cli import ForkedProcess
from tests.support.servers.base import allocate_port
from tests.support.wait import wait_until


class ContainerRunner:
    """Runs a container's arguments as a process, with the container's environment alone."""

    def __init__(self, deployment):
        self.deployment = deployment
        dockerfile = (Path(__file__).parents[2] / "Dockerfile").read_text()
        assert 'ENTRYPOINT ["mailtable"]' in dockerfile.splitlines()

    def start(self, arguments, env):
        # These processes share one network and one /tmp, which containers do not.
        port = allocate_port()
        overrides = {
            "MAILTABLE_LISTEN": f"127.0.0.1:{port}",
            "MAILTABLE_HOME": f"{self.deployment.directory}/{port}{env['MAILTABLE_HOME']}",
        }
        directory = self.deployment.directory
        log = directory / "services.log"
        process = ForkedProcess(arguments, env | overrides, directory, log, log)
        process.url = f"http://127.0.0.1:{port}"
        self.deployment.processes.append(process)
        return process

    def wait_for_probe(self, process, path):
        def is_probe_ok():
            assert process.poll() is None, self.deployment.read_log()
            try:
                return httpx.get(process.url + path, trust_env=False).status_code == 200
            except httpx.TransportError:
                return False

        wait_until(is_probe_ok, 120)

    def assert_mail_loads(self):
        self.deployment.account.deliver(build_mail({"orders.csv": "sku,price\nA1,1.50\n"}))
        assert wait_until(lambda: self.deployment.warehouse.fetch_rows("orders", "sku"), 120) == [
            ("A1",)
        ]


@pytest.fixture
def containers(deployment):
    return ContainerRunner(deployment)
