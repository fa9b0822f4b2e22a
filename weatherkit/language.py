"""Messages in English and Chinese, selected by the language of the turn."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from weatherkit.turn import Language, Turn, this_turn

HAN = re.compile(r"[\u3400-\u9fff\U00020000-\U0003134f]")
KANA = re.compile(r"[\u3041-\u30fa]")
# Words that make a sentence English. Names have "the", "of" and "on" too, so those do not count.
ENGLISH_MARKER = re.compile(
    r"\b(what|how|when|where|which|why|who|is|are|was|do|does|did|can|could|will|would|should"
    r"|it|i|me|my|we|you|this|that|there|in|for|at|to|and|about|please|hello|hi|thanks|thank"
    r"|now|today|tonight|tomorrow|yesterday|next|time|weather|forecast|save)\b",
    re.ASCII | re.IGNORECASE,
)
# File names, URLs and code are the same in any language.
LANGUAGE_NEUTRAL = re.compile(r"`[^`]*`|https?://[!-~]+|(?<![!-~])[!-~]*\w\.[a-z]{2,4}\b", re.ASCII)
TEMPLATE_FIELD = re.compile(r"\{(\w+)(?:[.!:][^{}]*)?\}")
MAX_SAMPLE_CHARACTERS = 2000  # of each message
MAX_WORDS_IN_NAME = 4


def create_turn(*messages: str, **fields: Any) -> Turn:
    """Return a `Turn` for the user's `messages`, oldest first, with any other `fields`."""
    return Turn(
        language=detect_language(*messages),
        is_traditional=detect_traditional(*messages),
        message=next(filter(None, reversed(messages)), ""),
        **fields,
    )


def detect_language(*messages: str) -> Language:
    """Return the language of the latest message that has one: "2" and "Salt Lake City" do not."""
    for text in map(_sample_message, reversed(messages)):
        han_count, words = len(HAN.findall(text)), re.findall(r"[A-Za-z]+", text)
        # A name in the other script does not change the language of a sentence.
        state_codes = {word for word in words[1:] if word.isupper() and len(word) == 2}  # Gary, IN
        markers = set(ENGLISH_MARKER.findall(text)) - state_codes
        if KANA.search(text) or (markers and 2 * len(words) > han_count):
            return "en"
        if han_count:
            return "zh"
        if _is_sentence(words):
            return "en"
    return "en"


def detect_traditional(*messages: str) -> bool:
    """Return whether the latest message that distinguishes the two scripts is Traditional."""
    for text in map(_sample_message, reversed(messages)):
        if not KANA.search(text) and (score := sum(map(_score_script, HAN.findall(text)))):
            return score > 0
    return False


def _sample_message(message: str) -> str:
    """Return the start of `message` without file names, URLs and code."""
    return LANGUAGE_NEUTRAL.sub(" ", message[:MAX_SAMPLE_CHARACTERS])


def _is_sentence(words: list[str]) -> bool:
    """Return whether the words form a sentence. A name capitalizes all but short words ("de")."""
    if all(word.islower() for word in words):
        return len(words) > MAX_WORDS_IN_NAME
    return len(words) > 2 and any(word.islower() and len(word) > 3 for word in words)


def _score_script(character: str) -> int:
    """Return 1 if only Traditional text uses `character`, -1 if only Simplified does, else 0."""
    # Big5's frequent characters end at C67E. GB 2312 lists 後, but Simplified text has 后 for it.
    is_traditional = b"" < character.encode("big5", "ignore") <= b"\xc6\x7e"
    is_simplified = character != "後" and bool(character.encode("gb2312", "ignore"))
    return is_traditional - is_simplified


def convert_script(text: str) -> str:
    """Return Simplified Chinese `text` in Traditional characters if the turn's user writes them."""
    turn = this_turn()
    if turn.language == "zh" and turn.is_traditional:
        return str(_load_converter().convert(text))
    return text


@cache
def _load_converter() -> Any:
    """Return OpenCC's converter from Simplified to Traditional Chinese."""
    from opencc import OpenCC  # loading its dictionaries takes about 0.1 s

    return OpenCC("s2tw")


def escape_markdown(text: str) -> str:
    """Escape HTML tags and Markdown links in untrusted `text`, which the Dev UI would render."""
    return re.sub(r"<(?=[A-Za-z/!?])", "&lt;", text).replace("](", "]&#40;")


@dataclass(frozen=True)
class Text:
    """A message template in English and, optionally, Simplified Chinese.

    Calling it fills in its `{fields}`, as `str.format` does. Other braces are kept as text.
    """

    en: str
    zh: str = ""

    def __call__(self, /, **values: object) -> str:
        is_chinese = self.zh and this_turn().language == "zh"
        return _format_template(convert_script(self.zh) if is_chinese else self.en, values)

    __str__ = __call__  # so that one Text can be a value in another


def _format_template(template: str, values: Mapping[str, object]) -> str:
    """Fill in the fields of `template` that `values` names, and keep other braces as text."""
    try:
        return template.format(**values)
    except (LookupError, ValueError):
        return TEMPLATE_FIELD.sub(
            lambda match: match[0].format(**values) if match[1] in values else match[0], template
        )


WEEKDAYS = (
    Text("Monday", "星期一"),
    Text("Tuesday", "星期二"),
    Text("Wednesday", "星期三"),
    Text("Thursday", "星期四"),
    Text("Friday", "星期五"),
    Text("Saturday", "星期六"),
    Text("Sunday", "星期日"),
)
