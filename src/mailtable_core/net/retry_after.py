"""Parses the Retry-After header, which has a number of seconds or a date (RFC 9110, 10.2.3)."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime


def parse_retry_after(headers: Mapping[str, str], now: datetime) -> float:
    """Return the seconds to wait: 0 if the header is missing, invalid or in the past."""
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]{1,9}", value):
        return float(value)
    with suppress(ValueError, TypeError, OverflowError):
        return max(0, (parsedate_to_datetime(value) - now).total_seconds())
    return 0
