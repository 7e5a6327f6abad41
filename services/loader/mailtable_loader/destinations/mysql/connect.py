"""Opens MySQL and MariaDB connections, with TLS enforced."""

import asyncio
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from mailtable_core.errors import PermanentError, TransientError
from mailtable_core.net.database import (
    CONNECT_TIMEOUT_SECONDS,
    MALFORMED_URL_MESSAGE,
    NO_TLS_MESSAGE,
    TLS_URL_OPTIONS,
    describe_connection_error,
)
from mailtable_core.net.tls import build_database_context
from mailtable_core.settings import Settings

_CLIENT_ERROR_CODES = range(2000, 3000)


class MysqlRefusalError(TransientError):
    """The server is reachable, and answered the connection attempt with an error."""


async def connect_mysql(url: str, settings: Settings) -> Any:
    """Return an aiomysql connection, in autocommit mode."""
    import aiomysql
    from pymysql.constants import CLIENT

    class QuietCursor(aiomysql.Cursor):  # type: ignore[misc]
        async def _show_warnings(self, conn: Any) -> None:
            """aiomysql would print the server's warnings, which quote cells."""

    class Connection(aiomysql.Connection):  # type: ignore[misc]
        async def _request_authentication(self) -> None:
            # Without this check, aiomysql falls back to plain text and sends the password.
            if self._ssl_context and not self.server_capabilities & CLIENT.SSL:
                raise TransientError(f"Cannot connect to MySQL: {NO_TLS_MESSAGE}.")
            await super()._request_authentication()

    try:
        parts = urlsplit(url)
        if not parts.hostname:
            raise ValueError
        connection = Connection(
            host=parts.hostname,
            port=parts.port or 3306,
            user=unquote(parts.username or ""),
            password=unquote(parts.password or ""),
            db=unquote(parts.path.lstrip("/")) or None,
            charset="utf8mb4",
            autocommit=True,
            cursorclass=QuietCursor,
            ssl=build_database_context(
                [parts.hostname], _parse_tls_options(parts.query), settings.ca_file
            ),
        )
    except ValueError:
        raise PermanentError(f"Cannot connect to MySQL: {MALFORMED_URL_MESSAGE}.") from None
    try:
        # aiomysql's connect_timeout does not cover the handshake.
        async with asyncio.timeout(CONNECT_TIMEOUT_SECONDS):
            await connection._connect()
    except (OSError, aiomysql.Error) as error:
        connection.close()
        cause = describe_connection_error(
            error.__cause__ if isinstance(error.__cause__, OSError) else error
        )
        is_refusal = isinstance(error, aiomysql.Error) and error.args[0] not in _CLIENT_ERROR_CODES
        error_class = MysqlRefusalError if is_refusal else TransientError
        raise error_class(f"Cannot connect to MySQL: {cause}.") from None
    return connection


def _parse_tls_options(query: str) -> dict[str, str]:
    """Map the URL's options to libpq's names. Reject unknown ones, which may request TLS."""
    options = {}
    for name, value in parse_qsl(query):
        name = name.lower().replace("-", "").replace("_", "").replace("sslca", "sslrootcert")
        if name in TLS_URL_OPTIONS:
            options[name] = value
        elif name != "charset":
            raise PermanentError(
                f"A MySQL URL takes only the options {', '.join(TLS_URL_OPTIONS)}."
            )
    return options
