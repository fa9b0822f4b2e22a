"""Keys, word frequency and similarity of names."""

import difflib
import re
from functools import cache

from opencc import OpenCC
from spellchecker import SpellChecker

from scripts.places.sources import read_package_file, read_table_lines
from weatherkit.language import HAN
from weatherkit.places import normalization

DICTIONARY = SpellChecker()
MIN_FREQUENT_COUNT = 2500  # uses in the dictionary's 1.6 billion words of subtitles
# Uses in jieba's 60 million words, for a word that it tags as a proper name and for any other.
MIN_CHINESE_NAME_COUNT, MIN_CHINESE_WORD_COUNT = 100, 10

to_simplified = OpenCC("t2s").convert


@cache
def build_simplification_table() -> dict[int, int]:
    """Return a `str.translate` table from Traditional and Japanese characters to Simplified."""
    steps = [OpenCC(name).convert for name in ("jp2t", "tw2s")]
    table = {ord("戸"): ord("户")}
    for character in map(chr, range(0x3400, 0xA000)):
        simple = to_simplified(character)
        if simple == character:
            simple = steps[1](steps[0](character))
        if len(simple) == 1 and simple != character:
            table[ord(character)] = ord(simple)
    return {variant: table.get(simple, simple) for variant, simple in table.items()}


@cache
def make_key(name: str) -> str:
    """Return the index key for `name`."""
    return normalization.make_key(name, build_simplification_table())


@cache
def read_common_words() -> set[str]:
    """Return the keys of the stopwords in common_words.txt."""
    return {
        make_key(word) for line in read_table_lines("common_words.txt") for word in line.split()
    }


def is_english_word(name: str) -> bool:
    """Return whether `name` is in the English dictionary."""
    return name in DICTIONARY


def is_frequent_word(name: str) -> bool:
    """Return whether `name` is a frequent English word or a stopword."""
    return DICTIONARY[name.lower()] >= MIN_FREQUENT_COUNT or make_key(name) in read_common_words()


def is_frequent_chinese_word(name: str) -> bool:
    """Return whether `name` is a frequent Chinese word."""
    return to_simplified(name) in _read_frequent_chinese_words()


@cache
def _read_frequent_chinese_words() -> set[str]:
    """Return the words in jieba's dictionary that reach the minimum count for their tag."""
    rows = map(str.split, read_package_file("jieba", "jieba/dict.txt").splitlines())
    return {
        word
        for word, count, tag in rows
        if int(count) >= (MIN_CHINESE_NAME_COUNT if tag in ("ns", "nr") else MIN_CHINESE_WORD_COUNT)
    }


def get_first_segment(name: str) -> str:
    """Return Murten for Murten/Morat. A query is split at these marks, so no name may have one."""
    return re.split(r"(?<=.)\s*[,/(]", name)[0]


def get_similarity(first: str, second: str) -> float:
    """Return the similarity of two names, from 0 to 1."""
    return difflib.SequenceMatcher(None, make_key(first), make_key(second)).ratio()


def is_chinese(name: str) -> bool:
    """Return whether `name` has only Chinese characters and name separators."""
    return bool(re.fullmatch(rf"(?:{HAN.pattern}|[-·・－])+", name))
