"""Client for Open-Meteo's geocoder, which has the villages and landmarks that the index lacks."""

import asyncio
import re
import time
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from weatherkit.errors import ToolError
from weatherkit.http import client
from weatherkit.language import HAN, Text, escape_markdown
from weatherkit.places import index, open_meteo
from weatherkit.places.context import Anchor
from weatherkit.places.coordinates import correct_zone, find_town_near
from weatherkit.places.disambiguation import LOCAL_KM, NEARBY_HAMLET_WEIGHT
from weatherkit.places.index import Entry, Match
from weatherkit.places.matching import parse_qualifiers
from weatherkit.places.normalization import get_script
from weatherkit.places.query import QuerySplit, iter_splits, join_keys, normalize_name
from weatherkit.places.search import DOMINANCE_RATIO, filter_by_areas
from weatherkit.places.timezones import load_zone

SERVICE = "Open-Meteo"
KINDS_BY_SIZE = ("country", "region", "town")  # a town such as Beijing is a region too
MIN_SHARED_PREFIX = 4
MAX_NAME_LENGTH = 100
HAMLET_WEIGHT = 100  # the weight of a place whose population is not given
# An island or a peak has no population either. It may be famous, so no village may dominate it.
LANDMARK_WEIGHT = HAMLET_WEIGHT * DOMINANCE_RATIO - 1
NEARBY_TIMEOUT_SECONDS = 2  # short, because the index already has a candidate
FEATURE_SUFFIX = re.compile(
    r"(?:national|state)park|(?:international)?airport|islands?|mountains?|[火雪]?山|群?岛|国家公园"
)
# The service searches the main names and those of one language.
LANGUAGES = {
    "ARABIC": "ar",
    "ARMENIAN": "hy",
    "BENGALI": "bn",
    "CJK": "zh",
    "CYRILLIC": "ru",
    "DEVANAGARI": "hi",
    "GEORGIAN": "ka",
    "GREEK": "el",
    "HANGUL": "ko",
    "HEBREW": "he",
    "HIRAGANA": "ja",
    "KATAKANA": "ja",
    "THAI": "th",
}
UKRAINIAN = re.compile(r"(?i)[іїєґ]")
CHINESE_SUFFIX = re.compile(r"(?<=..)[市县区镇乡村]$")

REFUSED = Text(
    "Open-Meteo's place search refused the request (HTTP {status}). Try again later.",
    "Open-Meteo 的地名查询拒绝了请求（HTTP {status}）。请稍后重试。",
)


async def geocode_query(query: str) -> list[Match]:
    """Return the places that have the name in `query` and lie in the areas that it names.

    Raises:
        ToolError: The service is unreachable, rejects the request or sends an invalid response.
    """
    deadline = time.monotonic() + client.TIMEOUT_SECONDS  # for all the requests together
    for name, split in await asyncio.to_thread(_plan_requests, query):
        hits = await _fetch_hits(
            name, _get_country_filter(split), max(deadline - time.monotonic(), 0.1)
        )
        matches = [match for hit in hits if (match := _match_hit(hit, split))]
        if named_matches := _filter_by_name(_make_base_key(name), matches):
            return named_matches
    return []


async def geocode_near(name: str, anchors: Sequence[Anchor]) -> list[Match]:
    """Return the places called exactly `name` within LOCAL_KM of any of `anchors`.

    Raises:
        ToolError: As `geocode_query` does, or after NEARBY_TIMEOUT_SECONDS.
    """
    countries = {anchor.country for anchor in anchors}
    replies = await asyncio.gather(
        *(_fetch_hits(name, country, NEARBY_TIMEOUT_SECONDS) for country in sorted(countries))
    )
    split = next(iter_splits(name))
    matches = (_match_hit(hit, split) for hits in replies for hit in hits)
    return [
        Match(match.entry, max(match.weight, NEARBY_HAMLET_WEIGHT))
        for match in matches
        if match and _make_base_key(match.entry.english) == _make_base_key(name)
        if any(anchor.get_distance_km(match.entry) < LOCAL_KM for anchor in anchors)
    ]


def _filter_by_name(key: str, hits: list[Match]) -> list[Match]:
    """Return the `hits` whose name is `key`, then those that may have it as an alternate name.

    The service matches a prefix of any name of a place, and returns only the primary name.
    """
    named = [(hit, _make_base_key(hit.entry.english)) for hit in hits]
    exact = [hit for hit, name in named if name == key]
    partial = [
        # The name that matched may be a longer one, so the population's weight is capped.
        Match(hit.entry, min(hit.weight, LANDMARK_WEIGHT))
        for hit, name in named
        # Yosemite is Yosemite National Park, but Tomorrow is not Tomorrow River.
        if not name.startswith(key) or FEATURE_SUFFIX.fullmatch(name.removeprefix(key))
        # Vesuvio finds Mount Vesuvius. Beside an exact hit, a shared prefix is required.
        if not exact or key[:MIN_SHARED_PREFIX] in name
    ]
    return exact + partial


def _plan_requests(query: str) -> list[tuple[str, QuerySplit]]:
    """Return the names to request, in order, each with its split of `query`.

    The first is the text before the first comma. The next have known areas removed, as in
    "Hallstatt Austria".
    """
    if not (splits := list(iter_splits(query))):
        return []
    first, *others = splits
    qualified = sorted(filter(_has_known_qualifiers, others), key=lambda split: len(split.words))
    attempts = [(split.name, split) for split in (first, *qualified[:2])]
    # A name is stored either with or without 市, and matches only as stored.
    name, split = attempts[1 if qualified else 0]
    if HAN.match(name):
        base_name = CHINESE_SUFFIX.sub("", name)
        attempts.append((base_name if base_name != name else f"{name}市", split))
    return [(name, split) for name, split in attempts if len(name) > 1]


def _has_known_qualifiers(split: QuerySplit) -> bool:
    """Return whether each qualifier of `split` is an area or a well-known city."""
    qualifiers = parse_qualifiers(split.qualifiers) if split.has_conventional_order() else None
    return qualifiers is not None and all(
        any(match.entry.is_area or match.weight >= index.CITY_WEIGHT for match in area)
        for area in qualifiers
    )


async def _fetch_hits(name: str, country: str, timeout: float) -> list[dict[str, Any]]:
    """Return the geocoder's records for `name` in `country`, or raise ToolError."""
    key = open_meteo.get_api_key()
    url = open_meteo.get_base_url("OPEN_METEO_GEOCODING_URL", "geocoding-api") + "/v1/search"
    params = {"name": name, "count": "100", "language": _detect_search_language(name)}
    params |= {"countryCode": country, "apikey": key}
    status, body = await client.get_json(
        SERVICE, url, {name: value for name, value in params.items() if value}, timeout
    )
    if status == 401 or (status == 400 and "key" in str(body).lower()):
        raise ToolError(client.BAD_KEY, service=SERVICE, setting=open_meteo.API_KEY_SETTING)
    if status != 200:
        raise ToolError(REFUSED, status=status)
    hits = body.get("results", []) if isinstance(body, dict) else None
    if not isinstance(hits, list) or not all(isinstance(hit, dict) for hit in hits):
        raise ToolError(client.INVALID_RESPONSE, service=SERVICE, status=status)
    return hits


def _detect_search_language(name: str) -> str:
    """Return the language code to search for `name`, by its script. The default is English."""
    scripts = (LANGUAGES.get(get_script(letter)) for letter in name)
    return "uk" if UKRAINIAN.search(name) else next(filter(None, scripts), "en")


def _get_country_filter(split: QuerySplit) -> str:
    """Return the only country code that fits the qualifiers of `split`, or an empty string."""
    allowed = [
        {match.entry.country for match in area} for area in parse_qualifiers(split.qualifiers) or []
    ]
    countries = set.intersection(*allowed) if allowed else set()
    return countries.pop() if len(countries) == 1 else ""


def _match_hit(hit: dict[str, Any], split: QuerySplit) -> Match | None:
    """Return `hit` as a match, or None if it is invalid or outside the qualifiers of `split`."""
    try:
        min_weight = (
            HAMLET_WEIGHT
            if str(hit.get("feature_code", "PPL")).startswith("PPL")
            else LANDMARK_WEIGHT
        )
        match = Match(_parse_hit(hit), max(int(hit.get("population", 0)), min_weight))
    except (KeyError, TypeError, ValueError, OverflowError, OSError):  # invalid point or zone
        return None
    # The index lacks most counties, so those that the hit itself names need no second check.
    hit_areas = {
        normalize_name(str(hit[level])) for level in ("admin1", "admin2", "admin3") if level in hit
    }
    parts = [list(words) for _, words in groupby(split.qualifiers, lambda word: word.segment_index)]
    unchecked = [word for part in parts if join_keys(part) not in hit_areas for word in part]
    return (
        match
        if hit.get("feature_code") != "CONT"
        and filter_by_areas([match], parse_qualifiers(unchecked))
        else None
    )


def _parse_hit(hit: dict[str, Any]) -> Entry:
    """Convert a geocoder record to an `Entry` in its region. Raise if a field is invalid."""
    zone = load_zone(hit["timezone"]).key
    point = float(hit["latitude"]), float(hit["longitude"])
    if not (abs(point[0]) <= 90 and abs(point[1]) <= 180):
        raise ValueError(f"latitude and longitude {point} are out of range")
    country = str(hit.get("country_code") or "").upper()
    if not country and (town := find_town_near(*point, zone)):
        country = town.country
    zone = "Asia/Shanghai" if country == "CN" else correct_zone(zone, *point, country)
    parent = _select_largest_area(index.get_matches(normalize_name(country)), country)
    if region := hit.get("admin1"):
        unlisted = Entry(
            index.GEOCODER_ID, "region", *_parse_names(region), country, *point, zone, parent
        )
        regions = [
            match
            for match in index.get_matches(normalize_name(str(region)))
            if match.entry.parent == parent
        ]
        parent = _select_largest_area(regions, country) or unlisted
    return Entry(
        index.GEOCODER_ID, "town", *_parse_names(hit["name"]), country, *point, zone, parent
    )


def _parse_names(raw_name: object) -> tuple[str, str]:
    """Return the English and Chinese names. A hit has one name, which is used for both."""
    name = escape_markdown(" ".join(str(raw_name).split())[:MAX_NAME_LENGTH])
    return name, name if HAN.match(name) else ""


def _select_largest_area(matches: Sequence[Match], country: str) -> Entry | None:
    """Return the largest administrative area among the `matches` in `country`, if any."""
    entries = [
        match.entry
        for match in matches
        if match.entry.country == country and match.entry.kind in KINDS_BY_SIZE
    ]
    return min(entries, key=lambda entry: KINDS_BY_SIZE.index(entry.kind), default=None)


def _make_base_key(name: str) -> str:
    """Return the index key for `name` without a Chinese suffix such as 市."""
    return CHINESE_SUFFIX.sub("", normalize_name(name))
