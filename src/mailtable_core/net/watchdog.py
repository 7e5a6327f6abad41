"""Aborts a database operation that makes no progress, whatever its total duration.

A silent connection and a long statement look the same to the client. So when no bytes move, the
watchdog asks the server about the session, on a second connection.
"""

import asyncio
import socket
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from enum import Enum, auto
from typing import Any, Protocol

from mailtable_core.errors import TransientError
from mailtable_core.heartbeat import record_heartbeat

CHECK_INTERVAL_SECONDS = 10.0
# With the check interval and the probe's timeout, a silent connection fails within 70 seconds.
PROGRESS_TIMEOUT_SECONDS = 30.0
PROBE_TIMEOUT_SECONDS = 10.0
# Applies while the server is reachable but cannot report on the session, as at a connection limit.
UNKNOWN_ACTIVITY_TIMEOUT_SECONDS = 600.0

# tcpi_bytes_acked and tcpi_bytes_received in Linux's `struct tcp_info`.
_TCP_INFO_BYTE_COUNTERS = slice(120, 136)


class SessionActivity(Enum):
    WORKING = auto()
    STALLED = auto()  # The session waits for its client or is gone, or the server is unreachable.
    UNKNOWN = auto()


class SessionMonitor(Protocol):
    async def probe_activity(self) -> SessionActivity:
        """Ask the server about the session, within PROBE_TIMEOUT_SECONDS."""

    async def abort_session(self) -> None:
        """Close the connection, and release the session's locks."""


class ConnectionWatchdog:
    def __init__(self, server_name: str, transport: Any, monitor: SessionMonitor) -> None:
        self._server_name = server_name
        self._socket = transport.get_extra_info("socket")
        self._monitor = monitor

    @asynccontextmanager
    async def require_progress(self) -> AsyncIterator[None]:
        """Raise TransientError if the body stalls. A short operation costs only one timer."""
        tasks: list[asyncio.Task[None]] = []
        timeout = asyncio.timeout(None)
        timer = asyncio.get_running_loop().call_later(
            CHECK_INTERVAL_SECONDS,
            lambda: tasks.append(asyncio.create_task(self._abort_on_stall(timeout))),
        )
        try:
            async with timeout:
                yield
        except Exception:
            # Drivers raise various errors when they are cancelled on an aborted connection.
            if timeout.when() is None:
                raise
            raise TransientError(
                f"The connection to {self._server_name} made no progress and was closed. "
                "Check the network, and any proxy or pooler in front of the server."
            ) from None
        finally:
            timer.cancel()
            for task in tasks:
                task.cancel()

    async def _abort_on_stall(self, timeout: asyncio.Timeout) -> None:
        await self._wait_for_stall()
        await self._monitor.abort_session()
        # Closing is not enough: asyncpg's COPY would wait for buffer space forever.
        timeout.reschedule(0)

    async def _wait_for_stall(self) -> None:
        byte_counters, progress_time = self._read_byte_counters(), time.monotonic()
        while self._socket.fileno() >= 0:
            await asyncio.sleep(CHECK_INTERVAL_SECONDS)
            activity = SessionActivity.WORKING
            if self._read_byte_counters() == byte_counters:
                activity = await self._monitor.probe_activity()
            previous_counters, byte_counters = byte_counters, self._read_byte_counters()
            if activity is SessionActivity.WORKING or byte_counters != previous_counters:
                progress_time = time.monotonic()
                record_heartbeat()
            elif time.monotonic() - progress_time >= (
                PROGRESS_TIMEOUT_SECONDS
                if activity is SessionActivity.STALLED
                else UNKNOWN_ACTIVITY_TIMEOUT_SECONDS
            ):
                return

    def _read_byte_counters(self) -> bytes:
        """Return a value that changes when data moves. It is constant except for TCP on Linux."""
        if sys.platform == "linux":
            with suppress(OSError):
                tcp_info = self._socket.getsockopt(
                    socket.IPPROTO_TCP, socket.TCP_INFO, _TCP_INFO_BYTE_COUNTERS.stop
                )
                return bytes(tcp_info[_TCP_INFO_BYTE_COUNTERS])
        return b""
