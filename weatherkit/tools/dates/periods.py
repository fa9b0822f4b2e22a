"""Arithmetic on weeks and months. Weeks begin on Monday."""

from datetime import date, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from weatherkit.tools.dates.date_range import DateRange, make_date_range
from weatherkit.tools.dates.patterns import WEEKDAY_NAMES

DAY = timedelta(1)
TWO_WEEKS = timedelta(14)


class DateContext(NamedTuple):
    """The reference values against which a date phrase is evaluated."""

    today: date
    country: str = ""
    anchor: date | None = None  # the preceding date: Friday, in "Friday to Monday"
    year: int | None = None  # set if the text has an explicit year
    date_order: str = ""  # the expected field order of numeric dates: "MDY", "DMY" or "YMD"
    prefers_future: bool = False  # a meeting, unlike a weather query, is rarely in the past


def select_in_month(month: DateRange, selector: str) -> DateRange:
    """Return the dates of `month` for `selector`: "" (all), "20th", "#2 sunday" or "#last week".

    Raises ValueError if the month has no such date.
    """
    if not selector:
        return month
    if not selector.startswith("#"):
        return make_date_range(month.start_date.replace(day=int(selector.removesuffix("th"))))
    ordinal, unit = selector[1:].split()
    starts = month.list_dates()
    day_count = {"week": 7, "weekend": 2}.get(unit, 1)
    if unit == "week":
        starts = [starts[-7]] if ordinal == "last" else starts[::7]
    elif unit != "day":
        weekday = get_weekday_index("saturday" if unit == "weekend" else unit)
        starts = [day for day in starts if day.weekday() == weekday]
    if ordinal != "last" and not 0 < int(ordinal) <= len(starts):
        raise ValueError(f"the month has no {selector!r}")
    start = starts[-1 if ordinal == "last" else int(ordinal) - 1]
    return make_date_range(start, day_count, allows_partial=day_count > 1)


def drop_past_dates(dates: DateRange, today: date) -> DateRange:
    """Return `dates` starting from `today` if it contains `today`, and unchanged otherwise."""
    return dates._replace(start_date=today) if dates.start_date < today <= dates.end_date else dates


def make_duration(count: str, unit: str) -> relativedelta:
    """Return `count` times `unit`, which is day, week, month or year."""
    days, months = {"day": (1, 0), "week": (7, 0), "month": (0, 1), "year": (0, 12)}[unit]
    return relativedelta(days=days, months=months) * int(count)


def get_modifier_offset(modifier: str) -> int:
    """Return the signed number of periods in `modifier`: 2 for "next next", -1 for "last"."""
    return modifier.count("next") - modifier.count("last") - modifier.count("past")


def get_weekday_index(weekday: str) -> int:
    """Return 0 for "monday" to 6 for "sunday"."""
    return WEEKDAY_NAMES.index(weekday)


def get_week_start(day: date) -> date:
    """Return the Monday of the week that contains `day`."""
    return day - DAY * day.weekday()


def get_month_range(day: date) -> DateRange:
    """Return the calendar month that contains `day`."""
    return DateRange(day.replace(day=1), day + relativedelta(day=31), allows_partial=True)
