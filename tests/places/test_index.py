"""Resolution of names and coordinates from the offline index."""

import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.places import grade_place, resolve_place
from tests.conversation import run_turn
from tests.places.helpers import get_choices, get_error_message, resolve_query
from tests.servers.models import GeminiServer, call, retell
from tests.shared import ROOT, load_cases
from weatherkit.errors import ToolError
from weatherkit.places import index, look_up
from weatherkit.places.search import search_index
from weatherkit.places.timezones import load_zone
from weatherkit.turn import Turn, current_turn

SPELLINGS = {
    "Beijing, China": "北京|北京市|beijing|BEI JING|Ｂｅｉｊｉｎｇ|Peking|中国北京",
    "Hangzhou, Zhejiang, China": "杭州市|浙江杭州|浙江省杭州市|杭州，中国|Hangzhou City",
    "Harbin, Heilongjiang, China": "哈尔滨|哈爾濱|Haerbin|Ha'erbin",
    "Lüliang, Shanxi, China": "Lvliang|Luliang, Shanxi|Lyuliang",
    "Chaoyang, Liaoning, China": "朝阳|朝阳市",
    "Chaoyang, Beijing, China": "北京朝阳区|北京市朝阳区|北京朝阳|Chaoyang District, Beijing",
    "Chaoyang, Changchun, Jilin, China": "长春朝阳区|吉林省长春市朝阳区",
    "Yanbian, Jilin, China": "延边|延边州|延边朝鲜族自治州",
    "Dezhou, Shandong, China": "德州",
    "Shenmu, Yulin, Shaanxi, China": "神木市|神木县",
    "Xiangyang, Hubei, China": "襄樊",
    "Taipei, Taiwan": "台湾省台北市|臺北|中国台北|Taipei, Taiwan",
    "Hong Kong": "香港|中国香港|Hong Kong, China|HK",
    "Seoul, South Korea": "首尔|首爾特別市|汉城|서울",
    "Hanoi, Vietnam": "Ha Noi|Hà Nội|河內",
    "Mumbai, Maharashtra, India": "Bombay|孟买",
    "Sydney, New South Wales, Australia": "Sydney|悉尼|雪梨|Sydney NSW",
    "Paris, Île-de-France, France": "Paris|巴黎|paris france|Paris，France",
    "Paris, Texas, United States": "Paris, TX|paris texas|Paris (Texas)|Paris, TX 75460, USA",
    "London, England, United Kingdom": "London|London, UK|伦敦|Greater London",
    "London, Ontario, Canada": "London, ON|London, CA|加拿大伦敦",
    "Ontario, California, United States": "Ontario, CA",
    "New York, United States": "New York|NYC|New York, NY, USA|New York, New York|纽约市|紐約",
    "White Plains, New York, United States": "White Plains NY",
    "Chicago, Illinois, United States": "Chicago, US",
    "Boston, Massachusetts, United States": "Boston|Boston, USA",
    "Washington, District of Columbia, United States": "Washington DC|Washington, D.C.|华盛顿",
    "Orlando, Florida, United States": "佛罗里达州奥兰多|奥兰多，佛罗里达",
    "Houston, Texas, United States": "休斯顿|休士頓|美国德州休斯敦",
    "St. Louis, Missouri, United States": "Saint Louis|st louis mo",
    "Hollywood, California, United States": "Hollywood, Los Angeles",
    "São Paulo, Brazil": "Sao Paulo|SÃO PAULO",
    "San Juan, Puerto Rico": "San Juan, PR|San Juan, Puerto Rico, USA",
    "Łódź, Poland": "Lodz",
    "Frankfurt am Main, Hesse, Germany": "Frankfurt|法兰克福",
    "Best, North Brabant, Netherlands": "Best, NL",
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_spelling_variants_resolve_offline_to_full_name(name, geocoder):
    queries = [name, *SPELLINGS[name].split("|")]
    assert {query: resolve_query(query).name for query in queries} == dict.fromkeys(queries, name)
    assert geocoder.requests == []


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Amsterdam, Rotterdam", []),
        ("Dublin, London", []),
        ("Boston, Cambridge", ["Cambridge"]),
        ("Richmond, London", ["Richmond"]),
        ("Birmingham, Detroit", ["Birmingham"]),
    ],
)
def test_small_namesake_matches_only_with_well_known_qualifier(query, expected):
    assert [match.entry.english for match in search_index(query)] == expected


@pytest.mark.parametrize(
    ("city", "point"),
    [("北京", (39.9, 116.4)), ("White Plains NY", (41.0, -73.8)), ("Chicago, US", (41.9, -87.7))],
)
def test_get_weather_uses_index_coordinates(serve, service, city, point):
    serve(GeminiServer([call("get_weather", city=city)], retell))
    turn = run_turn()
    place = turn.results[0]["place"]
    assert (place["latitude"], place["longitude"]) == pytest.approx(point, abs=0.1)
    assert place["name"] in turn.answer


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("Hangzhou", "中国浙江省杭州市"),
        ("海淀", "中国北京市海淀区"),
        ("乾县", "中国陕西省咸阳市乾县"),
        ("Yokohama", "日本神奈川县横滨"),
        ("Muncie", "美国印第安纳州 Muncie"),
        ("Macao", "澳门"),
    ],
)
def test_place_name_uses_turn_language(chinese, query, name):
    assert resolve_query(query).name == name
    assert resolve_query(name) == resolve_query(query)


@pytest.mark.parametrize(
    ("query", "country"),
    [
        ("广东", "CN"),
        ("China", "CN"),
        ("香港", "HK"),
        ("澳门", "MO"),
        ("台湾省", "TW"),
        ("Tokyo", "JP"),
    ],
)
def test_place_has_iso_country_code(query, country):
    assert look_up(query).country == country


@pytest.mark.parametrize(
    ("query", "city", "phrase"),
    [
        ("Henan", "Zhengzhou", "its capital"),
        ("Hunan", "Changsha", "its capital"),
        ("Xinjiang", "Ürümqi", "its capital"),
        ("Shanxi", "Taiyuan", "its capital"),
        ("Shaanxi", "Xi'an", "its capital"),
        ("India", "New Delhi", "its capital"),
        ("Texas", "Houston", "main cities"),
        ("Taiwan", "Taipei", "main cities"),
    ],
)
def test_area_resolves_to_seat_with_note(query, city, phrase):
    place = resolve_query(query)
    assert place.short_name == city
    assert query in place.note and city in place.note and phrase in place.note


def test_seat_note_uses_turn_language(chinese):
    assert resolve_query("河南").note == "河南省以省会（首府）郑州市为准。"


@pytest.mark.parametrize("query", ["乌鲁木齐", "Kashgar", "39.47,75.99", "中国", "新疆"])
def test_mainland_china_uses_beijing_time(query):
    assert resolve_query(query, one_zone=True).timezone == "Asia/Shanghai"


@pytest.mark.parametrize(
    ("query", "cities"),
    [
        ("USA", ["New York", "Chicago", "Los Angeles"]),
        ("Australia", ["Sydney", "Brisbane", "Perth"]),
        ("Russia", ["Moscow", "Novosibirsk"]),
        ("Brazil", ["São Paulo", "Manaus"]),
        ("Texas", ["Houston", "El Paso"]),
    ],
)
def test_one_zone_rejects_area_with_several_zones(query, cities):
    message = get_error_message(query, one_zone=True)
    assert all(city in message for city in cities)
    assert resolve_query(query).note


@pytest.mark.parametrize("query", ["Germany", "Argentina", "France", "California", "Brunei"])
def test_one_zone_accepts_zones_with_equal_offsets(query):
    assert resolve_query(query, one_zone=True) == resolve_query(query)


@pytest.mark.parametrize(
    "query",
    [
        "Springfield",
        "Cambridge",
        "Georgia",
        "Taizhou",
        "西湖区",
        "圣地亚哥",
        "Rain, Germany",
        "Guanzhou",
        "George Town",
        "海伦娜",
    ],
)
def test_ambiguous_name_offers_resolvable_choices(query):
    with pytest.raises(ToolError) as caught:
        look_up(query)
    choices = caught.value.choices
    assert str(caught.value).endswith(f"It could be {'; '.join(choices)}.")
    assert len({resolve_query(choice) for choice in choices}) == len(choices) > 1


@pytest.mark.parametrize(
    ("typo", "expected"),
    [
        ("Londn", "London, England"),
        ("Shangahi", "Shanghai"),
        ("San Franciso", "San Francisco"),
        ("Bostn, MA", "Boston, Massachusetts"),
        ("杭洲", "Hangzhou"),
        ("哈尔宾市", "Harbin"),
        ("Beijing, France", "Beijing, China"),
        ("北京天气", "Beijing, China"),
    ],
)
def test_typo_gets_suggestion_and_is_not_autocorrected(typo, expected):
    assert look_up(typo) is None
    assert expected in get_error_message(typo).partition("Did you mean")[2]


@pytest.mark.parametrize(
    "query",
    [
        *(
            "the",
            "best",
            "time",
            "rain",
            "null",
            "明天下午",
            "???",
            "00000",
        ),
        *("Atlantis", "Gotham City", "Virginia City", "Tokyo, Texas", "法国上海", "上海市海淀区"),
        *("tx", "'; DROP TABLE places; --", "{name}", "%"),
    ],
)
def test_non_place_query_does_not_resolve(query):
    assert look_up(query) is None
    assert query in get_error_message(query)


def test_empty_query_resolves_to_home_city():
    assert get_error_message("  ") == "Which city do you mean?"
    os.environ["HOME_CITY"] = " 杭州 "
    assert resolve_query("") == resolve_query("Hangzhou")


@pytest.mark.parametrize(
    "phrase",
    ["", "here", "home", "at home", "my house", "where I live", "near me", "家里", "我家这边"],
)
def test_user_home_city_overrides_environment(phrase):
    os.environ["HOME_CITY"] = "Lima"
    token = current_turn.set(Turn(state={"user:home_city": "Oslo"}))
    try:
        assert resolve_query(phrase).short_name == "Oslo"
    finally:
        current_turn.reset(token)
    assert resolve_query(phrase).short_name == "Lima"


def test_ambiguous_home_error_names_setting_and_offers_choices():
    os.environ["HOME_CITY"] = "Springfield"
    assert "HOME_CITY" in get_error_message("home")
    assert get_choices("home") == get_choices("Springfield")


def test_overlong_query_is_rejected_without_echo(geocoder):
    assert len(get_error_message("Paris " * 200_000)) < 100
    assert geocoder.requests == []


@pytest.mark.parametrize(
    ("query", "point", "zone", "phrase"),
    [
        ("48.8566,2.3522", (48.8566, 2.3522), "Europe/Paris", "near Paris"),
        ("（30.25，120.16）", (30.25, 120.16), "Asia/Shanghai", "Hangzhou"),
        ("33.87°S 151.21°E", (-33.87, 151.21), "Australia/Sydney", "near Sydney"),
        ("22.5, -158", (22.5, -158), "Pacific/Honolulu", "km from"),
        ("-16.8, -179.99", (-16.8, -179.99), "Pacific/Fiji", "Fiji"),
        ("30,-45", (30, -45), "Etc/GMT+3", "30.00, -45.00"),
        ("-90,180", (-90, 180), "Antarctica/McMurdo", "-90.00"),
    ],
)
def test_coordinates_resolve_to_exact_point_and_zone(query, point, zone, phrase):
    place = resolve_query(query)
    assert ((place.latitude, place.longitude), place.timezone) == (point, zone)
    assert phrase in place.name
    assert bool(place.note) == zone.startswith("Etc")


@pytest.mark.parametrize(
    ("point", "country", "zone"),
    [
        ("32.55,-117.04", "US", "America/Los_Angeles"),  # San Ysidro, beside Tijuana
        ("31.755,-106.48", "US", "America/Denver"),
        ("31.74,-106.49", "MX", "America/Ciudad_Juarez"),
        ("48.99,-111.96", "US", "America/Denver"),
        ("22.54,114.12", "CN", "Asia/Shanghai"),
        ("22.51,114.11", "HK", "Asia/Hong_Kong"),
        ("21.03,105.85", "VN", "Asia/Bangkok"),  # a zone that two countries share
        ("23.5,-5", "ML", "Africa/Bamako"),
        ("30,-45", "", "Etc/GMT+3"),
    ],
)
def test_coordinates_near_border_get_correct_country_and_zone(point, country, zone):
    assert (resolve_query(point).country, resolve_query(point).timezone) == (country, zone)


@pytest.mark.parametrize("query", ["120.16,30.25", "0,181"])
def test_out_of_range_coordinates_are_rejected(query):
    assert "latitude (-90 to 90)" in get_error_message(query)


QUERY_FRAGMENTS = [
    "Paris",
    "TX",
    "北京",
    "市",
    "区",
    "City",
    "the",
    "Georgia",
    "1",
    "-",
    ".",
    ",",
    " ",
    "(",
]
QUERIES = st.one_of(
    st.text(st.characters(), max_size=130),
    st.lists(st.sampled_from(QUERY_FRAGMENTS), max_size=12).map("".join),
    st.tuples(st.floats(-200, 200), st.floats(-200, 200)).map("{0[0]:f},{0[1]:f}".format),
)


def test_any_query_returns_place_or_raises_tool_error():
    @given(QUERIES, st.booleans())
    def check_query(query, one_zone):
        try:
            place = resolve_query(query, one_zone=one_zone)
        except ToolError as error:
            assert str(error)
        else:
            assert place.name and load_zone(place.timezone)
            assert abs(place.latitude) <= 90 and abs(place.longitude) <= 180

    check_query()


def test_lookup_is_thread_safe():
    queries = [query for spellings in SPELLINGS.values() for query in spellings.split("|")]
    expected = list(map(look_up, queries))
    index.get_matches.cache_clear()
    index.get_entry.cache_clear()
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(look_up, queries)) == expected


def test_index_is_within_size_limit_and_zones_are_valid():
    assert index.PATH.stat().st_size <= 20_000_000
    with closing(sqlite3.connect(f"{index.PATH.as_uri()}?immutable=1", uri=True)) as database:
        assert all(load_zone(zone) for (zone,) in database.execute("SELECT name FROM zones"))


def test_lookup_from_path_with_special_characters_imports_no_adk_and_writes_no_files(tmp_path):
    directory = tmp_path / "100% 天气 #1"
    shutil.copytree(ROOT / "weatherkit", directory / "weatherkit")
    before = set(directory.rglob("*"))
    code = (
        "import sys, weatherkit.places as p;"
        "print(p.look_up('Oslo').timezone, '#1' in p.__file__, 'google.adk' in sys.modules)"
    )
    run = subprocess.run(
        [sys.executable, "-Bc", code], cwd=directory, capture_output=True, text=True
    )
    assert run.stdout.split() == ["Europe/Oslo", "True", "False"], run.stderr
    assert set(directory.rglob("*")) == before


@pytest.mark.parametrize(
    ("file", "min_right", "max_wrong"), [("places", 1, 0), ("hard-places", 0.65, 0.01)]
)
def test_accuracy_on_shared_cases(file, min_right, max_wrong):
    rows = load_cases(file)
    results = [grade_place(row, resolve_place(row["query"])) for row in rows]
    assert results.count("right") >= min_right * len(rows)
    assert results.count("wrong") <= max_wrong * len(rows)


def test_every_place_in_the_shared_questions_resolves():
    for row in load_cases("questions"):
        for query, expected in zip(row["places"], row.get("expect") or [], strict=False):
            place = resolve_place(query)
            assert grade_place(expected, place) == "right", query
            assert place.timezone == expected["tz"], query
