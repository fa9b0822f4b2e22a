"""Tests for parsing a single point in time."""

from datetime import UTC, datetime

import pytest

from weatherkit.errors import ToolError
from weatherkit.tools.dates.moments import parse_moment, parse_time_argument

SATURDAY_NOON = datetime(2027, 3, 20, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("15:00", "03-20 15:00"),
        ("１５：００", "03-20 15:00"),
        ("9", "03-20 09:00"),
        ("24:00", "03-21 00:00"),
        ("3pm", "03-20 15:00"),
        ("3:30 P.M.", "03-20 15:30"),
        ("9.15am", "03-20 09:15"),
        ("12am", "03-20 00:00"),
        ("12 pm", "03-20 12:00"),
        ("noon tomorrow", "03-21 12:00"),
        ("tomorrow at 9", "03-21 09:00"),
        ("8 in the evening", "03-20 20:00"),
        ("Monday 9am", "03-22 09:00"),
        ("9am on March 25", "03-25 09:00"),
        ("2027-04-01T09:05:00", "04-01 09:05"),
        ("下午三点半", "03-20 15:30"),
        ("明天上午十点一刻", "03-21 10:15"),
        ("今晚8点15分", "03-20 20:15"),
        ("晚上12点", "03-21 00:00"),
        ("中午11点", "03-20 11:00"),
        ("中午1点", "03-20 13:00"),
        ("下周三九点零五", "03-24 09:05"),
        ("3月25日早上两点", "03-25 02:00"),
        ("three pm", "03-20 15:00"),
        ("half past seven in the evening", "03-20 19:30"),
        ("a quarter past 9am", "03-20 09:15"),
        ("quarter to one in the afternoon", "03-20 12:45"),
        ("quarter to twelve in the morning", "03-20 11:45"),
        ("quarter to 12 pm", "03-20 11:45"),
        ("quarter to midnight", "03-20 23:45"),
        ("ten to five pm", "03-20 16:50"),
        ("twenty past eight", "03-20 08:20"),
        ("five thirty pm", "03-20 17:30"),
        ("nine oh five am", "03-20 09:05"),
        ("15.30", "03-20 15:30"),
        ("tomorrow 15.30", "03-21 15:30"),
        ("0300 hours", "03-20 03:00"),
        ("03:30", "03-20 03:30"),
        ("1am tonight", "03-21 01:00"),
        ("midnight tonight", "03-21 00:00"),
        ("tomorrow night at 1", "03-22 01:00"),
        ("12:30 in the morning", "03-20 00:30"),
        ("傍晚4点半", "03-20 16:30"),
        ("上午12点", "03-20 12:00"),
        ("半夜两点", "03-21 02:00"),
        ("差一刻八点", "03-20 07:45"),
        ("晚上十点差十分", "03-20 21:50"),
        ("in 2 hours", "03-20 14:00"),
        ("the 10th at 9am", "04-10 09:00"),
        ("Christmas Eve 8pm", "12-24 20:00"),
    ],
)
def test_time_parses_to_expected_moment(text, expected):
    assert f"{parse_moment(text, SATURDAY_NOON):%m-%d %H:%M}" == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "25:00",
        "9:60",
        "15am",
        "soon",
        "3 nights",
        "两晚",
        "2027-03-20",
        "March 20",
        "2027-02-30 09:00",
        "9:00-10:00",
    ],
)
def test_invalid_time_is_rejected(text):
    with pytest.raises(ToolError, match="Use 15:00"):
        parse_moment(text, SATURDAY_NOON)


@pytest.mark.parametrize(("country", "expected"), [("US", (7, 8)), ("GB", (8, 7))])
def test_numeric_date_uses_order_of_country(country, expected):
    assert parse_moment("7/8/2027 9am", SATURDAY_NOON, country) == datetime(2027, *expected, 9)


def test_tonight_after_midnight_is_current_night():
    assert parse_moment("1am tonight", SATURDAY_NOON.replace(hour=0)) == datetime(2027, 3, 20, 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3:30", ["03-20 03:30", "03-20 15:30"]),
        ("明天三点", ["03-21 03:00", "03-21 15:00"]),
        ("4/5 9am", ["04-05 09:00", "05-04 09:00"]),
    ],
)
def test_ambiguous_time_offers_valid_choices(text, expected):
    with pytest.raises(ToolError, match="Do you mean") as error:
        parse_moment(text, SATURDAY_NOON)
    moments = [parse_moment(choice, SATURDAY_NOON) for choice in error.value.choices]
    assert [f"{moment:%m-%d %H:%M}" for moment in moments] == expected
    assert parse_time_argument(text)


@pytest.mark.parametrize(
    "text",
    [
        "what time",
        "in the",
        "tomorrow",
        "evening",
        "9am in Oslo",
        "几点",
        "current time",
        "2019",
        "一个",
    ],
)
def test_argument_parser_rejects_false_positives(text):
    assert parse_time_argument(text) is None
