"""Finds the header block that a mail client quotes, and classifies it as a forward or a reply."""

import re
from enum import Enum, auto
from typing import NamedTuple

from mailtable_core.mime.origin import (
    FORWARD_ABBREVIATIONS,
    QUOTED_FROM,
    QUOTED_SUBJECT,
    parse_addresses,
    parse_origin,
)
from mailtable_core.mime.part import MimePart

# Bounds the work for a long thread.
MAX_QUOTED_HEADERS = 5
# The maximum number of lines between a block's From line and its other lines.
MAX_LINE_DISTANCE = 8

_QUOTED_DATE = re.compile(
    r"[>* ]*+(?:Date|Sent|Datum|Gesendet|Envoyé|Verzonden|Fecha|Enviad[oa](?: el| em)?|Data"
    r"|Inviato|Dato|Sendt|Skickat|Wysłan[oe]|Odesláno)\s?:\*?(.*)"
)
# Gateways put tags such as "[EXTERNAL]" or "EXT:" before the prefix. FW and RE count at any word
# boundary. Other abbreviations are also words ("Phase I:"), so they must not follow a word.
_SUBJECT_PREFIX = re.compile(
    r"(?:(?:^|(?<=[^\w\s]))\s*+|\b(?=fw|re\b))"
    rf"(?:(?P<forward>{FORWARD_ABBREVIATIONS})|re|aw|sv|antw|r|res|odp)(?:\[\d+\])?\s?:",
    re.IGNORECASE,
)
# The line that Gmail, Apple Mail and Thunderbird write above a forward. Outlook writes the same
# separator above forwards and replies, so that one is not evidence.
_FORWARD_SEPARATOR = re.compile(
    r"[> ]*+(?:-{2,}+ ?(?:\S+ )?|(?:Begin|Anfang der|Début du|Inicio del|Início da|Inizio) )"
    r"(?:\S+ )?(?:forwarded|weitergeleitete|transféré|réexpédié|doorgestuurd|reenviad|encaminhad"
    r"|inoltrat|videresend|vidarebefordra|przekaz|přeposlan)",
    re.IGNORECASE,
)
# The end of a reply's attribution line, such as "On Monday, Ann wrote:".
_REPLY_ATTRIBUTION = re.compile(
    r"\b(?:wrote|schrieb|a écrit|schreef|escribió|escreveu|ha scritto|skrev|napisał|napsal)"
    r".{0,200}:\s*$"
)


class QuoteKind(Enum):
    FORWARD = auto()  # The attachments belong to the quoted message.
    REPLY = auto()  # The attachments are new.
    AMBIGUOUS = auto()


class QuotedHeader(NamedTuple):
    """The values of a quoted block. A missing line has the value ""."""

    sender: str
    subject: str
    date: str
    is_indented: bool  # Whether the From line starts with ">".
    preceding_lines: list[str]


def parse_quoted_headers(text: str) -> list[QuotedHeader]:
    """Return the first MAX_QUOTED_HEADERS blocks of the body `text`, outermost first."""
    lines = text.splitlines()
    headers = []
    for index, line in enumerate(lines):
        if from_match := QUOTED_FROM.match(line):
            header = QuotedHeader(
                sender=from_match[1],
                subject=_find_nearest_value(lines, index, QUOTED_SUBJECT),
                date=_find_nearest_value(lines, index, _QUOTED_DATE),
                is_indented=line.lstrip().startswith(">"),
                preceding_lines=lines[:index],
            )
            headers.append(header)
            if len(headers) == MAX_QUOTED_HEADERS:
                break
    return headers


def is_forward_subject(subject: str) -> bool:
    """Return whether the outermost prefix of `subject` marks a forward."""
    return _list_prefix_kinds(subject)[:1] == [QuoteKind.FORWARD]


def is_list_mail(message: MimePart) -> bool:
    """A mailing list is a trusted forwarder too, but relays the mail without quoting it."""
    return "x-original-from" in message.headers or "x-original-sender" in message.headers


def classify_quote(
    message: MimePart, quote: QuotedHeader, *, is_trusted_forward: bool
) -> QuoteKind:
    """Return how `message` relates to `quote`, the outermost block of its body."""
    subject = parse_origin(message).subject
    if is_forward_subject(subject):
        return QuoteKind.FORWARD
    prefix_kinds = _list_prefix_kinds(subject)
    if is_trusted_forward and not prefix_kinds:
        return QuoteKind.FORWARD
    # A trusted forwarder's reply is attributed to the quoted sender, whose file it may contain.
    reply_kind = QuoteKind.AMBIGUOUS if is_trusted_forward else QuoteKind.REPLY
    has_attribution = any(map(_REPLY_ATTRIBUTION.search, quote.preceding_lines))
    if has_attribution or (prefix_kinds and quote.is_indented):
        return reply_kind  # The block is part of the thread history.
    if any(map(_FORWARD_SEPARATOR.match, quote.preceding_lines[-MAX_LINE_DISTANCE:])):
        return QuoteKind.FORWARD
    if not prefix_kinds:
        return _classify_unmarked_quote(message, quote)
    # A reply to "FW: x" quotes that subject. If the block has the subject "x", it is the forward.
    has_own_forward_prefix = QuoteKind.FORWARD in prefix_kinds and (
        quote.subject and QuoteKind.FORWARD not in _list_prefix_kinds(quote.subject)
    )
    return QuoteKind.FORWARD if has_own_forward_prefix else reply_kind


def _classify_unmarked_quote(message: MimePart, quote: QuotedHeader) -> QuoteKind:
    """Classify a block without a subject prefix or a separator, by its sender and subject."""
    if not (quote.subject and quote.date):
        return QuoteKind.REPLY  # Ordinary text, such as "From: 1 March".
    origin = parse_origin(message)
    quoted_senders = set(parse_addresses(quote.sender.replace("mailto:", " ")))
    recipients = parse_addresses(message.get_header("to"), message.get_header("cc"))
    if quoted_senders.intersection(recipients):
        return QuoteKind.REPLY
    is_third_party = quoted_senders.isdisjoint(origin.senders)
    is_same_subject = origin.subject.casefold().endswith(quote.subject.casefold())
    if is_third_party and is_same_subject:
        return QuoteKind.FORWARD
    return QuoteKind.AMBIGUOUS if is_third_party or is_same_subject else QuoteKind.REPLY


def _list_prefix_kinds(subject: str) -> list[QuoteKind]:
    return [
        QuoteKind.FORWARD if match["forward"] else QuoteKind.REPLY
        for match in _SUBJECT_PREFIX.finditer(subject)
    ]


def _find_nearest_value(lines: list[str], from_index: int, label: re.Pattern[str]) -> str:
    # Thunderbird quotes Subject and Date above From. Other clients quote them below.
    for distance in range(1, MAX_LINE_DISTANCE + 1):
        for index in (from_index + distance, from_index - distance):
            if 0 <= index < len(lines) and (match := label.match(lines[index])):
                return match[1].strip()
    return ""
