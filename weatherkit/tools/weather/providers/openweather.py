"""OpenWeatherMap 2.5: current weather and five days in three-hour steps, one place per request."""

import time
from concurrent.futures import Future
from datetime import date, datetime
from functools import partial
from itertools import pairwise
from typing import Any
from zoneinfo import ZoneInfo

from weatherkit import settings
from weatherkit.errors import ToolError
from weatherkit.http import client
from weatherkit.http.cache import get_or_fetch
from weatherkit.language import Text
from weatherkit.places import Place
from weatherkit.places.timezones import load_zone
from weatherkit.tools.weather.providers import errors
from weatherkit.tools.weather.providers.base import Provider, validate_numbers
from weatherkit.tools.weather.readings import (
    HOUR_SECONDS,
    SNOW_CM_PER_MM,
    Hour,
    HourlyTable,
    SunTimes,
    WeatherData,
)

NAME = "OpenWeatherMap"
API_KEY_SETTING = "OPENWEATHER_API_KEY"
ENDPOINTS = ("/weather", "/forecast")
MAX_CONCURRENT_REQUESTS = 10
STEP_HOURS = 3
KMH_PER_MS = 3.6
# These fields of a step describe the interval before its timestamp.
INTERVAL_FIELDS = ("sky", "rain_chance", "precipitation", "snowfall")

KEY_NOT_ACTIVE = Text(
    "{error} A new key can take two hours to start working.",
    "{error}新密钥最长需要两小时才能生效。",
)
KEY_PARTLY_VALID = Text(
    "OpenWeatherMap accepts the key for {accepted} but rejects it for {rejected} (HTTP 401). "
    "Check that the plan of OPENWEATHER_API_KEY covers both, or unset it to use Open-Meteo.",
    "该密钥可用于 OpenWeatherMap 的 {accepted} 接口，但被 {rejected} 接口拒绝（HTTP 401）。"
    "请确认 OPENWEATHER_API_KEY 的套餐包含这两个接口，或将其留空以改用 Open-Meteo。",
)

# By OpenWeatherMap's condition ID.
WMO_CODES = {
    **dict.fromkeys(range(200, 233), 95),
    **{300: 51, 301: 53, 302: 55, 310: 51, 311: 53, 312: 55, 313: 81, 314: 82, 321: 80},
    **{500: 61, 501: 63, 502: 65, 503: 65, 504: 65, 511: 66, 520: 80, 521: 81, 522: 82, 531: 81},
    **{600: 71, 601: 73, 602: 75, 620: 85, 621: 85, 622: 86},
    **dict.fromkeys(range(611, 617), 68),
    **{701: 10, 711: 4, 721: 5, 731: 6, 741: 45, 751: 6, 761: 6, 762: 4, 771: 18, 781: 19},
    **{800: 0, 801: 1, 802: 2, 803: 2, 804: 3},
}


def fetch_forecast(place: Place) -> Future[WeatherData]:
    """Return the request for the current weather and the forecast."""
    base_url = settings.get_url("OPENWEATHER_URL", "https://api.openweathermap.org")
    api_key = settings.get(API_KEY_SETTING)
    arguments = (base_url, api_key, place.latitude, place.longitude, place.timezone)
    request = partial(_request_forecast, *arguments)
    return get_or_fetch(arguments, lambda: client.run_in_background(request))


PROVIDER = Provider(
    NAME, days_back=0, days_ahead=5, step_hours=STEP_HOURS, fetch_forecast=fetch_forecast
)


def _request_forecast(
    base_url: str, api_key: str, latitude: float, longitude: float, timezone: str
) -> WeatherData:
    """Fetch both ENDPOINTS concurrently and parse them, blocking. Raise ToolError on a failure."""
    params = {"lat": str(latitude), "lon": str(longitude), "units": "metric", "appid": api_key}

    def request_endpoint(path: str) -> tuple[int, Any]:
        url = f"{base_url}/data/2.5{path}"
        return client.fetch_with_host_limit(
            NAME, url, params, client.TIMEOUT_SECONDS, MAX_CONCURRENT_REQUESTS
        )

    requests = [client.run_in_background(partial(request_endpoint, path)) for path in ENDPOINTS]
    statuses, bodies = zip(*(request.result() for request in requests), strict=True)
    if sorted(statuses) == [200, 401]:
        accepted, rejected = ENDPOINTS if statuses[0] == 200 else reversed(ENDPOINTS)
        raise ToolError(KEY_PARTLY_VALID, accepted=accepted, rejected=rejected)
    if 401 in statuses:
        error = ToolError(client.BAD_KEY, service=NAME, setting=API_KEY_SETTING)
        raise ToolError(KEY_NOT_ACTIVE, error=error)
    for status, body in zip(statuses, bodies, strict=True):
        if status != 200:
            raise errors.make_http_error(NAME, status, errors.extract_reason(body, api_key))
    return parse_forecast(load_zone(timezone), *bodies)


@errors.convert_parse_errors(NAME)
def parse_forecast(zone: ZoneInfo, current_body: Any, forecast_body: Any) -> WeatherData:
    """Parse both responses, expanding steps to hours so that a window can start at any hour.

    Raises:
        ToolError: A response is malformed.
    """

    def get_date(timestamp: float) -> date:
        # Use `zone`, because the response's UTC offset ignores an upcoming DST change.
        return datetime.fromtimestamp(timestamp, zone).date()

    def find_nearest_step(start: float, *steps: Hour) -> Hour:
        # Prefer a step of the same date, so that no day takes its high or low from another.
        same_day = [step for step in steps if get_date(step.start) == get_date(start)]
        return min(same_day or steps, key=lambda step: abs(step.start - start))

    current = _parse_step(current_body)
    hours = []
    for previous, step in pairwise([current, *map(_parse_step, forecast_body["list"])]):
        interval_values = {name: getattr(step, name) for name in INTERVAL_FIELDS}
        end = int(step.start)
        for start in range(end - STEP_HOURS * HOUR_SECONDS, end, HOUR_SECONDS):
            if start + HOUR_SECONDS > time.time():  # a forecast is no record of past hours
                nearest = find_nearest_step(start, previous, step)
                hours.append(nearest._replace(start=start, **interval_values))
    start_times, *columns, _air = zip(*hours, strict=True)

    times: list[Any] = [(current_body.get("sys") or {}).get(name) for name in SunTimes._fields]
    sun_times = {get_date(times[0]): SunTimes(*map(float, times))} if all(times) else {}
    current = current._replace(precipitation=None, snowfall=None)
    return WeatherData(current, HourlyTable(start_times, columns), sun_times)


def _parse_step(entry: Any) -> Hour:
    """Convert a three-hour `entry` to an `Hour`, with its amounts as hourly rates."""
    # temp_min and temp_max are the spread across the city, not the daily range, and are ignored.
    main, wind = entry["main"], entry.get("wind") or {}
    rain_mm, snow_mm = ((entry.get(kind) or {}).get("3h") or 0 for kind in ("rain", "snow"))
    return Hour(
        float(entry["dt"]),
        temperature=_parse_number(main.get("temp")),
        feels_like=_parse_number(main.get("feels_like")),
        humidity=_parse_number(main.get("humidity")),
        wind=_parse_number(wind.get("speed"), KMH_PER_MS),
        wind_direction=_parse_number(wind.get("deg")),
        visibility=_parse_number(entry.get("visibility")),
        sky=WMO_CODES.get(entry["weather"][0]["id"]) if entry.get("weather") else None,
        rain_chance=_parse_number(entry.get("pop"), 100),
        precipitation=_parse_number(rain_mm + snow_mm, 1 / STEP_HOURS),
        snowfall=_parse_number(snow_mm, SNOW_CM_PER_MM / STEP_HOURS),
        gusts=_parse_number(wind.get("gust"), KMH_PER_MS),
    )


def _parse_number(value: object, scale: float = 1) -> float | None:
    """Return `value` times `scale`, or None for null. Raise ValueError if it is invalid."""
    (number,) = validate_numbers([value])
    return None if number is None else number * scale
