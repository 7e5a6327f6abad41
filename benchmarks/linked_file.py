"""Time and peak memory of `run --once` on a large CSV file that is downloaded over HTTPS."""

import shutil
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import click

from benchmarks import data
from benchmarks.growth import measure_workload
from tests.support.factories.bodies import build_body_mail
from tests.support.servers.databases import Postgres
from tests.support.servers.dovecot import Dovecot
from tests.support.servers.receivers import build_server_tls_context


def write_report(file, byte_count):
    """Write a block of rows repeatedly, and return the row count."""
    rows = data.build_table("orders", 10_000)
    header, _, body = data.encode_file(rows, "csv").partition(b"\n")
    repeat_count = byte_count // len(body) + 1
    file.writelines([header + b"\n", *[body] * repeat_count])
    return repeat_count * rows.height


def start_file_server(file, authority):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response_only(200)
            self.send_header("Content-Length", file.seek(0, 2))
            self.end_headers()
            file.seek(0)
            shutil.copyfileobj(file, self.wfile)

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.socket = build_server_tls_context(authority).wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


@click.command(context_settings={"show_default": True})
@click.option("--megabytes", default=1000, type=click.IntRange(1, 4000))
def main(megabytes):
    print("| workload | seconds | peak MB |\n| --- | --- | --- |")
    with Dovecot() as dovecot, Postgres() as postgres, tempfile.TemporaryFile() as file:
        row_count = write_report(file, megabytes * 10**6)
        server = start_file_server(file, dovecot.ca)
        mail = build_body_mail(text=f"https://localhost:{server.server_port}/report.csv")
        measure_workload(
            f"a linked CSV of {megabytes:,} MB, {row_count:,} rows",
            [mail],
            row_count,
            dovecot,
            postgres,
            payload="link",
            link={"hosts": ["localhost"]},
        )
        server.shutdown()


if __name__ == "__main__":
    main()
