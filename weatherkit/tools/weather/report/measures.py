"""Format single values in the user's units and language. A value of None yields ""."""

from bisect import bisect_right
from math import inf

from weatherkit.language import Text
from weatherkit.tools.weather.report.phrases import append_parenthetical, classify_value
from weatherkit.tools.weather.units import Units, WindUnit

KM_PER_MILE = 1.609344
# For each wind unit: its size in km/h, and the format of a value.
WIND_FORMATS: dict[WindUnit, tuple[float, Text]] = {
    "km/h": (1, Text("{value:.0f} km/h", "{value:.0f} km/h")),
    "m/s": (3.6, Text("{value:.1f} m/s", "{value:.1f} m/s")),
    "mph": (KM_PER_MILE, Text("{value:.0f} mph", "{value:.0f} mph")),
    "knots": (1.852, Text("{value:.0f} knots", "{value:.0f} 节")),
}
# The minimum speeds in m/s of forces 1 to 17, then the speed at which China's scale ends.
FORCE_THRESHOLDS = (
    *(0.3, 1.6, 3.4, 5.5, 8.0, 10.8, 13.9, 17.2, 20.8),
    *(24.5, 28.5, 32.7, 37.0, 41.5, 46.2, 51.0, 56.1, 61.3),
)
SPEED = Text("{speed}", "{force}（{speed}）")
DIRECTIONS = (
    *(Text("north", "北"), Text("northeast", "东北"), Text("east", "东")),
    *(Text("southeast", "东南"), Text("south", "南"), Text("southwest", "西南")),
    *(Text("west", "西"), Text("northwest", "西北")),
)
WIND = Text("{speed}", "风力 {speed}")
WIND_FROM = Text("{speed} from the {direction}", "{direction}风 {speed}")
UV_BANDS = {
    2: Text("low", "弱"),
    5: Text("moderate", "中等"),
    7: Text("high", "强"),
    10: Text("very high", "很强"),
    inf: Text("extreme", "极强"),
}


def convert_temperature(celsius: float, units: Units) -> float:
    """Return `celsius` on the temperature scale of `units`."""
    return celsius * 1.8 + 32 if units.is_imperial else celsius


def format_temperature(celsius: float | None, units: Units) -> str:
    """Return a temperature such as "20.0°C"."""
    if celsius is None:
        return ""
    return f"{convert_temperature(celsius, units):z.1f}°{'F' if units.is_imperial else 'C'}"


def format_percent(value: float | None) -> str:
    """Return a percentage such as "55%"."""
    return "" if value is None else f"{value:.0f}%"


def format_speed(kmh: float | None, units: Units) -> str:
    """Return a wind speed, which in Chinese is led by its force."""
    if kmh is None:
        return ""
    force, (kmh_per_unit, template) = _get_wind_force(kmh), WIND_FORMATS[units.wind]
    return SPEED(
        speed=template(value=kmh / kmh_per_unit),
        force="17 级以上" if force == len(FORCE_THRESHOLDS) else f"{force} 级",
    )


def format_wind(kmh: float | None, direction: float | None, units: Units) -> str:
    """Return a wind speed, with its compass point unless the air is calm."""
    if kmh is None:
        return ""
    speed = format_speed(kmh, units)
    if direction is None or not _get_wind_force(kmh):
        return WIND(speed=speed)
    return WIND_FROM(speed=speed, direction=DIRECTIONS[int(direction / 45 + 0.5) % 8])


def format_rainfall(mm: float, units: Units) -> str:
    """Return an amount of water, or "" for none. A trace is rounded up, never to zero."""
    if mm <= 0:
        return ""
    return f"{max(mm / 25.4, 0.01):.2f} in" if units.is_imperial else f"{max(mm, 0.1):.1f} mm"


def format_snowfall(cm: float, units: Units) -> str:
    """Return a depth of snow, or "" for none. A trace is rounded up, never to zero."""
    if cm <= 0:
        return ""
    return f"{max(cm / 2.54, 0.1):.1f} in" if units.is_imperial else f"{max(cm, 0.1):.1f} cm"


def format_distance(metres: float | None, units: Units) -> str:
    """Return a distance in km or miles."""
    if metres is None:
        return ""
    value, unit = (metres / KM_PER_MILE, "mi") if units.is_imperial else (metres, "km")
    return f"{value / 1000:.{1 if value >= 1000 else 2}f} {unit}"


def format_uv(index: float | None) -> str:
    """Return a UV index with its category, such as "8 (very high)"."""
    if index is None:
        return ""
    return append_parenthetical(str(round(index)), classify_value(UV_BANDS, index)())


def _get_wind_force(kmh: float) -> int:
    """Return the force of `kmh` on China's extended Beaufort scale."""
    return bisect_right(FORCE_THRESHOLDS, round(kmh / 3.6, 1))
