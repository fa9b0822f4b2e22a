"""Choose among places of the same name by context, before their size.

Each piece of context defines scopes, such as "within 50 km of the user's home". A namesake in a
scope is chosen over a larger one elsewhere. If that one is far larger, both are offered: near
Toronto, London may be either. If it is larger still, context is ignored: in Dallas, Paris is in
France.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import inf
from typing import NamedTuple

from weatherkit import settings
from weatherkit.errors import WeatherkitError
from weatherkit.places import index
from weatherkit.places.context import (
    SIMPLIFIED,
    Anchor,
    Context,
    get_script_countries,
    load_last_place,
)
from weatherkit.places.coordinates import parse_coordinates
from weatherkit.places.index import Match
from weatherkit.places.query import clean_query, normalize_name
from weatherkit.places.search import (
    DOMINANCE_RATIO,
    deduplicate_matches,
    find_candidates,
    select_top_matches,
)
from weatherkit.turn import this_turn

SAME_POINT_KM, LOCAL_KM, REGIONAL_KM = 1, 50, 300
TOWN_WEIGHT = 5000
VILLAGE_WEIGHT = 1000  # for a village that otherwise needs a qualifier
NEARBY_HAMLET_WEIGHT = 300  # the minimum for a local place that only the geocoder has
AIRPORT_CODE = re.compile(r"[A-Z]{3,4}")


class Strength(NamedTuple):
    """Limits on the weight of the best namesake anywhere, as multiples of the best in scope."""

    choose_below: float
    offer_below: float
    offer_foreign_below: float = 0  # if the best one is in another country, and no metropolis


class AnchorStrengths(NamedTuple):
    """The strength of each scope around an anchor."""

    local: Strength
    local_town: Strength  # for a namesake of at least TOWN_WEIGHT
    regional: Strength
    regional_city: Strength  # for a namesake of at least SMALL_CITY_WEIGHT
    national: Strength


TIE_BREAK = Strength(DOMINANCE_RATIO, DOMINANCE_RATIO)
SCRIPT = Strength(20, 200)
HOME = AnchorStrengths(
    local=Strength(100, 10_000),
    local_town=Strength(100, inf),
    regional=Strength(20, 200, 2000),
    regional_city=Strength(20, 2000),
    national=Strength(DOMINANCE_RATIO, 20, 200),
)
# A chat often jumps between distant places, so its last one is weaker evidence.
LAST_PLACE = AnchorStrengths(
    local=Strength(20, 1000),
    local_town=Strength(20, 1000),
    regional=Strength(20, 40),
    regional_city=Strength(20, 1000),
    national=TIE_BREAK,
)


def get_context() -> Context:
    """Return the context of the current turn."""
    turn = this_turn()
    try:
        home = _locate_home(settings.get_preference("HOME_CITY")[1])
    except WeatherkitError:  # `find_place` reports an invalid home when the user asks for it
        home = None
    return Context(home, load_last_place(), turn.message, turn.is_traditional)


def search_in_context(query: str, context: Context) -> list[Match]:
    """Return the best match for `query` in `context`, or several if it is ambiguous, or none."""
    candidates, is_qualified = find_candidates(query)
    if is_qualified:
        # Context only breaks ties here, so that an offered choice means the same in any context.
        candidates = select_top_matches(candidates)
    elif candidates:
        candidates += find_local_villages(query, context)
    return select_in_context(query, candidates, context)


def find_local_villages(query: str, context: Context) -> list[Match]:
    """Return the places named `query` that need a qualifier, where `context` stands in for it."""
    key = normalize_name(query)
    script_countries = get_script_countries(query, context) - SIMPLIFIED
    return [
        Match(entry, VILLAGE_WEIGHT)
        for entry, weight in index.get_matches(key)
        if weight == index.QUALIFIED_ONLY_WEIGHT
        if entry.country in script_countries
        or any(anchor.get_distance_km(entry) < LOCAL_KM for anchor, _ in _get_anchors(context))
        # Not by an alternate name: GeoNames lists Salem for Jerusalem.
        if key == normalize_name(entry.english) or normalize_name(entry.chinese).startswith(key)
    ]


def select_anchors_to_search(
    query: str, matches: Sequence[Match], context: Context
) -> list[Anchor]:
    """Return the anchors near which a namesake that the index lacks would compete with `matches`.

    There are none if `query` is qualified or a code, or if a match is a region, a country,
    a local place or a city within REGIONAL_KM.
    """
    anchors = _get_anchors(context)
    if not anchors or find_candidates(query).is_qualified or AIRPORT_CODE.fullmatch(query):
        return []
    if any(
        entry.kind in ("region", "country")
        or anchor.get_distance_km(entry)
        < (REGIONAL_KM if weight >= index.SMALL_CITY_WEIGHT else LOCAL_KM)
        for entry, weight in matches
        for anchor, _ in anchors
    ):
        return []
    ratio = max(match.weight for match in matches) / NEARBY_HAMLET_WEIGHT
    return [anchor for anchor, strengths in anchors if ratio < strengths.local.offer_below]


def select_in_context(query: str, candidates: Sequence[Match], context: Context) -> list[Match]:
    """Return the `candidates` that the strongest context points to. Where two disagree, both."""
    top = select_top_matches(candidates)
    if len(candidates) < 2:
        return top
    # A minor namesake beside a top match, such as its airport, is not an alternative to it.
    candidates = sorted(_drop_adjacent(candidates, top), key=lambda match: -match.weight)
    if context.last_place and (repeated := _find_towns_at(context.last_place, candidates)):
        return repeated
    anchors = _get_anchors(context)
    if nearby := _merge_results(_select_near(*anchor, candidates, top) for anchor in anchors):
        return nearby
    script_countries = get_script_countries(query, context)
    # The weights already favour mainland China for a name in Chinese characters.
    scopes = [(script_countries, TIE_BREAK if script_countries >= SIMPLIFIED else SCRIPT)]
    scopes += [(frozenset([anchor.country]), strengths.national) for anchor, strengths in anchors]
    in_country = _merge_results(
        _apply_scope(
            [match for match in candidates if match.entry.country in countries], strength, top
        )
        for countries, strength in scopes
    )
    return in_country or top


def _get_anchors(context: Context) -> list[tuple[Anchor, AnchorStrengths]]:
    """Return the chat's last place and the user's home, where known, with their strengths."""
    anchors = (context.last_place, LAST_PLACE), (context.home, HOME)
    return [(anchor, strengths) for anchor, strengths in anchors if anchor]


@lru_cache(maxsize=1024)
def _locate_home(home: str) -> Anchor | None:
    """Return the point of the setting `home`, or None if the index has no unique match."""
    query = clean_query(home)
    if place := parse_coordinates(query):
        return Anchor(place.latitude, place.longitude, place.country)
    match search_in_context(query, Context()):
        case [Match(entry, _)]:
            return Anchor(entry.latitude, entry.longitude, entry.country)
    return None


def _select_near(
    anchor: Anchor, strengths: AnchorStrengths, candidates: Sequence[Match], top: list[Match]
) -> list[Match]:
    """Return the result of the narrowest scope around `anchor` that has one.

    If that is a question, it also offers what the wider scopes select.
    """
    distances = {match: anchor.get_distance_km(match.entry) for match in candidates}
    nearest_first = sorted(candidates, key=distances.__getitem__)
    local = [match for match in nearest_first if distances[match] < LOCAL_KM]
    towns = [match for match in local if match.weight >= TOWN_WEIGHT]
    regional = [match for match in nearest_first if distances[match] < REGIONAL_KM]
    cities = [match for match in regional if match.weight >= index.SMALL_CITY_WEIGHT]
    results = [
        _find_towns_at(anchor, local),
        _apply_scope(local, strengths.local, top),
        _apply_scope(towns, strengths.local_town, top),
        _apply_scope(regional, strengths.regional, top),
        _apply_scope(cities, strengths.regional_city, top),
    ]
    narrowest = next(filter(None, results), [])
    return _merge_results(results) if len(narrowest) > 1 else narrowest


def _apply_scope(in_scope: Sequence[Match], strength: Strength, top: list[Match]) -> list[Match]:
    """Return the best of `in_scope` alone, or followed by the overall `top` matches, or nothing.

    Of two adjacent places of similar weight, the first in `in_scope` is kept.
    """
    if not in_scope:
        return []
    leader = max(in_scope, key=lambda match: match.weight)
    competitors = (match for match in in_scope if match.weight * DOMINANCE_RATIO > leader.weight)
    preferred = deduplicate_matches(competitors)
    ratio = top[0].weight / leader.weight
    # In New York, Jamaica may well be the country. In Seattle, Washington may be the capital.
    involves_area = leader.entry.is_area or top[0].entry.is_area
    # In Miami, Venice may be the one in Italy rather than the small town in Florida.
    is_obscure = leader.weight < index.SMALL_CITY_WEIGHT and top[0].weight >= index.CITY_WEIGHT
    if ratio < (DOMINANCE_RATIO if involves_area or is_obscure else strength.choose_below):
        return preferred
    if top[0].entry.is_area:  # a whole country's weight would hide any town, even the next one
        ratio = min(ratio, index.MAJOR_CITY_WEIGHT / leader.weight)
    limit = strength.offer_below
    # In Sydney, Richmond is hardly the one in Virginia.
    if top[0].entry.country != leader.entry.country and top[0].weight <= index.MAJOR_CITY_WEIGHT:
        limit = max(limit, strength.offer_foreign_below)
    return _merge_results([preferred, top]) if ratio < limit else []


def _drop_adjacent(matches: Sequence[Match], top: list[Match]) -> list[Match]:
    """Return `matches` without those that a top match both dominates and adjoins."""
    return [
        match
        for match in matches
        if match.weight * DOMINANCE_RATIO > top[0].weight
        or match in deduplicate_matches([*top, match])
    ]


def _find_towns_at(anchor: Anchor, matches: Sequence[Match]) -> list[Match]:
    """Return the match that is the town at `anchor`, if any. An area only has its seat's point."""
    towns = (match for match in matches if match.entry.kind == "town")
    return [town for town in towns if anchor.get_distance_km(town.entry) < SAME_POINT_KM][:1]


def _merge_results(results: Iterable[Sequence[Match]]) -> list[Match]:
    """Concatenate `results`, without the matches that are the same place as an earlier one."""
    return deduplicate_matches(match for result in results for match in result)
