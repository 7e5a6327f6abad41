"""Building events."""

from datetime import UTC, datetime
from uuid import uuid4

from mailtable_contracts import MessageFetched


def build_fetched_event(**changes):
    """Return an event about a message that no state knows, which the router passes over."""
    now = datetime.now(UTC)
    ids = {"id": str(uuid4()), "message_id": str(uuid4()), "fingerprint": "0" * 64}
    rest = {"inbox": "reports", "original": None, "attachments": ()}
    return MessageFetched(**ids | {"time": now, "received_at": now} | rest | changes)
