"""Sort keys that order days or places by a topic.

Each key is monotonic: a window that is at least as wet, windy or dangerous in every reading never
gets a lower one. Values are rounded as displayed, so that equal figures rank equally.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from weatherkit.language import Text
from weatherkit.tools.weather.readings import Hour, get_max, get_mean, get_min, get_sum
from weatherkit.tools.weather.report import air, events, hazards, measures, precipitation
from weatherkit.tools.weather.report.phrases import join_phrases
from weatherkit.tools.weather.report.times import format_on_days
from weatherkit.tools.weather.window import WeatherWindow

Rank = list[float]  # compared lexicographically

GUST_FACTOR = 1.5  # the typical ratio of gusts to sustained wind over land

LABEL_ON_DAYS = Text("{label} {days}", "{days} {label}")


class Ranking(NamedTuple):
    """How a topic orders windows, and the labels of the two ends."""

    get_rank: Callable[[WeatherWindow], Rank]
    highest_label: Text
    lowest_label: Text
    is_higher_better: bool | None = False  # None if neither end is favourable
    # The current value and its text, for a topic whose places are also compared as of now.
    get_current: Callable[[WeatherWindow], tuple[float, str] | None] = lambda _: None


def rank_rain(window: WeatherWindow) -> Rank:
    """Rank by the amount of rain in mm, plus its peak probability from 0 to 1."""
    return _rank_precipitation(window, events.RAIN, precipitation.sum_rain_mm)


def rank_snow(window: WeatherWindow) -> Rank:
    """Rank by the depth of snow in cm, plus its peak probability from 0 to 1."""
    return _rank_precipitation(window, events.SNOW, precipitation.sum_snow_cm)


def rank_storms(window: WeatherWindow) -> Rank:
    """Rank by the danger of storms and storm alerts, then by their duration and precipitation."""
    dangers = [alert.danger for alert in window.topic_alerts]
    dangers += [
        hazard.danger for hazard in hazards.find_hazards(window) if hazard.kind in ("storm", "wind")
    ]
    hours = window.filter_hours(events.STORMS.is_likely).hours
    return [*_rank_dangers(dangers), len(hours), round(get_sum(hours, "precipitation"), 1)]


def rank_fog(window: WeatherWindow) -> Rank:
    """Rank by the hours of dense fog, then by all foggy hours, then by their lowest visibility."""
    hours = window.filter_hours(events.FOG_OR_LOW_VISIBILITY.is_likely).hours
    dense_count = sum(map(hazards.has_dense_fog, hours))
    return [dense_count, len(hours), -round(get_min(hours, "visibility") or 0, -1)]


def rank_danger(window: WeatherWindow) -> Rank:
    """Rank by the worst hazard or alert, then by all of them, then by the hazards' duration."""
    hour_count = sum(len(hazard.window.hours) for hazard in hazards.find_hazards(window))
    return [*_rank_dangers(hazards.list_dangers(window)), hour_count]


def rank_temperature(window: WeatherWindow) -> Rank:
    """Rank several days by their mean temperature, and one day by its high, then its low."""
    aggregates = [get_mean] if window.is_multi_day else [get_max, get_min]
    return [round(aggregate(window.hours, "temperature") or 0, 1) for aggregate in aggregates]


def get_current_temperature(window: WeatherWindow) -> tuple[float, str] | None:
    """Return the current temperature in °C and as text, or None if the window has none."""
    if not window.current or window.current.temperature is None:
        return None
    celsius = round(window.current.temperature, 1)
    return celsius, measures.format_temperature(celsius, window.units)


def rank_wind(window: WeatherWindow) -> Rank:
    """Rank by the peak wind or the wind that the peak gust implies, whichever is higher."""
    wind = round(get_max(window.hours, "wind") or 0)
    gusts = round(get_max(window.hours, "gusts") or 0)
    return [max(wind, round(gusts / GUST_FACTOR)), wind, gusts]


def rank_air(window: WeatherWindow) -> Rank:
    """Rank by the worst air quality index, ignoring the elapsed hours of a current window."""
    return [air.get_index((window.upcoming if window.current else window).worst_air)]


def format_extreme_days(window: WeatherWindow, ranking: Ranking) -> str:
    """Return the days at both ends of `ranking`, or "" if all days rank equally.

    A day under an official alert on the topic is never named as the favourable end.
    """
    ranks = {day: ranking.get_rank(day) for day in window.daily_windows}
    highest, lowest = max(ranks.values()), min(ranks.values())
    if highest == lowest:
        return ""

    def format_end(label: Text, rank: Rank, is_favourable: bool) -> str:
        days = [
            day.days[0]
            for day in ranks
            if ranks[day] == rank and not (is_favourable and day.topic_alerts)
        ]
        return LABEL_ON_DAYS(label=label, days=format_on_days(days)) if days else ""

    return join_phrases(
        format_end(ranking.highest_label, highest, ranking.is_higher_better is True),
        format_end(ranking.lowest_label, lowest, ranking.is_higher_better is False),
    )


def _rank_precipitation(
    window: WeatherWindow, event: events.Event, sum_amount: Callable[[Sequence[Hour]], float]
) -> Rank:
    """Rank by amount plus peak probability, then by likely hours, then by possible hours."""
    hours = window.filter_hours(event.is_possible).hours
    # An elapsed hour has no probability: its precipitation is certain.
    chances = [100 if hour.rain_chance is None else round(hour.rain_chance) for hour in hours]
    score = round(sum_amount(hours), 1) + max(chances, default=0) / 100
    return [round(score, 2), sum(map(bool, map(event.is_likely, hours))), len(hours)]


def _rank_dangers(dangers: list[float]) -> Rank:
    """Rank by the worst of `dangers`, then by their sum."""
    return [round(max(dangers, default=0), 2), round(sum(dangers), 2)]
