"""Check each point's time zone against tzfpy's zone boundaries."""

from datetime import datetime, timedelta
from functools import cache

import tzfpy

from scripts.places.record import Record
from weatherkit.places.timezones import load_zone

# Places whose source zone is right although the boundaries disagree. Model-labelled.
EXCEPTIONS = {
    # On a border lake, where the point falls on the other country's side.
    ("EE", "Lake Peipus"),
    ("TZ", "Liuli"),
    ("TZ", "Manda"),
    ("TZ", "Mbamba Bay"),
    ("UG", "Lake Edward"),
    # Local practice differs from the legal zone at the point.
    ("US", "Antelope Canyon"),
    ("US", "Fort Pierre"),
    ("US", "Petrified Forest Natl Pk"),
}


def correct_zone(record: Record) -> None:
    """Replace `record.zone` if its offsets differ from those of every zone at its point.

    Mainland China is skipped: the boundaries put Xinjiang on local time, but official time is
    Beijing's. So is a point at sea, which the boundaries give a nautical zone.
    """
    if record.country == "CN" or (record.country, record.english) in EXCEPTIONS:
        return
    zones = tzfpy.get_tzs(round(record.longitude, 4), round(record.latitude, 4))  # as stored
    land_zones = [zone for zone in zones if not zone.startswith("Etc/")]
    if land_zones and get_utc_offsets(record.zone) not in map(get_utc_offsets, land_zones):
        record.zone = land_zones[0]


@cache
def get_utc_offsets(zone: str) -> tuple[timedelta | None, ...]:
    """Return the offset of `zone` at noon on each day of 2027, then of 2025.

    Zones that have merged since 2025 still differ for past dates.
    """
    days = (
        datetime(year, 1, 1, 12) + timedelta(day) for year in (2027, 2025) for day in range(365)
    )
    return tuple(map(load_zone(zone).utcoffset, days))
