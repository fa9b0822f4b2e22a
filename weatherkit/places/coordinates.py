"""Parse coordinates such as "30.25, 120.16" into a place that is named after a nearby town."""

import re

from weatherkit.errors import ToolError
from weatherkit.language import Text
from weatherkit.places import index
from weatherkit.places.formatting import format_full_name, format_point
from weatherkit.places.index import Entry
from weatherkit.places.place import Place

DEGREES = r"([-+]?[0-9]+(?:\.[0-9]+)?)\s*°?\s*"
# A trailing name in parentheses, as in an offered choice, is ignored.
POINT = re.compile(rf"(?i)\(?{DEGREES}([NS]?)[,\s]\s*{DEGREES}([EW]?)\)?(?:\s*\(.*\))?")
NEAR_KM = 25
OFFSHORE_KM = 400
INLAND_KM = 1500

OUT_OF_RANGE = Text(
    "{query} is not on the map. Give the latitude (-90 to 90), then the longitude (-180 to 180).",
    "{query} 不是有效的坐标。请先写纬度（-90 到 90），再写经度（-180 到 180）。",
)
NEAR = Text("{point} (near {town})", "{point}（{town}附近）")
AWAY = Text("{point} ({km:.0f} km from {town})", "{point}（距{town} {km:.0f} 公里）")
REMOTE = Text(
    "No town is near this point, so its time zone goes by longitude, as at sea.",
    "该坐标附近没有城镇，时区按经度计算（同海上时区）。",
)


def parse_coordinates(query: str) -> Place | None:
    """Return the place at the coordinates in `query`, or None if it is not a pair of numbers.

    Raises:
        ToolError: The latitude or the longitude is out of range.
    """
    match = POINT.fullmatch(query.replace("−", "-"))
    if not match:
        return None
    latitude, longitude = _parse_degrees(match[1], match[2]), _parse_degrees(match[3], match[4])
    if abs(latitude) > 90 or abs(longitude) > 180:
        raise ToolError(OUT_OF_RANGE, query=query)
    point = format_point(latitude, longitude)
    zone = _get_zone(latitude, longitude)
    at_sea = zone.startswith("Etc/")
    town = find_town_near(latitude, longitude, "" if at_sea else zone)
    if not town:
        return Place(point, latitude, longitude, zone, point, note=REMOTE() if at_sea else "")
    km = town.get_distance_km(latitude, longitude)
    name = (NEAR if km <= NEAR_KM else AWAY)(point=point, town=format_full_name(town), km=km)
    return Place(name, latitude, longitude, town.timezone if at_sea else zone, point, town.country)


def find_town_near(latitude: float, longitude: float, zone: str) -> Entry | None:
    """Return the nearest town in `zone`, or else in any zone, or None if none is in range.

    A town in the same time zone is nearly always in the same country.
    """
    # A small radius is much faster, and suffices in populated areas.
    searches = [(zone, NEAR_KM), (zone, INLAND_KM if zone else OFFSHORE_KM), ("", OFFSHORE_KM)]
    for required_zone, km in dict.fromkeys(searches):
        if town := index.find_nearest_town(latitude, longitude, km, required_zone):
            return town
    return None


def correct_zone(zone: str, latitude: float, longitude: float, country: str) -> str:
    """Return the zone at a point according to the zone boundaries, if `country` uses it.

    Otherwise return `zone`: the point is at sea, or just across a border.
    """
    boundary_zone = _get_zone(latitude, longitude)
    if boundary_zone == zone:
        return zone
    town = index.find_nearest_town(latitude, longitude, OFFSHORE_KM, boundary_zone)
    return boundary_zone if town and town.country == country else zone


def _get_zone(latitude: float, longitude: float) -> str:
    """Return the IANA zone at a point. Xinjiang gets Beijing time, which is official there."""
    import tzfpy  # imported lazily: its polygons take 40 MB

    return tzfpy.get_tz(longitude, latitude).replace("Asia/Urumqi", "Asia/Shanghai")


def _parse_degrees(degrees: str, hemisphere: str) -> float:
    """Return signed degrees, which are negative in the hemispheres S and W."""
    return -abs(float(degrees)) if hemisphere.upper() in ("S", "W") else float(degrees)
