"""The mutable record of a place, used while the index is built."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import cos, hypot, radians

from scripts.places.names import make_key, to_simplified
from weatherkit.places import index

ALTERNATE_FACTOR = 0.05  # of a former or foreign name, relative to the primary one
QUALIFIED_ONLY_FACTOR = 1e-12  # gives the minimum weight, index.QUALIFIED_ONLY_WEIGHT
PINNED_WEIGHT = 10**10
PREFECTURE_WEIGHT, COUNTY_CITY_WEIGHT, COUNTY_WEIGHT = 5_000_000, 1_000_000, 200_000


@dataclass(eq=False)
class Record:
    """A place and its names. The weight of a name is `weight` times its factor in `keys`."""

    kind: index.Kind
    english: str
    country: str
    parent: "Record | None" = None
    chinese: str = ""
    latitude: float = 0
    longitude: float = 0
    zone: str = "Asia/Shanghai"
    population: int = 0
    cldr_code: str = ""  # of a region, written like ustx
    weight: float = 0
    alternates: list[str] = field(default_factory=list)  # as GeoNames lists them
    keys: dict[str, float] = field(default_factory=dict)  # each with its weight factor
    contested_keys: set[str] = field(default_factory=set)  # a small namesake is then ambiguous
    translated_keys: set[str] = field(default_factory=set)  # alternates that CLDR confirms
    codes: list[str] = field(default_factory=list)  # as written: 10001, TX
    members: list["Record"] = field(default_factory=list)  # the towns of a district
    seat: "Record | None" = None
    role: index.SeatRole = "city"
    zone_cities: list["Record"] = field(default_factory=list)

    def add_names(self, *names: str, factor: float = 1) -> None:
        """Add `names` with the weight `factor`. An existing name keeps the higher factor."""
        for key in map(make_key, names):
            if len(key) > 1:
                self.keys[key] = max(factor, self.keys.get(key, 0))

    def set_chinese_name(self, name: str) -> None:
        """Add `name`, and make it the Chinese display name."""
        self.chinese = name if self.country == "CN" else to_simplified(name)
        self.add_names(name)

    def iter_ancestors(self) -> Iterator["Record"]:
        """Yield each enclosing area, the smallest first."""
        if self.parent:
            yield self.parent
            yield from self.parent.iter_ancestors()

    def get_distance_km(self, other: "Record") -> float:
        """Return the approximate distance to `other`, accurate for nearby points."""
        east = (self.longitude - other.longitude) * cos(radians(self.latitude))
        return hypot(self.latitude - other.latitude, east) * index.KM_PER_DEGREE
