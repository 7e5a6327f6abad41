"""Increments metric counters in the transaction that does the counted work."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from datetime import timedelta

from sqlalchemy import Connection

from mailtable_core.state.counters import increment_counter, increment_counters
from mailtable_core.statuses import DeliveryStatus

LOAD_SECONDS_BUCKETS = (0.5, 1, 2, 5, 15, 60, 300, 900, 3600, 21600, 86400)


def count_poll(db: Connection, inbox: str, *, succeeded: bool) -> None:
    increment_counter(db, f"polls/{inbox}/{'success' if succeeded else 'failure'}")


def count_messages(db: Connection, inbox: str, message_count: int) -> None:
    increment_counter(db, f"messages/{inbox}", message_count)


def count_deliveries(db: Connection, finished: Iterable[tuple[str, str, int, timedelta]]) -> None:
    """Count deliveries given as feed, status, rows and the time since the mail arrived."""
    increments: Counter[str] = Counter()
    for feed, status, row_count, age in finished:
        increments[f"deliveries/{feed}/{status}"] += 1
        if status == DeliveryStatus.LOADED:
            seconds = max(0.0, age.total_seconds())
            increments[f"rows/{feed}"] += row_count
            increments[f"load_bucket/{bisect_left(LOAD_SECONDS_BUCKETS, seconds)}"] += 1
            increments["load_milliseconds"] += round(seconds * 1000)
    increment_counters(db, increments)
