"""Provider failures: each gives a clear error in time, omits the key, and is not cached."""

import time
import traceback
from dataclasses import replace

import pytest

from tests.servers.base import Reply
from tests.servers.faults import (
    reset_connection,
    send_gzip_bomb,
    send_slow_body,
    send_slow_headers,
    send_truncated_body,
)
from tests.servers.weather import hang, make_error_reply
from tests.shared import load_recorded_reply
from tests.tools.weather.helpers import (
    HANGZHOU,
    PORTLAND,
    edit_replies,
    get_answer,
    get_report,
    use_openweather,
)
from weatherkit.errors import ToolError
from weatherkit.http import client
from weatherkit.tools.weather import fetching

pytestmark = pytest.mark.usefixtures("service")
KEY = "secret-key"


@pytest.fixture(params=["OPEN_METEO_API_KEY", "OPENWEATHER_API_KEY"])
def provider_key(request, monkeypatch):
    """Set the key of Open-Meteo or of OpenWeatherMap."""
    monkeypatch.setenv(request.param, KEY)


def assert_request_fails(server, fault, expected, when="now"):
    server.fault = fault
    with pytest.raises(ToolError, match=expected) as raised:
        get_report(when)
    assert KEY not in "".join(traceback.format_exception(raised.value))
    server.fault = None


FAULTS = [
    (reset_connection, "cannot be reached"),
    (send_truncated_body, "cannot be reached"),
    (Reply(b"<html>Sign in to the Wi-Fi</html>"), "cannot be read"),
    (Reply(b'{"current": {"time": "20'), "cannot be read"),
    (Reply(b"Unexpected error while streaming data: oops"), "cannot be read"),
    (Reply(b"[" * 200_000), "cannot be read"),
    (send_gzip_bomb, "more than 16 MB"),
    (Reply(b"<h1>Bad Gateway</h1>", 502), "HTTP 502"),
    *[(Reply(body), "cannot be read") for body in (None, [], {}, [1, 2], "ok", {"list": []})],
    (make_error_reply(503, "The service is overloaded"), "overloaded or down"),
    (make_error_reply(429, "Too many concurrent requests"), "limit .* in a minute"),
    (make_error_reply(429, "Minutely API request limit exceeded."), "in a minute"),
    (make_error_reply(429, "Hourly API request limit exceeded."), "in an hour"),
    (make_error_reply(429, "Daily API request limit exceeded."), "tomorrow"),
    (Reply({"cod": 429, "message": "Your account is temporary blocked"}, 429), "limit"),
    (Reply({"cod": "404", "message": "city not found"}, 404), "city not found"),
    (
        lambda request: make_error_reply(403, f"Blocked: {request.handler.path[-60:]}"),
        r"Blocked.*\*\*\*",
    ),
]


@pytest.mark.parametrize(("fault", "expected"), FAULTS)
def test_failure_names_its_cause_and_is_not_cached(service, provider_key, fault, expected):
    assert_request_fails(service, fault, expected)
    assert "°C" in get_report()


@pytest.mark.parametrize("fault", [hang, send_slow_body, send_slow_headers])
def test_slow_service_times_out(service, provider_key, monkeypatch, fault):
    assert client.TIMEOUT_SECONDS < 10
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 0.6)
    assert_request_fails(service, fault, "did not answer in time")
    assert "°C" in get_report()


@pytest.mark.parametrize(
    ("fault", "expected"), [*FAULTS, (hang, "in time"), (send_slow_headers, "in time")]
)
def test_archive_failure_names_its_cause_and_is_not_cached(service, monkeypatch, fault, expected):
    monkeypatch.setenv("OPEN_METEO_API_KEY", KEY)
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 1.5)
    assert_request_fails(service.archive, fault, expected, when="1998-07-12")
    assert "°C" in get_report("1998-07-12")


@pytest.mark.parametrize(
    "fault",
    [
        *(fault for fault, _ in FAULTS),
        *(Reply({"features": features}) for features in (None, {}, "", [{}], [{"properties": {}}])),
        Reply({"features": [{"properties": {"event": "Flood Watch", "ends": "soon"}}]}),
        Reply({"features": []}, 500),
    ],
)
def test_failed_alert_request_is_reported_as_unknown(service, fault):
    service.nws.fault = fault
    assert "- Official warnings are not known.\n" in get_report("now", PORTLAND)
    assert get_answer("warnings", "now", PORTLAND).startswith("official warnings are not known;")
    service.nws.fault = None
    assert get_answer("warnings", "now", PORTLAND).startswith("no official warnings issued;")


@pytest.mark.parametrize(
    "edit",
    [
        lambda body: body["current"].update(temperature_2m="warm"),
        lambda body: body["hourly"]["weather_code"].pop(),
        lambda body: body.update(hourly={"time": []}),
        lambda body: body.update(current=[]),
        lambda body: body.update(hourly={"time": body["hourly"]["time"]}),
        lambda body: body["hourly"]["wind_speed_10m"].__setitem__(99, "calm"),
        lambda body: body["hourly"]["temperature_2m"].__setitem__(99, float("inf")),
        lambda body: body["hourly"].update(time=body["hourly"]["time"][::-1]),
        lambda body: body["daily"]["sunset"].__setitem__(9, "dusk"),
    ],
)
def test_malformed_values_are_rejected(service, edit):
    edit_replies(service, edit)
    assert_request_fails(service, service.fault, "cannot be read")


def test_refused_connection_is_reported(provider_key, service):
    service.__exit__()
    assert_request_fails(service, None, "cannot be reached")


def test_missing_or_invalid_open_meteo_key_names_the_setting(service, monkeypatch):
    assert_request_fails(
        service, make_error_reply(401, "API key required"), "Set OPEN_METEO_API_KEY"
    )
    monkeypatch.setenv("OPEN_METEO_API_KEY", KEY)
    assert_request_fails(
        service,
        make_error_reply(400, "The supplied API key is invalid."),
        "Check OPEN_METEO_API_KEY",
    )
    assert service.requests[-1].query["apikey"] == KEY


def test_rejected_openweather_key_names_the_setting(service):
    use_openweather()
    assert_request_fails(
        service, Reply(load_recorded_reply("owm_401"), 401), "Check OPENWEATHER_API_KEY.*two hours"
    )


def test_partly_valid_openweather_key_names_both_endpoints(service):
    use_openweather()

    def send_fault(request):
        return Reply({"cod": 401}, 401) if "forecast" in request.path else service.serve(request)

    assert_request_fails(
        service, send_fault, "accepts the key for /weather but rejects it for /forecast"
    )
    assert len(service.requests) == 2


def test_rejected_location_includes_the_reason(chinese):
    with pytest.raises(ToolError, match=r"拒绝了请求.*Latitude must be in range"):
        get_report(place=replace(HANGZHOU, latitude=999))


@pytest.mark.parametrize("when", ["now", "tonight"])
@pytest.mark.parametrize(
    "fault",
    [
        hang,
        send_slow_headers,
        reset_connection,
        make_error_reply(503, "overloaded"),
        Reply({"current": 1}),
        Reply({}),
    ],
)
def test_optional_requests_delay_the_report_only_by_the_grace_period(service, when, fault):
    service.air.fault = service.nws.fault = fault
    start_time = time.monotonic()
    report = get_report(when, PORTLAND)
    assert time.monotonic() - start_time < fetching.GRACE_SECONDS + 2
    assert "°C" in report
    assert "- Not known: air quality\n" in report
    assert "- Official warnings are not known.\n" in report
    assert "CAMS" not in report


@pytest.mark.parametrize("status", [400, 401, 403, 429])
@pytest.mark.parametrize("when", ["now", "1998-07-12"])
def test_exhausted_quota_is_reported_as_the_cause(service, monkeypatch, status, when):
    monkeypatch.setenv("OPEN_METEO_API_KEY", KEY)
    service.fault = service.archive.fault = make_error_reply(status, "Your API key is over quota.")
    with pytest.raises(ToolError, match=r"quota is used up .*over quota"):
        get_report(when)


def test_unrelated_403_gives_only_the_reason(service, monkeypatch):
    monkeypatch.setenv("OPEN_METEO_API_KEY", KEY)
    service.archive.fault = make_error_reply(403, "IP blocked")
    with pytest.raises(ToolError, match=r"refused the request \(HTTP 403: IP blocked\)\.$"):
        get_report("1998-07-12")


def test_air_topic_reports_why_its_request_failed(service):
    service.air.fault = make_error_reply(429, "Daily API request limit exceeded.")
    first, second, *_ = get_report(about="air").splitlines()
    assert first.endswith("air quality not known.")
    assert second == "- Open-Meteo's request limit has been reached. Try again tomorrow."
