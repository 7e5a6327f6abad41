"""Exponential backoff."""

from datetime import timedelta
from typing import NamedTuple

# Keeps the power finite after any number of failures.
_MAX_EXPONENT = 30


class BackoffPolicy(NamedTuple):
    """A delay that doubles with each consecutive failure, up to `max_delay_seconds`."""

    initial_delay_seconds: float
    max_delay_seconds: float

    def compute_delay_seconds(self, failure_count: int) -> float:
        exponent = min(max(failure_count - 1, 0), _MAX_EXPONENT)
        return min(self.max_delay_seconds, self.initial_delay_seconds * 2.0**exponent)

    def compute_delay(self, failure_count: int) -> timedelta:
        return timedelta(seconds=self.compute_delay_seconds(failure_count))

    def compute_delay_from_elapsed(self, time_since_first_failure: timedelta) -> timedelta:
        """Return the delay for a caller that stores no failure count.

        Waiting for as long as `time_since_first_failure` doubles it with each attempt.
        """
        delay_seconds = max(self.initial_delay_seconds, time_since_first_failure.total_seconds())
        return timedelta(seconds=min(self.max_delay_seconds, delay_seconds))
