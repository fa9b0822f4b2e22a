"""The rewrite engine, and regular expression fragments over canonical tokens."""

import re
from collections.abc import Callable
from datetime import date
from functools import cache

from weatherkit.language import HAN, WEEKDAYS
from weatherkit.tools.dates.date_range import DAY_PARTS

MAX_INPUT_CHARS = 100
CJK = re.compile(rf"{HAN.pattern}|[\u3041-\u30fa]")  # a Han character or a kana

# Each pattern and its `re.sub` replacement, applied in insertion order.
RewriteRules = dict[str, str | Callable[[re.Match[str]], str]]

WEEKDAY_NAMES = [name.en.lower() for name in WEEKDAYS]
MONTH_NAMES = [
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
]
WEEKDAY, MONTH, DAY_PART = (
    rf"\b(?:{'|'.join(names)})\b" for names in (WEEKDAY_NAMES, MONTH_NAMES, DAY_PARTS)
)
MODIFIER = r"(?:this |(?:next )+|(?:last )+)"
UNIT = r"\b(?:sec|minute|hour|day|week|month|year)\b"
DURATION = rf"(?:[\d.]+|few) {UNIT}"
YEAR = r"\b(?:1[6-9]|2[01])\d\d\b"
ANY_YEAR = rf"(?:{YEAR}|\b{MODIFIER}year\b)"
ANY_MONTH = rf"(?:{MONTH}|{MODIFIER}month)"
SEGMENT = "early|mid|late|firsthalf|secondhalf"  # of a week or a month
CLOCK = r"\b\d\d?:\d\d(?:[ap]m)?"

_compile_pattern = cache(re.compile)  # compiled on first use, to keep the import fast


def apply_rewrites(text: str, *rule_groups: RewriteRules) -> str:
    """Apply each rule of `rule_groups` to `text` in order, collapsing whitespace after a match."""
    for rules in rule_groups:
        for pattern, replacement in rules.items():
            if (compiled := _compile_pattern(pattern)).search(text):
                text = " ".join(compiled.sub(replacement, text).split())
    return text


def reject_match(match: re.Match[str]) -> str:
    """Raise ValueError. This is the replacement of a rule whose pattern is invalid input."""
    raise ValueError(f"{match[0]!r} is ambiguous in {match.string!r}")


def get_month_name(number: str) -> str:
    """Return the canonical name of month `number`. Raise ValueError unless it is 1 to 12."""
    if not 1 <= int(number) <= 12:
        raise ValueError(f"month must be from 1 to 12, not {number}")
    return MONTH_NAMES[int(number) - 1]


def expand_year(digits: str) -> int:
    """Return the year for `digits`. Two digits give the latest match up to ten years ahead."""
    max_year = date.today().year + 10
    return int(digits) if len(digits) > 2 else max_year - (max_year - int(digits)) % 100
