"""Read-only access to index.sqlite, which scripts/build_places.py writes."""

from __future__ import annotations

import math
import sqlite3
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

PATH = Path(__file__).with_name("index.sqlite")
UNITS_PER_DEGREE = 10_000  # integers take less than half the space of floats
KM_PER_DEGREE = 111.2
SMALL_CITY_WEIGHT = 60_000
CITY_WEIGHT = 300_000  # the weight of a city of about 100,000
MAJOR_CITY_WEIGHT = 3_000_000
GEOCODER_ID = -1  # the id of an entry that came from the geocoder
QUALIFIED_ONLY_WEIGHT = 1  # the weight of a village that is matched only with a qualifier

# A POI (point of interest) is an airport, a peak or a sight. A district is a county or an
# island: it contains towns, but does not appear in their full names.
Kind = Literal["town", "poi", "district", "region", "country"]
SeatRole = Literal["capital", "provincial capital", "city"]

_lock = threading.Lock()


@dataclass(frozen=True)
class Entry:
    """A place in the index. An area has the coordinates and the time zone of its seat."""

    id: int
    kind: Kind
    english: str
    chinese: str
    country: str
    latitude: float
    longitude: float
    timezone: str
    parent: Entry | None

    @property
    def is_area(self) -> bool:
        """Whether it is a district, a region or a country."""
        return self.kind not in ("town", "poi")

    def iter_hierarchy(self) -> Iterator[Entry]:
        """Yield this entry, then each enclosing area, the smallest first."""
        yield self
        if self.parent:
            yield from self.parent.iter_hierarchy()

    def get_distance_km(self, latitude: float, longitude: float) -> float:
        """Return the great-circle distance to a point."""
        own_latitude, other_latitude = math.radians(self.latitude), math.radians(latitude)
        longitude_cosine = math.cos(math.radians(longitude - self.longitude))
        cosine = (
            math.sin(own_latitude) * math.sin(other_latitude)
            + math.cos(own_latitude) * math.cos(other_latitude) * longitude_cosine
        )
        return math.degrees(math.acos(max(-1.0, min(1.0, cosine)))) * KM_PER_DEGREE


class Match(NamedTuple):
    """An entry that a name may refer to."""

    entry: Entry
    weight: int  # relative probability that the name means `entry`; 0 for a qualifier such as TX


class Area(NamedTuple):
    """The town whose weather represents an area, and the area's time zones."""

    seat: Entry
    role: SeatRole
    zone_cities: list[Entry]  # the largest city in each of its distinct time zones


@lru_cache(maxsize=1024)
def get_matches(key: str) -> tuple[Match, ...]:
    """Return the entries that have the normalized name `key`."""
    rows = _select_rows("SELECT place, weight FROM names WHERE key = ?", key)
    return tuple(Match(get_entry(place_id), weight) for place_id, weight in rows)


@lru_cache(maxsize=4096)
def get_next_key(prefix: str) -> str:
    """Return the first key that sorts at or after `prefix`, or an empty string.

    One query thus shows whether `prefix` is a key, and whether any key starts with it.
    """
    rows = _select_rows("SELECT key FROM names WHERE key >= ? LIMIT 1", prefix)
    return rows[0][0] if rows else ""


def get_area(entry: Entry) -> Area:
    """Return the seat and time zones of `entry`, which must be an area."""
    [(seat, role, zone_cities)] = _select_rows(
        "SELECT seat, role, zone_cities FROM areas WHERE id = ?", entry.id
    )
    return Area(get_entry(seat), role, [get_entry(int(city)) for city in zone_cities.split()])


def is_district_member(district: Entry, town: Entry) -> bool:
    """Return whether `district` contains `town`."""
    sql = "SELECT 1 FROM members WHERE district = ? AND town = ?"
    return bool(_select_rows(sql, district.id, town.id))


def is_common_word(key: str) -> bool:
    """Return whether `key` is a stopword: a word that is no place name without a qualifier."""
    return bool(_select_rows("SELECT 1 FROM common_words WHERE key = ?", key))


def find_nearest_town(
    latitude: float, longitude: float, within_km: float, zone: str
) -> Entry | None:
    """Return the nearest town within `within_km`, in `zone` unless that is empty, or None."""
    radius = within_km / KM_PER_DEGREE * UNITS_PER_DEGREE
    rows = _select_rows(
        # Flat-earth distance, wrapped at the date line, is enough to rank neighbours.
        """SELECT id FROM (
               SELECT id, latitude - ?1 AS north,
                      min(abs(longitude - ?2), ?5 - abs(longitude - ?2)) * ?3 AS east
               FROM places WHERE kind = 'town' AND latitude BETWEEN ?1 - ?4 AND ?1 + ?4
                   AND (?6 = '' OR zone = (SELECT id FROM zones WHERE name = ?6))
           ) WHERE north * north + east * east <= ?4 * ?4
           ORDER BY north * north + east * east LIMIT 1""",
        latitude * UNITS_PER_DEGREE,
        longitude * UNITS_PER_DEGREE,
        math.cos(math.radians(latitude)),
        radius,
        360 * UNITS_PER_DEGREE,
        zone,
    )
    return get_entry(rows[0][0]) if rows else None


@cache
def get_typo_keys() -> list[str]:
    """Return the keys of well-known places, from which spelling suggestions are drawn."""
    return [key for (key,) in _select_rows("SELECT key FROM typo_keys")]


@cache
def get_simplification_table() -> dict[int, int]:
    """Return a `str.translate` table from Traditional and Japanese characters to Simplified."""
    [(variants, simple)] = _select_rows("SELECT variants, simplified FROM characters")
    return str.maketrans(variants, simple)


@lru_cache(maxsize=4096)
def get_entry(place_id: int) -> Entry:
    """Return the entry with `place_id`, with its enclosing areas."""
    [(kind, english, chinese, country, latitude, longitude, zone, parent)] = _select_rows(
        """SELECT kind, english, chinese, country, latitude, longitude, zones.name, parent
           FROM places JOIN zones ON zones.id = zone WHERE places.id = ?""",
        place_id,
    )
    point = latitude / UNITS_PER_DEGREE, longitude / UNITS_PER_DEGREE
    return Entry(
        place_id, kind, english, chinese, country, *point, zone, parent and get_entry(parent)
    )


def _select_rows(sql: str, *values: object) -> list[Any]:
    """Run the query `sql` under the connection's lock, and return all rows."""
    with _lock:
        return _get_connection().execute(sql, values).fetchall()


@cache
def _get_connection() -> sqlite3.Connection:
    """Return the shared read-only connection. The caller must hold `_lock`."""
    # An empty host before the escaped path suits drive letters and network shares alike.
    path = quote(PATH.absolute().as_posix())
    uri = f"file://{'' if path.startswith('/') else '/'}{path}?mode=ro&immutable=1"
    return sqlite3.connect(uri, uri=True, check_same_thread=False)
