"""When a scheduled feed is due. Days are counted in local time, and all results are in UTC."""

from calendar import monthrange
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from itertools import takewhile
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import Field, field_validator, model_validator

from mailtable_core.definitions.base import CoerceToList, DefinitionModel, Duration
from mailtable_core.definitions.feed.calendars import is_holiday, is_weekend

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
# Leap days can be eight years apart. A schedule with no due time for longer is never due.
_SEARCH_HORIZON = 9 * 366 * DAY


class Schedule(DefinitionModel, frozen=True):
    cron: str | None = Field(None, max_length=200, description="Due times, as `0 9 * * MON-FRI`.")
    every: Literal["day", "business_day"] | None = Field(None, description="Due on each such day.")
    day_of_month: Annotated[int, Field(ge=1, le=31)] | Literal["last"] | None = Field(
        None, description="Due monthly on this day, or `last`. A shorter month uses its last day."
    )
    business_day_of_month: Annotated[int, Field(ge=1, le=23)] | Literal["last"] | None = Field(
        None, description="Due monthly on this business day, or `last`."
    )
    at: time | None = Field(None, description="The time of day, as `09:00`. Not with `cron`.")
    timezone: str = Field("UTC", description="An IANA time zone, such as `Europe/Berlin`.")
    holidays: Annotated[tuple[str, ...], CoerceToList] = Field(
        (),
        max_length=10,
        description="Public holidays of a country (`US`), part (`DE-BY`) or market (`NYSE`).",
    )
    days_off: Annotated[tuple[date, ...], CoerceToList] = Field(
        (), max_length=1000, description="Further dates that count as holidays."
    )
    early: Duration | None = Field(
        None, description="How long before a due time a file counts for it. Default: by the gap."
    )

    @model_validator(mode="before")
    @classmethod
    def _expand_cron_shorthand(cls, value: Any) -> Any:
        return {"cron": value} if isinstance(value, str) else value

    @field_validator("cron")
    @classmethod
    def _validate_cron(cls, cron: str | None) -> str | None:
        try:
            if cron is not None:
                CronSim(cron, datetime.min)
        except CronSimError as error:
            raise ValueError(f"{str(error).lower()}; write cron as in '0 9 * * MON-FRI'") from None
        return cron

    @field_validator("timezone")
    @classmethod
    def _validate_timezone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError("name an IANA time zone, such as Europe/Berlin or UTC") from None
        return name

    @field_validator("at", mode="before")
    @classmethod
    def _parse_time_of_day(cls, value: Any) -> Any:
        if value is None or isinstance(value, time):
            return value
        for time_format in ("%H:%M", "%H:%M:%S"):
            try:
                return datetime.strptime(str(value), time_format).time()
            except ValueError:
                continue
        raise ValueError("write a time of day as 09:00, and its zone under timezone")

    @model_validator(mode="after")
    def _validate_single_rule(self) -> Self:
        rules = (self.cron, self.every, self.day_of_month, self.business_day_of_month)
        if sum(rule is not None for rule in rules) != 1:
            raise ValueError("give one of cron, every, day_of_month or business_day_of_month")
        if self.cron and self.at is not None:
            raise ValueError("cron has its own time of day; leave out at")
        if not self.cron and self.at is None:
            raise ValueError("add the time of day that the file is due, as in at: '09:00'")
        return self

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def iter_due_times(self, start_time: datetime) -> Iterator[datetime]:
        """Yield the due times after `start_time`, in strictly ascending order."""
        iter_local_times = self._iter_cron_times if self.cron else self._iter_daily_times
        latest_time = start_time
        for local_time in iter_local_times(start_time):
            # Compare in UTC: within one zone, Python ignores the repeated hour.
            due_time = local_time.astimezone(UTC)
            if due_time > latest_time:
                latest_time = due_time
                yield due_time

    def get_next_due_time(self, start_time: datetime) -> datetime | None:
        return next(self.iter_due_times(start_time), None)

    def get_previous_due_time(self, end_time: datetime) -> datetime | None:
        """Return the last due time at or before `end_time`."""
        lookback = timedelta(minutes=5)
        while lookback < 6 * _SEARCH_HORIZON:
            candidates = self.iter_due_times(end_time - lookback)
            if due_times := list(takewhile(lambda due_time: due_time <= end_time, candidates)):
                return due_times[-1]
            lookback *= 6
        return None

    def match_due_time(self, arrival: datetime, grace: timedelta) -> datetime | None:
        """Return the due time that a file received at `arrival` satisfies.

        The result depends only on `arrival`, so a second file for one due time is a correction.
        """
        previous_due = self.get_previous_due_time(arrival)
        next_due = self.get_next_due_time(arrival)
        if previous_due is None or next_due is None:
            return previous_due or next_due
        if arrival == previous_due or arrival <= previous_due + grace < next_due:
            return previous_due
        early_window = self._compute_early_window(previous_due, next_due)
        return next_due if next_due - arrival <= early_window else previous_due

    def _compute_early_window(self, previous_due: datetime, due_time: datetime) -> timedelta:
        gap = due_time - previous_due
        if self.early is not None:
            return self.early
        if gap < 23 * HOUR:  # The day on which clocks go forward is still a day.
            return gap / 2
        if gap > 6 * DAY:
            return gap / 4
        midnight = datetime.combine(due_time.astimezone(self.zone), time(), self.zone)
        return min(max(due_time - midnight, 6 * HOUR), 18 * HOUR)

    def _iter_cron_times(self, start_time: datetime) -> Iterator[datetime]:
        last_due_time = start_time
        for local_time in CronSim(self.cron or "", start_time.astimezone(self.zone)):
            if not self._is_holiday(local_time.date()):
                last_due_time = local_time
                yield local_time
            elif local_time - last_due_time > _SEARCH_HORIZON:
                return

    def _iter_daily_times(self, start_time: datetime) -> Iterator[datetime]:
        # Start a month early: a holiday can push a day into the next month.
        month = (start_time.astimezone(self.zone).date().replace(day=1) - DAY).replace(day=1)
        while True:
            day_count = monthrange(month.year, month.month)[1]
            days = [month + day_offset * DAY for day_offset in range(day_count)]
            for day in self._iter_due_days(days):
                if day >= start_time.date() - DAY:
                    yield datetime.combine(day, self.at or time(), self.zone)
            month = days[-1] + DAY

    def _iter_due_days(self, month_days: list[date]) -> Iterator[date]:
        if self.every == "day":
            yield from (day for day in month_days if not self._is_holiday(day))
        elif self.every == "business_day":
            yield from filter(self._is_business_day, month_days)
        elif self.business_day_of_month:
            yield from _select_nth_day(
                list(filter(self._is_business_day, month_days)), self.business_day_of_month
            )
        elif self.day_of_month:
            [day] = _select_nth_day(month_days, self.day_of_month)
            while (self.holidays or self.days_off) and not self._is_business_day(day):
                day += DAY
            yield day

    def _is_holiday(self, day: date) -> bool:
        return day in self.days_off or is_holiday(day, self.holidays)

    def _is_business_day(self, day: date) -> bool:
        return not is_weekend(day, self.holidays) and not self._is_holiday(day)


def _select_nth_day(days: list[date], number: int | Literal["last"]) -> list[date]:
    return (days if number == "last" else days[:number])[-1:]
