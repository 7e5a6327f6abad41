"""Signals sent when a transaction commits. Delivery is best effort, so every waiter also polls."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from weakref import WeakSet

from sqlalchemy import Connection, String, bindparam, func, select

NOTIFY_CHANNEL = "mailtable"
# The poll interval while signals are being received, in case one is lost.
FALLBACK_POLL_INTERVAL_SECONDS = 10

_NOTIFY = select(func.pg_notify(NOTIFY_CHANNEL, bindparam("name", type_=String)))


def send_signal(db: Connection, name: str) -> None:
    """Wake the waiters for `name` after this transaction commits."""
    db.info.setdefault("signals", set()).add(name)
    if db.dialect.name == "postgresql":
        db.execute(_NOTIFY, {"name": name})


class SignalWaiter:
    def __init__(self) -> None:
        self._woken = asyncio.Event()

    def wake(self) -> None:
        self._woken.set()

    async def wait(self, timeout_seconds: float) -> None:
        """Wait up to `timeout_seconds`. Return at once if woken since the last call."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout_seconds):
                await self._woken.wait()
        self._woken.clear()


class SignalDispatcher:
    def __init__(self) -> None:
        self._waiters: defaultdict[str, WeakSet[SignalWaiter]] = defaultdict(WeakSet)
        self._is_listening = False  # Whether other processes' signals reach this one.

    def create_waiter(self, *names: str) -> SignalWaiter:
        waiter = SignalWaiter()
        for name in names:
            self._waiters[name].add(waiter)
        return waiter

    def wake_waiters(self, name: str) -> None:
        for waiter in self._waiters[name]:
            waiter.wake()

    def on_notification(self, name: str) -> None:
        """Forward a NOTIFY. Only receiving one proves that LISTEN works: a pooler may drop all."""
        self._is_listening = True
        self.wake_waiters(name)

    def on_listener_disconnected(self) -> None:
        if self._is_listening:
            self._is_listening = False
            for name in self._waiters:
                self.wake_waiters(name)

    def get_poll_interval(self, unsignalled_interval_seconds: float) -> float:
        """Return the poll interval for a signalled condition, given the one without signals."""
        return (
            FALLBACK_POLL_INTERVAL_SECONDS if self._is_listening else unsignalled_interval_seconds
        )
