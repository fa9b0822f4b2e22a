"""The parsed value of a `when` argument: a range of dates, with an optional range of hours."""

from datetime import date, timedelta
from typing import NamedTuple

from weatherkit.language import Text


class HourRange(NamedTuple):
    """A named half-open range of hours within one day and the following night."""

    name: Text
    start: int  # hours since midnight
    end: int  # greater than 24 if the range ends on the following day


class DateRange(NamedTuple):
    """An inclusive range of dates."""

    start_date: date
    end_date: date
    hours: HourRange | None = None  # applies to each date
    allows_partial: bool = False  # for a week or a month, the available dates are sufficient
    selected_dates: tuple[date, ...] = ()  # for "Monday and Friday"; empty selects every date

    def list_dates(self) -> list[date]:
        """Return the selected dates in ascending order."""
        day_count = (self.end_date - self.start_date).days + 1
        return list(self.selected_dates) or [
            self.start_date + timedelta(offset) for offset in range(day_count)
        ]


# The order matters: `make_hour_range` names a range after the first part that contains it.
DAY_PARTS = {
    "predawn": HourRange(Text("Before dawn", "凌晨"), 0, 6),
    "morning": HourRange(Text("Morning", "上午"), 6, 12),
    "afternoon": HourRange(Text("Afternoon", "下午"), 12, 18),
    "evening": HourRange(Text("Evening", "晚上"), 18, 24),
    "dawn": HourRange(Text("Early morning", "清晨"), 4, 9),
    "noon": HourRange(Text("Midday", "中午"), 11, 14),
    "dusk": HourRange(Text("Dusk", "傍晚"), 16, 20),
    "night": HourRange(Text("Night", "夜间"), 18, 30),
    "daytime": HourRange(Text("Daytime", "白天"), 6, 18),
}
DEFAULT_HOURS_NAME = Text("These hours", "这段时间")


def make_hour_range(start: int, end: int) -> HourRange:
    """Return the range from `start` to `end`, named after an equal or enclosing day part."""
    parts = DAY_PARTS.values()
    equal = [part for part in parts if (part.start, part.end) == (start, end)]
    enclosing = equal or [part for part in parts if part.start <= start and end <= part.end]
    return HourRange(enclosing[0].name if enclosing else DEFAULT_HOURS_NAME, start, end)


def make_date_range(start: date, day_count: int = 1, allows_partial: bool = False) -> DateRange:
    """Return the `day_count` consecutive dates that begin on `start`."""
    return DateRange(start, start + timedelta(day_count - 1), allows_partial=allows_partial)
