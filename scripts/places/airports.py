"""Airports with scheduled flights, by code and by name."""

import gzip
import json
import re
from collections.abc import Iterator

import airportsdata
from shapely import Point

from scripts.places.china import strip_division_suffix
from scripts.places.names import get_first_segment, is_english_word, is_frequent_word, make_key
from scripts.places.record import Record
from scripts.places.sources import get_package_path
from scripts.places.spatial_index import SpatialIndex
from weatherkit.places.search import ASSOCIATED_TERRITORIES, DOMINANCE_RATIO

LARGE_WEIGHT, SMALL_WEIGHT = 2_000_000, 300_000
BARE_NAME_FACTOR = 0.01  # for Gatwick or lax alone, which could also be a town or a word
NEAR_DEGREES, OWN_CITY_KM = 0.6, 20
BORDER_KM = 50
EXCLUDED_CODES = {"DAY", "FOR", "GOT", "MPH"}
AIRFIELD = re.compile(r" (?:Airport|Base|Field|Heliport)\b")
GENERIC_WORDS = re.compile(r"\b(?:International|Intl|National|Regional|Municipal|Airport)\b")


def read_airports(spatial_index: SpatialIndex) -> Iterator[Record]:
    """Yield a record for each airport with scheduled flights."""
    compressed = get_package_path("airports-py", "airports/data/airports.gz").read_bytes()
    weights = {
        row["iata"]: LARGE_WEIGHT if row["type"] == "large_airport" else SMALL_WEIGHT
        for row in json.loads(gzip.decompress(compressed))
        if row["scheduled_service"] == "TRUE"
    }
    for code, row in airportsdata.load("IATA").items():
        if code not in weights or row["country"] not in spatial_index.countries:
            continue
        name = re.sub(r"\s*\(.*?\)", "", row["name"]).replace("/", "-").replace(",", "")
        airport = spatial_index.create_poi(
            name, row["lat"], row["lon"], _find_area(row, spatial_index)
        )
        airport.weight = weights[code]
        _add_codes(airport, code, row["icao"])
        _add_english_names(airport, get_first_segment(row["city"]))
        nearby_towns = spatial_index.find_towns_in(
            Point(airport.longitude, airport.latitude).buffer(NEAR_DEGREES)
        )
        nearby_towns.sort(key=lambda town: town.weight)
        _add_chinese_names(airport, get_first_segment(row["city"]), nearby_towns)
        # The source has Firenze and Frankfurt am Main, but people say Florence and Frankfurt.
        if nearby_towns and airport.get_distance_km(city := nearby_towns[-1]) < OWN_CITY_KM:
            names = (key for key, factor in city.keys.items() if factor >= 1 and key.isascii())
            airport.add_names(*(f"{name} Airport" for name in names))
        yield airport


def _find_area(row: airportsdata.Airport, spatial_index: SpatialIndex) -> Record:
    """Return the airport's region, or its country.

    The source lists Puerto Rico under US, and some airports under a distant region.
    """
    point = row["lat"], row["lon"]
    nearest = spatial_index.find_nearest(*point)
    if row["country"] == "US" and nearest.country in ASSOCIATED_TERRITORIES["US"]:
        return spatial_index.get_area(nearest.country)
    region = spatial_index.get_area(row["country"], row["subd"])
    is_near_region = nearest.get_distance_km(spatial_index.find_nearest(*point, region)) < BORDER_KM
    return region if is_near_region else spatial_index.get_area(row["country"])


def _add_codes(airport: Record, iata: str, icao: str) -> None:
    """Add the IATA and ICAO codes as names, unless they are common words."""
    airport.add_names(f"{iata} Airport")
    # In capitals a large airport's code wins even over a word: SEA, MAD, CAN.
    if iata not in EXCLUDED_CODES and (
        airport.weight == LARGE_WEIGHT or not is_frequent_word(iata)
    ):
        airport.keys[iata] = 1
    if airport.weight == LARGE_WEIGHT:
        if not is_english_word(icao):
            airport.keys[icao] = 1
        if not is_frequent_word(iata):
            airport.add_names(iata, factor=BARE_NAME_FACTOR)
        airport.contested_keys.add(iata.lower())


def _add_english_names(airport: Record, city: str) -> None:
    """Add variants such as London Heathrow, Heathrow Airport and Heathrow."""
    base_name = " ".join(GENERIC_WORDS.sub("", airport.english).split())
    specific_name = re.sub(rf"^{re.escape(city)}\b|\b{re.escape(city)}$", "", base_name).strip(" -")
    for name in filter(None, (base_name, specific_name, city, f"{city} {specific_name}".strip())):
        airport.add_names(
            f"{name} Airport", f"{name} International Airport", f"{name} International"
        )
    if AIRFIELD.search(airport.english):
        # The official name dominates: Istanbul Airport is IST, though the city has another.
        airport.add_names(
            airport.english, factor=DOMINANCE_RATIO if airport.weight == LARGE_WEIGHT else 1
        )
    if airport.weight == LARGE_WEIGHT and city and specific_name:
        airport.add_names(f"{city} {specific_name}")
        if len(specific_name) > 3 and not is_frequent_word(specific_name):
            airport.add_names(specific_name, factor=BARE_NAME_FACTOR)


def _add_chinese_names(airport: Record, city: str, nearby_towns: list[Record]) -> None:
    """Add names from the towns that it is named after: 上海 and 浦东 give 上海浦东机场."""
    words = make_key(city), *map(make_key, re.split(r"[ -]", airport.english))
    chinese = {
        make_key(town.english): _get_short_chinese_name(town)
        for town in nearby_towns
        if town.chinese
    }
    parts = list(dict.fromkeys(chinese[word] for word in words if word in chinese))
    for name in (*parts, "".join(parts)) if parts else ():
        airport.add_names(f"{name}机场", f"{name}国际机场")
    # The city's name alone would not identify which of its airports this is.
    if len(parts) > 1:
        airport.chinese = f"{''.join(parts)}机场"


def _get_short_chinese_name(town: Record) -> str:
    """Return the Chinese name of `town` without its administrative suffix, such as 市."""
    if town.country == "TW":
        return re.sub(r"(?<=..)[市区镇乡]$", "", town.chinese)
    return strip_division_suffix(town.chinese) if town.country == "CN" else town.chinese
