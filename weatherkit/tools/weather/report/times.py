"""Format dates, clock times and their ranges."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import TypeVar

from weatherkit.language import WEEKDAYS, Text
from weatherkit.tools.weather.readings import HOUR_SECONDS, Hour
from weatherkit.tools.weather.report.phrases import (
    append_parenthetical,
    format_list,
    format_optional,
    format_range,
    join_phrases,
)
from weatherkit.tools.weather.window import WeatherWindow, get_bounds

T = TypeVar("T")

MAX_LISTED_ITEMS = 5  # more days or intervals than this are shown as ranges

DATE = Text("{weekday} {day}", "{day} {weekday}")
ON_DAYS = Text("on {value}", "{value}")
AT_TIME = Text("at {value}", "{value}")
INTERMITTENT = Text("on and off {value}", "{value} 间或")


def format_date(day: date) -> str:
    """Return `day` as "Friday 2027-03-19"."""
    return DATE(weekday=WEEKDAYS[day.weekday()], day=day)


def format_date_range(first: date, last: date) -> str:
    """Return "first to last", or one date if they are equal."""
    return format_range(format_date(first), format_date(last))


def format_date_ranges(days: Sequence[date]) -> str:
    """Return sorted `days` as a list in which consecutive days form a range."""
    return format_list(format_date_range(*run) for run in _find_runs(days, timedelta(1)))


def format_on_days(days: Sequence[date]) -> str:
    """Return "on" and the days, or "" if there are none."""
    is_long = len(days) > MAX_LISTED_ITEMS
    text = format_date_ranges(days) if is_long else format_list(map(format_date, days))
    return format_optional(ON_DAYS, text)


def format_window(window: WeatherWindow) -> str:
    """Return the window's days, and its hours unless they cover the whole day."""
    days = format_date_ranges([period.day for period in window.periods] or window.days)
    if window.hour_range:
        return join_phrases(days, format_day_part(window))
    return append_parenthetical(days, format_partial_hours(window))


def format_day_part(window: WeatherWindow) -> str:
    """Return the window's hours as "Morning (06:00–12:00)", or "" for whole days."""
    if not window.hour_range:
        return ""
    start, end = get_bounds(window.days[-1], window.hour_range, window.now)
    hours = format_partial_hours(window) or _format_clock_range(start, end, window)
    return append_parenthetical(window.hour_range.name(), hours)


def format_partial_hours(window: WeatherWindow) -> str:
    """Return a partial day's available hours, so that their high is not read as the day's."""
    is_partial = any(period.is_partial for period in window.periods)
    return format_times(window) if is_partial and not window.is_multi_day else ""


def format_times(window: WeatherWindow) -> str:
    """Return when the window's hours occur: as days if it is multi-day, or else as intervals."""
    if window.is_multi_day:
        return format_on_days([period.day for period in window.periods])
    runs = _find_runs([hour.start for hour in window.hours], HOUR_SECONDS)
    if len(runs) > MAX_LISTED_ITEMS:
        start, end = runs[0][0], runs[-1][1] + HOUR_SECONDS
        return INTERMITTENT(value=_format_clock_range(start, end, window))
    return format_list(
        _format_clock_range(first, last + HOUR_SECONDS, window) for first, last in runs
    )


def format_hour_time(hour: Hour, window: WeatherWindow) -> str:
    """Return when `hour` occurs, with the precision of `format_times`."""
    if window.is_multi_day:
        return format_on_days([period.day for period in window.periods if hour in period.hours][:1])
    return AT_TIME(value=format_clock(hour.start, window))


def format_clock(timestamp: float, window: WeatherWindow, with_weekday: bool = False) -> str:
    """Return the local time, with its weekday if the window extends far into the next day."""
    local_time, hours = datetime.fromtimestamp(timestamp, window.now.tzinfo), window.hour_range
    if with_weekday or (hours and hours.end - hours.start > 12 and hours.end > 24):
        return f"{WEEKDAYS[local_time.weekday()]} {local_time:%H:%M}"
    return f"{local_time:%H:%M}"


def format_datetime(timestamp: float, now: datetime) -> str:
    """Return the date and time of `timestamp` in the time zone of `now`."""
    local_time = datetime.fromtimestamp(timestamp, now.tzinfo)
    return f"{format_date(local_time.date())} {local_time:%H:%M}"


def _format_clock_range(start: float, end: float, window: WeatherWindow) -> str:
    """Return the Unix times `start` and `end` as local times, such as "18:00–24:00"."""
    end_text = format_clock(end, window)
    # Use a dash even in Chinese, because Markdown renders ~ as strikethrough.
    return f"{format_clock(start, window)}–{'24:00' if end_text == '00:00' else end_text}"


def _find_runs(items: Sequence[T], step: object) -> list[tuple[T, T]]:
    """Return the first and last item of each run of items that are `step` apart."""
    runs: list[tuple[T, T]] = []
    for item in items:
        extends_run = runs and item - runs[-1][1] == step  # type: ignore[operator]
        runs.append((runs.pop()[0] if extends_run else item, item))
    return runs
