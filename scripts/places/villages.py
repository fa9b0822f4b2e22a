"""Add the villages and neighbourhoods whose names belong to other places in the index.

The geocoder is not asked for a name that the index has, so without them Ueno in Tokyo would
resolve to a town in Mie.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from scripts.places.names import is_chinese, make_key, read_common_words
from scripts.places.postcodes import SAME_WEATHER_KM
from scripts.places.record import QUALIFIED_ONLY_FACTOR, Record
from scripts.places.town_names import HAN_NAME_COUNTRIES
from weatherkit.places import index


def select_namesake_villages(villages: Iterable[Record], records: list[Record]) -> Iterator[Record]:
    """Yield the `villages` that share a name with one of `records`, and are not near it.

    Each gets the minimum weight, so it is found only with a qualifier or by context.
    """
    indexed = set(records)
    countries = {record.country: record for record in records if record.kind == "country"}
    namesakes = defaultdict(list)
    for record in records:
        for key in record.keys:
            namesakes[key].append(record)
    for village in villages:
        uses_han = village.country in HAN_NAME_COUNTRIES
        chinese_names = list(filter(is_chinese, village.alternates)) if uses_han else []
        names = [village.english, *chinese_names]
        keys = set(map(make_key, names)) - read_common_words()
        if namesakes.keys().isdisjoint(keys):
            continue
        rivals = (rival for key in keys for rival in namesakes.get(key, ()) if rival.keys[key] >= 1)
        if any(_conflicts_with(village, rival) for rival in rivals):
            continue
        if village.parent not in indexed:
            village.parent = countries[village.country]
        shared_names = [name for name in chinese_names if make_key(name) in namesakes]
        for name in (shared_names or chinese_names)[:1]:
            village.set_chinese_name(name)
        village.keys.clear()
        village.add_names(*names, factor=QUALIFIED_ONLY_FACTOR)
        yield village


def _conflicts_with(village: Record, rival: Record) -> bool:
    """Return whether `village` duplicates `rival`, or would capture its qualified name.

    A region's code outranks a country's, so London, California would capture "London, CA". A
    village of the ZIP code table has the same weight, so one in its state would tie with it.
    """
    region_codes = village.parent.keys if village.parent and village.parent.parent else {}
    if rival.country != village.country:
        return make_key(rival.country) in region_codes
    if rival.kind != "town":
        return False
    is_zip_village = rival.weight <= index.QUALIFIED_ONLY_WEIGHT and rival.parent is village.parent
    return is_zip_village or village.get_distance_km(rival) < SAME_WEATHER_KM
