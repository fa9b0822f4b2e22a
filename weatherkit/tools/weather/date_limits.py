"""The limits on how far into the future and the past a request may go."""

from datetime import date, timedelta

from weatherkit.errors import ToolError
from weatherkit.language import Text
from weatherkit.places import Place
from weatherkit.tools.dates.date_range import DateRange
from weatherkit.tools.weather.providers.base import Provider
from weatherkit.tools.weather.providers.open_meteo import ARCHIVE_START
from weatherkit.tools.weather.report.times import format_date_range

MAX_PAST_DAYS = 31

BEYOND_FORECAST = Text(
    "{service}'s forecast for {place} covers {first} to {last}, which is {count} days. "
    "Ask for days up to then, not {requested}.",
    "{service} 只提供{place} {first} 至 {last} 的预报（共 {count} 天），"
    "无法查询 {requested}。请改问在此之前的日期。",
)
BEFORE_ARCHIVE = Text(
    "Past weather goes back to {first}. Ask for a later day than {requested}.",
    "历史天气最早到 {first}，无法查询 {requested}。请改问之后的日期。",
)
TOO_MANY_DAYS = Text(
    "Past weather comes up to a month at once, and {requested} is longer. Ask for a part of it.",
    "历史天气一次最多查询一个月，{requested} 超出了这个长度。请改问其中一段。",
)


def check_date_range(dates: DateRange, today: date, provider: Provider, place: Place) -> None:
    """Raise ToolError unless the providers can serve `dates`.

    A range with `allows_partial`, such as a week or a month, may extend beyond the forecast.
    """
    last = today + timedelta(provider.days_ahead)
    requested = format_date_range(dates.start_date, dates.end_date)
    if dates.start_date < ARCHIVE_START:
        raise ToolError(BEFORE_ARCHIVE, first=ARCHIVE_START, requested=requested)
    if (dates.start_date if dates.allows_partial else dates.end_date) > last:
        limits = {"first": today, "last": last, "count": provider.days_ahead + 1}
        raise ToolError(
            BEYOND_FORECAST, service=provider.name, place=place.name, requested=requested, **limits
        )
    if (min(dates.end_date, today - timedelta(1)) - dates.start_date).days >= MAX_PAST_DAYS:
        raise ToolError(TOO_MANY_DAYS, requested=requested)
