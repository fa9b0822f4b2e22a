"""Select the index entries that a query may refer to."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from weatherkit.places import index
from weatherkit.places.index import Entry, Match
from weatherkit.places.matching import find_matches, parse_qualifiers
from weatherkit.places.query import (
    QuerySplit,
    iter_splits,
    join_keys,
    normalize_name,
    tokenize_query,
)

DOMINANCE_RATIO = 4  # a match with this multiple of another's weight eliminates it
SAME_PLACE_KM = 40
NEARBY_KM = 100  # the radius around a POI or a district
ZIP_CODE = re.compile(r"(?i)(?:zip(?: ?code)?|邮编)?[ :]*(?<!\d)(\d{5})(?:-\d{4})?(?!\d)")
# How well an area fits a place. A state beats a country, so Ontario, CA is in California.
OUTSIDE, NEARBY, IN_COUNTRY, IN_REGION = range(4)
# These have codes of their own, but people also write Hong Kong, China and Cayenne, France.
ASSOCIATED_TERRITORIES = {
    "CN": ("HK", "MO", "TW"),
    "FR": ("GF", "GP", "MQ", "NC", "PF", "RE", "YT"),
    "US": ("AS", "GU", "MP", "PR", "VI"),
}


class Candidates(NamedTuple):
    """The entries that fit a query, and whether the query names an area besides the place."""

    matches: list[Match]
    is_qualified: bool


def search_index(query: str) -> list[Match]:
    """Return the dominant match for `query` without context, or several, or none."""
    return select_top_matches(find_candidates(query).matches)


def find_candidates(query: str) -> Candidates:
    """Return every entry that fits the first split of `query` that any entry fits."""
    if code := ZIP_CODE.search(query):
        qualifiers = parse_qualifiers(tokenize_query(query.replace(code[0], ",")))
        if matches := filter_by_areas(index.get_matches(code[1]), qualifiers):
            return Candidates(matches, is_qualified=True)
    for split in iter_splits(query):
        namesakes = _find_namesakes(split)
        matches = namesakes and filter_by_areas(namesakes, parse_qualifiers(split.qualifiers))
        if matches:
            return Candidates(matches, is_qualified=bool(split.qualifiers))
    return Candidates([], is_qualified=False)


def filter_by_areas(
    candidates: Sequence[Match], qualifiers: list[Sequence[Match]] | None
) -> list[Match]:
    """Return the `candidates` that lie in all the areas, and of those the ones that fit best.

    `qualifiers` is a result of `parse_qualifiers`. If it is None, no candidate fits.
    """
    if qualifiers is None:
        return []
    max_weight = max((match.weight for match in candidates), default=0)
    fits = [
        [
            max(_score_fit(match, area_match, max_weight) for area_match in qualifier)
            for qualifier in qualifiers
        ]
        for match in candidates
    ]
    best = max((fit for fit in fits if OUTSIDE not in fit), default=None)
    return [match for match, fit in zip(candidates, fits, strict=True) if fit == best]


def select_top_matches(candidates: Iterable[Match]) -> list[Match]:
    """Return the candidate with the highest weight, and those that it does not dominate."""
    ranked = sorted(candidates, key=lambda match: -match.weight)
    return deduplicate_matches(
        match for match in ranked if match.weight * DOMINANCE_RATIO > ranked[0].weight
    )


def deduplicate_matches(ranked: Iterable[Match]) -> list[Match]:
    """Drop each match within SAME_PLACE_KM of an earlier one, such as a city's old town."""
    unique: list[Match] = []
    for match in ranked:
        if not any(_is_within(SAME_PLACE_KM, match.entry, earlier.entry) for earlier in unique):
            unique.append(match)
    return unique


def _find_namesakes(split: QuerySplit) -> list[Match]:
    """Return the entries that have the name in `split`, as a name or as a code."""
    key = join_keys(split.words)
    # Keys are in lower case, except for codes: ORD is an airport, and Ord a town.
    codes = index.get_matches(split.name) if split.name.isupper() and key.isalpha() else ()
    # Rain and Central are towns, but "Rain" and "Central America" are not.
    if index.is_common_word(key) and not any(word.segment_index for word in split.qualifiers):
        return list(codes)
    min_weight = (
        0 if split.qualifiers and split.has_conventional_order() else index.QUALIFIED_ONLY_WEIGHT
    )
    return [
        *codes,
        *(
            _penalize_spacing(match, split.name)
            for match in find_matches(key)
            if match.weight > min_weight
        ),
    ]


def _penalize_spacing(match: Match, typed_name: str) -> Match:
    """Lower the weight if only the spacing differs: George Town is less probably Georgetown."""
    name = match.entry.english
    has_other_spacing = len(name.split()) != len(typed_name.split())
    if has_other_spacing and normalize_name(name) == normalize_name(typed_name):
        return Match(match.entry, match.weight // DOMINANCE_RATIO + 1)
    return match


def _score_fit(match: Match, area_match: Match, max_weight: int) -> int:
    """Return how well `match` lies in the area, from OUTSIDE to IN_REGION.

    `max_weight` is the highest weight of any place with the same name as `match`.
    """
    place, area = match.entry, area_match.entry
    if place.country != area.country:
        territories = ASSOCIATED_TERRITORIES.get(area.country, ()) if area.kind == "country" else ()
        return IN_COUNTRY if place.country in territories else OUTSIDE
    if area.kind == "country":
        return IN_COUNTRY
    if any(entry.id == area.id for entry in place.iter_hierarchy()):
        return IN_REGION
    if area.kind == "region":
        return OUTSIDE
    if area.kind == "district" and index.is_district_member(area, place):
        return IN_REGION
    # "Amsterdam, Rotterdam" does not mean their two small namesakes in New York.
    is_dominated = max_weight > DOMINANCE_RATIO * max(match.weight, area_match.weight)
    if is_dominated and area_match.weight < index.MAJOR_CITY_WEIGHT:
        return OUTSIDE
    # Hollywood, Los Angeles: the index does not know which city a neighbourhood belongs to.
    if place.kind == area.kind == "town":
        near = area_match.weight > match.weight and _is_within(SAME_PLACE_KM, place, area)
    else:
        near = not place.is_area and _is_within(NEARBY_KM, place, area)
    return NEARBY if near else OUTSIDE


def _is_within(km: float, first: Entry, second: Entry) -> bool:
    """Return whether two entries are in one country and less than `km` apart."""
    return (
        first.country == second.country
        and first.get_distance_km(second.latitude, second.longitude) < km
    )
