"""Find a name in the index, allowing for generic affixes, as in Hangzhou City and 杭州东站."""

import re
from collections.abc import Sequence

from weatherkit.language import HAN
from weatherkit.places import index, normalization
from weatherkit.places.index import Match
from weatherkit.places.query import MAX_NAME_WORDS, Word, join_keys

# These are matched against keys, which have no spaces.
CITY_WORDS = re.compile(
    r"^(?:(?:the)?cityof|downtown|greater|near|the)|(?:city|municipality|shi|area)$"
)
AREA_WORDS = re.compile(r"(?:the)?(?:island|isle|state|province)of|the")
CHINESE_CITY_WORDS = re.compile(r"(?:特别市?|广域市?|直辖市|市区|市中心|城区|地区|[市城区县镇])$")
# Parks and streets all over China have these names: 中山公园 and 南京路 could be anywhere.
GENERIC_SITE_NAME = re.compile(r"中山|朝阳|..[东西南北中]?[路街]")
CHINESE_SITE = re.compile(
    r"(?:大学|学院|医院|站|博物[馆院]|体育[馆场]|[动植]物园|公园|广场|[古老]城|[二三四五六]环)$"
)
MAX_SITE_NAME_LENGTH = 6
MAX_QUALIFIERS = 4


def find_matches(key: str) -> Sequence[Match]:
    """Return the matches for `key`, or else those for it without affixes or by its sound."""
    if exact := index.get_matches(key):
        return exact
    # An English affix is removed only for a major city: Virginia City is not Virginia.
    affixes, min_weight = (
        (CHINESE_CITY_WORDS, 1) if HAN.match(key) else (CITY_WORDS, index.MAJOR_CITY_WEIGHT)
    )
    base_key = affixes.sub("", key)
    if base_key != key and not index.is_common_word(base_key):
        cities = [match for match in index.get_matches(base_key) if match.entry.kind == "town"]
        if any(city.weight >= min_weight for city in cities):
            return cities
    # The weight threshold keeps "theory" from matching the airport ORY.
    if prefix := AREA_WORDS.match(key):
        areas = index.get_matches(key[prefix.end() :])
        return [
            match
            for match in areas
            if match.entry.kind != "town" and match.weight > index.SMALL_CITY_WEIGHT
        ]
    return index.get_matches(normalization.make_phonetic_key(base_key)) or _find_city_of_site(key)


def _find_city_of_site(key: str) -> list[Match]:
    """Return the city that a site such as 北京大学 is named after. 北京明天去公园 is no site."""
    name = CHINESE_SITE.sub("", key)
    if name == key or len(name) > MAX_SITE_NAME_LENGTH or GENERIC_SITE_NAME.match(name):
        return []
    substrings = (name[start : start + size] for start in range(2, len(name)) for size in (1, 2))
    if any(map(index.is_common_word, substrings)):
        return []
    return [
        match
        for size in range(2, len(name) + 1)
        for match in index.get_matches(name[:size])
        if match.weight >= index.MAJOR_CITY_WEIGHT
        and match.entry.country == "CN"
        and not match.entry.is_area
    ]


def parse_qualifiers(words: Sequence[Word]) -> list[Sequence[Match]] | None:
    """Return the matches for each name in `words`, or None if some words match nothing."""
    qualifiers: list[Sequence[Match]] = []
    while words and len(qualifiers) < MAX_QUALIFIERS:
        for end in range(min(len(words), MAX_NAME_WORDS), 0, -1):
            if words[0].segment_index == words[end - 1].segment_index and (
                area := find_matches(join_keys(words[:end]))
            ):
                break
        else:
            return None
        qualifiers.append(area)
        words = words[end:]
    return None if words else qualifiers
