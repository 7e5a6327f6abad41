"""Public holidays and weekends. `holidays` is slow to import, so it is imported on first use."""

from datetime import date
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from holidays import HolidayBase


@cache
def load_holiday_calendar(code: str, year: int) -> "HolidayBase":
    """Return the calendar of a country (DE), a part of one (DE-BY) or a market (NYSE)."""
    import holidays
    from holidays.registry import EntityLoader

    # Threads share the calendar, so it must not add years lazily.
    options: dict[str, Any] = {"years": year, "expand": False}
    entity, _, subdivision = code.partition("-")
    entity = entity.upper()
    try:
        if entity in EntityLoader.get_financial_codes() and not subdivision:
            return holidays.financial_holidays(entity, **options)
        if entity in EntityLoader.get_country_codes():
            return holidays.country_holidays(entity, subdiv=subdivision or None, **options)
    except NotImplementedError:
        pass
    raise ValueError(
        f"there is no holiday calendar {code!r}; "
        "name a country (US), a part of one (DE-BY) or a market (NYSE, ECB)"
    )


def is_holiday(day: date, codes: tuple[str, ...]) -> bool:
    return any(day in load_holiday_calendar(code, day.year) for code in codes)


def is_weekend(day: date, codes: tuple[str, ...]) -> bool:
    """Return whether `day` is a weekend day in any calendar. Default: Saturday and Sunday."""
    if not codes:
        return day.weekday() >= 5
    return any(load_holiday_calendar(code, day.year).is_weekend(day) for code in codes)
