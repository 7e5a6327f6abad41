"""The checks and metrics behind /healthz, /readyz and /metrics."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version

from mailtable_core import heartbeat
from mailtable_core.bus import CONSUMERS, Bus
from mailtable_core.context import Context
from mailtable_core.errors import TransientError
from mailtable_core.metrics.exposition import render_metrics
from mailtable_core.metrics.registry import MetricSample
from mailtable_core.metrics.state_metrics import read_metrics
from mailtable_core.state.database import StateStorageError
from mailtable_core.state.leases import LeaseManager

# The sum of these is below Prometheus's default scrape timeout of 10 seconds.
READINESS_TIMEOUT_SECONDS = 2
STATE_METRICS_TIMEOUT_SECONDS = 5
LAG_TIMEOUT_SECONDS = 2

_STATE_UNAVAILABLE_MESSAGE = "The state database is not answering."


class Probes:
    def __init__(self, ctx: Context, services: Sequence[str]) -> None:
        self._ctx = ctx
        self._services = services
        self._version = version("mailtable")
        self.bus: Bus | None = None  # Set once the services have started.
        # On one machine all processes are one holder of ctx.leases, but each has its own address.
        holder = f"{ctx.leases.holder}:{ctx.settings.listen}"
        self.leases = LeaseManager(ctx.state, holder, ctx.settings.lease_seconds)

    def check_liveness(self) -> list[str]:
        """Return an error per stalled loop. An outage is no error: a restart would not end it."""
        timeout_seconds = self._ctx.settings.stall_seconds
        stalled_loops = sorted(
            {_get_loop_kind(name) for name in heartbeat.list_stalled_loops(timeout_seconds)}
        )
        return [
            f"The {loop} loop has not advanced for {timeout_seconds:g} seconds."
            for loop in stalled_loops
        ]

    async def check_readiness(self) -> list[str]:
        """Return the reasons why this process is not ready. Only the log has their details."""
        if self.bus is None:
            return ["Starting, or waiting for state or the store of originals."]
        errors = self.check_liveness()
        try:
            async with asyncio.timeout(READINESS_TIMEOUT_SECONDS):
                await self._ctx.state.check_writable()
        except StateStorageError as error:
            errors.append(str(error))
        except (TransientError, TimeoutError):
            errors.append(_STATE_UNAVAILABLE_MESSAGE)
        # The console works without Kafka: its events wait in the outbox.
        if self.bus.get_connection_error() and not CONSUMERS.keys().isdisjoint(self._services):
            errors.append("Not connected to Kafka.")
        return errors

    async def collect_metrics(self) -> bytes:
        errors = await self.check_readiness()
        samples: list[MetricSample] = [("ready", not errors)]
        samples += [("component_info", 1, name, self._version) for name in self._services]
        failure_counts = Counter[str]()
        for loop_heartbeat in heartbeat.active_heartbeats:
            failure_counts[_get_loop_kind(loop_heartbeat.name)] += (
                loop_heartbeat.error_message is not None
            )
        samples += [("loops_failing", count, loop) for loop, count in failure_counts.items()]
        installation_samples = []
        if self.bus and _STATE_UNAVAILABLE_MESSAGE not in errors:
            installation_samples = await self._read_installation_metrics(self.bus)
        return await asyncio.to_thread(
            render_metrics,
            [*samples, ("exporter", bool(installation_samples)), *installation_samples],
        )

    async def _read_installation_metrics(self, bus: Bus) -> list[MetricSample]:
        """Return samples only in the lease holder, so that a sum over replicas is correct."""
        ctx, samples = self._ctx, []
        with suppress(TransientError, TimeoutError):
            async with asyncio.timeout(STATE_METRICS_TIMEOUT_SECONDS):
                # Acquired during a scrape, so that the holder is always a scrape target.
                if not await self.leases.acquire("metrics"):
                    return []
                samples = await ctx.state.read(
                    read_metrics, await ctx.get_catalog(), ctx.now(), ctx.settings.email_enabled
                )
            async with asyncio.timeout(LAG_TIMEOUT_SECONDS):
                samples += [
                    ("consumer_lag", lag, *group)
                    for group, lag in (await bus.get_consumer_lag()).items()
                ]
        return samples


def _get_loop_kind(loop_name: str) -> str:
    return loop_name.partition(":")[0]
