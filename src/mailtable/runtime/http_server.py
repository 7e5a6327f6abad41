"""The process's HTTP server, for the probes and the console."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import uvicorn

from mailtable.runtime.probes import Probes
from mailtable_core.errors import PermanentError
from mailtable_core.metrics.exposition import CONTENT_TYPE
from mailtable_core.runtime.tasks import run_in_background
from mailtable_core.state.signals import SignalWaiter

log = logging.getLogger(__name__)

DRAIN_TIMEOUT_SECONDS = 5
# An ingress adds one of these, and Prometheus does not.
_PROXY_HEADERS = {b"x-forwarded-for", b"forwarded"}


class RootApp:
    """The ASGI app that serves the probes, and forwards other paths to the console."""

    def __init__(self, probes: Probes, *, has_console: bool) -> None:
        self._probes = probes
        self._has_console = has_console
        self.console: Any = None

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        path = scope["path"]
        if path in ("/healthz", "/readyz"):
            probes = self._probes
            errors = (
                probes.check_liveness() if path == "/healthz" else await probes.check_readiness()
            )
            await _send_response(send, 503 if errors else 200, "\n".join(errors or ["ok"]) + "\n")
        elif path == "/metrics" and _PROXY_HEADERS.isdisjoint(name for name, _ in scope["headers"]):
            await _send_response(send, 200, await self._probes.collect_metrics())
        elif path == "/metrics" or not self._has_console:
            await _send_response(send, 404, "Not found.\n")
        elif self.console is None:
            await _send_response(
                send, 503, "mailtable is starting. The log names any unavailable dependency.\n"
            )
        else:
            await self.console(scope, receive, send)


async def _send_response(send: Any, status: int, body: str | bytes) -> None:
    content_type = "text/plain; charset=utf-8" if isinstance(body, str) else CONTENT_TYPE
    data = body.encode() if isinstance(body, str) else body
    headers = [(b"content-type", content_type.encode()), (b"content-length", b"%d" % len(data))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": data})


class HttpServer(uvicorn.Server):
    def __init__(self, app: RootApp) -> None:
        super().__init__(
            uvicorn.Config(
                app,
                log_config=None,
                access_log=False,
                lifespan="off",
                ws="none",
                server_header=False,
                timeout_graceful_shutdown=DRAIN_TIMEOUT_SECONDS,
            )
        )
        self._serve_task: asyncio.Task[None] | None = None
        self._exit_signal = SignalWaiter()

    async def main_loop(self) -> None:
        # uvicorn's loop polls every 0.1 seconds. One tick per second updates the Date header.
        while not await self.on_tick(0):
            await self._exit_signal.wait(1)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # The command stops all services together.

    @asynccontextmanager
    async def listen(self, address: str, *, is_optional: bool) -> AsyncIterator[None]:
        try:
            listener = _open_listener(address)
        except PermanentError as error:
            if not is_optional:
                raise
            log.warning("no_probes", extra={"cause": str(error)})
            yield
            return
        with listener:
            self._serve_task = asyncio.create_task(self.serve([listener]))
            try:
                async with run_in_background(_propagate_failure(self._serve_task)):
                    yield
            finally:
                await self.drain()

    async def drain(self) -> None:
        """Stop accepting requests, and wait for those in progress."""
        self.should_exit = True
        self._exit_signal.wake()
        if self._serve_task:
            await asyncio.wait([self._serve_task])


async def _propagate_failure(task: asyncio.Task[None]) -> None:
    await asyncio.shield(task)


def _open_listener(address: str) -> socket.socket:
    host, _, port = address.rpartition(":")
    family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
    try:
        listener = socket.create_server(
            (host.strip("[]"), int(port)), family=family, dualstack_ipv6=host == "[::]"
        )
    except (OSError, ValueError, OverflowError) as error:
        cause = error.strerror if isinstance(error, OSError) else "expected host:port"
        raise PermanentError(
            f"Cannot listen on {address}: {cause}. Set MAILTABLE_LISTEN."
        ) from None
    # Connections inherit TCP_NODELAY. Without it, a second write waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    log.info("listening", extra={"url": f"http://{address}"})
    return listener
