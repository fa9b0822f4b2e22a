"""The guards against invalid model behaviour, through ADK's Runner and both model clients."""

import asyncio
import itertools
import json
import os
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

from tests.conversation import create_runner, run_conversation, run_turn, send_message
from tests.servers.base import Reply
from tests.servers.models import THOUGHT, OpenAIServer, call, retell
from weatherkit.toolcall import tool

BEIJING = call("get_weather", city="北京")
PREMATURE_WRITE = call("write_file", content="Beijing: sunny, 25°C")


def read_saved_reports():
    """Return the text of each file under reports/, by name."""
    files = (path for path in Path("reports").rglob("*") if path.is_file())
    return {path.name: path.read_text(encoding="utf-8") for path in files}


def save_results(results):
    """A script step that passes the reports in `results` to write_file."""
    return [call("write_file", content=retell([r for r in results if "report" in r]))]


@pytest.mark.parametrize("batch", [[BEIJING, PREMATURE_WRITE], [PREMATURE_WRITE, BEIJING]])
def test_write_in_same_step_as_read_is_deferred(provider, service, batch):
    provider(batch, save_results, retell)
    runner = create_runner()
    turn = run_turn("查北京天气并保存", runner=runner)

    assert "重新调用 write_file" in turn.results[batch.index(PREMATURE_WRITE)]["error_message"]
    report = turn.results[batch.index(BEIJING)]["report"]
    assert read_saved_reports() == {"res.md": report}
    request = runner.artifact_service.load_artifact(
        app_name="app", user_id="user", session_id="chat", filename="res.md"
    )
    assert asyncio.run(request).inline_data.data.decode() == report


def test_deferred_write_runs_when_resent(provider, service):
    provider([BEIJING, PREMATURE_WRITE], [PREMATURE_WRITE], retell)
    assert run_turn().answer == "Saved to `reports/res.md`."


def test_repeated_mixed_step_never_writes(provider, service):
    provider([BEIJING, PREMATURE_WRITE])
    assert run_turn().error == "TOO_MANY_CALLS"
    assert read_saved_reports() == {}


def test_duplicate_write_runs_once(provider):
    duplicate = call("write_file", filename="res.md", content="note")
    provider([call("write_file", content="note"), duplicate], [duplicate], retell)
    turn = run_turn()
    assert read_saved_reports() == {"res.md": "note"}
    assert [result["filename"] for result in turn.results] == ["res.md"] * 3
    assert turn.artifacts == ["res.md"]


def test_repeating_model_is_stopped_with_partial_answer(provider, service):
    model = provider([call("get_weather", city="New York")])
    turn = run_turn()
    assert len(model.requests) <= 5
    assert turn.answer.startswith(turn.results[0]["report"])


@pytest.mark.parametrize("invalid_call", [call("get_wether"), call("get_weather", town="Oslo")])
def test_model_repeating_invalid_call_is_stopped(provider, invalid_call):
    model = provider([invalid_call])
    assert run_turn().error == "TOO_MANY_CALLS"
    assert len(model.requests) <= 5


def test_stopped_turn_reports_tool_errors(provider, service):
    service.fault = Reply({"error": True, "reason": "The service is overloaded"}, 503)
    provider([BEIJING])
    assert "Open-Meteo is overloaded" in run_turn().answer


def test_read_only_result_is_cached_for_one_turn(provider):
    rolls = itertools.count(1)

    @tool(read_only=True)
    def roll():
        return next(rolls)

    provider([call("roll")], [call("roll")], "done", [call("roll")], "done")
    first, second = run_conversation("Roll.", "Roll.", tools=[roll])
    assert first.results == [{"status": "success", "result": 1}] * 2
    assert second.results == [{"status": "success", "result": 2}]


def test_turn_ends_within_max_rounds(provider):
    minutes = itertools.count(10)
    model = provider(lambda _: [call("convert_time", time=f"9:{next(minutes)}", to_city="UTC")])
    os.environ["HOME_CITY"] = "Tokyo"
    turn = run_turn()
    assert (len(model.requests), turn.error) == (12, "TOO_MANY_CALLS")
    assert "00:21" in turn.answer


@pytest.mark.parametrize("name", ["get_wether", ""])
def test_unknown_tool_result_lists_valid_names(provider, name):
    provider([call(name, city="Oslo")], "Sorry.")
    turn = run_turn()
    assert "get_weather, get_current_time" in str(turn.results[0])
    assert turn.answer == "Sorry."


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"city": ["Oslo"]}, "city"),
        ({"city": "Oslo", "units": "kelvin"}, "'metric' or 'imperial'"),
        ({"location": "Oslo"}, "city, when, units"),
    ],
)
def test_invalid_arguments_return_error_without_running_tool(
    provider, service, arguments, expected_message
):
    os.environ["HOME_CITY"] = "Lima"
    provider([call("get_weather", **arguments)], retell)
    assert expected_message in run_turn().results[0]["error_message"]
    assert service.requests == []


def test_null_and_empty_arguments_use_defaults(provider, service):
    os.environ["HOME_CITY"] = "Lima"
    provider([call("get_weather", city=None, when="", units="")], retell)
    answer = run_turn().answer
    assert "Lima" in answer
    assert "°C" in answer


def test_user_tool_is_validated_and_its_exception_becomes_result(provider):
    @tool
    def divide(number: int, by: int = 2):
        return number // by

    provider(
        [call("divide", number="many"), call("divide", number=8, by=None)],
        [call("divide", number=8, by=0)],
        "Sorry.",
    )
    turn = run_turn(tools=[divide])
    assert "valid integer" in str(turn.results[0])
    assert turn.results[1] == {"status": "success", "result": 4}
    assert "ZeroDivisionError" in turn.results[2]["error_message"]
    assert (turn.answer, turn.error) == ("Sorry.", None)


@pytest.mark.parametrize("stream", [False, True])
def test_parallel_results_share_one_event_and_answer_omits_thoughts(provider, stream):
    provider(
        [call("get_current_time", city=city) for city in ("Oslo", "Lima", "Accra")], "All three."
    )
    turn = run_turn(stream=stream)
    assert [len(e.get_function_responses()) for e in turn.events if e.get_function_responses()] == [
        3
    ]
    assert turn.answer == "All three."
    assert THOUGHT not in turn.answer


def test_python_objects_reach_provider_as_their_values(provider):
    @dataclass
    class Price:
        amount: Decimal

    def get_values():
        return [np.int64(7101), {7102}, Price(Decimal("71.03")), date(7104, 1, 1), b"\xff", 71.05j]

    model = provider([call("get_values")], "Done.")
    assert run_turn(tools=[get_values]).answer == "Done."
    request = json.dumps(model.requests[-1].json)
    assert [
        text for text in ("7101", "7102", "71.03", "7104", "71.05") if text not in request
    ] == []


def test_supplementary_characters_reach_model_unescaped(serve):
    model = serve(OpenAIServer([call("write_file", content="x", filename="𠮷野家")], retell))
    run_turn()
    assert "𠮷野家.md" in model.requests[-1].json["messages"][-1]["content"]


def test_report_language_follows_each_turn(provider):
    provider(
        choose=lambda _, results: retell if results else [call("get_current_time", city="Oslo")]
    )
    turns = run_conversation("奥斯陆几点？", "2", "Oslo", "奥斯陆 time now?")
    assert ["现在是" in turn.answer for turn in turns] == [True, True, True, False]


def test_concurrent_users_have_separate_language_files_and_artifacts(provider):
    provider(
        choose=lambda message, results: retell if results else [call("write_file", content=message)]
    )
    runner = create_runner()
    notes = {"ann": "my secret", "ann@example.com": "我的秘密", "Ann": "a third"}

    async def run_concurrently():
        turns = await asyncio.gather(
            *(send_message(runner, note, user) for user, note in notes.items())
        )
        for user, note in notes.items():
            artifact = await runner.artifact_service.load_artifact(
                app_name="app", user_id=user, session_id="chat", filename="res.md"
            )
            assert artifact.inline_data.data.decode() == note
        return turns

    assert ["已保存" in turn.answer for turn in asyncio.run(run_concurrently())] == [
        False,
        True,
        False,
    ]
    files = Path("reports/users").glob("*/res.md")
    assert {path.read_text(encoding="utf-8") for path in files} == set(notes.values())


def test_report_is_saved_without_artifact_service(provider):
    provider([call("write_file", content="note")], retell)
    runner = create_runner()
    runner.artifact_service = None
    assert run_turn(runner=runner).error is None
    assert read_saved_reports() == {"res.md": "note"}


@pytest.mark.parametrize("steps", [1, 2])
def test_chart_includes_all_cities_and_is_not_sent_to_model(provider, service, steps):
    week = [call("get_weather", city=city, when="7 days") for city in ("Oslo", "Lima")]
    model = provider(*([week] if steps == 1 else [week[:1], week[1:]]), "Done.", [BEIJING], "Done.")
    runner = create_runner()
    charted, uncharted = run_conversation("Compare them.", "And Beijing?", runner=runner)
    assert (charted.artifacts, uncharted.artifacts) == (["forecast.svg"] * steps, [])
    request = runner.artifact_service.load_artifact(
        app_name="app", user_id="user", session_id="chat", filename="forecast.svg"
    )
    chart = asyncio.run(request).inline_data.data.decode()
    assert "Oslo" in chart
    assert "Lima" in chart
    assert "svg" not in json.dumps(model.requests[-1].json)


def test_oversized_message_is_rejected_and_excluded_from_history(provider):
    model = provider("Hello.")
    _, refused, after = run_conversation("Hi.", "x" * 20_001, "Hi again.")
    assert refused.error == "MESSAGE_TOO_LONG"
    assert "20,000" in refused.answer
    assert (after.answer, len(model.requests)) == ("Hello.", 2)
    sent = json.dumps(model.requests[-1].json)
    assert "xxx" not in sent
    assert "Hi." in sent


def test_request_size_is_bounded_in_long_conversation(serve):
    def choose_response(question, results):
        return "Done." if results or question == "Hi." else [call("get_current_time", city="UTC")]

    model = serve(OpenAIServer(choose=choose_response))
    turns = run_conversation(*["Hi.", "Hi.", "Hi.", "The time?"] * 50)
    assert {turn.answer for turn in turns} == {"Done."}
    assert len(model.requests[-1].json["messages"]) == len(model.requests[49].json["messages"])
