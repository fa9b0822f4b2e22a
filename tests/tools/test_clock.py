"""Tests for the get_current_time and convert_time tools."""

import asyncio
import os
import re
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from opencc import OpenCC

from weatherkit.places.timezones import load_zone
from weatherkit.tools import convert_time, get_current_time
from weatherkit.tools.clock import list_zone_candidates
from weatherkit.tools.dates.reference import load_reference_data
from weatherkit.tools.dates.zones import ZONE_ALIASES


def run_convert_time(*arguments):
    return asyncio.run(convert_time(*arguments))


@pytest.mark.parametrize(
    ("city", "zone"),
    [
        ("Tokyo", "Asia/Tokyo"),
        ("乌鲁木齐", "Asia/Shanghai"),
        ("北京时间", "Asia/Shanghai"),
        ("america/new york", "America/New_York"),
        ("Pacific Standard Time", "America/Los_Angeles"),
        (" utc ", "UTC"),
        ("US Eastern", "America/New_York"),
        ("Eastern Time (US & Canada)", "America/New_York"),
        ("U.S. Mountain Time", "America/Denver"),
        ("美国东部时间", "America/New_York"),
        ("Central European Time", "Europe/Berlin"),
        ("British Summer Time", "Europe/London"),
        ("China Standard Time", "Asia/Shanghai"),
        ("AEST", "Australia/Brisbane"),
        ("AEDT", "Australia/Sydney"),
        ("EAT", "Africa/Nairobi"),
        ("COT", "America/Bogota"),
        ("cot", "America/Bogota"),
        ("Cot", "America/Costa_Rica"),
        ("IRST", "Asia/Tehran"),
        ("WITA", "Asia/Makassar"),
        ("GMT Standard Time", "Europe/London"),
        ("GMT Daylight Time", "Europe/London"),
        ("Greenwich Mean Time", "UTC"),
        ("US Mountain Standard Time", "America/Phoenix"),
        ("US Mountain Daylight Time", "America/Denver"),
        ("Hawaii-Aleutian Standard Time", "Pacific/Honolulu"),
        ("India Standard Time", "Asia/Kolkata"),
        ("Central Time (Mexico)", "America/Mexico_City"),
        ("(UTC-08:00) Pacific Time (US & Canada)", "America/Los_Angeles"),
        ("Amazon Time", "America/Manaus"),
        ("北美东部时间", "America/New_York"),
        ("Kiritimati", "Pacific/Kiritimati"),
        ("Lord Howe Island", "Australia/Lord_Howe"),
    ],
)
def test_current_time_uses_expected_zone(city, zone):
    result = asyncio.run(get_current_time(city))
    assert result["place"]["timezone"] == zone
    day, clock = (
        re.search(pattern, result["report"])[0] for pattern in (r"\d{4}-\d\d-\d\d", r"\d\d:\d\d")
    )
    reported = datetime.fromisoformat(f"{day} {clock}").replace(tzinfo=load_zone(zone))
    assert timedelta(0) <= datetime.now(UTC) - reported < timedelta(minutes=2)


def test_missing_city_uses_home_city_or_asks():
    assert "city" in asyncio.run(get_current_time())["error_message"]
    os.environ["HOME_CITY"] = "Lima"
    for city in (None, "Here", "我这里"):
        assert asyncio.run(get_current_time(city))["place"]["timezone"] == "America/Lima"


def test_ambiguous_home_city_error_names_setting():
    os.environ["HOME_CITY"] = "Springfield"
    assert "HOME_CITY" in asyncio.run(get_current_time())["error_message"]


@pytest.mark.parametrize("country", ["United States", "US"])
def test_multi_zone_country_asks_for_city(country):
    assert "Los Angeles" in asyncio.run(get_current_time(country))["error_message"]


@pytest.mark.parametrize(
    ("time", "source", "target", "expected"),
    [
        ("2027-03-10 09:00", "New York", "London", "14:00 on Wednesday, 2027-03-10"),
        ("2027-03-20 09:00", "New York", "London", "13:00 on Saturday, 2027-03-20"),
        ("2027-11-02 09:00", "New York", "Berlin", "14:00 on Tuesday, 2027-11-02"),
        ("2027-11-09 09:00", "New York", "Berlin", "15:00 on Tuesday, 2027-11-09"),
        ("2027-03-20 12:00", "UTC", "Kathmandu", "17:45 on Saturday, 2027-03-20"),
        ("2027-01-10 00:00", "UTC", "Australia/Lord_Howe", "11:00 on Sunday, 2027-01-10"),
        ("2027-07-10 00:00", "UTC", "Australia/Lord_Howe", "10:30 on Saturday, 2027-07-10"),
        ("2027-03-20 09:00", "GMT+5:30", "UTC-3", "00:30 on Saturday, 2027-03-20"),
        ("2027-03-20 09:00", "东八区", "西五区", "2027-03-19 星期五 20:00"),
        ("2027-03-20 09:00", "UTC+5.5", "−03:00", "00:30 on Saturday, 2027-03-20"),
        ("2027-03-20 09:00", "Honolulu", "Pacific/Kiritimati", "the next day"),
        ("2027-03-20 23:30", "Pacific/Pago_Pago", "Pacific/Kiritimati", "two days later"),
        ("2027-03-20 09:00", "Beijing", "New York", "the previous day"),
        ("2027-03-20 09:00", "北京", "纽约", "2027-03-19 星期五 21:00"),
    ],
)
def test_conversion_uses_offsets_of_given_date(time, source, target, expected):
    assert expected in run_convert_time(time, source, target)["report"]


@pytest.mark.parametrize(
    ("time", "place"),
    [("2027-03-14 02:30", "New York"), ("2027-10-03 02:15", "Australia/Lord_Howe")],
)
def test_skipped_time_is_rejected(time, place):
    assert "clock change skips it" in run_convert_time(time, place, "UTC")["error_message"]


@pytest.mark.parametrize(
    ("time", "place", "expected"),
    [
        ("2027-11-07 01:30", "New York", ["05:30", "06:30"]),
        ("2027-04-04 01:45", "Australia/Lord_Howe", ["14:45", "15:15"]),
    ],
)
def test_repeated_time_reports_both_conversions(time, place, expected):
    assert (
        re.findall(r" is (\d\d:\d\d)", run_convert_time(time, place, "UTC")["report"]) == expected
    )


@pytest.mark.parametrize(
    ("time", "source", "in_utc"),
    [
        ("2027-03-20T15:00:00Z", "", "15:00"),
        ("2027-03-20T15:00:00+08:00", "", "07:00"),
        ("2027-03-20T15:00-05:00", "", "20:00"),
        ("Sat, 20 Mar 2027 15:00:00 -0500", "", "20:00"),
        ("2027-01-20 9am EST", " ", "14:00"),
        ("9am EST on 2027-07-20", "Boston", "13:00"),
        ("北京时间晚上8点", "", "12:00"),
        ("明天北京时间晚上8点", "上海", "12:00"),
        ("东八区下午3点", "", "07:00"),
        ("9:00 (UTC+5:30)", "", "03:30"),
        ("3pm Tokyo time", "", "06:00"),
        ("3pm in Tokyo", "", "06:00"),
        ("3pm London on 2027-01-20", "", "15:00"),
        ("9am Japan Standard Time", "", "00:00"),
        ("9am COT", "", "14:00"),
        ("2027-07-20 9am CLT", "Santiago, Chile", "13:00"),
        ("2027-07-20 9am GMT Standard Time", "", "08:00"),
        ("2027-07-20 9am US Mountain Standard Time", "", "16:00"),
        ("2027-07-20 9am W. Europe Standard Time", "", "07:00"),
        ("2027-07-20 9am Central Standard Time (Mexico)", "", "15:00"),
        ("9:00 CST", "Beijing", "01:00"),
        ("9:00 IST", "Mumbai", "03:30"),
    ],
)
def test_inline_zone_is_source_zone(time, source, in_utc):
    report = run_convert_time(time, source, "UTC")["report"]
    assert "its own zone" not in report
    assert re.findall(r"(?<![+-])\d\d:\d\d", report)[-1] == in_utc


def test_inline_zone_overrides_city_with_note():
    report = run_convert_time("2027-01-20 9am EST", "London", "UTC")["report"]
    assert "is 14:00" in report
    assert "not read on the clock of London" in report


@pytest.mark.parametrize(
    ("name", "zones"),
    [
        ("CST", ["America/Chicago", "Asia/Shanghai"]),
        ("IST", ["Asia/Kolkata", "Asia/Jerusalem", "Europe/Dublin"]),
        ("CLT", ["America/Santiago", "America/New_York"]),
        ("clt", ["America/Santiago", "America/New_York"]),
        ("Arabian Standard Time", ["Asia/Dubai", "Asia/Riyadh"]),
        ("bst", ["Europe/London", "Asia/Dhaka"]),
    ],
)
def test_ambiguous_abbreviation_offers_valid_choices(name, zones):
    choices = asyncio.run(get_current_time(name))["choices"]
    assert [
        asyncio.run(get_current_time(choice))["place"]["timezone"] for choice in choices
    ] == zones


def list_utc_offsets(zone):
    return [datetime(2027, month, 15, tzinfo=load_zone(zone)).utcoffset() for month in (1, 7)]


def test_every_formal_zone_name_resolves_to_its_offsets():
    # These names deliberately denote the zones without daylight saving time.
    regions = ("Australian Eastern", "Australian Central", "Hawaii-Aleutian")
    exempt = {f"{region} Standard Time" for region in regions}
    names = load_reference_data()["zone_names"]
    for name in {name for name in names if "Standard" in name} - exempt:
        actual = [list_utc_offsets(zone) for zone in list_zone_candidates(name)]
        assert actual == [list_utc_offsets(zone) for zone in names[name]], name


def test_every_abbreviation_resolves_to_its_zone_or_offers_it():
    overridden = set("|".join(ZONE_ALIASES.values()).upper().split("|"))
    abbreviations = load_reference_data()["zone_abbreviations"]
    for name in abbreviations.keys() - overridden:
        assert set(abbreviations[name]) <= set(list_zone_candidates(name)), name


@settings(max_examples=40)
@given(st.integers(-12 * 4, 14 * 4), st.sampled_from(["UTC{}", "GMT{}", "({})", "{}"]))
def test_utc_offset_round_trip(quarter_hours, template):
    hours, minutes = divmod(abs(quarter_hours) * 15, 60)
    offset = f"{'-' if quarter_hours < 0 else '+'}{hours:02}:{minutes:02}"
    zone = template.format(offset if "(" not in template else f"UTC{offset}")
    expected = datetime(2027, 3, 20, 15) - timedelta(minutes=15 * quarter_hours)
    report = run_convert_time(f"2027-03-20 15:00:00 {zone}", "", "UTC")["report"]
    assert f" is {expected:%H:%M on %A, %F}" in report


@pytest.mark.parametrize("text", ["get", "cost", "chat", "Eastern Time (Australia)"])
def test_text_that_only_resembles_a_zone_is_not_a_zone(text):
    assert list_zone_candidates(text) == []


def test_ambiguous_zone_and_hour_resolve_in_two_steps():
    chicago, _ = run_convert_time("2027-01-20 3:30 CST", "", "UTC")["choices"]
    _, afternoon = run_convert_time(chicago, "", "UTC")["choices"]
    assert "is 21:30" in run_convert_time(afternoon, "", "UTC")["report"]


def test_invalid_time_is_reported_before_missing_city():
    assert "not a time" in run_convert_time("9am xyzzy")["error_message"]


TOKENS = ["9", "12", ":30", "pm", " ", "-", "0001-01-01", "晚上", "明天", *"点半十周万"]


@given(st.text() | st.lists(st.sampled_from(TOKENS)).map("".join))
def test_arbitrary_time_returns_result_or_error(text):
    result = run_convert_time(text, "Pacific/Kiritimati", "UTC")
    answer = result.get("report") or result["error_message"]
    assert "UTC+00:00" in answer or "15:00" in answer or result["choices"]


@pytest.mark.parametrize(
    ("name", "zones"),
    [
        ("IST (UTC+5:30)", ["Asia/Kolkata"]),
        ("CST (UTC+8)", ["Asia/Shanghai"]),
        ("EDT (GMT-4)", ["America/New_York"]),
        ("(UTC+10:00) Eastern Standard Time", ["UTC+10:00", "America/New_York"]),
        ("HAST", ["Pacific/Honolulu"]),
        ("UT", ["UTC", "America/Denver"]),
        ("加东时间", ["America/Toronto"]),
        ("加西時間", ["America/Vancouver"]),
    ],
)
def test_zone_name_has_expected_candidates(name, zones):
    assert list_zone_candidates(name) == zones


def test_every_chinese_zone_alias_resolves_in_traditional_script():
    convert = OpenCC("s2tw").convert
    for zone, aliases in ZONE_ALIASES.items():
        for alias in aliases.split("|"):
            if not alias.isascii():
                assert list_zone_candidates(convert(alias)) == [zone], alias


@pytest.mark.parametrize(
    ("time", "from_city", "utc_time"),
    [
        ("2027-07-04 9am EST", "Panama City, Panama", "14:00"),
        ("2027-07-04 9am CST", "Mexico City", "15:00"),
        ("2027-07-04 9am AST", "San Juan, PR", "13:00"),
        ("2027-07-04 9am PST", "Manila", "16:00"),
        ("2027-07-04 9am GMT", "London", "09:00"),
        ("9:00 +0800", "", "01:00"),
        ("15:00 -0500", "", "20:00"),
    ],
)
def test_written_zone_converts_with_local_meaning(time, from_city, utc_time):
    assert f" is {utc_time} on " in run_convert_time(time, from_city, "UTC")["report"]
