"""State in Postgres."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from uuid import uuid4

import asyncpg
from sqlalchemy import Connection, event, func, select
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from mailtable_core.errors import MailtableError, TransientError
from mailtable_core.net.postgres import MonitoredConnection, connect_postgres
from mailtable_core.net.postgres_monitor import DRIVER_ERRORS
from mailtable_core.settings import Settings
from mailtable_core.state.database import StateDatabase, StateStorageError, T
from mailtable_core.state.signals import NOTIFY_CHANNEL, SignalWaiter, send_signal

KEEP_ALIVE_INTERVAL_SECONDS = 5
# How long to poll before testing again whether a pooler forwards notifications.
POOLER_RETEST_INTERVAL_SECONDS = 3600
# Covers waiting for the pool, connecting, and SQLAlchemy's queries on the first connection.
CHECKOUT_TIMEOUT_SECONDS = 60
# SQLSTATE classes: connection, read-only or rolled-back transaction, resources, operator, system.
_TRANSIENT_SQLSTATE_CLASSES = ("08", "25", "40", "53", "55", "57", "58")
_READ_ONLY_SQLSTATE = "25006"
_STORAGE_MESSAGES_BY_SQLSTATE = {
    _READ_ONLY_SQLSTATE: "The state database is read-only.",
    "53100": "The state database's disk is full.",
    "58030": "The state database cannot write to its disk.",
}
_IS_READ_ONLY = select(func.current_setting("transaction_read_only") == "on")


class PostgresState(StateDatabase):
    is_shared = True

    def __init__(self, url: str, settings: Settings) -> None:
        super().__init__()
        self._url = url
        self._settings = settings
        self._engine = create_async_engine(
            "postgresql+asyncpg://", async_creator=self._connect, hide_parameters=True
        )
        event.listen(self._engine.sync_engine, "handle_error", _discard_read_only_connections)

    async def listen(self) -> None:
        while True:
            retry_delay_seconds = 1
            with suppress(MailtableError, OSError, *DRIVER_ERRORS):
                connection = await self._connect()
                try:
                    if await self._can_receive_notifications(connection):
                        await self._forward_notifications(connection)
                    else:
                        retry_delay_seconds = POOLER_RETEST_INTERVAL_SECONDS
                finally:
                    self.signals.on_listener_disconnected()
                    connection.terminate()
            await asyncio.sleep(retry_delay_seconds)

    async def _can_receive_notifications(self, connection: MonitoredConnection) -> bool:
        """Return False behind a pooler in transaction mode, where an idle client receives none."""
        if not connection.is_pooled:
            return True
        # A channel of its own, because the LISTEN stays on a session that other clients reuse.
        channel, received = f"{NOTIFY_CHANNEL}_{uuid4().hex}", asyncio.Event()
        async with connection.watchdog.require_progress():
            await connection.add_listener(channel, lambda *_: received.set())
        await self.execute(select(func.pg_notify(channel, "")))
        with suppress(TimeoutError):
            await asyncio.wait_for(received.wait(), KEEP_ALIVE_INTERVAL_SECONDS)
        return received.is_set()

    async def _forward_notifications(self, connection: MonitoredConnection) -> None:
        """Return when the server has become read-only: notifications now go to its successor."""
        close_waiter = SignalWaiter()
        connection.add_termination_listener(lambda _: close_waiter.wake())
        async with connection.watchdog.require_progress():
            await connection.add_listener(
                NOTIFY_CHANNEL, lambda *arguments: self.signals.on_notification(arguments[-1])
            )
        await self.write(send_signal, "listening")  # Tests whether notifications arrive.
        read_only_setting = "off"
        while read_only_setting == "off":
            await close_waiter.wait(KEEP_ALIVE_INTERVAL_SECONDS)
            # An unreachable server does not close the connection, so probe it.
            read_only_setting = await connection.fetchval(
                "SHOW transaction_read_only", timeout=KEEP_ALIVE_INTERVAL_SECONDS
            )

    async def close(self) -> None:
        await self._engine.dispose()

    async def _check_storage(self) -> None:
        def reject_read_only_session(db: Connection) -> None:
            if db.scalar(_IS_READ_ONLY):
                db.invalidate()
                raise StateStorageError(_STORAGE_MESSAGES_BY_SQLSTATE[_READ_ONLY_SQLSTATE])

        await self.read(reject_read_only_session)

    async def _connect(self) -> MonitoredConnection:
        return await connect_postgres(self._url, self._settings)

    async def _run_transaction(self, transaction: Callable[[Connection], T], *, writes: bool) -> T:
        try:
            async with asyncio.timeout(CHECKOUT_TIMEOUT_SECONDS):
                db = await self._engine.connect()
            try:
                connection = _get_driver_connection(db)
                # Under READ COMMITTED, BEGIN and COMMIT add nothing to a read but two round trips.
                # A pooler needs them to prepare and execute a statement in the same session.
                is_atomic = writes or connection.is_pooled
                async with connection.watchdog.require_progress():
                    return await db.run_sync(_run_and_commit, transaction, is_atomic=is_atomic)
            finally:
                await asyncio.shield(db.close())
        except (OSError, PoolTimeout, DBAPIError, asyncpg.InternalClientError) as error:
            if isinstance(error, DBAPIError):
                sqlstate = getattr(error.orig, "sqlstate", None) or "08"
                is_transient = sqlstate.startswith(_TRANSIENT_SQLSTATE_CLASSES)
                if not (is_transient or error.connection_invalidated):
                    raise
                if message := _STORAGE_MESSAGES_BY_SQLSTATE.get(sqlstate):
                    raise StateStorageError(message) from None
            raise TransientError("The state database is not answering.") from None


def _run_and_commit(
    db: Connection, transaction: Callable[[Connection], T], *, is_atomic: bool
) -> T:
    if not is_atomic:
        db.execution_options(isolation_level="AUTOCOMMIT")  # The pool resets this.
    with db.begin():
        return transaction(db)


def _get_driver_connection(db: AsyncConnection) -> MonitoredConnection:
    assert db.sync_connection
    connection = db.sync_connection.connection.driver_connection
    assert isinstance(connection, MonitoredConnection)
    return connection


def _discard_read_only_connections(context: ExceptionContext) -> None:
    """Replace the whole pool: after a failover, all its connections are to the demoted server."""
    if getattr(context.original_exception, "sqlstate", None) == _READ_ONLY_SQLSTATE:
        context.is_disconnect = True
