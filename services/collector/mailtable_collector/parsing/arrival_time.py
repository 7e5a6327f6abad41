"""Determines when each message arrived. Loads are ordered by that time, and then by UID."""

from bisect import bisect_right, insort
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from mailtable_collector.sources.base import MessageRef
from mailtable_core.definitions.inbox.base import EARLIEST_START_TIME
from mailtable_core.mime.headers import Headers

# A smaller step back is a clock correction. A larger one is old mail moved into the folder.
MAX_CLOCK_STEP = timedelta(seconds=60)


def parse_header_time(value: str) -> datetime | None:
    """Parse a Date header, or the timestamp that ends a Received header."""
    try:
        time = parsedate_to_datetime(value.rpartition(";")[2].strip())
        return max(EARLIEST_START_TIME, time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC))
    except (ValueError, OverflowError):
        return None


def list_header_times(headers: Headers, names: Sequence[str]) -> list[datetime]:
    """Return the readable times in the topmost header of each of `names`."""
    times = (parse_header_time(headers[name][0]) for name in names if name in headers)
    return [time for time in times if time]


def resolve_arrival_times(
    refs: Sequence[MessageRef],
    preceding_times: Sequence[datetime],
    following_times: Sequence[datetime],
    now: datetime,
) -> dict[int, datetime]:
    """Return the corrected `received_at` of `refs`, which are in ascending UID order, by UID.

    A time after `now` becomes the next message's time, or `now` for the newest message. A time
    up to MAX_CLOCK_STEP before that of any lower UID becomes that time, so the UID decides.
    `preceding_times`, which must not be empty, and `following_times` belong to the messages with
    lower and higher UIDs than `refs`.
    """
    reported = [(ref.uid, ref.received_at) for ref in refs if ref.received_at]
    all_times = [*(time for _, time in reported), *following_times]
    lower_uid_times = sorted(min(time, now) for time in preceding_times)
    arrival_times = {}
    for index, (uid, time) in enumerate(reported):
        if time > now:
            min_time = lower_uid_times[-1] - MAX_CLOCK_STEP  # Excludes mail that was moved in.
            next_times = (other for other in all_times[index + 1 :] if min_time <= other <= now)
            time = next(next_times, now)
        if end_index := bisect_right(lower_uid_times, time + MAX_CLOCK_STEP):
            time = max(time, lower_uid_times[end_index - 1])
        insort(lower_uid_times, time)
        arrival_times[uid] = time
    return arrival_times
