"""Resolve a place name to a `Place`: from the offline index first, then from the geocoder.

`query` splits a name from its qualifiers (the areas around it), `matching` finds each part in the
`index`, and `search` selects the entries that fit. `disambiguation` narrows them by the user's
`context`. `formatting` turns one entry into a `Place`, and `choices` turns several into a question.
"""

import asyncio
import re

from weatherkit import settings
from weatherkit.errors import ToolError
from weatherkit.language import Text
from weatherkit.places.choices import make_choice_error, require_unique_match
from weatherkit.places.context import Context, save_last_place
from weatherkit.places.coordinates import parse_coordinates
from weatherkit.places.disambiguation import (
    find_local_villages,
    get_context,
    search_in_context,
    select_anchors_to_search,
    select_in_context,
)
from weatherkit.places.formatting import make_place
from weatherkit.places.geocoder import geocode_near, geocode_query
from weatherkit.places.index import SMALL_CITY_WEIGHT, Match
from weatherkit.places.mentions import places_in
from weatherkit.places.place import Place
from weatherkit.places.query import clean_query, is_stopword_match, is_stopword_phrase
from weatherkit.places.typos import suggest_major_places, suggest_spellings

__all__ = ["Place", "find_place", "look_up", "places_in", "read_place"]

MIN_TRUSTED_POPULATION = 1000  # a larger place is never treated as a typo
# at home, my place, where I live, 家里
HOME = re.compile(
    r"(?i)(?:(?:back )?at |back )?(?:my |our )?home(?: city)?|(?:at )?(?:my|our) (?:house|place)"
    r"|where (?:I|we) live|(?:在|我们?的?)?家[里裡中]?(?:[这這那][边邊里裡儿]|附近)?|我们?住的地方"
)
# The phrases of HOME, and: here, near me, my city, 这里
HERE = re.compile(
    rf"{HOME.pattern}|(?:around |near |right )?here|local(?:ly)?|near ?(?:me|by)|where I am"
    r"|(?:in )?(?:my current|my|our|current) (?:city|town|location|area)"
    r"|(?:我们?)?[这這][里裡儿边邊]|[本当]地|本市|附近|当前位置|我所在的(?:城市|地方)"
)

WHICH_CITY = Text("Which city do you mean?", "请问是哪个城市？")
INVALID_HOME = Text("Correct the setting {setting}. {cause}", "请修正 {setting} 设置。{cause}")
NOT_A_PLACE = Text(
    'Which city do you mean? "{query}" is not the name of one.',
    "请问是哪个城市？“{query}”不是城市名。",
)
NOT_FOUND = Text(
    'No place called "{query}" was found. {hint}',
    "没有找到“{query}”。{hint}",
)
NOT_FOUND_OFFLINE = Text(
    '"{query}" is not in the built-in list of places. {hint} The online search failed: {cause}',
    "内置地名库中没有“{query}”。{hint}在线查询也未成功：{cause}",
)
DID_YOU_MEAN = Text("Did you mean {choices}?", "您是指{choices}吗？")
CHECK_SPELLING = Text(
    "Check the spelling, or name a larger town nearby.",
    "请检查写法，或改用附近较大的城市。",
)


def look_up(query: str) -> Place | None:
    """Resolve `query` from the offline index alone. Return None if the name is unknown.

    Raises:
        ToolError: `query` is ambiguous, too long, or holds coordinates that are out of range.
    """
    return _resolve_offline(clean_query(query))


def read_place(text: str) -> Place | str | None:
    """Parse a phrase of a message as a place, for `@reads`. It is offline and never raises.

    Returns:
        The place; `text` itself if it means the user's home or `look_up` would raise; or None
        if it is no place name.
    """
    try:
        query = clean_query(text)
        if HOME.fullmatch(query) and len(query) > 1:
            return text
        return None if is_stopword_match(query) else _resolve_offline(query)
    except ToolError:
        return text


async def find_place(query: str, *, one_zone: bool = False) -> Place:
    """Resolve `query` from the index, or else from the geocoder.

    The result becomes the chat's last place, which is context for later lookups.

    Args:
        query: A place name or coordinates. If empty, "here" or "at home", the home city is used.
        one_zone: Reject an area that has several time zones, and offer a city in each.

    Raises:
        ToolError: `query` is unknown or ambiguous. Its `choices` holds any places offered.
    """
    query = clean_query(query)
    if query and not HERE.fullmatch(query):
        place = await _resolve_query(query, get_context(), one_zone)
    else:
        place = await _resolve_home(one_zone)
    save_last_place(place)
    return place


async def _resolve_home(one_zone: bool) -> Place:
    """Resolve the home city without context, so that it is the same place in every chat."""
    setting, home = settings.get_preference("HOME_CITY")
    if not home or HERE.fullmatch(query := clean_query(home)):
        raise ToolError(WHICH_CITY)
    try:
        return await _resolve_query(query, Context(), one_zone)
    except ToolError as error:
        failure = ToolError(INVALID_HOME, setting=setting, cause=error)
        raise failure.offering(error.choices) from None


async def _resolve_query(query: str, context: Context, one_zone: bool) -> Place:
    """Return the place for `query` from the index or else the geocoder, or raise ToolError."""
    if point := parse_coordinates(query):
        return point
    if matches := search_in_context(query, context):
        matches = await _add_nearby_namesakes(query, matches, context)
    elif is_stopword_phrase(query):
        raise ToolError(NOT_A_PLACE, query=query)
    else:
        candidates = find_local_villages(query, context) or await _search_online(query)
        matches = select_in_context(query, candidates, context)
    return make_place(require_unique_match(query, matches, one_zone=one_zone))


def _resolve_offline(query: str) -> Place | None:
    """Return the place for coordinates or an indexed name, or None. Raise if it is ambiguous."""
    if point := parse_coordinates(query):
        return point
    matches = search_in_context(query, get_context())
    return make_place(require_unique_match(query, matches)) if matches else None


async def _add_nearby_namesakes(query: str, matches: list[Match], context: Context) -> list[Match]:
    """Select again among the index's distant `matches` and the geocoder's places near the user.

    Raises:
        ToolError: The geocoder failed, the home is known, and the only match is a small town.
    """
    if not (anchors := select_anchors_to_search(query, matches, context)):
        return matches
    try:
        nearby = await geocode_near(query, anchors)
    except ToolError:
        if context.home and len(matches) == 1 and matches[0].weight < SMALL_CITY_WEIGHT:
            raise make_choice_error(DID_YOU_MEAN, [matches[0].entry]) from None
        return matches
    return select_in_context(query, matches + nearby, context) if nearby else matches


async def _search_online(query: str) -> list[Match]:
    """Return the geocoder's matches for `query`, or raise ToolError with suggestions."""
    try:
        matches = await geocode_query(query)
    except ToolError as error:
        hint = await _make_spelling_hint(query)
        failure = ToolError(NOT_FOUND_OFFLINE, query=query, hint=hint, cause=error)
        raise failure.offering(hint.choices) from None
    if not matches:
        hint = await _make_spelling_hint(query)
        raise ToolError(NOT_FOUND, query=query, hint=hint).offering(hint.choices)
    # Most typos are the name of some hamlet: Londo exists, but London is more probable.
    if all(match.weight < MIN_TRUSTED_POPULATION for match in matches):
        major_places = await asyncio.to_thread(suggest_major_places, query)
        if major_places:
            raise make_choice_error(DID_YOU_MEAN, [match.entry for match in major_places + matches])
    return matches


async def _make_spelling_hint(query: str) -> ToolError:
    """Return an error that offers names similar to `query`, or asks to check the spelling."""
    suggestions = [match.entry for match in await asyncio.to_thread(suggest_spellings, query)]
    return (
        make_choice_error(DID_YOU_MEAN, suggestions) if suggestions else ToolError(CHECK_SPELLING)
    )
