"""Air quality: the US index in English, and China's own (HJ 633-2026) in Chinese."""

from bisect import bisect_left
from math import inf

from aqi_hub.aqi_cn import cal_iaqi_cn  # type: ignore[import-untyped]

from weatherkit.language import Text
from weatherkit.tools.weather.readings import AirReading
from weatherkit.tools.weather.report.phrases import (
    append_parenthetical,
    classify_value,
    format_list,
    join_phrases,
)
from weatherkit.turn import this_turn

# On either index, air is unhealthy above these values: for sensitive groups, then for everyone.
SENSITIVE_THRESHOLD, UNHEALTHY_THRESHOLD = 100, 150

US_AQI = Text("US AQI {value}", "美国 AQI {value}")
US_GRADES = {
    50: Text("good", "优"),
    100: Text("moderate", "中等"),
    150: Text("unhealthy for sensitive groups", "对敏感人群不健康"),
    200: Text("unhealthy", "不健康"),
    300: Text("very unhealthy", "非常不健康"),
    inf: Text("hazardous", "危险"),
}
CHINESE_GRADES = {
    50: "优", 100: "良", 150: "轻度污染", 200: "中度污染", 300: "重度污染", inf: "严重污染",
}  # fmt: skip
# For each field of AirReading: its display name, its aqi_hub name, and aqi_hub's unit in μg/m³.
POLLUTANTS = {
    "pm2_5": ("PM2.5", "PM25_1H", 1),
    "pm10": ("PM10", "PM10_1H", 1),
    "ozone": ("臭氧", "O3_1H", 1),
    "nitrogen_dioxide": ("二氧化氮", "NO2_1H", 1),
    "sulphur_dioxide": ("二氧化硫", "SO2_1H", 1),
    "carbon_monoxide": ("一氧化碳", "CO_1H", 1000),
}
EPSILON = 1e-9  # aqi_hub rounds up, so without this an index of 7.000000000000001 would become 8


def get_index(air: AirReading) -> float:
    """Return the index that `format_air` displays, or 0 if there is none."""
    return max(_get_chinese_indexes(air).values(), default=round(air.us_aqi or 0))


def get_grade(air: AirReading) -> int:
    """Return the index's category, from 0. Both indexes have the same category boundaries."""
    return bisect_left(list(US_GRADES), get_index(air))


def format_air(air: AirReading) -> str:
    """Return the index with its category, and the PM2.5 concentration."""
    index_text = ""
    if indexes := _get_chinese_indexes(air):
        max_index = max(indexes.values())
        primary = format_list(name for name, index in indexes.items() if index == max_index > 50)
        grade = classify_value(CHINESE_GRADES, max_index)
        remark = join_phrases(grade, primary and f"首要污染物 {primary}")
        index_text = append_parenthetical(f"AQI 估算值 {max_index}", remark)
    elif air.us_aqi is not None:
        grade = classify_value(US_GRADES, air.us_aqi)()
        index_text = append_parenthetical(US_AQI(value=round(air.us_aqi)), grade)
    return join_phrases(index_text, "" if air.pm2_5 is None else f"PM2.5 {air.pm2_5:g} μg/m³")


def _get_chinese_indexes(air: AirReading) -> dict[str, int]:
    """Return each pollutant's index by its display name, or {} unless the turn is in Chinese."""
    if this_turn().language != "zh":
        return {}
    return {
        display_name: cal_iaqi_cn(library_name, max(value / unit - EPSILON, 0))
        for field, (display_name, library_name, unit) in POLLUTANTS.items()
        if (value := getattr(air, field)) is not None
    }
