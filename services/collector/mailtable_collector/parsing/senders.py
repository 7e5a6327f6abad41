"""Parses the sender and subject of a forwarded message."""

import re
from collections.abc import Iterator
from itertools import islice

from mailtable_collector.parsing.body import TextBody, extract_body
from mailtable_core.definitions.inbox.base import Inbox
from mailtable_core.mime.origin import (
    FORWARD_ABBREVIATIONS,
    QUOTED_FROM,
    QUOTED_SUBJECT,
    MessageOrigin,
    parse_addresses,
    parse_origin,
)
from mailtable_core.mime.part import MimePart
from mailtable_core.mime.recovery import has_plain_data_file, parse_attached_message

# The number of successive forwards that are followed to the first sender.
MAX_FORWARD_DEPTH = 5
# The length of body text that is searched for the quoted header of an inline forward.
MAX_QUOTE_SEARCH_CHARS = 10_000

_LEADING_FORWARD_PREFIXES = re.compile(rf"^(?:(?:{FORWARD_ABBREVIATIONS})\s?:\s*)+", re.IGNORECASE)


def is_forwarder(origin: MessageOrigin, inbox: Inbox) -> bool:
    return len(origin.senders) == 1 and any(
        pattern.matches(origin.senders[0]) for pattern in inbox.trusted_forwarders
    )


def parse_forwarded_origin(
    message: MimePart,
    outer_origin: MessageOrigin,
    inbox: Inbox,
    body: TextBody | None = None,
    depth: int = 1,
) -> MessageOrigin:
    """Return the sender and subject of the forwarded message, or else `outer_origin`.

    A forward of a forward is followed only if `inbox` trusts that forwarder too.
    """
    [forwarder] = outer_origin.senders
    if senders := parse_addresses(
        message.get_header("x-original-from") or message.get_header("x-original-sender")
    ):
        tag = re.escape(forwarder.partition("@")[0])
        subject = re.sub(rf"^\[{tag}\]\s*", "", outer_origin.subject, flags=re.IGNORECASE)
        return MessageOrigin(senders, subject, forwarder)
    if enclosed := [
        _parse_enclosed_origin(inner, inbox, depth) for inner in list_enclosed_messages(message)
    ]:
        # Messages of several senders must not all be attributed to the first sender.
        senders = list(dict.fromkeys(sender for origin in enclosed for sender in origin.senders))
        return MessageOrigin(senders, enclosed[0].subject, forwarder)
    text = (body or extract_body(message, MAX_QUOTE_SEARCH_CHARS)).text or ""
    return _parse_quoted_origin(text, outer_origin, inbox)


def _parse_enclosed_origin(message: MimePart, inbox: Inbox, depth: int) -> MessageOrigin:
    origin = parse_origin(message)
    if depth < MAX_FORWARD_DEPTH and is_forwarder(origin, inbox):
        is_forward = _LEADING_FORWARD_PREFIXES.match(origin.subject)
        if is_forward or list_enclosed_messages(message):
            return parse_forwarded_origin(message, origin, inbox, depth=depth + 1)
    return origin


def _parse_quoted_origin(text: str, outer_origin: MessageOrigin, inbox: Inbox) -> MessageOrigin:
    origin = outer_origin
    outer_subject = _LEADING_FORWARD_PREFIXES.sub("", outer_origin.subject)
    block_offset = _find_block_start(text)
    for from_line in islice(QUOTED_FROM.finditer(text), MAX_FORWARD_DEPTH):
        line = re.sub(r"<mailto:[^<>]*>", "", from_line[1])
        if not (senders := parse_addresses(re.sub(r"\[mailto:([^\[\]]*)\]", r"<\1>", line))):
            break
        # Each block has one Subject line: Thunderbird quotes it above From, other clients below.
        subject_match = QUOTED_SUBJECT.search(text, block_offset)
        block_offset = subject_match.end() if subject_match else len(text)
        subject_line = subject_match[1].strip() if subject_match else ""
        # Clients wrap the quoted line, so the outer subject may be more complete.
        subject = outer_subject if outer_subject.startswith(subject_line) else subject_line
        origin = MessageOrigin(senders, subject, outer_origin.senders[0])
        # Below any other message, the next block is its reply history.
        if not (is_forwarder(origin, inbox) and _LEADING_FORWARD_PREFIXES.match(subject_line)):
            break
    return origin


def _find_block_start(text: str) -> int:
    """Return the offset of the paragraph that has the first quoted From line."""
    from_line = QUOTED_FROM.search(text)
    return text.rfind("\n\n", 0, from_line.start()) + 1 if from_line else 0


def list_enclosed_messages(message: MimePart) -> list[MimePart]:
    """Return the attached messages, without those inside them."""
    # The .eml files count only if their attachments are the ones that load.
    return list(_iter_enclosed_messages(message, opens_eml=not has_plain_data_file(message)))


def _iter_enclosed_messages(part: MimePart, *, opens_eml: bool) -> Iterator[MimePart]:
    if part.is_message and part.children:
        yield from part.children
    elif opens_eml and (message := parse_attached_message(part)):
        yield message
    else:
        for child in part.children:
            yield from _iter_enclosed_messages(child, opens_eml=opens_eml)
