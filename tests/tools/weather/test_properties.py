"""A report never contradicts its readings, whatever they are."""

import re
from datetime import date, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.servers.weather import AIR, make_error_reply
from tests.tools.weather.helpers import (
    DELHI,
    HANGZHOU,
    MILD,
    get_report,
    make_temperature,
    set_clock,
    set_weather,
)
from weatherkit.http import cache
from weatherkit.tools.weather.topics import TOPICS

pytestmark = pytest.mark.usefixtures("wednesday_morning")
# Each example sets the whole weather and clears the cache, so they can share one server.
property_settings = settings(
    max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture]
)

# Duplicated here, so that the expected values do not come from the code under test.
SEVERE = {
    **dict.fromkeys((95, 96, 99), "thunderstorm"),
    **dict.fromkeys((75, 86), "heavy snow"),
    **dict.fromkeys((56, 57, 66, 67), "freezing (rain|drizzle)"),
    **dict.fromkeys((65, 82), "heavy rain|violent showers"),
}
CODES = (0, 1, 2, 3, 45, 48, 51, 53, 55, 61, 63, 71, 73, 77, 80, 81, 85, *SEVERE)
CLOTHING_RANGES = {  # °C, with a tolerance, since a narrow range is judged by its midpoint
    "a down coat": (-99, -4),
    "a winter coat": (-15, 10),
    "a warm coat": (-1, 17),
    "a jacket": (6, 23),
    "long sleeves": (12, 29),
    "light clothes": (18, 99),
}
WINDOWS = {  # as hours from the midnight at which tomorrow begins
    "tomorrow": range(24),
    "tomorrow morning": range(6, 12),
    "tomorrow afternoon": range(12, 18),
    "tomorrow night": range(18, 30),
    "2027-03-18 to 2027-03-20": range(72),
}

hour_readings = st.builds(
    lambda celsius, **fields: make_temperature(celsius / 10) | fields,
    celsius=st.integers(-300, 450),
    weather_code=st.sampled_from(CODES),
    precipitation_probability=st.integers(0, 100),
    wind_speed_10m=st.integers(0, 90),
    uv_index=st.integers(0, 12),
)
intervals = st.lists(st.tuples(st.integers(0, 71), st.integers(1, 24), hour_readings), max_size=5)
topics = st.sampled_from([None, *TOPICS])


@st.composite
def forecasts(draw):
    """Generate 72 hours of mild weather with intervals of other weather."""
    hours = [MILD | make_temperature(draw(st.integers(-15, 30)))] * 72
    for start, length, weather in draw(intervals):
        hours[start : start + length] = [MILD | weather] * len(hours[start : start + length])
    return hours


def set_hours(service, hours, place=HANGZHOU):
    def get_overrides(time):
        index = (time.date() - date(2027, 3, 18)) // timedelta(hours=1) + time.hour
        return hours[index] if 0 <= index < len(hours) else {}

    cache.clear_cache()
    set_weather(service, get_overrides, place)


def find_numbers(pattern, report):
    return [float(match) for match in re.findall(pattern, report)]


@property_settings
@given(forecasts(), st.sampled_from([*WINDOWS]), topics)
def test_report_names_exactly_the_severe_weather_in_its_window(service, hours, when, about):
    set_hours(service, hours)
    report = get_report(when, about=about)
    codes = {hours[index]["weather_code"] for index in WINDOWS[when]}
    present = {SEVERE[code] for code in codes & SEVERE.keys()}
    assert {name for name in SEVERE.values() if re.search(name, report)} == present


@property_settings
@given(forecasts(), st.sampled_from([*WINDOWS]))
def test_figures_match_the_hours_in_the_window(service, hours, when):
    set_hours(service, hours)
    report, requested = get_report(when), [hours[index] for index in WINDOWS[when]]
    temperatures = [hour["temperature_2m"] for hour in requested]
    assert max(find_numbers(r"high (\S+)°C", report)) == max(temperatures)
    assert min(find_numbers(r"low (\S+)°C", report)) == min(temperatures)
    chance = max(hour["precipitation_probability"] for hour in requested)
    assert max(find_numbers(r"chance of \w+ (\d+)%", report)) == chance
    assert ("likely" in get_report(when, about="rain").splitlines()[0]) == (chance >= 50)


@property_settings
@given(st.integers(0, 23), st.integers(0, 23), st.integers(0, 59), st.booleans())
def test_requested_hour_lies_in_the_window(
    service, time_machine, hour, now, minute, is_half_hour_zone
):
    place = DELHI if is_half_hour_zone else HANGZHOU
    set_clock(time_machine, f"2027-03-18 {now:02}:{minute:02}", place)
    set_hours(service, [make_temperature(index % 24) for index in range(72)], place)
    for day in ("2027-03-18", "2027-03-19"):
        report = get_report(f"{day} {hour:02}:00", place)
        start, end, high, low = re.search(
            r"(\d\d):00–(\d\d):00\): .*high (\d+)\.0°C, low (\d+)", report
        ).groups()
        assert (hour - int(start)) % 24 < ((int(end) - int(start)) % 24 or 24)
        assert int(low) <= hour <= int(high)


@property_settings
@given(forecasts(), st.sampled_from([*WINDOWS]), st.integers(0, 500))
def test_advice_agrees_with_the_displayed_readings(service, hours, when, index):
    set_hours(service, hours)
    set_weather(service.air, default=AIR | {"us_aqi": index})
    readings, _, advice = get_report(when).partition("- Advice: ")
    high, low = (
        max(find_numbers(r"high (\S+)°C", readings)),
        min(find_numbers(r"low (\S+)°C", readings)),
    )
    ranges = [limits for clothes, limits in CLOTHING_RANGES.items() if clothes in advice]
    assert all(any(minimum <= end <= maximum for minimum, maximum in ranges) for end in (high, low))
    assert ("heat" in advice) == (high >= 32)
    wet = max(find_numbers(r"chance of \w+ (\d+)%", readings)) >= 40
    is_substantial = re.search("thunderstorm|(moderate|heavy) rain|(: |violent )showers", readings)
    assert ("umbrella" in advice) == bool(wet or is_substantial)
    assert ("slippery" in advice) == bool(re.search(r": [\w ]*snow|freezing|heavy snow", readings))
    assert ("indoors" in advice) == ("thunderstorm" in readings)
    assert ("strong wind" in advice) == (
        max(find_numbers(r"wind up to (\d+)", readings) or [0]) >= 39
    )
    assert ("sunscreen" in advice) == (
        max(find_numbers(r"UV index up to (\d+)", readings) or [0]) >= 3
    )
    assert ("mask" in advice) == (find_numbers(r"AQI (\d+)", readings)[0] > 150)


NAMES = {
    "precipitation_probability": "chance of rain",
    "wind_speed_10m": "wind",
    "uv_index": "UV index",
    "weather_code": "sky conditions",
    "air": "air quality",
}


@property_settings
@given(forecasts(), st.sampled_from([*WINDOWS]), st.sets(st.sampled_from([*NAMES])), topics)
def test_missing_quantities_are_named(service, hours, when, missing, about):
    set_hours(service, [hour | dict.fromkeys(missing) for hour in hours])
    service.air.fault = (
        make_error_reply(503, "The service is overloaded") if "air" in missing else None
    )
    unknown = "".join(re.findall("Not known: .*", get_report(when)))
    assert {key for key, name in NAMES.items() if name in unknown} == missing
    required = {"wind": "wind_speed_10m", "uv": "uv_index", "air": "air", "storms": "weather_code"}
    first = get_report(when, about=about).splitlines()[0]
    assert "None" not in first
    if about in required:
        assert ("not known" in first) == (required[about] in missing)
