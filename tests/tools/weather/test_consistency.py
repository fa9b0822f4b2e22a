"""Rankings and sentences agree with their readings, over generated forecasts and alerts.

These tests build reports in memory, without a server, so that they can run many examples.
"""

import re
from datetime import date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.servers.weather import make_alert
from weatherkit.places import Place
from weatherkit.places.timezones import load_zone
from weatherkit.tools.weather import combine_results
from weatherkit.tools.weather.providers import nws, open_meteo
from weatherkit.tools.weather.readings import Hour, HourlyTable, WeatherData
from weatherkit.tools.weather.report.builder import build_report
from weatherkit.tools.weather.topics import TOPICS
from weatherkit.tools.weather.units import Units
from weatherkit.tools.weather.window import WeatherWindow, extract_period, get_current_conditions

DAY = date(2027, 3, 18)
MIDNIGHT = datetime(2027, 3, 18, tzinfo=load_zone("UTC"))
CALM = Hour(0, 15.0, 15.0, 50, 10, 0, 24000, 0, 3, 0, 0.0, 0.0, 15)
ALERTS = [
    *[("Frost Advisory", "Minor"), ("Wind Advisory", "Moderate"), ("Flood Watch", "Severe")],
    *[("Tornado Warning", "Extreme"), ("Blizzard Warning", "Unknown")],
    ("Rip Current Statement", "Moderate"),
]
property_settings = settings(max_examples=50)


def make_day(hour_count=8, **readings):
    """Return 24 calm hours, of which `hour_count` from 10:00 have `readings`."""
    hours = range(10, 10 + hour_count)
    return [CALM._replace(**readings) if hour in hours else CALM for hour in range(24)]


def make_report(about, hours, alerts=(), current=None, name="A"):
    """Return the report on tomorrow's `hours`, or on today's at 12:20 if `current` is given."""
    start_times = [MIDNIGHT.timestamp() + 3600 * index for index in range(24)]
    _, *columns, _ = zip(*hours, strict=True)
    data = WeatherData(current, HourlyTable(start_times, columns), {})
    now = MIDNIGHT.replace(day=18 if current else 17, hour=12, minute=20)
    messages = [make_alert(event, None, None, severity=severity) for event, severity in alerts]
    parsed = nws.parse_alerts({"features": [{"properties": message} for message in messages]})
    topic = TOPICS.get(about)
    window = WeatherWindow(
        *([DAY], None, [extract_period(DAY, None, now, data, None)], now, Units(), False),
        current=get_current_conditions(now, data, None),
        alerts=parsed,
        has_alert_service=True,
        topic_alerts=topic.filter_alerts(parsed) if topic else (),
    )
    return build_report(Place(name, 0, 0, "UTC"), window, topic, [open_meteo.PROVIDER])


def make_decimals(minimum, maximum):
    return st.integers(minimum * 10, maximum * 10).map(lambda value: value / 10)


readings = st.fixed_dictionaries(
    {},
    optional={
        "temperature": make_decimals(-30, 45),
        "wind": st.integers(0, 150),
        "gusts": st.integers(0, 220),
        "visibility": st.integers(10, 3000),
        "sky": st.sampled_from([0, 45, 51, 61, 63, 65, 67, 71, 75, 80, 86, 95, 99]),
        "rain_chance": st.integers(0, 100),
        "precipitation": make_decimals(0, 12),
        "snowfall": make_decimals(0, 3),
    },
)
# Four blocks of six equal hours.
days = st.lists(readings, min_size=4, max_size=4).map(
    lambda blocks: [CALM._replace(**block) for block in blocks for _ in range(6)]
)
alert_lists = st.lists(st.sampled_from(ALERTS), max_size=3, unique=True)


@pytest.mark.parametrize(
    ("about", "quantities"),
    [
        ("rain", ["precipitation", "rain_chance"]),
        ("snow", ["snowfall", "rain_chance"]),
        ("wind", ["wind", "gusts"]),
        ("storms", ["wind", "gusts", "precipitation"]),
        ("warnings", ["wind", "gusts", "precipitation"]),
        ("outdoors", ["wind", "gusts", "precipitation", "rain_chance"]),
    ],
)
@property_settings
@given(days, alert_lists, alert_lists, st.data())
def test_worse_readings_and_more_alerts_never_rank_lower(
    about, quantities, hours, alerts, extra_alerts, data
):
    increments = {name: data.draw(st.sampled_from([0, 0.1, 1, 30])) for name in quantities}
    affected = range(data.draw(st.integers(0, 23)), data.draw(st.integers(1, 24)))
    worse_hours = [
        hour._replace(**{name: getattr(hour, name) + step for name, step in increments.items()})
        if index in affected
        else hour
        for index, hour in enumerate(hours)
    ]
    rank = make_report(about, hours, alerts).comparison["rank"]
    worse_rank = make_report(about, worse_hours, alerts + extra_alerts).comparison["rank"]
    assert worse_rank <= rank if about == "outdoors" else worse_rank >= rank


@pytest.mark.parametrize(
    ("about", "worse", "milder"),
    [
        ("warnings", (make_day(), ALERTS[3:4]), (make_day(), ALERTS[:2])),
        ("warnings", (make_day(1, gusts=210),), (make_day(1, gusts=80),)),
        ("warnings", (make_day(1, gusts=210),), (make_day(), ALERTS[:3])),
        ("warnings", (make_day(10, snowfall=1.7, sky=73, temperature=-3),), (make_day(),)),
        ("warnings", (make_day(1, temperature=45),), (make_day(3, temperature=35),)),
        ("storms", (make_day(1, gusts=210),), (make_day(3, sky=95),)),
        ("storms", (make_day(), ALERTS[3:4]), (make_day(3, sky=95),)),
        ("outdoors", (make_day(), ALERTS[3:4]), (make_day(temperature=3), ALERTS[:1])),
        (
            "rain",
            (make_day(precipitation=6, rain_chance=45),),
            (make_day(1, precipitation=0.1, rain_chance=55),),
        ),
        ("rain", (make_day(rain_chance=90),), (make_day(1, precipitation=0.1, rain_chance=3),)),
        (
            "snow",
            (make_day(snowfall=2, rain_chance=40),),
            (make_day(snowfall=0.1, rain_chance=90),),
        ),
        ("wind", (make_day(wind=30, gusts=95),), (make_day(wind=31, gusts=40),)),
        ("fog", (make_day(4, sky=45, visibility=50),), (make_day(10, sky=45, visibility=950),)),
        ("fog", (make_day(sky=51, visibility=80),), (make_day(sky=45, visibility=900),)),
    ],
)
def test_comparison_puts_the_worse_place_at_the_unfavourable_end(about, worse, milder):
    reports = [make_report(about, *milder, name="Milder"), make_report(about, *worse, name="Worse")]
    results = [{"report": report.format(), "compare": report.comparison} for report in reports]
    expected = ["Milder", "Worse"] if about == "outdoors" else ["Worse", "Milder"]
    assert re.findall(r": (Worse|Milder)", combine_results(results).splitlines()[0]) == expected


@pytest.mark.parametrize("code", [63, 67, 71, 3])
def test_rain_with_a_trace_of_snow_is_mostly_rain(request, code):
    hours = make_day(temperature=2, precipitation=3, snowfall=0.07, sky=code, rain_chance=90)
    rain = make_report("rain", hours).headline
    assert "rain likely 10:00–18:00" in rain
    assert "chance of rain 90%, precipitation 24.0 mm (23.2 mm of it rain), snowfall 0.6 cm" in rain
    assert "snow likely 10:00–18:00" in make_report("snow", hours).headline
    request.getfixturevalue("chinese")
    assert not re.search("[中大暴]雪", make_report(None, hours).format())


@property_settings
@given(days)
def test_no_answer_denies_weather_that_the_readings_have(hours):
    def is_denied(about):
        return f"no {about}" in make_report(about, hours).headline

    if any(hour.precipitation > hour.snowfall * 3 and hour.temperature > 0 for hour in hours):
        assert not is_denied("rain")
    if any(hour.snowfall or hour.sky in (71, 75, 86) for hour in hours):
        assert not is_denied("snow")
    if any(hour.sky in (51, 61, 63, 65, 67, 80) for hour in hours):
        assert not is_denied("rain")
    assert is_denied("fog") == all(hour.visibility >= 1000 and hour.sky != 45 for hour in hours)
    if "gale" in make_report(None, hours).format():
        assert not is_denied("storms")
        assert re.search(": (very )?windy", make_report("wind", hours).headline)


@property_settings
@given(days, alert_lists)
def test_outdoor_verdict_is_never_good_beside_severe_weather_or_a_warning(hours, alerts):
    report = make_report("outdoors", hours, alerts).format()
    if re.search("Severe weather|Tornado Warning|Blizzard Warning", report):
        assert "good for outdoor plans;" not in report


@property_settings
@given(days, make_decimals(-30, 45), st.integers(0, 150))
def test_daily_summary_includes_the_current_reading(hours, temperature, wind):
    current = Hour(MIDNIGHT.timestamp() + 12 * 3600, temperature, wind=wind, sky=3)
    report = make_report(None, hours, current=current).format()
    high, low, peak_wind = re.search(r"high (\S+)°C, low (\S+)°C.* up to (\d+)", report).groups()
    assert float(low) <= temperature <= float(high)
    assert int(peak_wind) >= wind
    assert ("extreme heat" in report) == (float(high) >= 35)
    assert ("extreme cold" in report) == (float(low) <= -20)
    assert wind < 62 or "gale-force wind" in report


def compare_places(about, **places):
    reports = [make_report(about, *arguments, name=name) for name, arguments in places.items()]
    results = [{"report": report.format(), "compare": report.comparison} for report in reports]
    return combine_results(results).splitlines()[0]


@pytest.mark.parametrize(
    ("about", "event", "readings"),
    [
        ("wind", "Hurricane Warning", {"wind": 30}),
        ("wind", "Gale Warning", {"wind": 30}),
        ("rain", "Flash Flood Warning", {"precipitation": 1, "rain_chance": 80}),
        ("snow", "Blizzard Warning", {"snowfall": 1, "rain_chance": 80}),
        ("fog", "Dense Fog Advisory", {"sky": 45}),
    ],
)
def test_place_under_alert_is_never_labelled_favourable(about, event, readings):
    alerted, ranking = (make_day(), [(event, "Severe")]), TOPICS[about].ranking
    text = compare_places(about, A=alerted, B=(make_day(**readings),))
    assert text.startswith(f"{ranking.highest_label.en.capitalize()}: B ")
    assert f"then: A ({event} in force" in text
    assert ranking.lowest_label.en not in text
    assert "about the same" not in compare_places(about, A=alerted, B=(make_day(),))
    both = compare_places(about, A=(make_day(**readings), alerted[1]), B=(make_day(),))
    assert f"{ranking.lowest_label.en}: B" in both


def test_no_place_is_best_for_outdoor_plans_if_all_are_under_alerts():
    text = compare_places("outdoors", A=(make_day(), ALERTS[3:4]), B=(make_day(), ALERTS[4:5]))
    assert text.startswith("Least bad: B ")


def test_place_under_a_storm_warning_is_not_labelled_sunniest():
    alerted = (make_day(sky=0), [("Hurricane Warning", "Extreme")])
    text = compare_places("sun", A=alerted, B=(make_day(24, sky=3),))
    assert text.startswith("Least bad: A (Hurricane Warning in force")


def test_place_under_cold_alert_is_still_labelled_coldest():
    cold = (make_day(24, temperature=-3), ALERTS[:1])
    assert "coldest: A" in compare_places("temperature", A=cold, B=(make_day(),))


@pytest.mark.parametrize(
    ("about", "event"),
    [
        *[("rain", "Ice Storm Warning"), ("rain", "Tornado Warning"), ("fog", "Blizzard Warning")],
        *[("wind", "Winter Storm Warning"), ("wind", "Gale Warning")],
        *[("storms", "Flash Flood Warning"), ("storms", "Special Marine Warning")],
        *[("temperature", "Blizzard Warning"), ("outdoors", "Special Marine Warning")],
    ],
)
def test_answer_does_not_contradict_a_related_warning(about, event):
    reassurance = re.compile(r"no \w+ expected|not windy|cool|good for")
    assert reassurance.search(make_report(about, make_day()).headline)
    assert not reassurance.search(make_report(about, make_day(), [(event, "Severe")]).headline)


@pytest.mark.parametrize(
    ("temperature", "feels_like", "expected"),
    [
        (33, 46, "extreme heat (feels like 46.0°C) 10:00–18:00"),
        (36, 46, "extreme heat (36.0°C)"),
        (-18, -38, "extreme cold (feels like -38.0°C)"),
        (33, 40, "the readings show no severe weather"),
    ],
)
def test_extreme_feels_like_temperature_is_severe_weather(temperature, feels_like, expected):
    hours = make_day(temperature=temperature, feels_like=feels_like)
    assert expected in make_report("warnings", hours).headline


def test_strong_gusts_below_gale_threshold_count_as_strong_wind():
    hours = make_day(wind=18, gusts=72)
    assert ": windy" in make_report("wind", hours).headline
    assert "poor for outdoor plans, with strong wind" in make_report("outdoors", hours).headline
    assert "take care in strong wind" in make_report(None, hours).format()
