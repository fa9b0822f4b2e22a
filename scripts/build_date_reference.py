"""Build weatherkit/tools/dates/reference.json: time zone names and each country's date order.

    pip install -e . babel
    npm pack cldr-core && tar xzf cldr-core-*.tgz           # creates package/
    pip install --no-deps --target legacy pytz==2016.4
    python scripts/build_date_reference.py package legacy/pytz/zoneinfo

Babel supplies CLDR's names and date formats, and cldr-core the reference zone of each metazone.
pytz 2016.4 supplies tzdata 2016d, because later releases replaced abbreviations that are still in
use, such as IRST and UZT, by numeric offsets.
"""

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from zoneinfo import ZoneInfo

from babel import Locale, UnknownLocaleError, localedata
from babel.core import get_cldr_version, get_global
from babel.languages import get_official_languages

from weatherkit.places.timezones import load_zone

OUTPUT_PATH = Path(__file__).parent.parent / "weatherkit/tools/dates/reference.json"
NAME_LOCALES = ("en", "zh", "zh_Hant")
ABBREVIATION_LANGUAGES = ("en", "es", "pt", "fr", "de", "id", "ms")
ABBREVIATION = re.compile(r"[A-Z]{3,5}")
# Each of these metazones has the name Greenwich Mean Time, which `zones.py` maps to UTC.
EXCLUDED_METAZONES = ("British", "GMT", "Irish")
MIXED_ORDER_COUNTRIES = ("ZA",)  # CLDR lists year first, but day first is also in common use.

NamedZone = tuple[str, str]  # a name and an IANA key


def read_zone_table(text: str) -> list[str]:
    """Return the IANA keys in the text of a zone.tab file."""
    return [line.split()[2] for line in text.splitlines() if not line.startswith("#")]


def load_renamed_zones() -> dict[str, str]:
    """Map each obsolete IANA key that CLDR still uses, such as Asia/Calcutta, to its successor."""
    directory = files("tzdata") / "zoneinfo"
    current = read_zone_table((directory / "zone.tab").read_text(encoding="utf-8"))
    links = re.findall(r"^L (\S+) (\S+)", (directory / "tzdata.zi").read_text(), re.MULTILINE)
    return {alias: target for target, alias in links if alias not in current}


def load_reference_zones(cldr_directory: Path) -> dict[str, str]:
    """Map each CLDR metazone to its reference zone."""
    data = json.loads((cldr_directory / "supplemental/metaZones.json").read_text(encoding="utf-8"))
    entries = (entry["mapZone"] for entry in data["supplemental"]["metaZones"]["metazones"])
    return {entry["_other"]: entry["_type"] for entry in entries if entry["_territory"] == "001"}


def iter_cldr_names(
    locales: Iterable[str], width: str, reference_zones: dict[str, str]
) -> Iterator[NamedZone]:
    """Yield the metazone names of `width` ("long" or "short") that `locales` define."""
    for locale in locales:
        metazones = Locale.parse(locale).meta_zones
        for metazone in sorted(metazones.keys() & reference_zones.keys() - {*EXCLUDED_METAZONES}):
            for variant in ("generic", "standard", "daylight"):
                if name := metazones[metazone].get(width, {}).get(variant):
                    yield name, reference_zones[metazone]


def iter_tzdata_abbreviations(directory: Path) -> Iterator[NamedZone]:
    """Yield the winter and summer abbreviations in 2016 of each inhabited zone in `directory`."""
    for key in read_zone_table((directory / "zone.tab").read_text(encoding="utf-8")):
        if not key.startswith("Antarctica/"):
            with (directory / key).open("rb") as file:
                zone = ZoneInfo.from_file(file)
            for month in (1, 7):
                yield str(datetime(2016, month, 15, tzinfo=zone).tzname()).upper(), key


def group_by_name(named_zones: Iterable[NamedZone]) -> dict[str, list[str]]:
    """Map each name to its zones, keeping the first of those with equal offsets this year."""
    renamed, year = load_renamed_zones(), datetime.now().year
    groups: dict[str, dict[tuple[object, ...], str]] = defaultdict(dict)
    for name, key in named_zones:
        zone = load_zone(renamed.get(key, key))
        offsets = tuple(datetime(year, month, 15, tzinfo=zone).utcoffset() for month in (1, 7))
        groups[name].setdefault(offsets, zone.key)
    return {name: list(zones.values()) for name, zones in groups.items()}


def list_date_orders(country: str) -> set[str]:
    """Return the field orders, such as "DMY", of the official languages of `country`.

    An empty string stands for a language that orders day and month differently without a year.
    """
    orders = set()
    for language in get_official_languages(country, de_facto=True):
        with suppress(UnknownLocaleError):
            locale = Locale.parse(f"{language}_{country}")
            with_year, without_year = (
                "".join(dict.fromkeys(re.findall("[yMd]", pattern))).upper()
                for pattern in (str(locale.datetime_skeletons[key]) for key in ("yMd", "Md"))
            )
            if locale.territory == country:
                orders.add(with_year if with_year.replace("Y", "") == without_year else "")
    return orders


def build_reference(cldr_directory: Path, tzdata_directory: Path) -> dict[str, object]:
    """Return the tables of reference.json."""
    reference_zones = load_reference_zones(cldr_directory)
    windows_names = [
        (name, key) for name, key in get_global("windows_zone_mapping").items() if "Time" in name
    ]
    cldr_names = iter_cldr_names(NAME_LOCALES, "long", reference_zones)
    locales = [
        locale
        for locale in sorted(localedata.locale_identifiers())
        if locale.split("_")[0] in ABBREVIATION_LANGUAGES
    ]
    abbreviations = [
        *iter_cldr_names(locales, "short", reference_zones),
        *iter_tzdata_abbreviations(tzdata_directory),
    ]
    orders = {country: list_date_orders(country) for country in get_global("territory_languages")}
    return {
        "versions": {"cldr": get_cldr_version(), "tzdata_abbreviations": "2016d"},
        "zone_names": group_by_name([*windows_names, *cldr_names]),
        "zone_abbreviations": group_by_name(
            entry for entry in abbreviations if ABBREVIATION.fullmatch(entry[0])
        ),
        "date_orders": {
            country: min(values)
            for country, values in orders.items()
            if len(values) == 1 and min(values) and country not in MIXED_ORDER_COUNTRIES
        },
    }


def main() -> None:
    """Write reference.json with one entry per line, so that a rebuild gives a readable diff."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cldr_directory", type=Path)
    parser.add_argument("tzdata_directory", type=Path)
    options = parser.parse_args()
    reference = build_reference(options.cldr_directory, options.tzdata_directory)
    text = json.dumps(reference, ensure_ascii=False, indent=0, sort_keys=True)
    text = re.sub(r"\[[^\]]*\]", lambda match: match[0].replace("\n", ""), text)
    OUTPUT_PATH.write_text(f"{text}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
