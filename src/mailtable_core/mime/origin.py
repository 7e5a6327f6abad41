"""Parses the sender and subject of a message."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from mailtable_core.mime.headers import decode_encoded_words
from mailtable_core.mime.part import MimePart

MAX_ADDRESS_CHARS = 320

_TOKEN = re.compile(r'\\.?|["()]|[^\\"()]+')
_ADDRESS = re.compile(r"[^\s<>@,;:]++@[^\s<>@,;:]++")
# The labels that Outlook, Gmail, Apple Mail and Thunderbird write above an inline forward.
FROM_LABELS = "From|Von|De|Van|Da|Fra|Från|Od"
SUBJECT_LABELS = "Subject|Betreff|Objet|Onderwerp|As?sunto|Oggetto|Emne|Ämne|Temat"
QUOTED_FROM = re.compile(rf"^[>* ]*+(?:{FROM_LABELS})\s?:\*?(.*)", re.MULTILINE)
QUOTED_SUBJECT = re.compile(rf"^[>* ]*+(?:{SUBJECT_LABELS})\s?:\*?(.*)", re.MULTILINE)
FORWARD_ABBREVIATIONS = "fwd?|wg|tr|rv|enc|i|vs|vb|pd|doorst"


class MessageOrigin(NamedTuple):
    senders: list[str]
    subject: str
    forwarded_by: str | None = None


def parse_addresses(*values: str) -> list[str]:
    """Return the addresses in `values`. Encoded words stay encoded, so a name cannot spoof one."""
    addresses = []
    for entry in ",".join(map(strip_comments, values)).split(","):
        angle_addresses = re.findall(r"<([^<>]*)>", entry)
        padded_separator = (
            r" ?([@.]) ?" if angle_addresses else r" ?(@) ?"
        )  # Obsolete syntax (RFC 5322, 4.4).
        for text in angle_addresses or [entry]:
            words = re.split(r"[\s:;]+", re.sub(padded_separator, r"\1", " ".join(text.split())))
            addresses += [word.lower() for word in words if _ADDRESS.fullmatch(word)]
    return [address for address in dict.fromkeys(addresses) if len(address) <= MAX_ADDRESS_CHARS]


def parse_origin(message: MimePart) -> MessageOrigin:
    subject = decode_encoded_words(message.get_header("subject")).strip()
    return MessageOrigin(list(_parse_senders(*message.headers.get("from", ()))), subject)


@lru_cache(maxsize=32)  # A backlog has few senders.
def _parse_senders(*values: str) -> tuple[str, ...]:
    return tuple(parse_addresses(*values))


def strip_comments(value: str) -> str:
    return "".join(_strip_comments_and_quotes(value))


def _strip_comments_and_quotes(value: str) -> Iterator[str]:
    """Yield the tokens of `value` without comments and quoted text, which are unrestricted."""
    depth, quoted = 0, None
    for token in _TOKEN.findall(value):
        if quoted is not None:
            if token != '"':
                quoted.append(token)
                continue
            word = "".join(quoted)
            yield word if re.fullmatch(r"[\w.+-]+", word) else "_"
            quoted = None
        elif token == "(" or (token == ")" and depth):
            depth += 1 if token == "(" else -1
        elif not depth:
            if token == '"':
                quoted = list[str]()
            else:
                yield token
