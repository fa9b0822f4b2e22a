"""The context of a lookup: the user's home, the chat's last place and the user's script."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

from weatherkit.language import HAN, KANA
from weatherkit.places.index import Entry
from weatherkit.places.place import Place
from weatherkit.turn import this_turn

LAST_PLACE_KEY = "last_place"  # in the session state
MAX_SCRIPT_SAMPLE = 300  # characters
JAPANESE = frozenset({"JP"})
SIMPLIFIED = frozenset({"CN"})
TRADITIONAL = frozenset({"HK", "MO", "TW"})
# The countries that use a script, its national encoding, and the first code past its frequent
# characters. Japan's rare ones are excluded, because they include most Traditional forms.
SCRIPT_ENCODINGS = (
    (JAPANESE, "euc_jp", b"\xd0"),
    (SIMPLIFIED, "gb2312", b"\xff"),
    (TRADITIONAL, "big5", b"\xff"),
)


class Anchor(NamedTuple):
    """A point near which namesakes are preferred."""

    latitude: float
    longitude: float
    country: str

    def get_distance_km(self, entry: Entry) -> float:
        """Return the distance to `entry`."""
        return entry.get_distance_km(self.latitude, self.longitude)


class Context(NamedTuple):
    """What is known about the user, apart from the query."""

    home: Anchor | None = None
    last_place: Anchor | None = None
    message: str = ""
    is_traditional: bool = False  # whether earlier messages were in Traditional Chinese


def save_last_place(place: Place) -> None:
    """Store `place` in the session state, as context for later lookups."""
    anchor = Anchor(place.latitude, place.longitude, place.country)
    this_turn().remember(LAST_PLACE_KEY, anchor._asdict())


def load_last_place() -> Anchor | None:
    """Return the place that `save_last_place` stored, or None if there is no valid one."""
    match this_turn().state.get(LAST_PLACE_KEY):
        case {
            "latitude": int() | float() as latitude,
            "longitude": int() | float() as longitude,
            "country": str(country),
        } if abs(latitude) <= 90 and abs(longitude) <= 180:
            return Anchor(latitude, longitude, country)
    return None


def get_script_countries(query: str, context: Context) -> frozenset[str]:
    """Return the countries whose script the user writes, if `query` is in Chinese characters.

    板橋 fits both Japan and Taiwan, 板橋天氣 only Taiwan, and 南港 says nothing.
    """
    if not HAN.search(query):
        return frozenset()
    countries = _detect_script_countries(query + context.message[:MAX_SCRIPT_SAMPLE])
    if context.is_traditional and countries >= TRADITIONAL:
        # A message such as 板橋 sets `is_traditional` itself, so it does not rule out Japanese.
        countries -= SIMPLIFIED
    return frozenset() if countries == JAPANESE | SIMPLIFIED | TRADITIONAL else countries


@lru_cache(maxsize=256)
def _detect_script_countries(text: str) -> frozenset[str]:
    """Return the countries of the scripts that have the most characters of `text`."""
    text = unicodedata.normalize("NFKC", text)
    if KANA.search(text):
        return JAPANESE
    characters = HAN.findall(text)
    counts = {
        countries: sum(b"" < character.encode(encoding, "ignore") < end for character in characters)
        for countries, encoding, end in SCRIPT_ENCODINGS
    }
    best = (countries for countries, count in counts.items() if count == max(counts.values()))
    return frozenset().union(*best)
