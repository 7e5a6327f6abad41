"""Classifies the response to a link: a file, a reason to retry, or a reason to hold."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from mailtable_core.definitions.feed.model import Feed
from mailtable_core.errors import TransientError
from mailtable_core.mime.headers import parse_headers, strip_unstorable_characters
from mailtable_core.mime.part import MimePart
from mailtable_core.net.retry_after import parse_retry_after
from mailtable_core.statuses import ReasonCode
from mailtable_tables.errors import InvalidFileError

# Some systems send the message before the file exists. After this age, 404 means that it expired.
NOT_FOUND_RETRY_PERIOD = timedelta(hours=1)
MAX_RETRY_AFTER_SECONDS = 3600

_NOT_READY_STATUSES = (
    HTTPStatus.ACCEPTED,
    HTTPStatus.NO_CONTENT,
    HTTPStatus.CONFLICT,
    HTTPStatus.LOCKED,
    HTTPStatus.TOO_EARLY,
)
_BUSY_STATUSES = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
_HTML_START = re.compile(
    rb"(?is)(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)*+"
    rb"<(?:!doctype html|html|head|body|meta|script|form|div|title)[\s>]"
)
_PASSWORD_FIELD = re.compile(rb"""(?i)type\s{0,9}=\s{0,9}["']?password""")
_FILE_SUFFIX = re.compile(r"(?i)\.(?!php|aspx?|jsp|cgi|do)[a-z7][a-z0-9]{1,6}")
_CREDENTIAL_FIX = "Set link.headers to a credential that the server accepts, and retry."


class LinkNotReadyError(TransientError):
    """The server asks for a later attempt."""

    def __init__(self, message: str, retry_after_seconds: float = 0) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds


def validate_status(status: int, headers: Mapping[str, str], message_age: timedelta) -> None:
    """Raise TransientError or InvalidFileError unless the response has the whole file."""
    if status == HTTPStatus.OK:
        return
    answer = f"The server answered {status}"
    retry_after_seconds = min(
        parse_retry_after(headers, datetime.now(UTC)), MAX_RETRY_AFTER_SECONDS
    )
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status in _BUSY_STATUSES:
        raise LinkNotReadyError(f"{answer}, and is unavailable.", retry_after_seconds)
    is_early = status == HTTPStatus.NOT_FOUND and message_age < NOT_FOUND_RETRY_PERIOD
    if is_early or status in _NOT_READY_STATUSES:
        raise LinkNotReadyError(f"{answer}: the file is not ready.", retry_after_seconds)
    if status == HTTPStatus.UNAUTHORIZED:
        message = f"{answer}: the link requires a login. {_CREDENTIAL_FIX}"
        raise InvalidFileError(ReasonCode.LINK_LOGIN, message)
    if status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        message = f"{answer}: the link has expired. Have the report sent again."
        if status == HTTPStatus.FORBIDDEN:  # As S3 and Azure answer for an expired signature.
            message += " If the link is still valid, set link.headers to a credential and retry."
        raise InvalidFileError(ReasonCode.LINK_EXPIRED, message)
    message = f"{answer} instead of a file. Check that the link is valid, and retry."
    raise InvalidFileError(ReasonCode.LINK_FAILED, message)


def validate_content(head: bytes, headers: Mapping[str, str], feed: Feed) -> None:
    """Raise an error if `head`, the start of the body, is empty or a web page."""
    if not head:
        raise LinkNotReadyError("The server sent an empty file.")
    # Content-Type proves nothing: scripts label CSV as text/html by default.
    if not _HTML_START.match(head):
        return
    if _PASSWORD_FIELD.search(head):
        message = f"The link leads to a login page. {_CREDENTIAL_FIX}"
        raise InvalidFileError(ReasonCode.LINK_LOGIN, message)
    is_download = _parse_declared_filename(headers) or "excel" in headers.get("content-type", "")
    if not is_download and feed.format != "html":
        raise InvalidFileError(
            ReasonCode.LINK_LOGIN,
            "The link leads to a web page, such as a login page or a notice of expiry, and not to "
            "a file. Set link.headers to a credential, or format: html if the page has the table, "
            "and retry.",
        )


def _parse_declared_filename(headers: Mapping[str, str]) -> str:
    disposition = headers.get("content-disposition", "")
    return MimePart(
        parse_headers(f"Content-Disposition: {disposition}\n".encode(errors="replace"))
    ).filename


def derive_filename(headers: Mapping[str, str], url: str, feed: Feed) -> str:
    """Return the name that the server declares, or else one with the suffix of `url`.

    A URL's last segment may be its secret, so it is used only if a metadata column reads it.
    """
    name = _parse_declared_filename(headers)
    if not name:
        path = PurePosixPath(unquote(urlsplit(url).path))
        is_read = any(source.source_field == "filename" for source in feed.metadata.values())
        # With a data suffix, the pipeline never mistakes a changed report for a signature.
        suffix = path.suffix if _FILE_SUFFIX.fullmatch(path.suffix) else ".dat"
        name = path.name if is_read else f"download{suffix}"
    return strip_unstorable_characters(name)
