"""Choice among namesakes by the user's home, the chat's last place and the user's script."""

import os

import pytest
from google.adk.runners import Runner
from google.adk.sessions.sqlite_session_service import SqliteSessionService

from tests.conversation import create_runner, run_conversation, run_turn
from tests.places.helpers import get_choices, resolve_query
from tests.servers.geocoder import make_error_reply, make_hit
from tests.servers.models import GeminiServer, call, retell
from weatherkit.places import look_up, places_in, read_place
from weatherkit.turn import Turn, use_turn


def use_context(home="", last_place="", **fields):
    """Return a context manager for a turn that follows a question about `last_place`."""
    previous_turn = Turn()
    if last_place:
        with use_turn(previous_turn):
            resolve_query(last_place)
    return use_turn(Turn(state={"user:home_city": home, **previous_turn.state_delta}, **fields))


@pytest.mark.parametrize("source", ["home", "last_place"])
@pytest.mark.parametrize(
    ("anchor", "query", "expected"),
    [
        ("台北", "松山區", "Songshan, Taipei"),
        ("台北", "松山区", "Songshan, Taipei"),
        ("台北", "松山", "Songshan, Taipei"),
        ("台北", "大安區", "Da'an, Taipei"),
        ("台北", "南港", "Nangang, Taipei"),
        ("台北", "新莊", "Xinzhuang, New Taipei City"),
        ("台北", "板橋", "Banqiao, New Taipei City"),
        ("台北", "信義", "Xinyi, Taipei"),
        ("台北", "Songshan", "Songshan, Taipei"),
        ("台中", "大安區", "Da'an, Taichung"),
        ("基隆", "中正區", "Zhongzheng, Keelung"),
        ("台南", "東區", "East District, Tainan"),
        ("Tokyo", "板橋", "Itabashi, Tokyo"),
        ("Hong Kong", "北區", "Fanling, Hong Kong"),
        ("北京", "朝阳", "Chaoyang, Beijing"),
        ("长春", "朝阳区", "Chaoyang, Changchun"),
        ("杭州", "西湖区", "Xihu, Hangzhou"),
        ("Boston", "Cambridge", "Cambridge, Massachusetts"),
        ("Boston", "Portland", "Portland, Maine"),
        ("Boston", "Springfield, USA", "Springfield, Massachusetts"),
        ("London", "Cambridge", "Cambridge, England"),
        ("Chicago", "Springfield", "Springfield, Illinois"),
        ("Atlanta", "Birmingham", "Birmingham, Alabama"),
        ("Vancouver", "Richmond", "Richmond, British Columbia"),
        ("Madrid", "Cordoba", "Córdoba, Andalusia"),
        ("Paris, TX", "Paris", "Paris, Texas"),
        # A far larger namesake, or an explicit area, overrides the context.
        ("Dallas", "Paris", "Paris, Île-de-France"),
        ("New York", "Amsterdam", "Amsterdam, North Holland"),
        ("Boston", "Cambridge, UK", "Cambridge, England"),
        ("台北", "赤峰松山区", "Songshan, Chifeng"),
        ("YVR", "Vancouver", "Vancouver, British Columbia"),
        ("Seoul", "Hunan", "Changsha, Hunan"),
    ],
)
def test_anchor_selects_namesake_offline(geocoder, source, anchor, query, expected):
    with use_context(**{source: anchor}):
        assert resolve_query(query).name.startswith(expected)
    assert geocoder.requests == []


@pytest.mark.parametrize(
    ("context", "query", "expected"),
    [
        ({"home": "Toronto"}, "London", ["Ontario", "England"]),
        ({"home": "Hong Kong"}, "西貢", ["Hong Kong", "Vietnam"]),
        ({"home": "Boulder"}, "Nederland", ["Colorado", "Netherlands"]),
        ({"home": "New York"}, "Jamaica", ["New York", "Kingston"]),
        ({"home": "Boston"}, "Manchester", ["Massachusetts", "England", "New Hampshire"]),
        ({"last_place": "Edinburgh"}, "Perth", ["Scotland", "Australia"]),
        ({"home": "Boston", "last_place": "London"}, "Cambridge", ["England", "Massachusetts"]),
        ({"message": "大同天氣如何"}, "大同", ["Taipei", "Shanxi"]),
        ({}, "南港", ["Taipei", "Australia"]),
        ({}, "板橋", ["Taiwan", "Japan"]),
    ],
)
def test_inconclusive_context_offers_both_namesakes(context, query, expected):
    with use_context(**context):
        choices = get_choices(query)
        places = [resolve_query(choice) for choice in choices]
    assert len(choices) == len(expected)
    assert all(area in choice for area, choice in zip(expected, choices, strict=True))
    assert places == [resolve_query(choice) for choice in choices]


@pytest.mark.parametrize(
    ("fields", "query", "country"),
    [
        ({"message": "板橋天氣如何"}, "板橋", "TW"),
        ({"message": "板橋の天気は？"}, "板橋", "JP"),
        ({"message": "松山會下雨嗎"}, "松山", "TW"),
        ({"message": "松山の天気は？"}, "松山", "JP"),
        ({"message": "南港呢", "is_traditional": True}, "南港", "TW"),
        ({"message": "信義今天會下雨嗎"}, "信義區", "TW"),
        ({"message": "松山区会下雨吗"}, "松山区", "CN"),
        ({}, "松山區", "TW"),
        ({"message": "倫敦天氣如何"}, "倫敦", "GB"),
        ({"message": "Aberdeen 天氣如何"}, "Aberdeen", "GB"),
    ],
)
def test_script_selects_country(fields, query, country):
    with use_context(**fields):
        assert resolve_query(query).country == country


def test_chosen_namesake_overrides_home_in_follow_up():
    with use_context(home="Boston", last_place="Cambridge, UK"):
        assert resolve_query("Cambridge").country == "GB"


def test_home_does_not_depend_on_last_place():
    with use_context(home="Portland", last_place="Boston"):
        assert resolve_query("").name.startswith("Portland, Oregon")


@pytest.mark.parametrize("home", ["台北", "25.04, 121.56"])
def test_home_from_environment_applies_to_every_entry_point(home):
    os.environ["HOME_CITY"] = home
    expected = look_up("Banqiao, Taiwan")
    assert look_up("板橋") == read_place("板橋") == expected
    assert places_in("板橋今天") == [expected]


def test_context_does_not_make_read_place_accept_common_word():
    with use_context(home="Oslo"):
        assert read_place("ski") is None
        assert resolve_query("Ski").country == "NO"


def test_context_selects_among_geocoder_hits(geocoder):
    fields = {"timezone": "America/Chicago", "country_code": "US"}
    geocoder.records = [
        make_hit("Frog Jump", 35.8, -89.3, **fields, admin1="Tennessee", population=2000),
        make_hit("Frog Jump", 33.1, -97.0, **fields, admin1="Texas"),
    ]
    with use_context(home="Dallas"):
        assert resolve_query("Frog Jump").latitude == 33.1


@pytest.mark.parametrize(
    "state",
    [
        {"last_place": "Boston"},
        {"last_place": {"latitude": float("inf"), "longitude": 0, "country": "US"}},
        {"user:home_city": "Springfield"},
        {"user:home_city": "x" * 500},
        {"user:home_city": "200, 200"},
    ],
)
def test_invalid_context_is_ignored(state):
    with use_turn(Turn(state=state)):
        assert resolve_query("Portland").name.startswith("Portland, Oregon")


def test_last_place_is_private_to_its_session(serve):
    steps = [call("get_current_time", city="Boston")], retell
    follow_up = [call("get_current_time", city="Portland")], retell
    serve(GeminiServer(*steps, *follow_up, *follow_up))
    runner = create_runner()
    _, same_user = run_conversation("Boston?", "Portland?", runner=runner)
    other_user = run_turn("Portland?", runner=runner, user="other")
    assert same_user.results[0]["place"]["timezone"] == "America/New_York"
    assert other_user.results[0]["place"]["timezone"] == "America/Los_Angeles"


def test_last_place_survives_restart(serve, service, tmp_path):
    def run_on_new_runner(city):
        serve(GeminiServer([call("get_weather", city=city)], retell))
        store = SqliteSessionService(str(tmp_path / "session.db"))
        agent = create_runner().agent
        runner = Runner(app_name="app", agent=agent, session_service=store)
        runner.auto_create_session = True
        return run_turn(f"Weather in {city}?", runner=runner).results[0]["place"]["name"]

    run_on_new_runner("Tokyo")
    assert run_on_new_runner("板橋") == "Itabashi, Tokyo, Japan"


@pytest.mark.parametrize("source", ["home", "last_place"])
@pytest.mark.parametrize(
    ("anchor", "query", "expected"),
    [
        ("Hong Kong", "北角", "North Point, Hong Kong"),
        ("Hong Kong", "太子", "Prince Edward, Hong Kong"),
        ("Hong Kong", "長洲", "Cheung Chau, Hong Kong"),
        ("Tokyo", "Ueno", "Ueno, Tokyo"),
    ],
)
def test_anchor_selects_neighbourhood_offline(geocoder, source, anchor, query, expected):
    with use_context(**{source: anchor}):
        assert resolve_query(query).name.startswith(expected)
    assert geocoder.requests == []


@pytest.mark.parametrize(
    ("home", "query", "expected"),
    [
        ("Sydney", "Richmond", "New South Wales"),
        ("Perth", "Richmond", "Australia"),
        ("Sydney", "Windsor", "New South Wales"),
        ("Sydney", "Alexandria", "New South Wales"),
        ("Columbus, OH", "London", "Ohio"),
    ],
)
def test_namesake_near_home_is_offered_beside_a_larger_foreign_one(home, query, expected):
    with use_context(home=home):
        assert expected in get_choices(query)[0]


def make_toronto_hit(name, **fields):
    fields = {"country_code": "CA", "admin1": "Ontario", "feature_code": "PPLX"} | fields
    return make_hit(name, 43.67, -79.39, "America/Toronto", **fields)


def test_geocoder_supplies_a_local_namesake_that_the_index_lacks(geocoder):
    geocoder.records = [make_toronto_hit("Yorkville"), make_toronto_hit("York")]
    with use_context(home="Toronto"):
        assert resolve_query("Yorkville").name == "Yorkville, Ontario, Canada"
    with use_context(home="Toronto"):
        assert [resolve_query(choice).country for choice in get_choices("York")] == ["CA", "GB"]
    assert geocoder.requests[0].query["countryCode"] == "CA"


def test_distant_or_differently_named_hit_does_not_displace_the_index(geocoder):
    distant_hit = make_toronto_hit("Zermatt") | {"latitude": 48.4, "longitude": -89.2}
    geocoder.records = [distant_hit, make_toronto_hit("Zermatt Park")]
    with use_context(home="Toronto"):
        assert resolve_query("Zermatt").country == "CH"


@pytest.mark.parametrize("query", ["Paris", "Zermatt, Switzerland", "Mississauga", "Peru", "ADK"])
def test_unmistakable_match_needs_no_request(geocoder, query):
    with use_context(home="Toronto"):
        resolve_query(query)
    assert geocoder.requests == []


def test_small_distant_match_is_a_question_if_the_geocoder_fails(geocoder):
    geocoder.fault = make_error_reply(503, "Unavailable")
    with use_context(home="Toronto"):
        [choice] = get_choices("Zermatt")
        assert resolve_query(choice).country == "CH"
        assert resolve_query("Salzburg").country == "AT"


def test_translation_of_a_city_competes_with_a_smaller_namesake():
    assert resolve_query("Venecia").country == "IT"
    assert resolve_query("Venecia, Colombia").country == "CO"
    for query, city in [("Florencia", "Florence"), ("Colonia", "Cologne"), ("Tolosa", "Toulouse")]:
        assert any(choice.startswith(city) for choice in get_choices(query))


@pytest.mark.parametrize("query", ["Mount Missoula", "De Hagen"])
def test_first_word_is_not_read_as_a_code(query):
    assert look_up(query) is None
