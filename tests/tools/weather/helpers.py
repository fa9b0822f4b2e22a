"""Places, weather fixtures and request helpers for the weather tests."""

import asyncio
import os
from datetime import datetime

from weatherkit.places import Place
from weatherkit.places.timezones import load_zone
from weatherkit.tools.weather import build_weather_report
from weatherkit.tools.weather.units import get_units

HANGZHOU = Place("Hangzhou, Zhejiang, China", 30.29, 120.16, "Asia/Shanghai", country="CN")
MOSCOW = Place("Moscow, Russia", 55.75, 37.62, "Europe/Moscow")
DELHI = Place("Delhi, India", 28.65, 77.23, "Asia/Kolkata")
TORONTO = Place("Toronto, Ontario, Canada", 43.7, -79.4, "America/Toronto")
PORTLAND = Place("Portland, Oregon", 45.523456, -122.67621, "America/Los_Angeles", country="US")
MILD = {
    **{"temperature_2m": 20.0, "apparent_temperature": 19.0, "relative_humidity_2m": 55},
    **{"weather_code": 0, "precipitation": 0.0, "precipitation_probability": 0, "snowfall": 0.0},
    **{"wind_speed_10m": 16.1, "wind_direction_10m": 45, "wind_gusts_10m": 30.0},
    **{"uv_index": 1, "visibility": 24000.0},
}
RAIN = {"weather_code": 63, "precipitation": 2.0, "precipitation_probability": 90}
STORM = RAIN | {"weather_code": 95}


def make_temperature(celsius):
    """Return readings whose air and feels-like temperatures are `celsius`."""
    return {"temperature_2m": celsius, "apparent_temperature": celsius}


SNOW = RAIN | make_temperature(-3.0) | {"weather_code": 73, "precipitation": 0.7, "snowfall": 0.5}


def set_clock(time_machine, local_time, place=HANGZHOU):
    """Set the clock to the ISO `local_time` at `place`."""
    local_datetime = datetime.fromisoformat(local_time).replace(tzinfo=load_zone(place.timezone))
    time_machine.move_to(local_datetime.timestamp())


def use_openweather():
    """Select OpenWeatherMap as the provider."""
    os.environ["OPENWEATHER_API_KEY"] = "secret-key"


def get_report(when="now", place=HANGZHOU, units="metric", about=None):
    """Return the text of the weather report."""
    return asyncio.run(build_weather_report(place, when, get_units(units), about)).format()


def get_answer(about, when="tomorrow", place=HANGZHOU):
    """Return the first line of the report, without its place and days."""
    return get_report(when, place, about=about).splitlines()[0].partition(": ")[2]


def set_weather(host, get_overrides=lambda _: {}, place=HANGZHOU, default=MILD):
    """Serve `default`, overridden by `get_overrides(local start time of each hour)`."""
    zone = load_zone(place.timezone)
    host.get_hour_weather = lambda _lat, _lon, timestamp: (
        default | get_overrides(datetime.fromtimestamp(timestamp, zone))
    )
    host.get_current_weather = lambda *_: default | get_overrides(datetime.now(zone))


def override_hours(hours, weather, days=range(32)):
    """Return overrides for `set_weather` that apply `weather` in `hours` of `days`."""
    return lambda time: weather if time.hour in hours and time.day in days else {}


def override_all_hours(weather):
    """Return overrides for `set_weather` that always apply `weather`."""
    return lambda _: weather


def edit_replies(server, edit):
    """Make `server` pass each response body to `edit` before sending it."""

    def send_edited_reply(request):
        reply = server.serve(request)
        edit(reply.body)
        return reply

    server.fault = send_edited_reply
