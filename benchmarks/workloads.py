"""The mail, feeds and network of each throughput workload."""

import gzip
from contextlib import contextmanager
from dataclasses import dataclass

from benchmarks import data
from tests.support.factories.bodies import build_body_mail
from tests.support.factories.mail import build_mail
from tests.support.harnesses.deployment import build_feed_spec
from tests.support.servers.base import allocate_port
from tests.support.servers.databases import Mariadb, Postgres
from tests.support.servers.proxy import run_proxy_process
from tests.support.servers.receivers import HttpReceiver, build_server_tls_context


@dataclass(frozen=True)
class Workload:
    server: type
    mail_count: int
    rows_per_mail: int
    extension: str = "csv"
    mode: str = "append"
    source: str = "attachment"  # Or "link", "Graph" or "reload".
    feed_count: int = 1  # Each feed has its own sender and table.
    imap_round_trip_ms: int = 0
    http_round_trip_ms: int = 0  # To Graph, or to the server of the links.
    database_round_trip_ms: int = 0

    def __str__(self):
        details = [
            self.server.__name__.replace("db", "DB"),
            f"{self.mail_count:,} {self.extension.upper()} of {self.rows_per_mail:,}",
            self.mode != "append" and self.mode,
            self.source != "attachment" and self.source,
            self.feed_count > 1 and f"{self.feed_count} feeds",
            self.imap_round_trip_ms and f"IMAP at {self.imap_round_trip_ms} ms",
            self.http_round_trip_ms and f"HTTP at {self.http_round_trip_ms} ms",
            self.database_round_trip_ms and f"database at {self.database_round_trip_ms} ms",
        ]
        return ", ".join(filter(None, details))

    @property
    def table_names(self):
        return ["landed", *(f"landed_{number}" for number in range(1, self.feed_count))]


CSV_SIZES = [(1000, 100), (50, 10_000), (4, 250_000)]
WORKLOADS = [
    *(Workload(Postgres, *size) for size in CSV_SIZES),
    Workload(Postgres, 8, 25_000, "xlsx"),
    *(Workload(Mariadb, *size) for size in CSV_SIZES),
    Workload(Postgres, 4, 250_000, mode="upsert"),
    Workload(Postgres, 1, 1_000_000, mode="replace"),
    *(
        Workload(Postgres, *size, imap_round_trip_ms=50, database_round_trip_ms=10)
        for size in CSV_SIZES[1:]
    ),
    Workload(Postgres, 1000, 100, feed_count=200),
    Workload(Postgres, 1000, 100, database_round_trip_ms=10),
    Workload(Postgres, 1000, 100, feed_count=200, database_round_trip_ms=10),
    *(
        Workload(Postgres, *size, source=source)
        for source in ("link", "Graph", "reload")
        for size in [(300, 100), (4, 250_000)]
    ),
    *(
        Workload(Postgres, *size, source=source, http_round_trip_ms=50, database_round_trip_ms=10)
        for source in ("link", "Graph")
        for size in [(300, 100), (4, 250_000)]
    ),
]


def build_mails(workload, rows, publish_file=None):
    """`publish_file` serves a linked file, and returns its URL."""
    for index, part in enumerate(rows.iter_slices(workload.rows_per_mail)):
        file = data.encode_file(part, workload.extension)
        sender = f"reports@supplier{index % workload.feed_count}.example"
        if workload.source == "link":
            yield build_body_mail(text=publish_file(file), sender=sender)
        elif workload.mode == "replace":  # Unpacked, a million rows are too large for one mail.
            yield build_mail({"data.csv.gz": gzip.compress(file, 1)}, sender=sender)
        else:
            yield build_mail({f"data.{workload.extension}": file}, sender=sender)


def build_feeds(workload, shape):
    link_keys = {"payload": "link", "link": {"hosts": ["localhost"]}}
    return {
        table: build_feed_spec(
            sender={"domain": f"supplier{number}.example"},
            table=table,
            columns=data.build_columns(shape),
            mode=workload.mode,
            **({"key": ["id"]} if workload.mode == "upsert" else {}),
            **(link_keys if workload.source == "link" else {}),
        )
        for number, table in enumerate(workload.table_names)
    }


class FileServer(HttpReceiver):
    def __init__(self, authority):
        super().__init__(build_server_tls_context(authority), keep_alive=True)
        self._files = {}
        self.respond = lambda request: (200, {}, self._files[request.path])

    def publish_file(self, content):
        self._files[path := f"/{len(self._files)}.csv"] = content
        return f"https://localhost:{self.port}{path}"


@contextmanager
def add_network_delay(server, round_trip_ms):
    """Within the block, `server.port` is that of a proxy with this round-trip time."""
    if not round_trip_ms:
        yield
        return
    server_port, proxy_port = server.port, allocate_port()
    with run_proxy_process(server_port, port=proxy_port, delay_seconds=round_trip_ms / 2000):
        server.port = proxy_port
        try:
            yield
        finally:
            server.port = server_port
