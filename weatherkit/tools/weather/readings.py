"""Weather data in a provider-independent form: °C, km/h, mm and per cent, or None if missing."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from math import inf
from operator import attrgetter
from statistics import fmean
from typing import Any, Literal, NamedTuple

HOUR_SECONDS = 3600
SNOW_CM_PER_MM = 0.7  # Open-Meteo's ratio of snow depth to water equivalent

Quantity = Literal[
    "temperature", "feels_like", "humidity", "wind", "visibility", "uv", "sky", "rain_chance",
    "precipitation", "snowfall", "gusts", "air",
]  # fmt: skip


class AirReading(NamedTuple):
    """The US air quality index, and pollutant concentrations in μg/m³."""

    us_aqi: float | None = None
    pm2_5: float | None = None
    pm10: float | None = None
    ozone: float | None = None
    nitrogen_dioxide: float | None = None
    sulphur_dioxide: float | None = None
    carbon_monoxide: float | None = None


class Hour(NamedTuple):
    """The readings of one hour, or the current conditions."""

    start: float  # Unix time
    # Instantaneous values at `start`:
    temperature: float | None = None
    feels_like: float | None = None
    humidity: float | None = None
    wind: float | None = None
    wind_direction: float | None = None  # degrees; the direction that it blows from
    visibility: float | None = None  # metres
    uv: float | None = None
    # Values for the whole hour:
    sky: int | None = None  # a WMO code
    rain_chance: float | None = None  # the probability of any precipitation, snow included
    precipitation: float | None = None  # rain plus the water equivalent of snow
    snowfall: float | None = None  # cm
    gusts: float | None = None
    air: AirReading | None = None


class HourlyTable(NamedTuple):
    """Hourly values stored by column, so that only the requested rows are ever unpacked."""

    start_times: Sequence[float]
    columns: Sequence[Sequence[Any]]

    def iter_rows(self, start: float, end: float = inf) -> Iterator[tuple[Any, ...]]:
        """Yield (start time, *values) for each hour that starts in [start, end)."""
        rows = slice(bisect_left(self.start_times, start), bisect_left(self.start_times, end))
        return zip(self.start_times[rows], *(column[rows] for column in self.columns), strict=True)


class SunTimes(NamedTuple):
    """One day's sunrise and sunset, in Unix time."""

    sunrise: float
    sunset: float


class WeatherData(NamedTuple):
    """A provider's whole response for a place, which is cached for later questions."""

    current: Hour | None
    hours: HourlyTable  # the fields of Hour, except `air`
    sun_times: Mapping[date, SunTimes]


class AirData(NamedTuple):
    """A provider's whole air quality response for a place."""

    current: AirReading
    hours: HourlyTable  # the fields of AirReading


class Alert(NamedTuple):
    """An official warning, watch, advisory or statement."""

    event: str
    sender: str
    start: float  # Unix time
    end: float | None  # None: until further notice
    danger: float  # on the scale of `report.hazards.Hazard.danger`
    is_local: bool  # whether it concerns conditions at the place, not only at sea or next week

    def overlaps(self, start: float, end: float = inf) -> bool:
        """Return whether the alert is in force at any time in [start, end)."""
        return self.start < end and (self.end is None or self.end > start)


def get_values(hours: Iterable[Hour], quantity: Quantity) -> list[Any]:
    """Return the values of `quantity` that are not missing."""
    return [value for value in map(attrgetter(quantity), hours) if value is not None]


def get_max(hours: Iterable[Hour], quantity: Quantity) -> float | None:
    """Return the maximum of `quantity`, or None if every value is missing."""
    return max(get_values(hours, quantity), default=None)


def get_min(hours: Iterable[Hour], quantity: Quantity) -> float | None:
    """Return the minimum of `quantity`, or None if every value is missing."""
    return min(get_values(hours, quantity), default=None)


def get_mean(hours: Iterable[Hour], quantity: Quantity) -> float:
    """Return the mean of `quantity`. Raises StatisticsError if every value is missing."""
    return fmean(get_values(hours, quantity))


def get_sum(hours: Iterable[Hour], quantity: Quantity) -> float:
    """Return the sum of `quantity`, rounded so that ten times 0.1 is exactly 1."""
    return round(sum(get_values(hours, quantity), 0.0), 2)
