"""WMO weather codes: their names, their order of severity, and their groups."""

from collections.abc import Iterable

from weatherkit.language import Text

# In ascending order of severity, which differs from numeric order: 80 is far milder than 75.
NAMES = {
    0: Text("clear", "晴"),  # never "sunny": it may be night
    1: Text("mainly clear", "晴间多云"),
    2: Text("partly cloudy", "多云"),
    3: Text("overcast", "阴"),
    10: Text("mist", "轻雾"),
    5: Text("haze", "霾"),
    4: Text("smoke", "烟尘"),
    6: Text("dust", "沙尘"),
    45: Text("fog", "雾"),
    51: Text("light drizzle", "零星毛毛雨"),
    53: Text("drizzle", "毛毛雨"),
    55: Text("dense drizzle", "较密的毛毛雨"),
    48: Text("freezing fog", "冻雾"),
    80: Text("light showers", "小阵雨"),
    61: Text("light rain", "小雨"),
    77: Text("snow grains", "米雪"),
    85: Text("light snow showers", "小阵雪"),
    71: Text("light snow", "小雪"),
    81: Text("showers", "阵雨"),
    63: Text("moderate rain", "中雨"),
    68: Text("sleet", "雨夹雪"),
    73: Text("moderate snow", "中雪"),
    56: Text("light freezing drizzle", "轻微冻毛毛雨"),
    57: Text("freezing drizzle", "冻毛毛雨"),
    66: Text("light freezing rain", "轻微冻雨"),
    65: Text("heavy rain", "大雨"),
    82: Text("violent showers", "强阵雨"),
    86: Text("heavy snow showers", "强阵雪"),
    75: Text("heavy snow", "大雪"),
    67: Text("heavy freezing rain", "强冻雨"),
    18: Text("squalls", "狂风"),
    95: Text("thunderstorm", "雷雨"),
    # Open-Meteo gives 96 to any very likely storm, with hail or without.
    96: Text("strong thunderstorm, hail possible", "强雷雨，可能有冰雹"),
    97: Text("heavy thunderstorm", "强雷雨"),
    99: Text("severe thunderstorm, heavy hail possible", "强雷雨，可能有大冰雹"),
    19: Text("tornado", "龙卷风"),
}
SEVERITY = {code: rank for rank, code in enumerate(NAMES)}

SUNNY = {0, 1}
FAIR = {0, 1, 2, 3}
FOG = {10, 45, 48}
RAIN = {51, 53, 55, 61, 63, 65, 80, 81, 82}
HEAVY_RAIN = {65, 82}
SLEET = 68
SNOW = {SLEET, 71, 73, 75, 77, 85, 86}
HEAVY_SNOW = {75, 86}
FREEZING_RAIN = {56, 57, 66, 67}
THUNDER = {95, 96, 97, 99}
STORM = {*THUNDER, 18, 19}
LIQUID = {*RAIN, *FREEZING_RAIN, SLEET}
WET = RAIN | SNOW | FREEZING_RAIN | THUNDER
ICY = {*SNOW, *FREEZING_RAIN, 48}
SUBSTANTIAL_RAIN = {81, 63, *HEAVY_RAIN, *THUNDER}
MINOR = {10, 45, 51, 53}

# The code that a daily total of at least this many mm implies, whatever the hourly rate.
RAIN_CODES_BY_TOTAL = {25: 65, 10: 63}
# Chinese forecasts grade a day by its total alone. Keys are minimum mm of water (GB/T 28592-2012).
CHINESE_RAIN = {250: "特大暴雨", 100: "大暴雨", 50: "暴雨", 25: "大雨", 10: "中雨", 0.1: "小雨"}
CHINESE_SNOW = {30: "特大暴雪", 20: "大暴雪", 10: "暴雪", 5: "大雪", 2.5: "中雪", 0.1: "小雪"}


def get_most_severe(codes: Iterable[int | None]) -> int | None:
    """Return the most severe known code in `codes`, or None if there is none."""
    return max(SEVERITY.keys() & codes, key=SEVERITY.__getitem__, default=None)


def summarize_codes(codes: list[int], rain_mm: float) -> int | None:
    """Return the code that describes a day with these hourly `codes` and this total of rain.

    That is the most severe code, except that MINOR weather must last an eighth of the hours.
    """
    notable = [code for code in codes if code not in FAIR]
    if FREEZING_RAIN.isdisjoint(notable):  # otherwise "heavy rain" would hide that it freezes
        notable += [code for min_mm, code in RAIN_CODES_BY_TOTAL.items() if rain_mm >= min_mm]
    if not MINOR.issuperset(notable) or len(notable) * 8 >= len(codes):
        return get_most_severe(notable)
    return sorted(codes)[len(codes) // 2]
