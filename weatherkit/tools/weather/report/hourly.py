"""The hour-by-hour table."""

from collections.abc import Callable
from typing import NamedTuple

from weatherkit.language import Text
from weatherkit.tools.weather import sky
from weatherkit.tools.weather.readings import Hour
from weatherkit.tools.weather.report import measures, precipitation
from weatherkit.tools.weather.report.hazards import NAMES
from weatherkit.tools.weather.report.phrases import append_parenthetical, format_optional
from weatherkit.tools.weather.report.times import format_clock
from weatherkit.tools.weather.units import Units
from weatherkit.tools.weather.window import WeatherWindow

MAX_DAYS = 3

TIME = Text("Time", "时间")
TRUNCATED = Text(
    "The table covers the first {count} days. Ask for a later day to see its hours.",
    "表格仅包含前 {count} 天。如需之后的逐小时天气，请指定日期。",
)


class Table(NamedTuple):
    """A table of formatted cells, of which an empty one is a missing value."""

    header: list[str]
    rows: list[list[str]]
    note: str = ""  # shown in the report's list


def _format_amount(hour: Hour, units: Units) -> str:
    """Return the table cell for the hour's precipitation and snowfall."""
    if hour.precipitation is None:
        return ""
    amount = measures.format_rainfall(hour.precipitation, units)
    snowfall = measures.format_snowfall(hour.snowfall or 0, units)
    return append_parenthetical(
        amount or ("0 in" if units.is_imperial else "0 mm"),
        format_optional(precipitation.SNOWFALL, snowfall),
    )


COLUMNS: dict[Text, Callable[[Hour, Units], str]] = {
    Text("Sky", "天气"): lambda hour, _: NAMES[hour.sky]() if hour.sky in sky.NAMES else "",
    Text("Temperature", "气温"): lambda hour, units: measures.format_temperature(
        hour.temperature, units
    ),
    Text("Chance of rain", "降水概率"): lambda hour, _: measures.format_percent(hour.rain_chance),
    Text("Precipitation", "降水量"): _format_amount,
    Text("Wind", "风"): lambda hour, units: measures.format_wind(
        hour.wind, hour.wind_direction, units
    ),
}


def build_table(window: WeatherWindow) -> Table:
    """Return a row for each hour of the first MAX_DAYS days. Empty columns are omitted."""
    hours = [hour for period in window.periods[:MAX_DAYS] for hour in period.hours]
    columns = {TIME(): [format_clock(hour.start, window, window.is_multi_day) for hour in hours]}
    for title, format_cell in COLUMNS.items():
        if any(cells := [format_cell(hour, window.units) for hour in hours]):
            columns[title()] = cells
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    note = TRUNCATED(count=MAX_DAYS) if len(window.periods) > MAX_DAYS else ""
    return Table(list(columns), rows, note)
