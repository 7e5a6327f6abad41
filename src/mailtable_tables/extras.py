"""Optional dependencies."""

from importlib.util import find_spec

from mailtable_tables.errors import InvalidFileError


def require_extra(extra_name: str, module_name: str, subject: str) -> None:
    """Raise InvalidFileError unless `module_name`, which the extra installs, can be imported."""
    if find_spec(module_name) is None:
        message = (
            f"Reading {subject} needs the extra {extra_name}. "
            f"Run: pip install 'mailtable[{extra_name}]'"
        )
        raise InvalidFileError("missing_extra", message)
