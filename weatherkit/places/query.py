"""Split a query into a name and its qualifiers: Paris + TX, or 北京 + 朝阳区."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from weatherkit.errors import ToolError
from weatherkit.language import HAN, Text
from weatherkit.places import index, normalization

# After the name (Berlin 10115) or before it
POSTCODE = re.compile(r"(?<=\D)[ ,]+\d{4,6}(-\d{4})?(?=,|$)|^\d{4,6} (?=\D)")
# Words that are also the codes of states or countries
TRAILING_STOPWORD = re.compile(r"(?<!,) (?:in|or|on|to|at|as|is|it|so|by|my|no|am|be|do)\W*$")
CODE_KEY = re.compile(r"[a-z]{2}")  # of a state or a country
SEPARATOR = re.compile(r"[,、;/]")
MAX_CHINESE_WORD_LENGTH = 5
MAX_NAME_WORDS = 16
MAX_QUERY_LENGTH = 120

TOO_LONG = Text(
    "Which city do you mean? That is too long for the name of a place.",
    "请问是哪个城市？这段文字太长，不像是地名。",
)


class Word(NamedTuple):
    """A normalized token and its character range in the query."""

    key: str
    start: int
    end: int
    segment_index: int  # the number of separators before it


class QuerySplit(NamedTuple):
    """One way to divide a query into a name and the words that qualify it."""

    name: str  # as typed
    words: Sequence[Word]
    qualifiers: Sequence[Word]  # the rest of the query

    def has_conventional_order(self) -> bool:
        """Return whether the qualifiers follow the name. In Chinese they may also precede it."""
        name, area = self.words[0], self.qualifiers[0]
        return name.start < area.start or bool(HAN.match(name.key) or HAN.match(area.key))


def clean_query(query: str) -> str:
    """Return `query` on one line in NFKC form. Raise ToolError if it is too long."""
    query = unicodedata.normalize("NFKC", query.strip()[: MAX_QUERY_LENGTH + 1])
    if len(query) > MAX_QUERY_LENGTH:
        raise ToolError(TOO_LONG)
    return " ".join(query.encode(errors="ignore").decode().split())  # drops lone surrogates


def tokenize_query(text: str) -> list[Word]:
    """Return the words of `text`. Each Chinese character is one word."""
    return [
        Word(normalize_name(word[0]), *word.span(), len(SEPARATOR.findall(text, 0, word.start())))
        for word in normalization.WORD.finditer(text)
    ]


def iter_splits(query: str) -> Iterator[QuerySplit]:
    """Yield each way to take one end of `query` as the name, the most probable first."""
    text = POSTCODE.sub("", query)
    words = tokenize_query(text)
    split_indexes = range(1, len(words))
    name_first = [
        (words[:split_index], words[split_index:]) for split_index in reversed(split_indexes)
    ]
    name_last = [(words[split_index:], words[:split_index]) for split_index in split_indexes]
    # De Hagen is not Hagen, DE, and Mount Helena is not Helena, MT.
    if name_last and CODE_KEY.fullmatch(words[0].key) and text[: words[0].end].istitle():
        del name_last[0]
    chinese_order = HAN.search(text) and not SEPARATOR.search(text)
    ordered = name_last + name_first if chinese_order else name_first + name_last
    for name, qualifiers in [(words, []), *ordered]:
        if 0 < len(name) <= MAX_NAME_WORDS and name[0].segment_index == name[-1].segment_index:
            yield QuerySplit(text[name[0].start : name[-1].end], name, qualifiers)


def is_stopword_phrase(query: str) -> bool:
    """Return whether `query` has only stopwords, like "my city" and 明天下午, or no letters."""
    words = [normalize_name(word) for word in re.findall(r"[^\W\d_]+", query)]
    is_title_case = len(words) > 1 and query.istitle()  # Snow Lake
    return index.is_common_word("".join(words)) or (
        not is_title_case and all(map(_consists_of_stopwords, words))
    )


def is_stopword_match(phrase: str) -> bool:
    """Return whether `phrase` matches only if a stopword is read as a code: CAN, "Dallas or"."""
    return index.is_common_word(normalize_name(phrase)) or bool(TRAILING_STOPWORD.search(phrase))


def _consists_of_stopwords(key: str) -> bool:
    """Return whether `key` is empty, a stopword, or a sequence of Chinese stopwords."""
    if not HAN.match(key):
        return not key or index.is_common_word(key)
    # Chinese has no spaces, so remove the longest leading stopword and check the rest.
    for end in range(min(len(key), MAX_CHINESE_WORD_LENGTH), 0, -1):
        if index.is_common_word(key[:end]):
            return _consists_of_stopwords(key[end:])
    return False


def normalize_name(text: str) -> str:
    """Return the index key for `text`."""
    return normalization.make_key(text, index.get_simplification_table())


def join_keys(words: Sequence[Word]) -> str:
    """Return the index key for a run of `words`."""
    return "".join(word.key for word in words)
