"""Advice for the upcoming hours. Each tip is based on a reading or an alert in the report."""

from math import inf

from weatherkit.language import Text
from weatherkit.tools.weather import sky
from weatherkit.tools.weather.readings import Hour, get_max, get_values
from weatherkit.tools.weather.report import air, hazards, precipitation, summaries
from weatherkit.tools.weather.report.phrases import classify_value
from weatherkit.tools.weather.window import WeatherWindow

UMBRELLA_PERCENT = 40
LAYERS_RANGE_CELSIUS = 10
HOT_CELSIUS = 32
SUNBURN_UV = 3  # the index from which the WHO advises protection

CLOTHES = {  # by the maximum temperature in °C
    -10: Text("a down coat, a hat and gloves", "厚羽绒服，戴好帽子和手套"),
    4: Text("a winter coat", "羽绒服或厚棉衣"),
    11: Text("a warm coat and a sweater", "厚外套加毛衣"),
    17: Text("a jacket", "夹克或薄外套"),
    23: Text("long sleeves", "长袖衣物"),
    inf: Text("light clothes", "短袖等轻薄衣物"),
}
WEAR = Text("wear {clothes}", "穿{clothes}")
LAYERS = Text(
    "wear {warm} when it is warmest, and {cold} when it is coldest",
    "温差较大，最暖时穿{warm}，最冷时穿{cold}",
)
HEAT = Text("drink plenty and keep out of the heat", "多喝水，注意防暑")
UMBRELLA = Text("take an umbrella", "记得带伞")
SLIPPERY = Text("watch for slippery roads", "小心路面湿滑结冰")
DENSE_FOG = Text("avoid driving while visibility is low", "能见度低时请尽量避免驾车")
SHELTER = Text("stay indoors during storms", "风暴来临时请留在室内")
GALE = Text("take care in strong wind", "注意防风")
SUNSCREEN = Text("use sunscreen", "注意防晒")
SENSITIVE_AIR = Text("limit exercise outdoors if bad air affects you", "敏感人群请减少户外运动")
BAD_AIR = Text("wear a mask and limit time outdoors", "空气较差，请戴口罩并减少外出")


def select_tips(window: WeatherWindow) -> list[Text]:
    """Return the tips that apply to the upcoming hours."""
    hours, upcoming = _get_remaining_hours(window), window.upcoming
    # A report shows minor weather only if it names a day, so only then does it get a tip.
    codes = {precipitation.get_sky_code(period.hours) for period in upcoming.periods}
    codes |= hazards.SEVERE_CODES.intersection(get_values(hours, "sky"))
    if (chance := get_max(upcoming.hours, "rain_chance")) is None:
        is_wet = bool(codes & sky.WET)
    else:
        is_wet = chance >= UMBRELLA_PERCENT or bool(codes & sky.SUBSTANTIAL_RAIN)
    feels_like = summaries.get_feels_like_range(hours) or ()
    high = max([*get_values(hours, "temperature"), *feels_like], default=0)
    air_index = air.get_index(upcoming.worst_air)
    conditions = {
        HEAT: high >= HOT_CELSIUS,
        UMBRELLA: is_wet,
        SLIPPERY: codes & sky.ICY or get_max(hours, "snowfall"),
        DENSE_FOG: any(map(hazards.has_dense_fog, hours))
        or any(map(hazards.is_visibility_alert, window.alerts or ())),
        SHELTER: codes & sky.STORM,
        GALE: any(map(summaries.has_strong_wind, hours)),
        SUNSCREEN: can_sunburn(get_max(upcoming.hours, "uv")),
        SENSITIVE_AIR: air.SENSITIVE_THRESHOLD < air_index <= air.UNHEALTHY_THRESHOLD,
        BAD_AIR: air_index > air.UNHEALTHY_THRESHOLD,
    }
    return [tip for tip, applies in conditions.items() if applies]


def format_clothing(window: WeatherWindow) -> str:
    """Return what to wear in the upcoming hours, or "" if they have no temperatures."""
    hours = _get_remaining_hours(window)
    temperatures = summaries.get_feels_like_range(hours) or get_values(hours, "temperature")
    if not temperatures:
        return ""
    low, high = min(temperatures), max(temperatures)
    cold, warm = classify_value(CLOTHES, low), classify_value(CLOTHES, high)
    if high - low >= LAYERS_RANGE_CELSIUS and cold != warm:
        return LAYERS(warm=warm, cold=cold)
    return WEAR(clothes=classify_value(CLOTHES, (low + high) / 2))


def can_sunburn(uv_index: float | None) -> bool:
    """Return whether `uv_index`, rounded as displayed, calls for sun protection."""
    return round(uv_index or 0) >= SUNBURN_UV


def _get_remaining_hours(window: WeatherWindow) -> list[Hour]:
    """Return the current conditions, if any, and the upcoming hours."""
    return [window.current, *window.upcoming.hours] if window.current else window.upcoming.hours
