"""A loopback TCP proxy that adds latency, limits bandwidth or drops traffic silently."""

import multiprocessing
import queue
import socket
import threading
import time
from contextlib import contextmanager, suppress
from multiprocessing.managers import BaseManager

from tests.support.servers.base import allocate_port

CHUNK_BYTES = 64 * 1024
# The delay line's capacity per direction. A sender blocks when it is full, as on a TCP window.
MAX_QUEUED_CHUNKS = 128


class TcpProxy:
    """Forwards `port` to `target_port`. Its threads work in synchronous and asynchronous tests.

    `delay_seconds` applies to each direction, so a round trip takes twice as long.
    """

    def __init__(self, target_port, *, port=None, delay_seconds=0, bytes_per_second=None):
        self.port = port or allocate_port()
        self.target_port = target_port
        self.delay_seconds = delay_seconds
        self.bytes_per_second = bytes_per_second
        self.drop_marker = None
        self.is_unpaused = threading.Event()
        self.is_unpaused.set()
        self._connections = []

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._listener = socket.create_server(("127.0.0.1", self.port))
        _start_thread(self._accept_connections)

    def stop(self):
        _close_socket(self._listener)
        self.close_connections()
        self.resume()

    def set_target_port(self, target_port):
        """Send new connections to another server, as after a failover."""
        self.target_port = target_port

    def pause(self):
        """Forward nothing on any connection until `resume`, as in a network partition."""
        self.is_unpaused.clear()

    def resume(self):
        self.is_unpaused.set()

    def drop_connections(self):
        """Make the open connections silent permanently, with no FIN or RST. New ones work."""
        for connection in self._connections:
            connection.is_dropped = True

    def drop_connection_at(self, marker):
        """Make silent the first connection that carries the bytes `marker`, before they pass."""
        self.drop_marker = marker

    def close_connections(self):
        for connection in self._connections:
            connection.close()

    def get_dropped_count(self):
        return sum(connection.is_dropped for connection in self._connections)

    def get_connection_count(self):
        """Return the number of connections accepted since `start`."""
        return len(self._connections)

    def _accept_connections(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                try:
                    server = socket.create_connection(("127.0.0.1", self.target_port))
                except OSError:
                    client.close()
                else:
                    self._connections.append(_ProxiedConnection(self, client, server))


class _ProxiedConnection:
    def __init__(self, proxy, client, server):
        self.is_dropped = False
        self._proxy = proxy
        self._sockets = (client, server)
        self._closed = threading.Event()
        for endpoint in self._sockets:  # Before any thread starts, which could close both.
            endpoint.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for source, sink in ((client, server), (server, client)):
            delay_line = queue.Queue(MAX_QUEUED_CHUNKS)
            _start_thread(self._receive_chunks, source, delay_line)
            _start_thread(self._send_chunks, sink, delay_line)

    def close(self):
        self._closed.set()
        for endpoint in self._sockets:
            _close_socket(endpoint)

    def _receive_chunks(self, source, delay_line):
        proxy = self._proxy
        with suppress(OSError):
            while chunk := source.recv(CHUNK_BYTES):
                delay_line.put((time.monotonic() + proxy.delay_seconds, chunk))
                if proxy.bytes_per_second:
                    time.sleep(len(chunk) / proxy.bytes_per_second)
        delay_line.put((time.monotonic() + proxy.delay_seconds, b""))

    def _send_chunks(self, sink, delay_line):
        while True:
            due_time, chunk = delay_line.get()
            if (remaining_seconds := due_time - time.monotonic()) > 0:
                time.sleep(remaining_seconds)
            self._proxy.is_unpaused.wait()
            if (marker := self._proxy.drop_marker) and marker in chunk:
                self._proxy.drop_marker = None
                self.is_dropped = True
            if self.is_dropped:
                self._closed.wait()
            if not chunk:
                return self.close()
            with suppress(OSError):  # The receiving thread of `sink` reports the end.
                sink.sendall(chunk)


class _ProxyManager(BaseManager):
    pass


_ProxyManager.register("create_proxy", TcpProxy)


@contextmanager
def run_proxy_process(target_port, *, port, **options):
    """Yield the methods of a TcpProxy in its own process, free of the caller's GIL."""
    with _ProxyManager(ctx=multiprocessing.get_context("spawn")) as manager:
        proxy = manager.create_proxy(target_port, port=port, **options)
        proxy.start()
        yield proxy


def _start_thread(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


def _close_socket(endpoint):
    with suppress(OSError):
        endpoint.shutdown(socket.SHUT_RDWR)  # Wakes a thread that blocks in accept or recv.
    endpoint.close()
