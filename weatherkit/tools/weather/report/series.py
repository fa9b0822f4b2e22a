"""The daily values that the chart plots. This module does not import the plotting library."""

from datetime import date
from typing import NamedTuple

from weatherkit.language import convert_script
from weatherkit.places import Place
from weatherkit.tools.weather.readings import get_max, get_min
from weatherkit.tools.weather.units import Units
from weatherkit.tools.weather.window import WeatherWindow

MAX_TITLE_CHARS = 36


class ChartDay(NamedTuple):
    """One day's values, in °C and per cent."""

    high: float | None = None
    low: float | None = None
    rain_chance: float | None = None
    is_partial: bool = False  # whether they cover only some of its hours


class ChartSeries(NamedTuple):
    """One place's panel of the chart."""

    title: str
    units: Units
    days: dict[date, ChartDay]
    source: str


def make_series(place: Place, window: WeatherWindow, source: str) -> ChartSeries:
    """Return the high, low and chance of rain of each day in `window`."""
    days = {
        period.day: ChartDay(
            get_max(period.hours, "temperature"),
            get_min(period.hours, "temperature"),
            get_max(period.hours, "rain_chance"),
            is_partial=period.is_partial or bool(window.hour_range),
        )
        for period in window.periods
    }
    title = place.name if len(place.name) <= MAX_TITLE_CHARS else place.short_name
    return ChartSeries(convert_script(title or place.name), window.units, days, source)
