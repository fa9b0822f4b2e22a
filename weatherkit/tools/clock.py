"""Resolve a place or a time zone name to a clock, and format its time."""

from dataclasses import dataclass
from datetime import datetime

from weatherkit.errors import ToolError
from weatherkit.language import WEEKDAYS, Text
from weatherkit.places import Place, find_place, look_up, read_place
from weatherkit.tools.dates.zones import (
    find_abbreviated_zones,
    find_fallback_zones,
    find_zones,
    get_tzinfo,
    strip_time_suffix,
)

MOMENT = Text(
    "{moment:%H:%M} on {weekday}, {moment:%Y-%m-%d}", "{moment:%Y-%m-%d} {weekday} {moment:%H:%M}"
)
ZONED_MOMENT = Text("{moment} ({zone})", "{moment}（{zone}）")
CURRENT_TIME = Text("The time in {place} is {moment}.", "{place}现在是 {moment}。")
AMBIGUOUS_ZONE = Text(
    "{name} stands for several time zones. Do you mean {zones}?",
    "{name} 可以指几个不同的时区。您是指 {zones}？",
)
OR = Text(" or ", " 还是 ")
MAX_NAME_CHARS = 200  # input is truncated to this length, which exceeds every place name


@dataclass(frozen=True)
class Zone:
    """A time zone that was requested by name. It has the fields of `Place` that clocks use."""

    name: str
    timezone: str
    note: str = ""
    country: str = ""


Clock = Place | Zone


async def resolve_clock(query: str) -> Clock:
    """Return the zone or the place that `query` names. Raise ToolError if it is not unique."""
    zones = list_zone_candidates(query)
    if not zones and query.islower() and find_abbreviated_zones(query.strip().upper()):
        zones = list_zone_candidates(query.upper())
    match zones:
        case []:
            return await find_place(strip_time_suffix(query[:MAX_NAME_CHARS]), one_zone=True)
        case [zone]:
            return Zone(zone, zone)
    raise ToolError(AMBIGUOUS_ZONE, name=query.strip(), zones=OR().join(zones)).offering(zones)


def parse_clock_argument(text: str) -> Clock | str | None:
    """Resolve a phrase of a message offline. Return `text` if ambiguous, and None if unknown."""
    match list_zone_candidates(text):
        case []:
            return read_place(strip_time_suffix(text[:MAX_NAME_CHARS]))
        case [zone]:
            return Zone(zone, zone)
    return text


def format_current_time(place: Clock) -> str:
    """Return a sentence with the current time at `place`, followed by the place's note."""
    now = datetime.now(get_tzinfo(place.timezone))
    return join_lines(CURRENT_TIME(place=place.name, moment=format_zoned_moment(now)), place.note)


def list_zone_candidates(query: str) -> list[str]:
    """Return the zones that `query` can denote, or an empty list if it is not a zone's name."""
    query = query[:MAX_NAME_CHARS]
    if zones := find_zones(query):
        return zones
    name = strip_time_suffix(query)
    if zones := find_abbreviated_zones(name):
        place = read_place(name)
        # An abbreviation outranks a town (COT, Cot), but not an airport with the same code (CLT).
        if isinstance(place, Place) and place.short_name.upper() != name:
            return list(dict.fromkeys([*zones, place.timezone]))
        return zones
    zones = find_fallback_zones(query)
    return zones if zones and not _is_place_name(name) else []


def _is_place_name(name: str) -> bool:
    """Return whether the offline index has one or more places named `name`."""
    try:
        return look_up(name) is not None
    except ToolError:  # Several places have this name.
        return True


def format_moment(moment: datetime) -> str:
    """Format the time, weekday and date of `moment`."""
    return MOMENT(moment=moment, weekday=WEEKDAYS[moment.weekday()])


def format_zoned_moment(moment: datetime) -> str:
    """Format `moment` with its zone and UTC offset."""
    offset = f"UTC{moment:%z}"
    labels = [str(moment.tzinfo), f"{offset[:6]}:{offset[6:8]}"]
    return ZONED_MOMENT(moment=format_moment(moment), zone=", ".join(dict.fromkeys(labels)))


def join_lines(*lines: str) -> str:
    """Join the non-empty `lines` with Markdown hard line breaks."""
    return "  \n".join(filter(None, lines))
