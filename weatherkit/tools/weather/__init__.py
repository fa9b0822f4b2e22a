"""Weather reports for a place, a time and a topic. See docs/weather.md.

`fetching` gets data from `providers`, `window` extracts the requested hours, and `report` formats
them. Each topic in `topics` is therefore written once, for any window and any provider.
"""

import time
from datetime import datetime

from weatherkit.http import client
from weatherkit.places import Place
from weatherkit.places.timezones import load_zone
from weatherkit.tools.dates.days import mentions_sun_event, parse_when
from weatherkit.tools.weather.fetching import fetch_window
from weatherkit.tools.weather.providers import describe_provider
from weatherkit.tools.weather.report.builder import WeatherReport, build_report
from weatherkit.tools.weather.report.comparison import combine_results
from weatherkit.tools.weather.report.series import ChartSeries
from weatherkit.tools.weather.topics import select_topic
from weatherkit.tools.weather.units import Units

__all__ = ["build_weather_report", "combine_results", "describe_provider", "render_chart"]


async def build_weather_report(
    place: Place,
    when: str,
    units: Units,
    about: str | None = None,
    question: str = "",
    elapsed_seconds: float = 0,
) -> WeatherReport:
    """Fetch the weather at `place` and return its report.

    Args:
        when: The days or hours, in the user's words.
        about: A key of `topics.TOPICS`, or None for the overview.
        question: The user's message, in which to look for subjects that are not covered.
        elapsed_seconds: The part of the timeout that resolving `place` has used.

    Raises:
        ToolError: `when` is invalid or out of range, or the provider failed.
    """
    timeout = max(client.TIMEOUT_SECONDS - elapsed_seconds, client.TIMEOUT_SECONDS / 8)
    deadline, now = time.monotonic() + timeout, datetime.now(load_zone(place.timezone))
    topic = select_topic(about, when)
    if topic and topic.default_when and when.strip().lower() in ("", "now"):
        when = topic.default_when
    dates, shows_sun_times = parse_when(when, now, place.country), mentions_sun_event(when)
    if topic and topic.mentions_event(when):
        # Use whole days, because the event may lie outside the hours that `when` implies.
        dates, shows_sun_times = dates._replace(hours=None), False
    window, providers = await fetch_window(place, dates, now, units, topic, deadline)
    return build_report(place, window, topic, providers, question, shows_sun_times)


def render_chart(forecasts: list[ChartSeries]) -> bytes:
    """Return an SVG image with one panel for each distinct series."""
    from weatherkit.tools.weather.chart import render_svg  # defers loading the plotting library

    return render_svg(forecasts)
