"""Add the names of countries, regions and cities in languages other than English and Chinese."""

import re
from collections import defaultdict
from functools import cache

from babel import Locale, localedata
from babel.languages import get_official_languages

from scripts.places.names import is_chinese, is_english_word, is_frequent_word, make_key
from scripts.places.record import ALTERNATE_FACTOR, QUALIFIED_ONLY_FACTOR, Record
from scripts.places.sources import read_localis_rows
from weatherkit.language import HAN
from weatherkit.places import index

# Every country is named in these languages, besides its own.
COUNTRY_LANGUAGES = (
    *("ar", "bn", "cs", "da", "de", "el", "es", "fa", "fi", "fr", "he", "hi", "hu", "id"),
    *("it", "ja", "ko", "nl", "no", "pl", "pt", "ro", "ru", "sv", "th", "tr", "uk", "vi"),
)
REGION_LANGUAGES = ("ja", "ko")  # and every region in these
MIN_LATIN_LENGTH = 4
REGION_SUFFIX = re.compile(r"(?<=..)(?:[州県省]|地方| ?주)$")
JAPANESE_CITY_SUFFIX = re.compile(r"(?i)[- ](?:shi|ku|city)$")


@cache
def get_local_languages(country: str) -> list[str]:
    """Return the official languages of `country` that CLDR covers, except English and Chinese."""
    languages = get_official_languages(country, de_facto=True)
    return [
        language
        for language in languages
        if localedata.exists(language) and not language.startswith(("en", "zh"))
    ]


def add_country_translations(countries: dict[str, Record], towns: list[Record]) -> None:
    """Add each country's names from CLDR.

    A name in the country's own language has full weight, so Nederland is not the town in Texas.
    Any other has at most a city's weight, and only ties with a smaller town of that name.
    """
    town_weights: dict[str, float] = defaultdict(float)
    for town in towns:
        key = make_key(town.english)
        town_weights[key] = max(town_weights[key], town.weight)
    for code, country in countries.items():
        for language in get_local_languages(code):
            name = Locale.parse(language).territories.get(code, "")
            if not is_frequent_word(make_key(name)):  # Ísland
                country.add_names(name)
        for language in COUNTRY_LANGUAGES:
            name = Locale.parse(language).territories.get(code, "")
            if _is_distinctive(name):
                weight = min(index.CITY_WEIGHT, town_weights[make_key(name)] or index.CITY_WEIGHT)
                country.add_names(name, factor=weight / country.weight)


def add_region_translations(regions: dict[str, Record], cldr: dict[str, dict[str, str]]) -> None:
    """Add each region's names from `cldr`, in its own languages and in REGION_LANGUAGES."""
    for region in regions.values():
        for language in (*get_local_languages(region.country), *REGION_LANGUAGES):
            name = cldr.get(language, {}).get(region.cldr_code, "")
            if _is_distinctive(name) and not is_chinese(name):
                short_name = REGION_SUFFIX.sub("", name)
                names = [name, short_name] if len(short_name) > 2 else [name]
                region.add_names(*names, factor=ALTERNATE_FACTOR)


def add_city_translations(towns: list[Record]) -> None:
    """Add CLDR's names of the cities that time zones are named after.

    Unlike GeoNames' alternate names they carry a language, so the local one can have full weight.
    """
    for town in towns:
        if make_key(town.zone.rpartition("/")[2]) != make_key(town.english):
            continue
        local_languages = get_local_languages(town.country)
        for language in (*local_languages, *COUNTRY_LANGUAGES):
            name = Locale.parse(language).time_zones.get(town.zone, {}).get("city", "")
            if not _is_distinctive(name):  # Rom, Italien
                town.add_names(name, factor=QUALIFIED_ONLY_FACTOR)
            elif not is_chinese(name):
                town.add_names(name, factor=1 if language in local_languages else ALTERNATE_FACTOR)


def mark_translated_keys(towns: list[Record], cldr: dict[str, dict[str, str]]) -> None:
    """Mark each alternate name of a town that `cldr` also has for a region of its country.

    GeoNames' alternate names carry no language, so a translation (Venecia) looks like a former
    name or an error. Many regions are named after a city, as in Provincia de Venecia.
    """
    region_keys = defaultdict(set)
    for language in COUNTRY_LANGUAGES:
        for code, name in cldr.get(language, {}).items():
            region_keys[code[:2].upper()].update(map(make_key, (name, name.rpartition(" ")[2])))
    for town in towns:
        town.translated_keys = region_keys[town.country] & town.keys.keys()


def add_japanese_names(regions: dict[str, Record], towns: list[Record]) -> None:
    """Give each Japanese town the written name of its municipality, such as 板橋区."""
    by_name = {
        (town.parent, make_key(JAPANESE_CITY_SUFFIX.sub("", town.english))): town
        for town in reversed(towns)
        if town.country == "JP"
    }
    for english, _, code, _, _, aliases, *_ in read_localis_rows("subdivisions"):
        prefecture = regions.get(code.rpartition(".")[0])
        town = by_name.get((prefecture, make_key(JAPANESE_CITY_SUFFIX.sub("", english))))
        for name in aliases.split("|") if town else ():
            if HAN.search(name) and name.endswith(("市", "区")):
                town.add_names(name)
                town.add_names(name[:-1], factor=ALTERNATE_FACTOR)


def _is_distinctive(name: str) -> bool:
    """Return whether `name` cannot be taken for an English word, as Indie and Suède can."""
    key = make_key(name)
    return not key.isascii() or (len(key) >= MIN_LATIN_LENGTH and not is_english_word(key))
