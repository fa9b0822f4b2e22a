"""Stage 3: evaluate one normalized date phrase to a `DateRange`."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import date

from dateutil.relativedelta import relativedelta

from weatherkit.errors import ToolError
from weatherkit.language import Text
from weatherkit.tools.dates import calendars, festivals
from weatherkit.tools.dates.annual_dates import resolve_annual_date
from weatherkit.tools.dates.date_range import DateRange, make_date_range
from weatherkit.tools.dates.numeric_dates import NUMERIC_DATE, iter_field_assignments
from weatherkit.tools.dates.patterns import (
    ANY_YEAR,
    MODIFIER,
    MONTH,
    SEGMENT,
    WEEKDAY,
    expand_year,
    get_month_name,
)
from weatherkit.tools.dates.periods import (
    DAY,
    TWO_WEEKS,
    DateContext,
    drop_past_dates,
    get_modifier_offset,
    get_month_range,
    get_week_start,
    get_weekday_index,
    make_duration,
    select_in_month,
)

AMBIGUOUS_DATE = Text("Do you mean {first} or {second}?", "您是指 {first} 还是 {second}？")
FEW_DAYS = 5
DATE_UNIT = "day|week|month|year"
# The first and last day of each segment, counted from 1
WEEK_SEGMENTS = {"early": (1, 3), "mid": (2, 4), "late": (4, 7)}
WEEK_SEGMENTS |= {"firsthalf": WEEK_SEGMENTS["early"], "secondhalf": WEEK_SEGMENTS["late"]}
MONTH_SEGMENTS = {"early": (1, 10), "mid": (11, 20), "late": (21, 31)}
MONTH_SEGMENTS |= {"firsthalf": (1, 15), "secondhalf": (16, 31)}


class AmbiguousDateError(Exception):
    """The part of the input that matches `pattern` denotes either of two dates or phrases."""

    def __init__(self, first: date | str, second: date | str, pattern: str) -> None:
        self.candidates, self.pattern = (first, second), pattern

    def to_tool_error(self, text: str) -> ToolError:
        """Return a question whose choices are `text` with each candidate date substituted."""
        text = unicodedata.normalize("NFKC", text)
        choices = (re.sub(self.pattern, f" {day} ", text, count=1) for day in self.candidates)
        error = ToolError(AMBIGUOUS_DATE, first=self.candidates[0], second=self.candidates[1])
        return error.offering(" ".join(choice.split()) for choice in choices)


def resolve_dates(phrase: str, context: DateContext) -> DateRange:
    """Evaluate the normalized `phrase` with the first matching rule of `DATE_GRAMMAR`.

    Raises ValueError if it is not a date phrase, and AmbiguousDateError for one such as 3/4.
    """
    for pattern, resolve in DATE_GRAMMAR.items():
        if match := re.fullmatch(pattern, phrase):
            return resolve(context, *match.groups(""))
    raise ValueError(f"{phrase!r} is not a date phrase")


def _resolve_relative_day(context: DateContext, word: str) -> DateRange:
    """Evaluate "today", "tomorrow" or "yesterday"."""
    return make_date_range(context.today + DAY * {"tomorrow": 1, "yesterday": -1}.get(word, 0))


def _resolve_duration(
    context: DateContext, direction: str, count: str, unit: str, origin: str
) -> DateRange:
    """Evaluate "next 3 day", "past 2 week" or "3 day starting friday"."""
    start = resolve_dates(origin, context).start_date if origin else context.today
    duration = make_duration(str(FEW_DAYS) if count == "few" else count, unit)
    if unit == "month" and direction != "past":
        duration = relativedelta(days=30 * int(count))
    if direction == "past":
        return DateRange(start - duration, start - DAY)
    return DateRange(start, start + duration - DAY, allows_partial=count == "few" or unit != "day")


def _resolve_offset(
    context: DateContext, count: str, unit: str, direction: str, origin: str
) -> DateRange:
    """Evaluate "2 day after friday". `origin` defaults to `context.anchor`, then to today."""
    default = make_date_range(context.anchor or context.today)
    base = resolve_dates(origin, context) if origin else default
    sign, day = (1, base.end_date) if direction == "after" else (-1, base.start_date)
    if count:
        return make_date_range(day + make_duration(count, unit) * sign)
    if unit == "week":
        return make_date_range(get_week_start(day) + 7 * sign * DAY, 7, allows_partial=True)
    candidates = [day + sign * DAY * offset for offset in range(1, 9)]
    if unit == "weekend":
        saturday = next(day for day in candidates[sign < 0 :] if day.weekday() == 5)
        return make_date_range(saturday, 2, allows_partial=True)
    weekday = get_weekday_index(unit)
    return make_date_range(next(day for day in candidates if day.weekday() == weekday))


def _resolve_since(context: DateContext, phrase: str) -> DateRange:
    """Return the dates from the latest occurrence of `phrase` to today."""
    start = resolve_dates(phrase, context).start_date
    if start > context.today:
        start = resolve_dates(f"last {phrase}", context).start_date
    return DateRange(start, context.today)


def _resolve_with_year(context: DateContext, prefix: str, year: str, suffix: str) -> DateRange:
    """Evaluate a phrase that contains a year, such as "march 20th 2027" or "last year"."""
    year_number = int(year) if year.isdecimal() else context.today.year + get_modifier_offset(year)
    phrase = f"{prefix.strip()} {suffix.strip()}".strip()
    if not phrase:
        return DateRange(date(year_number, 1, 1), date(year_number, 12, 31))
    if context.year or re.fullmatch(rf"(\w+ )?({WEEKDAY}|week|weekend)", phrase):
        raise ValueError(f"{phrase!r} cannot take the year {year_number}")
    # A relative day, as in 去年今天, is relative to today's date in that year.
    today = context.today + relativedelta(year=year_number)
    year_context = DateContext(
        today, context.country, year=year_number, date_order=context.date_order
    )
    return resolve_dates(phrase, year_context)


def _resolve_weekday(context: DateContext, modifier: str, week: str, name: str) -> DateRange:
    """Evaluate "friday", "last friday" or "next week friday"."""
    today, weekday = context.today, get_weekday_index(name)
    if modifier in ("last ", "past ") and not week:
        return make_date_range(today - DAY * ((today.weekday() - weekday - 1) % 7 + 1))
    week_offset = get_modifier_offset(modifier)
    if week or week_offset:
        return make_date_range(get_week_start(today) + DAY * (7 * week_offset + weekday))
    start = today if modifier else context.anchor or today
    return make_date_range(start + DAY * ((weekday - start.weekday()) % 7))


def _resolve_weekday_after_next(context: DateContext, name: str) -> DateRange:
    """Evaluate "friday after next". Raise AmbiguousDateError if "next Friday" is ambiguous.

    "Next Friday" can denote the first Friday after today, or the Friday of next week.
    """
    from_tomorrow = context._replace(anchor=context.today + DAY)
    first, second = (
        _resolve_weekday(from_tomorrow, modifier, "", name).start_date + 7 * DAY
        for modifier in ("", "next ")
    )
    if first != second:
        raise AmbiguousDateError(first, second, r"(?i)\w+\W+after\W+next")
    return make_date_range(first)


def _resolve_week(context: DateContext, modifier: str, name: str) -> DateRange:
    """Evaluate a week, a weekend or the weekdays, without the elapsed days of the current week.

    On a Sunday, "this week" is the seven days that start today.
    """
    today = context.today
    is_rolling = modifier in ("", "coming ") or (modifier == "this " and today.weekday() == 6)
    if name == "week" and is_rolling:
        return make_date_range(today, 7, allows_partial=True)
    start, end = {"week": (0, 6), "weekend": (5, 6), "weekday": (0, 4)}[name.split()[-1]]
    monday = get_week_start(today) + 7 * DAY * get_modifier_offset(modifier)
    if not modifier and monday + DAY * end < today:
        monday += 7 * DAY
    dates = DateRange(monday + DAY * start, monday + DAY * end, allows_partial=True)
    return drop_past_dates(dates, today)


def _resolve_segment(context: DateContext, segment: str, modifier: str, phrase: str) -> DateRange:
    """Evaluate "early next week", "secondhalf march" or "earlier this month"."""
    today = context.today
    if phrase == "week":
        period = make_date_range(get_week_start(today) + 7 * DAY * get_modifier_offset(modifier), 7)
    else:
        dates = resolve_dates(modifier + phrase, context)
        period = get_month_range(dates.start_date)
        if dates.end_date != period.end_date or dates.start_date not in (period.start_date, today):
            raise ValueError(f"{phrase!r} is neither a week nor a month")
    if segment == "earlier":
        end = max(today - DAY, period.start_date)
        return DateRange(period.start_date, end, allows_partial=True)
    day_numbers = (WEEK_SEGMENTS if phrase == "week" else MONTH_SEGMENTS)[segment]
    start, end = (period.start_date + DAY * (number - 1) for number in day_numbers)
    return DateRange(start, min(end, period.end_date), allows_partial=True)


def _resolve_relative_month(context: DateContext, modifier: str, selector: str) -> DateRange:
    """Evaluate "this month" or "next month 2th"."""
    month = get_month_range(context.today + relativedelta(months=get_modifier_offset(modifier)))
    if selector or context.year:
        return select_in_month(month, selector)
    return drop_past_dates(month, context.today)


def _resolve_day_of_month(context: DateContext, lunar: str, number: str) -> DateRange:
    """Return this month's day `number` if it was in the last two weeks, or else the next one."""
    today = context.today
    earliest = max(today - TWO_WEEKS, min(today.replace(day=1), today - DAY))
    start = context.anchor or (today - DAY if context.prefers_future else earliest)
    get_day_number = calendars.get_lunar_day if lunar else lambda day: day.day
    for day in (start + DAY * offset for offset in range(62)):
        if get_day_number(day) == int(number) and not context.year:
            return make_date_range(day)
    raise ValueError(f"no month has a day {number} here")


def _resolve_numeric_date(context: DateContext, first: str, second: str, third: str) -> DateRange:
    """Evaluate "3/4" or "12/1/2026" in `context.date_order`.

    Raises AmbiguousDateError if only another order gives a date within 31 days, or if the order
    is unknown and the text has a year or no single date within 31 days.
    """
    candidates: dict[date, bool] = {}  # each valid date, and whether it is in the expected order
    for is_expected, year, month, day in iter_field_assignments(
        first, second, third, context.date_order
    ):
        with suppress(ValueError):
            phrase = f"{get_month_name(month)} {day}th {expand_year(year) if year else ''}"
            value = resolve_dates(phrase.strip(), context).start_date
            candidates[value] = is_expected or candidates.get(value, False)
    expected = {day for day, is_expected in candidates.items() if is_expected}
    reference = context.anchor or context.today
    nearby = {day for day in candidates if abs(day - reference).days <= 31 and not context.year}
    if expected:
        plausible = expected if expected & nearby else expected | nearby
    else:
        plausible = set(candidates) if third or context.prefers_future else nearby
    result, *others = sorted(plausible or candidates)
    if others:
        fields = "[-/.]".join(filter(None, (first, second, third)))
        pattern = rf"(?<!\d){fields}(?:[-/., ]+{context.year})?(?!\d)"
        raise AmbiguousDateError(result, others[0], pattern)
    return make_date_range(result)


def _resolve_with_weekday(context: DateContext, prefix: str, name: str, suffix: str) -> DateRange:
    """Evaluate "saturday march 20th". Raise ValueError if the weekday contradicts the date."""
    weekday = get_weekday_index(name)
    try:
        dates = resolve_dates(f"{prefix} {suffix}".strip(), context)
    except AmbiguousDateError as error:  # The weekday can select one reading of "friday 4/2".
        matches = [
            day for day in error.candidates if isinstance(day, date) and day.weekday() == weekday
        ]
        if len(matches) != 1:
            raise
        dates = make_date_range(matches[0])
    if dates.start_date != dates.end_date or dates.start_date.weekday() != weekday:
        raise ValueError(f"{dates.start_date} is not a {name}")
    return dates


def _resolve_with_relative_day(context: DateContext, word: str, phrase: str) -> DateRange:
    """Evaluate "tomorrow march 18th". Raise ValueError if `word` and `phrase` disagree."""
    if (dates := resolve_dates(phrase, context)) != _resolve_relative_day(context, word):
        raise ValueError(f"{phrase!r} is not {word}")
    return dates


def _resolve_surrounding_period(context: DateContext, period: str, phrase: str) -> DateRange:
    """Return the week of a date, its nearest weekend, or the non-working days around it."""
    day = resolve_dates(phrase, context).start_date
    if period == "week":
        return make_date_range(get_week_start(day), 7, allows_partial=True)
    if period == "break":
        return DateRange(*calendars.get_holiday_break(day, context.country), allows_partial=True)
    saturday = get_week_start(day - 2 * DAY) + 5 * DAY
    return DateRange(min(day, saturday), max(day, saturday + DAY), allows_partial=True)


ANY_MODIFIER = rf"({MODIFIER}|coming |past )?"
MONTH_SELECTOR = r"(?:\d+th|#\w+ \w+)"
FESTIVAL = rf"[A-Z_]+|easter|{festivals.SOLAR_TERMS}"
# The first pattern that matches the whole phrase applies. Its groups are the resolver's arguments.
DATE_GRAMMAR: dict[str, Callable[..., DateRange]] = {
    r"(now|today|day|tomorrow|yesterday)": _resolve_relative_day,
    rf"{ANY_MODIFIER}(week )?({WEEKDAY})": _resolve_weekday,
    rf"({WEEKDAY}) after next": _resolve_weekday_after_next,
    rf"{ANY_MODIFIER}((?:week )?(?:weekend|weekday)|week)": _resolve_week,
    rf"(?:(next|past) )?([1-9]\d{{0,2}}|few(?= day)) ({DATE_UNIT})(?: starting (.+))?": (
        _resolve_duration
    ),
    rf"([1-9]\d{{0,2}}) ({DATE_UNIT}) (after|before) ?(.*)": _resolve_offset,
    rf"()(week|weekend|{WEEKDAY}) (after|before) ?(.*)": _resolve_offset,
    r"since (.+)": _resolve_since,
    NUMERIC_DATE: _resolve_numeric_date,
    rf"(.*?)({ANY_YEAR})(.*)": _resolve_with_year,
    rf"({SEGMENT}|earlier) ({MODIFIER})?(.+)": _resolve_segment,
    rf"({MODIFIER})?month(?: ({MONTH_SELECTOR}))?": _resolve_relative_month,
    r"(lunar )?(\d+)th": _resolve_day_of_month,
    r"(week|weekend|break) around (.+)": _resolve_surrounding_period,
    rf"{ANY_MODIFIER}((?:lunar )?{MONTH}(?: {MONTH_SELECTOR})?|{FESTIVAL})": resolve_annual_date,
    rf"(.*?) ?(?:{MODIFIER}(?:week )?)?({WEEKDAY}) ?(.*)": _resolve_with_weekday,
    r"(today|tomorrow|yesterday) (.+)": _resolve_with_relative_day,
}
