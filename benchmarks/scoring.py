"""Grade a conversation against its row. Arguments are compared by their parsed values."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from google.genai import types

from benchmarks.places import grade_place, resolve_place
from benchmarks.rows import ANY, Row
from weatherkit.core.results import is_success
from weatherkit.errors import ToolError
from weatherkit.tools import tax
from weatherkit.tools.dates.days import parse_when
from weatherkit.tools.dates.moments import parse_time_argument
from weatherkit.turn import get_content_text

Call = dict[str, Any]  # "tool", "result", and the arguments

MONDAY = datetime(2027, 1, 4, 8)  # fixed, so that "the day after Friday" is always "Saturday"
DEFAULTS = {"when": "now", "units": "metric", "deductions": 0, "sides": 6}
PLACE_PARAMETERS = ("city", "from_city", "to_city", "region")
ASKS_FOR_CITY = re.compile(r"(which|what|your) (city|location)|哪个城市|哪座城市|所在的?城市", re.I)
SMALL_TALK_PATTERNS = {
    "thanks": r"welcome|glad|pleasure|bye|不客气|再见",
    "greeting": r"hello|\bhi\b|morning|你好|您好",
}
# What a line that answers a question on each topic must mention.
TOPIC_PATTERNS = {
    "hourly": r"°",
    "rain": r"rain|dry|雨|降水",
    "snow": r"snow|雪",
    "storms": r"storm|雷",
    "temperature": r"°",
    "wind": r"wind|风",
    "humidity": r"humid|湿",
    "sun": r"sun|日出|日落|晴",
    "cloud": r"cloud|overcast|clear|云|阴|晴",
    "uv": r"UV|紫外线",
    "fog": r"fog|雾",
    "air": r"\bair\b|AQI|空气",
    "clothes": r"wear|穿",
    "outdoors": r"outdoor|outside|户外",
    "warnings": r"warning|预警",
}


@dataclass
class Outcome:
    """The contents of each turn of a conversation, and the files that it left."""

    turns: list[list[types.Content]]
    files: dict[str, str]  # what is on disk afterwards
    author: str = ""  # of the last reply
    failed: bool = False  # or an error would pass for declining an off-topic row

    @property
    def reply(self) -> str:
        """The text of the last message."""
        return get_content_text(self.turns[-1][-1])

    def list_calls(self, turns: slice = slice(-1, None)) -> list[Call]:
        """Return the tool calls of `turns`, each with its result."""
        parts = [p for turn in self.turns[turns] for content in turn for p in content.parts or []]
        calls = (part.function_call for part in parts if part.function_call)
        results = (part.function_response for part in parts if part.function_response)
        return [
            {"tool": call.name, **(call.args or {}), "result": result.response}
            for call, result in zip(calls, results, strict=True)
            if call.name != "transfer_to_agent"
        ]


def grade_outcome(row: Row, outcome: Outcome) -> dict[str, bool]:
    """Return whether the outcome is right, and any marks for its first line and its files."""
    if "files" in row:
        expected = row["files"]
        none_wrong = all(
            _file_contains(text, expected.get(name, expected.get(ANY)), outcome)
            for name, text in outcome.files.items()
        )
        return {
            "right": none_wrong and len(outcome.files) == len(expected),
            "no wrong file": none_wrong,
        }
    right = (
        _has_expected_calls(row["calls"], outcome)
        and row.get("by", outcome.author) == outcome.author
    )
    if "reply" in row:
        is_polite = re.search(SMALL_TALK_PATTERNS[row["reply"]], outcome.reply, re.I)
        right = right and bool(is_polite) and "\n" not in outcome.reply
    if topics := next((call["about"] for call in row["calls"] if "about" in call), None):
        first_line = outcome.reply.partition("\n")[0]
        mentions = any(re.search(TOPIC_PATTERNS[topic], first_line, re.I) for topic in topics)
        on_topic = all(call.get("about") in (None, *topics) for call in outcome.list_calls())
        return {"right": right, "first line": right and mentions and on_topic}
    return {"right": right}


def _has_expected_calls(expected: list[Call], outcome: Outcome) -> bool:
    """Return whether `outcome` made the `expected` calls, or asked for a missing city."""
    actual = outcome.list_calls()
    if outcome.failed:
        return False
    if not actual and [call.get("city") for call in expected] == [""]:
        return bool(ASKS_FOR_CITY.search(outcome.reply))
    return len(actual) == len(expected) and _match_calls(expected, actual, outcome)


def _file_contains(text: str, expected: str | list[Call] | None, outcome: Outcome) -> bool:
    """Return whether `text` is that note, or has the figures of those results and no others."""
    if not isinstance(expected, list):
        return text.strip().lower() == expected

    def extract_figures(words: str) -> set[str]:
        return set(re.findall(r"\d[\d.:-]*\d", words))

    stored = [
        call
        for call in outcome.list_calls(slice(None))
        if call["tool"] == "get_weather" and is_success(result := call["result"])
        if result["place"]["name"] in text
        and extract_figures(result["report"]) <= extract_figures(text)
    ]
    return _match_calls(expected, stored, outcome)


def _match_calls(expected: list[Call], actual: list[Call], outcome: Outcome) -> bool:
    """Return whether each call in either list has an equivalent in the other."""
    match_matrix = [[_is_same_call(item, call, outcome) for call in actual] for item in expected]
    return all(map(any, match_matrix)) and all(map(any, zip(*match_matrix, strict=True)))


def _is_same_call(expected: Call, actual: Call, outcome: Outcome) -> bool:
    """Return whether `actual` has the tool and the argument values that `expected` labels."""
    if number := re.fullmatch(r"#(\d)", expected.get("city", "")):
        offered = outcome.list_calls(slice(1))[0]["result"]["choices"]
        expected = expected | {"city": offered[int(number[1]) - 1]}
    if place := (actual["result"] or {}).get("place"):
        actual = actual | {"city": actual.get("city") or place["name"] * bool(expected.get("city"))}
    names = (expected.keys() | actual.keys()) - {"at", "about", "result"}
    try:
        if "days" in expected:  # a label that says nothing of the hours, or of units
            expected_value, actual_value = (
                parse_when(item, MONDAY) for item in (expected["days"], actual.get("when", "now"))
            )
            return expected_value[:2] == actual_value[:2] and all(
                _is_same_value(n, expected, actual) for n in ("tool", "city")
            )
        return all(_is_same_value(name, expected, actual) for name in names)
    except ToolError:
        return False


def _is_same_value(name: str, expected: Call, actual: Call) -> bool:
    """Return whether both calls' values of the parameter `name` are equivalent."""
    expected_value, actual_value = (
        DEFAULTS.get(name, "") if call.get(name) in (None, "") else call[name]
        for call in (expected, actual)
    )
    if name == "when":
        days = parse_when(str(actual_value), MONDAY)
        return expected_value == ANY or days[:3] == parse_when(expected_value, MONDAY)[:3]
    if name == "time":
        return parse_time_argument(str(actual_value)) == parse_time_argument(expected_value)
    if name in ("income", "deductions"):
        return tax.format_tax_report(10**7, "", actual_value) == tax.format_tax_report(
            10**7, "", expected_value
        )
    if name in PLACE_PARAMETERS and expected_value and actual_value:
        place = resolve_place(expected_value)
        point = expected.get("at") or (place and {"lat": place.latitude, "lon": place.longitude})
        if point and grade_place(point, resolve_place(str(actual_value))) == "right":
            return True
    return (
        str(actual_value).lower() == str(expected_value).lower()
        or actual_value == expected_value
        or expected_value == ANY
    )
