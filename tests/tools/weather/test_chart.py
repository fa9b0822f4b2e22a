"""The SVG chart of a forecast."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from xml.etree import ElementTree

import pytest

from weatherkit.tools.weather.chart import render_svg
from weatherkit.tools.weather.report.series import ChartDay, ChartSeries
from weatherkit.tools.weather.units import Units

MILD = ChartDay(high=20, low=10, rain_chance=35)
COLD = ChartDay(high=-0.2, low=-12, rain_chance=0)


def make_series(name="Oslo", readings=(MILD, COLD), units="metric"):
    days = {date(2027, 3, 31) + timedelta(i): day for i, day in enumerate(readings)}
    return ChartSeries(name, Units(units), days, "Open-Meteo")


def get_chart_texts(*forecasts):
    svg = ElementTree.fromstring(render_svg(list(forecasts)))
    return [text.text for text in svg.findall(".//{*}text") if text.text]


def test_chart_shows_daily_highs_lows_and_rain_chances():
    assert get_chart_texts(make_series()) == [
        *("Oslo", "High °C", "Low °C", "Wed", "Thu", "20°", "0°", "10°", "-12°"),
        *("Chance of rain or snow (%)", "3/31", "4/1", "35", "0", "Data: Open-Meteo"),
    ]


def test_chart_labels_are_chinese_in_a_chinese_turn(chinese):
    assert {"杭州", "最高 °C", "周三", "降水概率（%）"} <= set(get_chart_texts(make_series("杭州")))


def test_only_identical_series_are_deduplicated():
    texts = get_chart_texts(
        make_series(),
        make_series(),
        make_series(units="imperial"),
        make_series(readings=[MILD] * 3),
    )
    assert texts.count("Oslo") == 3
    assert {"High °F", "68°"} <= set(texts)


def test_title_is_escaped():
    name = '</text><script>make_alert("&")</script> $x$ {0}'
    assert get_chart_texts(make_series(name + "\x00"))[0] == name


def test_missing_values_have_no_labels():
    texts = get_chart_texts(
        make_series(readings=[ChartDay(high=7), ChartDay(), ChartDay(high=7)]),
        make_series("Bergen", [ChartDay(rain_chance=90), ChartDay()]),
    )
    assert [text for text in texts if text.endswith("°")] == ["7°", "7°"]
    assert "90" in texts
    assert "0" not in texts


def test_partial_day_is_marked():
    texts = get_chart_texts(make_series(readings=[MILD._replace(is_partial=True), COLD]))
    assert {"Wed*", "Thu", "Data: Open-Meteo, * part of the day only"} <= set(texts)


def test_concurrent_rendering_matches_serial_rendering():
    turns = [[make_series(f"{user}-{i}", [MILD, COLD] * 8) for i in range(5)] for user in range(6)]
    with ThreadPoolExecutor(6) as executor:
        assert list(executor.map(render_svg, turns)) == [render_svg(turn) for turn in turns]


@pytest.mark.parametrize("units", ["metric", "imperial"])
def test_panels_share_one_temperature_scale(units):
    paris = make_series("Paris", [ChartDay(high=28, low=19)] * 2)
    rome = make_series("Rome", [ChartDay(high=19, low=10)] * 2, units)
    labels = ElementTree.fromstring(render_svg([paris, rome])).findall(".//{*}text")
    y_values = [int(label.get("y")) for label in labels if (label.text or "").endswith("°")]
    paris_high, paris_low, rome_high, rome_low = y_values[::2]
    assert rome_high - paris_high == pytest.approx(rome_low - paris_low, abs=1)
    assert rome_high - paris_high > 20
