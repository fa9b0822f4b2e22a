"""Convert a time from one time zone to another."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from weatherkit.errors import ToolError
from weatherkit.language import Text
from weatherkit.tools.clock import (
    Clock,
    Zone,
    format_moment,
    format_zoned_moment,
    join_lines,
    list_zone_candidates,
    parse_clock_argument,
    resolve_clock,
)
from weatherkit.tools.dates.moments import (
    INVALID_TIME,
    list_time_candidates,
    parse_moment,
    split_utc_offset,
)
from weatherkit.tools.dates.patterns import MAX_INPUT_CHARS
from weatherkit.tools.dates.zones import get_tzinfo, list_season_moments

CONVERTED = Text(
    "{start} in {source} is {end} in {target}{days}.",
    "{source}的 {start}是{target}的 {end}{days}。",
)
DATE_DIFFERENCES = {
    -2: Text(", two days earlier", "，日期早两天"),
    -1: Text(", the previous day", "，是前一天"),
    1: Text(", the next day", "，已是第二天"),
    2: Text(", two days later", "，日期晚两天"),
}
REPEATED_TIME = Text(
    "The clocks go back in {place}, so this time comes twice.",
    "{place}当天时钟回拨，这个时间会出现两次。",
)
SKIPPED_TIME = Text(
    "There is no {moment} in {place}: a clock change skips it. Give an earlier or a later time.",
    "{place}没有 {moment} 这个时间：当天时钟调快，跳过了它。请换一个更早或更晚的时间。",
)
CITY_OVERRIDDEN = Text(
    "The time names its own zone, so it was not read on the clock of {place}.",
    "这个时间已写明时区，所以没有按{place}的时间理解。",
)
# A name with any offset (UTC+8), a number, or one Chinese character
TOKEN = re.compile(r"[A-Za-z][A-Za-z_/.]*(?: ?[+−-] ?\d[\d:.]*(?<=\d))?|[\d:.]+|\w")
# A name cannot start or end like this: in "London on Friday", "on" is not Ontario.
INVALID_NAME_BOUNDARY = re.compile(r"^(?:\d|in )| (?:in|on|at|for|of)$")
MAX_ZONE_TOKENS = 8


async def format_time_conversion(text: str, from_city: str, to_city: str) -> str:
    """Return a report of the time `text` in `to_city`. A zone in `text` overrides `from_city`.

    Raises ToolError if the time or a place is invalid or ambiguous, or the time does not exist.
    """
    time_text, zone_name = await asyncio.to_thread(_split_zone_name, text)
    queries = [to_city, from_city] if from_city or not zone_name else [to_city]
    target, *cities = await asyncio.gather(*map(resolve_clock, queries))
    source = await _resolve_inline_zone(time_text, zone_name, cities) if zone_name else cities[0]
    start = await asyncio.to_thread(_parse_source_time, time_text, source, zone_name)
    overridden = [city for city in cities if _get_utc_offset(city, start) != start.utcoffset()]
    notes = [*(CITY_OVERRIDDEN(place=city.name) for city in overridden), source.note, target.note]
    return join_lines(*_format_conversions(start, source, target), *notes)


async def _resolve_inline_zone(time_text: str, zone_name: str, cities: list[Clock]) -> Clock:
    """Resolve `zone_name`, preferring the zone of a city that uses it. Raise if it is ambiguous."""
    candidates = list_zone_candidates(zone_name)
    for city in cities:
        if city.timezone in candidates or _uses_abbreviation(city, zone_name.upper(), candidates):
            return Zone(city.timezone, city.timezone)
    with _wrap_choices(f"{time_text} {{}}"):
        return await resolve_clock(zone_name)


def _uses_abbreviation(city: Clock, abbreviation: str, candidates: list[str]) -> bool:
    """Return whether the zone of `city` is a better reading of `abbreviation` than `candidates`.

    Panama keeps EST all year, whereas EST alone follows New York's daylight saving time. The
    offset must agree too, because in Manila PST is often Pacific and not Philippine time.
    """
    offsets = {moment.utcoffset() for zone in candidates for moment in list_season_moments(zone)}
    matches = [
        moment.tzname() == abbreviation and moment.utcoffset() in offsets
        for moment in list_season_moments(city.timezone)
    ]
    return any(matches) if len(candidates) > 1 else all(matches)


@contextmanager
def _wrap_choices(template: str) -> Iterator[None]:
    """Insert each choice of a ToolError into `template`, so that it is a whole `time` argument."""
    try:
        yield
    except ToolError as error:
        error.offering(template.replace("{}", choice).strip() for choice in error.choices)
        raise


def _split_zone_name(text: str) -> tuple[str, str]:
    """Split "9am EST" into "9am" and "EST", the longest clock name whose remainder is a time."""
    if list_time_candidates(text):
        return split_utc_offset(text)
    tokens = list(TOKEN.finditer(text)) if len(text) <= MAX_INPUT_CHARS else []
    for token_count in range(MAX_ZONE_TOKENS, 0, -1):
        for first, last in zip(tokens, tokens[token_count - 1 :], strict=False):
            name = text[first.start() : last.end()]
            remainder = f"{text[: first.start()]} {text[last.end() :]}"
            if INVALID_NAME_BOUNDARY.search(name):
                continue
            if list_time_candidates(remainder) and parse_clock_argument(name):
                return remainder.strip(), name
    raise ToolError(INVALID_TIME, text=text[:60])


def _parse_source_time(time_text: str, source: Clock, zone_name: str) -> datetime:
    """Parse `time_text` as a datetime in the zone of `source`, or raise ToolError."""
    zone = get_tzinfo(source.timezone)
    with _wrap_choices(f"{{}} {zone_name}"):
        return parse_moment(time_text, datetime.now(zone), source.country).replace(tzinfo=zone)


def _format_conversions(moment: datetime, source: Clock, target: Clock) -> list[str]:
    """Format one conversion, or both for a repeated time. Raise ToolError for a skipped time."""
    first, second = moment.replace(fold=0), moment.replace(fold=1)
    # fold=1 uses the offset after a transition: an earlier instant in a gap, a later one in a fold.
    if second.timestamp() < first.timestamp():
        raise ToolError(SKIPPED_TIME, moment=format_moment(first), place=source.name)
    is_repeated = second.timestamp() > first.timestamp()
    lines = [REPEATED_TIME(place=source.name)] if is_repeated else []
    for start in (first, second) if is_repeated else (first,):
        end = start.astimezone(get_tzinfo(target.timezone))
        lines.append(
            CONVERTED(
                source=source.name,
                start=format_zoned_moment(start),
                target=target.name,
                end=format_zoned_moment(end),
                days=DATE_DIFFERENCES.get((end.date() - start.date()).days, ""),
            )
        )
    return lines


def _get_utc_offset(clock: Clock, moment: datetime) -> timedelta | None:
    """Return the UTC offset of `clock` at `moment`."""
    return moment.astimezone(get_tzinfo(clock.timezone)).utcoffset()
