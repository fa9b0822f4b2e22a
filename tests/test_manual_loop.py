"""The manual tool-calling loop, through the real SDK."""

import base64
import os
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from pure_function_calling import loop
from pure_function_calling.__main__ import main
from tests.commands import run_command
from tests.servers.base import Reply
from tests.servers.models import THOUGHT, GeminiServer, call, make_error_reply, retell
from tests.shared import load_recorded_reply
from weatherkit.turn import this_turn

TOMORROW = call("get_weather", city="北京", when="明天")


def run_manual_loop(*arguments, stdin=None):
    return CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)


def test_command_loads_dotenv_and_imports_neither_adk_nor_litellm(service):
    with GeminiServer([TOMORROW], retell) as model:
        Path(".env").write_text("".join(f"{k}={v}\n" for k, v in model.env.items()))
        result = run_command(
            *("python", "-X", "importtime", "-m", "pure_function_calling"),
            ADK_DISABLE_LOAD_DOTENV="",
        )
    assert result.returncode == 0, result.stderr
    assert model.get_question(model.requests[0].json) == "查询北京明天的天气"
    assert re.findall(r"^\[(\d)", result.stdout, re.M) == list("12345")
    assert "°C" in result.stdout.split("[5 answer]")[1]
    assert "google.genai" in result.stderr
    assert not re.search(r"\| +(google\.adk|litellm)", result.stderr)


def test_loop_runs_several_rounds_and_parallel_calls(provider, service):
    cities = [call("get_weather", city=city) for city in ("Oslo", "Lima")]
    model = provider(cities, [call("calculate_tax", income="200k")], retell)
    result = run_manual_loop("Weather, then tax.")
    assert result.exit_code == 0
    assert "11,480" in result.stdout.split("[5 answer]")[1]
    assert THOUGHT not in result.stdout
    assert len(model.get_latest_results(model.requests[1].json)) == 2
    assert len(service.requests) == 1  # sequential calls would make two requests


def test_invalid_calls_return_error_results_to_the_model(provider, service):
    service.fault = Reply({"error": True, "reason": "The service is overloaded"}, 503)
    invalid_calls = [
        call("get_wether"),
        call("calculate_tax"),
        call("get_weather", city=[1]),
        TOMORROW,
    ]
    model = provider(invalid_calls, "Sorry.")
    assert run_manual_loop("Go.").exit_code == 0
    messages = [r["error_message"] for r in model.get_latest_results(model.requests[1].json)]
    for message, expected_text in zip(
        messages, ["get_weather", "income", "city", "Open-Meteo"], strict=True
    ):
        assert expected_text in message


def test_repeated_calls_stop_the_loop_and_show_the_results(provider):
    model = provider([call("calculate_tax", income="200k")])
    result = run_manual_loop("Go.")
    assert (result.exit_code, len(model.requests)) == (1, 4)
    assert "11,480" in result.stdout.split("[stopped]")[1]
    assert "was stopped" in result.stderr


def test_retries_count_toward_the_model_call_limit(provider):
    model = provider(
        make_error_reply(503, "Busy."), *([call("calculate_tax", income=n)] for n in range(20))
    )
    assert (run_manual_loop("Go.").exit_code, len(model.requests)) == (1, 12)


def test_chat_keeps_what_tools_remember_between_turns(serve, monkeypatch):
    def count_calls() -> str:
        """Count this tool's calls."""
        count = this_turn().state.get("count", 0) + 1
        this_turn().remember("count", count)
        return f"Call {count}."

    monkeypatch.setitem(loop.TOOLS, "count_calls", count_calls)
    serve(GeminiServer(choose=lambda _, results: retell if results else [call("count_calls")]))
    output = run_manual_loop("--chat", stdin="One.\nTwo.\n").stdout
    assert re.findall(r"\[5 answer\] (.*)", output) == ["Call 1.", "Call 2."]


def test_chat_keeps_history_and_continues_after_a_failure(provider):
    model = provider("First answer.", make_error_reply(400, "No."), "Third answer.")
    result = run_manual_loop("--chat", stdin="One.\nTwo.\n\nThree.\n")
    assert "Third answer." in result.stdout
    request_text = str(model.requests[-1].json)
    assert ("One." in request_text, "First answer." in request_text, "Two." in request_text) == (
        True,
        True,
        False,
    )


@pytest.mark.parametrize(
    "name", ["gemini_call_parallel_signature", "gemini_call_single_id_signature"]
)
def test_recorded_calls_are_sent_back_unchanged(serve, name):
    model = serve(
        GeminiServer(
            Reply(load_recorded_reply(name)), Reply(load_recorded_reply("gemini_text_after_call"))
        )
    )
    assert run_manual_loop("Go.").exit_code == 0

    def decode_signatures(content):  # the SDK resends signatures in URL-safe base64
        return [
            part | {"thoughtSignature": base64.urlsafe_b64decode(part.get("thoughtSignature", ""))}
            for part in content["parts"]
        ]

    _, replayed, results = model.requests[1].json["contents"]
    assert decode_signatures(replayed) == decode_signatures(
        load_recorded_reply(name)["candidates"][0]["content"]
    )
    assert (results["role"], model.rejections) == ("user", [])


def test_recorded_call_to_an_undeclared_tool_returns_an_error_result(serve):
    serve(GeminiServer(Reply(load_recorded_reply("gemini_unexpected_tool_call")), retell))
    assert "There is no tool 'list_files'" in run_manual_loop("Go.").stdout


@pytest.mark.parametrize(
    ("name", "status", "cause"),
    [
        ("gemini_prompt_blocked", 200, "blocked this request (MODEL_ARMOR)"),
        ("gemini_candidate_safety", 200, "blocked this request (SAFETY)"),
        ("gemini_404_model", 404, "set MODEL"),
        ("not-recorded/gemini_400_bad_key", 400, "check GOOGLE_API_KEY"),
        ("not-recorded/gemini_429", 429, "34 s"),
    ],
)
def test_model_failure_prints_one_line_and_exits_non_zero(serve, name, status, cause):
    serve(GeminiServer(Reply(load_recorded_reply(name), status)))
    result = run_manual_loop("Go.")
    (line,) = [line for line in result.stderr.splitlines() if not line.startswith("Model: ")]
    assert cause in line
    assert result.exit_code == 1


def test_invalid_setting_prints_one_line():
    os.environ["MODEL"] = "gemini-3.8-flash"
    result = run_manual_loop()
    assert (result.exit_code, len(result.stderr.splitlines())) == (1, 1)


def test_compare_prints_both_traces_in_one_format(provider, service):
    provider(choose=lambda _, results: "晴。" if results else [TOMORROW])
    result = run_manual_loop("--compare", "北京明天天气")
    loop_trace, adk_trace = (
        re.sub(r" *\d+ ms|manual_loop|adk_agent", "", section).strip().splitlines()
        for section in result.stdout.removeprefix("== Manual loop ==").split("== With ADK ==")
    )
    assert loop_trace == adk_trace
    assert loop_trace[-1].startswith("2 model calls, 200 tokens in, 20 out")
    assert len(service.requests) == 2  # the cache is cleared between the two traces


def test_compare_counts_model_calls_when_the_provider_reports_no_usage(provider):
    model = provider(
        choose=lambda _, results: retell if results else [call("calculate_tax", income=1)]
    )
    make_reply = model.make_step_reply

    def make_reply_without_usage(step, request):
        body = make_reply(step, request).body
        return Reply({key: value for key, value in body.items() if not key.startswith("usage")})

    model.make_step_reply = make_reply_without_usage
    output = run_manual_loop("--compare", "Tax?").stdout
    assert (
        re.findall(r"^\d+ model calls, [^,]+", output, re.M)
        == ["2 model calls, tokens not reported"] * 2
    )


@pytest.mark.parametrize(("answers", "expected_count"), [("model", 2), ("direct", 1)])
def test_compare_does_not_count_a_direct_answer_as_a_model_call(provider, answers, expected_count):
    os.environ["ANSWERS"] = answers
    provider(choose=lambda _, results: retell if results else [call("calculate_tax", income=1)])
    output = run_manual_loop("--compare", "Tax?").stdout
    assert re.findall(r"^(\d+) model calls", output, re.M) == [str(expected_count)] * 2
