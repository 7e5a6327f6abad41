"""Prometheus, scraping every 3 seconds, which is also the timeout of a scrape."""

import json

import httpx

from tests.support.servers.base import LocalServer


class Prometheus(LocalServer):
    def __init__(self, targets):
        super().__init__()
        self.targets = targets

    def initialize(self):
        static = {"targets": self.targets, "labels": {"namespace": "mail"}}
        job = {"job_name": "mailtable", "static_configs": [static]}
        config = {"global": {"scrape_interval": "3s"}, "scrape_configs": [job]}
        (self.directory / "config").write_text(json.dumps(config))

    def build_command(self):
        options = ["--config.file=config", "--storage.tsdb.path=d"]
        return ["prometheus", *options, f"--web.listen-address=127.0.0.1:{self.port}"]

    def check_ready(self):
        self.query("1")

    def query(self, expression):
        url = f"http://127.0.0.1:{self.port}/api/v1/query"
        reply = httpx.get(url, params={"query": expression}, verify=False, trust_env=False).json()
        if reply["status"] != "success":
            raise ValueError(f"{expression}: {reply['error']}")
        return reply["data"]["result"]
