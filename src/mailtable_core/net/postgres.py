"""Opens Postgres connections, directly or through a pooler, for state and for destinations."""

import asyncio
import socket
import ssl
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

import asyncpg

from mailtable_core.errors import PermanentError, TransientError
from mailtable_core.net.database import (
    IDLE_TRANSACTION_TIMEOUT_SECONDS,
    LOCK_TIMEOUT_SECONDS,
    MALFORMED_URL_MESSAGE,
    describe_connection_error,
)
from mailtable_core.net.postgres_monitor import DRIVER_ERRORS, PostgresSessionMonitor
from mailtable_core.net.postgres_url import PostgresUrl, parse_postgres_url
from mailtable_core.net.tls import build_database_context
from mailtable_core.net.watchdog import ConnectionWatchdog
from mailtable_core.settings import Settings

CLOSE_TIMEOUT_SECONDS = 2
# PgBouncer rejects these as startup parameters.
_SESSION_SETTINGS = {
    "idle_in_transaction_session_timeout": f"{IDLE_TRANSACTION_TIMEOUT_SECONDS}s",
    "lock_timeout": f"{LOCK_TIMEOUT_SECONDS}s",
}
_TRANSACTION_SETUP = "".join(
    f"; SET LOCAL {name} = '{value}'" for name, value in _SESSION_SETTINGS.items()
)
# Postgres truncates application_name to 63 bytes, and a unique suffix must fit.
_MAX_APPLICATION_NAME_CHARS = 40


class MonitoredConnection(asyncpg.Connection):  # type: ignore[misc]
    """An asyncpg connection. Run its statements inside `watchdog.require_progress()`."""

    watchdog: ConnectionWatchdog
    # asyncpg makes `isinstance` true for every subclass, so it cannot tell the two apart.
    is_pooled = False

    async def close(self, *, timeout: float | None = None) -> None:
        # asyncpg waits for the server to disconnect, and aborts the connection on an error.
        with suppress(OSError, *DRIVER_ERRORS):
            await super().close(timeout=timeout or CLOSE_TIMEOUT_SECONDS)


class PoolerConnection(MonitoredConnection):
    """Keeps no session state, because each transaction may run in another server session."""

    is_pooled = True

    async def execute(self, query: str, *arguments: Any, **options: Any) -> Any:
        if query.startswith("BEGIN"):
            begin, _, statements = query.partition(";")
            query = f"{begin}{_TRANSACTION_SETUP};{statements}"
        return await super().execute(query, *arguments, **options)


async def connect_postgres(url: str, settings: Settings) -> MonitoredConnection:
    try:
        parsed_url = parse_postgres_url(url)
        tls_context = build_database_context(
            parsed_url.hosts, parsed_url.tls_options, settings.ca_file
        )
        errors: list[Exception] = []
        # asyncpg has one timeout for all hosts, so a silent first host would hide the others.
        for driver_url in parsed_url.driver_urls:
            try:
                async with asyncio.timeout(parsed_url.connect_timeout_seconds):
                    return await _HostConnector(parsed_url, driver_url, tls_context).connect()
            except (
                OSError,
                asyncpg.PostgresError,
                asyncpg.TargetServerAttributeNotMatched,
            ) as error:
                errors.append(error)
    except (ValueError, asyncpg.InterfaceError):
        raise PermanentError(f"Cannot connect to Postgres: {MALFORMED_URL_MESSAGE}.") from None
    causes = dict.fromkeys(_describe_error(error, parsed_url) for error in errors)
    raise TransientError(f"Cannot connect to Postgres: {'; '.join(causes)}.")


@dataclass(frozen=True)
class _HostConnector:
    url: PostgresUrl
    driver_url: str
    tls_context: ssl.SSLContext | None

    async def connect(self) -> MonitoredConnection:
        name = self.url.application_name[:_MAX_APPLICATION_NAME_CHARS]
        connection = await self._open_connection(name, MonitoredConnection)
        try:
            backend_pid = await _configure_direct_session(connection)
            if backend_pid is None:
                connection.terminate()
                unique_name = f"{name} {uuid4().hex[:12]}"
                connection = await self._open_connection(unique_name, PoolerConnection)
            self._configure_socket(connection._transport.get_extra_info("socket"))
        except BaseException:
            connection.terminate()
            raise
        monitor = PostgresSessionMonitor(
            connection,
            partial(self._open_connection, name, PoolerConnection),
            shared_name_prefix=name,
            backend_pid=backend_pid,
        )
        connection.watchdog = ConnectionWatchdog("Postgres", connection._transport, monitor)
        return connection

    async def _open_connection(
        self, application_name: str, connection_class: type[MonitoredConnection]
    ) -> MonitoredConnection:
        cache_options = {"statement_cache_size": 0} if connection_class is PoolerConnection else {}
        connection: MonitoredConnection = await asyncpg.connect(
            self.driver_url,
            # asyncpg's default tries TLS unverified, and then plain text.
            ssl=self.tls_context or False,
            timeout=None,
            connection_class=connection_class,
            server_settings={"application_name": application_name, "timezone": "UTC"},
            **cache_options,
        )
        return connection

    def _configure_socket(self, connection_socket: socket.socket) -> None:
        if connection_socket.family in (socket.AF_INET, socket.AF_INET6):
            for option in self.url.socket_options:
                connection_socket.setsockopt(*option)


async def _configure_direct_session(connection: MonitoredConnection) -> int | None:
    """Apply _SESSION_SETTINGS and return the session's process id, or None behind a pooler."""
    # A pooler announces a process id of its own in the handshake.
    announced_pid: int = connection.get_server_pid()
    calls = ", ".join(
        f"set_config('{name}', '{value}', false)" for name, value in _SESSION_SETTINGS.items()
    )
    tag = await connection.execute(f"SELECT {calls} WHERE pg_backend_pid() = {announced_pid}")
    return announced_pid if tag == "SELECT 1" else None


def _describe_error(error: Exception, url: PostgresUrl) -> str:
    cause = describe_connection_error(error)
    if cause.startswith("unsupported startup parameter"):
        return (
            f"the pooler (PgBouncer) reports {cause}. Remove the parameter from the URL, and "
            "set it with ALTER ROLE … SET instead"
        )
    if isinstance(error, asyncpg.UndefinedObjectError):
        return f"{cause}. Remove the parameter from the URL"
    if isinstance(error, asyncpg.TargetServerAttributeNotMatched):
        return "a host does not match target_session_attrs, which is read-write for several hosts"
    if isinstance(error, ssl.SSLCertVerificationError) and url.requires_channel_binding:
        return f"{cause}. With channel_binding=require, the certificate is always verified"
    return cause
