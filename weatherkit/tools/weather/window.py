"""The requested days and hours, extracted from the providers' data."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from weatherkit.errors import ToolError
from weatherkit.tools.dates.date_range import DAY_PARTS, HourRange
from weatherkit.tools.weather import sky
from weatherkit.tools.weather.readings import (
    HOUR_SECONDS,
    AirData,
    AirReading,
    Alert,
    Hour,
    Quantity,
    WeatherData,
    get_values,
)
from weatherkit.tools.weather.units import Units

LIKELY_PERCENT = 50
# Current conditions that a provider may omit. They default to the current hour's values.
HOURLY_FALLBACK_FIELDS = ("wind_direction", "visibility", "uv")
RANGE_QUANTITIES: tuple[Quantity, ...] = ("temperature", "feels_like", "humidity")

HourPredicate = Callable[[Hour], object]


class Period(NamedTuple):
    """One day, or the requested part of it."""

    day: date
    start: float  # Unix time
    end: float
    hours: Sequence[Hour]  # only those that have readings
    data: WeatherData

    @property
    def is_partial(self) -> bool:
        """Whether some of its hours are absent from `hours`."""
        return len(self.hours) < (self.end - self.start) // HOUR_SECONDS

    def iter_later_hours(self) -> Iterator[Hour]:
        """Yield the rest of the forecast after `hours`."""
        rows = self.data.hours.iter_rows(self.hours[-1].start + HOUR_SECONDS)
        return (Hour(*row) for row in rows)


@dataclass(frozen=True, eq=False)
class WeatherWindow:
    """The input of a report: the readings and alerts for the requested time at one place."""

    days: Sequence[date]  # as requested
    hour_range: HourRange | None  # on each day; None for whole days
    periods: Sequence[Period]  # only for the days that have readings
    now: datetime  # in the place's time zone
    units: Units
    is_past: bool  # whether the whole window has ended
    current: Hour | None = None  # set if the window is one period that includes `now`
    alerts: Sequence[Alert] | None = ()  # most dangerous first; None if the request failed
    has_alert_service: bool = False
    topic_alerts: Sequence[Alert] = ()  # those of `alerts` that concern the report's topic
    air_error: ToolError | None = None  # why air quality could not be fetched

    @property
    def is_multi_day(self) -> bool:
        """Whether more than one day was requested."""
        return len(self.days) > 1

    @cached_property
    def hours(self) -> list[Hour]:
        """The hours of all periods."""
        return [hour for period in self.periods for hour in period.hours]

    @cached_property
    def upcoming(self) -> WeatherWindow:
        """The window restricted to the current hour and later ones."""
        return self._select_hours(lambda hours: hours[self._count_elapsed(hours) :])

    @cached_property
    def elapsed(self) -> WeatherWindow:
        """The window restricted to the hours that have ended."""
        return self._select_hours(lambda hours: hours[: self._count_elapsed(hours)])

    @cached_property
    def worst_air(self) -> AirReading:
        """The maximum of each pollutant, which yields the index of the worst hour."""
        columns = zip(*get_values(self.hours, "air"), strict=True)
        return AirReading(*(max(set(column) - {None}, default=None) for column in columns))

    @cached_property
    def daily_windows(self) -> list[WeatherWindow]:
        """One window for each period, with the alerts that overlap it."""
        return [self._make_daily_window(period) for period in self.periods]

    @cached_property
    def daylight_hours(self) -> list[Hour]:
        """The hours from sunrise to sunset, or from 06:00 to 18:00 if those are unknown."""
        daylight: list[Hour] = []
        for day, _, _, hours, data in self.periods:
            default = (datetime.combine(day, time(hour), self.now.tzinfo) for hour in (6, 18))
            sunrise, sunset = data.sun_times.get(day) or map(datetime.timestamp, default)
            daylight += (
                hour for hour in hours if sunrise <= hour.start + HOUR_SECONDS / 2 < sunset
            )
        return daylight

    @cached_property
    def _empty(self) -> WeatherWindow:
        """The window without periods, which is the result of most filters."""
        return replace(self, periods=[])

    def filter_hours(self, predicate: HourPredicate) -> WeatherWindow:
        """Keep the hours that satisfy `predicate`, and the periods that have any."""
        return self._select_hours(lambda hours: list(filter(predicate, hours)))

    def filter_available(self, quantities: Sequence[Quantity]) -> WeatherWindow:
        """Keep the hours that have any of `quantities`, or every hour if that is empty."""
        if not quantities or len(get_values(self.hours, quantities[0])) == len(self.hours):
            return self
        return self.filter_hours(
            lambda hour: any(getattr(hour, quantity) is not None for quantity in quantities)
        )

    def exclude_days(self, other: WeatherWindow) -> WeatherWindow:
        """Drop the periods of the days for which `other` has a period."""
        days = {period.day for period in other.periods}
        return replace(self, periods=[period for period in self.periods if period.day not in days])

    def _count_elapsed(self, hours: Sequence[Hour]) -> int:
        """Return how many of the sorted `hours` have ended."""
        if self.is_past:  # in a half-hour zone, the last hour of a past day may not have ended
            return len(hours)
        return bisect(hours, self.now.timestamp() - HOUR_SECONDS, key=attrgetter("start"))

    def _select_hours(self, select: Callable[[Sequence[Hour]], Sequence[Hour]]) -> WeatherWindow:
        """Return the window with `select` applied to each period's hours, without empty periods."""
        periods = [
            Period(day, start, end, selected, data)
            for day, start, end, hours, data in self.periods
            if (selected := select(hours))
        ]
        if periods == self.periods:
            return self
        return replace(self, periods=periods) if periods else self._empty

    def _make_daily_window(self, period: Period) -> WeatherWindow:
        """Return the window of `period` alone, with the alerts that overlap it."""
        is_past = period.end <= self.now.timestamp()

        def filter_alerts(alerts: Sequence[Alert]) -> list[Alert]:
            return [
                alert
                for alert in alerts
                if not is_past and alert.overlaps(period.start, period.end)
            ]

        return replace(
            self,
            days=[period.day],
            periods=[period],
            is_past=is_past,
            alerts=self.alerts and filter_alerts(self.alerts),
            topic_alerts=filter_alerts(self.topic_alerts),
        )


def get_bounds(day: date, hour_range: HourRange | None, now: datetime) -> tuple[float, float]:
    """Return the start and end of `hour_range` on `day`, in Unix time."""
    midnight = datetime.combine(day, time(), now.tzinfo)
    offsets = (hour_range.start, hour_range.end) if hour_range else (0, 24)
    start, end = (midnight + timedelta(hours=offset) for offset in offsets)
    # A named part of today starts at the current hour: at 23:00, the high of "tonight" is not the
    # reading at 18:00. "Last night", "2pm to 8pm" and "the past six hours" keep their past hours.
    is_named_part = hour_range in DAY_PARTS.values()
    if is_named_part and day == now.date() and start < now < end - timedelta(hours=1):
        start = now.replace(minute=0, second=0, microsecond=0)
    return start.timestamp(), end.timestamp()


def extract_period(
    day: date, hour_range: HourRange | None, now: datetime, data: WeatherData, air: AirData | None
) -> Period:
    """Return the readings for `hour_range` on `day`, reconciled with the current conditions."""
    start, end = get_bounds(day, hour_range, now)
    # In a half-hour zone, `hour_range` starts in the middle of a row, which must be included.
    first = start - HOUR_SECONDS + 1 if hour_range else start
    air_rows = air.hours.iter_rows(first, end) if air else ()
    air_by_time = {row[0]: _make_air_reading(row[1:]) for row in air_rows}
    rows = data.hours.iter_rows(first, end)
    hours = [Hour._make((*row, air_by_time.get(row[0]))) for row in rows]
    if first <= now.timestamp():
        current = get_current_conditions(now, data, air)
        for index, hour in enumerate(hours):
            if hour.start + HOUR_SECONDS <= now.timestamp():
                hours[index] = hour._replace(rain_chance=None)  # meaningless for a past hour
            elif current and hour.start <= now.timestamp():
                hours[index] = _merge_current(hour, current, hours)
    available = [hour for hour in hours if hour.temperature is not None or hour.sky is not None]
    return Period(day, start, end, available, data)


def get_current_conditions(now: datetime, data: WeatherData, air: AirData | None) -> Hour | None:
    """Return the current conditions with their air quality, or None if `data` has none."""
    if not data.current:
        return None
    hour = Hour(*next(data.hours.iter_rows(now.timestamp() - HOUR_SECONDS + 1), (0,)))
    missing = [name for name in HOURLY_FALLBACK_FIELDS if getattr(data.current, name) is None]
    current = data.current._replace(**{name: getattr(hour, name) for name in missing})
    return current._replace(air=_make_air_reading(air.current) if air else None)


def _make_air_reading(values: Sequence[float | None]) -> AirReading | None:
    """Return an `AirReading` of `values`, or None if all are missing."""
    return AirReading._make(values) if values.count(None) < len(values) else None


def _merge_current(hour: Hour, current: Hour, period_hours: Sequence[Hour]) -> Hour:
    """Return the current `hour`, adjusted so that no summary can contradict `current`."""
    changes: dict[str, Any] = {"air": current.air or hour.air}
    if current.sky not in sky.FAIR:
        changes["sky"] = sky.get_most_severe([hour.sky, current.sky])
    if current.sky in sky.WET and (hour.rain_chance or 0) < LIKELY_PERCENT:
        changes["rain_chance"] = 100
    if (current.wind or 0) > (hour.wind or 0):
        changes |= {"wind": current.wind, "wind_direction": current.wind_direction}
    if (current.gusts or 0) > (hour.gusts or 0):
        changes["gusts"] = current.gusts
    if current.visibility is not None:
        changes["visibility"] = min(get_values([hour, current], "visibility"))
    # Only a value outside the period's range replaces the hour's, which may itself be an extreme.
    for quantity in RANGE_QUANTITIES:
        value, values = getattr(current, quantity), get_values(period_hours, quantity)
        if value is not None and values and not min(values) <= value <= max(values):
            changes[quantity] = value
    return hour._replace(**changes)
