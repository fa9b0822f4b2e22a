"""`--show-requests`, on the manual loop and on `weatherkit trace`."""

import json
import os
import re

import pytest
from click.testing import CliRunner
from google.adk.models import LlmResponse
from google.genai import types

from pure_function_calling.__main__ import main as manual_loop
from tests.commands import run_command
from tests.servers.base import Reply
from tests.servers.models import KEY, call, make_error_reply, retell
from tests.shared import ROOT
from weatherkit.models.local import LocalLlm


def parse_records(output, kind):
    """Return the printed records of one `kind`: "request" or "response"."""
    records = map(json.loads, re.findall(r"^\{$.*?^\}$", output, re.M | re.S))
    return [record[kind] for record in records if kind in record]


def run_manual_loop(*arguments):
    return CliRunner().invoke(manual_loop, arguments, catch_exceptions=False).stdout


@pytest.mark.parametrize(
    "command",
    [("python", "-m", "pure_function_calling"), ("weatherkit", "trace", ROOT / "weather_agent")],
    ids=["manual loop", "trace"],
)
def test_printed_requests_equal_those_that_the_provider_received(provider, service, command):
    model = provider([call("get_weather", city="北京")], retell)
    result = run_command(*command, "--show-requests", "北京天气")
    assert result.returncode == 0, result.stderr
    requests, responses = (parse_records(result.stdout, kind) for kind in ("request", "response"))
    assert [(request["url"], request["body"]) for request in requests] == [
        (model.url + request.path, request.json) for request in model.requests
    ]
    assert [response["status"] for response in responses] == [200, 200]
    assert "get_weather" in str(responses[0]["body"])
    assert "°C" in str(responses[1]["body"])


def test_keys_are_redacted_in_requests_and_error_responses(provider):
    provider(make_error_reply(401, f"Incorrect key {KEY}"))
    output = run_manual_loop("--show-requests", f'Is "{KEY}" or "?appid=secret" my key?')
    (request,), (response,) = (parse_records(output, kind) for kind in ("request", "response"))
    assert 'Is "***" or "?appid=***" my key?' in str(request["body"])
    assert (response["status"], response["body"]["error"]["message"]) == (401, "Incorrect key ***")
    assert KEY not in output


def test_response_that_is_not_json_is_printed_as_a_string(provider):
    provider(Reply(b"<html>Bad request</html>", 400, {"Content-Type": "text/html"}))
    (response,) = parse_records(run_manual_loop("--show-requests", "Hi."), "response")
    assert response == {"status": 400, "body": "<html>Bad request</html>"}


def test_logging_ends_with_the_command(provider):
    provider("Hello.")
    assert len(parse_records(run_manual_loop("--show-requests", "Hi."), "request")) == 1
    assert parse_records(run_manual_loop("Hi."), "request") == []


def test_embedded_model_calls_are_printed_in_the_gemini_format(monkeypatch):
    async def generate_greeting(model, llm_request, stream=False):
        yield LlmResponse(content=types.ModelContent("Hello."))

    monkeypatch.setattr(LocalLlm, "generate_content_async", generate_greeting)
    os.environ["MODEL"] = "local"
    output = run_manual_loop("--show-requests", "Hi.")
    (request,), (response,) = (parse_records(output, kind) for kind in ("request", "response"))
    assert request["body"]["contents"] == [{"role": "user", "parts": [{"text": "Hi."}]}]
    assert request["body"]["tools"][0]["functionDeclarations"][0]["name"] == "get_weather"
    assert response["body"]["content"]["parts"] == [{"text": "Hello."}]
