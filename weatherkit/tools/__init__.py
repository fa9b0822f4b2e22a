"""The bundled tools. Their signatures and docstrings are what the model sees."""

import asyncio
from time import monotonic
from typing import Any

from weatherkit.places import Place, find_place, read_place
from weatherkit.toolcall import reads, tool
from weatherkit.tools import clock, conversion, files, pay, tax, weather
from weatherkit.tools.dates.days import parse_when_argument
from weatherkit.tools.dates.moments import parse_time_argument
from weatherkit.tools.script_conversion import convert_output_script
from weatherkit.tools.weather.prefetch import prefetch_weather as prefetch_weather
from weatherkit.tools.weather.prefetch import (
    prefetch_weather_if_mentioned as prefetch_weather_if_mentioned,
)
from weatherkit.tools.weather.topics import TopicArgument
from weatherkit.tools.weather.units import UnitsArgument, get_units
from weatherkit.turn import this_turn


@tool(read_only=True, combine=weather.combine_results, sticky=["units"])
@reads(city=read_place, when=parse_when_argument)
@convert_output_script
async def get_weather(
    city: str = "", when: str = "now", units: UnitsArgument = None, about: TopicArgument = None
) -> dict[str, Any]:
    """Get the weather for a city: now, the forecast or the past.

    Args:
        city: The place in the user's own words, such as 杭州 or "Paris, TX". Leave it out if
            the user has named none.
        when: The day in the user's own words: now, today, tonight, 明天下午, Friday, weekend,
            7 days, last Tuesday, 春节, or an ISO date or range. Do not work out dates yourself.
        units: Only if the user asks for Celsius (metric) or Fahrenheit (imperial).
        about: The topic, if the user asks about just one. Sunrise and sunset are under sun.
    """
    start_time, turn = monotonic(), this_turn()
    place = await find_place(city)
    question = turn.message.replace(city, "")  # "Hurricane, Utah" is not about hurricanes
    report = await weather.build_weather_report(
        place, when, get_units(units), about, question, monotonic() - start_time
    )
    if report.series:
        turn.collect("forecast.svg", "image/svg+xml", report.series, weather.render_chart)
    result = {
        "report": report.format(),
        "place": _serialize_place(place),
        "sources": report.sources,
    }
    return result | {"compare": report.comparison} if report.comparison else result


@tool(read_only=True)
@reads(city=clock.parse_clock_argument)
@convert_output_script
async def get_current_time(city: str = "") -> dict[str, Any]:
    """Get the current time and date in a city.

    Args:
        city: The place in the user's own words, an IANA time zone, or UTC. Leave it out if the
            user has named none.
    """
    place = await clock.resolve_clock(city)
    return {"report": clock.format_current_time(place), "place": _serialize_place(place)}


@tool(read_only=True)
@reads(
    time=parse_time_argument,
    from_city=clock.parse_clock_argument,
    to_city=clock.parse_clock_argument,
)
@convert_output_script
async def convert_time(time: str, from_city: str = "", to_city: str = "") -> dict[str, Any]:
    """Convert a given clock time from one city to another.

    Args:
        time: The time in from_city, such as 15:00, 3pm, 明天下午3点 or 2027-03-20 09:00.
        from_city: The place where the time is given.
        to_city: The place whose time is wanted.
    """
    return {"report": await conversion.format_time_conversion(time, from_city.strip(), to_city)}


@tool(writes=True)
async def write_file(content: str, filename: str = "res.md") -> dict[str, Any]:
    """Save text to a local file. Call it only after the results to be saved have come back.

    Args:
        content: The full text to save.
        filename: A plain name ending in .md or .txt.
    """
    path = await asyncio.to_thread(files.save_report, content, filename, this_turn().user)
    this_turn().attach(path.name, "text/plain; charset=utf-8", content.encode(errors="replace"))
    return {"report": files.SAVED(path=path.as_posix()), "filename": path.name}


@tool(read_only=True)
@reads(income=pay.parse_annual_income, region=read_place, deductions=pay.parse_annual_income)
@convert_output_script
async def calculate_tax(
    income: float | str, region: str = "", deductions: float | str = 0
) -> dict[str, Any]:
    """Calculate a year's personal income tax in mainland China.

    Args:
        income: Income in yuan a year, such as 200000, 20万 or 200k.
        region: Where the person pays tax, if the user says.
        deductions: Yuan a year of social insurance and special deductions, beyond the
            standard 60,000 allowance.
    """
    deductions = str(deductions).strip() or 0
    return {"report": await asyncio.to_thread(tax.format_tax_report, income, region, deductions)}


def _serialize_place(place: Place | clock.Zone) -> dict[str, Any]:
    """Return the `place` field of a result. A `Zone` has no coordinates."""
    fields = ("name", "latitude", "longitude", "timezone")
    return {field: getattr(place, field) for field in fields if hasattr(place, field)}
