"""Errors of mail sources. The type of an error determines how the poller responds."""

from datetime import timedelta

from mailtable_core.errors import PermanentError, TransientError

MAX_THROTTLE_DELAY = timedelta(days=1)


class CommandAbortedError(TransientError):
    """A request did not complete. If `uid` is set, that message may be the cause."""

    uid: int | None = None


class ConnectionLostError(CommandAbortedError):
    """The connection was closed. The poller reconnects immediately."""


class MailboxNotConnectedError(ConnectionLostError):
    """The server lost the session's mailbox (Microsoft 365). No message is the cause."""


class ServerUnreachableError(TransientError):
    """No connection could be established."""


class ServerThrottledError(TransientError):
    """The server rate-limits the account. No poll starts before `retry_delay` has elapsed."""

    def __init__(self, server_message: str, retry_delay: timedelta) -> None:
        super().__init__(f"The mail server asks for a pause: {server_message}")
        self.retry_delay = min(retry_delay, MAX_THROTTLE_DELAY)


class MailAuthenticationError(PermanentError):
    """The server rejected the credentials."""


class RescanRequiredError(PermanentError):
    """The checkpoint is invalid for the mailbox. The inbox is paused until a user rescans it."""

    def __init__(self, inbox_name: str, cause: str) -> None:
        super().__init__(
            f"Paused, because {cause}. To resume, run `mailtable rescan {inbox_name}`."
        )
