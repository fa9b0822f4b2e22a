"""Output in Traditional Chinese for a user who writes it."""

import asyncio
from pathlib import Path

import pytest
from click.testing import CliRunner

from pure_function_calling.__main__ import main
from tests.conversation import run_conversation
from tests.servers.models import call, retell
from weatherkit.language import create_turn
from weatherkit.tools import calculate_tax, convert_time, get_current_time, get_weather, write_file
from weatherkit.tools.weather import combine_results
from weatherkit.tools.weather.topics import TOPICS
from weatherkit.turn import use_turn

pytestmark = pytest.mark.usefixtures("wednesday_morning", "service")
MESSAGE = "請問天氣如何"


def call_tool(tool, *arguments, **options):
    with use_turn(create_turn(MESSAGE)):
        return asyncio.run(tool(*arguments, **options))


def assert_traditional(text):
    """Big5 has no Simplified-only characters, so it checks the conversion independently."""
    characters = {character for character in text if "\u4e00" <= character <= "\u9fff"}
    assert characters
    assert [character for character in characters if not character.encode("big5", "ignore")] == []


@pytest.mark.parametrize("when", ["今天", "未來三天"])
def test_every_topic_is_converted(when):
    for about in (None, *TOPICS):
        assert_traditional(call_tool(get_weather, "紐約", when, about=about)["report"])


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        (get_current_time, ["倫敦"], "倫敦"),
        (convert_time, ["下午3點", "倫敦", "里約熱內盧"], "里約熱內盧"),
        (calculate_tax, ["20萬"], "11,480"),
    ],
)
def test_other_tools_are_converted(tool, arguments, expected):
    report = call_tool(tool, *arguments)["report"]
    assert_traditional(report)
    assert expected in report


def test_combined_results_are_converted_and_credited_once():
    results = [call_tool(get_weather, city, about="wind") for city in ("廣州", "倫敦")]
    with use_turn(create_turn(MESSAGE)):
        text = combine_results(results)
    assert_traditional(text)
    assert (text.count("**"), text.count("Open-Meteo.com")) == (4, 1)


def test_choices_resolve_both_as_returned_and_as_displayed():
    result = call_tool(get_weather, "Springfield")
    assert_traditional(result["error_message"])
    displayed = result["error_message"].partition("：")[2].rstrip("。").split("；")
    for choice, name in zip(result["choices"], displayed, strict=True):
        assert call_tool(get_weather, choice)["place"] == call_tool(get_weather, name)["place"]


def test_file_name_and_content_are_not_converted():
    result = call_tool(write_file, "干净", "台北后天.md")
    assert "台北后天.md" in result["report"]
    assert next(Path().rglob("台北后天.md")).read_text("utf-8").strip() == "干净"


def test_script_follows_the_latest_message_that_shows_one(provider):
    provider(*[[call("get_weather", city="北京")], retell] * 3)
    turns = run_conversation("北京天氣", "北京呢", "北京天气")
    assert ["天氣數據" in turn.answer for turn in turns] == [True, True, False]


def test_arguments_select_the_script_outside_a_conversation():
    assert "天氣數據" in asyncio.run(get_weather("紐約"))["report"]
    assert "天气数据" in asyncio.run(get_weather("纽约"))["report"]


def test_manual_loop_answers_in_the_script_of_the_question(provider, monkeypatch):
    monkeypatch.setenv("WIND_UNITS", "m/s")
    provider([call("get_weather", city="北京", about="hourly")], retell)
    output = CliRunner().invoke(main, ["北京逐小時天氣"], catch_exceptions=False).stdout
    answer = output.rpartition("[5 answer]")[2]
    assert "| 時間 | 天氣 |" in answer
    assert " m/s" in answer
