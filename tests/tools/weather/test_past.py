"""Past weather, from Open-Meteo's archive."""

import re
from dataclasses import replace

import pytest

from tests.servers.base import Reply
from tests.servers.weather import make_error_reply
from tests.shared import load_recorded_reply
from tests.tools.weather.helpers import (
    HANGZHOU,
    PORTLAND,
    RAIN,
    TORONTO,
    get_answer,
    get_report,
    make_temperature,
    override_hours,
    set_clock,
    set_weather,
    use_openweather,
)
from weatherkit.errors import ToolError

pytestmark = pytest.mark.usefixtures("wednesday_morning")
MODELLED = "- Past weather is modelled, not measured.\n"


def test_distant_day_requests_only_the_archive(service):
    set_weather(service.archive, override_hours((14, 15), RAIN), PORTLAND)
    assert get_report("1998-07-12", PORTLAND).splitlines() == [
        "Portland, Oregon: Sunday 1998-07-12",
        "- All day: moderate rain, high 20.0°C, low 20.0°C, precipitation 4.0 mm,"
        " wind up to 16 km/h from the northeast, gusts 30 km/h",
        "- Rain 14:00–16:00",
        "- Sun: sunrise 07:10, sunset 19:10",
        MODELLED.strip(),
        "",
        "[Weather data by Open-Meteo.com](https://open-meteo.com/)",
    ]
    assert [len(host.requests) for host in (service, *service.others)] == [0, 0, 1, 0]


@pytest.mark.parametrize("when", ["yesterday", "yesterday evening", "今天凌晨"])
def test_recent_past_comes_from_the_forecast_without_advice(service, when):
    set_weather(service, override_hours(range(24), RAIN))
    assert MODELLED in get_report(when)
    assert not re.search(
        "chance|Advice|likely|expected", get_report(when) + get_report(when, about="rain")
    )
    assert not service.archive.requests


def test_range_across_today_uses_archive_and_forecast(service):
    set_weather(service.archive, lambda _: make_temperature(5))
    set_weather(service, lambda _: make_temperature(25))
    report = get_report("2027-03-14 to 2027-03-18")
    assert re.findall(r"high (\d+)", report) == ["5", "5", "5", "25", "25"]
    assert (report.count("chance of rain"), report.count("Open-Meteo.com")) == (2, 1)
    assert MODELLED in report
    assert "Advice: wear light clothes" in report


def test_month_lists_its_rainy_days(service):
    set_weather(service.archive, override_hours((9,), RAIN, days=(3, 31)))
    answer = get_answer("rain", "1998-07-01 to 1998-07-31")
    assert answer == "rain on Friday 1998-07-03 and Friday 1998-07-31; precipitation 4.0 mm."
    assert len(service.archive.requests) == 1


def test_past_day_is_complete_across_a_dst_change(service, time_machine):
    set_clock(time_machine, "2027-07-01 12:00", TORONTO)
    set_weather(service.archive, override_hours((0, 23), RAIN), TORONTO)
    assert "- All day: " in get_report("2027-01-10", TORONTO)
    assert "- Rain 00:00–01:00 and 23:00–24:00\n" in get_report("2027-01-10", TORONTO)


def test_first_archive_day_is_available(service):
    assert "Monday 1940-01-01" in get_report("1940-01-01")


@pytest.mark.parametrize(
    ("when", "expected"),
    [("1939-12-31", "goes back to 1940-01-01"), ("2026-01-01 to 2026-02-01", "up to a month")],
)
def test_out_of_range_past_is_rejected_without_a_request(service, when, expected):
    with pytest.raises(ToolError, match=expected):
        get_report(when)
    assert not service.archive.requests


def test_openweather_uses_the_archive_for_past_days(service, time_machine):
    use_openweather()
    set_clock(time_machine, "2027-03-17 01:00")  # in UTC it is still the 16th
    assert get_report("yesterday").endswith("(https://open-meteo.com/)")
    assert not service.requests


def test_past_air_is_fetched_only_for_the_air_topic(service):
    assert "AQI" not in get_report("2027-03-01")
    assert not service.air.requests
    assert "US AQI 65" in get_answer("air", "2027-03-01")
    assert "not known" in get_answer("air", "1998-07-12")


def test_archive_403_without_a_cause_suggests_the_plan(service, monkeypatch):
    monkeypatch.setenv("OPEN_METEO_API_KEY", "secret-key")
    service.archive.fault = make_error_reply(403, "Forbidden")
    with pytest.raises(ToolError, match="Standard plan has no past weather"):
        get_report("2027-03-01")


def test_recorded_archive_response_is_parsed(service):
    reply = load_recorded_reply("openmeteo_archive_adelaide")
    service.archive.fault = Reply(reply)
    # Its rows are labelled in winter time, cut to +9: 23:00 is 00:30 by January's clock.
    day = reply["hourly"]["temperature_2m"][23:47]
    place = replace(HANGZHOU, timezone="Australia/Adelaide")
    report = get_report("2025-01-11", place)
    assert f"- All day: high {max(day)}°C, low {min(day)}°C" in report
    assert "- Not known: sky conditions\n" in report
    assert get_answer("rain", "2025-01-11", place) == "no rain."


def test_air_before_its_archive_names_the_first_day_without_a_request(service):
    assert "goes back only to 2013-01-01" in get_report("2012-12-31", about="air")
    assert not service.air.requests
    assert "US AQI 65" in get_answer("air", "2013-01-01")


def test_air_range_across_today_includes_the_past_days(service):
    assert get_report("2027-03-13 to 2027-03-18", about="air").count("\n- S") == 2


@pytest.mark.parametrize("about", ["clothes", "outdoors"])
@pytest.mark.parametrize("when", ["last weekend", "yesterday", "1998-07-12", "今天凌晨"])
def test_past_window_gets_readings_but_no_advice(service, about, when):
    report = get_report(when, about=about)
    assert "no advice" in report.splitlines()[0]
    assert "high" in report
    assert not re.search("wear|outdoor|Advice|best", report)


@pytest.mark.parametrize("about", ["clothes", "outdoors"])
def test_advice_for_a_range_across_today_omits_the_past_days(service, about):
    days = re.findall(r"2027-03-(\d\d)", get_report("2027-03-14 to 2027-03-18", about=about))
    assert set(days) == {"17", "18"}
