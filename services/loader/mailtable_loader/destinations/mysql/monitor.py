"""Observes a MySQL session from a second connection."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

import aiomysql

from mailtable_core.errors import MailtableError
from mailtable_core.net import watchdog
from mailtable_core.net.watchdog import SessionActivity
from mailtable_loader.destinations.mysql.connect import MysqlRefusalError

# A user sees its own sessions without the PROCESS privilege. The states wait for the client.
_WORKING_SESSION = """
    SELECT 1 FROM information_schema.processlist
    WHERE id = %s AND id <> CONNECTION_ID() AND command <> 'Sleep' AND COALESCE(state, '') NOT IN
      ('Reading from net', 'Receiving from client', 'Sending to client', 'Writing to net')
"""


class MysqlSessionMonitor:
    def __init__(
        self, connection: Any, open_probe_connection: Callable[[], Awaitable[Any]]
    ) -> None:
        self.session_id: int | None = None
        self._transport = connection._writer.transport
        self._open_probe_connection = open_probe_connection

    async def probe_activity(self) -> SessionActivity:
        probe = None
        try:
            async with asyncio.timeout(watchdog.PROBE_TIMEOUT_SECONDS):
                probe = await self._open_probe_connection()
                cursor = await probe.cursor()
                is_working = await cursor.execute(_WORKING_SESSION, (self.session_id,))
                return SessionActivity.WORKING if is_working else SessionActivity.STALLED
        except (OSError, MailtableError, aiomysql.Error) as error:
            is_reachable = probe is not None or isinstance(error, MysqlRefusalError)
            return SessionActivity.UNKNOWN if is_reachable else SessionActivity.STALLED
        finally:
            if probe is not None:
                probe.close()

    async def abort_session(self) -> None:
        # The server's wait_timeout and net_read_timeout release the session's locks.
        self._transport.abort()
