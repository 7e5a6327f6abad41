"""Vectorized parsing of dates, times and timestamps, both day first and month first."""

import re
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

import polars as pl

from mailtable_contracts.read_options import Column
from mailtable_tables.conversion.date_parser import parse_date, parse_time_of_day, parse_with_format
from mailtable_tables.conversion.series import (
    ParseCandidates,
    encode_dictionary,
    map_distinct,
    mask_values,
    replace_full_width_chars,
    replace_literal,
    transform_masked,
)
from mailtable_tables.conversion.time_zones import (
    UNIX_TIME_FORMAT,
    replace_unix_times,
    resolve_zone_abbreviations,
    split_zone_abbreviations,
)

_NAIVE_DATETIME = pl.Datetime("us")
_DURATION = pl.Duration("us")
_ISO_DATE = r"^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}"
_ISO_DATETIME = _ISO_DATE + r"(?:[T ][0-9]{2}:[0-9]{2}:[0-5][0-9])?$"
# Digits after the sixth must be zeros, because the databases store microseconds.
_FRACTIONAL_SECONDS = r"(:[0-9]{2}:[0-9]{2})[.,]([0-9]{1,6})0*([^0-9]|$)"
_TIMESTAMP_RANGE = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


class _LocalDatetimes(NamedTuple):
    """Naive datetimes under each convention, and each cell's UTC offset if it has one."""

    primary: pl.Series
    alternate: pl.Series
    offset_seconds: pl.Series
    zone_abbreviations: pl.Series | None = None


def parse_datetimes(
    text: pl.Series,
    typed_mask: pl.Series | None,
    *,
    column: Column,
    date_format: str | None,
    timezone: str,
    timestamps_as_text: bool,
) -> ParseCandidates:
    """With `timestamps_as_text`, timestamps are ISO 8601 text, with an offset only if known."""
    if column.type == "date" and not date_format:
        distinct, indexes = encode_dictionary(text)
        if distinct.str.contains(_ISO_DATE + "$").all():
            dates = distinct.str.to_date("%Y-%m-%d", strict=False).gather(indexes)
            return ParseCandidates(dates, dates)
    primary, alternate, offset_seconds, zone_abbreviations = _parse_local(
        text, typed_mask, column, date_format
    )
    if alternate is not primary and alternate.equals(primary):
        alternate = primary
    finalize = partial(
        _cast_datetimes,
        offset_seconds=offset_seconds,
        zone_abbreviations=zone_abbreviations,
        column_type=column.type,
        timezone=timezone,
        timestamps_as_text=timestamps_as_text,
    )
    return ParseCandidates(primary, alternate, finalize)


def _parse_local(
    text: pl.Series, typed_mask: pl.Series | None, column: Column, date_format: str | None
) -> _LocalDatetimes:
    if column.type != "time" and not date_format and text.str.contains(_ISO_DATETIME).all():
        # A workbook's midnight is a date without a time.
        is_date = text.str.len_bytes() == len("2000-01-01")
        text = transform_masked(text, is_date, lambda dates: dates + " 00:00:00")
        local = replace_literal(text, "T", " ").str.to_datetime(
            "%Y-%m-%d %H:%M:%S", time_unit="us", strict=False, cache=False
        )
        return _LocalDatetimes(local, local, pl.Series(dtype=pl.Int64).clear(len(text)))
    text = replace_full_width_chars(text.str.strip_chars())
    if date_format == UNIX_TIME_FORMAT:
        text, date_format = replace_unix_times(text, is_declared=True), None
    elif column.type == "timestamp" and not date_format:
        text = replace_unix_times(text, is_declared=False)
    text, date_format, abbreviations = split_zone_abbreviations(text, date_format)
    parsed = _parse_both_orders(text, typed_mask, column, date_format)
    return parsed._replace(zone_abbreviations=abbreviations)


def _parse_both_orders(
    text: pl.Series, typed_mask: pl.Series | None, column: Column, date_format: str | None
) -> _LocalDatetimes:
    if not date_format:
        return _parse_date_and_time(text, column, date_format=None)
    primary, offset_seconds = _parse_formatted(text, typed_mask, column, date_format)
    if not re.match("%d.?%m|%m.?%d", date_format):
        return _LocalDatetimes(primary, primary, offset_seconds)
    # The alternate candidate reveals whether the sender has swapped day and month.
    swapped_format = re.sub("%[dm]", lambda match: "%m" if match[0] == "%d" else "%d", date_format)
    alternate, _ = _parse_formatted(text, typed_mask, column, swapped_format)
    return _LocalDatetimes(primary, alternate, offset_seconds)


def _parse_formatted(
    text: pl.Series, typed_mask: pl.Series | None, column: Column, date_format: str
) -> tuple[pl.Series, pl.Series]:
    """Return naive datetimes and UTC offsets. Cells that fail `date_format` may be ISO 8601."""
    if re.search("%[HI]", date_format):
        parse = partial(parse_with_format, date_format=date_format, language=column.date_language)
        local, offset_seconds = map_distinct(text, parse, _NAIVE_DATETIME, pl.Int64())
    else:
        local, _, offset_seconds, _ = _parse_date_and_time(text, column, date_format)
    # A workbook's typed dates are ISO text at this point, regardless of `date_format`.
    is_iso = local.is_null() & (text.str.contains(_ISO_DATE) | (column.type == "time"))
    is_iso = is_iso & (not date_format.startswith("%Y-%d"))
    if typed_mask is not None:
        is_iso = is_iso | (typed_mask & text.str.contains("[-:]"))
    is_iso = is_iso.fill_null(False)
    if is_iso.any():
        iso = _parse_date_and_time(mask_values(text, keep=is_iso), column, date_format=None)
        local = iso.primary.zip_with(is_iso, local)
        offset_seconds = iso.offset_seconds.zip_with(is_iso, offset_seconds)
    return local, offset_seconds


def _parse_date_and_time(
    text: pl.Series, column: Column, date_format: str | None
) -> _LocalDatetimes:
    """Parse the date and the time of day separately, because each has few distinct values."""
    microseconds: pl.Series | int = 0
    if text.str.contains(_FRACTIONAL_SECONDS).any():
        digits = text.str.extract(_FRACTIONAL_SECONDS, 2)
        microseconds = digits.str.pad_end(6, "0").cast(pl.Int64).fill_null(0)
        text = text.str.replace(_FRACTIONAL_SECONDS, "${1}${3}")
    if column.type == "time":
        date_text = mask_values(pl.Series(["2000-01-01"] * len(text)), keep=text.is_not_null())
        time_text = text
    else:
        date_text = text.str.replace(r"(?s)(?:T|,? +)[0-9]{1,2}:.*", "")
        time_text = text.str.strip_prefix(date_text).str.strip_chars_start("T, ")
        time_text = time_text.replace("", "0:00")
    if date_format:
        parse = partial(parse_with_format, date_format=date_format, language=column.date_language)
        primary = alternate = map_distinct(date_text, parse, _NAIVE_DATETIME)[0]
    else:
        parse_any_date = partial(parse_date, language=column.date_language)
        primary, alternate = map_distinct(date_text, parse_any_date, pl.Date(), pl.Date())
    seconds, offset_seconds = map_distinct(time_text, parse_time_of_day, pl.Int64(), pl.Int64())
    since_midnight = (seconds * 10**6 + microseconds).cast(_DURATION)
    return _LocalDatetimes(
        primary=primary.cast(_NAIVE_DATETIME) + since_midnight,
        alternate=alternate.cast(_NAIVE_DATETIME) + since_midnight,
        offset_seconds=offset_seconds,
    )


def _cast_datetimes(
    local: pl.Series,
    offset_seconds: pl.Series,
    zone_abbreviations: pl.Series | None,
    column_type: str,
    timezone: str,
    timestamps_as_text: bool,
) -> pl.Series:
    """Cast naive datetimes to `column_type`, with null where the cast would lose information."""
    if column_type == "date":
        return mask_values(local.dt.date(), keep=local == local.dt.truncate("1d"))
    has_zone = offset_seconds.is_not_null()
    if zone_abbreviations is not None:
        has_zone = has_zone | zone_abbreviations.is_not_null()
    if column_type == "time":
        return mask_values(local.dt.time(), keep=~has_zone)
    if column_type == "datetime":
        local = mask_values(local, keep=~has_zone)
        return _format_iso(local) if timestamps_as_text else local
    zoned = local.dt.replace_time_zone(timezone, ambiguous="null", non_existent="null")
    utc = zoned.dt.convert_time_zone("UTC")
    if zone_abbreviations is not None:
        resolved = resolve_zone_abbreviations(local, zone_abbreviations, timezone)
        utc = resolved.zip_with(zone_abbreviations.is_not_null(), utc)
    if offset_seconds.count() or timezone != "UTC":
        offsets = (offset_seconds * 10**6).cast(_DURATION)
        utc_from_offset = (local - offsets).dt.replace_time_zone("UTC")
        utc = utc_from_offset.zip_with(offset_seconds.is_not_null(), utc)
        utc = mask_values(utc, keep=utc.is_between(*_TIMESTAMP_RANGE))
    if not timestamps_as_text:
        return utc
    text = _format_iso(utc)
    return (text + "+00:00").zip_with(has_zone | (timezone != "UTC"), text)


def _format_iso(datetimes: pl.Series) -> pl.Series:
    return datetimes.dt.to_string("%Y-%m-%dT%H:%M:%S%.6f").str.strip_suffix(".000000")
