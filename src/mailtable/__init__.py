"""Loads email attachments into database tables. The names in `__all__` are the Python API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mailtable.client.facade import Client
    from mailtable.files import read_file
    from mailtable_core.errors import (
        ConflictError,
        MailtableError,
        NotFoundError,
        PermanentError,
        TransientError,
    )
    from mailtable_tables.errors import InvalidFileError

__all__ = [
    "Client",
    "ConflictError",
    "InvalidFileError",
    "MailtableError",
    "NotFoundError",
    "PermanentError",
    "TransientError",
    "read_file",
]

# Imported on first use, because every command imports this package.
_MODULES_BY_NAME = {
    "Client": "mailtable.client.facade",
    "ConflictError": "mailtable_core.errors",
    "InvalidFileError": "mailtable_tables.errors",
    "MailtableError": "mailtable_core.errors",
    "NotFoundError": "mailtable_core.errors",
    "PermanentError": "mailtable_core.errors",
    "TransientError": "mailtable_core.errors",
    "read_file": "mailtable.files",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES_BY_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES_BY_NAME[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
