"""Running services inside a test's own event loop, and asking their probes."""

from contextlib import asynccontextmanager

import httpx
from prometheus_client.parser import text_string_to_metric_families

from mailtable.runtime.runner import serve_forever
from mailtable_core.context import open_context
from mailtable_core.runtime.tasks import run_in_background
from mailtable_core.settings import Settings
from tests.support.servers.base import allocate_port


class Replica:
    def __init__(self, listen, ctx=None):
        self.listen = listen
        self.ctx = ctx

    def get(self, path, **options):
        return httpx.get(f"http://{self.listen}{path}", verify=False, trust_env=False, **options)

    def get_status_code(self, path):
        try:
            return self.get(path).status_code
        except httpx.TransportError:
            return None

    def scrape_metrics(self):
        """Return each sample's value by its name, without the prefix, and its labels' values."""
        return {
            (sample.name.removeprefix("mailtable_"), *sample.labels.values()): sample.value
            for family in text_string_to_metric_families(self.get("/metrics").text)
            for sample in family.samples
        }


@asynccontextmanager
async def run_replica(deployment, *names, **changes):
    env = deployment.env | {"MAILTABLE_LISTEN": f"127.0.0.1:{allocate_port()}"} | changes
    async with (
        open_context(Settings.from_env(env), prepare_state=False) as ctx,
        run_in_background(serve_forever(ctx, names)),
    ):
        yield Replica(ctx.settings.listen, ctx)
