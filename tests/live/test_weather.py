"""The real weather services still answer as the loopback ones do."""

import asyncio
import re
from datetime import date, timedelta

import pytest

from weatherkit import settings
from weatherkit.places.geocoder import geocode_query
from weatherkit.places.open_meteo import get_base_url
from weatherkit.tools import get_weather

pytestmark = pytest.mark.live


def fetch_report(city, when, about=None):
    result = asyncio.run(get_weather(city, when, "metric", about))
    assert result["status"] == "success", result
    return result["report"]


def has_plausible_temperatures(text):
    degrees = [float(number) for number in re.findall(r"(-?[\d.]+)°C", text)]
    return bool(degrees) and all(-40 < value < 50 for value in degrees)


@pytest.fixture
def open_meteo(require_reachable, monkeypatch):
    """Select Open-Meteo, and skip the test if it is unreachable."""
    monkeypatch.delenv("OPENWEATHER_API_KEY", raising=False)
    require_reachable(get_base_url("OPEN_METEO_URL", "api"))


def test_forecast(open_meteo):
    week = fetch_report("Berlin", "7 days")
    assert len(re.findall(r"^- \w+ [\d-]{10}: .*high .*chance of", week, re.MULTILINE)) == 7
    assert has_plausible_temperatures(week)
    assert re.search(r"Now: .*humidity \d+%", fetch_report("Berlin", "now"))
    expected = {"wind": "gusts", "humidity": "%", "uv": "UV index up", "fog": "visibility"}
    for about, pattern in (expected | {"sun": r"sunrise \d"}).items():
        assert re.search(pattern, fetch_report("Berlin", "tomorrow", about))


def test_several_places_in_one_request(open_meteo):
    async def fetch_both():
        return await asyncio.gather(get_weather("Lima"), get_weather("Mumbai"))

    assert all(has_plausible_temperatures(result["report"]) for result in asyncio.run(fetch_both()))


def test_air(open_meteo, require_reachable):
    require_reachable(get_base_url("OPEN_METEO_AIR_URL", "air-quality-api"))
    assert re.search(r"now US AQI \d+", fetch_report("Beijing", "now", "air"))
    assert re.search(r"AQI 估算值 \d+", fetch_report("北京", "明天", "air"))


@pytest.mark.parametrize("day", [date(1998, 7, 12), date.today() - timedelta(3)])
def test_archive(require_reachable, day):
    require_reachable(get_base_url("OPEN_METEO_ARCHIVE_URL", "archive-api"))
    past = fetch_report("Paris", str(day))
    assert has_plausible_temperatures(past)
    assert "Not known" not in past


def test_geocoder(require_reachable):
    require_reachable(get_base_url("OPEN_METEO_GEOCODING_URL", "geocoding-api"))
    entries = [match.entry for match in asyncio.run(geocode_query("Hallstatt"))]
    assert ("AT", "Europe/Vienna") in [(entry.country, entry.timezone) for entry in entries]


def test_official_warnings(open_meteo, require_reachable):
    require_reachable(settings.get_url("NWS_URL", "https://api.weather.gov"))
    assert re.search(
        "no official warnings issued|issued by", fetch_report("Miami", "now", "warnings")
    )


def test_openweather(require_reachable):
    if not settings.get("OPENWEATHER_API_KEY"):
        pytest.skip("OPENWEATHER_API_KEY is not set")
    require_reachable(settings.get_url("OPENWEATHER_URL", "https://api.openweathermap.org"))
    for when in ("now", "3 days"):
        assert has_plausible_temperatures(fetch_report("London", when))
    assert "OpenWeather" in fetch_report("London", "tomorrow", "wind")
