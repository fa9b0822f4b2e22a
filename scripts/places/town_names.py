"""Add the alternate and foreign names of towns."""

import re
from collections import Counter, defaultdict
from functools import cache

from anyascii import anyascii
from babel import Locale, localedata
from babel.languages import get_territory_language_info

from scripts.places.geonames import ENGLISH_REGION_SUFFIX, REGION_SUFFIX
from scripts.places.names import (
    build_simplification_table,
    get_similarity,
    is_chinese,
    make_key,
    read_common_words,
    to_simplified,
)
from scripts.places.record import ALTERNATE_FACTOR, Record
from weatherkit.places import index
from weatherkit.places.normalization import get_script

HAN_NAME_COUNTRIES = {"CN", "HK", "JP", "KP", "KR", "MO", "TW", "VN"}  # rather than by sound
TRANSLATED_SCRIPTS = {"CYRILLIC", "HANGUL", "KATAKANA"}
KOREAN_CITY = re.compile(r"(?<=..)(?:광역시|특별시|시|군)$")
NAME_CONNECTORS = "de|del|am|an der|im|upon|on|sur|si"  # Frankfurt am Main is Frankfurt


def add_town_names(town: Record) -> None:
    """Add the primary name of `town`, and those GeoNames alternates that are reliable."""
    town.add_names(town.english)
    alternates = town.alternates
    # GeoNames has Londn as a name of London, but a dropped letter should be asked about.
    if town.weight >= 10 * index.MAJOR_CITY_WEIGHT:
        alternates = [name for name in alternates if make_key(name) not in get_deletion_typos(town)]
    chinese = [name for name in alternates if is_chinese(name)]
    base_names = [
        re.sub(r"(?<=..)(广域市|特别市|市)$", "", to_simplified(name)) for name in chinese
    ]
    town.add_names(
        *base_names,
        *(name for name in chinese if len(name) == 2),
        factor=ALTERNATE_FACTOR if town.country == "CN" else 1,
    )
    if base_names:
        # The names carry no language. The usual one tends to come in both scripts.
        votes = Counter(base_names) + Counter(name for name in chinese if name in base_names)
        town.chinese = max(base_names, key=lambda name: votes[name])
        if town.country == "JP":
            town.chinese = town.chinese.translate(build_simplification_table())
    for name in alternates:
        # Lower case marks a machine's transliteration; capitals alone, an airport code.
        is_proper_name = name[:1].isupper() and not name.isupper() and len(make_key(name)) > 3
        is_latin = make_key(name).isascii()
        is_stopword = all(make_key(word) in read_common_words() for word in name.split())
        if re.match(rf"{re.escape(name)}[ -]({NAME_CONNECTORS})\b", town.english):
            town.add_names(name)
        elif is_latin and is_proper_name and not is_stopword:
            if town.population >= 50_000 or len(alternates) >= 25:
                town.add_names(name, factor=ALTERNATE_FACTOR)
        elif not is_latin and not is_chinese(name):
            if get_script(name) in get_country_scripts(town.country):
                # Of its names in that script, today's is the one that sounds like the English.
                factor = (
                    1 if get_similarity(anyascii(name), town.english) > 0.6 else ALTERNATE_FACTOR
                )
                town.add_names(name, KOREAN_CITY.sub("", name), factor=factor)
            elif town.population >= 1_000_000 or _is_common_translation(town, name):
                town.add_names(name, factor=ALTERNATE_FACTOR)


def _is_common_translation(town: Record, name: str) -> bool:
    """Return whether to keep `name` in a foreign script. A very short one may be a word."""
    is_well_known = town.weight >= index.CITY_WEIGHT
    return is_well_known and get_script(name) in TRANSLATED_SCRIPTS and len(name) > 2


@cache
def get_country_scripts(country: str) -> set[str]:
    """Return the non-Latin scripts of languages that are official, or spoken by 20% or more."""
    return {
        get_script(Locale.parse(language).get_display_name() or "")
        for language, language_info in get_territory_language_info(country).items()
        if language_info["official_status"] or language_info["population_percent"] >= 20
        if localedata.exists(language)
    } - {"LATIN"}


def get_deletion_typos(town: Record) -> set[str]:
    """Return the keys that result from dropping one letter of the town's name."""
    key = make_key(town.english)
    return {key[:position] + key[position + 1 :] for position in range(len(key))}


def add_cldr_city_names(towns: list[Record], cldr: dict[str, dict[str, str]]) -> None:
    """Add Chinese names for towns that have a region or a time zone named after them."""
    largest = {(town.country, make_key(town.english)): town for town in reversed(towns)}
    for code, english in cldr["en"].items():
        town = largest.get((code[:2].upper(), make_key(ENGLISH_REGION_SUFFIX.sub("", english))))
        for language in ("zh", "yue"):
            if town and town.country != "CN" and is_chinese(name := cldr[language].get(code, "")):
                name = REGION_SUFFIX.sub("", to_simplified(name))
                town.add_names(name)
                town.chinese = town.chinese or name
    by_zone = {(town.zone, make_key(town.english)): town for town in reversed(towns)}
    for locale in ("zh_Hant_HK", "zh_Hant", "zh"):
        for zone, names in Locale.parse(locale).time_zones.items():
            town = by_zone.get((zone, make_key(zone.rpartition("/")[2])))
            if town and is_chinese(name := names.get("city", "")):
                town.set_chinese_name(name)


def share_chinese_names(towns: list[Record]) -> None:
    """Copy Chinese names between towns with the same English name.

    Only Helena, Alabama has 海伦娜 in the sources, but it also means Helena, Montana.
    """
    namesakes = defaultdict(list)
    for town in towns:
        if town.country not in HAN_NAME_COUNTRIES:
            namesakes[make_key(town.english)].append(town)
    for group in namesakes.values():
        for named in [town for town in group if town.chinese]:
            for other in group:
                if not other.chinese or (
                    other.country == named.country and other.weight > named.weight
                ):
                    other.add_names(named.chinese)
                    other.chinese = other.chinese or named.chinese
