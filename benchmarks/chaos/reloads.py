"""Requests reloads of the feeds in turn, and checks how they ended."""

import asyncio
from contextlib import suppress
from itertools import cycle

from benchmarks.chaos.table_monitor import DATABASE_ERRORS
from mailtable_core.errors import TransientError
from mailtable_core.operations.repair.reloads import start_reload

REQUEST_TIMEOUT_SECONDS = 20
UNFINISHED_RELOADS_SQL = """
    SELECT table_name, status, error FROM mailtable_reloads
    WHERE status IN ('queued', 'running', 'committing')
"""


class ReloadRequester:
    def __init__(self, cluster, feeds):
        self._cluster = cluster
        self._feed_names = cycle(feed.name for feed in feeds)

    def request_next_reload(self):
        """Queue a reload, unless a fault prevents the request."""
        with suppress(TransientError, *DATABASE_ERRORS):
            asyncio.run(self._start_reload(next(self._feed_names)))

    async def _start_reload(self, feed_name):
        async with (
            asyncio.timeout(REQUEST_TIMEOUT_SECONDS),
            self._cluster.deployment.open_context() as ctx,
        ):
            await start_reload(ctx, feed=feed_name)


def audit_reloads(cluster):
    """Return figures and problems. A reload that a fault ended with `failed` is no problem."""
    jobs = cluster.state.query("SELECT table_name, status, error FROM mailtable_reloads")
    statuses = [status for _, status, _ in jobs]
    figures = {f"reloads {status}": statuses.count(status) for status in ("succeeded", "failed")}
    return figures, {
        "reloads refused or unfinished": [j for j in jobs if j[1] not in ("succeeded", "failed")],
        "runs without a successful reload": [] if "succeeded" in statuses else [statuses],
    }
