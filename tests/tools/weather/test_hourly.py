"""The hour-by-hour table."""

import asyncio

import pytest

from tests.tools.weather.helpers import (
    RAIN,
    SNOW,
    TORONTO,
    get_report,
    override_hours,
    set_clock,
    set_weather,
    use_openweather,
)
from weatherkit.tools import get_weather

pytestmark = pytest.mark.usefixtures("wednesday_morning", "service")


def get_rows(when, **options):
    """Return the table's cells, header first."""
    lines = get_report(when, about="hourly", **options).splitlines()
    return [line[2:-2].split(" | ") for line in lines if line.startswith("| ") and "--" not in line]


def test_report_is_a_sentence_a_table_and_the_credit(service):
    set_weather(service, lambda time: {12: RAIN, 13: SNOW}.get(time.hour, {}))
    wind = "16 km/h from the northeast"
    assert get_report("tomorrow 11:00 to 14:00", about="hourly").split("\n")[1:] == [
        "",
        "| Time | Sky | Temperature | Chance of rain | Precipitation | Wind |",
        "| --- | --- | --- | --- | --- | --- |",
        f"| 11:00 | clear | 20.0°C | 0% | 0 mm | {wind} |",
        f"| 12:00 | moderate rain | 20.0°C | 90% | 2.0 mm | {wind} |",
        f"| 13:00 | moderate snow | -3.0°C | 90% | 0.7 mm (snowfall 0.5 cm) | {wind} |",
        "",
        "[Weather data by Open-Meteo.com](https://open-meteo.com/)",
    ]


@pytest.mark.parametrize(
    ("when", "first", "last", "row_count"),
    [
        ("now", "Wednesday 10:00", "Thursday 10:00", 25),
        ("today", "00:00", "23:00", 24),
        ("tonight", "18:00", "05:00", 12),
        ("weekend", "Saturday 00:00", "Sunday 23:00", 48),
        ("10 days", "Wednesday 00:00", "Friday 23:00", 72),
    ],
)
def test_rows_cover_the_requested_hours(when, first, last, row_count):
    _, *rows = get_rows(when)
    assert (rows[0][0], rows[-1][0], len(rows)) == (first, last, row_count)
    assert ("first 3 days" in get_report(when, about="hourly")) == (when == "10 days")


def test_elapsed_hours_have_no_chance_of_rain(service):
    set_weather(service, override_hours((9, 10), RAIN))
    assert [row[3] for row in get_rows("today")[10:12]] == ["–", "90%"]
    assert "Chance of rain" not in get_rows("1998-07-12")[0]


def test_day_with_a_dst_change_has_23_rows(time_machine):
    set_clock(time_machine, "2027-03-12 09:00", TORONTO)
    _, *rows = get_rows("2027-03-14", place=TORONTO)
    assert ([row[0] for row in rows[:3]], len(rows)) == (["00:00", "01:00", "03:00"], 23)


def test_table_uses_the_language_and_units(service, chinese):
    set_weather(service)
    header, row, *_ = get_rows("明天", units="imperial")
    assert header == ["时间", "天气", "气温", "降水概率", "降水量", "风"]
    assert row == ["00:00", "晴", "68.0°F", "0%", "0 in", "东北风 3 级（10 mph）"]


def test_openweather_table_names_its_step():
    use_openweather()
    assert "in steps of 3 hours" in get_report("tomorrow", about="hourly")


@pytest.mark.parametrize("alias", ["hourly", "hour by hour", "Hourly rain", "逐小时", "每小時"])
def test_alias_gives_the_table(alias):
    assert "\n| 00:00 | " in asyncio.run(get_weather("Oslo", "tomorrow", about=alias))["report"]
