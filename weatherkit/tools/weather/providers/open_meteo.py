"""Open-Meteo: forecasts, past weather and air quality, with many places per request."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeVar

from weatherkit.errors import ToolError
from weatherkit.http import client
from weatherkit.http.batching import Batcher, InvalidItemError
from weatherkit.http.cache import get_or_fetch
from weatherkit.language import Text
from weatherkit.places import Place
from weatherkit.places.open_meteo import API_KEY_SETTING, get_api_key, get_base_url
from weatherkit.tools.weather import sky
from weatherkit.tools.weather.providers import errors
from weatherkit.tools.weather.providers.base import Provider, validate_numbers
from weatherkit.tools.weather.readings import (
    HOUR_SECONDS,
    AirData,
    AirReading,
    Hour,
    HourlyTable,
    SunTimes,
    WeatherData,
)

T = TypeVar("T")

NAME = "Open-Meteo"
ARCHIVE_START = date(1940, 1, 1)
AIR_ARCHIVE_START = date(2013, 1, 1)
EPOCH = datetime(1970, 1, 1)

# Each variable counts against the free quota, so daily figures are computed from hourly ones.
# These two tuples follow the order of Hour's fields.
INSTANT_VARIABLES = (
    *("temperature_2m", "apparent_temperature", "relative_humidity_2m"),
    *("wind_speed_10m", "wind_direction_10m", "visibility", "uv_index"),
)
PRECEDING_HOUR_VARIABLES = (
    *("precipitation_probability", "precipitation", "snowfall", "wind_gusts_10m"),
)
HOURLY_VARIABLES = (*INSTANT_VARIABLES, "weather_code", *PRECEDING_HOUR_VARIABLES)
CURRENT_VARIABLES = (*INSTANT_VARIABLES[:4], "weather_code")
FORECAST_ONLY_VARIABLES = {"precipitation_probability", "visibility", "uv_index"}
ARCHIVE_VARIABLES = [name for name in HOURLY_VARIABLES if name not in FORECAST_ONLY_VARIABLES]

FORECAST_QUERY = (
    f"current={','.join(CURRENT_VARIABLES)}&hourly={','.join(HOURLY_VARIABLES)}"
    "&daily=sunrise,sunset&past_days=1&forecast_days=16"
)
ARCHIVE_QUERY = f"hourly={','.join(ARCHIVE_VARIABLES)}&daily=sunrise,sunset"
AIR_VARIABLES = ",".join(AirReading._fields)

# The reasons of an HTTP 403 from the archive that name the plan, or no cause at all.
PLAN_REASON = re.compile(
    rf"\bplan\b|subscription|professional|^(forbidden|{errors.NO_REASON})$", re.IGNORECASE
)
KEY_REQUIRED = Text(
    "This Open-Meteo host needs a key. Set OPEN_METEO_API_KEY.",
    "该 Open-Meteo 服务器需要密钥。请设置 OPEN_METEO_API_KEY。",
)
ARCHIVE_NOT_IN_PLAN = Text(
    "Open-Meteo's archive refused the key (HTTP 403: {reason}). Its Standard plan has no past "
    "weather: check the plan of OPEN_METEO_API_KEY.",
    "Open-Meteo 的历史数据接口拒绝了该密钥（HTTP 403：{reason}）。Standard 套餐不含历史天气，"
    "请确认 OPEN_METEO_API_KEY 的套餐。",
)
BEFORE_AIR_ARCHIVE = Text(
    "Past air quality goes back only to {first}.", "历史空气质量数据最早到 {first}。"
)


class Location(NamedTuple):
    """A cache key and batch item: a place without its name, which depends on the language."""

    latitude: float
    longitude: float
    timezone: str


def fetch_forecast(place: Place) -> Future[WeatherData]:
    """Return the request for the weather from yesterday to 15 days ahead."""
    base_url = get_base_url("OPEN_METEO_URL", "api")
    return _submit_request(f"{base_url}/v1/forecast?{FORECAST_QUERY}", parse_weather, place)


def fetch_archive(place: Place, first: date, last: date) -> Future[WeatherData]:
    """Return the request for the weather on the past days from `first` to `last`."""
    base_url = get_base_url("OPEN_METEO_ARCHIVE_URL", "archive-api")
    query = f"{ARCHIVE_QUERY}&{_format_date_query(first, last, ARCHIVE_START)}"
    return _submit_request(f"{base_url}/v1/archive?{query}", parse_weather, place)


def fetch_air(place: Place) -> Future[AirData]:
    """Return the request for the current and forecast air quality."""
    return _submit_air_request(f"current={AIR_VARIABLES}&past_days=1&forecast_days=7", place)


def fetch_past_air(place: Place, first: date, last: date) -> Future[AirData]:
    """Return the request for past air quality. It fails if `last` precedes the archive."""
    if last < AIR_ARCHIVE_START:
        future: Future[AirData] = client.create_future()
        future.set_exception(ToolError(BEFORE_AIR_ARCHIVE, first=AIR_ARCHIVE_START))
        return future
    return _submit_air_request(_format_date_query(first, last, AIR_ARCHIVE_START), place)


PROVIDER = Provider(
    NAME,
    days_back=1,
    days_ahead=15,
    step_hours=1,
    fetch_forecast=fetch_forecast,
    fetch_air=fetch_air,
)


def _format_date_query(first: date, last: date, min_date: date) -> str:
    """Return the URL query for `first` to `last`, widened by a day within the archive's range."""
    # Add a day at each end: the service splits days by today's UTC offset, not by their own.
    first = max(first - timedelta(1), min_date)
    last = min(last + timedelta(1), datetime.now(UTC).date())
    return f"start_date={first}&end_date={last}"


def _submit_air_request(query: str, place: Place) -> Future[AirData]:
    """Return the air quality request for `place`, with `query` added to its URL."""
    base_url = get_base_url("OPEN_METEO_AIR_URL", "air-quality-api")
    url = f"{base_url}/v1/air-quality?hourly={AIR_VARIABLES}&{query}"
    return _submit_request(url, parse_air, place)


def _submit_request(url: str, parse: Callable[[Any], T], place: Place) -> Future[T]:
    """Return the cached request for `place` at `url`, or add one to the next batch."""
    api_key = get_api_key()
    location = Location(round(place.latitude, 4), round(place.longitude, 4), place.timezone)
    return get_or_fetch(
        (url, api_key, location), lambda: _get_batcher(url, api_key, parse).submit_item(location)
    )


@lru_cache(64)
def _get_batcher(url: str, api_key: str, parse: Callable[[Any], Any]) -> Batcher[Location, Any]:
    """Return the batcher that all requests with this `url` and `api_key` share."""
    return Batcher(partial(_request_batch, url, api_key), parse, client.get_host_semaphore(url))


def _request_batch(url: str, api_key: str, locations: Sequence[Location]) -> list[object]:
    """Fetch `locations` in one blocking request, and return one response for each."""
    params = {
        field: ",".join(str(getattr(location, field)) for location in locations)
        for field in Location._fields
    }
    if api_key:
        params["apikey"] = api_key
    status, body = client.fetch_json(NAME, url, params, client.TIMEOUT_SECONDS)
    if status != 200:
        raise _make_error(url, status, errors.extract_reason(body, api_key), bool(api_key))
    responses = body if isinstance(body, list) else [body]
    if len(responses) != len(locations):
        raise ToolError(client.INVALID_RESPONSE, service=NAME, status=status)
    return responses


def _make_error(url: str, status: int, reason: str, has_key: bool) -> Exception:
    """Return the error for an unsuccessful `status`; InvalidItemError if a location caused it."""
    error = errors.make_http_error(NAME, status, reason)
    if errors.QUOTA_REASON.search(reason):  # its text may also mention the key or the plan
        return error
    if status == 403 and has_key and "/v1/archive" in url and PLAN_REASON.search(reason):
        return ToolError(ARCHIVE_NOT_IN_PLAN, reason=reason)
    if status == 401 and not has_key:
        return ToolError(KEY_REQUIRED)
    if status == 401 or (status == 400 and has_key and "key" in reason.lower()):
        return ToolError(client.BAD_KEY, service=NAME, setting=API_KEY_SETTING)
    is_invalid_location = status == 400 and errors.LOCATION_REASON.search(reason)
    return InvalidItemError(error) if is_invalid_location else error


@errors.convert_parse_errors(NAME)
def parse_weather(body: Any) -> WeatherData:
    """Parse one place's forecast or archive response. Raises ToolError if it is malformed."""
    # All timestamps use the UTC offset at the time of the request, even across a DST change.
    offset, hourly = body["utc_offset_seconds"], body["hourly"]
    codes = [code if code in sky.NAMES else None for code in _get_column(hourly, "weather_code")]
    # A code for rain or snow is derived from the precipitation in the hour before its timestamp.
    hour_codes = tuple(
        end_code if end_code in sky.WET or start_code in sky.WET else start_code
        for start_code, end_code in zip(codes, [*codes[1:], None], strict=True)
    )
    columns = [
        *(_get_column(hourly, name) for name in INSTANT_VARIABLES),
        hour_codes,
        *((*_get_column(hourly, name)[1:], None) for name in PRECEDING_HOUR_VARIABLES),
    ]
    if "current" in body and all(temperature is None for temperature in columns[0]):
        raise ValueError("every temperature is null")  # raised so that it is not cached
    sun_times = {}
    if "sunset" in (daily := body.get("daily", {})):
        for day, *times in zip(daily["time"], daily["sunrise"], daily["sunset"], strict=True):
            if all(times):
                timestamps = (_parse_timestamp(text, offset) for text in times)
                sun_times[date.fromisoformat(day)] = SunTimes(*timestamps)
    table = HourlyTable(_parse_start_times(hourly, offset), columns)
    return WeatherData(_parse_current(body), table, sun_times)


@errors.convert_parse_errors(NAME)
def parse_air(body: Any) -> AirData:
    """Parse one place's air quality response. Raises ToolError if it is malformed."""
    if not body.keys() & {"current", "hourly"}:
        raise ValueError("both current and hourly are missing")
    current = validate_numbers([body.get("current", {}).get(name) for name in AirReading._fields])
    table = HourlyTable([], [])
    if hourly := body.get("hourly"):
        columns = [_get_column(hourly, name) for name in AirReading._fields]
        table = HourlyTable(_parse_start_times(hourly, body["utc_offset_seconds"]), columns)
    return AirData(AirReading(*current), table)


def _parse_current(body: Any) -> Hour | None:
    """Return the current conditions in the response `body`, or None if it has none."""
    if "current" not in body:
        return None
    current = body["current"]
    *instant_values, code = validate_numbers([current.get(name) for name in CURRENT_VARIABLES])
    start = _parse_timestamp(current["time"], body["utc_offset_seconds"])
    return Hour(start, *instant_values)._replace(sky=sky.get_most_severe([code]))


def _parse_start_times(hourly: Any, offset: int) -> range:
    """Return the Unix time of each hourly row, or raise ValueError if they are not hourly."""
    # In half-hour zones the rows fall on whole UTC hours: India's "14:00" row is for 14:30.
    whole_hour_offset = int(offset / HOUR_SECONDS) * HOUR_SECONDS
    first, last = (_parse_timestamp(hourly["time"][index], whole_hour_offset) for index in (0, -1))
    start_times = range(first, last + HOUR_SECONDS, HOUR_SECONDS)
    if len(start_times) != len(hourly["time"]):
        raise ValueError("hourly.time does not have one row per hour")
    return start_times


def _get_column(hourly: Any, name: str) -> tuple[Any, ...]:
    """Return the validated hourly values of the variable `name`; all None if it is absent."""
    column: list[Any] = hourly.get(name) or [None] * len(hourly["time"])
    if len(validate_numbers(column)) != len(hourly["time"]):
        raise ValueError(f"hourly.{name} and hourly.time differ in length")
    return tuple(column)  # unlike a cached list, it is not scanned by every garbage collection


def _parse_timestamp(local_time: str, offset: int) -> int:
    """Convert the ISO `local_time`, `offset` seconds ahead of UTC, to Unix time."""
    return int((datetime.fromisoformat(local_time) - EPOCH).total_seconds() - offset)
