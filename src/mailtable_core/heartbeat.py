"""Heartbeats of this process's loops, for the liveness and readiness probes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass(eq=False)
class Heartbeat:
    name: str
    expected_at: float = field(default_factory=time.monotonic)  # When progress is due.
    error_message: str | None = None  # Why the last iteration failed.

    def defer_deadline(self, delay_seconds: float) -> None:
        self.expected_at = time.monotonic() + delay_seconds


active_heartbeats: set[Heartbeat] = set()
_current_heartbeat: ContextVar[Heartbeat | None] = ContextVar("heartbeat", default=None)


@contextmanager
def monitor_loop(name: str) -> Iterator[Heartbeat]:
    heartbeat = Heartbeat(name)
    active_heartbeats.add(heartbeat)
    outer_heartbeat = _current_heartbeat.get()
    _current_heartbeat.set(heartbeat)
    try:
        yield heartbeat
    finally:
        _current_heartbeat.set(outer_heartbeat)
        active_heartbeats.discard(heartbeat)


def record_heartbeat() -> None:
    """Record progress of the current task's loop. Every state transaction calls this."""
    if heartbeat := _current_heartbeat.get():
        heartbeat.expected_at = max(heartbeat.expected_at, time.monotonic())


def list_stalled_loops(timeout_seconds: float) -> list[str]:
    return sorted(
        heartbeat.name
        for heartbeat in active_heartbeats
        if time.monotonic() - heartbeat.expected_at > timeout_seconds
    )
