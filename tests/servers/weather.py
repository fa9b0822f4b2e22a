"""Loopback weather services, with synthetic weather and the real services' quirks."""

import math
import re
import threading
import time
from contextlib import nullcontext
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from itertools import pairwise, starmap

from tests.servers.base import Reply, Server
from weatherkit.http import cache
from weatherkit.places.timezones import list_zone_keys, load_zone

HOUR_SECONDS, DAY_SECONDS = 3600, 86400
EPOCH = date(1970, 1, 1)
START_TIME = time.time()
ZONES = list_zone_keys()
HOURLY = {
    *("temperature_2m", "apparent_temperature", "relative_humidity_2m", "weather_code"),
    *("precipitation", "precipitation_probability", "snowfall", "uv_index", "visibility"),
    *("wind_speed_10m", "wind_direction_10m", "wind_gusts_10m"),
}
ARCHIVE_VARIABLES = HOURLY - {"precipitation_probability", "uv_index", "visibility"}
# These describe the hour before a row's timestamp, as does a weather code for rain or snow.
PRECEDING_HOUR_VARIABLES = (
    "precipitation",
    "precipitation_probability",
    "snowfall",
    "wind_gusts_10m",
)
DAILY = {
    "weather_code": ("weather_code", max),
    "temperature_2m_max": ("temperature_2m", max),
    "temperature_2m_min": ("temperature_2m", min),
    "precipitation_sum": ("precipitation", sum),
    "precipitation_probability_max": ("precipitation_probability", max),
    "wind_speed_10m_max": ("wind_speed_10m", max),
    "uv_index_max": ("uv_index", max),
}
AIR = {
    **{"us_aqi": 65, "pm2_5": 22.1, "pm10": 28.2, "ozone": 42.0},
    **{"nitrogen_dioxide": 11.2, "sulphur_dioxide": 2.5, "carbon_monoxide": 229.0},
}
AIR_DAYS = 5  # outside Europe; later hours are null
OPENWEATHER_IDS = {0: 800, 1: 801, 2: 802, 3: 804, 61: 500, 63: 501, 65: 502, 75: 602, 95: 211}


def get_seed(latitude, longitude):
    """Return a seed that is constant within a grid cell, as a real model's output is."""
    return round(float(latitude) * 10) * 7 + round(float(longitude) * 10) * 13


def get_hour_weather(latitude, longitude, timestamp):
    """Return an hour's readings: warmest at 15:00 solar time, with rain every third afternoon."""
    seed = get_seed(latitude, longitude)
    day, hour = divmod(int(timestamp // HOUR_SECONDS) + round(float(longitude) / 15), 24)
    is_wet = (seed + day) % 3 == 0 and 14 <= hour <= 17
    temperature = (
        seed % 251 / 10 + (seed + day * 5) % 17 / 4 + 4 * math.cos((hour - 15) * math.pi / 12)
    )
    return {
        "temperature_2m": round(temperature, 1),
        "apparent_temperature": round(temperature - 1.5, 1),
        "relative_humidity_2m": 40 + seed % 50,
        "weather_code": 63 if is_wet else (seed + day) % 4,
        "precipitation": 1.5 if is_wet else 0.0,
        "precipitation_probability": 80 if is_wet else (seed + day) % 4 * 5,
        "snowfall": 0.0,
        "visibility": 8000.0 if is_wet else 24140.0,
        "wind_speed_10m": 5.0 + (seed + day) % 20,
        "wind_direction_10m": (seed + day * 50) % 360,
        "wind_gusts_10m": 12.0 + (seed + day) % 20,
        "uv_index": max(0, 1 + seed % 8 - abs(hour - 12)),
    }


def make_row(before, after):
    """Return Open-Meteo's row for the timestamp between two hours."""
    is_wet = any((hour["weather_code"] or 0) > 50 for hour in (before, after))
    return after | {
        name: before[name] for name in (*PRECEDING_HOUR_VARIABLES, *["weather_code"] * is_wet)
    }


class Host(Server):
    """One weather host. Set `fault` to a Reply, or to a function of the request giving one."""

    def __init__(self, delay):
        super().__init__()
        self.delay = delay
        self.fault = None
        self.open_count = self.max_open_count = self.refused_count = 0
        self.is_serial = False  # as the free service treats each IP address
        self._counter_lock, self._serial_lock = threading.Lock(), threading.Lock()

    def answer(self, request):
        """Return HTTP 429 beyond five open requests, and otherwise the fault or the response."""
        with self._counter_lock:
            if self.open_count >= 5 and request.path.startswith("/v1/"):
                self.refused_count += 1
                return make_error_reply(429, "Too many concurrent requests")
            self.open_count += 1
            self.max_open_count = max(self.max_open_count, self.open_count)
        try:
            with self._serial_lock if self.is_serial else nullcontext():
                deadline = time.monotonic() + self.delay
                reply = self.fault(request) if callable(self.fault) else self.fault
                if not self.fault:
                    reply = self.serve(request)
                self.closing.wait(deadline - time.monotonic())
                return reply
        finally:
            with self._counter_lock:
                self.open_count -= 1

    def serve(self, request):
        """Return the response when no fault is set."""
        if len(request.handler.path) > 8192:
            return Reply(b"<h1>URI Too Long</h1>", 414)
        query = request.query
        known = {"/v1/air-quality": AIR, "/v1/archive": ARCHIVE_VARIABLES}.get(request.path, HOURLY)
        sections = {"current": known, "hourly": known, "daily": {*DAILY, "sunrise", "sunset"}}
        for section, names in sections.items():
            if unknown := set(get_variables(query, section)) - set(names):
                return make_error_reply(
                    400, f"Cannot initialize from invalid String value {unknown.pop()}"
                )
        if reason := validate_dates(request):
            return make_error_reply(400, reason)
        latitudes, longitudes = query["latitude"].split(","), query["longitude"].split(",")
        zones = query.get("timezone", "GMT").split(",")
        if not ZONES.issuperset(zones):
            return make_error_reply(400, "Invalid timezone")
        if invalid := [value for value in map(float, latitudes) if abs(value) > 90]:
            return make_error_reply(
                400, f"Latitude must be in range of -90 to 90°. Given: {invalid[0]}."
            )
        zones *= len(latitudes) if len(zones) == 1 else 1
        places = zip(latitudes, longitudes, zones, strict=True)
        replies = [self.build_open_meteo_body(query, *place) for place in places]
        for index, reply in enumerate(replies[1:], start=1):
            reply["location_id"] = index
        return Reply(replies if len(replies) > 1 else replies[0])

    def build_open_meteo_body(self, query, latitude, longitude, zone):
        """Return Open-Meteo's response body for one location."""
        offset = int(datetime.now(load_zone(zone)).utcoffset().total_seconds())
        reply = {
            "latitude": round(float(latitude), 1),
            "longitude": round(float(longitude), 1),
            "utc_offset_seconds": offset,
            "timezone": zone,
        }
        if "current" in query:
            now = self.get_current_weather(latitude, longitude)
            reply["current"] = {
                "time": format_timestamp(time.time() // 900 * 900 + offset),
                "interval": 900,
            }
            reply["current"] |= {name: now[name] for name in get_variables(query, "current")}
        if "hourly" in query or "daily" in query:
            reply |= self.build_hourly_and_daily(query, latitude, longitude, offset)
        return reply

    def build_hourly_and_daily(self, query, latitude, longitude, offset):
        """Return the "hourly" and "daily" sections for the days in `query`."""
        shift = (
            int(offset / HOUR_SECONDS) * HOUR_SECONDS
        )  # one offset for the range, cut to whole hours
        today = int(time.time() + shift) // DAY_SECONDS
        days = range(
            today - int(query.get("past_days", 0)), today + int(query.get("forecast_days", 7))
        )
        if "start_date" in query:
            first, last = (date.fromisoformat(query[end]) for end in ("start_date", "end_date"))
            days = range((first - EPOCH).days, (last - EPOCH).days + 1)
        times = range(days.start * DAY_SECONDS, days.stop * DAY_SECONDS, HOUR_SECONDS)
        hours = self.make_rows(
            latitude, longitude, range(times.start - shift, times.stop - shift, HOUR_SECONDS)
        )
        daily = {
            name: [
                round(aggregate(hour[source] for hour in hours[index : index + 24]), 1)
                for index in range(0, len(hours), 24)
            ]
            for name, (source, aggregate) in DAILY.items()
            if name in get_variables(query, "daily")
        }
        noon = (12 * HOUR_SECONDS - round(float(longitude) * 240) + offset) % DAY_SECONDS
        daily["sunrise"] = [
            format_timestamp(day * DAY_SECONDS + noon - 6 * HOUR_SECONDS) for day in days
        ]
        daily["sunset"] = [
            format_timestamp(day * DAY_SECONDS + noon + 6 * HOUR_SECONDS) for day in days
        ]
        return {
            "hourly": {"time": format_timestamps(times)}
            | {name: [hour[name] for hour in hours] for name in get_variables(query, "hourly")},
            "daily": {"time": [str(EPOCH + timedelta(day)) for day in days]}
            | {name: daily[name] for name in get_variables(query, "daily")},
        }

    def make_rows(self, latitude, longitude, timestamps):
        """Return a row of readings for each of `timestamps`."""
        hour_starts = range(timestamps.start - HOUR_SECONDS, timestamps.stop, HOUR_SECONDS)
        return [
            *starmap(
                make_row,
                pairwise(
                    self.get_hour_weather(latitude, longitude, start) for start in hour_starts
                ),
            )
        ]

    get_hour_weather = staticmethod(
        get_hour_weather
    )  # replace it on a server to choose the weather

    def get_current_weather(self, latitude, longitude):
        """Return the current readings, which stay constant if a test crosses an hour."""
        return self.get_hour_weather(latitude, longitude, START_TIME)


class AirHost(Host):
    """Open-Meteo's air quality service."""

    def get_hour_weather(self, _latitude, _longitude, _instant):
        return AIR

    def make_rows(self, latitude, longitude, timestamps):
        end, nulls = time.time() + AIR_DAYS * DAY_SECONDS, dict.fromkeys(AIR)
        return [
            self.get_hour_weather(latitude, longitude, timestamp) if timestamp < end else nulls
            for timestamp in timestamps
        ]


class WarningsHost(Host):
    """The US National Weather Service. Every point has the `alerts`, from `make_alert`."""

    def __init__(self, delay):
        super().__init__(delay)
        self.alerts = []

    def serve(self, request):
        if request.path != "/alerts/active":
            return Reply({"title": "Not Found", "status": 404, "detail": "Not Found"}, 404)
        if request.headers.get("user-agent", "python-").startswith("python-"):
            return Reply(b"<h1>Access Denied</h1>", 403)
        if not re.fullmatch(r"(-?\d+(\.\d{1,4})?,?){2}", request.query["point"]):
            return Reply({"title": "Bad Request", "status": 400, "detail": "Invalid point"}, 400)
        statuses = request.query.get("status", "actual,test").split(",")
        features = [
            {"type": "Feature", "geometry": None, "properties": properties}
            for properties in self.alerts
            if properties["status"].lower() in statuses
        ]
        body = {"type": "FeatureCollection", "features": features}
        return Reply(body, headers={"Content-Type": "application/geo+json"})


class WeatherServer(Host):
    """Forecasts from both services. `air`, `archive` and `nws` are hosts with their own faults."""

    def __init__(self, delay=0.0):
        super().__init__(delay)
        self.air, self.archive, self.nws = AirHost(delay), Host(delay), WarningsHost(delay)
        self.others = (self.air, self.archive, self.nws)
        self.env = {
            "OPEN_METEO_URL": self.url,
            "OPEN_METEO_AIR_URL": self.air.url,
            "OPEN_METEO_ARCHIVE_URL": self.archive.url,
            "NWS_URL": self.nws.url,
            "OPENWEATHER_URL": self.url,
        }

    def __enter__(self):
        cache.clear_cache()  # the OS may have reused an earlier server's port
        for host in self.others:
            host.__enter__()
        return super().__enter__()

    def __exit__(self, *_):
        for host in self.others:
            host.__exit__()
        super().__exit__()

    @property
    def total_refused_count(self):
        """The number of requests that got HTTP 429 for exceeding the concurrency limit."""
        return sum(host.refused_count for host in (self, *self.others))

    def get_current_temperature(self, latitude, longitude):
        """Return the current temperature in °C."""
        return self.get_current_weather(latitude, longitude)["temperature_2m"]

    def serve(self, request):
        if request.path.startswith("/v1/"):
            return super().serve(request)
        query = request.query
        if not query.get("appid"):
            return Reply({"cod": 401, "message": "Invalid API key."}, 401)
        place, metric, now = (query["lat"], query["lon"]), query.get("units"), int(time.time())
        if request.path == "/data/2.5/weather":
            noon = (
                now // DAY_SECONDS * DAY_SECONDS
                + 12 * HOUR_SECONDS
                - round(float(query["lon"]) * 240)
            )
            noon += round((now - noon) / DAY_SECONDS) * DAY_SECONDS
            sun = {"sunrise": noon - 6 * HOUR_SECONDS, "sunset": noon + 6 * HOUR_SECONDS}
            return Reply(
                make_openweather_entry(self.get_current_weather(*place), now, metric)
                | {"sys": sun, "cod": 200}
            )
        steps = []
        for step in range(1, 41):
            timestamp = (now // (3 * HOUR_SECONDS) + step) * 3 * HOUR_SECONDS
            before = [
                self.get_hour_weather(*place, timestamp - offset * HOUR_SECONDS)
                for offset in (1, 2, 3)
            ]
            wettest = max(before, key=lambda hour: hour["precipitation_probability"])
            precipitation = sum(hour["precipitation"] for hour in before)
            entry = make_openweather_entry(
                make_row(wettest, self.get_hour_weather(*place, timestamp)), timestamp, metric
            )
            entry["pop"] = wettest["precipitation_probability"] / 100
            steps.append(entry | ({"rain": {"3h": precipitation}} if precipitation else {}))
        return Reply({"cod": "200", "cnt": 40, "list": steps})


def make_openweather_entry(weather, timestamp, units):
    """Convert `weather` to an entry of OpenWeatherMap's response."""
    zero = 0 if units == "metric" else 273.15
    temperature = weather["temperature_2m"] + zero
    return {
        "dt": timestamp,
        "main": {
            "temp": temperature,
            "feels_like": weather["apparent_temperature"] + zero,
            "temp_min": temperature - 9,  # the spread across the city, not the day's range
            "temp_max": temperature + 9,
            "humidity": weather["relative_humidity_2m"],
        },
        "weather": [{"id": OPENWEATHER_IDS[weather["weather_code"]]}],
        "wind": {
            "speed": round(weather["wind_speed_10m"] / 3.6, 2),
            "deg": weather["wind_direction_10m"],
            "gust": round(weather["wind_gusts_10m"] / 3.6, 2),
        },
    }


def make_alert(event, onset, ends, **overrides):
    """Return an alert's properties. `onset` and `ends` are ISO times with an offset."""
    return {
        **{"event": event, "onset": onset, "effective": onset, "ends": ends, "expires": ends},
        **{"status": "Actual", "messageType": "Alert", "severity": "Moderate"},
        **{"senderName": "NWS Portland OR", "headline": f"{event} issued"},
    } | overrides


def validate_dates(request):
    """Return Open-Meteo's error message for an invalid date range in `request`, or None."""
    query, today = request.query, str(datetime.now(UTC).date())
    if request.path != "/v1/archive" and "start_date" not in query:
        return None
    if not {"start_date", "end_date"} <= query.keys():
        return "Both 'start_date' and 'end_date' must be set"
    if {"past_days", "forecast_days"} & query.keys():
        return "Parameter 'forecast_days' is mutually exclusive with 'start_date' and 'end_date'"
    earliest = "1940-01-01" if request.path == "/v1/archive" else "2013-01-01"
    if not earliest <= query["start_date"] <= query["end_date"] <= today:
        return f"Parameter 'start_date' is out of allowed range from {earliest} to {today}"
    return None


def hang(request):
    """A fault that blocks until the server stops."""
    request.handler.server.closing.wait()


def make_error_reply(status, reason):
    """Return an error response in Open-Meteo's format."""
    return Reply({"error": True, "reason": reason}, status)


def get_variables(query, section):
    """Return the variables that `query` requests for `section`, such as "hourly"."""
    return query[section].split(",") if section in query else []


def format_timestamp(local_seconds):
    """Return local seconds since 1970 as an ISO time, to the minute."""
    return (datetime(1970, 1, 1) + timedelta(seconds=local_seconds)).isoformat()[:16]


@lru_cache(None)
def format_timestamps(times):
    """Apply `format_timestamp` to each of `times`."""
    return tuple(map(format_timestamp, times))
