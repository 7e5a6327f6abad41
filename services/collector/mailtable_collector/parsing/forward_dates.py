"""Determines when a forwarded or redirected mail was first sent."""

import re
import threading
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_tz
from typing import NamedTuple

from mailtable_collector.parsing.arrival_time import list_header_times
from mailtable_collector.parsing.body import extract_body
from mailtable_collector.parsing.senders import (
    MAX_FORWARD_DEPTH,
    MAX_QUOTE_SEARCH_CHARS,
    list_enclosed_messages,
)
from mailtable_core.definitions.inbox.base import EARLIEST_START_TIME
from mailtable_core.mime import list_attachments
from mailtable_core.mime.part import MimePart
from mailtable_core.mime.quoted_headers import (
    QuoteKind,
    classify_quote,
    is_forward_subject,
    is_list_mail,
    parse_quoted_headers,
)

# No time zone is further ahead of UTC.
MAX_UTC_OFFSET = timedelta(hours=14)
# Bounds the work of `dateparser`, which takes milliseconds for each line.
MAX_DATE_CHARS = 200

_LANGUAGES = ["en", "de", "fr", "nl", "es", "pt", "it", "da", "nb", "sv", "pl", "cs"]
# `dateparser` changes shared settings while it parses, and inboxes are read in threads.
_PARSER_LOCK = threading.Lock()


class SendTime(NamedTuple):
    """Both fields are None for a mail that is not a forward."""

    estimate: datetime | None = None
    earliest: datetime | None = None  # Set if `estimate` is missing or may be too late.


UNKNOWN_SEND_TIME = SendTime(earliest=EARLIEST_START_TIME)


def find_send_time(message: MimePart, *, is_trusted_forward: bool, depth: int = 1) -> SendTime:
    """Return when the mail that `message` forwards was sent."""
    enclosed = [inner for inner in list_enclosed_messages(message) if list_attachments(inner)]
    if enclosed and depth > MAX_FORWARD_DEPTH:
        return UNKNOWN_SEND_TIME
    if enclosed:
        return _merge_send_times([_find_enclosed_send_time(inner, depth) for inner in enclosed])
    if quoted_time := _find_quoted_send_time(message, is_trusted_forward=is_trusted_forward):
        return quoted_time
    if "resent-date" in message.headers or "resent-from" in message.headers:
        # A redirect keeps the original Date (RFC 5322, 3.6.6).
        times = list_header_times(message.headers, ["date"])
        return SendTime(times[0]) if times else UNKNOWN_SEND_TIME
    return SendTime()


def _find_enclosed_send_time(message: MimePart, depth: int) -> SendTime:
    nested = find_send_time(message, is_trusted_forward=False, depth=depth + 1)
    if nested != SendTime():
        return nested
    times = list_header_times(message.headers, ("received", "date"))
    return SendTime(times[0]) if times else UNKNOWN_SEND_TIME


def _merge_send_times(send_times: list[SendTime]) -> SendTime:
    """Mails that are attached together load together, so they have a range of times."""
    if len(set(send_times)) == 1:
        return send_times[0]
    estimates = [time.estimate for time in send_times if time.estimate]
    return SendTime(
        estimate=max(estimates) if len(estimates) == len(send_times) else None,
        earliest=min(time.earliest or time.estimate or EARLIEST_START_TIME for time in send_times),
    )


def _find_quoted_send_time(message: MimePart, *, is_trusted_forward: bool) -> SendTime | None:
    """Return the time in the quoted header of an inline forward, or None for other mail."""
    quotes = parse_quoted_headers(extract_body(message, MAX_QUOTE_SEARCH_CHARS).text or "")
    if not quotes:
        return None
    kind = classify_quote(
        message, quotes[0], is_trusted_forward=is_trusted_forward and not is_list_mail(message)
    )
    if kind is QuoteKind.REPLY:
        return None
    # Follow a forward of a forward, but not the reply history below the original.
    original = next(
        (quote for quote in quotes if not is_forward_subject(quote.subject)), quotes[-1]
    )
    send_time = _parse_quoted_date(original.date, message)
    if kind is QuoteKind.AMBIGUOUS:  # The attachments are from any time since the quoted one.
        return SendTime(earliest=send_time.earliest or send_time.estimate)
    return send_time


def _parse_quoted_date(text: str, message: MimePart) -> SendTime:
    # A quoted time is in the forwarder's zone. The forward's Date header gives that zone, unless
    # it says UTC: Exchange Online writes UTC there for every user.
    date_fields = parsedate_tz(message.get_header("date"))
    offset = timedelta(seconds=date_fields[9] or 0) if date_fields else timedelta()
    offset = offset if abs(offset) <= MAX_UTC_OFFSET else timedelta()
    forwarded_at = next(iter(list_header_times(message.headers, ["date"])), None)
    candidates = set()
    for time, has_time_of_day in _parse_both_date_orders(text):
        estimate = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC) - offset
        earliest = None if time.tzinfo or offset else estimate - MAX_UTC_OFFSET
        if not has_time_of_day:
            candidates.add(SendTime(earliest=earliest or estimate))
        else:
            candidates.add(SendTime(estimate, earliest))
    if len(candidates) > 1 and forwarded_at:
        # Of 1/8 and 8/1, a date after the forward itself is not the one meant.
        candidates = {
            candidate
            for candidate in candidates
            if (candidate.earliest or candidate.estimate or EARLIEST_START_TIME) <= forwarded_at
        }
    if len(candidates) > 1:
        return SendTime(earliest=_merge_send_times(list(candidates)).earliest)
    return candidates.pop() if candidates else UNKNOWN_SEND_TIME


def _parse_both_date_orders(text: str) -> list[tuple[datetime, bool]]:
    """Return each reading of `text`, and whether it includes a time of day."""
    from dateparser.date import DateDataParser  # The import takes 0.3 s; most mail is no forward.

    text = re.sub(r"\b([ap])\.\s?m\.", r"\1m", text[:MAX_DATE_CHARS])
    settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "RETURN_TIME_AS_PERIOD": True}
    readings = []
    for date_order in ("YMD",) if re.match(r"\d{4}\D", text) else ("DMY", "MDY"):
        with _PARSER_LOCK:
            parser = DateDataParser(_LANGUAGES, settings=settings | {"DATE_ORDER": date_order})
            result = parser.get_date_data(text)
        if result.date_obj and EARLIEST_START_TIME.year < result.date_obj.year < datetime.max.year:
            readings.append((result.date_obj, result.period == "time"))
    return readings
