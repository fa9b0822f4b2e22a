"""Assess whether the weather suits outdoor plans, and list the reasons against them."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

from weatherkit.language import Text
from weatherkit.tools.weather import sky
from weatherkit.tools.weather.readings import HOUR_SECONDS, Hour, get_max, get_sum, get_values
from weatherkit.tools.weather.report import advice, air, events, hazards, precipitation, summaries
from weatherkit.tools.weather.report.phrases import (
    format_list,
    format_optional,
    join_clauses,
    join_phrases,
)
from weatherkit.tools.weather.report.times import format_on_days, format_times
from weatherkit.tools.weather.window import HourPredicate, WeatherWindow
from weatherkit.turn import this_turn

DAYTIME_HOURS = range(7, 22)
IDEAL_CELSIUS, WIND_CHILL_CELSIUS = 21, -10
POOR_FRACTION = 1 / 3  # of the assessed hours

GOOD = Text("good for outdoor plans", "适合户外活动")
MIXED = Text("good for outdoor plans only part of the time", "仅部分时段适合户外活动")
POOR = Text("poor for outdoor plans", "不适合户外活动")
VERDICT_ON_DAYS = Text("{verdict} {days}", "{days} {verdict}")
REASONS = Text("with {value}", "{value}")
DRAWBACK = Text("{name} {times}", "{times} 有{name}")
OFFICIAL_ALERT = Text("an official warning", "有官方预警")
SEVERE_WEATHER = Text("severe weather", "有恶劣天气")
DRAWBACKS: dict[Text, HourPredicate] = {
    events.STORMS.name: lambda hour: hour.sky in sky.STORM,
    events.RAIN.name: lambda hour: _is_wet(hour) and precipitation.can_rain(hour),
    events.SNOW.name: lambda hour: _is_wet(hour) and precipitation.can_snow(hour),
    events.FOG.name: events.FOG.is_likely,
    events.LOW_VISIBILITY.name: events.has_low_visibility,
    Text("strong wind", "大风"): summaries.has_strong_wind,
    Text("heat", "高温"): lambda hour: (
        (hour.temperature or 0) >= advice.HOT_CELSIUS
        or (hour.feels_like or 0) >= hazards.HEAT_CELSIUS
    ),
    Text("frost", "冰冻"): lambda hour: (hour.temperature or 0) < 0,
    Text("wind chill", "寒风"): lambda hour: (
        (hour.feels_like or 0) <= WIND_CHILL_CELSIUS and (hour.temperature or 0) >= 0
    ),
    Text("bad air", "空气污染"): lambda hour: (
        hour.air and air.get_index(hour.air) > air.UNHEALTHY_THRESHOLD
    ),
}


class Assessment(NamedTuple):
    """The suitability of a window for outdoor plans."""

    hours: Sequence[Hour]  # the assessed hours
    unsuitable: WeatherWindow  # those with a drawback or an official alert
    unsuitable_fraction: float
    danger: float  # of the worst hazard or alert that counts, or 0

    @property
    def verdict(self) -> Text:
        """GOOD, MIXED or POOR."""
        if self.unsuitable_fraction >= POOR_FRACTION:
            return POOR
        return MIXED if self.unsuitable_fraction or self.danger else GOOD


def format_answer(window: WeatherWindow) -> str:
    """Return one day's verdict and readings, or the days that have the best verdict."""
    if not window.is_multi_day:
        return join_clauses(format_verdict(window), summaries.format_conditions(window))
    verdicts = {day.days[0]: _assess_window(day).verdict for day in window.daily_windows}
    best = min(verdicts.values(), key=(GOOD, MIXED, POOR).index)
    days = [day for day, verdict in verdicts.items() if verdict is best]
    return VERDICT_ON_DAYS(verdict=best, days=format_on_days(days))


def format_verdict(window: WeatherWindow) -> str:
    """Return the verdict, and each drawback with its times."""
    assessment = _assess_window(window)
    reasons = [OFFICIAL_ALERT()] if assessment.danger and window.topic_alerts else []
    for name, predicate in DRAWBACKS.items():
        if (affected := assessment.unsuitable.filter_hours(predicate)).hours:
            reasons.append(DRAWBACK(name=name, times=format_times(affected)))
    if assessment.danger and not reasons:
        reasons = [SEVERE_WEATHER()]
    return join_phrases(assessment.verdict(), format_optional(REASONS, format_list(reasons)))


def rank_suitability(window: WeatherWindow) -> list[float]:
    """Rank by safety, then by suitable hours, then by dryness, then by comfortable temperature."""
    hours, _, unsuitable_fraction, danger = _assess_window(window)
    discomfort = abs(fmean(get_values(hours, "temperature") or [IDEAL_CELSIUS]) - IDEAL_CELSIUS)
    penalties = (
        round(danger, 2),
        round(unsuitable_fraction, 2),
        round(get_sum(hours, "precipitation")),
        (get_max(hours, "rain_chance") or 0) // 20,
        round(discomfort),
    )
    return [-penalty for penalty in penalties]


@lru_cache(64)  # a report assesses each of its days three times
def _assess_window(window: WeatherWindow) -> Assessment:
    """Assess the upcoming daytime hours, or all upcoming hours if particular ones were requested.

    A danger of 1 or more in those hours makes all of them unsuitable. Outside them, it only rules
    out the verdict GOOD. A lesser alert affects only the hours that it covers.
    """
    remaining = window.upcoming if window.upcoming.hours else window
    daytime = remaining.filter_hours(
        lambda hour: datetime.fromtimestamp(hour.start, window.now.tzinfo).hour in DAYTIME_HOURS
    )
    assessed = daytime if daytime.hours and not window.hour_range else remaining
    alert_dangers = [(alert, hazards.get_alert_danger(alert)) for alert in window.topic_alerts]

    def list_alert_dangers(hour: Hour) -> list[float]:
        end = hour.start + HOUR_SECONDS
        return [danger for alert, danger in alert_dangers if alert.overlaps(hour.start, end)]

    language = this_turn().language
    unsuitable = assessed.filter_hours(
        lambda hour: _has_drawback(hour, language) or list_alert_dangers(hour)
    )
    all_hazards = hazards.find_hazards(remaining)
    dangers = [hazard.danger for hazard in all_hazards and hazards.find_hazards(assessed)]
    dangers += [danger for hour in unsuitable.hours for danger in list_alert_dangers(hour)]
    fraction = 1 if max(dangers, default=0) >= 1 else len(unsuitable.hours) / len(assessed.hours)
    dangers += [hazard.danger for hazard in all_hazards]
    dangers += [danger for _, danger in alert_dangers if danger >= 1]
    return Assessment(assessed.hours, unsuitable, fraction, max(dangers, default=0))


@lru_cache(1024)  # a report assesses each hour with its day, and again with the whole window
def _has_drawback(hour: Hour, _language: str) -> bool:
    """Return whether `hour` has any of DRAWBACKS. The language selects the air quality index."""
    return any(predicate(hour) for predicate in DRAWBACKS.values())


def _is_wet(hour: Hour) -> bool:
    """Return whether precipitation is forecast, or probable enough to advise an umbrella."""
    return precipitation.is_forecast(hour) or (hour.rain_chance or 0) >= advice.UMBRELLA_PERCENT
