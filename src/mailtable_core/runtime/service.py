"""The base class of every service."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from mailtable_contracts import Event
from mailtable_core.context import Context

# Receives a batch of events of one type. Must be idempotent: delivery is at least once.
EventHandler = Callable[[list[Any]], Awaitable[None]]
# Each `ServiceRequest` class with its handler. Build the entries with `rpc.base.bind_handler`.
RequestHandlers = Mapping[type[Any], Callable[[Any], Awaitable[object]]]


class Service:
    def __init__(self, ctx: Context) -> None:
        self.ctx = ctx

    def get_event_handlers(self) -> Mapping[type[Event], EventHandler]:
        return {}

    def get_request_handlers(self) -> RequestHandlers:
        return {}

    def build_web_app(self) -> Any:
        """Return an ASGI app to serve beside the probes, if this service has one."""

    async def start(self) -> None:
        """Initialize the service before it receives events or requests."""

    async def serve(self) -> None:
        """Run the service's background loops until cancelled."""

    async def run_once(self) -> list[str]:
        """Do all pending work. Return a message for each held delivery or failed dependency."""
        return []

    async def wait_until_idle(self) -> None:
        """Wait for the work that this process has started, without starting more."""

    async def close(self) -> None:
        pass
