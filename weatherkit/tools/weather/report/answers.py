"""The sentence that answers each topic, and the shorter summaries that lists and rankings use.

An answer states facts and never yes or no, because the question may be phrased either way.
"""

from math import inf
from operator import attrgetter

from weatherkit.language import Text
from weatherkit.tools.weather import sky
from weatherkit.tools.weather.readings import Hour, get_max, get_mean, get_min, get_values
from weatherkit.tools.weather.report import (
    advice,
    alerts,
    events,
    hazards,
    measures,
    precipitation,
    summaries,
)
from weatherkit.tools.weather.report.phrases import (
    NOW,
    append_parenthetical,
    classify_value,
    format_optional,
    join_clauses,
    join_phrases,
)
from weatherkit.tools.weather.report.times import (
    format_hour_time,
    format_on_days,
    format_times,
    format_window,
)
from weatherkit.tools.weather.window import WeatherWindow

TEMPERATURE_BANDS = {
    -1: Text("freezing", "寒冷"),
    8: Text("cold", "冷"),
    15: Text("cool", "凉"),
    21: Text("mild", "温和"),
    28: Text("warm", "暖和"),
    inf: Text("hot", "炎热"),
}
WIND_BANDS = {
    5: Text("calm", "基本无风"),
    19: Text("not windy", "风不大"),
    38: Text("breezy", "风稍大"),
    61: Text("windy", "风大"),
    inf: Text("very windy", "风很大"),
}
HUMIDITY_BANDS = {
    39: Text("dry", "干燥"),
    69: Text("neither dry nor humid", "湿度适中"),
    inf: Text("humid", "潮湿"),
}
BAND_RANGE = Text("{first} to {last}", "{first}到{last}")
AVERAGE = Text("average {value}", "平均 {value}")
WARMEST = Text("warmest {when} (high {value})", "{when} 最暖（最高 {value}）")
COLDEST = Text("coldest {when} (low {value})", "{when} 最冷（最低 {value}）")
OVERALL = Text("{value} overall", "总体{value}")
AT_TIMES = Text("{value} at times", "部分时段有{value}")
STRONGEST = Text("strongest {value}", "{value} 最强")
SUNSHINE = Text(
    "sunny for {count} of {total} daylight hours", "白天 {total} 小时中有 {count} 小时晴"
)
CLOUDS = Text("cloudy for {count} of {total} hours", "{total} 小时中有 {count} 小时多云或阴")
SUNNY_DAYS = Text("mostly sunny {value}", "{value} 以晴为主")
NO_SUNNY_DAY = Text("no mostly sunny day", "没有以晴为主的日子")
NO_SUN_TIMES = Text("sunrise and sunset not known", "日出日落时间未知")
SUNBURN_TIMES = Text(
    "strong enough to burn {value}, and low otherwise", "{value} 需防晒，其余时间较弱"
)
VISIBILITY = Text("lowest visibility {value}", "最低能见度 {value}")
NO_ALERTS = Text("no official warnings issued", "没有已发布的官方预警")
ALERTS_NOT_COVERED = Text(
    "official warnings are not covered here (only current ones in the United States are)",
    "不提供该地的官方预警（仅提供美国的现行预警）",
)
NOTHING_SEVERE = Text("the readings show no severe weather", "数据中没有恶劣天气")


def format_temperature(window: WeatherWindow) -> str:
    """Return the current temperature, the high and low with their times, and the mean."""
    coldest, warmest = (pick(window.hours, key=attrgetter("temperature")) for pick in (min, max))
    extremes = [
        template(
            when=format_hour_time(hour, window),
            value=measures.format_temperature(hour.temperature, window.units),
        )
        for template, hour in ((WARMEST, warmest), (COLDEST, coldest))
    ]
    if coldest is warmest:
        details = summaries.format_temperatures(window)
    else:
        details = join_phrases(*extremes, summaries.format_feels_like(window))
    bands = _format_bands(window, TEMPERATURE_BANDS, get_values(window.hours, "temperature"))
    return join_clauses(
        format_optional(NOW, summaries.format_current_temperature(window)),
        join_phrases(bands, details, _format_mean_temperature(window)),
    )


def summarize_temperature(window: WeatherWindow) -> str:
    """Return the high and low and, for several days, the mean by which they are ranked."""
    mean = _format_mean_temperature(window) if window.is_multi_day else ""
    return join_phrases(summaries.format_temperatures(window), mean)


def format_clothes(window: WeatherWindow) -> str:
    """Return what to wear, and the readings that it is based on."""
    selected = advice.select_tips(window)
    tips = (tip() for tip in (advice.UMBRELLA, advice.HEAT) if tip in selected)
    chance = precipitation.format_chance(window.upcoming) if advice.UMBRELLA in selected else ""
    readings = join_clauses(
        format_optional(NOW, summaries.format_current_temperature(window)),
        join_phrases(summaries.format_temperatures(window), chance),
    )
    recommendation = join_phrases(advice.format_clothing(window), *tips)
    return append_parenthetical(recommendation, readings) or readings


def format_rain(window: WeatherWindow) -> str:
    """Return when it rains, with the intensity, probability and amount, and when it snows."""
    rainy = window.filter_hours(precipitation.can_rain)
    figures = join_phrases(
        _format_intensity(window, sky.WET - sky.SNOW),
        precipitation.format_chance(rainy),
        precipitation.format_amounts(rainy),
    )
    snow = events.format_occurrences(events.SNOW, window)
    return join_clauses(events.format_outlook(events.RAIN, window), figures, snow)


def format_snow(window: WeatherWindow) -> str:
    """Return when it snows, with the intensity, probability and amount."""
    snowy = window.filter_hours(precipitation.can_snow)
    has_chance = get_max(snowy.hours, "rain_chance")
    figures = join_phrases(
        _format_intensity(window, sky.SNOW),
        precipitation.format_chance(snowy, precipitation.SNOW_CHANCE) if has_chance else "",
        precipitation.format_amounts(snowy),
    )
    return join_clauses(events.format_outlook(events.SNOW, window), figures)


def format_storms(window: WeatherWindow) -> str:
    """Return when there are thunderstorms or gales."""
    return events.format_outlook(events.STORMS, window)


def format_fog(window: WeatherWindow) -> str:
    """Return when there is fog or equally low visibility, and the lowest visibility."""
    has_low_visibility = any(map(events.has_low_visibility, window.hours))
    event = events.FOG_OR_LOW_VISIBILITY if has_low_visibility else events.FOG
    distance = measures.format_distance(get_min(window.hours, "visibility"), window.units)
    return join_phrases(events.format_outlook(event, window), format_optional(VISIBILITY, distance))


def format_wind(window: WeatherWindow) -> str:
    """Return the current wind, and the peak wind and gusts."""
    current, peak = window.current or Hour(0), max(window.hours, key=attrgetter("wind"))
    current_wind = measures.format_wind(current.wind, current.wind_direction, window.units)
    peak_time = "" if window.is_multi_day else STRONGEST(value=format_hour_time(peak, window))
    # Gusts are usually under twice the sustained wind. Stronger ones decide the band themselves.
    effective_kmh = max(peak.wind or 0, (get_max(window.hours, "gusts") or 0) / 2)
    if any(map(summaries.has_strong_wind, window.hours)):
        effective_kmh = max(effective_kmh, summaries.STRONG_WIND_KMH)
    band = _format_bands(window, WIND_BANDS, [effective_kmh])
    return join_clauses(
        format_optional(NOW, current_wind),
        join_phrases(band, summaries.format_peak_wind(window), peak_time),
    )


def format_humidity(window: WeatherWindow) -> str:
    """Return the current humidity, its range and its mean."""
    current = measures.format_percent(window.current and window.current.humidity)
    band = _format_bands(window, HUMIDITY_BANDS, [get_mean(window.hours, "humidity")])
    return join_clauses(
        format_optional(NOW, current), join_phrases(band, summarize_humidity(window))
    )


def summarize_humidity(window: WeatherWindow) -> str:
    """Return the range and mean of the humidity."""
    mean = measures.format_percent(get_mean(window.hours, "humidity"))
    return join_phrases(summaries.format_humidity(window), AVERAGE(value=mean))


def format_sun(window: WeatherWindow) -> str:
    """Return the sunny hours or days, the peak UV index, and the first sunrise and sunset."""
    first_day, uv = window.daily_windows[0], summaries.format_peak_uv(window)
    sun_times = summaries.format_sun_times(first_day) or NO_SUN_TIMES()
    if not window.is_multi_day:
        return _prepend_sky(window, join_phrases(_format_sunshine(window), uv, sun_times))
    days = [day.days[0] for day in window.daily_windows if summaries.get_sunny_fraction(day) > 0.5]
    sunny_days = format_optional(SUNNY_DAYS, format_on_days(days)) or NO_SUNNY_DAY()
    return join_phrases(sunny_days, uv, append_parenthetical(sun_times, format_window(first_day)))


def summarize_sun(window: WeatherWindow) -> str:
    """Return the sunny hours and, for one day, its peak UV index, sunrise and sunset."""
    sunshine = _format_sunshine(window) or summarize_cloud(window)
    if window.is_multi_day:
        return sunshine
    uv, sun_times = summaries.format_peak_uv(window), summaries.format_sun_times(window)
    return join_phrases(sunshine, uv, sun_times)


def format_cloud(window: WeatherWindow) -> str:
    """Return the number of cloudy hours and, for one day, its sky."""
    summary = summarize_cloud(window)
    return summary if window.is_multi_day else _prepend_sky(window, summary)


def summarize_cloud(window: WeatherWindow) -> str:
    """Return the number of cloudy hours."""
    return CLOUDS(count=summaries.count_cloudy_hours(window), total=len(window.hours))


def format_uv(window: WeatherWindow) -> str:
    """Return the current and peak UV index and, for one day, the hours with a risk of sunburn."""
    current = measures.format_uv(window.current and window.current.uv)
    strong = window.filter_hours(lambda hour: advice.can_sunburn(hour.uv))
    times = "" if window.is_multi_day else format_optional(SUNBURN_TIMES, format_times(strong))
    return join_clauses(
        format_optional(NOW, current), join_phrases(summaries.format_peak_uv(window), times)
    )


def format_warnings(window: WeatherWindow) -> str:
    """Return the official alerts, and any severe weather in the readings."""
    severe_weather = hazards.format_hazards(window)
    if window.alerts:  # omit NOTHING_SEVERE, which would cast doubt on an alert
        return join_clauses(alerts.format_alerts(window.alerts, window.now), severe_weather)
    if window.alerts is None:
        status = alerts.UNKNOWN
    else:
        status = NO_ALERTS if window.has_alert_service else ALERTS_NOT_COVERED
    return join_clauses(status(), severe_weather or NOTHING_SEVERE())


def format_main_readings(window: WeatherWindow) -> str:
    """Return the sky, temperatures, precipitation and wind."""
    return join_phrases(summaries.format_conditions(window), summaries.format_peak_wind(window))


def _prepend_sky(day: WeatherWindow, details: str) -> str:
    """Return `details` after the current sky and the sky of the whole `day`."""
    # A day is named after its most severe weather, which may cover under half of its hours.
    unsettled_count = sum(hour.sky not in sky.FAIR for hour in day.hours)
    is_unsettled = precipitation.get_sky_code(day.hours) not in sky.FAIR
    template = AT_TIMES if is_unsettled and unsettled_count * 2 < len(day.hours) else OVERALL
    return join_clauses(
        format_optional(NOW, summaries.format_current_sky(day)),
        join_phrases(template(value=precipitation.format_sky(day)), details),
    )


def _format_intensity(window: WeatherWindow, codes: set[int]) -> str:
    """Return the name of one day's weather, such as "heavy rain", if it is in `codes`, or ""."""
    if window.is_multi_day or precipitation.get_sky_code(window.hours) not in codes:
        return ""
    return precipitation.format_sky(window)


def _format_bands(window: WeatherWindow, bands: dict[float, Text], values: list[float]) -> str:
    """Return the bands that `values` span, or "" if an official alert could contradict them."""
    if window.topic_alerts:
        return ""
    first, last = classify_value(bands, min(values)), classify_value(bands, max(values))
    return first() if first == last else BAND_RANGE(first=first, last=last)


def _format_mean_temperature(window: WeatherWindow) -> str:
    """Return the mean temperature of `window`, with its label."""
    mean = get_mean(window.hours, "temperature")
    return AVERAGE(value=measures.format_temperature(mean, window.units))


def _format_sunshine(window: WeatherWindow) -> str:
    """Return how many of the daylight hours are sunny, or "" without daylight."""
    total = len(window.daylight_hours)
    return SUNSHINE(count=summaries.count_sunny_hours(window), total=total) if total else ""
