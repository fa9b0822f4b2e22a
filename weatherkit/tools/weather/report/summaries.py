"""Summarize a window's readings as short phrases. A phrase is "" if its readings are missing."""

from collections.abc import Sequence
from operator import attrgetter

from weatherkit.language import Text
from weatherkit.tools.weather import sky
from weatherkit.tools.weather.readings import HOUR_SECONDS, Hour, get_max, get_min, get_values
from weatherkit.tools.weather.report import air, measures, precipitation
from weatherkit.tools.weather.report.hazards import FEELS_LIKE, GUSTS
from weatherkit.tools.weather.report.phrases import (
    NOW,
    format_optional,
    format_range,
    join_clauses,
    join_phrases,
)
from weatherkit.tools.weather.report.times import format_clock
from weatherkit.tools.weather.window import WeatherWindow

MIN_FEELS_LIKE_DIFFERENCE = 3  # °C
STRONG_WIND_KMH, STRONG_GUST_KMH = 39, 62  # forces 6 and 8

HIGH = Text("high {value}", "最高 {value}")
LOW = Text("low {value}", "最低 {value}")
HUMIDITY = Text("humidity {value}", "湿度 {value}")
WIND = Text("wind {value}", "{value}")
PEAK_WIND = Text("wind up to {value}", "{value}")
PEAK_UV = Text("UV index up to {value}", "紫外线指数最高 {value}")
WORST_AIR = Text("at worst {value}", "最高时 {value}")
SUN_TIMES = Text("sunrise {sunrise}, sunset {sunset}", "日出 {sunrise}，日落 {sunset}")
POLAR_NIGHT = Text("polar night, the sun does not rise", "极夜，太阳全天不升起")
POLAR_DAY = Text("polar day, the sun does not set", "极昼，太阳全天不落")


def format_current_conditions(window: WeatherWindow) -> str:
    """Return the current sky, temperature, humidity and wind."""
    if not (current := window.current):
        return ""
    wind = measures.format_wind(current.wind, current.wind_direction, window.units)
    return join_phrases(
        format_current_sky(window),
        format_current_temperature(window),
        format_optional(HUMIDITY, measures.format_percent(current.humidity)),
        format_optional(WIND, wind),
    )


def format_current_sky(window: WeatherWindow) -> str:
    """Return the name of the current weather code."""
    current = window.current
    return sky.NAMES[current.sky]() if current and current.sky is not None else ""


def format_current_temperature(window: WeatherWindow) -> str:
    """Return the current temperature and feels-like temperature."""
    current = window.current or Hour(0)
    return join_phrases(
        measures.format_temperature(current.temperature, window.units),
        format_optional(FEELS_LIKE, measures.format_temperature(current.feels_like, window.units)),
    )


def format_conditions(window: WeatherWindow) -> str:
    """Return the temperatures and precipitation, led by the sky if the window is one day."""
    return join_phrases(
        "" if window.is_multi_day else precipitation.format_sky(window),
        format_temperatures(window),
        precipitation.format_chance(window),
        precipitation.format_amounts(window),
    )


def format_temperatures(window: WeatherWindow) -> str:
    """Return the high, the low and, if it differs much, the feels-like range."""
    high, low = get_max(window.hours, "temperature"), get_min(window.hours, "temperature")
    return join_phrases(
        format_optional(HIGH, measures.format_temperature(high, window.units)),
        format_optional(LOW, measures.format_temperature(low, window.units)),
        format_feels_like(window),
    )


def format_feels_like(window: WeatherWindow) -> str:
    """Return the range from `get_feels_like_range`."""
    limits = get_feels_like_range(window.hours) or ()
    texts = (measures.format_temperature(limit, window.units) for limit in limits)
    return format_optional(FEELS_LIKE, format_range(*texts))


def get_feels_like_range(hours: Sequence[Hour]) -> tuple[float, float] | None:
    """Return the minimum and maximum feels-like, or None if both are near the air temperature's."""
    apparent, actual = get_values(hours, "feels_like"), get_values(hours, "temperature")
    if not (apparent and actual):
        return None
    difference = max(abs(extreme(apparent) - extreme(actual)) for extreme in (min, max))
    return (min(apparent), max(apparent)) if difference >= MIN_FEELS_LIKE_DIFFERENCE else None


def format_humidity(window: WeatherWindow) -> str:
    """Return the range of relative humidity."""
    limits = (get_min(window.hours, "humidity"), get_max(window.hours, "humidity"))
    return format_optional(HUMIDITY, format_range(*map(measures.format_percent, limits)))


def has_strong_wind(hour: Hour) -> bool:
    """Return whether the hour's wind or gusts are strong enough to hinder outdoor plans."""
    return (hour.wind or 0) >= STRONG_WIND_KMH or (hour.gusts or 0) >= STRONG_GUST_KMH


def format_peak_wind(window: WeatherWindow) -> str:
    """Return the strongest wind with its direction, and the strongest gust."""
    hours = (hour for hour in window.hours if hour.wind is not None)
    peak = max(hours, key=attrgetter("wind"), default=Hour(0))
    wind = measures.format_wind(peak.wind, peak.wind_direction, window.units)
    gusts = measures.format_speed(get_max(window.hours, "gusts"), window.units)
    return join_phrases(format_optional(PEAK_WIND, wind), format_optional(GUSTS, gusts))


def format_peak_uv(window: WeatherWindow) -> str:
    """Return the maximum UV index."""
    return format_optional(PEAK_UV, measures.format_uv(get_max(window.hours, "uv")))


def count_sunny_hours(window: WeatherWindow) -> int:
    """Return the number of daylight hours with a clear or mainly clear sky."""
    return sum(hour.sky in sky.SUNNY for hour in window.daylight_hours)


def get_sunny_fraction(window: WeatherWindow) -> float:
    """Return the fraction of daylight hours that are sunny, or 0 without daylight."""
    return round(count_sunny_hours(window) / max(len(window.daylight_hours), 1), 2)


def count_cloudy_hours(window: WeatherWindow) -> int:
    """Return the number of hours whose sky is neither clear nor mainly clear."""
    return sum(hour.sky not in sky.SUNNY for hour in window.hours)


def format_air_quality(window: WeatherWindow) -> str:
    """Return the current air quality, and the worst to come if its category is higher."""
    if not (window.current and (current := window.current.air)):
        return format_optional(WORST_AIR, air.format_air(window.worst_air))
    worst = window.upcoming.worst_air
    is_worsening = air.get_grade(worst) > air.get_grade(current)
    return join_clauses(
        format_optional(NOW, air.format_air(current)),
        format_optional(WORST_AIR, air.format_air(worst)) if is_worsening else "",
    )


def format_sun_times(day: WeatherWindow) -> str:
    """Return the sunrise and sunset of the window's first day."""
    if not day.periods or not (times := day.periods[0].data.sun_times.get(day.periods[0].day)):
        return ""
    sunrise, sunset = times
    if sunrise == sunset:
        return POLAR_NIGHT()
    if sunset - sunrise >= 24 * HOUR_SECONDS:
        return POLAR_DAY()
    return SUN_TIMES(sunrise=format_clock(sunrise, day), sunset=format_clock(sunset, day))
