"""Name the readings that are missing, so that their absence is not mistaken for good weather."""

from collections.abc import Sequence

from weatherkit.language import Text
from weatherkit.tools.weather.readings import Quantity, get_values
from weatherkit.tools.weather.report.phrases import (
    append_parenthetical,
    format_list,
    prepend_label,
)
from weatherkit.tools.weather.report.times import format_date_ranges, format_on_days, format_times
from weatherkit.tools.weather.window import WeatherWindow

FORECAST_ONLY: tuple[Quantity, ...] = ("rain_chance", "uv", "air")  # not expected for past hours

NOT_KNOWN = Text("Not known", "暂无数据")
QUANTITY_NAMES: dict[Quantity, Text] = {
    "sky": Text("sky conditions", "天气现象"),
    "temperature": Text("temperature", "气温"),
    "feels_like": Text("feels-like temperature", "体感温度"),
    "rain_chance": Text("chance of rain", "降水概率"),
    "precipitation": Text("precipitation", "降水量"),
    "snowfall": Text("snowfall", "降雪量"),
    "wind": Text("wind", "风"),
    "gusts": Text("gusts", "阵风"),
    "humidity": Text("humidity", "湿度"),
    "visibility": Text("visibility", "能见度"),
    "uv": Text("UV index", "紫外线指数"),
    "air": Text("air quality", "空气质量"),
}
UNKNOWN_QUANTITY = Text("{name} not known", "{name}未知")
NOT_PROVIDED = Text(
    "{name} not known, as {service} gave no such reading", "{name}未知，{service} 没有给出这项数据"
)
MISSING_DAYS = Text("{service} has no readings for {days}.", "{service} 没有 {days} 的数据。")


def format_missing_quantities(window: WeatherWindow, expected: Sequence[Quantity]) -> str:
    """Return a line that names the `expected` quantities with missing values, or ""."""
    gaps = (
        _format_gap(window.upcoming if quantity in FORECAST_ONLY else window, quantity)
        for quantity in expected
    )
    return prepend_label(NOT_KNOWN, format_list(filter(None, gaps)))


def format_unavailable(quantity: Quantity, service: str, has_failed: bool) -> str:
    """Return that `quantity` is unknown. Unless its request failed, `service` omitted it."""
    template = UNKNOWN_QUANTITY if has_failed else NOT_PROVIDED
    return template(name=QUANTITY_NAMES[quantity], service=service)


def format_missing_days(window: WeatherWindow, service: str) -> str:
    """Return a sentence that names the requested days without readings, or ""."""
    days = sorted({*window.days} - {period.day for period in window.periods})
    return MISSING_DAYS(service=service, days=format_date_ranges(days)) if days else ""


def _format_gap(window: WeatherWindow, quantity: Quantity) -> str:
    """Return the quantity's name if values are missing, with their times if only some are."""
    name, value_count = QUANTITY_NAMES[quantity](), len(get_values(window.hours, quantity))
    if value_count == len(window.hours):
        return ""
    if not value_count:
        return name
    if not window.is_multi_day:
        missing = window.filter_hours(lambda hour: getattr(hour, quantity) is None)
        return append_parenthetical(name, format_times(missing))
    days = [period.day for period in window.periods if not get_values(period.hours, quantity)]
    return append_parenthetical(name, format_on_days(days)) if days else ""
