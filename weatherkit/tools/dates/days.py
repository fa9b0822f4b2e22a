"""Parse a `when` argument: a date, a range or a list of them, with optional hours."""

import re
from contextlib import suppress
from datetime import datetime, time

from weatherkit.errors import ToolError
from weatherkit.language import Text
from weatherkit.tools.dates.calendar_days import AmbiguousDateError, resolve_dates
from weatherkit.tools.dates.clock_times import split_time_of_day
from weatherkit.tools.dates.date_range import DateRange
from weatherkit.tools.dates.false_positives import FALSE_POSITIVE
from weatherkit.tools.dates.hours import (
    apply_hours,
    apply_time_of_day,
    apply_time_range,
    merge_hour_ranges,
    resolve_relative_hours,
)
from weatherkit.tools.dates.lexer import UnknownTokenError, suggest_spelling
from weatherkit.tools.dates.normalization import normalize_date_text
from weatherkit.tools.dates.numeric_dates import infer_date_order
from weatherkit.tools.dates.patterns import MAX_INPUT_CHARS
from weatherkit.tools.dates.periods import DAY, DateContext
from weatherkit.turn import this_turn

INVALID_WHEN = Text(
    "Cannot tell which day {text!r} is. Use now, today, tonight, tomorrow afternoon, yesterday, "
    "Friday, weekend, next week, 7 days, a date (YYYY-MM-DD) or a range of dates.",
    "无法确定“{text}”是哪一天。可以说：现在、今天、今晚、明天下午、昨天、周五、周末、下周、"
    "未来三天、某个日期（YYYY-MM-DD）或日期范围。",
)
DID_YOU_MEAN = Text("Did you mean {suggestion!r}?", "您是指“{suggestion}”吗？")
MAX_LIST_SPAN_DAYS = 366
# A "T" or seconds are required, because "03:00" alone can be followed by "pm".
ISO_DATETIME = re.compile(r"\d{4}-\d\d-\d\d(T[\d:]{5}| (?=[\d:]{8}))[\d:.]*(Z|[+-]\d\d:?\d\d)?")
SUN_EVENT = re.compile(
    r"sun ?(?:rise|set|down|up)|daybreak|日出|日落|天亮|天黑|日の出|日の入|日没", re.IGNORECASE
)
RELATIVE_TO_PREVIOUS = re.compile(r"(?:\d+ )?\w+ (?:after|before)")  # "2 day after"


def parse_when(text: str, now: datetime, country: str = "") -> DateRange:
    """Parse `text` into dates and optional hours. Empty text means today.

    Args:
        text: The user's words.
        now: The local time at the place in question.
        country: The place's ISO 3166 code, which selects its holidays and its numeric date order.

    Raises:
        ToolError: If `text` is not a date expression, with choices if it is ambiguous.
    """
    if len(text) <= MAX_INPUT_CHARS:
        try:
            return _parse_in_country(text, now, country)
        except AmbiguousDateError as error:
            raise error.to_tool_error(text) from None
        except UnknownTokenError as error:
            if suggestion := _correct_spelling(text, str(error), now, country):
                raise ToolError(DID_YOU_MEAN, suggestion=suggestion).offering(
                    [suggestion]
                ) from None
        except (ValueError, OverflowError):
            pass
    raise ToolError(INVALID_WHEN, text=text[:MAX_INPUT_CHARS])


def parse_when_argument(text: str) -> DateRange | str | None:
    """Parse a phrase of a message by the system clock.

    Returns None if `text` is not a date expression, and `text` itself if it is ambiguous.
    """
    if len(text) > MAX_INPUT_CHARS or FALSE_POSITIVE.fullmatch(text):
        return None
    if text.replace(".", "", 1).isdecimal():
        return None
    now = datetime.now()
    try:
        phrase = normalize_date_text(_localize_iso_datetimes(text, now))
        return _resolve_list(phrase, now, "") if phrase else None
    except (ValueError, OverflowError):
        return None
    except AmbiguousDateError:
        return text


def mentions_sun_event(text: str) -> bool:
    """Return whether the `when` argument `text` refers to sunrise or sunset."""
    return bool(SUN_EVENT.search(text[:MAX_INPUT_CHARS]))


def _parse_in_country(text: str, now: datetime, country: str) -> DateRange:
    """Parse `text`, loading the holiday names of `country` only if `text` can contain one."""
    text = _localize_iso_datetimes(text, now)
    if this_turn().language == "zh" and country != "JP":
        text = text.replace("明後日", "明后日")  # In Chinese, unlike Japanese, this is two days.
    with suppress(ValueError):
        phrase = normalize_date_text(text)
        if phrase == phrase.lower():  # Holiday tokens are upper case.
            return _resolve_list(phrase, now, country)
    return _resolve_list(normalize_date_text(text, country=country, year=now.year), now, country)


def _correct_spelling(text: str, token: str, now: datetime, country: str) -> str | None:
    """Return `text` with the unknown `token` corrected, or None unless that makes it valid."""
    if word := suggest_spelling(token):
        corrected = re.sub(rf"(?<![a-z]){re.escape(token)}(?![a-z])", word, text, flags=re.I)
        with suppress(ValueError, OverflowError, AmbiguousDateError):
            _parse_in_country(corrected, now, country)
            return corrected
    return None


def _localize_iso_datetimes(text: str, now: datetime) -> str:
    """Convert each ISO 8601 datetime in `text` to the time zone of `now`."""

    def format_local(match: re.Match[str]) -> str:
        moment = datetime.fromisoformat(match[0])
        if moment.time() == time():  # Programs serialize a date as its midnight.
            return str(moment.date())
        return f"{moment.astimezone(now.tzinfo) if moment.tzinfo else moment:%Y-%m-%d %H:%M}"

    return ISO_DATETIME.sub(format_local, text)


def _resolve_list(phrase: str, now: datetime, country: str) -> DateRange:
    """Evaluate a list whose items can refer to their predecessor. Raise ValueError if invalid."""
    if relative_hours := resolve_relative_hours(phrase, now):
        return relative_hours
    context = DateContext(now.date(), country, date_order=infer_date_order(phrase, country))
    head, *tail = re.split(" (,|and) ", phrase)
    items = [_resolve_item(head, resolve_dates("today", context), now, context)]
    for separator, item_phrase in zip(tail[::2], tail[1::2], strict=True):
        previous, date_phrase = items[-1], split_time_of_day(item_phrase.split(" to ")[0])[0]
        anchor = previous.start_date if date_phrase.endswith("before") else previous.end_date
        item = _resolve_item(item_phrase, previous, now, context._replace(anchor=anchor))
        if RELATIVE_TO_PREVIOUS.fullmatch(date_phrase):
            # "Friday evening, the next day" denotes only Saturday evening.
            item = item if item.hours else apply_hours(item, previous.hours)
            items[-1:] = [item] if separator == "," else [previous, item]
        elif not date_phrase:  # "Friday, evening"; "Friday morning and evening"
            items[-1:] = [previous, item] if previous.hours else [item]
        elif item.start_date == previous.end_date + DAY:
            items.append(item)  # "Saturday and Sunday" are consecutive, even on a Sunday.
        else:
            items.append(_resolve_item(item_phrase, previous, now, context))
    # "Friday and Saturday night" is two nights, but "today and tomorrow morning" is all of today.
    if items[-1].hours and not any(
        item.hours or item.start_date == now.date() for item in items[:-1]
    ):
        items = [apply_hours(item, items[-1].hours) for item in items]
    return _merge_items(items)


def _resolve_item(
    phrase: str, default_dates: DateRange, now: datetime, context: DateContext
) -> DateRange:
    """Evaluate a date or a range. A time without a date applies to `default_dates`."""
    endpoints = [split_time_of_day(endpoint) for endpoint in phrase.split(" to ")]
    date_phrases = [date_phrase for date_phrase, _ in endpoints if date_phrase]
    dates = resolve_dates(date_phrases[0], context) if date_phrases else default_dates
    if len(date_phrases) > 1:
        end = resolve_dates(date_phrases[1], context._replace(anchor=dates.start_date))
        allows_partial = dates.allows_partial or end.allows_partial
        dates = DateRange(dates.start_date, end.end_date, allows_partial=allows_partial)
    if len(endpoints) > 2 or dates.start_date > dates.end_date:
        raise ValueError(f"{phrase!r} is not an ascending range with two endpoints")
    if not date_phrases and context.anchor:
        # A placeholder phrase keeps the inherited date from being adjusted to `now`.
        endpoints = [("inherited", time_of_day) for _, time_of_day in endpoints]
    if len(endpoints) > 1:
        return apply_time_range(endpoints[0], endpoints[1], dates, now)
    return apply_time_of_day(*endpoints[0], dates, now)


def _merge_items(items: list[DateRange]) -> DateRange:
    """Merge `items`, keeping their hours if these are all equal or lie within 24 hours."""
    if len(items) == 1:
        return items[0]
    start, end = min(item.start_date for item in items), max(item.end_date for item in items)
    if (end - start).days > MAX_LIST_SPAN_DAYS:
        raise ValueError(f"{start} to {end} exceeds {MAX_LIST_SPAN_DAYS} days")
    hours = {item.hours for item in items}
    if len(hours) > 1 and (interval := merge_hour_ranges(items)):
        return interval
    all_dates = DateRange(start, end).list_dates()
    selected_dates = [
        day for day in all_dates if any(item.start_date <= day <= item.end_date for item in items)
    ]
    return DateRange(
        start,
        end,
        hours.pop() if len(hours) == 1 else None,
        allows_partial=any(item.allows_partial for item in items),
        selected_dates=tuple(selected_dates) if selected_dates != all_dates else (),
    )
