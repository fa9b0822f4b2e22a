"""Read the parks, peaks and sights in landmarks.txt."""

import sys
from collections.abc import Iterator

from scripts.places.names import is_chinese
from scripts.places.record import Record
from scripts.places.sources import read_table_lines
from scripts.places.spatial_index import SpatialIndex

LANDMARK_WEIGHT = 2_000_000
MAX_TOWN_DISTANCE_KM = 200  # from any town of its area; more is an error in the table


def read_landmarks(spatial_index: SpatialIndex) -> Iterator[Record]:
    """Yield a record for each landmark. Exit if one lies outside its region."""
    for line in read_table_lines("landmarks.txt"):
        if line[0].isalpha():
            area = spatial_index.get_area(line[:2], line[3:])
            if line[3:] and not area.parent:
                sys.exit(f"landmarks.txt: no such region: {line}")
            continue
        latitude, longitude, name_list = line.split(" ", 2)
        names = name_list.split(", ")
        poi = spatial_index.create_poi(names[0], float(latitude), float(longitude), area)
        if (
            poi.get_distance_km(spatial_index.find_nearest(poi.latitude, poi.longitude, area))
            > MAX_TOWN_DISTANCE_KM
        ):
            sys.exit(f"landmarks.txt: not in {area.english}: {line}")
        poi.chinese, poi.weight = next(filter(is_chinese, names), ""), LANDMARK_WEIGHT
        poi.add_names(*names)
        yield poi
