import pytest

from mailtable_core.definitions.base import format_duration, parse_duration


@pytest.mark.parametrize("text", ["0s", "90s", "1.5h", "2d 0.5s", "12d 0.5s", "0.00001s"])
def test_duration_round_trips(text):
    assert parse_duration(format_duration(parse_duration(text))) == parse_duration(text)
