"""Zone abbreviations and Unix time."""

import re

import polars as pl

from mailtable_tables.conversion.series import mask_values

UNIX_TIME_FORMAT = "%s"
# After a time of day, and perhaps before the year, as date(1) writes it.
_ABBREVIATION = r"([:.][0-9]{2}(?:[.,][0-9]+)?(?: ?[AaPp][Mm])?) ([A-Z]{3,5})( [0-9]{4})?$"
_FORMAT_ABBREVIATION = re.compile(r"(?<=%[MSfp]) (%Z|[A-Z]{3,5})(?= %Y$|$)")
_UTC_ABBREVIATIONS = ["UTC", "GMT"]
# Seconds, milliseconds or microseconds in the years 2001 to 2033.
_RECENT_UNIX_TIME = r"^1[0-9]{9}(?:\.[0-9]{1,6}|[0-9]{3}|[0-9]{6})?$"
# Also Unix time, but more likely a date and an hour of the last century.
_COMPACT_DATE_AND_HOUR = r"^19[0-9]{2}(?:0[1-9]|1[0-2])[0-3][0-9][0-2][0-9]$"
_UNIX_SECONDS = r"^[0-9]{1,11}(?:\.[0-9]{1,6})?$"


def split_zone_abbreviations(
    text: pl.Series, date_format: str | None
) -> tuple[pl.Series, str | None, pl.Series | None]:
    """Return `text` and `date_format` without zone abbreviations, and the cells' abbreviations."""
    format_match = _FORMAT_ABBREVIATION.search(date_format or "")
    if date_format and format_match:
        date_format = _FORMAT_ABBREVIATION.sub("", date_format)
    if not text.str.contains(_ABBREVIATION).any():
        return text, date_format, None
    abbreviations = text.str.extract(_ABBREVIATION, 2)
    if format_match:  # An abbreviation that `date_format` spells out is literal text.
        abbreviations = mask_values(abbreviations, keep=abbreviations != format_match[1])
    return text.str.replace(_ABBREVIATION, "${1}${3}"), date_format, abbreviations


def resolve_zone_abbreviations(
    local: pl.Series, abbreviations: pl.Series, timezone: str
) -> pl.Series:
    """Return UTC instants, with null where `timezone` has another abbreviation at that time."""
    is_utc = abbreviations.is_in(_UTC_ABBREVIATIONS)
    utc = mask_values(local.dt.replace_time_zone("UTC"), keep=is_utc)
    # The abbreviation selects one of the two instants of a repeated hour.
    for ambiguous in ("earliest", "latest"):
        zoned = local.dt.replace_time_zone(timezone, ambiguous=ambiguous, non_existent="null")
        is_match = (zoned.dt.to_string("%Z") == abbreviations).fill_null(False)
        utc = zoned.dt.convert_time_zone("UTC").zip_with(is_match, utc)
    return utc


def replace_unix_times(text: pl.Series, *, is_declared: bool) -> pl.Series:
    """Rewrite Unix times as ISO 8601. Unless `is_declared`, only recent ones are recognized."""
    is_recent = text.str.contains(_RECENT_UNIX_TIME)
    if is_declared:
        is_unix_time = is_recent | text.str.contains(_UNIX_SECONDS)
    elif is_recent.any():
        is_unix_time = is_recent & ~text.str.contains(_COMPACT_DATE_AND_HOUR)
    else:
        return text
    cells = mask_values(text, keep=is_unix_time)
    cells = cells.str.replace(r"^([0-9]{10})([0-9]{3,6})$", "${1}.${2}")
    parts = cells.str.splitn(".", 2).struct.unnest()
    fraction = parts.to_series(1).fill_null("").str.pad_end(6, "0")
    instants = (parts.to_series(0) + fraction).cast(pl.Int64).cast(pl.Datetime("us"))
    return instants.dt.to_string("%Y-%m-%dT%H:%M:%S%.6fZ").zip_with(
        is_unix_time.fill_null(False), text
    )
