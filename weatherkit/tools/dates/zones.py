"""Parse time zone names: America/New_York, US Eastern, AEST, UTC+8, 东八区."""

import re
import unicodedata
from datetime import UTC, datetime, tzinfo
from functools import cache

from weatherkit.numerals import convert_numerals_to_digits
from weatherkit.places.timezones import list_zone_keys, load_zone
from weatherkit.tools.dates.reference import load_reference_data

# Colloquial names, and the abbreviations whose everyday meaning overrides the reference data.
# EST and CET are used all year, so they follow daylight saving time. An alias that is listed twice
# is ambiguous. An upper-case alias is case-sensitive, because it is also a word or a town.
ZONE_ALIASES = {
    "UTC": "utc|UT|gmt|z|zulu|universal|coordinated universal|universal coordinated|greenwich mean"
    "|协调世界|世界协调|世界|格林尼治|格林威治",
    "America/New_York": "et|est|edt|eastern|east coast|美东|美国东部|美国东海岸|东部",
    "America/Toronto": "加东|加拿大东部",
    "America/Vancouver": "加西|加拿大西部",
    "America/Chicago": "CT|cst|cdt|central|美中|美国中部|中部",
    "America/Denver": "MT|UT|mst|mdt|mountain|us mountain daylight|美国山地|山地",
    "America/Phoenix": "mst",
    "America/Los_Angeles": "pt|pst|pdt|pacific|west coast|美西|美国西部|美国西海岸|太平洋"
    "|美国太平洋",
    "America/Anchorage": "akst|akdt|alaskan",
    "Pacific/Honolulu": "hst|hast|hawaii-aleutian standard",
    "America/Halifax": "ast|adt|atlantic|大西洋",
    "America/St_Johns": "nst|ndt",
    "America/Sao_Paulo": "brt",
    "America/Argentina/Buenos_Aires": "ART",
    "Europe/London": "bst|british",
    "Europe/Lisbon": "WET|WEST|western european|西欧",
    "Europe/Berlin": "cet|cest|central european|central europe|中欧|欧洲中部",
    "Europe/Athens": "eet|eest|eastern european|东欧",
    "Europe/Istanbul": "TRT",
    "Europe/Moscow": "msk",
    "Africa/Lagos": "WAT|west africa",
    "Africa/Maputo": "CAT|central africa",
    "Africa/Nairobi": "EAT|east africa",
    "Africa/Johannesburg": "sast|south african",
    "Asia/Kolkata": "ist|indian",
    "Asia/Jerusalem": "ist|idt",
    "Europe/Dublin": "ist|irish",
    "Asia/Riyadh": "ast|arabia",
    "Asia/Dubai": "gst|gulf",
    "Asia/Karachi": "pkt",
    "Asia/Dhaka": "bst",
    "Asia/Kathmandu": "npt",
    "Asia/Bangkok": "ICT|indochina",
    "Asia/Jakarta": "wib",
    "Asia/Shanghai": "cst",
    "Asia/Hong_Kong": "hkt",
    "Asia/Singapore": "sgt|SST",
    "Pacific/Pago_Pago": "SST",
    "Asia/Kuala_Lumpur": "myt",
    "Asia/Manila": "pht",
    "Asia/Tokyo": "jst",
    "Asia/Seoul": "kst",
    "Australia/Perth": "awst|australian western|澳西|澳洲西部",
    # Half of Australia keeps standard time in summer, and says AEST or ACST to tell it apart.
    "Australia/Darwin": "acst|australian central standard",
    "Australia/Adelaide": "acdt|australian central",
    "Australia/Brisbane": "aest|australian eastern standard",
    "Australia/Sydney": "aet|aedt|australian eastern|澳东|澳洲东部",
    "Pacific/Auckland": "nzt|nzst|nzdt",
    "Etc/GMT+12": "aoe|anywhere on earth",
}
TO_SIMPLIFIED = str.maketrans("東國協調歐", "东国协调欧")  # the characters of ZONE_ALIASES
# Standard Time, time zone, 时间
TIME_SUFFIX = re.compile(
    r"(?<=.)(?: (?:standard|daylight(?: savings?)?|summer)|标准|標準|夏令)?"
    r"(?: time| time ?zone|时间|時間|(?<![\d一二三四五六七八九十])[时時][区區]?)$",
    re.I,
)
# Redundant parts, as in "the Pacific Time (PT)" and "Eastern Time (US & Canada)"
DECORATION = re.compile(
    r"^the |(?<=\d) \(.*\)$|(?<=time) \((?:[a-z]{1,3}t|utc|usa?|us (?:&|and) canada)\)?$", re.I
)
# The offset in "(UTC-05:00) Eastern Time" and "IST (UTC+5:30)"
OFFSET_QUALIFIER = re.compile(
    r"^\(((?:utc|gmt)[^)]*)\) (?=.)| \(((?:utc|gmt) ?[+-][^)]*)\)?$", re.I
)
# "Chatham Standard Time" is always a zone, whereas "Chatham Time" can be the time in a town.
FORMAL_NAME = re.compile(r"standard|zone \d|标准|標準")
# US Eastern; Eastern Time, USA
US_QUALIFIER = re.compile(
    r"^(?:us|u\.s\.|usa|american|north american)[ -](?=eastern|central|mountain|pacific|\w+t$)"
    r"|(?<=time),? (?:us|usa)$",
    re.I,
)
OFFSET = re.compile(r"(?:utc|gmt)? ?([+-]) ?(0?\d|1[0-4])(?::?([0-5]\d)|(\.5|\.75))?")


def strip_time_suffix(name: str) -> str:
    """Remove a suffix such as "time", "Standard Time" or 时间 from `name`."""
    return TIME_SUFFIX.sub("", name.strip())


def find_zones(name: str) -> list[str]:
    """Return the IANA keys, or the offset such as "UTC+08:00", that `name` can denote.

    An offset in parentheses selects among the name's zones. If it fits none, it is a candidate too.
    """
    name = " ".join(unicodedata.normalize("NFKC", name).replace("−", "-").split())
    if qualifier := OFFSET_QUALIFIER.search(name):
        candidates = find_zones(name.replace(qualifier[0], ""))
        offsets = find_zones(qualifier[1] or qualifier[2])
        expected = {moment.utcoffset() for zone in offsets for moment in list_season_moments(zone)}
        matches = [
            zone
            for zone in candidates
            if any(moment.utcoffset() in expected for moment in list_season_moments(zone))
        ]
        return candidates and (matches or [*offsets, *candidates])
    name = DECORATION.sub("", name)
    if zones := _build_zone_index().get(name.lower().removesuffix(" time")):
        return zones
    key = _normalize_zone_name(name)
    if (FORMAL_NAME.search(key) or "(" in name) and key in _build_reference_index():
        return _build_reference_index()[key]
    name = US_QUALIFIER.sub("", name)
    stem = strip_time_suffix(name).translate(TO_SIMPLIFIED)
    for key in (name.lower().removesuffix(" time"), stem, stem.lower()):
        if zones := _build_zone_index().get(key.replace(" ", "_") if "/" in key else key):
            return zones
    return _parse_offset(stem.lower())


def find_abbreviated_zones(abbreviation: str) -> list[str]:
    """Return the IANA keys for an upper-case `abbreviation` from CLDR or tzdata, such as COT."""
    return load_reference_data()["zone_abbreviations"].get(abbreviation, [])


def find_fallback_zones(name: str) -> list[str]:
    """Return the IANA keys for a `name` that denotes a zone only if no place has that name.

    These are informal CLDR names ("Amazon Time"), and islands that the place index lacks.
    """
    if zones := _build_reference_index().get(_normalize_zone_name(name)):
        return zones
    island = strip_time_suffix(name).lower().removesuffix(" island").replace(" ", "_")
    areas = ("pacific", "atlantic", "indian", *(["australia"] if island == "lord_howe" else []))
    return [zone for area in areas for zone in _build_zone_index().get(f"{area}/{island}", [])][:1]


def get_tzinfo(zone: str) -> tzinfo:
    """Return the tzinfo for an IANA key, or for an offset such as "UTC+08:00"."""
    if OFFSET.fullmatch(zone.lower()):
        return datetime.strptime(zone, "UTC%z").tzinfo or UTC
    return load_zone(zone)


def list_season_moments(zone: str) -> list[datetime]:
    """Return a moment in January and one in July of this year, in `zone`."""
    year = datetime.now().year
    return [datetime(year, month, 15, tzinfo=get_tzinfo(zone)) for month in (1, 7)]


def _parse_offset(name: str) -> list[str]:
    """Return ["UTC+08:00"] for a `name` such as UTC+8 or 东八区, or else an empty list."""
    if chinese := re.fullmatch(r"([东東西])(.{1,2}?)时?[区區]", name):
        name = f"{'-' if chinese[1] == '西' else '+'}{convert_numerals_to_digits(chinese[2])}"
    if not (offset := OFFSET.fullmatch(name)):
        return []
    sign, hours, minutes, fraction = offset.groups()
    return [f"UTC{sign}{hours:0>2}:{minutes or int(float(fraction or 0) * 60):0>2}"]


def _normalize_zone_name(name: str) -> str:
    """Lowercase `name`, remove its punctuation, and replace a summer qualifier by "standard"."""
    key = " ".join(re.findall(r"\w+", name.lower()))
    return re.sub("daylight(?: savings?)?|summer", "standard", key).replace("夏令", "标准")


@cache
def _build_reference_index() -> dict[str, list[str]]:
    """Map each normalized Windows or CLDR name to its zones."""
    index: dict[str, list[str]] = {}
    # A standard name sorts last and so takes precedence, since Windows defines only those.
    names = sorted(
        load_reference_data()["zone_names"].items(), key=lambda item: "Standard" in item[0]
    )
    for name, zones in names:
        key = _normalize_zone_name(name)
        index[key] = zones
        if "(" in name:  # "Central Time (Mexico)" is "Central Standard Time (Mexico)".
            index[key.replace("standard ", "")] = zones
    return index


@cache
def _build_zone_index() -> dict[str, list[str]]:
    """Map each IANA key and alias to its zones."""
    index = {key.lower(): [key] for key in list_zone_keys() if "/" in key}
    for zone, aliases in ZONE_ALIASES.items():
        for alias in aliases.split("|"):
            index.setdefault(alias, []).append(zone)
    return index
