"""Subjects that the tool does not cover, and sunrise or sunset given as `when`."""

import asyncio

import pytest

from tests.tools.weather.helpers import PORTLAND, get_report, set_clock, use_openweather
from weatherkit.language import create_turn
from weatherkit.tools import get_weather
from weatherkit.tools.weather.report.coverage import find_subjects
from weatherkit.tools.weather.topics import normalize_topic
from weatherkit.turn import use_turn

pytestmark = pytest.mark.usefixtures("wednesday_morning", "service")


def call_tool(message, city, about):
    with use_turn(create_turn(message)):
        return asyncio.run(get_weather(city, about=about))


@pytest.mark.parametrize(
    ("message", "city", "about", "expected"),
    [
        ("有颱風嗎", "高雄", "storms", "：不提供該地的颱風或颶風預警；"),
        ("Is the pollen bad?", "Oslo", "air", ": pollen not covered here;"),
        ("What is the sea temperature?", "Oslo", "temperature", "water temperature not covered"),
        ("Will it flood?", "Oslo", "rain", ": flood warnings not covered here;"),
        ("有暴雨预警吗", "北京", "rain", "：不提供该地的官方预警；"),
        ("Any heat warnings?", "Rome", "temperature", ": official warnings not covered here;"),
        ("有沙尘暴吗", "北京", "storms", "：不提供该地的沙尘天气；"),
        ("会打风吗", "香港", "wind", "：不提供该地的台风或飓风预警；"),
        ("Any landslide risk?", "Seattle", "rain", ": landslide risk not covered here;"),
        ("When is high tide?", "Oslo", None, "\n- Tides, waves or water temperature not covered"),
    ],
)
def test_subject_in_the_message_is_reported_as_not_covered(message, city, about, expected):
    assert expected in call_tool(message, city, about)["report"]


@pytest.mark.parametrize(
    ("message", "city", "about"),
    [
        ("Is a hurricane coming?", "Miami", "storms"),
        ("Any wind advisory?", "Miami", "wind"),
        ("Is there a heat wave?", "Oslo", "temperature"),
        ("Rain in Hurricane, Utah?", "Hurricane, Utah", "rain"),
    ],
)
def test_covered_question_gets_no_disclaimer(message, city, about):
    assert "not covered" not in call_tool(message, city, about)["report"]


def test_warnings_topic_states_its_coverage_once():
    assert call_tool("Any warnings?", "Oslo", "warnings")["report"].count("not covered") == 1


def test_nearest_topic_names_its_limit_without_a_message():
    assert "\n- Pollen not covered here.\n" in get_report(about="air")
    assert "\n- Typhoon or hurricane warnings not covered here.\n" in get_report(about="storms")
    assert "not covered" not in get_report(place=PORTLAND, about="storms")


@pytest.mark.parametrize("about", ["pollen", "air pressure", "water temperature", "花粉"])
def test_uncovered_topic_is_an_error(service, about):
    assert (
        "not covered here. The topics are: rain," in call_tool("", "Oslo", about)["error_message"]
    )
    assert not service.requests


@pytest.mark.parametrize("when", ["sunrise sunday", "sunset this weekend", "明天日出"])
@pytest.mark.parametrize("about", [None, "sun", "temperature"])
def test_sun_event_as_when_shows_its_time(when, about):
    assert "sunrise 05:59, sunset 17:59" in get_report(when, about=about)


def test_sunrise_is_shown_after_its_hours_have_elapsed(time_machine):
    use_openweather()
    set_clock(time_machine, "2027-03-17 15:00")
    assert "sunrise 05:59" in get_report("sunrise today").splitlines()[0]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("會掛八號波嗎", "typhoon or hurricane warnings"),
        ("有冇黑雨", "official warnings"),
        ("Is there a weather watch?", "official warnings"),
        ("Any black ice?", "road conditions"),
    ],
)
def test_colloquial_term_names_its_uncovered_subject(message, expected):
    assert [subject.name.en for subject in find_subjects(message)] == [expected]


@pytest.mark.parametrize("about", ["driving", "commute", "開車"])
def test_driving_selects_the_overview(about):
    assert normalize_topic(about) is None
