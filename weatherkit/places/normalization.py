"""Normalize the spellings of a name to one key. The index is built with the same functions."""

import re
import unicodedata
from collections.abc import Mapping

from weatherkit.language import HAN

# Combining marks that are more than accents: Indic and Thai vowels, and the voicing marks of kana,
# which distinguish パリ (Paris) from バリ (Bali).
SIGNIFICANT_MARK = r"[\u0900-\u0e4e\u3099\u309a]"
LETTER = re.compile(rf"[^\W_]|{SIGNIFICANT_MARK}")
KATAKANA = r"[\u30a1-\u30fa\u30fc]"
# Chinese and Japanese have no spaces, so each character, and each run of katakana, is a word.
WORD = re.compile(
    rf"{HAN.pattern}|{KATAKANA}+|(?:(?!{HAN.pattern}|{KATAKANA}|[ʻʼ])(?:{LETTER.pattern}))+"
)
ABBREVIATIONS = {"saint": "st", "sainte": "ste", "fort": "ft", "mount": "mt"}
# Letters that Unicode does not decompose into a base and an accent.
PLAIN_LETTERS = str.maketrans(
    dict(zip("øłđðħıə", "olddhia", strict=True)) | {"æ": "ae", "œ": "oe", "þ": "th"}
)
# Characters that stand for the same sound in foreign names: 休斯顿 is also written 休士顿.
HOMOPHONES = (
    "斯士司丝 利里理丽莉黎 罗洛萝 德得 亚雅牙 马玛 纳那娜拿 尼妮内 奥澳 茨兹 维威韦 夫弗福佛芙 "
    "莱来赖 伦仑 基吉 达大答 萨沙撒 西希锡 卡喀 塔他 蒂提堤 迪地第狄 顿敦 加嘉 哥戈 科柯 伯柏博勃 "
    "莫摩 姆穆 鲁卢路 兰蓝 雷蕾 塞赛 埃艾爱 伊依 约若 什许 布卜 普浦 图杜都 托多 班般 曼漫 林琳"
)
HOMOPHONE_TABLE = str.maketrans(
    {other: group[0] for group in HOMOPHONES.split() for other in group[1:]}
)


def normalize_word(word: str, simplification_table: Mapping[int, int]) -> str:
    """Return `word` without case, accents or Traditional characters."""
    letters = unicodedata.normalize("NFKD", word.casefold()).translate(PLAIN_LETTERS)
    plain = "".join(LETTER.findall(letters)).translate(simplification_table)
    return ABBREVIATIONS.get(plain, plain)


def make_key(name: str, simplification_table: Mapping[int, int]) -> str:
    """Return the index key for `name`. It has no spaces, so Ha Noi is Hanoi and Xi'an is Xian."""
    words = WORD.findall(unicodedata.normalize("NFKC", name))
    return "".join(normalize_word(word, simplification_table) for word in words)


def get_script(name: str) -> str:
    """Return the script of the first character of `name`, such as LATIN, CYRILLIC or HANGUL."""
    return unicodedata.name(name[:1] or " ", "").partition(" ")[0]


def make_phonetic_key(key: str) -> str:
    """Return a key that homophones share, for a foreign name in Chinese characters.

    It is empty for other scripts, and for names so short that false matches would be common.
    """
    return "~" + key.translate(HOMOPHONE_TABLE) if len(key) >= 3 and HAN.match(key) else ""
