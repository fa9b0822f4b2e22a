"""Parse a single point in time: 15:00, 3pm, 明天下午三点半, 2027-03-20 09:00."""

import re
from contextlib import suppress
from datetime import datetime, time, timedelta

from weatherkit.errors import ToolError
from weatherkit.language import Text
from weatherkit.tools.dates.calendar_days import AmbiguousDateError, resolve_dates
from weatherkit.tools.dates.clock_times import is_current_night, split_time_of_day
from weatherkit.tools.dates.false_positives import FALSE_POSITIVE
from weatherkit.tools.dates.hours import resolve_relative_moment
from weatherkit.tools.dates.normalization import normalize_date_text
from weatherkit.tools.dates.numeric_dates import infer_date_order
from weatherkit.tools.dates.patterns import MAX_INPUT_CHARS
from weatherkit.tools.dates.periods import DateContext

INVALID_TIME = Text(
    "{text!r} is not a time that I understand. Use 15:00, 3pm, tomorrow 09:30 or 2027-03-20 09:00.",
    "无法理解时间“{text}”。可以说：15:00、下午3点、明天 09:30 或 2027-03-20 09:00。",
)
AMBIGUOUS_HOUR = Text(
    "Do you mean {am:%H:%M} or {pm:%H:%M}?", "您是指 {am:%H:%M} 还是 {pm:%H:%M}？"
)
MIN_IMPLICIT_AM_HOUR = 7  # an earlier hour without am or pm is as likely to be in the afternoon
TIME_WITH_OFFSET = re.compile(
    r"(.*\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(z|[+-]\d\d(?::?\d\d)?)", re.IGNORECASE
)


def parse_moment(text: str, now: datetime, country: str = "") -> datetime:
    """Parse `text` as a naive local datetime. The date defaults to that of `now`.

    Raises ToolError if `text` is not a time, with choices if it is ambiguous.
    """
    try:
        candidates = _parse_candidates(text, now, country)
    except AmbiguousDateError as error:
        raise error.to_tool_error(text) from None
    match candidates:
        case [moment]:
            return moment
        case [am, pm]:
            choices = (f"{moment:%Y-%m-%d %H:%M}" for moment in candidates)
            raise ToolError(AMBIGUOUS_HOUR, am=am, pm=pm).offering(choices)
    raise ToolError(INVALID_TIME, text=text[:60])


def parse_time_argument(text: str) -> list[datetime] | str | None:
    """Parse a phrase of a message as `list_time_candidates` does, rejecting false positives."""
    return None if FALSE_POSITIVE.fullmatch(text[:MAX_INPUT_CHARS]) else list_time_candidates(text)


def list_time_candidates(text: str) -> list[datetime] | str | None:
    """Return the plausible values of `text` by the system clock, or None if it is not a time.

    Returns `text` itself if its date is ambiguous.
    """
    try:
        now = datetime.now().replace(second=0, microsecond=0)
        return _parse_candidates(split_utc_offset(text)[0], now, "") or None
    except AmbiguousDateError:
        return text


def split_utc_offset(text: str) -> tuple[str, str]:
    """Split "2027-03-20T15:00+08:00" into its time and "UTC+08:00". "9:00-10:00" has no offset."""
    match = TIME_WITH_OFFSET.fullmatch(text.strip()) if len(text) <= MAX_INPUT_CHARS else None
    if not match or (match[2].startswith("-") and not re.search(r"\dT\d|:\d\d:| -\d{4}", text)):
        return text, ""
    return match[1], f"UTC{match[2].strip('zZ')}"


def _parse_candidates(text: str, now: datetime, country: str) -> list[datetime]:
    """Return no value, one value, or the am and pm values of `text`."""
    with suppress(ValueError, OverflowError):
        if len(text) <= MAX_INPUT_CHARS and (phrase := normalize_date_text(text, is_moment=True)):
            if moment := now if phrase == "now" else resolve_relative_moment(phrase, now):
                return [moment.replace(tzinfo=None)]
            return _resolve_clock_time(phrase, now, country)
    return []


def _resolve_clock_time(phrase: str, now: datetime, country: str) -> list[datetime]:
    """Return the plausible datetimes of a date and a clock time: none, one, or am and pm."""
    date_phrase, time_of_day = split_time_of_day(phrase.replace(",", " "))
    hours = time_of_day.hours or ([12] if time_of_day.parts == ["noon"] else [])
    if not hours:
        return []
    context = DateContext(
        now.date(), country, date_order=infer_date_order(phrase, country), prefers_future=True
    )
    dates = resolve_dates(date_phrase or "today", context)
    if dates.start_date != dates.end_date or not 1900 <= dates.start_date.year <= 2200:
        return []
    if time_of_day.parts and hours[0] >= 24 and is_current_night(date_phrase, now):
        hours = [hours[0] - 24]
    midnight = datetime.combine(dates.start_date, time())
    plausible_hours = hours if hours[0] < MIN_IMPLICIT_AM_HOUR else hours[:1]
    return [
        midnight + timedelta(hours=hour, minutes=time_of_day.minute) for hour in plausible_hours
    ]
