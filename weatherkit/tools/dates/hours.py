"""Stage 3: evaluate times of day to hour ranges. A range contains every clock time in the text."""

import math
import re
from datetime import date, datetime, time, timedelta

from weatherkit.tools.dates.clock_times import TimeOfDay, is_current_night
from weatherkit.tools.dates.date_range import DAY_PARTS, DateRange, HourRange, make_hour_range

Endpoint = tuple[str, TimeOfDay]  # one end of a range: its date phrase and its time

HOUR = timedelta(hours=1)
CLOCK_WINDOW_HOURS = 2  # the length of the range that starts at a clock time
FEW_UNITS = 3  # the value of "few" in "a few hours"
UNIT_SECONDS = {"sec": 1, "minute": 60, "hour": 3600}
TIME_DURATION = r"(few|(?!0 )\d{1,4}(?:\.\d+)?) (sec|minute|hour)"


def resolve_relative_moment(phrase: str, now: datetime) -> datetime | None:
    """Evaluate "30 minute after today" or "2 hour before". Return None for any other phrase."""
    match = re.fullmatch(rf"{TIME_DURATION} (after|before)(?: now| today)?", phrase)
    return match and _add_duration(now, match[1], match[2], backward=match[3] == "before")


def resolve_relative_hours(phrase: str, now: datetime) -> DateRange | None:
    """Evaluate "next 3 hour", "past 1 hour" or a relative moment. Return None otherwise."""
    if moment := resolve_relative_moment(phrase, now):
        hours = make_hour_range(moment.hour, moment.hour + CLOCK_WINDOW_HOURS)
        return DateRange(moment.date(), moment.date(), hours)
    first, _, last = phrase.partition(" to ")
    start, end = resolve_relative_moment(first, now), resolve_relative_moment(last, now)
    if start and end:  # "in 2 or 3 hours"
        return _make_interval(start, end)
    if match := re.fullmatch(rf"(?:next |(past ))?{TIME_DURATION}", phrase):
        end = _add_duration(now, match[2], match[3], backward=bool(match[1]))
        return _make_interval(*sorted((now, end)))
    return None


def apply_time_of_day(
    date_phrase: str, time_of_day: TimeOfDay, dates: DateRange, now: datetime
) -> DateRange:
    """Restrict `dates`, the value of `date_phrase`, to the hours of `time_of_day`."""
    if time_of_day.hours:
        hours = _select_likely_hours(time_of_day, date_phrase, dates, now)
        start = 23 if hours == [24] else hours[0]  # Midnight belongs to the day that it ends.
        end = start + hours[-1] - hours[0] + CLOCK_WINDOW_HOURS
    elif {*time_of_day.parts} == {"night", "predawn"}:  # 今晚凌晨
        start, end = 24, DAY_PARTS["night"].end
    elif time_of_day.parts:
        parts = [DAY_PARTS[name] for name in time_of_day.parts]
        start, end = min(part.start for part in parts), max(part.end for part in parts)
    else:
        return dates
    return apply_hours(dates, _adjust_to_now(start, end, time_of_day, date_phrase, now))


def apply_time_range(start: Endpoint, end: Endpoint, dates: DateRange, now: datetime) -> DateRange:
    """Restrict `dates` to the hours from `start` to `end`, if both endpoints have a time."""
    (start_phrase, start_time), (end_phrase, end_time) = start, end
    if start_phrase == "now":
        start_time = TimeOfDay([], [now.hour])
    if end_phrase == "now" and (start_time.hours or start_time.parts):
        end_time = TimeOfDay([], [now.hour], minute=1)  # The current hour is included.
    starts = start_time.hours or [DAY_PARTS[name].start for name in start_time.parts[:1]]
    ends = [hour + (end_time.minute > 0) for hour in end_time.hours]
    ends = ends or [DAY_PARTS[name].end for name in end_time.parts[:1]]
    if not (starts and ends):
        # "Monday to Friday mornings" applies to each date, but "until tomorrow morning" does not.
        is_daily = end_time.parts and not end_time.hours and start_phrase not in ("now", "today")
        if is_daily and not start_time.parts:
            return apply_time_of_day(end_phrase, end_time, dates, now)
        return dates
    if start_phrase and end_phrase not in ("", start_phrase) and dates.start_date != dates.end_date:
        if start_time.hours:
            starts = _select_likely_hours(start_time, start_phrase, dates, now)
        # "To 3 tomorrow" ends at 3 pm after a daytime start, and at 3 am after an evening start.
        end_hour = ends[-1] if ends[0] < 7 and starts[0] < 18 else ends[0]
        interval = _make_interval(
            _get_midnight(dates.start_date) + starts[0] * HOUR,
            _get_midnight(dates.end_date) + end_hour * HOUR,
        )
        return interval if interval.hours else dates
    if starts == [0] and dates.start_date == now.date():
        ends = [hour for hour in ends if hour > now.hour] or ends  # At noon, "before 8" is 8 pm.
    start_hour, end_hour = _select_shortest_range(starts, ends)
    if end_hour > 24 and end_phrase not in ("", "today") and not start_phrase and ends[0] < 24:
        start_hour, end_hour = start_hour - 24, end_hour - 24  # "10pm to 6am tomorrow"
    hours = _adjust_to_now(start_hour, end_hour, start_time, start_phrase or end_phrase, now)
    return apply_hours(dates, hours)


def apply_hours(dates: DateRange, hours: HourRange | None) -> DateRange:
    """Return `dates` with `hours`. If `hours.start` is outside 0 to 23, shift the dates instead."""
    day_offset = hours.start // 24 if hours else 0
    hours = hours and make_hour_range(hours.start - 24 * day_offset, hours.end - 24 * day_offset)
    return DateRange(
        dates.start_date + timedelta(day_offset),
        dates.end_date + timedelta(day_offset),
        hours,
        dates.allows_partial,
    )


def merge_hour_ranges(items: list[DateRange]) -> DateRange | None:
    """Return the interval that covers the hours of `items`, or None if it exceeds 24 hours."""
    bounds = []
    for start_date, end_date, hours, *_ in items:
        if not hours or start_date != end_date:
            return None
        bounds += [_get_midnight(start_date) + hour * HOUR for hour in (hours.start, hours.end)]
    interval = _make_interval(min(bounds), max(bounds))
    return interval if interval.hours else None


def _select_likely_hours(
    time_of_day: TimeOfDay, date_phrase: str, dates: DateRange, now: datetime
) -> list[int]:
    """Choose between am and pm: 3 is pm, 9 is am, and 7 is both. For today, prefer the future."""
    if len(time_of_day.hours) == 1:
        return time_of_day.hours
    am, pm = time_of_day.hours
    likely = [pm] if am < 6 else [am, pm] if am < 8 else [am]
    if not dates.start_date == dates.end_date == now.date():
        return likely
    if upcoming := [hour for hour in (*likely, pm) if hour >= now.hour]:
        return upcoming[:1]
    # Both are in the past: "at 9" is tomorrow's, but "9 today" is not.
    return [pm if date_phrase else likely[0] + 24]


def _select_shortest_range(starts: list[int], ends: list[int]) -> tuple[int, int]:
    """Return the shortest range from any of `starts` to any of `ends`. Its end can exceed 24."""
    if len(starts) == len(ends) == 2:  # "9 to 5" starts in the morning, "2 to 5" in the afternoon.
        starts = starts[1:] if starts[0] < 6 else starts[:1]
    length, start = min(((end - start) % 24 or 24, start) for start in starts for end in ends)
    return start, start + length


def _adjust_to_now(
    start: int, end: int, time_of_day: TimeOfDay, date_phrase: str, now: datetime
) -> HourRange:
    """Shift the hours by a day where the time of the request changes which day they denote."""
    is_night = "night" in time_of_day.parts and (start >= 24 or not time_of_day.hours)
    if is_night and is_current_night(date_phrase, now):
        start, end = max(start - 24, 0), end - 24
    elif not date_phrase and 0 < end <= 13 and now.hour >= (12 if end <= 6 else 18):
        start, end = start + 24, end + 24  # In the evening, "in the morning" is tomorrow's.
    elif end <= now.hour and re.fullmatch(r"(?:next )?(?:\d+|few) day", date_phrase):
        start, end = start + 24, end + 24  # So is the first of "the next 3 mornings".
    return make_hour_range(start, end)


def _make_interval(start: datetime, end: datetime) -> DateRange:
    """Return `start` to `end` as an hour range, or as whole dates if it exceeds 24 hours."""
    if end < start:
        raise ValueError(f"end {end} precedes start {start}")
    if end - start > 24 * HOUR:
        return DateRange(start.date(), end.date())
    end_hour = math.ceil((end.replace(tzinfo=None) - _get_midnight(start.date())) / HOUR)
    hours = make_hour_range(start.hour, max(end_hour, start.hour + 1))
    return DateRange(start.date(), start.date(), hours)


def _add_duration(now: datetime, count: str, unit: str, backward: bool) -> datetime:
    """Return `now` plus, or if `backward` minus, `count` (a number or "few") times `unit`."""
    seconds = (FEW_UNITS if count == "few" else float(count)) * UNIT_SECONDS[unit]
    # Timestamp arithmetic stays correct across a daylight saving transition.
    return datetime.fromtimestamp(now.timestamp() + (-seconds if backward else seconds), now.tzinfo)


def _get_midnight(day: date) -> datetime:
    """Return the start of `day` as a naive datetime."""
    return datetime.combine(day, time())
