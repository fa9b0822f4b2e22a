"""Join phrases with the punctuation of the turn's language. Empty phrases are omitted."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from weatherkit.language import Text

T = TypeVar("T")

COMMA = Text(", ", "，")
SEMICOLON = Text("; ", "；")
LIST_SEPARATOR = Text(", ", "、")
LIST_END = Text("{first} and {last}", "{first}、{last}")
LABELED = Text("{label}: {text}", "{label}：{text}")
PARENTHETICAL = Text("{text} ({remark})", "{text}（{remark}）")
SENTENCE = Text("{text}.", "{text}。")
RANGE = Text("{first} to {last}", "{first} 至 {last}")
NOW = Text("now {value}", "现在 {value}")


def join_phrases(*phrases: str) -> str:
    """Join `phrases` with commas."""
    return COMMA().join(filter(None, phrases))


def join_clauses(*clauses: str) -> str:
    """Join `clauses` with semicolons."""
    return SEMICOLON().join(filter(None, clauses))


def format_list(items: Iterable[object]) -> str:
    """Return `items` as "a, b and c"."""
    *others, last = [*map(str, items)] or [""]
    return LIST_END(first=LIST_SEPARATOR().join(others), last=last) if others else last


def format_optional(template: Text, value: object) -> str:
    """Return `template` with its {value} field filled in, or "" if `value` is empty or None."""
    return "" if value in ("", None) else template(value=value)


def append_parenthetical(text: str, remark: str) -> str:
    """Return "text (remark)", or `text` alone if either is empty."""
    return PARENTHETICAL(text=text, remark=remark) if text and remark else text


def prepend_label(label: object, text: str) -> str:
    """Return "label: text", or "" if `text` is empty."""
    return text and LABELED(label=label, text=text)


def capitalize_first(text: str) -> str:
    """Capitalize the first character and, unlike `str.capitalize`, leave the rest unchanged."""
    return text[:1].upper() + text[1:]


def format_sentence(text: str) -> str:
    """Capitalize `text` and add a full stop, unless it is empty."""
    return text and SENTENCE(text=capitalize_first(text))


def format_range(first: str = "", last: str = "") -> str:
    """Return "first to last", or `first` alone if they are equal."""
    return first if first == last else RANGE(first=first, last=last)


def classify_value(bands: Mapping[float, T], value: float) -> T:
    """Return the band of the rounded `value`. Each key is a band's inclusive upper bound."""
    return next(band for upper_bound, band in bands.items() if round(value) <= upper_bound)
