"""Extract the places from a whole message, so that their weather can be prefetched.

A false negative costs a little latency and a false positive costs a request, so uncertain names
are skipped.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from weatherkit.places import index
from weatherkit.places.context import Context
from weatherkit.places.disambiguation import get_context, search_in_context
from weatherkit.places.formatting import make_place
from weatherkit.places.index import Entry, Match
from weatherkit.places.matching import MAX_QUALIFIERS
from weatherkit.places.place import Place
from weatherkit.places.query import Word, is_stopword_phrase, join_keys, tokenize_query

MAX_TEXT_LENGTH = 300  # the rest of a message is not read
MAX_NAMES = 16
# Cues that precede a place name, follow one, or separate two in a list.
PLACE_PREFIX = re.compile(r"(?i)(?:\b(?:in|at|for|of|near|about|around)\s+|[在去到])$")
PLACE_SUFFIX = re.compile(
    r"(?i)(?:'s)?\s*(?:(?:current )?weather|forecast|today|tonight|tomorrow"
    r"|天气|气温|温度|[的今明后现这本下冷热会有呢])"
)
LIST_SEPARATOR = re.compile(r"(?i)[\s,、]*(?:and|or|vs\.?|to|&|[和与跟及]|还是|还有)?\s*")


class NameSpan(NamedTuple):
    """An index key and its character range in the message."""

    key: str
    start: int
    end: int


def places_in(text: str) -> list[Place]:
    """Return the unambiguous places in `text`, in order, each as `find_place` would return it."""
    text = unicodedata.normalize("NFKC", text[:MAX_TEXT_LENGTH])[:MAX_TEXT_LENGTH]
    text = text.lower() if text.isupper() else text
    names = list(_iter_names(text, tokenize_query(text)))[:MAX_NAMES]
    entries: list[Entry] = []
    last_end, context = 0, get_context()
    while names:
        name_count, match = _match_longest_phrase(text, names, context)
        phrase, names = names[:name_count], names[name_count:]
        # In "Lyon in France", France only qualifies Lyon.
        if not match or any(match.entry in earlier.iter_hierarchy() for earlier in entries):
            continue
        is_list_item = entries and LIST_SEPARATOR.fullmatch(text, last_end, phrase[0].start)
        if _is_used_as_name(text, phrase, match, has_cue=bool(is_list_item)):
            entries.append(match.entry)
            last_end = phrase[-1].end
    return list(dict.fromkeys(map(make_place, entries)))


def _iter_names(text: str, words: Sequence[Word]) -> Iterator[NameSpan]:
    """Yield the longest runs of `words` that are index keys, from left to right."""
    end = 0
    for word_index, first in enumerate(words):
        if first.start < end:
            continue
        key, name = "", None
        for word in words[word_index:]:
            key += word.key
            next_key = index.get_next_key(key)
            if word.segment_index != first.segment_index or not next_key.startswith(key):
                break
            if next_key == key and not _is_stopword(text[first.start : word.end]):
                name = NameSpan(key, first.start, word.end)
        original = text[first.start : first.end]
        if (
            not name
            and original.isupper()
            and index.get_matches(original)
            and not _is_stopword(original)
        ):
            name = NameSpan(original, first.start, first.end)
        if name:
            end = name.end
            yield name
        elif index.is_common_word(join_keys(pair := words[word_index : word_index + 2])):
            end = pair[-1].end  # skip it, or 今天安溪 yields 天安 and South America yields America


def _is_stopword(words: str) -> bool:
    """Return whether `words` are stopwords. Digits and state codes such as IN are not."""
    like_a_code = words.isdigit() or (len(words) == 2 and words.isupper())
    return not like_a_code and is_stopword_phrase(words)


def _match_longest_phrase(
    text: str, names: Sequence[NameSpan], context: Context
) -> tuple[int, Match | None]:
    """Return how many leading `names` form one place, as Paris and TX do, and its only match."""
    start, name_count = names[0].start, 1
    matches = search_in_context(text[start : names[0].end], context)
    for previous, name in pairwise(names[:MAX_QUALIFIERS]):
        gap = text[previous.end : name.start].strip()
        if gap not in ("", ",", ".,"):
            break
        if not (longer_matches := search_in_context(text[start : name.end], context)):
            # "Paris, Wyoming" may be a village that the index lacks: neither Paris nor Wyoming.
            if gap and _is_area(name) and not any(match.entry.is_area for match in matches):
                return name_count + 1, None
            break
        if gap and not _is_area(name) and longer_matches[0].weight < index.SMALL_CITY_WEIGHT:
            break  # "Boston, New York" is more probably a list of cities than a village
        matches, name_count = longer_matches, name_count + 1
    return name_count, matches[0] if len(matches) == 1 else None


def _is_area(name: NameSpan) -> bool:
    """Return whether `name` matches an area and no well-known city."""
    matches = index.get_matches(name.key)
    cities = (
        match for match in matches if not match.entry.is_area and match.weight >= index.CITY_WEIGHT
    )
    return any(match.entry.is_area for match in matches) and not any(cities)


def _is_used_as_name(text: str, phrase: Sequence[NameSpan], match: Match, *, has_cue: bool) -> bool:
    """Return whether `phrase` is used as a place name. Nearly any word is a small town somewhere.

    `has_cue` is true if the caller has already seen a sign of that, such as a list of places.
    """
    start, end = phrase[0].start, phrase[-1].end
    if len(phrase) > 1 or not re.search(r"\w", text[:start] + text[end:]):
        return True
    has_cue = has_cue or bool(PLACE_PREFIX.search(text, max(start - 10, 0), start))
    if text[start:end].isdigit():
        return has_cue  # a ZIP code, and not an amount
    if has_cue or PLACE_SUFFIX.match(text, end):
        return True
    if match.entry.is_area and text[:start].rstrip().endswith(","):
        return False  # Hallstatt, Austria
    if start > 0 and text[start].isupper():
        return match.weight >= index.SMALL_CITY_WEIGHT
    return match.weight >= (index.MAJOR_CITY_WEIGHT if text[start].islower() else index.CITY_WEIGHT)
