"""Rain and snow: which hours have them, how much of each falls, and the resulting sky name."""

from collections.abc import Sequence

from weatherkit.language import Text
from weatherkit.tools.weather import sky
from weatherkit.tools.weather.readings import SNOW_CM_PER_MM, Hour, get_max, get_sum, get_values
from weatherkit.tools.weather.report import measures
from weatherkit.tools.weather.report.phrases import (
    append_parenthetical,
    format_optional,
    join_phrases,
)
from weatherkit.tools.weather.window import LIKELY_PERCENT, WeatherWindow
from weatherkit.turn import this_turn

POSSIBLE_PERCENT = 30
ROUNDING_ERROR_MM = 0.05  # half of the resolution of `precipitation`

RAIN_CHANCE = Text("chance of rain {value}", "降水概率 {value}")
SNOW_CHANCE = Text("chance of snow {value}", "降雪概率 {value}")
FROM_NOW_ON = Text("{value} from now on", "此后{value}")
PRECIPITATION = Text("precipitation {value}", "降水量 {value}")
RAIN_SHARE = Text("{value} of it rain", "其中降雨 {value}")
SNOWFALL = Text("snowfall {value}", "新增积雪 {value}")


def get_rain_mm(hour: Hour) -> float:
    """Return the liquid part of the hour's precipitation.

    The amounts take precedence over the weather code, which can say snow for an hour of rain with
    a trace of snow (open-meteo/open-meteo#226).
    """
    if not (total_mm := hour.precipitation):
        return 0
    is_freezing = hour.temperature is not None and hour.temperature <= 0
    if not hour.snowfall:
        is_unmeasured_snow = hour.sky in sky.SNOW - sky.LIQUID and hour.snowfall is None
        return 0 if is_unmeasured_snow or (is_freezing and can_snow(hour)) else total_mm
    rain_mm = total_mm - hour.snowfall / SNOW_CM_PER_MM
    # Snow density varies, so in frost a remainder of up to half counts as dense snow.
    is_dense_snow = is_freezing and hour.sky not in sky.LIQUID and rain_mm <= total_mm / 2
    return 0 if is_dense_snow or rain_mm < ROUNDING_ERROR_MM else rain_mm


def can_snow(hour: Hour) -> bool:
    """Return whether precipitation in `hour`, if there is any, includes snow."""
    if hour.sky in sky.WET:
        return hour.sky in sky.SNOW or bool(hour.snowfall)
    return bool(hour.snowfall) or (hour.temperature is not None and hour.temperature <= 0)


def can_rain(hour: Hour) -> bool:
    """Return whether precipitation in `hour`, if there is any, includes rain."""
    return not can_snow(hour) or hour.sky in sky.LIQUID or get_rain_mm(hour) > 0


def is_forecast(hour: Hour) -> bool:
    """Return whether the hour's sky or amounts show precipitation, whatever its probability."""
    return hour.sky in sky.WET or bool(hour.precipitation or hour.snowfall)


def is_likely(hour: Hour) -> bool:
    """Return whether precipitation is likely or, with no probability, whether it is shown."""
    return is_forecast(hour) if hour.rain_chance is None else hour.rain_chance >= LIKELY_PERCENT


def is_possible(hour: Hour) -> bool:
    """Return whether precipitation is too probable to say that none is expected."""
    return (hour.rain_chance or 0) >= POSSIBLE_PERCENT or is_forecast(hour)


def sum_rain_mm(hours: Sequence[Hour]) -> float:
    """Return the total liquid precipitation."""
    return round(sum(map(get_rain_mm, hours), 0.0), 2)


def sum_snow_cm(hours: Sequence[Hour]) -> float:
    """Return the total snowfall, estimated from the water of hours that report none."""
    depths = (
        hour.snowfall or ((hour.precipitation or 0) - get_rain_mm(hour)) * SNOW_CM_PER_MM
        for hour in hours
    )
    return round(sum(depths, 0.0), 2)


def get_sky_code(hours: Sequence[Hour]) -> int | None:
    """Return the WMO code that summarizes the hours of one day."""
    return sky.summarize_codes(get_values(hours, "sky"), sum_rain_mm(hours))


def format_sky(day: WeatherWindow) -> str:
    """Return the name of one day's weather. In Chinese, a whole wet day is graded by its total."""
    code = get_sky_code(day.hours)
    name = sky.NAMES[code]() if code is not None else ""
    is_whole_day = not (day.hour_range or day.periods[0].is_partial)
    if this_turn().language != "zh" or not is_whole_day or code not in sky.WET:
        return name
    rain_mm = sum_rain_mm(day.hours)
    rain_grade = _get_grade(sky.CHINESE_RAIN, rain_mm)
    if code in sky.RAIN:
        return rain_grade or name
    if code in sky.SNOW - {sky.SLEET}:
        snow_mm = round(get_sum(day.hours, "precipitation") - rain_mm, 2)
        name = _get_grade(sky.CHINESE_SNOW, snow_mm) or name
    return join_phrases(name, rain_grade)


def format_chance(window: WeatherWindow, template: Text | None = None) -> str:
    """Return the peak probability of precipitation, which excludes elapsed hours.

    `template` defaults to SNOW_CHANCE if no hour with that probability can have rain.
    """
    peak = get_max(window.hours, "rain_chance")
    is_snow = peak and not any(can_rain(hour) for hour in window.hours if hour.rain_chance == peak)
    template = template or (SNOW_CHANCE if is_snow else RAIN_CHANCE)
    text = format_optional(template, measures.format_percent(peak))
    has_fallen = (peak or 0) < LIKELY_PERCENT and get_sum(window.elapsed.hours, "precipitation")
    return format_optional(FROM_NOW_ON, text) if has_fallen else text


def format_amounts(window: WeatherWindow) -> str:
    """Return the total precipitation, its liquid part if it is mixed, and the snowfall."""
    total_mm, rain_mm = get_sum(window.hours, "precipitation"), sum_rain_mm(window.hours)
    total, rain = (measures.format_rainfall(mm, window.units) for mm in (total_mm, rain_mm))
    snowfall = measures.format_snowfall(get_sum(window.hours, "snowfall"), window.units)
    rain_share = format_optional(RAIN_SHARE, rain) if rain != total else ""
    return join_phrases(
        append_parenthetical(format_optional(PRECIPITATION, total), rain_share),
        format_optional(SNOWFALL, snowfall),
    )


def _get_grade(grades: dict[float, str], mm: float) -> str:
    """Return the name of the first of `grades` whose minimum `mm` reaches, or ""."""
    return next((name for min_mm, name in grades.items() if mm >= min_mm), "")
