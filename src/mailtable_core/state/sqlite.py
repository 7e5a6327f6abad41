"""State in a SQLite file."""

import asyncio
import shutil
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, select
from sqlalchemy.exc import OperationalError

from mailtable_core.errors import TransientError
from mailtable_core.state.database import StateDatabase, StateStorageError, T

# The write-ahead log alone grows to 4 MiB between checkpoints.
MIN_FREE_DISK_BYTES = 8 * 1024**2
_STORAGE_ERROR_CODES = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY)


class SqliteState(StateDatabase):
    is_shared = False

    def __init__(self, path: Path) -> None:
        super().__init__()
        path.touch(mode=0o600)
        self._path = path
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"isolation_level": None, "timeout": 30},
            hide_parameters=True,
        )
        event.listen(self._engine, "connect", _configure_connection)
        # SQLite has one writer, and its busy handler sleeps: queue here instead.
        self._writer = ThreadPoolExecutor(1)
        self._readers = ThreadPoolExecutor(4)

    async def close(self) -> None:
        self._writer.shutdown()
        self._readers.shutdown()
        self._engine.dispose()

    async def _check_storage(self) -> None:
        await self.fetch_rows(select(1))
        # Some network file systems report a size of 0.
        usage = await asyncio.to_thread(shutil.disk_usage, self._path.parent)
        if usage.total and usage.free < MIN_FREE_DISK_BYTES:
            raise StateStorageError("The state database's disk is full.")

    async def _run_transaction(self, transaction: Callable[[Connection], T], *, writes: bool) -> T:
        def run_in_thread() -> T:
            with self._engine.begin() as db:
                db.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
                return transaction(db)

        executor = self._writer if writes else self._readers
        try:
            return await asyncio.get_running_loop().run_in_executor(executor, run_in_thread)
        except OperationalError as error:
            # The low byte of an extended result code is its primary code.
            is_storage_error = (
                getattr(error.orig, "sqlite_errorcode", 0) & 0xFF in _STORAGE_ERROR_CODES
            )
            error_class = StateStorageError if is_storage_error else TransientError
            raise error_class(f"The state database failed: {error.orig}.") from None


def _configure_connection(connection: Any, _: object) -> None:
    connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
