"""Removes the earlier messages of a thread from a body, and keeps a forwarded message."""

import re
from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from mailtable_core.mime.html_text import convert_html_to_text
from mailtable_core.mime.origin import FROM_LABELS, QUOTED_FROM, SUBJECT_LABELS, parse_origin
from mailtable_core.mime.part import MimePart
from mailtable_core.mime.quoted_headers import (
    MAX_LINE_DISTANCE,
    QuotedHeader,
    QuoteKind,
    classify_quote,
    is_forward_subject,
    is_list_mail,
    parse_quoted_headers,
)

# Bounds the work for a long thread: the number of quote markers, and of header blocks, examined.
MAX_QUOTES = 50
# The length of the markup around a From label that is searched for the rest of its block.
MAX_HEADER_BLOCK_CHARS = 4000

_REPLY_SUBJECT = re.compile(r"(?i)\s*(?:\[[^\]]{0,40}\]\s*)?(?:re|aw|sv|antw|odp|res|r)\s*:")
_SUBJECT_LABEL = re.compile(rf"(?:{SUBJECT_LABELS})(?:\s|&nbsp;)?:")


class _QuoteSyntax(NamedTuple):
    # Starts a quote in any message.
    marker: re.Pattern[str]
    # Starts a quote in a message with a reply's subject. In a report, it may be only formatting.
    weak_marker: re.Pattern[str]
    from_label: re.Pattern[str]
    # Shows that a forwarded message has more than its header block.
    content: re.Pattern[str]
    convert_to_text: Callable[[str], str]


# Where Apple Mail, Thunderbird, Gmail, Yahoo and Outlook start the quoted message.
_SYNTAX_BY_TYPE = {
    "text/html": _QuoteSyntax(
        marker=re.compile(
            r"(?is)<blockquote\b(?=[^<>]{0,300}?\bcite\b|(?:(?!</?blockquote).)*?<table\b)"
            r"|<div\b[^<>]{0,300}?(?:gmail_quote|yahoo_quoted|divRplyFwdMsg)"
        ),
        weak_marker=re.compile(
            r"(?i)<blockquote\b|<div\b[^<>]{0,300}?border-top:\s?solid #(?:E1E1E1|B5C4DF)"
        ),
        from_label=re.compile(rf"(?<=>)\s*+(?:{FROM_LABELS})(?:\s|&nbsp;)?:"),
        content=re.compile(r"(?i)<(?:table|pre|a\s[^<>]{0,300}?https?:)"),
        convert_to_text=convert_html_to_text,
    ),
    "text/plain": _QuoteSyntax(
        # A cell such as ">100" has no space after the sign.
        marker=re.compile(r"(?:\A|(?<=[:\n]\n))>+(?: .*)?\n>"),
        weak_marker=re.compile(r"(?m)^(?:>|-----Original Message|_{32}$|From: .*@)"),
        from_label=QUOTED_FROM,
        content=re.compile(r"\n[> ]*+\n[> ]*+\S"),
        convert_to_text=str,
    ),
}


class _Quote(NamedTuple):
    offset: int
    header: QuotedHeader | None = None


def find_history_start(
    message: MimePart, body: str, part_type: str, *, is_trusted_forward: bool
) -> int | None:
    """Return the offset in `body`, of type `part_type`, where `message` quotes earlier messages."""
    syntax = _SYNTAX_BY_TYPE[part_type]
    markers = islice(syntax.marker.finditer(body), MAX_QUOTES)
    quotes = [*(_Quote(match.start()) for match in markers), *_iter_header_blocks(body, syntax)]
    subject = parse_origin(message).subject
    is_reply = _REPLY_SUBJECT.match(subject) is not None
    if is_reply and (match := syntax.weak_marker.search(body)):
        quotes.append(_Quote(match.start()))
    if not quotes:
        return None
    quotes.sort(key=lambda quote: quote.offset)
    # A forward's header block is the first quote, or directly follows the first marker.
    header = next((quote.header for quote in quotes[:2] if quote.header), None)
    is_trusted = is_trusted_forward and not is_list_mail(message)
    kind = header and classify_quote(message, header, is_trusted_forward=is_trusted)
    if not is_reply and (kind is QuoteKind.FORWARD or is_forward_subject(subject)):
        return _find_forwarded_history(body, quotes, syntax)
    return quotes[0].offset


def _find_forwarded_history(body: str, quotes: list[_Quote], syntax: _QuoteSyntax) -> int | None:
    """Return the offset of the quote below the first forwarded message that is not a forward."""
    subject = None
    for quote, next_quote in pairwise(quotes):
        subject = quote.header.subject if quote.header else subject
        if subject is None or is_forward_subject(subject):
            continue
        if syntax.content.search(body, quote.offset, next_quote.offset):
            return next_quote.offset
    return None


def _iter_header_blocks(body: str, syntax: _QuoteSyntax) -> Iterator[_Quote]:
    """Yield each block with From, Subject and Date lines. A From line alone is ordinary text."""
    for match in islice(syntax.from_label.finditer(body), MAX_QUOTES):
        offset = match.start()
        start, end = max(0, offset - MAX_HEADER_BLOCK_CHARS), offset + MAX_HEADER_BLOCK_CHARS
        if not _SUBJECT_LABEL.search(body, start, end):
            continue
        lines_above = syntax.convert_to_text(body[start:offset]).splitlines()[-MAX_LINE_DISTANCE:]
        lines = [line for line in lines_above if not QUOTED_FROM.match(line)]
        lines.append(syntax.convert_to_text(body[offset:end]))
        headers = parse_quoted_headers("\n".join(lines))
        if headers and headers[0].subject and headers[0].date:
            yield _Quote(offset, headers[0])
