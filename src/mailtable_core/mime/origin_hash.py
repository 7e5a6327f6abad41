"""Identifies a message by the header values that survive when a server rebuilds its MIME."""

import json
from collections.abc import Mapping
from datetime import UTC
from email.utils import parsedate_to_datetime
from hashlib import sha256


def compute_origin_hash(headers: Mapping[str, str]) -> str | None:
    """Hash the decoded `headers` of a message record. Return None without a Message-ID.

    The result is stored in `messages.origin_hash`, so the formula must not change.
    """
    if not (message_id := "".join(headers.get("message-id", "").split()).strip("<>")):
        return None
    subject = "".join(headers.get("subject", "").split())  # Folding may move white space.
    values = [message_id, subject, _parse_timestamp(headers.get("date", ""))]
    return sha256(json.dumps(values).encode()).hexdigest()


def _parse_timestamp(date_header: str) -> float | None:
    """Exchange writes the same instant in another time zone."""
    try:
        time = parsedate_to_datetime(date_header)
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
