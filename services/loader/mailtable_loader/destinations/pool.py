"""A pool of destination connections, which stay open between batches."""

import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from mailtable_core.context import Context
from mailtable_core.definitions.destination import Destination, parse_database_engine
from mailtable_core.errors import PermanentError, TransientError
from mailtable_core.net.database import IDLE_TRANSACTION_TIMEOUT_SECONDS
from mailtable_loader.destinations.base import DestinationConnection
from mailtable_tables.errors import InvalidFileError

# MySQL closes a session that is idle for IDLE_TRANSACTION_TIMEOUT_SECONDS.
IDLE_TIMEOUT_SECONDS = IDLE_TRANSACTION_TIMEOUT_SECONDS / 2


def get_connection_class(url: str) -> type[DestinationConnection]:
    try:
        engine = parse_database_engine(url)
    except ValueError as error:
        raise PermanentError(f"The destination's `url` is invalid: {error}.") from None
    if engine == "postgresql":
        from mailtable_loader.destinations.postgres.connection import PostgresConnection

        return PostgresConnection
    if engine == "mysql":
        from mailtable_loader.destinations.mysql.connection import MysqlConnection

        return MysqlConnection
    from mailtable_loader.destinations.sqlite.connection import SqliteConnection

    return SqliteConnection


class _IdleConnection(NamedTuple):
    db: DestinationConnection
    idle_since: float


class _ConnectFailure(NamedTuple):
    message: str
    expires_at: float


class ConnectionPool:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        # Both by URL. Idle connections are ordered oldest first.
        self._idle_connections: defaultdict[str, list[_IdleConnection]] = defaultdict(list)
        self._connect_failures: dict[str, _ConnectFailure] = {}

    @asynccontextmanager
    async def acquire(self, destination: Destination) -> AsyncIterator[DestinationConnection]:
        url = self._ctx.cipher.resolve_secret(destination.url)
        await self.close(IDLE_TIMEOUT_SECONDS)
        idle_connections = self._idle_connections[url]
        db = idle_connections.pop().db if idle_connections else await self._connect(url)
        try:
            yield db
        except (InvalidFileError, PermanentError):
            self._release(url, db)
            raise
        except BaseException:
            # After a server restart, the other connections to `url` are broken too.
            idle_connections = self._idle_connections.pop(url, [])
            await db.close()
            for idle_connection in idle_connections:
                await idle_connection.db.close()
            raise
        self._release(url, db)

    async def close(self, min_idle_seconds: float = 0) -> None:
        """Close the connections that have been idle for at least `min_idle_seconds`."""
        for connections in list(self._idle_connections.values()):
            while connections and connections[0].idle_since <= time.monotonic() - min_idle_seconds:
                await connections.pop(0).db.close()

    def _release(self, url: str, db: DestinationConnection) -> None:
        self._idle_connections[url].append(_IdleConnection(db, time.monotonic()))

    async def _connect(self, url: str) -> DestinationConnection:
        started_at = time.monotonic()
        failure = self._connect_failures.get(url)
        if failure and failure.expires_at > started_at:
            raise TransientError(failure.message)
        try:
            return await get_connection_class(url).connect(url, self._ctx.settings)
        except TransientError as error:
            # Cache the failure for as long as the attempt took, so that the destination's other
            # tables do not each wait for the same timeout.
            now = time.monotonic()
            self._connect_failures[url] = _ConnectFailure(str(error), now + (now - started_at))
            raise
