"""Combining several results of `get_weather` into one answer."""

import asyncio
import json
from datetime import datetime

import pytest

from tests.tools.weather.helpers import MILD, RAIN, make_temperature, set_weather
from weatherkit.core.direct_answer import format_results
from weatherkit.places.timezones import load_zone
from weatherkit.tools import get_weather

pytestmark = pytest.mark.usefixtures("wednesday_morning")


def get_results(*calls):
    async def call_concurrently():
        return await asyncio.gather(*(get_weather(**call) for call in calls))

    return json.loads(json.dumps(asyncio.run(call_concurrently())))  # as a session stores them


def combine_calls(*calls):
    return format_results([("w", result) for result in get_results(*calls)], {"w": get_weather})


def make_calls(about, *names, when="tomorrow"):
    return [{"city": name, "when": when, "about": about} for name in names]


@pytest.fixture
def latitude_gradient(service):
    """Make the temperature 60°C minus the latitude."""
    service.get_hour_weather = lambda latitude, *_: (
        MILD | make_temperature(60 - round(float(latitude)))
    )
    return service


def test_ranking_comes_first_and_credit_appears_once(latitude_gradient):
    comparison, oslo, rome, credit = combine_calls(
        *make_calls("temperature", "Oslo", "Rome")
    ).split("\n\n")
    assert comparison == (
        "Warmest: Rome (high 18.0°C, low 18.0°C); coldest: Oslo (high 0.0°C, low 0.0°C)."
    )
    assert oslo.startswith("**Oslo, Norway**, Thursday 2027-03-18: ")
    assert rome.startswith("**Rome, ")
    assert credit == "[Weather data by Open-Meteo.com](https://open-meteo.com/)"


def test_three_places_are_ordered(latitude_gradient, chinese):
    first = combine_calls(*make_calls("temperature", "北京", "广州", "上海")).splitlines()[0]
    assert first.startswith("最暖：广州市（最高 37.0°C")
    assert first.index("其次：上海") < first.index("最冷：北京")


def test_current_temperatures_are_ranked_separately_from_highs(latitude_gradient):
    latitude_gradient.get_current_weather = lambda latitude, _: (
        MILD | make_temperature(round(float(latitude)) - 50)
    )
    first = combine_calls(*make_calls("temperature", "Oslo", "Rome", when="now")).splitlines()[0]
    assert first.startswith("Warmest: Rome")
    assert first.endswith("now warmest: Oslo (10.0°C); coldest: Rome (-8.0°C).")


def test_equal_places_are_tied(service):
    set_weather(service)
    first = combine_calls(*make_calls("rain", "Oslo", "Rome")).splitlines()[0]
    assert first.startswith("About the same: Oslo (no rain expected;")


def test_days_of_one_place_are_labelled_by_date(service):
    zone = load_zone("Europe/Oslo")
    service.get_hour_weather = lambda *args: (
        MILD | (RAIN if datetime.fromtimestamp(args[2], zone).weekday() == 6 else {})
    )
    calls = [{"city": "Oslo", "when": day, "about": "rain"} for day in ("Saturday", "Sunday")]
    first = combine_calls(*calls).splitlines()[0]
    assert first.startswith("Wettest: Sunday 2027-03-21 (rain likely")
    assert "driest: Saturday 2027-03-20 (no rain" in first


def test_namesakes_are_labelled_by_full_name(latitude_gradient):
    assert combine_calls(*make_calls("temperature", "Paris", "Paris, TX")).startswith(
        "Warmest: Paris, Texas, United States"
    )


@pytest.mark.parametrize(
    "calls",
    [
        make_calls(None, "Oslo", "Rome"),
        make_calls("rain", "Oslo") + make_calls("wind", "Rome"),
        make_calls("uv", "Oslo", "Rome", when="last week"),
        [*make_calls("wind", "Oslo"), make_calls("wind", "Oslo")[0] | {"units": "imperial"}],
    ],
)
def test_results_without_a_ranking_still_have_bold_places(service, calls):
    text = combine_calls(*calls)
    assert text.startswith("**Oslo, Norway**")
    assert (text.count("**"), text.count("Open-Meteo.com")) == (4, 1)


def test_every_credit_is_kept(service):
    text = combine_calls(
        *make_calls("rain", "Oslo"), *make_calls("air", "Rome"), *make_calls("warnings", "Boston")
    )
    assert text.endswith("/), air quality by CAMS, warnings by the US National Weather Service")


def test_callback_edits_to_results_are_preserved(service):
    oslo, rome = get_results(*make_calls("rain", "Oslo", "Rome"))
    del oslo["place"], oslo["compare"]
    text = format_results([("w", oslo), ("w", rome | {"report": "Hidden."})], {"w": get_weather})
    assert text.split("\n\n")[1:] == ["Hidden.", oslo["report"].splitlines()[-1]]


def test_results_stored_by_an_earlier_release_are_still_ranked(service):
    credit = "[Weather data by Open-Meteo.com](https://open-meteo.com/)"
    stored = [
        {
            "status": "success",
            "report": f"{name}, Friday: wind up to {kmh} km/h.\n\n{credit}",
            "place": {"name": name},
            "compare": {
                "about": "wind",
                "name": name,
                "when": "Friday",
                "rank": [kmh],
                "brief": "",
            },
        }
        for name, kmh in (("Bergen", 10), ("Leeds", 30))
    ]
    results = [*stored, *get_results(*make_calls("wind", "Oslo"))]
    text = format_results([("w", result) for result in results], {"w": get_weather})
    assert text.startswith("Windiest: Leeds; calmest: Bergen.\n\n**Bergen**, Friday: wind up to 10")
    assert "**Oslo, Norway**" in text
    assert text.endswith(credit)
