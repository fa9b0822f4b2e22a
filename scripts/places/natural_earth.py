"""Islands, ranges, deserts, lakes and European counties, from Natural Earth."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import shapefile
from shapely import Geometry
from shapely.geometry import shape

from scripts.places.areas import create_district
from scripts.places.geonames import REGION_SUFFIX
from scripts.places.names import is_chinese, make_key, to_simplified
from scripts.places.record import ALTERNATE_FACTOR, Record
from scripts.places.spatial_index import SpatialIndex
from weatherkit.places import index

PACKAGE = "cartopy_offlinedata=0.25.0"  # on conda-forge
LAYERS = ("lakes", "geography_regions_points", "geography_regions_polys")
EXCLUDED_KINDS = {"cape", "continent", "dragons-be-here", "pole", "reservoir", "tundra"}
# Where the first-level regions are so large that people name the county. Each has a weight factor.
COUNTY_FACTORS = {"GB": 1.5, "IE": 1.5, "ES": 0.2, "FR": 0.2, "IT": 0.2, "PH": 0.2}
FEATURE_WEIGHT, OBSCURE_WEIGHT = 100_000, 10_000
OBSCURE_RANK = 6  # Natural Earth ranks features from 0, the best known, to 9
MIN_COUNTRY_SHARE = 0.15  # of a feature's population, for it to count as partly in that country
MAX_TOWN_DISTANCE_KM = 150  # a lake or an empty island takes that town's country
WATER = re.compile(r"(?i)\b(?:lakes?|lago|laguna|lac|loch|lough|sea|bay|sound|nur|hu)\b")
ABBREVIATIONS = {"I.": "Island", "Is.": "Islands", "Pen.": "Peninsula", "Arch.": "Archipelago"}


class Feature(NamedTuple):
    """A shape from Natural Earth, with its names."""

    kind: str
    names: list[str]  # the English one first
    chinese: str
    outline: Geometry
    country: str
    weight: int


def read_counties(directory: Path, spatial_index: SpatialIndex) -> Iterator[Record]:
    """Yield the counties of the countries in COUNTY_FACTORS, from the files in `directory`."""
    for feature in _read_features(directory, "admin_1_states_provinces_lakes"):
        if feature.country not in COUNTY_FACTORS:
            continue
        towns = [
            town
            for town in spatial_index.find_towns_in(feature.outline)
            if town.country == feature.country
        ]
        keys = set(map(make_key, feature.names))
        # One that is named after its town or its region adds nothing.
        if towns and not any(
            keys & place.keys.keys() for town in towns for place in (town, *town.iter_ancestors())
        ):
            county = _add_feature_names(
                create_district(feature.names[0], _find_common_area(towns), towns), feature
            )
            county.weight *= COUNTY_FACTORS[feature.country]
            if feature.chinese and not county.english.endswith("shire"):  # 林肯郡 is not 林肯
                county.add_names(REGION_SUFFIX.sub("", feature.chinese))
            if feature.country == "IE":
                county.add_names(*(f"County {name}" for name in feature.names))
            yield county


def read_natural_features(
    directory: Path, spatial_index: SpatialIndex, landmarks: list[Record]
) -> Iterator[Record]:
    """Yield the islands, ranges, deserts and lakes that no landmark or area already covers."""
    known_keys = {key for landmark in landmarks for key in landmark.keys}
    for feature in (item for layer in LAYERS for item in _read_features(directory, layer)):
        keys = set(map(make_key, feature.names))
        obscure = feature.weight == OBSCURE_WEIGHT and feature.kind.endswith("lake")
        if feature.kind in EXCLUDED_KINDS or obscure or keys & known_keys:
            continue
        is_land = not feature.kind.endswith("lake") and feature.outline.area
        towns = spatial_index.find_towns_in(feature.outline, coast=True) if is_land else []
        if existing := next(
            (area for town in towns for area in town.iter_ancestors() if keys & area.keys.keys()),
            None,
        ):
            existing.add_names(
                *feature.names, feature.chinese
            )  # Crete and Jamaica are there already
            if "island" in feature.kind:
                existing.weight = max(existing.weight, _get_island_weight(towns))
        elif (
            place := _create_inhabited(feature, towns)
            if towns
            else _create_uninhabited(feature, spatial_index)
        ):
            known_keys |= keys if place.kind == "poi" else set()  # a lake may come in parts
            yield _add_feature_names(place, feature)


def _create_inhabited(feature: Feature, towns: list[Record]) -> Record | None:
    """Return a district of `towns`, or None if the feature spans several countries."""
    populations = Counter[str]()
    for town in towns:
        populations[town.country] += town.population + 1
    town_groups = [
        [town for town in towns if town.country == country]
        for country, count in populations.most_common()
        if count >= MIN_COUNTRY_SHARE * populations.total()
    ]
    if len(town_groups) != 1:  # no one town represents the Alps, so offer one in each country
        for town in (max(group, key=lambda town: town.weight) for group in town_groups):
            town.add_names(
                *feature.names,
                f"the {feature.names[0]}",
                feature.chinese,
                factor=index.CITY_WEIGHT / town.weight,
            )
        return None
    place = create_district(feature.names[0], _find_common_area(town_groups[0]), town_groups[0])
    place.weight = _get_island_weight(towns) if "island" in feature.kind else feature.weight
    return place


def _create_uninhabited(feature: Feature, spatial_index: SpatialIndex) -> Record | None:
    """Return a point inside `feature`, or None if no town is near it."""
    center = feature.outline.representative_point()
    town = spatial_index.find_nearest(center.y, center.x)
    poi = spatial_index.create_poi(
        feature.names[0], center.y, center.x, spatial_index.get_area(town.country)
    )
    poi.weight = feature.weight
    return poi if poi.get_distance_km(town) <= MAX_TOWN_DISTANCE_KM else None


def _get_island_weight(towns: list[Record]) -> float:
    """Return a weight above the population, since islands are better known than their size."""
    return min(
        max(10 * sum(town.population for town in towns), FEATURE_WEIGHT), index.MAJOR_CITY_WEIGHT
    )


def _find_common_area(towns: list[Record]) -> Record:
    """Return the smallest area that contains all `towns`."""
    return next(
        area
        for area in towns[0].iter_ancestors()
        if all(area in town.iter_ancestors() for town in towns)
    )


def _add_feature_names(place: Record, feature: Feature) -> Record:
    """Add the English and Chinese names of `feature` to `place`, and return `place`."""
    place.add_names(*feature.names)
    if feature.chinese:
        place.set_chinese_name(feature.chinese)
    if feature.kind.startswith("island"):
        place.add_names(*(f"{name} Island" for name in feature.names))
        place.add_names(re.sub(r"(?<=...)群?岛$", "", feature.chinese), factor=ALTERNATE_FACTOR)
    return place


def _read_features(directory: Path, layer: str) -> Iterator[Feature]:
    """Yield the named shapes of the Natural Earth `layer` in `directory`."""
    with shapefile.Reader(next(directory.rglob(f"ne_10m_{layer}.shp"))) as reader:
        for item in reader.iterShapeRecords():
            row = {field.lower(): value for field, value in item.record.as_dict().items()}
            label = " ".join(ABBREVIATIONS.get(word, word) for word in row["name"].split())
            names = [name for name in (row["name_en"], label) if name and "," not in name]
            chinese = to_simplified(row["name_zh"]) if is_chinese(row["name_zh"]) else ""
            kind, country = row["featurecla"].lower(), row.get("iso_a2", "")
            if kind.endswith("lake"):
                names = [form for name in reversed(names) for form in _get_lake_names(name)]
            weight = FEATURE_WEIGHT if row["scalerank"] < OBSCURE_RANK else OBSCURE_WEIGHT
            if names:
                names[0] = names[0].title() if names[0].isupper() else names[0]
                yield Feature(kind, names, chinese, shape(item.shape), country, weight)


def _get_lake_names(name: str) -> list[str]:
    """Return the names of a lake. The source's English name for Lake Erie is just Erie."""
    return [name] if WATER.search(name) else [f"Lake {name}", f"{name} Lake"]
