"""Start the requests that a question needs, and wait for each within its own deadline."""

import time
from concurrent.futures import Future
from contextlib import suppress
from datetime import date, datetime, timedelta
from itertools import starmap
from typing import NamedTuple

from weatherkit.errors import ToolError
from weatherkit.http import client
from weatherkit.places import Place
from weatherkit.tools.dates.date_range import DateRange
from weatherkit.tools.weather.date_limits import check_date_range
from weatherkit.tools.weather.providers import get_provider, nws, open_meteo
from weatherkit.tools.weather.providers.base import Provider
from weatherkit.tools.weather.readings import AirData, Alert, WeatherData
from weatherkit.tools.weather.report.alerts import prepend_alerts
from weatherkit.tools.weather.topics import TopicSpec
from weatherkit.tools.weather.units import Units
from weatherkit.tools.weather.window import (
    WeatherWindow,
    extract_period,
    get_bounds,
    get_current_conditions,
)

GRACE_SECONDS = 0.5  # the extra wait for air quality and alerts once the weather has arrived


class Requests(NamedTuple):
    """The pending requests that cover a day. A report can be built without `air` and `alerts`."""

    provider: Provider
    weather: Future[WeatherData]
    air: Future[AirData] | None = None
    alerts: Future[list[Alert]] | None = None


def start_forecast_requests(place: Place) -> Requests:
    """Start every forecast request for `place`, so that follow-up questions hit the cache."""
    provider = get_provider()
    return Requests(
        provider,
        provider.fetch_forecast(place),
        provider.fetch_air(place) if provider.fetch_air else None,
        nws.fetch_alerts(place) if place.country in nws.COUNTRIES else None,
    )


async def fetch_window(
    place: Place,
    dates: DateRange,
    now: datetime,
    units: Units,
    topic: TopicSpec | None,
    deadline: float,
) -> tuple[WeatherWindow, list[Provider]]:
    """Return the readings for `dates`, and the providers that supplied them.

    Args:
        now: The current time at `place`.
        topic: Data that it requires is awaited until `deadline`; other data for GRACE_SECONDS.
        deadline: A value of `time.monotonic()`.

    Raises:
        ToolError: `dates` is out of range, or the weather request failed.
    """
    check_date_range(dates, now.date(), get_provider(), place)
    days = dates.list_dates()
    bounds = {day: get_bounds(day, dates.hours, now) for day in days}
    past_days = [day for day in days if bounds[day][1] <= now.timestamp()]
    is_past = past_days == days
    is_current = len(days) == 1 and not is_past and bounds[days[0]][0] <= now.timestamp()
    requires_air = bool(topic and "air" in topic.required)
    requires_alerts = bool(topic and topic.lists_alerts)

    requests = _start_requests(place, days, past_days, now.date(), requires_air)
    alert_request = None if is_past else requests[days[-1]].alerts
    try:
        weather = {
            day: await client.await_result(future, provider.name, deadline - time.monotonic())
            for day, (provider, future, _, _) in requests.items()
        }
    except ToolError as error:
        alerts = await _await_alerts(alert_request, time.monotonic() + GRACE_SECONDS, now)
        raise prepend_alerts(error, alerts, now) from None

    grace_deadline = min(time.monotonic() + GRACE_SECONDS, deadline)
    air: dict[date, AirData] = {}
    air_error = None
    if requires_air or (not is_past and (not topic or "air" in topic.optional)):
        air, air_error = await _await_air(requests, deadline if requires_air else grace_deadline)
    alerts = await _await_alerts(
        alert_request, deadline if requires_alerts else grace_deadline, now
    )
    # A question about the current alerts includes those already issued for later days.
    if alerts and not (requires_alerts and is_current):
        alerts = [alert for alert in alerts if any(starmap(alert.overlaps, bounds.values()))]

    periods = (extract_period(day, dates.hours, now, weather[day], air.get(day)) for day in days)
    current = get_current_conditions(now, weather[days[0]], air.get(days[0]))
    window = WeatherWindow(
        days,
        dates.hours,
        [period for period in periods if period.hours],
        now,
        units,
        is_past,
        current=current if is_current else None,
        alerts=alerts,
        has_alert_service=bool(alert_request),
        topic_alerts=topic.filter_alerts(alerts or ()) if topic else (),
        air_error=air_error,
    )
    return window, list(dict.fromkeys(request.provider for request in requests.values()))


def _start_requests(
    place: Place, days: list[date], past_days: list[date], today: date, requires_air: bool
) -> dict[date, Requests]:
    """Start the archive and forecast requests for `days`, and return them by day."""
    requests = {}
    # The forecast includes `days_back` past days, which saves an archive request for yesterday.
    if past_days and past_days[0] < today - timedelta(get_provider().days_back):
        archive_days = [day for day in past_days if day < today]
        first, last = archive_days[0], archive_days[-1]
        archive = Requests(
            open_meteo.PROVIDER,
            open_meteo.fetch_archive(place, first, last),
            open_meteo.fetch_past_air(place, first, last) if requires_air else None,
        )
        requests = dict.fromkeys(archive_days, archive)
    if forecast_days := [day for day in days if day not in requests]:
        requests |= dict.fromkeys(forecast_days, start_forecast_requests(place))
    return requests


async def _await_air(
    requests: dict[date, Requests], deadline: float
) -> tuple[dict[date, AirData], ToolError | None]:
    """Return the air data of each day that has any, and the last request error."""
    air, last_error = {}, None
    for day, (provider, _, future, _) in requests.items():
        try:
            if future:
                timeout = deadline - time.monotonic()
                air[day] = await client.await_result(future, provider.name, timeout)
        except ToolError as error:
            last_error = error
    return air, last_error


async def _await_alerts(
    request: Future[list[Alert]] | None, deadline: float, now: datetime
) -> list[Alert] | None:
    """Return the alerts that have not ended, or None if `request` fails or times out."""
    if not request:
        return []
    with suppress(ToolError):
        alerts = await client.await_result(request, nws.NAME, deadline - time.monotonic())
        return [alert for alert in alerts if alert.overlaps(now.timestamp())]
    return None
