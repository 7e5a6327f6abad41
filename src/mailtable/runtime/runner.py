"""Runs services in this process."""

import asyncio
import fcntl
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from functools import partial
from importlib import import_module

from mailtable_core.bus import Bus, open_bus
from mailtable_core.bus.outbox import prune_outbox
from mailtable_core.context import Context, prepare_context
from mailtable_core.errors import ConflictError
from mailtable_core.rpc.server import serve_requests
from mailtable_core.runtime.retry import retry_until_available, run_periodically
from mailtable_core.runtime.service import Service
from mailtable_core.runtime.tasks import run_in_background
from mailtable_core.state.installation import require_same_originals
from mailtable_core.text import format_count

log = logging.getLogger(__name__)

# In the order that mail passes through them.
PIPELINE_SERVICES = ("collector", "router", "loader", "sla")
ALL_SERVICES = (*PIPELINE_SERVICES, "console")

OUTBOX_PRUNE_INTERVAL_SECONDS = 3600

Attempt = Callable[[], Awaitable[None]]


def load_service_class(name: str) -> type[Service]:
    module = import_module(f"mailtable_{name}.service")
    service_class: type[Service] = getattr(module, f"{name.title()}Service")
    return service_class


async def serve_forever(ctx: Context, names: Sequence[str]) -> None:
    """Run the services until cancelled. The probes respond while a dependency is unavailable."""
    from mailtable.runtime.http_server import HttpServer, RootApp
    from mailtable.runtime.probes import Probes
    from mailtable.runtime.process import trim_memory

    async def prune_sent_events() -> float:
        await prune_outbox(ctx)
        return OUTBOX_PRUNE_INTERVAL_SECONDS

    probes = Probes(ctx, names)
    app = RootApp(probes, has_console="console" in names)
    server = HttpServer(app)
    # Several processes on one machine may share the default port, which only the first binds.
    is_optional = "console" not in names and "listen" not in ctx.settings.model_fields_set
    async with AsyncExitStack() as stack:
        stack.enter_context(_acquire_service_locks(ctx, names))
        await stack.enter_async_context(server.listen(ctx.settings.listen, is_optional=is_optional))
        await retry_until_available("start", partial(prepare_context, ctx))
        stack.push_async_callback(probes.leases.close)
        services, probes.bus = await stack.enter_async_context(
            _start_services(ctx, names, partial(retry_until_available, "start"))
        )
        coroutines = [
            probes.leases.renew_periodically(),
            run_periodically("pruning", prune_sent_events),
            run_periodically("trimming", trim_memory),
        ]
        coroutines += [service.serve() for service in services.values()]
        await stack.enter_async_context(run_in_background(*coroutines))
        if "console" in services:
            app.console = services["console"].build_web_app()
        stack.push_async_callback(server.drain)
        log.info("started", extra={"services": names})
        await asyncio.Future()


async def run_once(ctx: Context, names: Sequence[str]) -> list[str]:
    """Process all pending work, and return an error per new hold or unreachable server."""
    errors = []
    with _acquire_service_locks(ctx, names):
        async with _start_services(ctx, names) as (services, bus):
            for name, service in services.items():
                # Deliver pending events, also those of an earlier run, before the service runs.
                if name != "collector":
                    await bus.wait_until_drained()
                errors += await service.run_once()
            await bus.wait_until_drained()
    await prune_outbox(ctx)
    if dead_letter_count := ctx.run_stats["parked"]:
        errors.append(
            f"Sent {format_count(dead_letter_count, 'event')} to the dead letter queue. "
            "For details, run `mailtable events dead`."
        )
    return errors


@asynccontextmanager
async def run_missing_services(ctx: Context, *names: str) -> AsyncIterator[list[str]]:
    """Run those of `names` that no process on this machine runs, and yield their names.

    They handle requests within the block. On exit, the resulting events and deliveries are
    processed to completion. No inbox is polled and no deadline is checked without a request.
    With Kafka, no service is started.
    """
    with ExitStack() as locks:
        missing_names = []
        for name in () if ctx.settings.kafka_servers else names:
            with suppress(ConflictError):
                locks.enter_context(_acquire_service_locks(ctx, [name]))
                missing_names.append(name)
        if not missing_names:
            yield missing_names
            return
        async with _start_services(ctx, missing_names) as (services, bus):
            yield missing_names
            for service in services.values():
                await bus.wait_until_drained()
                await service.wait_until_idle()
            await bus.wait_until_drained()


async def _run_without_retry(attempt: Attempt) -> None:
    await attempt()


@asynccontextmanager
async def _start_services(
    ctx: Context,
    names: Sequence[str],
    run_attempt: Callable[[Attempt], Awaitable[None]] = _run_without_retry,
) -> AsyncIterator[tuple[Mapping[str, Service], Bus]]:
    """Start the services in `names`, and dispatch events and requests to them."""
    if ctx.settings.database_url and {"collector", "loader"} & set(names):
        await run_attempt(partial(require_same_originals, ctx.state, ctx.originals))
    async with AsyncExitStack() as stack:
        stack.push_async_callback(ctx.leases.close)
        await stack.enter_async_context(
            run_in_background(ctx.leases.renew_periodically(), ctx.state.listen())
        )
        services: dict[str, Service] = {}
        # The loader goes first, so that its parser's imports overlap with the others'.
        for name in sorted(names, key=lambda name: name != "loader"):
            service = load_service_class(name)(ctx)
            stack.push_async_callback(service.close)
            await run_attempt(service.start)
            services[name] = service
        services = {name: services[name] for name in names}
        bus = open_bus(
            ctx, {name: service.get_event_handlers() for name, service in services.items()}
        )
        await stack.enter_async_context(bus.run_in_background())
        handler_getters = {name: service.get_request_handlers for name, service in services.items()}
        await stack.enter_async_context(run_in_background(serve_requests(ctx, handler_getters)))
        yield services, bus


def _acquire_service_locks(ctx: Context, names: Sequence[str]) -> ExitStack:
    """Allow one process per service on a machine. The kernel releases the locks at exit."""
    with ExitStack() as files:
        for name in () if ctx.settings.kafka_servers else names:
            file = files.enter_context((ctx.settings.home / f"{name}.lock").open("w"))
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ConflictError(
                    f"The {name} is already running in {ctx.settings.home}."
                ) from None
        return files.pop_all()
