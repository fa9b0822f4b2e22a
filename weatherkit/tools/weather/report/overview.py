"""The overview: the report for a question with no topic, which has all the main readings."""

from weatherkit.language import Text
from weatherkit.tools.weather.readings import get_max
from weatherkit.tools.weather.report import advice, air, answers, events, missing_data, summaries
from weatherkit.tools.weather.report.phrases import (
    append_parenthetical,
    format_optional,
    join_phrases,
    prepend_label,
)
from weatherkit.tools.weather.report.times import (
    format_date_ranges,
    format_day_part,
    format_on_days,
    format_partial_hours,
    format_window,
)
from weatherkit.tools.weather.window import WeatherWindow

NOW = Text("Now", "现在")
RELATIVE_DAYS = {
    -1: Text("Yesterday", "昨天"),
    0: Text("Today", "今天"),
    1: Text("Tomorrow", "明天"),
}
ALL_DAY = Text("All day", "全天")
SUN = Text("Sun", "日照")
AIR = Text("Air", "空气")
POLLUTED_DAYS = Text("polluted {value}", "{value} 有污染")


def format_headline(place_name: str, window: WeatherWindow) -> str:
    """Return the place and the days, with the local time if the window is the whole of today."""
    days = format_date_ranges([period.day for period in window.periods])
    is_today = window.days == [window.now.date()] and not window.hour_range
    return prepend_label(place_name, f"{days} {window.now:%H:%M}" if is_today else days)


def format_items(window: WeatherWindow) -> list[str]:
    """Return the overview's list items, some of which may be empty."""
    if window.is_multi_day:
        items = [_format_day_item(day) for day in window.daily_windows]
    else:
        items = _format_period_items(window)
    is_whole_day = not (window.is_multi_day or window.hour_range)
    shows_uv = is_whole_day or advice.can_sunburn(get_max(window.hours, "uv"))
    sun = join_phrases(
        summaries.format_sun_times(window) if is_whole_day else "",
        summaries.format_peak_uv(window) if shows_uv else "",
    )
    return [
        *items,
        prepend_label(SUN, sun),
        _format_air_item(window),
        missing_data.format_missing_quantities(
            window, ["sky", "temperature", "wind", *missing_data.FORECAST_ONLY]
        ),
    ]


def _format_period_items(window: WeatherWindow) -> list[str]:
    """Return the list items of a one-day window: now, its main readings, and rain or snow."""
    day_name = RELATIVE_DAYS.get((window.days[0] - window.now.date()).days, ALL_DAY)
    day_label = append_parenthetical(day_name(), format_partial_hours(window))
    return [
        prepend_label(NOW, summaries.format_current_conditions(window)),
        prepend_label(format_day_part(window) or day_label, answers.format_main_readings(window)),
        *(
            events.format_occurrences(event, window)
            for event in (events.RAIN, events.SNOW, events.LOW_VISIBILITY)
        ),
    ]


def _format_day_item(day: WeatherWindow) -> str:
    """Return the list item for one day of several. It includes the wind only if that is strong."""
    is_windy = (get_max(day.hours, "wind") or 0) >= summaries.STRONG_WIND_KMH
    readings = answers.format_main_readings(day) if is_windy else summaries.format_conditions(day)
    return prepend_label(format_window(day), readings)


def _format_air_item(window: WeatherWindow) -> str:
    """Return the list item for air quality, which names any polluted days."""

    def is_polluted(candidate: WeatherWindow) -> bool:
        return air.get_index(candidate.worst_air) > air.SENSITIVE_THRESHOLD

    daily_windows = window.daily_windows if window.is_multi_day and is_polluted(window) else []
    days = format_on_days([day.days[0] for day in daily_windows if is_polluted(day)])
    text = join_phrases(summaries.format_air_quality(window), format_optional(POLLUTED_DAYS, days))
    return prepend_label(AIR, text)
