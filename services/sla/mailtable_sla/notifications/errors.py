"""The send failures that change whether or when a notification is retried."""

from datetime import timedelta

from mailtable_core.errors import NotFoundError, PermanentError, TransientError


class PartialSendError(PermanentError):
    """Some recipients received the message, so a retry would send them a duplicate."""


class TargetGoneError(NotFoundError):
    """The target no longer exists or applies. The notification is abandoned."""


class TargetThrottledError(TransientError):
    """The target asked to receive no request for `delay`."""

    def __init__(self, message: str, delay: timedelta) -> None:
        super().__init__(message)
        self.delay = delay
