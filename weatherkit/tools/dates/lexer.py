"""Stage 1: map text to canonical tokens. 下週一三點 becomes "next week monday 3 点".

Most phrases of a message contain an unknown token, so this stage rejects them cheaply.
"""

import re
import unicodedata
from collections import defaultdict
from difflib import get_close_matches
from functools import lru_cache

from weatherkit.numerals import CHINESE_NUMERALS, NUMBER_WORDS, convert_numerals_to_digits
from weatherkit.tools.dates.calendars import build_holiday_lexicon
from weatherkit.tools.dates.chinese import SEGMENTATION_RULES, TO_SIMPLIFIED
from weatherkit.tools.dates.date_range import DAY_PARTS
from weatherkit.tools.dates.festivals import build_festival_lexicon
from weatherkit.tools.dates.japanese import TRANSLATION_RULES
from weatherkit.tools.dates.patterns import (
    CJK,
    MONTH_NAMES,
    WEEKDAY_NAMES,
    apply_rewrites,
    expand_year,
)
from weatherkit.tools.dates.vocabulary import LITERAL_TOKENS, SYNONYMS

# The characters that can follow 周, from Monday to Sunday
CHINESE_WEEKDAY_SUFFIXES = ("一1", "二2", "三3", "四4", "五5", "六6", "日天7")
ABBREVIATED_YEAR = re.compile(r"(?:(?<=[a-z,]) ?|(?<=\d) )['’‘](\d\d)\b(?![:'’])")  # March '24
HOURLY_STEP = re.compile(r"\b(?:[1-6]|three|six)[ -]?hourly")  # Its number is not an hour.
TOKEN = re.compile(r"(\s*)([a-z]+|[0-9]+|\S)")
SUGGESTED_WORDS = "today tonight tomorrow yesterday weekend christmas thanksgiving halloween"
MIN_SUGGESTION_SIMILARITY = 0.75


class UnknownTokenError(ValueError):
    """The text contains a token that is not in the lexicon."""


def canonicalize_text(text: str, country: str = "", year: int = 0) -> str:
    """Replace each phrase of `text` by its canonical tokens, longest match first.

    Numerals become digits, and "nights" becomes "plural night".
    If `country` is given, its holidays around `year` extend the lexicon.
    Raises UnknownTokenError at the first token outside the lexicon.
    """
    text = unicodedata.normalize("NFKC", text).lower()
    text = re.sub("['’]", "", ABBREVIATED_YEAR.sub(lambda match: f" {expand_year(match[1])}", text))
    text = HOURLY_STEP.sub("hourly", text)
    if CJK.search(text):
        text = apply_rewrites(text, TRANSLATION_RULES).translate(TO_SIMPLIFIED)
        text = apply_rewrites(text, *SEGMENTATION_RULES)
    phrase_index, stem_table = _build_phrase_index(country, year), _build_stem_table(country, year)
    tokens = TOKEN.findall(text)
    stems = tuple(stem_table.get(token, token) for _, token in tokens)
    output, index = "", 0
    while index < len(tokens):
        whitespace, token = tokens[index]
        in_numeral = token in CHINESE_NUMERALS and output.endswith(tuple(CHINESE_NUMERALS))
        for phrase, canonical in [] if in_numeral else phrase_index.get(stems[index], []):
            if stems[index : index + len(phrase)] == phrase:
                index += len(phrase)
                is_plural = canonical in DAY_PARTS and tokens[index - 1][1] == f"{phrase[-1]}s"
                output += f" plural {canonical} " if is_plural else f" {canonical} "
                break
        else:
            if not (token.isdecimal() or token in f"{CHINESE_NUMERALS}-/.:"):
                raise UnknownTokenError(token)
            output, index = output + whitespace + token, index + 1
    return convert_numerals_to_digits(re.sub(r" ?([-/:]) ?", r"\1", " ".join(output.split())))


def suggest_spelling(token: str) -> str | None:
    """Return the English date word that `token` probably misspells, or None."""
    words = [*WEEKDAY_NAMES, *MONTH_NAMES, *DAY_PARTS, *SUGGESTED_WORDS.split()]
    return next(iter(get_close_matches(token, words, n=1, cutoff=MIN_SUGGESTION_SIMILARITY)), None)


@lru_cache(maxsize=32)
def _build_phrase_index(country: str, year: int) -> dict[str, list[tuple[tuple[str, ...], str]]]:
    """Map a first token to its (phrase, canonical tokens) pairs, longest phrase first."""
    canonical_tokens = " ".join([*SYNONYMS, *NUMBER_WORDS, LITERAL_TOKENS]).split()
    lexicon = {token: token for token in canonical_tokens if not token.isdecimal()}
    for name in (*WEEKDAY_NAMES, *MONTH_NAMES):
        lexicon |= {name[:length]: name for length in range(3, len(name) + 1)}
    for name, suffixes in zip(WEEKDAY_NAMES, CHINESE_WEEKDAY_SUFFIXES, strict=True):
        lexicon |= {f"周{suffix}": f"week {name}" for suffix in suffixes}
    for canonical, synonyms in SYNONYMS.items():
        lexicon |= dict.fromkeys(synonyms.split("|"), canonical)
    lexicon |= build_festival_lexicon()
    for spelling, token in build_holiday_lexicon(country, year).items():
        # Some calendars use "Easter" or "Christmas" for an adjacent day off.
        if not lexicon.get(spelling, "").startswith(token):
            lexicon[spelling] = token
    del lexicon["plural"]  # an internal token, which is not a word for a date
    index = defaultdict(list)
    for spelling, canonical in lexicon.items():
        phrase = tuple(token for _, token in TOKEN.findall(spelling))
        index[phrase[0]].append((phrase, canonical))
    return {
        first_token: sorted(entries, key=lambda entry: -len(entry[0]))
        for first_token, entries in index.items()
    }


@lru_cache(maxsize=32)
def _build_stem_table(country: str, year: int) -> dict[str, str]:
    """Map each form with the suffix -s or -ish to its stem in the lexicon."""
    entries = (
        entry for entries in _build_phrase_index(country, year).values() for entry in entries
    )
    known = {token for phrase, _ in entries for token in phrase}
    # Short tokens are excluded, or "thus" would parse as Thursday and "Mars" as March.
    stems = {token for token in known if len(token) > 3} | {"day", "hr", "min", "wk", "yr", "eve"}
    return {
        stem + suffix: stem
        for stem in stems
        for suffix in ("s", "ish")
        if stem + suffix not in known
    }
