"""Find towns by location."""

from collections import defaultdict
from collections.abc import Iterable

from shapely import Geometry, Point, STRtree

from scripts.places.names import make_key
from scripts.places.record import Record
from scripts.places.zones import correct_zone

COAST_DEGREES = 0.03  # outlines are simplified, which leaves harbour towns in the sea


class SpatialIndex:
    """R-trees of towns: one for the world, and one for each area."""

    def __init__(self, towns: Iterable[Record]) -> None:
        self.towns = list(towns)
        self.tree = _build_tree(self.towns)
        self.members: dict[Record, list[Record]] = defaultdict(list)
        for town in self.towns:
            for area in town.iter_ancestors():
                self.members[area].append(town)
        self.trees = {area: _build_tree(towns) for area, towns in self.members.items()}
        self.countries = {area.country: area for area in self.members if not area.parent}
        # The highest factor overwrites the others: Shanxi is also a spelling of Shaanxi.
        names = [(area, key) for area in self.members for key in area.keys]
        self.regions = {
            (area.country, key): area
            for area, key in sorted(names, key=lambda name: name[0].keys[name[1]])
            if area.parent and not area.parent.parent
        }

    def get_area(self, country: str, region: str = "") -> Record:
        """Return the region, or the country if it has no region of that name."""
        return self.regions.get((country, make_key(region)), self.countries[country])

    def find_towns_in(self, outline: Geometry, *, coast: bool = False) -> list[Record]:
        """Return the towns inside `outline`, widened by COAST_DEGREES if `coast` is set."""
        outline = outline.buffer(COAST_DEGREES if coast else 0)
        return [
            self.towns[town_index] for town_index in sorted(self.tree.query(outline, "contains"))
        ]

    def find_nearest(self, latitude: float, longitude: float, area: Record | None = None) -> Record:
        """Return the town nearest to a point, within `area` if given."""
        tree, towns = (self.trees[area], self.members[area]) if area else (self.tree, self.towns)
        return towns[tree.nearest(Point(longitude, latitude))]

    def create_poi(self, name: str, latitude: float, longitude: float, area: Record) -> Record:
        """Return a new record in `area`, with the time zone at its point."""
        zone = self.find_nearest(latitude, longitude, area).zone
        poi = Record("poi", name, area.country, area, "", latitude, longitude, zone)
        correct_zone(poi)
        return poi


def _build_tree(towns: list[Record]) -> STRtree:
    """Return an R-tree of the points of `towns`, with the same indexes."""
    return STRtree([Point(town.longitude, town.latitude) for town in towns])
