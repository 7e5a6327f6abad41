"""The HTTP server on loopback that the receivers and fakes are built on."""

import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class ReceivedRequest:
    method: str
    path: str
    headers: object
    body: bytes
    at: float


class LocalHttpServer(ThreadingHTTPServer):
    """Serves in a thread while it is entered. A subclass implements `build_response`."""

    request_queue_size = 128

    def __init__(self, tls=None, *, keep_alive=False):
        super().__init__(("127.0.0.1", 0), _RequestHandler)
        if tls:
            self.socket = tls.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )
        self.keep_alive = keep_alive
        self.port = self.server_port
        self.connection_count = 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def build_response(self, request):
        """Return a status, headers and a body."""
        raise NotImplementedError

    def handle_error(self, *_):
        """Clients are killed, time out and stop reading on purpose."""


class _RequestHandler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.protocol_version = "HTTP/1.1" if self.server.keep_alive else "HTTP/1.0"
        self.server.connection_count += 1

    def do_GET(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = ReceivedRequest(self.command, self.path, self.headers, content, time.time())
        status, headers, body = self.server.build_response(request)
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_PATCH = do_DELETE = do_GET

    def log_message(self, *_):
        pass
