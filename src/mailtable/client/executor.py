"""Runs an asynchronous operation to completion from any thread, also one with an event loop."""

import threading
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from typing import TypeVar

from mailtable.runtime.blocking import run_in_thread
from mailtable.runtime.runner import run_missing_services
from mailtable_core.context import Context, open_context
from mailtable_core.operations.audit_log import current_actor
from mailtable_core.settings import Settings

T = TypeVar("T")
Operation = Callable[[Context], Awaitable[T]]

AUDIT_ACTOR = "(python)"

# A call stops the services that it started, so no other call may depend on them meanwhile.
_services_lock = threading.Lock()


def run_operation(settings: Settings, operation: Operation[T], services: Sequence[str] = ()) -> T:
    """Return the result of `operation`, with those of `services` started that are not running.

    Each call has its own thread, event loop and connections, so nothing outlives it, and a process
    may fork between calls. Outside the main thread, asyncio installs no signal handler.
    """

    async def run_in_context() -> T:
        current_actor.set(AUDIT_ACTOR)
        async with open_context(settings) as ctx, run_missing_services(ctx, *services):
            return await operation(ctx)

    with _services_lock if services and not settings.kafka_servers else nullcontext():
        return run_in_thread(run_in_context)
