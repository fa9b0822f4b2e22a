"""Detect severe weather in the readings, which every report names, and score its danger."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from weatherkit.language import Text
from weatherkit.tools.weather import sky
from weatherkit.tools.weather.readings import Alert, Hour, get_max, get_min, get_values
from weatherkit.tools.weather.report import measures, precipitation
from weatherkit.tools.weather.report.phrases import (
    append_parenthetical,
    join_clauses,
    prepend_label,
)
from weatherkit.tools.weather.report.times import format_times
from weatherkit.tools.weather.units import Units
from weatherkit.tools.weather.window import WeatherWindow

GALE_KMH, GALE_GUST_KMH = 62, 75  # forces 8 and 9
HEAT_CELSIUS, COLD_CELSIUS = 35, -20
HEAT_INDEX_CELSIUS, WIND_CHILL_CELSIUS = 43, -30  # for the feels-like temperature
DAILY_RAIN_MM, DAILY_SNOW_CM = 50, 10
DENSE_FOG_METRES = 200  # the visibility
NONLOCAL_ALERT_DANGER = 0.4
# The NWS has no higher level than an advisory for most of these, however low the visibility is.
VISIBILITY_ALERT = re.compile(r"fog|dense smoke|dust", re.IGNORECASE)

SEVERE_CODES = sky.STORM | sky.HEAVY_SNOW | sky.FREEZING_RAIN | sky.HEAVY_RAIN
CODE_DANGER = {95: 1.1, 96: 1.3, 97: 1.3, 67: 1.4, 99: 1.5, 19: 3}  # other severe codes score 1
HEAVY_RAIN_CODE, HEAVY_SNOW_CODE = 65, 75
# The usual Chinese names of these codes, 大雨 and 大雪, are also grades of a daily total.
NAMES = sky.NAMES | {
    HEAVY_RAIN_CODE: Text("heavy rain", "强降雨"),
    HEAVY_SNOW_CODE: Text("heavy snow", "强降雪"),
}
GALE = Text("gale-force wind", "大风")
GUSTS = Text("gusts {value}", "阵风 {value}")
EXTREME_HEAT = Text("extreme heat", "高温")
EXTREME_COLD = Text("extreme cold", "严寒")
FEELS_LIKE = Text("feels like {value}", "体感 {value}")
DENSE_FOG = Text("dense fog", "浓雾")
VERY_LOW_VISIBILITY = Text("very low visibility", "能见度极低")
VISIBILITY = Text("visibility {value}", "能见度 {value}")
DAILY_MAXIMUM = Text("up to {value} a day", "单日最多 {value}")
SEVERE_WEATHER = Text("severe weather", "恶劣天气")
HAZARD = Text("{name} {times}", "{times} {name}")

HazardKind = Literal["storm", "snow", "ice", "rain", "wind", "heat", "cold", "fog"]


class Hazard(NamedTuple):
    """One kind of severe weather in a window."""

    kind: HazardKind
    description: str
    window: WeatherWindow  # the hours that have it
    danger: float  # 1 at the threshold of severe weather, and about 3 for a tornado


class Accumulation(NamedTuple):
    """Precipitation that is severe by its hourly weather code, or by its daily total."""

    kind: HazardKind
    codes: set[int]
    default_code: int
    sum_amount: Callable[[Sequence[Hour]], float]
    daily_threshold: float
    format_amount: Callable[[float, Units], str]


class Extreme(NamedTuple):
    """Heat or cold that is severe by the air temperature, or by the feels-like temperature."""

    kind: HazardKind
    name: Text
    sign: int  # 1 if the limits are maxima, and -1 if they are minima
    limit: float
    feels_like_limit: float

    def get_excess(self, hour: Hour) -> float:
        """Return the degrees by which `hour` exceeds either limit. It is negative within both."""
        return max(
            self.sign * ((hour.temperature or 0) - self.limit),
            self.sign * ((hour.feels_like or 0) - self.feels_like_limit),
        )


HEAT = Extreme("heat", EXTREME_HEAT, 1, HEAT_CELSIUS, HEAT_INDEX_CELSIUS)
COLD = Extreme("cold", EXTREME_COLD, -1, COLD_CELSIUS, WIND_CHILL_CELSIUS)
SNOW = Accumulation(
    "snow", sky.HEAVY_SNOW, HEAVY_SNOW_CODE,
    precipitation.sum_snow_cm, DAILY_SNOW_CM, measures.format_snowfall,
)  # fmt: skip
RAIN = Accumulation(
    "rain", sky.HEAVY_RAIN, HEAVY_RAIN_CODE,
    precipitation.sum_rain_mm, DAILY_RAIN_MM, measures.format_rainfall,
)  # fmt: skip


def is_gale(hour: Hour) -> bool:
    """Return whether the hour's wind or gusts reach gale force."""
    return (hour.wind or 0) >= GALE_KMH or (hour.gusts or 0) >= GALE_GUST_KMH


def has_dense_fog(hour: Hour) -> bool:
    """Return whether the hour's visibility is as low as in dense fog, whatever its cause."""
    return hour.visibility is not None and hour.visibility < DENSE_FOG_METRES


def is_visibility_alert(alert: Alert) -> bool:
    """Return whether `alert` is for fog, smoke or dust on land."""
    return alert.is_local and bool(VISIBILITY_ALERT.search(alert.event))


def get_alert_danger(alert: Alert) -> float:
    """Return the danger score of `alert`. One for low visibility counts as severe weather."""
    return max(alert.danger, 1) if is_visibility_alert(alert) else alert.danger


def find_hazards(window: WeatherWindow) -> list[Hazard]:
    """Return at most one hazard of each kind."""
    severe = window.filter_hours(_is_severe)  # usually empty, which makes most searches trivial
    return [
        *_find_coded_hazard(severe, "storm", sky.STORM),
        *_find_accumulation(window, SNOW),
        *_find_coded_hazard(severe, "ice", sky.FREEZING_RAIN),
        *_find_accumulation(window, RAIN),
        *_find_gale(severe),
        *_find_extreme_temperature(severe, HEAT),
        *_find_extreme_temperature(severe, COLD),
        *_find_dense_fog(severe),
    ]


def list_dangers(window: WeatherWindow) -> list[float]:
    """Return the danger score of each hazard and each official alert."""
    return [
        *(hazard.danger for hazard in find_hazards(window)),
        *(
            get_alert_danger(alert) if alert.is_local else NONLOCAL_ALERT_DANGER
            for alert in window.alerts or ()
        ),
    ]


def format_hazards(window: WeatherWindow) -> str:
    """Return "severe weather:" and each hazard with its times, or "" if there is none."""
    clauses = (
        HAZARD(name=hazard.description, times=format_times(hazard.window))
        for hazard in find_hazards(window)
    )
    return prepend_label(SEVERE_WEATHER, join_clauses(*clauses))


def _is_severe(hour: Hour) -> bool:
    """Return whether `hour` has a severe weather code, an extreme temperature, a gale or fog."""
    is_moderate = (
        COLD_CELSIUS < (hour.temperature or 0) < HEAT_CELSIUS
        and WIND_CHILL_CELSIUS < (hour.feels_like or 0) < HEAT_INDEX_CELSIUS
    )
    return hour.sky in SEVERE_CODES or not is_moderate or is_gale(hour) or has_dense_fog(hour)


def _find_coded_hazard(
    window: WeatherWindow, kind: HazardKind, codes: set[int]
) -> Iterator[Hazard]:
    """Yield one hazard if any hour's weather code is in `codes`, named after the most severe."""
    affected = window.filter_hours(lambda hour: hour.sky in codes)
    if (code := sky.get_most_severe(get_values(affected.hours, "sky"))) is not None:
        yield Hazard(kind, NAMES[code](), affected, CODE_DANGER.get(code, 1))


def _find_accumulation(window: WeatherWindow, spec: Accumulation) -> Iterator[Hazard]:
    """Yield one hazard if an hour has a code of `spec`, or a day's total reaches its threshold."""
    max_total, start_times = 0.0, set()
    for period in window.periods:
        wet_hours = [hour for hour in period.hours if hour.precipitation or hour.snowfall]
        if (total := spec.sum_amount(wet_hours)) >= spec.daily_threshold:
            max_total = max(max_total, total)
            start_times |= {hour.start for hour in wet_hours if spec.sum_amount([hour])}
    code = sky.get_most_severe(spec.codes.intersection(get_values(window.hours, "sky")))
    if code or max_total:
        affected = window.filter_hours(
            lambda hour: hour.sky in spec.codes or hour.start in start_times
        )
        amount = spec.format_amount(max_total, window.units)
        if amount and len(affected.periods) > 1:
            amount = DAILY_MAXIMUM(value=amount)
        description = append_parenthetical(NAMES[code or spec.default_code](), amount)
        yield Hazard(spec.kind, description, affected, max(1, max_total / spec.daily_threshold))


def _find_gale(window: WeatherWindow) -> Iterator[Hazard]:
    """Yield one hazard, with the peak speed, if any hour has a gale."""
    if (affected := window.filter_hours(is_gale)).hours:
        wind, gusts = get_max(affected.hours, "wind") or 0, get_max(affected.hours, "gusts") or 0
        speed = measures.format_speed(max(wind, gusts), window.units)
        description = append_parenthetical(GALE(), GUSTS(value=speed) if gusts >= wind else speed)
        yield Hazard("wind", description, affected, max(wind / GALE_KMH, gusts / GALE_GUST_KMH))


def _find_extreme_temperature(window: WeatherWindow, spec: Extreme) -> Iterator[Hazard]:
    """Yield one hazard, with the peak temperature, if any hour reaches a limit of `spec`."""
    affected = window.filter_hours(lambda hour: spec.get_excess(hour) >= 0)
    if not affected.hours:
        return
    peak = spec.sign * max(spec.sign * (hour.temperature or 0) for hour in affected.hours)
    detail = measures.format_temperature(peak, window.units)
    if spec.sign * (peak - spec.limit) < 0:  # Only the feels-like temperature is extreme.
        peak = spec.sign * max(spec.sign * (hour.feels_like or 0) for hour in affected.hours)
        detail = FEELS_LIKE(value=measures.format_temperature(peak, window.units))
    danger = 1 + max(map(spec.get_excess, affected.hours)) / 10
    yield Hazard(spec.kind, append_parenthetical(spec.name(), detail), affected, danger)


def _find_dense_fog(window: WeatherWindow) -> Iterator[Hazard]:
    """Yield one hazard, with the lowest visibility, if any hour has less than DENSE_FOG_METRES."""
    if (affected := window.filter_hours(has_dense_fog)).hours:
        distance = measures.format_distance(get_min(affected.hours, "visibility"), window.units)
        if any(hour.sky in sky.FOG for hour in affected.hours):
            description = append_parenthetical(DENSE_FOG(), VISIBILITY(value=distance))
        else:
            description = append_parenthetical(VERY_LOW_VISIBILITY(), distance)
        yield Hazard("fog", description, affected, 1)
