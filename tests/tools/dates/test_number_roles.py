"""A number or a qualifier in `when` keeps its role: a year is not a day, nor a count an hour."""

from datetime import date, datetime

import pytest

from weatherkit.errors import ToolError
from weatherkit.places.timezones import load_zone
from weatherkit.tools.dates.days import parse_when, parse_when_argument

NOW = datetime(2027, 3, 17, 10, 20, tzinfo=load_zone("America/New_York"))


@pytest.fixture(autouse=True)
def fixed_clock(time_machine):
    """Two-digit years are expanded by the system clock."""
    time_machine.move_to(NOW.timestamp())


def format_parsed(text):
    dates = parse_when(text, NOW, "US")
    days = "..".join(dict.fromkeys(map(str, (dates.start_date, dates.end_date))))
    return f"{days} {dates.hours.start}-{dates.hours.end}" if dates.hours else days


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mar-98", "1998-03-01..1998-03-31"),
        ("Mar-30", "2027-03-30"),
        ("Mar-4", "2027-03-04"),
        ("24-Mar", "2027-03-24"),
        ("24-Mar-25", "2025-03-24"),
        ("March 20, 21", "2027-03-20..2027-03-21"),
        ("24年", "2024-01-01..2024-12-31"),
        ("tomorrow 3 hourly", "2027-03-18"),
        ("3 days before Easter", "2027-03-25"),
        ("the 3 days before Easter", "2027-03-25..2027-03-27"),
        ("the 3 nights before Easter", "2027-03-25..2027-03-27 18-30"),
        ("the 2 days after Easter", "2027-03-29..2027-03-30"),
        ("a year ago tomorrow", "2026-03-18"),
        ("a week ago yesterday", "2027-03-09"),
        ("this December", "2027-12-01..2027-12-31"),
        ("this Christmas", "2027-12-25"),
        ("this January", "2027-01-01..2027-01-31"),
        ("这个12月", "2027-12-01..2027-12-31"),
        ("上个12月", "2026-12-01..2026-12-31"),
        ("两月", "2027-03-17..2027-05-15"),
        ("兩日", "2027-03-17..2027-03-18"),
        ("呢兩日", "2027-03-17..2027-03-18"),
        ("嚟緊三日", "2027-03-17..2027-03-19"),
        ("聽日起三日", "2027-03-18..2027-03-20"),
        ("過多兩日", "2027-03-19"),
        ("早兩日", "2027-03-15"),
        ("早幾日", "2027-03-12..2027-03-15"),
        ("三日兩夜", "2027-03-17..2027-03-19"),
        ("20日兩晚", "2027-03-20..2027-03-21 18-30"),
        ("聽日同後日", "2027-03-18..2027-03-19"),
        ("後晚", "2027-03-19 18-30"),
        ("禮拜尾", "2027-03-20..2027-03-21"),
        ("今晚八点零五", "2027-03-17 20-22"),
        ("April 7 pm", "2027-04-07 12-18"),
        ("Wednesday April 7 AM", "2027-04-07 6-12"),
        ("5 April 7 pm", "2027-04-05 19-21"),
        ("in a second", "2027-03-17"),
        ("since 9am", "2027-03-17 9-11"),
        ("since 9pm", "2027-03-16 21-35"),
        ("since last night", "2027-03-16 18-35"),
        ("since yesterday 9pm", "2027-03-16 21-35"),
        ("since Monday morning", "2027-03-15..2027-03-17"),
    ],
)
def test_phrase_has_expected_range(text, expected):
    assert format_parsed(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mar-24", ["2027-03-24", "2024-03-01..2024-03-31"]),
        ("26-12-01", ["2001-12-26", "2026-12-01"]),
        ("in Sep/05", ["2027-09-05", "2005-09-01..2005-09-30"]),
    ],
)
def test_two_digits_that_can_be_day_or_year_offer_both(text, expected):
    with pytest.raises(ToolError) as error:
        parse_when(text, NOW, "US")
    assert list(map(format_parsed, error.value.choices)) == expected
    assert parse_when_argument(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "March 5, 24",
        "March 5th, 24",
        "night 2",
        "day 2 morning",
        "Friday and 2 more days",
        "-1 day",
        "今晚八點三",
    ],
)
def test_number_with_unclear_role_is_rejected(text):
    with pytest.raises(ToolError, match="Cannot tell which day"):
        parse_when(text, NOW, "US")


@pytest.mark.parametrize(
    ("text", "country", "expected"),
    [
        ("Christmas Day (by old style) 2027", "MD", date(2027, 1, 7)),
        ("Christmas Day (by new style) 2027", "MD", date(2027, 12, 25)),
        ("Chinese New Year (Second Day) 2027", "MY", date(2027, 2, 7)),
    ],
)
def test_qualifier_selects_among_holidays_of_one_name(text, country, expected):
    assert parse_when(text, NOW, country).list_dates() == [expected]
