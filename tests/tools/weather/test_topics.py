"""With a topic, the first line answers the question."""

import asyncio
import re

import pytest

from tests.servers.weather import AIR
from tests.tools.weather.helpers import (
    DELHI,
    RAIN,
    SNOW,
    STORM,
    get_answer,
    get_report,
    make_temperature,
    override_all_hours,
    override_hours,
    set_clock,
    set_weather,
    use_openweather,
)
from weatherkit.tools import get_weather
from weatherkit.tools.weather.topics import TOPICS

pytestmark = pytest.mark.usefixtures("wednesday_morning")
AFTERNOON, ALL_DAY = range(14, 18), range(24)
DRIZZLE = {"weather_code": 53, "precipitation": 0.7, "precipitation_probability": 20}


def test_topic_report_omits_unrelated_readings(service):
    set_weather(service, override_hours(AFTERNOON, RAIN))
    assert get_report("Friday", about="rain").splitlines() == [
        "Hangzhou, Zhejiang, China, Friday 2027-03-19: rain likely 14:00–18:00;"
        " moderate rain, chance of rain 90%, precipitation 8.0 mm.",
        "- Advice: take an umbrella.",
        "",
        "[Weather data by Open-Meteo.com](https://open-meteo.com/)",
    ]


@pytest.mark.parametrize(
    ("about", "afternoon", "expected"),
    [
        ("rain", {}, "no rain expected; chance of rain 0%."),
        (
            "rain",
            {"precipitation_probability": 35},
            "rain possible 14:00–18:00; chance of rain 35%",
        ),
        ("rain", DRIZZLE, "rain possible 14:00–18:00; drizzle, chance of rain 20%"),
        ("rain", SNOW, "no rain expected; chance of rain 0%; snow likely 14:00–18:00."),
        ("snow", SNOW, "snow likely 14:00–18:00; moderate snow, chance of snow 90%,"),
        ("snow", SNOW, "snowfall 2.0 cm."),
        ("snow", RAIN, "no snow expected."),
        ("storms", STORM, "storms likely 14:00–18:00."),
        ("storms", RAIN, "no storms expected."),
        ("fog", {"weather_code": 45, "visibility": 200.0}, "fog likely 14:00–18:00, lowest"),
        ("fog", {}, "no fog expected, lowest visibility 24.0 km."),
        (
            "temperature",
            make_temperature(31.5),
            "mild to hot, warmest at 14:00 (high 31.5°C), coldest at",
        ),
        ("temperature", {"apparent_temperature": 5}, "feels like 5.0°C to 19.0°C"),
        ("wind", {}, "not windy, wind up to 16 km/h from the northeast, gusts 30 km/h"),
        ("wind", {"wind_speed_10m": 50, "wind_direction_10m": 350}, "windy, wind up to 50 km/h"),
        ("wind", {"wind_speed_10m": 50, "wind_direction_10m": 350}, "from the north, gusts"),
        ("sun", RAIN, "moderate rain at times, sunny for 8 of 12 daylight hours"),
        ("humidity", {"relative_humidity_2m": 91}, "humidity 55% to 91%, average 61%."),
        ("sun", {"weather_code": 3}, "sunny for 8 of 12 daylight hours, UV index up to 1 (low),"),
        ("sun", {}, "sunrise 05:59, sunset 17:59."),
        ("cloud", {"weather_code": 3}, "clear overall, cloudy for 4 of 24 hours."),
        ("uv", {"uv_index": 8}, "up to 8 (very high), strong enough to burn 14:00–18:00, and low"),
        ("clothes", RAIN, "wear long sleeves, take an umbrella (high 20.0°C, low 20.0°C, chance"),
        ("outdoors", {}, "good for outdoor plans; clear, high 20.0°C"),
        ("outdoors", RAIN, "only part of the time, with rain 14:00–18:00;"),
        ("outdoors", DRIZZLE, "only part of the time, with rain 14:00–18:00;"),
        ("outdoors", {"precipitation_probability": 45}, "only part of the time, with rain 14:00"),
        ("outdoors", {"apparent_temperature": 41}, "only part of the time, with heat 14:00–18:00"),
        (
            "outdoors",
            make_temperature(1) | {"apparent_temperature": -12},
            "with wind chill 14:00–18:00",
        ),
        ("outdoors", STORM, "poor for outdoor plans, with storms 14:00–18:00"),
        ("warnings", STORM, "not covered here"),
        ("warnings", STORM, "severe weather: thunderstorm 14:00–18:00."),
        ("warnings", {}, "the readings show no severe weather."),
    ],
)
def test_single_day_answer(service, about, afternoon, expected):
    set_weather(service, override_hours(AFTERNOON, afternoon))
    assert expected in get_answer(about)


@pytest.mark.parametrize(
    ("about", "friday", "expected"),
    [
        ("rain", RAIN, "rain likely on Friday 2027-03-19;"),
        ("snow", SNOW, "snow likely on Friday 2027-03-19;"),
        ("temperature", make_temperature(30), "warmest on Friday 2027-03-19 (high 30.0°C)"),
        ("temperature", make_temperature(-2), "coldest on Friday 2027-03-19 (low -2.0°C)"),
        ("wind", {"wind_speed_10m": 45}, "windiest on Friday 2027-03-19,"),
        ("wind", {"wind_speed_10m": 2}, "calmest on Friday 2027-03-19."),
        ("humidity", {"relative_humidity_2m": 95}, "most humid on Friday 2027-03-19,"),
        ("sun", {"weather_code": 3}, "dullest on Friday 2027-03-19."),
        ("cloud", {"weather_code": 3}, "cloudiest on Friday 2027-03-19,"),
        ("uv", {"uv_index": 9}, "strongest UV on Friday 2027-03-19,"),
        ("air", {"us_aqi": 180}, "worst air on Friday 2027-03-19,"),
        ("outdoors", RAIN, "least good on Friday 2027-03-19."),
    ],
)
def test_multi_day_answer_names_the_relevant_days(service, about, friday, expected):
    set_weather(service, override_hours(ALL_DAY, friday, days=[19]))
    set_weather(service.air, override_hours(ALL_DAY, friday, days=[19]), default=AIR)
    assert expected in get_answer(about, "4 days")


def test_multi_day_rain_report_lists_only_wet_days(service):
    set_weather(service, override_hours(AFTERNOON, RAIN, days=(19, 22)))
    listed = re.findall(
        r"^- (\w+) \S+: rain likely 14:00–18:00", get_report("7 days", about="rain"), re.M
    )
    assert listed == ["Friday", "Monday"]
    assert "Saturday" not in get_report("7 days", about="rain")


@pytest.mark.parametrize(
    ("time", "expected"),
    [
        ("10:20", "no rain now, but rain likely 14:00–18:00;"),
        ("15:20", "rain now, likely 15:00–18:00, earlier 14:00–15:00;"),
        ("19:20", "no rain now, but rain earlier 14:00–18:00, no more expected;"),
    ],
)
def test_rain_answer_depends_on_the_current_time(service, time_machine, time, expected):
    set_clock(time_machine, f"2027-03-17 {time}")
    set_weather(service, override_hours(AFTERNOON, RAIN))
    assert get_answer("rain", "now").startswith(expected)


def test_rain_that_outlasts_the_day_shows_its_end(service):
    set_weather(service, lambda time: RAIN if (17, 20) <= (time.day, time.hour) < (19, 3) else {})
    assert "20:00–24:00, lasting until Friday 2027-03-19 03:00" in get_answer("rain", "today")


def test_rain_that_outlasts_the_forecast_has_an_open_end(service):
    set_weather(service, override_all_hours(RAIN))
    assert "lasting at least until Thursday 2027-04-01" in get_answer("rain")


def test_strong_gusts_are_windy(service):
    set_weather(service, override_all_hours({"wind_gusts_10m": 80}))
    assert get_answer("wind").startswith("windy,")


def test_large_total_of_freezing_rain_keeps_its_name(service):
    set_weather(service, override_all_hours(RAIN | make_temperature(-1) | {"weather_code": 66}))
    assert "Tomorrow: light freezing rain, high" in get_report("tomorrow")


def test_low_chance_after_earlier_rain_says_from_now_on(service):
    set_weather(service, override_hours((7, 8), RAIN))
    today, tomorrow = get_report("2 days").splitlines()[1:3]
    assert "chance of rain 0% from now on, precipitation 4.0 mm" in today
    assert "chance of rain 90%, precipitation 4.0 mm" in tomorrow


def test_openweather_has_no_elapsed_hours(service, time_machine):
    use_openweather()
    set_clock(time_machine, "2027-03-17 16:10")
    set_weather(service, override_hours([16], STORM))
    assert get_answer("storms", "now") == "storms now, likely 16:00–17:00."


def test_yesterday_is_past_at_midnight_in_a_half_hour_zone(service, time_machine):
    set_clock(time_machine, "2027-03-17 00:10", DELHI)
    set_weather(service, override_hours([23], RAIN), DELHI)
    assert get_answer("rain", "yesterday", DELHI).startswith("rain 23:30–00:30;")


def test_missing_sky_codes_give_no_verdict(service):
    nulls = dict.fromkeys(["weather_code", "precipitation", "precipitation_probability"])
    set_weather(service, override_all_hours(nulls))
    assert get_answer("outdoors").startswith("sky conditions not known")
    assert get_answer("rain").startswith("chance of rain not known")
    assert "- Not known: sky conditions" in get_report("tomorrow", about="warnings")


def test_night_rain_does_not_affect_the_outdoor_verdict(service):
    set_weather(service, override_hours((2, 3), RAIN))
    assert get_answer("outdoors").startswith("good for outdoor plans;")


@pytest.mark.parametrize("about", TOPICS)
def test_every_topic_names_severe_weather(service, about):
    set_weather(service, override_hours([15], STORM | {"wind_gusts_10m": 110}, days=[18]))
    assert "thunderstorm 15:00–16:00; gale-force wind (gusts 110" in get_report(
        "tomorrow", about=about
    )
    assert "thunderstorm on Thursday 2027-03-18" in get_report("3 days", about=about)


@pytest.mark.parametrize("openweather", [False, True])
@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_topic_answers_every_window_in_one_sentence(service, request, openweather, language):
    if openweather:
        use_openweather()
    if language == "zh":
        request.getfixturevalue("chinese")
    windows = (
        "now",
        "tonight",
        "Monday",
        "5 days",
        "yesterday",
        "last week",
        "March 15 to March 19",
    )
    for when in windows:
        for about in TOPICS:
            first, *rest = get_report(when, about=about).splitlines()
            assert re.fullmatch(r"Hangzhou.*2027-03-\d\d.*[:：] ?\S.*[.。]", first)
            assert not re.search(r"\b(yes|None)\b|\. [A-Z]|。.", first)
            assert rest[-1].startswith("[")


@pytest.mark.parametrize(("about", "when"), [("air", "March 28"), ("uv", "last Monday")])
def test_unavailable_quantity_is_reported_as_unknown(service, about, when):
    assert get_answer(about, when).endswith("not known, as Open-Meteo gave no such reading.")


def test_days_beyond_the_air_forecast_are_named(service):
    report = get_report("10 days", about="air")
    assert "to Monday 2027-03-22: at worst US AQI 65" in report
    assert "no readings for Tuesday 2027-03-23 to Friday 2027-03-26." in report


def test_air_topic_waits_beyond_the_grace_period(service):
    service.air.delay = 0.8
    set_weather(service.air, override_all_hours({"us_aqi": 420}), default=AIR)
    assert get_answer("air", "now").startswith("now US AQI 420 (hazardous)")


@pytest.mark.parametrize(
    ("alias", "topic"),
    [
        *[(topic, topic) for topic in TOPICS if topic != "hourly"],
        *[("Umbrella", "rain"), ("precipitation", "rain"), ("下雨", "rain"), ("UV index", "uv")],
        *[("thunderstorm", "storms"), ("feels_like", "temperature"), ("wind chill", "temperature")],
        *[("sunset", "sun"), ("air_quality", "air"), ("雾霾", "air"), ("what to wear", "clothes")],
        *[
            ("alerts", "warnings"),
            ("visibility", "fog"),
            ("wind speed", "wind"),
            ("台风", "storms"),
        ],
        *[("general", None), ("wind and humidity", None), ("", None)],
    ],
)
def test_topic_alias_is_accepted(service, alias, topic):
    result = asyncio.run(get_weather("Oslo", "tomorrow", about=alias))
    assert (result["status"], result.get("compare", {}).get("about")) == ("success", topic)


def test_unknown_topic_error_lists_the_topics(service):
    message = asyncio.run(get_weather("Oslo", about="stocks"))["error_message"]
    assert all(topic in message for topic in TOPICS)
    assert not service.requests
