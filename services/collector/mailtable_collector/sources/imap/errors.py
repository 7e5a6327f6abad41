"""Errors that are specific to IMAP, and the classification of server responses."""

import re
from datetime import timedelta

from mailtable_collector.sources.errors import (
    CommandAbortedError,
    MailboxNotConnectedError,
    ServerThrottledError,
)
from mailtable_core.errors import TransientError


class ImapProtocolError(TransientError):
    """The server violated the protocol, so the whole response is discarded."""


class OversizedLiteralError(CommandAbortedError):
    """The server announced a literal that is larger than the requested range."""


class ServerUnavailableError(TransientError):
    """The server reports an outage. Exchange also answers so for a single corrupt message."""


class UnfetchableMessageError(Exception):
    """FETCH failed for one message. The connection is still usable."""


def classify_server_error(server_message: str) -> TransientError | None:
    """Return an error if `server_message` concerns the server or account, not one message."""
    if backoff := re.search(r"Suggested Backoff Time: (\d{1,12})", server_message, re.IGNORECASE):
        return ServerThrottledError(server_message, timedelta(milliseconds=int(backoff[1])))
    if re.search(r"\[(THROTTLED|OVERQUOTA|LIMIT)\]|bandwidth limits|is throttled", server_message):
        return ServerThrottledError(server_message, timedelta())
    if re.search(r"\[UNAVAILABLE\]|\bServer Unavailable", server_message, re.IGNORECASE):
        return ServerUnavailableError(f"The mail server is unavailable: {server_message}")
    if "authenticated but not connected" in server_message:
        return MailboxNotConnectedError(
            'The mail server responded "User is authenticated but not connected". If the error '
            "persists, enable IMAP for the mailbox, and check that this account may open it."
        )
    return None
