"""Airports, codes, islands, sights and native scripts, and the questions that offer places."""

import sqlite3
from contextlib import closing

import pytest

from benchmarks.places import grade_place
from tests.places.helpers import get_choices, get_error_message, resolve_query
from weatherkit.errors import ToolError
from weatherkit.places import index, look_up, read_place

# Model-labelled: the country and point, then the names that mean it.
PLACES = {
    ("GB", 51.47, -0.45): "Heathrow|LHR|lhr|EGLL|London Heathrow|Heathrow, London|希思罗机场",
    ("SG", 1.36, 103.99): "Changi|SIN|Changi Airport|Singapore airport|樟宜机场",
    ("US", 41.98, -87.9): "ORD|ord|O'Hare|ORD airport|Chicago O'Hare International Airport",
    ("US", 32.73, -117.19): "SAN|San Diego airport",
    ("US", 47.45, -122.31): "SEA|ＳＥＡ",
    ("PR", 18.44, -66.0): "SJU",
    ("US", 36.08, -115.15): "LAS",
    ("TR", 41.28, 28.75): "Istanbul Airport",
    ("CN", 31.14, 121.8): "PVG|浦东机场|上海浦东国际机场|Pudong Airport",
    ("US", 34.09, -118.41): "90210|90210-1234|zip code 90210|90210, USA",
    ("US", 37.77, -122.41): "CA 94103|San Francisco, CA 94103",
    ("DE", 52.52, 13.4): "Berlin 10115|10115 Berlin",
    ("US", 42.23, -111.4): "Paris, Idaho|83261",
    ("UA", 49.84, 24.03): "Львів|львів|Львов",
    ("KR", 35.1, 129.03): "부산|부산광역시",
    ("GR", 35.34, 25.13): "Ηράκλειο|Crete|the island of Crete",
    ("TH", 18.79, 98.98): "เชียงใหม่",
    ("IN", 26.92, 75.79): "जयपुर",
    ("US", 40.79, -73.13): "Long Island|Long Island, NY|长岛, 纽约州",
    ("US", 40.92, -72.33): "The Hamptons|Hamptons",
    ("GR", 36.43, 28.22): "Rhodes|Rhodes, Greece",
    ("US", 20.89, -156.47): "Maui|Kahului, Maui",
    ("GB", 53.96, -1.08): "Yorkshire",
    ("GB", 51.06, -1.31): "Hampshire|Winchester, Hampshire",
    ("GB", 51.43, -0.46): "Ashford, Surrey",
    ("GB", 51.15, 0.87): "Ashford, Kent",
    ("US", 38.05, -122.6): "Marin County",
    ("US", 44.46, -110.83): "Yellowstone|Yellowstone National Park, WY|黄石国家公园",
    ("US", 36.06, -112.12): "the Grand Canyon",
    ("CN", 39.67, 113.73): "恒山|山西恒山",
    ("CN", 30.25, 120.16): "西湖|杭州东站",
    ("CN", 45.75, 126.63): "哈尔滨工业大学",
    ("CN", 30.82, 111.0): "三峡|Three Gorges",
    ("US", 42.36, -71.06): "near Boston",
    ("US", 29.76, -95.36): "TX",
    ("NL", 52.37, 4.9): "the Netherlands",
    # Small namesakes resolve with a qualifier.
    ("US", 41.6, -98.93): "Ord, NE",
    ("ML", 13.3, -4.9): "San, Mali",
    ("NO", 59.72, 10.84): "Ski, Norway",
}


@pytest.mark.parametrize(("location", "names"), PLACES.items())
def test_name_resolves_to_expected_point_and_country(location, names):
    country, latitude, longitude = location
    for name in names.split("|"):
        place = look_up(name)
        assert grade_place({"lat": latitude, "lon": longitude}, place) == "right", (name, place)
        assert place.country == country


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("WA", "Seattle"),
        ("wa", "Perth"),
        ("CA", "Canada"),
        ("Pekín", "Beijing"),
        ("Surrey", "England"),
        ("Cordoba", "Spain"),
        ("the Alps", "Switzerland"),
    ],
)
def test_contested_name_offers_well_known_place(query, expected):
    assert any(expected in choice for choice in get_choices(query))


@pytest.mark.parametrize(
    "query", ["Central America", "New England", "the Midwest", "东南亚", "川西", "北疆"]
)
def test_continental_region_asks_for_city(query):
    assert get_error_message(query).startswith("Which city do you mean?")


@pytest.mark.parametrize(
    "words",
    [
        "the|sun|hot|now|for|day|get|fog|dog|sea|can|sat|fri|mph|aqi|pdf|md|or|in|me",
        "sunshine|ski|yoga|marathon|theory|Rome in|Dallas or|sun california",
        "北京明天去公园|中山公园|南京路步行街站",
    ],
)
def test_read_place_rejects_common_words(words):
    for phrase in words.split("|"):
        assert read_place(phrase) is None, phrase
        assert " " in phrase or read_place(phrase.upper()) is None, phrase


@pytest.mark.parametrize("phrase", ["home", "家里", "Springfield", "Portland, or", "LAX"])
def test_read_place_accepts_home_and_ambiguous_names(phrase):
    assert read_place(phrase)


@pytest.mark.parametrize("query", ["Springfield, 伊利诺伊州", "斯普林菲尔德, 伊利诺伊州"])
def test_name_with_chinese_qualifier_resolves(query):
    assert resolve_query(query).name == "Springfield, Illinois, United States"


@pytest.mark.parametrize(
    ("query", "options"), [("Londn", {}), ("杭洲", {}), ("USA", {"one_zone": True})]
)
def test_spelling_and_zone_errors_offer_resolvable_choices(query, options):
    choices = get_choices(query, **options)
    assert len({resolve_query(choice, **options) for choice in choices}) == len(choices) > 0


@pytest.mark.parametrize("language", ["en", "zh"])
def test_choices_for_sampled_keys_resolve_to_distinct_places(request, language):
    if language == "zh":
        request.getfixturevalue("chinese")
    with closing(sqlite3.connect(f"{index.PATH.as_uri()}?immutable=1", uri=True)) as database:
        shared = database.execute("SELECT key FROM names GROUP BY key HAVING count(*) > 1")
        keys = [key for (key,) in shared][::40]
    question_count = 0
    for key in keys:
        try:
            look_up(key)
        except ToolError as error:
            question_count += 1
            assert len(set(filter(None, map(look_up, error.choices)))) == len(error.choices), key
    assert question_count > 50
