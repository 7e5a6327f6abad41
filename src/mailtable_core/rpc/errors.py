"""The error classes that a stored reply can carry."""

from mailtable_core.errors import (
    ConflictError,
    MailtableError,
    NotFoundError,
    PermanentError,
    TransientError,
)

# Replicas of different versions exchange these names, so the keys never change. Subclasses first.
ERRORS_BY_WIRE_NAME: dict[str, type[MailtableError]] = {
    "NotFound": NotFoundError,
    "Conflict": ConflictError,
    "Refused": PermanentError,
    "Unavailable": TransientError,
}
