"""Parsers for a single date or time of day."""

import re
from datetime import date, datetime, timedelta

from mailtable_tables.conversion.month_names import ENGLISH_ABBREVIATIONS, find_month_number

WORD = re.compile(r"[^\W\d_]{3,}")
_MONTH_NAME = r"(?P<m>[^\W\d_]{3,15})\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|er|º)?"
# Slavic languages add an abbreviation of "year".
_YEAR = r"(?P<y>\d{4})(?: ?[гrр]\.)?"
_UNAMBIGUOUS_DATES = [
    re.compile(pattern)
    for pattern in (
        r"(?P<y>\d{4})([-/._])(?P<m>\d\d?)\2(?P<d>\d\d?)",
        r"(?P<y>(?:19|20)\d\d|9999)(?P<m>\d\d)(?P<d>\d\d)",
        r"(?P<y>\d{4})[年년] ?(?P<m>\d\d?)[月월] ?(?P<d>\d\d?)[日일]",
        r"(?P<y>\d{4})\. (?P<m>\d\d?)\. (?P<d>\d\d?)\.?",
        rf"{_WEEKDAY}{_DAY}\.?[-/ ]?(?:de )?{_MONTH_NAME},?[-/ ]?(?:de )?{_YEAR}",
        rf"{_WEEKDAY}{_MONTH_NAME}[-/ ]+{_DAY},?[-/ ](?P<y>\d{{4}})",
        rf"(?P<y>\d{{4}})\.?[-/ ]{_MONTH_NAME}[-/ ]{_DAY}\.?",
    )
]
_AMBIGUOUS_DATE = re.compile(r"(\d\d?)([-/._])(\d\d?)\2(\d{4})", re.ASCII)
_ZEROS_AFTER_MICROSECONDS = re.compile(r"([.,][0-9]{6})0+(?![0-9])")
_TIME_OF_DAY = re.compile(
    r"(\d\d?):([0-5]\d)(?::([0-5]\d))?[ \u202f]?(?:([ap])\.?m\.?)?"
    r" ?(z|utc|gmt)?(?:([-+])([01]\d)(?::?([0-5]\d))?)?",
    re.ASCII,
)


def parse_date(text: str, language: str | None = None) -> tuple[date | None, date | None]:
    """Return the day-first and month-first dates. A two-digit year is ambiguous, so is invalid."""
    if match := _AMBIGUOUS_DATE.fullmatch(text):
        first, _, second, year = match.groups()
        return _build_date(year, month=second, day=first), _build_date(
            year, month=first, day=second
        )
    for pattern in _UNAMBIGUOUS_DATES:
        if match := pattern.fullmatch(text.lower()):
            month = (
                match["m"] if match["m"].isdecimal() else find_month_number(match["m"], language)
            )
            parsed = _build_date(match["y"], month, match["d"]) if month else None
            return parsed, parsed
    return None, None


def _build_date(year: str, month: str | int, day: str) -> date | None:
    try:
        return date(int(year), int(month), int(day))
    except ValueError:
        return None


def parse_time_of_day(text: str) -> tuple[int | None, int | None]:
    """Return the seconds since midnight, and the UTC offset in seconds if `text` has one."""
    match = _TIME_OF_DAY.fullmatch(text.lower())
    if not match:
        return None, None
    hours, minutes, seconds, meridiem, utc, sign, offset_hours, offset_minutes = match.groups()
    hour = int(hours)
    if hour > 23 or (meridiem and not 1 <= hour <= 12):
        return None, None
    if meridiem:
        hour = hour % 12 + (12 if meridiem == "p" else 0)
    offset_seconds = 0 if utc else None
    if sign:
        magnitude = int(offset_hours) * 3600 + int(offset_minutes or 0) * 60
        offset_seconds = -magnitude if sign == "-" else magnitude
    return hour * 3600 + int(minutes) * 60 + int(seconds or 0), offset_seconds


def parse_with_format(
    text: str, date_format: str, language: str | None = None
) -> tuple[datetime | None, int | None]:
    """Return the naive datetime, and the UTC offset in seconds if `text` has one."""
    if "%f" in date_format and "%f0" not in date_format:
        text = _ZEROS_AFTER_MICROSECONDS.sub(r"\1", text)
    parsed = _parse_strictly(text, date_format)
    if parsed is None and re.search("%[bB]", date_format):
        translated = WORD.sub(lambda word: _translate_month(word[0], language), text)
        translated = re.sub(f"({'|'.join(ENGLISH_ABBREVIATIONS)})\\.", r"\1", translated)
        parsed = _parse_strictly(translated, re.sub(r"%[bB]\.?", "%b", date_format))
    if parsed is None:
        return None, None
    offset = parsed.utcoffset()
    return parsed.replace(tzinfo=None), None if offset is None else offset // timedelta(seconds=1)


def _translate_month(word: str, language: str | None) -> str:
    month = find_month_number(word, language)
    return ENGLISH_ABBREVIATIONS[month - 1] if month else word


def _parse_strictly(text: str, date_format: str) -> datetime | None:
    # Not Polars' strptime, which accepts a two-digit year for %Y, and second 60.
    try:
        parsed = datetime.strptime(text, date_format)
    except (ValueError, re.error):
        return None
    # Unpadded digits are ambiguous: 2026111 is 11 January or 1 November.
    return None if text.isdigit() and parsed.strftime(date_format) != text else parsed
