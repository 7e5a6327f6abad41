"""An installation driven only through its command, environment and HTTP port."""

import json
import multiprocessing
import os
import socket
import sys
import time
from contextlib import contextmanager, suppress
from importlib.metadata import entry_points
from pathlib import Path
from string import Template

import httpx

from tests.upgrade.databases import fetch_rows
from tests.upgrade.servers import Mailbox, create_database

FIXTURE_DIRECTORY = Path(__file__).with_name("release_0_1_0")
# Named for the destination. State is in Postgres for "postgres", and otherwise in SQLite.
BACKENDS = ("sqlite", "postgres", "mariadb")
TIMEOUT_SECONDS = 120
# The fixture's dates are fixed, so the default retention would prune it as it ages.
RETENTION_VARIABLES = ("KEEP_UNMATCHED", "KEEP_NEAR_MISS", "KEEP_LOADED", "OUTBOX_RETENTION")


def load_entry_point():
    return entry_points(group="console_scripts")["mailtable"].load()


def run_entry_point(arguments, environment, directory, output_paths):
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    for stream, path in zip((sys.stdout, sys.stderr), output_paths, strict=True):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), stream.fileno())
    load_entry_point()(arguments, prog_name="mailtable")


class Installation:
    def __init__(self, directory, backend, get_server):
        self.directory = directory
        self.backend = backend
        self.home = directory / "home"
        self.mailbox = Mailbox(get_server("dovecot"))
        self.state_url = f"sqlite:///{self.home}/state.db"
        self.destination_url = f"sqlite:///{directory}/warehouse.db"
        if backend != "sqlite":
            self.destination_url = create_database(get_server(backend))
        self.environment = {
            "MAILTABLE_HOME": str(self.home),
            "MAILTABLE_ALLOW_LOOPBACK": "true",
            "MAILTABLE_CA_FILE": str(self.mailbox.ca_file),
            "MAILTABLE_PARSERS": "1",
            "WAREHOUSE_URL": self.destination_url,
            "LOGNAME": "operator",
            **{f"MAILTABLE_{name}_DAYS": "36500" for name in RETENTION_VARIABLES},
        }
        if backend == "postgres":
            self.state_url = create_database(get_server(backend))
            self.environment |= {
                "MAILTABLE_DATABASE_URL": self.state_url,
                "MAILTABLE_ORIGINALS_URL": str(self.home / "originals"),
                "MAILTABLE_SECRET_KEYS": "dGhpcy1rZXktaXMtb25seS1mb3ItdGVzdHMtMDAwMDA=",
            }

    @property
    def placeholders(self):
        """The values that differ between runs, by their placeholder in the fixture."""
        return {
            "DIRECTORY": str(self.directory),
            "IMAP_PORT": str(self.mailbox.inbox_definition["port"]),
            "IMAP_USER": self.mailbox.inbox_definition["username"],
        }

    def read_template(self, path):
        return Template(path.read_text()).safe_substitute(self.placeholders)

    def apply_definitions(self, **replacements):
        """Apply definitions.yaml, with `replacements` for its placeholders."""
        text = self.read_template(FIXTURE_DIRECTORY / "definitions.yaml")
        values = {"IMAP_PASSWORD": self.mailbox.inbox_definition["password"], "POLICY": "hold"}
        path = self.directory / "definitions.yaml"
        path.write_text(Template(text).substitute(values | replacements))
        self.run_command("apply", path)

    @contextmanager
    def start_command(self, arguments, environment, output_paths):
        # Forking from the server that has imported the dependencies saves a second per command.
        process = multiprocessing.get_context("forkserver").Process(
            target=run_entry_point,
            args=(
                [str(argument) for argument in arguments],
                os.environ | self.environment | environment,
                self.directory,
                output_paths,
            ),
        )
        process.start()
        try:
            yield process
        finally:
            process.kill()
            process.join()

    def run_command(self, *arguments, exit_codes=(0,), environment=None, stream="stdout"):
        """Return the bytes that the command wrote to `stream`."""
        paths = {name: self.directory / name for name in ("stdout", "stderr")}
        with self.start_command(arguments, environment or {}, list(paths.values())) as process:
            process.join(TIMEOUT_SECONDS)
            output = "".join(path.read_text() for path in paths.values())
            assert process.exitcode in exit_codes, f"{arguments}: {process.exitcode}\n{output}"
        return paths[stream].read_bytes()

    def get_json(self, *arguments, exit_codes=(0,)):
        return json.loads(self.run_command(*arguments, "--json", exit_codes=exit_codes))

    def get_deliveries(self):
        """Return the deliveries by file name, which is unique in the fixture."""
        deliveries = self.get_json("deliveries")
        by_filename = {delivery["filename"]: delivery for delivery in deliveries}
        assert len(by_filename) == len(deliveries), "A file has more than one delivery."
        return by_filename

    def get_rows(self, table, columns="sku, quantity"):
        return sorted(fetch_rows(self.destination_url, f"SELECT {columns} FROM {table}"))

    @contextmanager
    def serve_http(self, *services):
        """Run `services`, and yield an HTTP client once /readyz passes."""
        with socket.create_server(("127.0.0.1", 0)) as listener:
            address = f"127.0.0.1:{listener.getsockname()[1]}"
        log_paths = [self.directory / "server.out", self.directory / "server.log"]
        environment = {"MAILTABLE_LISTEN": address}
        with (
            self.start_command(("run", *services), environment, log_paths) as process,
            httpx.Client(base_url=f"http://{address}", timeout=60, trust_env=False) as client,
        ):
            deadline = time.monotonic() + TIMEOUT_SECONDS
            while True:
                with suppress(httpx.TransportError):
                    if client.get("/readyz").is_success:
                        break
                assert process.is_alive() and time.monotonic() < deadline, log_paths[1].read_text()
                time.sleep(0.1)
            yield client
            process.terminate()
            process.join(TIMEOUT_SECONDS)
