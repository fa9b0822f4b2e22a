"""Official warnings from the US National Weather Service."""

import re
import time
from dataclasses import replace

import pytest

from tests.servers.base import Reply
from tests.servers.weather import make_alert, make_error_reply
from tests.shared import load_recorded_reply
from tests.tools.weather.helpers import (
    PORTLAND,
    get_answer,
    get_report,
    override_hours,
    set_clock,
    set_weather,
    use_openweather,
)
from weatherkit.errors import ToolError

FLOOD = make_alert("Flood Watch", "2027-03-17T06:00:00-07:00", "2027-03-18T10:00:00-07:00")
WIND = make_alert("High Wind Warning", "2027-03-19T14:00:00-07:00", "2027-03-19T20:00:00-07:00")
FLOOD_TEXT = "Flood Watch until Thursday 2027-03-18 10:00, issued by NWS Portland OR"


@pytest.fixture(autouse=True)
def two_warnings(service, time_machine):
    """Set the clock, and serve a flood alert and a severe wind alert."""
    set_clock(time_machine, "2027-03-17 10:20", PORTLAND)
    service.nws.alerts = [FLOOD, WIND | {"severity": "Severe"}]


@pytest.mark.parametrize("openweather", [False, True])
def test_alert_is_the_first_item(openweather):
    if openweather:
        use_openweather()
    lines = get_report("now", PORTLAND).splitlines()
    assert lines[1] == f"- Official warning: {FLOOD_TEXT}"
    assert lines[-1].endswith("warnings by the US National Weather Service")


def test_alert_leads_the_headline_of_any_topic():
    first, second, *_ = get_report("now", PORTLAND, about="humidity").splitlines()
    assert first.startswith("Flood Watch for Portland, Oregon, Wednesday 2027-03-17: now ")
    assert FLOOD_TEXT in second


@pytest.mark.parametrize(
    ("when", "events"),
    [
        ("tomorrow morning", ["Flood"]),
        ("tomorrow afternoon", []),
        ("Friday", ["Wind"]),
        ("Friday morning", []),
        ("5 days", ["Wind", "Flood"]),
        ("yesterday", []),
    ],
)
def test_overlapping_alerts_are_listed_by_severity(when, events):
    lines = [line for line in get_report(when, PORTLAND).splitlines() if "Official warning" in line]
    assert ["Wind" if "Wind" in line else "Flood" for line in lines] == events


def test_current_warnings_include_future_alerts():
    answer = get_answer("warnings", "now", PORTLAND)
    assert answer.startswith("High Wind Warning from Friday 2027-03-19 14:00, until Friday")
    assert FLOOD_TEXT in answer


@pytest.mark.parametrize(
    "change",
    [{"status": "Test"}, {"messageType": "Cancel"}, {"ends": "2027-03-17T10:00:00-07:00"}],
)
def test_inactive_alerts_are_omitted(service, change):
    service.nws.alerts = [FLOOD | change]
    assert get_answer("warnings", "now", PORTLAND).startswith("no official warnings issued;")
    assert "arning" not in get_report("now", PORTLAND)


def test_alert_without_end_or_vtec_lasts_until_it_expires(service):
    service.nws.alerts = [FLOOD | {"ends": None, "onset": None}] * 2
    assert get_report("now", PORTLAND).count(FLOOD_TEXT) == 1


def test_alert_is_translated_in_chinese(chinese):
    assert "洪水预警（Flood Watch），至 2027-03-18 星期四 10:00 结束，由 NWS" in get_report(
        "今天", PORTLAND
    )


def test_alert_text_is_escaped_and_truncated(service):
    service.nws.alerts = [FLOOD | {"event": "<img src=x>\n\n![a](b) {0}", "senderName": "x" * 999}]
    report = get_report("now", PORTLAND)
    assert "&lt;img src=x> ![a]&#40;b) {0} until" in report
    assert "x" * 99 not in report


def test_request_has_point_status_and_contact(service, monkeypatch):
    monkeypatch.setenv("NWS_CONTACT", "me@example.org")
    get_report("now", replace(PORTLAND, country="PR"))
    (request,) = service.nws.requests
    assert request.query == {"point": "45.5235,-122.6762", "status": "actual"}
    assert request.headers["user-agent"] == "weatherkit (me@example.org)"


def test_no_request_is_sent_outside_the_united_states(service):
    assert "not covered here" in get_answer("warnings")
    assert not service.nws.requests


def test_alerts_are_cached_for_one_minute(service, time_machine):
    get_report("now", PORTLAND)
    get_report("tonight", PORTLAND)
    service.nws.alerts = [FLOOD | {"event": "Tornado Warning"}]
    time_machine.shift(61)
    assert "Tornado Warning" in get_report("now", PORTLAND)
    assert (len(service.requests), len(service.nws.requests)) == (1, 2)


def test_slow_alerts_delay_only_the_warnings_topic(service):
    service.nws.delay = 2
    start_time = time.monotonic()
    assert "- Official warnings are not known.\n" in get_report("now", PORTLAND)
    assert time.monotonic() - start_time < 2
    assert FLOOD_TEXT in get_answer("warnings", "now", PORTLAND)


def test_forecast_error_includes_the_alerts(service):
    service.fault = make_error_reply(503, "The service is overloaded")
    with pytest.raises(ToolError, match=f"{FLOOD_TEXT}. Open-Meteo is overloaded"):
        get_report("now", PORTLAND)


def test_recorded_alert_shows_its_end_rather_than_its_expiry(service, time_machine):
    set_clock(time_machine, "2019-12-20 15:00", PORTLAND)
    service.nws.fault = Reply(load_recorded_reply("nws_alerts_active"))
    assert "Flood Watch until Sunday 2019-12-22 10:00, issued by NWS" in get_report(
        "Sunday", PORTLAND
    )


def make_vtec(action="NEW"):
    return {"VTEC": [f"/O.{action}.KPQR.HU.W.1009.000000T0000Z-000000T0000Z/"]}


def make_open_ended_alert(event, **overrides):
    expiry = {"expires": "2027-03-17T13:20:00-07:00", "parameters": make_vtec()}
    return make_alert(event, "2027-03-17T06:00:00-07:00", None, **expiry | overrides)


def test_alert_with_vtec_and_no_end_lasts_until_further_notice(service):
    service.nws.alerts = [make_open_ended_alert("Hurricane Warning")]
    assert get_answer("warnings", "tomorrow", PORTLAND) == (
        "Hurricane Warning until further notice, issued by NWS Portland OR."
    )
    assert get_answer("outdoors", "tomorrow", PORTLAND).startswith("poor for outdoor plans")


@pytest.mark.parametrize("action", ["EXP", "CAN", "UPG"])
def test_vtec_that_ends_the_hazard_is_not_open_ended(service, action):
    service.nws.alerts = [make_open_ended_alert("Flood Warning", parameters=make_vtec(action))]
    assert get_answer("warnings", "tomorrow", PORTLAND).startswith("no official warnings issued")


@pytest.mark.parametrize(
    ("event", "is_listed"),
    [
        *[("Child Abduction Emergency", False), ("911 Telephone Outage", False)],
        *[("Rip Current Statement", True), ("Small Craft Advisory", True)],
        *[("Hydrologic Outlook", True), ("Law Enforcement Warning", True)],
    ],
)
def test_alert_unrelated_to_local_weather_does_not_affect_outdoor_plans(service, event, is_listed):
    set_weather(service, place=PORTLAND)
    service.nws.alerts = [make_open_ended_alert(event)]
    report = get_report("tomorrow", PORTLAND, about="outdoors")
    assert report.startswith("Portland, Oregon, Thursday 2027-03-18: good for outdoor plans;")
    assert (event in report) == is_listed


@pytest.mark.parametrize(
    ("event", "end_hour", "expected"),
    [
        ("Frost Advisory", 6, "good for outdoor plans;"),
        ("Frost Advisory", 9, "good for outdoor plans only part of the time, with an official"),
        ("Tornado Warning", 6, "good for outdoor plans only part of the time, with an official"),
        ("Tornado Warning", 9, "poor for outdoor plans, with an official"),
    ],
)
def test_outdoor_verdict_depends_on_the_level_and_hours_of_an_alert(
    service, event, end_hour, expected
):
    set_weather(service, place=PORTLAND)
    end = f"2027-03-18T0{end_hour}:00:00-07:00"
    service.nws.alerts = [make_alert(event, "2027-03-18T02:00:00-07:00", end)]
    assert get_answer("outdoors", "tomorrow", PORTLAND).startswith(expected)


@pytest.mark.parametrize(("id_key", "reference_key"), [("id", "identifier"), ("@id", "@id")])
@pytest.mark.parametrize(("message_type", "expected"), [("Update", ["12:00"]), ("Cancel", [])])
def test_referenced_message_is_superseded(service, id_key, reference_key, message_type, expected):
    changes = {"messageType": message_type, "ends": "2027-03-18T12:00:00-07:00"}
    update = FLOOD | changes | {id_key: "second", "references": [{reference_key: "first"}]}
    service.nws.alerts = [FLOOD | {id_key: "first"}, update]
    assert re.findall(r"until \w+ \S+ (\S+),", get_report("now", PORTLAND)) == expected


@pytest.mark.parametrize(
    ("event", "about"),
    [
        *[("Tornado Warning", "warnings"), ("Tornado Warning", "storms")],
        *[("Hurricane Warning", "rain"), ("Hurricane Warning", "wind")],
        *[("Special Weather Statement", "storms"), ("Special Weather Statement", "fog")],
        *[("Flood Warning", "storms"), ("Wind Advisory", "storms"), ("Avalanche Warning", "snow")],
        *[("Blizzard Warning", "snow"), ("Dense Fog Advisory", "fog")],
        *[("Extreme Heat Warning", "temperature"), ("Flash Flood Warning", "outdoors")],
    ],
)
@pytest.mark.parametrize("when", ["now", "tomorrow", "3 days"])
def test_mild_readings_do_not_contradict_an_alert(service, event, about, when):
    set_weather(service, lambda time: {"wind_speed_10m": time.day - 10}, PORTLAND)
    service.nws.alerts = [make_open_ended_alert(event)]
    report = get_report(when, PORTLAND, about=about)
    assert event in report.splitlines()[0]
    assert not re.search(r"\bno |not windy|calm|mild|good for|best", report)


def test_error_for_missing_readings_includes_the_alerts(service):
    nulls = {"temperature_2m": None, "weather_code": None}
    set_weather(service, lambda time: nulls if time.day >= 18 else {}, PORTLAND)
    with pytest.raises(ToolError, match=f"{FLOOD_TEXT}. Open-Meteo has no readings"):
        get_report("tomorrow", PORTLAND, about="warnings")


@pytest.mark.parametrize(
    "event", ["Dense Fog Advisory", "Freezing Fog Advisory", "Blowing Dust Advisory"]
)
def test_visibility_advisory_counts_as_severe_weather(service, event):
    set_weather(service, place=PORTLAND)
    service.nws.alerts = [
        make_alert(event, "2027-03-18T02:00:00-07:00", "2027-03-18T09:00:00-07:00")
    ]
    assert get_answer("outdoors", "tomorrow", PORTLAND).startswith("poor for outdoor plans")
    assert get_answer("outdoors", "tomorrow afternoon", PORTLAND).startswith("good for outdoor")
    for about in (None, "fog", "outdoors", "warnings"):
        assert "avoid driving" in get_report("tomorrow", PORTLAND, about=about)
    assert "avoid driving" not in get_report("tomorrow afternoon", PORTLAND)


@pytest.mark.parametrize(
    ("code", "metres", "expected"),
    [
        (45, 80.0, "severe weather: dense fog (visibility 0.08 km) 05:00–09:00."),
        (51, 150.0, "severe weather: very low visibility (0.15 km) 05:00–09:00."),
        (45, 600.0, "the readings show no severe weather."),
    ],
)
def test_dense_fog_in_the_readings_is_severe_weather(service, code, metres, expected):
    set_weather(service, override_hours(range(5, 9), {"weather_code": code, "visibility": metres}))
    assert get_answer("warnings").endswith(expected)
