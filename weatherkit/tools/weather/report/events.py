"""Intermittent weather, such as rain: whether it occurs now, when it starts and when it stops."""

from itertools import takewhile
from typing import NamedTuple

from weatherkit.language import Text
from weatherkit.tools.weather import sky
from weatherkit.tools.weather.readings import HOUR_SECONDS, Hour
from weatherkit.tools.weather.report import hazards, precipitation
from weatherkit.tools.weather.report.phrases import join_phrases
from weatherkit.tools.weather.report.times import format_datetime, format_times
from weatherkit.tools.weather.window import HourPredicate, WeatherWindow

FOG_VISIBILITY_METRES = 1000  # the WMO's definition of fog

# English names the event once, before its details. Chinese names it in each detail.
EVENT = Text("{name} {details}", "{details}")
NOW = Text("now", "现在有{name}")
LIKELY = Text("likely {times}", "{times} 预计有{name}")
POSSIBLE = Text("possible {times}", "{times} 可能有{name}")
LASTS_UNTIL = Text("lasting until {end}", "持续到 {end}")
LASTS_BEYOND = Text("lasting at least until {end}", "至少持续到 {end}")
EARLIER = Text("earlier {times}", "此前 {times} 有{name}")
OCCURRED = Text("{times}", "{times} 有{name}")
NO_MORE = Text("no more expected", "之后预计没有{name}")
NOT_NOW = Text("no {name} now, but {details}", "现在没有{name}，{details}")
NONE_NOW_OR_EXPECTED = Text("no {name} now or expected", "现在没有{name}，预计也不会有")
NONE_EXPECTED = Text("no {name} expected", "预计没有{name}")
NONE_OCCURRED = Text("no {name}", "没有{name}")


class Event(NamedTuple):
    """A kind of weather, and the predicates that find its hours."""

    name: Text
    is_likely: HourPredicate
    is_possible: HourPredicate = lambda _: False


def has_low_visibility(hour: Hour) -> bool:
    """Return whether visibility is as low as in fog, although the weather code is not fog."""
    is_low = hour.visibility is not None and hour.visibility < FOG_VISIBILITY_METRES
    return is_low and hour.sky not in sky.FOG


RAIN = Event(
    Text("rain", "雨"),
    lambda hour: precipitation.is_likely(hour) and precipitation.can_rain(hour),
    lambda hour: precipitation.is_possible(hour) and precipitation.can_rain(hour),
)
SNOW = Event(
    Text("snow", "雪"),
    lambda hour: precipitation.is_likely(hour) and precipitation.can_snow(hour),
    lambda hour: precipitation.is_possible(hour) and precipitation.can_snow(hour),
)
STORMS = Event(
    Text("storms", "雷雨或风暴"), lambda hour: hour.sky in sky.STORM or hazards.is_gale(hour)
)
FOG = Event(Text("fog", "雾"), lambda hour: hour.sky in sky.FOG)
LOW_VISIBILITY = Event(Text("low visibility", "低能见度天气"), has_low_visibility)
FOG_OR_LOW_VISIBILITY = Event(
    Text("fog or low visibility", "雾或低能见度天气"),
    lambda hour: hour.sky in sky.FOG or has_low_visibility(hour),
)


def format_outlook(event: Event, window: WeatherWindow) -> str:
    """Return when `event` occurs, or that it does not.

    Under an official alert on the topic it never denies the event, so the result may be empty.
    """
    details = format_occurrences(event, window)
    if window.topic_alerts:
        return details
    if details:
        is_absent_now = window.current and not event.is_likely(window.current)
        return NOT_NOW(name=event.name, details=details) if is_absent_now else details
    if window.is_past:
        return NONE_OCCURRED(name=event.name)
    return (NONE_NOW_OR_EXPECTED if window.current else NONE_EXPECTED)(name=event.name)


def format_occurrences(event: Event, window: WeatherWindow) -> str:
    """Return when `event` occurs, or "" if it does not."""

    def format_detail(template: Text, affected: WeatherWindow) -> str:
        return template(name=event.name, times=format_times(affected)) if affected.periods else ""

    likely = window.upcoming.filter_hours(event.is_likely)
    possible = window.upcoming.filter_hours(event.is_possible).exclude_days(likely)
    elapsed = window.elapsed.filter_hours(event.is_likely)
    earlier = elapsed.exclude_days(likely) if window.is_multi_day else elapsed
    is_now = window.current and event.is_likely(window.current)
    may_continue = is_now or likely.periods or possible.periods or window.topic_alerts
    has_ended = elapsed.periods and not (window.is_past or may_continue)
    details = join_phrases(
        NOW(name=event.name) if is_now else "",
        format_detail(LIKELY, likely),
        _format_continuation(event, window),
        format_detail(POSSIBLE, possible),
        format_detail(OCCURRED if window.is_past else EARLIER, earlier),
        NO_MORE(name=event.name) if has_ended else "",
    )
    return details and EVENT(name=event.name, details=details)


def _format_continuation(event: Event, window: WeatherWindow) -> str:
    """Return when an event that outlasts the window ends, so that the two ends are not confused."""
    if window.is_multi_day or window.is_past or not event.is_likely(window.hours[-1]):
        return ""
    (period,) = window.periods
    later_hours = list(takewhile(event.is_likely, period.iter_later_hours()))
    if not later_hours:
        return ""
    end = later_hours[-1].start + HOUR_SECONDS
    # If the forecast itself stops there, the event may last longer.
    is_end_known = any(
        hour.start >= end and hour.sky is not None for hour in period.iter_later_hours()
    )
    return (LASTS_UNTIL if is_end_known else LASTS_BEYOND)(end=format_datetime(end, window.now))
