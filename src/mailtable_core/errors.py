"""Errors classified by how callers handle them. Their messages are safe to display and log."""


class MailtableError(Exception):
    pass


class TransientError(MailtableError):
    """A dependency is unavailable. The caller retries with backoff."""


class PermanentError(MailtableError):
    """The request or configuration is invalid, so a retry cannot succeed."""


class NotFoundError(PermanentError):
    pass


class ConflictError(PermanentError):
    pass
