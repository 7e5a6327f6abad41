"""Recognizes a download that is an error message, although the server answered 200."""

import re

from mailtable_core.definitions.feed.model import Feed
from mailtable_core.statuses import ReasonCode

MAX_ERROR_BYTES = 256 * 1024
# One line of single-spaced words, which may have an HTTP status code.
_SENTENCE = re.compile(r"(?:(?:[^\W\d]++|\d{3})[.,:!]*+(?: |$))++")
# The reasons for which an error message is held when it is read as the report.
ERROR_RESPONSE_CODES = frozenset(
    {
        ReasonCode.BAD_QUOTE,
        ReasonCode.BAD_ROW,
        ReasonCode.BAD_VALUE,
        ReasonCode.MISSING_COLUMN,
        ReasonCode.MISSING_TOTALS,
        ReasonCode.NO_FILE,
        ReasonCode.NO_HEADER,
        ReasonCode.NO_RECORDS,
        ReasonCode.NO_SHEET,
        ReasonCode.UNREADABLE,
        ReasonCode.UNSUPPORTED_FORMAT,
        ReasonCode.WRONG_FORMAT,
    }
)


def is_error_response(content: bytes, feed: Feed) -> bool:
    """Return whether `content` is a short text with at most half of the headers of `feed`."""
    if len(content) > MAX_ERROR_BYTES or b"\0" in content:
        return False
    text = content.decode(errors="replace").strip()
    if feed.header_row == "none" or feed.format == "fixed_width":
        # The report may have no headers, so only JSON, XML and a sentence count.
        return text.startswith(("{", "<")) or _SENTENCE.fullmatch(text) is not None
    words = _join_words(text)
    match_count = sum(
        any(_join_words(header.rpartition("/")[2]) in words for header in column.headers)
        for column in feed.columns
    )
    return 2 * match_count <= len(feed.columns)


def _join_words(text: str) -> str:
    """Put a space around each word, so that a substring search matches only whole words."""
    words = re.findall(r"[^\W_]+", text.casefold())
    return f" {' '.join(words)} "
