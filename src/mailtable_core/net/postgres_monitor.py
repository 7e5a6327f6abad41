"""Observes and terminates a Postgres session from a second connection."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import asyncpg

from mailtable_core.errors import MailtableError
from mailtable_core.net import watchdog
from mailtable_core.net.watchdog import SessionActivity

DRIVER_ERRORS = (asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError)

# Behind a pooler the process id is unknown ($2 is NULL), and the application name is unique.
_IS_OWN_SESSION = "application_name = $1 AND pid = coalesce($2, pid) AND pid <> pg_backend_pid()"
# `state` is NULL without the privilege to see it, and 'disabled' without track_activities.
_OWN_ACTIVITY = f"""
    SELECT pid, coalesce(state, 'disabled') = 'disabled' AS is_hidden,
           state = 'active' AND wait_event_type IS DISTINCT FROM 'Client' AS is_working
    FROM pg_stat_activity WHERE {_IS_OWN_SESSION}
"""
# No server timeout applies to a session that waits for its client in the middle of a statement.
_BLOCKERS_WAITING_FOR_CLIENT = """
    SELECT pid, query_start, bytes_processed
    FROM pg_stat_activity LEFT JOIN pg_stat_progress_copy USING (pid)
    WHERE pid = ANY(pg_blocking_pids($1)) AND state = 'active' AND wait_event_type = 'Client'
      AND usename = session_user AND starts_with(application_name, $2)
"""
_COPY_PROGRESS = "SELECT bytes_processed FROM pg_stat_progress_copy WHERE pid = $1"
_MIN_COPY_PROGRESS_VERSION = 14
# An idle session behind a pooler may be assigned to another client at any moment.
_TERMINATE_OWN_SESSION = f"""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE {_IS_OWN_SESSION} AND (pid = $2 OR state <> 'idle')
"""


class PostgresSessionMonitor:
    def __init__(
        self,
        connection: Any,
        open_probe_connection: Callable[[], Awaitable[Any]],
        *,
        shared_name_prefix: str,
        backend_pid: int | None,
    ) -> None:
        self._connection = connection
        self._open_probe_connection = open_probe_connection
        self._shared_name_prefix = shared_name_prefix
        self._session_key = (connection.get_settings().application_name, backend_pid)
        self._copied_byte_count: int | None = None
        # When each row of _BLOCKERS_WAITING_FOR_CLIENT was first seen with these values.
        self._blocker_times: dict[tuple[Any, ...], float] = {}

    async def probe_activity(self) -> SessionActivity:
        probe = None
        try:
            async with asyncio.timeout(watchdog.PROBE_TIMEOUT_SECONDS):
                probe = await self._open_probe_connection()
                return await self._read_activity(probe)
        except (OSError, MailtableError, *DRIVER_ERRORS) as error:
            # A pooler with no free server connection accepts the probe, and queues its query.
            is_reachable = probe is not None or isinstance(error, asyncpg.PostgresError)
            return SessionActivity.UNKNOWN if is_reachable else SessionActivity.STALLED
        finally:
            if probe is not None:
                probe.terminate()

    async def abort_session(self) -> None:
        # If this fails, the next session that the locks block terminates their holder.
        with suppress(OSError, MailtableError, *DRIVER_ERRORS):
            async with asyncio.timeout(watchdog.PROBE_TIMEOUT_SECONDS):
                probe = await self._open_probe_connection()
                try:
                    await probe.execute(_TERMINATE_OWN_SESSION, *self._session_key)
                finally:
                    probe.terminate()
        self._connection.terminate()

    async def _read_activity(self, probe: Any) -> SessionActivity:
        sessions = await probe.fetch(_OWN_ACTIVITY, *self._session_key)
        if any(session["is_hidden"] for session in sessions):
            return SessionActivity.UNKNOWN
        is_working = any(session["is_working"] for session in sessions)
        if probe.get_server_version().major >= _MIN_COPY_PROGRESS_VERSION:
            for session in sessions:
                if session["is_working"]:
                    await self._terminate_stalled_blockers(probe, session["pid"])
                elif byte_count := await probe.fetchval(_COPY_PROGRESS, session["pid"]):
                    is_working |= byte_count != self._copied_byte_count
                    self._copied_byte_count = byte_count
        return SessionActivity.WORKING if is_working else SessionActivity.STALLED

    async def _terminate_stalled_blockers(self, probe: Any, pid: int) -> None:
        """End the sessions of frozen or unreachable replicas whose locks `pid` waits for."""
        rows = await probe.fetch(_BLOCKERS_WAITING_FOR_CLIENT, pid, self._shared_name_prefix)
        now = time.monotonic()
        self._blocker_times = {row: self._blocker_times.get(row, now) for row in map(tuple, rows)}
        for (blocker_pid, *_), first_seen_time in self._blocker_times.items():
            if now - first_seen_time >= watchdog.PROGRESS_TIMEOUT_SECONDS:
                await probe.execute("SELECT pg_terminate_backend($1)", blocker_pid)
