"""Spelling suggestions for a query that matched nothing."""

import difflib

from weatherkit.language import HAN
from weatherkit.places import index
from weatherkit.places.index import Match
from weatherkit.places.matching import find_matches, parse_qualifiers
from weatherkit.places.query import iter_splits, join_keys, normalize_name
from weatherkit.places.search import deduplicate_matches, filter_by_areas

MIN_SIMILARITY = 0.75  # of a typo to the name, as difflib measures it
MAX_SUGGESTIONS = 3


def suggest_spellings(query: str) -> list[Match]:
    """Return up to MAX_SUGGESTIONS places with a name like `query`, the most probable first."""
    splits = list(iter_splits(query))
    qualified = [
        (split, qualifiers)
        for split in splits
        if (qualifiers := parse_qualifiers(split.qualifiers)) is not None
    ]
    for split, qualifiers in qualified[:MAX_SUGGESTIONS]:
        key = join_keys(split.words)
        # One wrong character is half of a two-character Chinese name.
        min_similarity = (
            min(MIN_SIMILARITY, _get_one_typo_similarity(key)) if HAN.match(key) else MIN_SIMILARITY
        )
        if matches := filter_by_areas(_find_similar(key, min_similarity), qualifiers):
            return deduplicate_matches(matches)[:MAX_SUGGESTIONS]
    # Beijing, France: the name is valid and the qualifier is not.
    for split in splits:
        if major_places := [
            match
            for match in find_matches(join_keys(split.words))
            if match.weight >= index.MAJOR_CITY_WEIGHT
        ]:
            return [max(major_places, key=lambda match: match.weight)]
    return []


def suggest_major_places(query: str) -> list[Match]:
    """Return the major places whose name is about one character away from all of `query`."""
    key = normalize_name(query)
    similar = _find_similar(key, max(MIN_SIMILARITY, _get_one_typo_similarity(key)))
    return deduplicate_matches(
        match for match in similar if match.weight >= index.MAJOR_CITY_WEIGHT
    )[:MAX_SUGGESTIONS]


def _get_one_typo_similarity(key: str) -> float:
    """Return the similarity to `key` of a string that differs in one character."""
    return 0.99 - 1 / max(len(key), 2)


def _find_similar(key: str, min_similarity: float) -> list[Match]:
    """Return the well-known places whose keys resemble `key`, the most probable first."""
    keys = [known_key for known_key in index.get_typo_keys() if abs(len(known_key) - len(key)) <= 2]
    # The exponent lets a major place outrank an obscure one that is slightly more similar.
    scores = {
        match: difflib.SequenceMatcher(None, known_key, key).ratio() ** 20 * match.weight
        for known_key in difflib.get_close_matches(key, keys, n=100, cutoff=min_similarity)
        for match in index.get_matches(known_key)
        if match.weight >= index.CITY_WEIGHT
    }
    min_score = max(scores.values(), default=0) / 20
    return sorted(
        (match for match in scores if scores[match] >= min_score), key=lambda match: -scores[match]
    )
