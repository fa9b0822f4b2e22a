"""The `units` argument, and the UNITS and WIND_UNITS settings."""

import asyncio
import re

import pytest

from tests.tools.weather.helpers import override_all_hours, set_weather
from weatherkit.errors import SettingError
from weatherkit.tools import get_weather
from weatherkit.tools.weather.units import Units, check_settings, get_units
from weatherkit.turn import Turn, use_turn


def call_tool(**arguments):
    return asyncio.run(get_weather("Oslo", **arguments))


@pytest.mark.parametrize(
    ("units", "expected"),
    [("fahrenheit", "°F"), ("°F", "°F"), ("华氏度", "°F"), ("Celsius", "°C"), ("℃", "°C")],
)
def test_units_alias_is_accepted(service, units, expected):
    assert set(re.findall("°.", call_tool(units=units)["report"])) == {expected}


def test_unknown_units_are_rejected(service):
    assert "'metric' or 'imperial'" in call_tool(units="kelvin")["error_message"]


@pytest.mark.parametrize(
    ("setting", "expected"),
    [("km/h", "90 km/h"), ("m/s", "25.0 m/s"), ("MPH", "56 mph"), ("kt", "49 knots")],
)
@pytest.mark.parametrize("units", ["metric", "imperial"])
def test_wind_units_apply_to_every_speed(service, monkeypatch, setting, expected, units):
    monkeypatch.setenv("WIND_UNITS", setting)
    set_weather(service, override_all_hours({"wind_speed_10m": 90, "wind_gusts_10m": 90}))
    for about in (None, "wind", "warnings", "hourly"):
        report = call_tool(about=about, units=units)["report"]
        assert set(re.findall(r"[\d.]+ (?:km/h|m/s|mph|knots)", report)) == {expected}


def test_wind_units_follow_the_system_by_default(monkeypatch):
    assert get_units() == Units("metric", "km/h")
    monkeypatch.setenv("UNITS", "Imperial")
    assert get_units() == Units("imperial", "mph")
    assert get_units("metric") == Units("metric", "km/h")


def test_user_state_overrides_the_environment(monkeypatch):
    monkeypatch.setenv("WIND_UNITS", "knots")
    with use_turn(Turn(state={"user:wind_units": "m/s", "user:units": "imperial"})):
        assert get_units() == Units("imperial", "m/s")


@pytest.mark.parametrize(
    ("name", "accepted"),
    [("UNITS", "metric or imperial"), ("WIND_UNITS", "km/h, m/s, mph or knots")],
)
def test_invalid_setting_lists_the_accepted_values(monkeypatch, name, accepted):
    monkeypatch.setenv(name, "furlongs")
    with pytest.raises(SettingError, match=f"^{name} is set to 'furlongs'.*{accepted}"):
        check_settings()
