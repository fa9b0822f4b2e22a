"""Extraction of places from a whole message."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.places import resolve_place
from tests.shared import load_cases
from weatherkit.places import look_up, places_in


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Will it rain in Paris, TX tomorrow?", "Paris, TX"),
        ("weather in oslo, lima, rome, cairo, perth and leeds", "Oslo|Lima|Rome|Cairo|Perth|Leeds"),
        ("北京、上海、广州、深圳、杭州和成都的天气", "北京|上海|广州|深圳|杭州|成都"),
        ("北京上海哪个热", "北京|上海"),
        ("今天安溪冷吗，北京朝阳区呢", "安溪|北京朝阳区"),
        ("DO I NEED A COAT TO GO TO CHICAGO?", "Chicago"),
        ("Boston in Fahrenheit, or Seattle", "Boston|Seattle"),
        ("Is Lyon in France warmer than Lyon was?", "Lyon"),
        ("Is it colder in 10001 or at SFO than in Boise, ID?", "10001|SFO|Boise"),
        ("Weather in Boston, New York and Chicago", "Boston|New York|Chicago"),
        ("Ｔｏｋｙｏ", "Tokyo"),
    ],
)
def test_places_are_found_in_order(text, names):
    assert places_in(text) == [look_up(name) for name in names.split("|")]


@pytest.mark.parametrize(
    "text",
    [
        "What is the best time to go out in the sun?",
        "Weather in Springfield",
        "Weather in Paris, Wyoming",
        "Weather in Hallstadtl, Austria",
        "明天的天气怎么样",
        "I earn 90210 a year",
        "Is it hot in South America?",
    ],
)
def test_uncertain_name_is_skipped(text):
    assert places_in(text) == []


def test_long_message_is_truncated():
    assert places_in("Oslo, " * 200_000 + "Lima") == [look_up("Oslo")]


@given(
    st.text(st.characters()) | st.lists(st.sampled_from(["Paris", "in", "北京", "市", "1,2", ", "]))
)
def test_any_text_returns_no_duplicates(words):
    places = places_in("".join(words))
    assert len(set(places)) == len(places)


def test_precision_and_recall_on_shared_questions():
    found_count = expected_count = correct_count = 0
    for row in load_cases("questions"):
        if row["intent"] == "weather":
            places, expected = set(places_in(row["text"])), set(map(resolve_place, row["places"]))
            found_count, expected_count = found_count + len(places), expected_count + len(expected)
            correct_count += len(places & expected)
    assert correct_count >= 0.95 * max(found_count, expected_count)
