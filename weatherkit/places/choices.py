"""Errors that ask the user to choose a place. Each choice resolves when it is sent back."""

from collections.abc import Sequence

from weatherkit.errors import ToolError
from weatherkit.language import Text
from weatherkit.places import index
from weatherkit.places.formatting import format_full_name, format_point, get_short_name
from weatherkit.places.index import Entry, Match
from weatherkit.places.search import search_index

MAX_CHOICES = 8

SEMICOLON = Text("; ", "；")
AMBIGUOUS = Text(
    "Which {name} do you mean? It could be {choices}.",
    "您指的是哪个{name}？可能是：{choices}。",
)
SEVERAL_ZONES = Text(
    "Which city do you mean? {area} has several time zones, such as those of {choices}.",
    "您指的是哪个城市？{area}有多个时区，例如：{choices}。",
)


def require_unique_match(query: str, matches: Sequence[Match], *, one_zone: bool = False) -> Entry:
    """Return the entry of the only match for `query`.

    Raises:
        ToolError: There are several `matches`, or `one_zone` is set and the entry is an area
            with several time zones.
    """
    entry = matches[0].entry
    if len(matches) > 1:
        raise make_choice_error(AMBIGUOUS, [match.entry for match in matches], name=query)
    if one_zone and entry.is_area and len(zone_cities := index.get_area(entry).zone_cities) > 1:
        raise make_choice_error(SEVERAL_ZONES, zone_cities, area=get_short_name(entry))
    return entry


def make_choice_error(text: Text, entries: Sequence[Entry], **values: object) -> ToolError:
    """Return an error that offers `entries`, and lists them in the {choices} field of `text`."""
    # A region or a country is offered by its seat, since "Georgia" would be ambiguous again.
    places = [
        index.get_area(entry).seat if entry.kind in ("region", "country") else entry
        for entry in entries
    ]
    names = [format_full_name(place) for place in places]
    choices = [
        name
        if names.count(name) == 1 and _resolves_to(name, place)
        else f"{format_point(place.latitude, place.longitude)} ({name})"
        for name, place in zip(names[:MAX_CHOICES], places, strict=False)
    ]
    return ToolError(text, choices=SEMICOLON().join(choices), **values).offering(choices)


def _resolves_to(name: str, place: Entry) -> bool:
    """Return whether `name`, sent back as a query, identifies `place` alone."""
    matches = [match.entry for match in search_index(name)]
    if place.id != index.GEOCODER_ID:
        return matches == [place]
    # For a geocoder result, the index must lack the name but have the region that qualifies it.
    return not matches and place.parent is not None and place.parent.id != index.GEOCODER_ID
