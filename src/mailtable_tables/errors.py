"""Errors for files that cannot be read as the feed specifies."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields

MAX_QUOTED_CHARS = 100


@dataclass(frozen=True)
class CandidateFix:
    """Feed keys that might let a file load. `advice` proposes them only after trying them."""

    keys: Mapping[str, object]
    # The column that `keys` are set on. None for the feed's read options.
    column: str | None = None


@dataclass
class InvalidFileError(Exception):
    """A retry cannot succeed. `code`, `row` and `column` are safe to log; the rest quote cells."""

    code: str
    message: str
    row: int | None = None
    column: str | None = None
    # The cell that caused the error.
    value: str | None = field(default=None, repr=False, compare=False)
    # Most likely first.
    candidates: tuple[CandidateFix, ...] = field(default=(), repr=False, compare=False)
    # Each is a sequence of steps with which the whole file was read.
    verified_fixes: tuple[tuple[CandidateFix, ...], ...] = field(
        default=(), repr=False, compare=False
    )

    def __str__(self) -> str:
        return self.message

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), tuple(getattr(self, each.name) for each in fields(self))


@dataclass
class HeaderError(InvalidFileError):
    """A grid's header is missing or ambiguous. Another sheet may still have the table."""

    # None if the grid has more rows than are searched for the header.
    cell_count: int | None = None


class NotTabularError(InvalidFileError):
    """The file was not intended as data, for example a logo, a signature or a PDF."""


class UnmatchedContainerError(NotTabularError):
    """No file in a container matches the feed's `filename`, so the message is not for the feed."""


def format_count(count: int, noun: str) -> str:
    """Return text such as `1 row` or `1,200 rows`."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def quote_value(value: object) -> str:
    return repr(str(value)[:MAX_QUOTED_CHARS])


def build_rejected_row_error(
    row: int, column: str | None, value: object, reason: str
) -> InvalidFileError:
    """Build the error for a rejected row. If `column` is None, `reason` describes the whole row."""
    if column is None:
        return InvalidFileError("bad_row", f"Row {row} {reason}", row)
    subject = "the empty cell" if value is None else quote_value(value)
    message = f"Row {row}, column {column}: {subject} {reason}"
    return InvalidFileError(
        "bad_value", message, row, column, None if value is None else str(value)
    )


def build_corrupt_file_error(format_name: str, cause: object) -> InvalidFileError:
    detail = str(cause)[:200].rstrip(".")
    message = f"The file is not a readable {format_name} file: {detail}. Ask for a new copy."
    return InvalidFileError("unreadable", message)


def build_password_error(password: str | None) -> InvalidFileError:
    if password:
        message = "The password does not decrypt the file. Correct file_password."
        return InvalidFileError("wrong_password", message)
    return InvalidFileError(
        "password_protected", "The file is password-protected. Set file_password."
    )
