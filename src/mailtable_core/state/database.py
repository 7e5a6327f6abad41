"""State transactions. Each is a synchronous function, so it cannot await other I/O while open."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from secrets import token_hex
from typing import Any, ClassVar, Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection, Executable, Row, delete, insert

from mailtable_core.errors import TransientError
from mailtable_core.heartbeat import record_heartbeat
from mailtable_core.state.signals import SignalDispatcher
from mailtable_core.state.tables.shared import requests

P = ParamSpec("P")
T = TypeVar("T")

# A full disk still accepts small writes, which reuse the free space in existing pages.
TEST_WRITE_BYTES = 1024**2


class StateStorageError(TransientError):
    """The state database answers, but is full or read-only."""


class StateDatabase(ABC):
    # Whether replicas can share it. If not, a file lock allows one process for each service.
    is_shared: ClassVar[bool]

    def __init__(self) -> None:
        self.signals = SignalDispatcher()
        self._has_storage_failure = False

    async def read(
        self,
        transaction: Callable[Concatenate[Connection, P], T],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> T:
        record_heartbeat()
        return await self._run_transaction(
            lambda db: transaction(db, *args, **kwargs), writes=False
        )

    async def write(
        self,
        transaction: Callable[Concatenate[Connection, P], T],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> T:
        def run_and_collect_signals(db: Connection) -> tuple[T, set[str]]:
            db.info["signals"] = signal_names = set[str]()
            return transaction(db, *args, **kwargs), signal_names

        record_heartbeat()
        try:
            result, signal_names = await self._run_transaction(run_and_collect_signals, writes=True)
        except StateStorageError:
            self._has_storage_failure = True
            raise
        for name in signal_names:
            self.signals.wake_waiters(name)
        return result

    async def fetch_rows(
        self, query: Executable, /, **parameters: Any
    ) -> Sequence[Row[*tuple[Any, ...]]]:
        return await self.read(lambda db: db.execute(query, parameters).all())

    async def execute(self, statement: Executable) -> int:
        """Commit one statement, and return the number of rows that it changed."""
        return await self.write(lambda db: db.execute(statement).rowcount)

    async def check_writable(self) -> None:
        """Raise StateStorageError if writes fail, and TransientError if state is unreachable."""
        await self._check_storage()
        if self._has_storage_failure:
            await self._run_test_write()
            self._has_storage_failure = False

    async def _run_test_write(self) -> None:
        # An expired request for no service: nothing handles it, and a leftover one is pruned.
        request = {
            "id": token_hex(),
            "service": "",
            "kind": "test_write",
            "arguments": token_hex(TEST_WRITE_BYTES // 2),
            "expires_at": datetime.now(UTC),
        }
        await self.execute(insert(requests).values(request))
        await self.execute(delete(requests).where(requests.c.kind == request["kind"]))

    async def listen(self) -> None:  # noqa: B027
        """Forward other processes' signals until cancelled, if the database supports it."""

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    async def _check_storage(self) -> None:
        """Raise like `check_writable` for the conditions that are visible without a write."""

    @abstractmethod
    async def _run_transaction(self, transaction: Callable[[Connection], T], *, writes: bool) -> T:
        """Run `transaction`. Raise TransientError if the database is unavailable."""
