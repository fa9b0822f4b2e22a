"""Evaluate annually recurring dates, and choose their year: March, March 20th, a holiday."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

from weatherkit.tools.dates import calendars, festivals
from weatherkit.tools.dates.date_range import DateRange, make_date_range
from weatherkit.tools.dates.patterns import MONTH_NAMES
from weatherkit.tools.dates.periods import TWO_WEEKS, DateContext, get_month_range, select_in_month

LOOKBACK = timedelta(90)  # an occurrence this recent is preferred to next year's


def resolve_annual_date(context: DateContext, modifier: str, phrase: str) -> DateRange:
    """Return the occurrence of `phrase` that `modifier` ("last ", "this ", "next " or "") selects.

    Raises ValueError if there is none.
    """
    today = context.today
    if context.year:
        return _resolve_in_year(phrase, context)
    occurrences = list(_iter_occurrences(phrase, context))
    if modifier in ("last ", "past "):
        occurrences = [dates for dates in reversed(occurrences) if dates.end_date < today]
    elif modifier in ("next ", "coming "):
        occurrences = [dates for dates in occurrences if dates.start_date > today]
    else:
        earliest = today - (TWO_WEEKS if context.prefers_future else LOOKBACK)
        if modifier == "this ":  # In March, "this December" is not last year's.
            earliest = max(earliest, min(today.replace(month=1, day=1), today - TWO_WEEKS))
        earliest = context.anchor or earliest
        occurrences = [dates for dates in occurrences if dates.end_date >= earliest]
    if not occurrences:
        raise ValueError(f"{phrase!r} has no occurrence near {today}")
    return occurrences[0]


def _iter_occurrences(phrase: str, context: DateContext) -> Iterator[DateRange]:
    """Yield the dates of `phrase` from two years before the reference date to one year after."""
    reference_year = (context.anchor or context.today).year
    for year in range(reference_year - 2, reference_year + 2):
        with suppress(ValueError):  # February 29th does not occur every year.
            yield _resolve_in_year(phrase, context._replace(year=year))


def _resolve_in_year(phrase: str, context: DateContext) -> DateRange:
    """Evaluate a festival token, or a date rule of `festivals`, in `context.year`."""
    year = context.year or context.today.year
    if phrase.isupper():
        rule = festivals.get_festival_rule(phrase, year, context.country)
        if isinstance(rule, date):
            return make_date_range(rule)
        dates = _resolve_in_year(rule, context)
        if dates.start_date.year > year:  # The last lunar month is in the next Gregorian year.
            return _resolve_in_year(rule, context._replace(year=year - 1))
        return dates
    if shift := re.fullmatch(r"(\d+) day (after|before) (.+)", phrase):
        offset = timedelta(int(shift[1]) * (1 if shift[2] == "after" else -1))
        return make_date_range(_resolve_in_year(shift[3], context).start_date + offset)
    if phrase == "easter":
        return make_date_range(calendars.get_easter_date(year, context.country))
    if not phrase.isascii():
        return make_date_range(calendars.get_solar_term_date(phrase, year))
    month_name, _, selector = phrase.removeprefix("lunar ").partition(" ")
    month = MONTH_NAMES.index(month_name) + 1
    if phrase.startswith("lunar"):
        day = int(selector.removesuffix("th"))
        return make_date_range(calendars.convert_lunar_date(year, month, day))
    return select_in_month(get_month_range(date(year, month, 1)), selector)
