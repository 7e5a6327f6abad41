"""Parses FETCH responses. Their data items can be in any order, and can follow a literal."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from mailtable_collector.sources.errors import ConnectionLostError
from mailtable_collector.sources.imap.errors import ImapProtocolError, OversizedLiteralError
from mailtable_collector.sources.imap.protocol import UntaggedResponse, reject_literal

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

_FETCH_PREFIX = re.compile(rb"\* (\d{1,10}) FETCH \(", re.IGNORECASE)
# FLAGS is matched only to skip it, because a keyword may be named UID.
_DATA_ITEM = re.compile(
    rb"[ (](?:FLAGS \([^()]*\)|(UID|RFC822\.SIZE|INTERNALDATE|BODY\[[\w.]*\])(?:<(\d{1,20})>)? "
    rb'(\d{1,20}|"(?:[^"\\]|\\.)*+"|\{\d+\+?\}))',
    re.IGNORECASE,
)
_BODY_LITERAL = re.compile(rb"(?i)BODY\[[\w.]*\](<\d+>)? \{\d+\+?\}$")
_INTERNAL_DATE = re.compile(r"\" ?(\d\d?)-(\w{3})-(\d{4}) (\d\d):(\d\d):(\d\d) ([+-]\d\d)(\d\d)\"")


@dataclass
class FetchResponse:
    sequence_number: int
    uid: int = 0
    size: int | None = None
    received_at: datetime | None = None
    section: str | None = None
    offset: int | None = None
    data: bytes | None = None


def parse_fetch_responses(lines: Iterable[UntaggedResponse]) -> Iterator[FetchResponse]:
    """Yield the responses that include a UID. The others are unsolicited flag updates."""
    for line in lines:
        if parsed := _parse_fetch_line(line):
            if parsed.uid:
                yield parsed
            elif parsed.data is not None:
                raise ImapProtocolError("The mail server sent a message without its UID.")


@dataclass
class LiteralSizeValidator:
    """Rejects the literals that one FETCH command did not request, or that are too large."""

    uids: Collection[int]
    section: str
    max_literal_bytes: int
    remaining_bytes: int
    _literal_count: int = 0

    def __call__(self, response: UntaggedResponse, size: int) -> None:
        parsed = _parse_fetch_line(response)
        is_body_literal = _BODY_LITERAL.search(response.text[-1000:])
        self._literal_count += 1
        self.remaining_bytes -= size
        is_requested = (
            parsed
            and is_body_literal
            and parsed.section == self.section
            and parsed.uid in (0, *self.uids)
        )
        if not is_requested or response.literals or self._literal_count > len(self.uids):
            reject_literal(response, size)
        elif size > self.max_literal_bytes:
            raise OversizedLiteralError(
                f"The mail server sent {size:,} bytes when asked for {self.max_literal_bytes:,}."
            )
        elif self.remaining_bytes < 0:
            raise ConnectionLostError("The mail server's messages are larger than it said.")


def _parse_fetch_line(line: UntaggedResponse) -> FetchResponse | None:
    if not (prefix := _FETCH_PREFIX.match(line.text)):
        return None
    parsed = FetchResponse(int(prefix[1]))
    for raw_name, offset, value in _DATA_ITEM.findall(line.text, prefix.end() - 1):
        name = raw_name.decode().upper()
        if name == "UID":
            if not value.isdigit() or parsed.uid not in (0, int(value)) or int(value) >= 2**32:
                raise ImapProtocolError("The mail server gave contradictory UIDs for one message.")
            parsed.uid = int(value)
        elif name == "RFC822.SIZE" and value.isdigit():
            parsed.size = min(int(value), 2**62)
        elif name == "INTERNALDATE":
            parsed.received_at = _parse_internal_date(value.decode(errors="replace"))
        elif name.startswith("BODY"):
            parsed.section, parsed.offset = name[5:-1], int(offset) if offset else None
            if value.startswith(b'"'):
                parsed.data = re.sub(rb"\\(.)", rb"\1", value[1:-1])
            elif line.literals:
                parsed.data = line.literals[0]
    return parsed


def _parse_internal_date(text: str) -> datetime | None:
    if not (match := _INTERNAL_DATE.fullmatch(text)):
        return None
    day, month, year, hour, minute, second, zone_hours, zone_minutes = match.groups()
    try:
        time_of_day = (int(hour), int(minute), int(second))
        local_time = datetime(
            int(year), MONTHS.index(month.title()) + 1, int(day), *time_of_day, tzinfo=UTC
        )
        return local_time - timedelta(
            hours=int(zone_hours), minutes=int(zone_hours[0] + zone_minutes)
        )
    except (ValueError, OverflowError):
        return None
