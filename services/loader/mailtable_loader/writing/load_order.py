"""Determines which of two files has the newer data: by report date, and then by message time."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from mailtable_core.definitions.feed.model import Feed

# A report date that is further ahead of its mail is a typing error or an expiry date. If it
# decided the order, it would supersede every file until then.
MAX_REPORT_DATE_LEAD = timedelta(days=180)


class LoadOrder(NamedTuple):
    report_date: datetime | None
    arrival_key: tuple[datetime, int, int]

    def is_after(self, other: "LoadOrder") -> bool:
        if self.report_date and other.report_date and self.report_date != other.report_date:
            return self.report_date > other.report_date
        return self.arrival_key > other.arrival_key


def list_report_date_columns(feed: Feed) -> list[str]:
    """Return the metadata column `report_date`, or else all dates from the mail or a cell."""
    names = [
        name
        for name, column in feed.metadata.items()
        if column.is_extracted and column.type in ("date", "timestamp")
    ]
    return ["report_date"] if "report_date" in names else names


def compute_report_date(values: Iterable[object], received_at: datetime) -> datetime | None:
    """Return the latest plausible one of `values`, which are those of the report date columns."""
    timestamps = [
        value if isinstance(value, datetime) else datetime.combine(value, time(), UTC)
        for value in values
        if isinstance(value, date)
    ]
    latest_plausible = received_at + MAX_REPORT_DATE_LEAD
    return max((value for value in timestamps if value <= latest_plausible), default=None)
