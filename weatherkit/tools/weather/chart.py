"""Render daily forecasts as one SVG with a panel per place. Text uses the viewer's fonts."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import leather  # type: ignore[import-untyped]

from weatherkit.language import WEEKDAYS, Text
from weatherkit.tools.weather.report.measures import convert_temperature
from weatherkit.tools.weather.report.phrases import join_phrases
from weatherkit.tools.weather.report.series import ChartSeries

Limits = tuple[float, float]

TITLE = Text("Weather by day", "逐日天气")
HIGH = Text("High", "最高")
LOW = Text("Low", "最低")
RAIN = Text("Chance of rain or snow (%)", "降水概率（%）")
SHORT_WEEKDAY = Text("{name:.3}", "周{name[2]}")
PARTIAL = Text("* part of the day only", "* 仅含当天部分时段")
CREDIT = Text("Data: {sources}", "数据：{sources}")

RED, BLUE, TEAL, DARK_TEAL = "#c5372c", "#1a62c7", "#5fb8b0", "#1d6b64"
RAIN_AXIS_LIMITS = (0, 150)  # per cent, with space for the labels above the columns
PANEL_HEIGHT = 310
# The background is opaque because an SVG image cannot detect the page's light or dark theme.
STYLE = """
text { font: 12px system-ui, sans-serif }
.card { fill: #fff; stroke: #d0d4d9 }
.plot > rect, .left { display: none }
.bottom line { stroke: #eef0f2 }
.bottom text, .credit { fill: #50555c }
.place { font-size: 15px; font-weight: 600; fill: #202124 }
"""


class HiddenScale(leather.Scale):  # type: ignore[misc]
    """A linear scale for a hidden axis. leather's own spends most of a chart's time on ticks."""

    def __init__(self, minimum: float, maximum: float) -> None:
        self.minimum, self.maximum = minimum, maximum

    def contains(self, value: float) -> bool:
        """Return whether `value` is within the limits."""
        return self.minimum <= value <= self.maximum

    def project(self, value: float, range_min: float, range_max: float) -> float:
        """Return the pixel position of `value`."""
        fraction = (value - self.minimum) / (self.maximum - self.minimum)
        return round(range_min + fraction * (range_max - range_min), 1)

    def ticks(self) -> list[float]:
        """Return one tick, which leather needs to lay out the axis."""
        return [self.minimum]


class ValueLabels(leather.Shape):  # type: ignore[misc]
    """A leather shape that prints each point's value, in place of an axis."""

    def __init__(self, color: str, y_offset: int, format_value: Callable[[float], str]) -> None:
        self.color, self.y_offset, self.format_value = color, y_offset, format_value

    def validate_series(self, series: Any) -> None:
        """Accept any series."""

    def legend_to_svg(self, series: Any, palette: Any) -> list[Element]:
        """Return no legend entries."""
        return []

    def to_svg(
        self, width: int, height: int, x_scale: Any, y_scale: Any, series: Any, palette: Any
    ) -> Element:
        """Return a group with one text element for each point that has a value."""
        group = Element("g", {"fill": self.color, "text-anchor": "middle"})
        for point in series.data():
            if point.y is not None:
                x, y = x_scale.project(point.x, 0, width), y_scale.project(point.y, height, 0)
                _add_text(group, self.format_value(point.y), x, y + self.y_offset)
        return group


def render_svg(forecasts: list[ChartSeries]) -> bytes:
    """Return a UTF-8 SVG image. All panels share one temperature scale, whatever their units."""
    panels = [series for index, series in enumerate(forecasts) if series not in forecasts[:index]]
    width = max(400, 80 + 30 * max(len(series.days) for series in panels))
    height = PANEL_HEIGHT * len(panels) + 24
    size = {"width": str(width), "height": str(height)}
    svg = Element("svg", size, viewBox=f"0 0 {width} {height}", xmlns="http://www.w3.org/2000/svg")
    SubElement(svg, "title").text = TITLE()
    SubElement(svg, "style").text = STYLE
    SubElement(svg, "rect", {"class": "card", "rx": "8", **size})
    limits = _get_temperature_limits(panels)
    for index, series in enumerate(panels):
        group = SubElement(svg, "g", transform=f"translate(0 {index * PANEL_HEIGHT})")
        _render_panel(group, series, width, limits)
    sources = ", ".join(dict.fromkeys(series.source for series in panels))
    has_partial_day = any(day.is_partial for series in panels for day in series.days.values())
    footer = join_phrases(CREDIT(sources=sources), PARTIAL() if has_partial_day else "")
    _add_text(svg, footer, 20, height - 10).set("class", "credit")
    return bytes(tostring(svg, encoding="utf-8"))


def _get_temperature_limits(panels: list[ChartSeries]) -> Limits:
    """Return the limits of the shared axis in °C, with a margin for the labels."""
    days = [day for series in panels for day in series.days.values()]
    values = [value for day in days for value in (day.high, day.low) if value is not None] or [0]
    margin = (max(values) - min(values)) / 4 + 1
    return min(values) - margin, max(values) + margin


def _render_panel(group: Element, series: ChartSeries, width: int, limits: Limits) -> None:
    """Append one place's title, temperature chart and rain chart to the SVG `group`."""
    title = "".join(filter(str.isprintable, series.title))  # XML cannot hold control characters
    _add_text(group, title, 20, 26).set("class", "place")
    plots = (
        (_build_temperature_chart(series, limits), 48, 145),
        (_build_rain_chart(series), 220, 80),
    )
    for chart, top, height in plots:
        if chart:
            margin = width * leather.theme.margin  # leather adds this on every side
            plot = chart.to_svg_group(width, height + 2 * margin)
            plot.attrib |= {"class": "plot", "transform": f"translate(-4 {top - margin})"}
            group.append(plot)


def _build_temperature_chart(series: ChartSeries, limits: Limits) -> Any:
    """Return a chart that plots °C and labels the points in the series' units, or None."""

    def format_value(celsius: float) -> str:
        return f"{convert_temperature(celsius, series.units):z.0f}°"

    highs = [day.high for day in series.days.values()]
    lows = [day.low for day in series.days.values()]
    if not _has_values([*highs, *lows]):
        return None
    x_values = [day.toordinal() for day in series.days]  # leather's lines reject text values
    weekdays = [
        SHORT_WEEKDAY(name=WEEKDAYS[day.weekday()]()) + "*" * values.is_partial
        for day, values in series.days.items()
    ]
    chart = _create_chart(x_values, weekdays, limits)
    unit = "°F" if series.units.is_imperial else "°C"
    for name, y_values, color, label_offset in ((HIGH, highs, RED, -7), (LOW, lows, BLUE, 16)):
        if _has_values(y_values):
            points = list(zip(x_values, y_values, strict=True))
            line = leather.Series(points, name=f"{name} {unit}")
            chart.add_series(line, leather.Line(color))
            chart.add_series(line, ValueLabels(color, label_offset, format_value))
    return chart


def _build_rain_chart(series: ChartSeries) -> Any:
    """Return a column chart of the chance of rain, or None if no day has one."""
    chances = {str(day): values.rain_chance for day, values in series.days.items()}
    if not _has_values(list(chances.values())):
        return None
    chart = _create_chart(list(chances), _format_dates(list(series.days)), RAIN_AXIS_LIMITS)
    columns = leather.Series(list(chances.items()), name=RAIN())
    chart.add_series(columns, leather.Columns(TEAL))
    chart.add_series(columns, ValueLabels(DARK_TEAL, -3, "{:.0f}".format))
    return chart


def _create_chart(x_values: Sequence[object], x_labels: list[str], y_limits: Limits) -> Any:
    """Return an empty chart with labelled days on the x axis and a hidden y axis."""
    chart = leather.Chart()
    chart.set_x_scale(leather.Ordinal(x_values))
    chart.add_x_axis(tick_formatter=lambda _value, index, _count: x_labels[index])
    chart.set_y_scale(HiddenScale(*y_limits))
    chart.add_y_axis(tick_formatter=lambda *_: "")
    return chart


def _format_dates(days: list[date]) -> list[str]:
    """Return labels such as 1/30, 31, 2/1, 2. Omitting repeated months lets 16 days fit."""
    return [
        f"{day.month}/{day.day}" if day == days[0] or day.day == 1 else str(day.day) for day in days
    ]


def _has_values(values: Sequence[float | None]) -> bool:
    """Return whether any of `values` is not None."""
    return any(value is not None for value in values)


def _add_text(parent: Element, text: str, x: float, y: float) -> Element:
    """Append an SVG text element at (`x`, `y`) to `parent`, and return it."""
    element = SubElement(parent, "text", x=f"{x:.0f}", y=f"{y:.0f}")
    element.text = text
    return element
