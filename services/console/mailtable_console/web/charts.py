"""Computes chart coordinates, in percent of the plot area. Templates render them as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from math import floor, log10

from mailtable_console.web.template_filters import (
    format_label,
    format_time_span,
    format_utc_time,
)
from mailtable_core.operations.deliveries import DeliverySummary
from mailtable_core.operations.monitoring.feeds import DueTime
from mailtable_core.statuses import DeliveryStatus
from mailtable_core.text import format_count

# The x axis always has this many slots, so a mark's width does not depend on their number.
MAX_MARKS = 30


@dataclass(frozen=True)
class ChartMark:
    x: float
    y: float  # From the top.
    state: str
    title: str
    day: str


@dataclass(frozen=True)
class Chart:
    marks: list[ChartMark]
    ticks: dict[float, str]
    limit: float | None = None


def build_row_count_chart(newest_first: Sequence[DeliverySummary]) -> Chart:
    axis_max = _round_up(max(map(_count_loaded_rows, newest_first), default=0))
    marks = [
        ChartMark(
            x=_compute_x_position(index),
            # A bar is at least 3% high, so that a delivery without rows is visible.
            y=min(97, 100 - 100 * _count_loaded_rows(delivery) / axis_max),
            state=delivery.status,
            title=f"{format_utc_time(delivery.received_at)}: "
            f"{delivery.filename}, {delivery.status}, "
            f"{format_count(_count_loaded_rows(delivery), 'row')}",
            day=f"{delivery.received_at:%-d %b}",
        )
        for index, delivery in enumerate(newest_first)
    ]
    return Chart(marks, {0: f"{axis_max:,}", 50: f"{axis_max // 2:,}", 100: "0"})


def build_arrival_chart(newest_first: Sequence[DueTime]) -> Chart:
    """Plot arrival times relative to the deadline. A missing file is plotted at the top."""
    offsets = [due.arrived_at - due.deadline if due.arrived_at else None for due in newest_first]
    max_offset = max([timedelta(minutes=1), *(abs(offset) for offset in offsets if offset)])
    unit = timedelta(minutes=1) if max_offset <= timedelta(hours=1) else timedelta(hours=1)
    axis_range = _round_up(max_offset / unit) * unit
    marks = [
        ChartMark(
            x=_compute_x_position(index),
            y=0 if offset is None else 50 - 50 * offset / axis_range,
            state=due.verdict,
            title=f"Due {format_utc_time(due.due_at)}: "
            f"{format_label(due.verdict).lower()}{_format_deadline_offset(offset)}",
            day=f"{due.due_at:%-d %b}",
        )
        for index, (due, offset) in enumerate(zip(newest_first, offsets, strict=True))
    ]
    return Chart(
        marks,
        {
            0: f"+{format_time_span(axis_range)}",
            50: "deadline",
            100: f"−{format_time_span(axis_range)}",
        },
        limit=50,
    )


def _count_loaded_rows(delivery: DeliverySummary) -> int:
    """An undone delivery keeps its row count."""
    return (delivery.rows or 0) if delivery.status == DeliveryStatus.LOADED else 0


def _format_deadline_offset(offset: timedelta | None) -> str:
    if offset is None:
        return ""
    direction = "after" if offset > timedelta(0) else "before"
    return f", {format_time_span(offset)} {direction} the deadline"


def _compute_x_position(index: int) -> float:
    return 100 - 100 * (index + 0.5) / MAX_MARKS


def _round_up(value: float) -> int:
    """Return a round number, not below `value`, whose half is whole."""
    magnitude = 10 ** floor(log10(max(value, 1)))
    steps = (int(magnitude * step) for step in (1, 1.2, 1.6, 2, 3, 4, 6, 8, 10))
    return next(axis_max for axis_max in steps if axis_max >= max(value, 1) and axis_max % 2 == 0)
