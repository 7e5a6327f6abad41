from datetime import timedelta

import pytest

from mailtable_core.backoff import BackoffPolicy


@pytest.mark.parametrize(
    ("failure_count", "expected_seconds"), [(0, 2), (1, 2), (2, 4), (5, 32), (6, 60), (10**6, 60)]
)
def test_delay_doubles_up_to_maximum(failure_count, expected_seconds):
    policy = BackoffPolicy(initial_delay_seconds=2, max_delay_seconds=60)
    assert policy.compute_delay_seconds(failure_count) == expected_seconds


@pytest.mark.parametrize(("elapsed_seconds", "expected_seconds"), [(0, 2), (7, 7), (500, 60)])
def test_delay_from_elapsed_time_stays_within_bounds(elapsed_seconds, expected_seconds):
    policy = BackoffPolicy(initial_delay_seconds=2, max_delay_seconds=60)

    delay = policy.compute_delay_from_elapsed(timedelta(seconds=elapsed_seconds))

    assert delay == timedelta(seconds=expected_seconds)
