"""Timeouts, retries and error reports. Bodies not read from ../shared/replies are synthetic."""

import json
import logging
import os
import time

import pytest

from tests.commands import find_free_port
from tests.conversation import create_runner, run_conversation, run_turn
from tests.servers.base import Reply
from tests.servers.models import (
    HANG,
    KEY,
    GeminiServer,
    OpenAIServer,
    call,
    make_error_reply,
    make_stream_reply,
    retell,
)
from tests.shared import load_recorded_reply
from weatherkit.models import retry

RPC = "type.googleapis.com/google.rpc."
MALFORMED = Reply({"candidates": [{"content": {}, "finishReason": "MALFORMED_FUNCTION_CALL"}]})


def make_gemini_429(delay, window="PerMinute"):
    """Return Gemini's quota error for `window`, which asks for a retry after `delay`."""
    quota = {"@type": RPC + "QuotaFailure", "violations": [{"quotaId": f"Requests{window}"}]}
    return make_error_reply(
        429, "Quota.", [quota, {"@type": RPC + "RetryInfo", "retryDelay": delay}]
    )


@pytest.mark.parametrize("status", [429, 500, 503])
@pytest.mark.parametrize("streamed", [False, True])
def test_transient_error_is_retried(provider, status, streamed):
    server = provider(
        make_error_reply(status, "Busy."), make_error_reply(status, "Busy."), "Hello."
    )
    turn = run_turn(stream=streamed)
    assert (turn.answer, turn.error, len(server.requests)) == ("Hello.", None, 3)


@pytest.mark.parametrize(
    ("reply", "code", "setting", "request_count"),
    [
        (make_error_reply(401, f"Incorrect key {KEY}"), "BAD_KEY", "_API_KEY", 1),
        (make_error_reply(404, "No such model."), "MODEL_NOT_FOUND", "MODEL", 1),
        (make_error_reply(402, "Insufficient Balance"), "QUOTA_EXHAUSTED", "_API_KEY", 1),
        (make_error_reply(429, "insufficient_quota"), "QUOTA_EXHAUSTED", "_API_KEY", 1),
        (make_gemini_429("1s", "PerDay"), "QUOTA_EXHAUSTED", "_API_KEY", 1),
        (make_error_reply(429, "Slow down.", **{"Retry-After": "58"}), "RATE_LIMITED", "58 s", 1),
        (
            make_error_reply(503, "", **{"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}),
            "HOST_ERROR",
            "503",
            1,
        ),
        (make_error_reply(400, "The model `old` does not exist"), "MODEL_NOT_FOUND", "MODEL", 1),
        (make_gemini_429("58s"), "RATE_LIMITED", "58 s", 1),
        (make_error_reply(429, "Slow down."), "RATE_LIMITED", "MODEL", 5),
        (
            Reply(b"<html>Bad gateway</html>", 502, {"Content-Type": "text/html"}),
            "HOST_ERROR",
            "MODEL",
            5,
        ),
        (make_error_reply(400, f"Odd request from {KEY}"), "MODEL_FAILED", "Odd request", 1),
    ],
)
def test_error_is_one_line_and_next_turn_succeeds(
    provider, caplog, reply, code, setting, request_count
):
    caplog.set_level(logging.DEBUG)
    server = provider(choose=lambda question, _: reply if question == "One." else "Hello.")
    failed, after = run_conversation("One.", "Two.")
    assert (failed.error, len(server.requests) - 1) == (code, request_count)
    assert setting in failed.answer
    assert "\n" not in failed.answer
    assert after.answer == "Hello."
    assert KEY not in str(failed.events) + caplog.text


@pytest.mark.parametrize(
    "reply", [make_gemini_429("0.4s"), make_error_reply(503, "", **{"Retry-After": "0.4"})]
)
def test_retry_waits_for_retry_after(provider, reply):
    times = []

    def choose_step(*_):
        times.append(time.monotonic())
        return reply if len(times) == 1 else "Hello."

    provider(choose=choose_step)
    assert run_turn().answer == "Hello."
    assert times[1] - times[0] >= 0.4


def test_retries_stay_within_the_budget(provider, monkeypatch):
    monkeypatch.setattr(retry, "RETRY_BUDGET_SECONDS", 0.1)
    server = provider(make_gemini_429("0.2s"))
    assert (run_turn().error, len(server.requests)) == ("RATE_LIMITED", 1)


def test_retries_count_towards_max_rounds(provider):
    steps = [
        [make_error_reply(500, "Oops."), [call("get_current_time", city=f"UTC+{n}")]]
        for n in range(12)
    ]
    server = provider(*(step for pair in steps for step in pair))
    assert (run_turn().error, len(server.requests)) == ("TOO_MANY_CALLS", 12)


def test_unresponsive_provider_times_out(provider):
    os.environ["MODEL_TIMEOUT"] = "0.3"
    provider(HANG)
    turn = run_turn("你好")
    assert turn.error == "TIMEOUT"
    assert "调大 MODEL_TIMEOUT" in turn.answer


def test_unreachable_provider_names_endpoint_setting(provider):
    server = provider("Hello.")
    setting = next(name for name, value in server.env.items() if value == server.url)
    os.environ[setting] = f"http://127.0.0.1:{find_free_port()}"
    turn = run_turn()
    assert turn.error == "UNREACHABLE"
    assert setting in turn.answer


def test_reply_without_usage_still_counts_as_a_model_call(serve):
    content = {"role": "model", "parts": [{"text": "Hello."}]}
    serve(GeminiServer(Reply({"candidates": [{"content": content, "finishReason": "STOP"}]})))
    assert run_turn().events[-1].usage_metadata is not None


def test_html_response_is_an_error(provider):
    provider(Reply(b"<html>Log in to this network</html>", 200, {"Content-Type": "text/html"}))
    turn = run_turn()
    assert turn.error
    assert "MODEL" in turn.answer


def test_dropped_connection_is_retried(provider):
    provider(None, "Hello.")
    assert run_turn().answer == "Hello."


@pytest.mark.parametrize("streamed", [False, True])
def test_truncated_arguments_are_retried_and_never_run(serve, streamed):
    truncated_call = [("get_current_time", '{"city": "Bei')]
    os.environ["HOME_CITY"] = "Lima"
    server = serve(
        OpenAIServer(*[truncated_call] * 4, [call("get_current_time", city="Oslo")], retell)
    )
    failed, recovered = run_conversation("One.", "Two.", stream=streamed)
    assert (failed.error, failed.results) == ("MALFORMED_FUNCTION_CALL", [])
    assert "Oslo" in recovered.answer
    assert len(server.requests) == 6


def test_arguments_truncated_by_token_limit_are_retried(serve):
    truncated_call = {
        "id": "1",
        "function": {"name": "get_current_time", "arguments": '{"city": "Bei'},
    }
    message = {"role": "assistant", "tool_calls": [truncated_call | {"type": "function"}]}
    serve(
        OpenAIServer(Reply({"choices": [{"message": message, "finish_reason": "length"}]}), "Hi.")
    )
    assert run_turn().answer == "Hi."


def test_unfinished_gemini_stream_is_interrupted(serve):
    content = {"role": "model", "parts": [{"text": "It is 2"}]}
    serve(GeminiServer(make_stream_reply([{"candidates": [{"content": content}]}])))
    assert run_turn(stream=True).error == "INTERRUPTED"


def test_stream_ending_after_tool_name_runs_no_tool(serve):
    started_call = {
        "index": 0,
        "id": "1",
        "function": {"name": "get_current_time", "arguments": ""},
    }
    serve(
        OpenAIServer(
            make_stream_reply(
                [{"choices": [{"index": 0, "delta": {"tool_calls": [started_call]}}]}]
            )
        )
    )
    turn = run_turn(stream=True)
    assert (turn.error, turn.results) == ("INTERRUPTED", [])


def test_lone_surrogate_in_reply_is_serializable(provider):
    provider([call("write_file", content="ok \ud83d")], "Done \ud83d")
    turn = run_turn()
    assert turn.answer == "Done \ufffd"
    assert all(event.model_dump_json() for event in turn.events)


def test_filtered_message_is_excluded_from_history(serve):
    server = serve(OpenAIServer(make_error_reply(400, "data_inspection_failed"), "Hello."))
    assert [turn.error for turn in run_conversation("Something nasty.", "Hi.")] == ["BLOCKED", None]
    assert "nasty" not in json.dumps(server.requests[-1].json)


def test_gemini_malformed_call_is_retried_then_reported(serve):
    server = serve(GeminiServer(MALFORMED))
    assert (run_turn().error, len(server.requests)) == ("MALFORMED_FUNCTION_CALL", 3)


@pytest.mark.parametrize("body", [{}, {"candidates": [{"content": {}, "finishReason": "STOP"}]}])
def test_an_empty_reply_is_an_error(serve, body):
    serve(GeminiServer(Reply(body)))
    assert run_turn().error == "EMPTY_REPLY"


def test_truncated_answer_is_shown_with_max_tokens_error(serve):
    content = {"role": "model", "parts": [{"text": "It will be"}]}
    serve(GeminiServer(Reply({"candidates": [{"content": content, "finishReason": "MAX_TOKENS"}]})))
    turn = run_turn()
    assert turn.error == "MAX_TOKENS"
    assert turn.answer.startswith("It will be")


@pytest.mark.parametrize("name", ["gemini_prompt_blocked", "gemini_candidate_safety"])
def test_a_blocked_message_does_not_block_the_next(serve, name):
    server = serve(GeminiServer(Reply(load_recorded_reply(name)), "Hello."))
    blocked, after = run_conversation("Something nasty.", "Hi.")
    assert (blocked.error, after.answer) == ("BLOCKED", "Hello.")
    assert "nasty" not in json.dumps(server.requests[-1].json)


@pytest.mark.parametrize(
    "name",
    [
        "dashscope_tool_call",
        "dashscope_tool_call_stream",
        "deepseek_tool_call",
        "deepseek_tool_call_stream",
    ],
)
def test_recorded_tool_calls_are_run_and_replayed(serve, name):
    def weather(location: str):
        return f"tool_call about {location}"

    provider, streamed = name.split("_")[0], name.endswith("stream")
    body = load_recorded_reply(name)
    server = serve(
        OpenAIServer(make_stream_reply(body, "[DONE]") if streamed else Reply(body), "Done.")
    )
    server.has_reasoning = provider == "deepseek"
    os.environ["MODEL"] = f"{provider}/recorded"
    turn = run_turn(tools=[weather], stream=streamed)
    assert turn.results == [{"result": "tool_call about San Francisco"}]
    assert (turn.answer, server.rejections) == ("Done.", [])


def test_history_without_call_ids_continues_on_provider_that_requires_them(serve):
    part = {"functionCall": {"name": "get_current_time", "args": {"city": "UTC"}}}
    content = {"role": "model", "parts": [part | {"thoughtSignature": "c2ln"}]}
    serve(GeminiServer(Reply({"candidates": [{"content": content}]}), "Done."))
    before = create_runner()
    run_turn(runner=before)
    serve(OpenAIServer("Hello.")).has_reasoning = False
    after = create_runner()
    after.session_service = before.session_service
    assert run_turn(runner=after).answer == "Hello."
