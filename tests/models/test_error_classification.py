"""Provider errors are classified by their real cause. The messages are the providers' own."""

import os
import re

import pytest
from google.genai import types
from google.oauth2.credentials import Credentials

from tests.conversation import run_turn
from tests.models.helpers import create_agent_runner
from tests.servers.anthropic import AnthropicServer
from tests.servers.base import Reply
from tests.servers.models import (
    KEY,
    GeminiServer,
    OpenAIServer,
    make_error_reply,
    make_stream_reply,
)
from tests.servers.ollama_api import OllamaServer
from tests.servers.vendors import DashScopeServer, DeepSeekServer, OpenRouterServer, ResponsesServer
from weatherkit import pick_model
from weatherkit.models.model_errors import to_model_error

OVER_QUOTA = "You exceeded your current quota, please check your plan and billing details."
LIBRARY_TEXT = re.compile(r"litellm|\w(Error|Exception)|vllm|[{}]", re.I)
SERVERS = [
    GeminiServer,
    OpenAIServer,
    DeepSeekServer,
    DashScopeServer,
    OpenRouterServer,
    ResponsesServer,
]


def make_coded_error(status, code, message):
    return Reply({"error": {"message": message, "type": code, "code": code}}, status)


def make_html_page(status):
    html = b"<!DOCTYPE html>\n<html>\n<h1>Sign in</h1><img src=x></html>"
    return Reply(html, status, {"Content-Type": "text/html"})


PROVIDER_ERRORS = [
    (DashScopeServer, make_coded_error(429, "insufficient_quota", OVER_QUOTA), "RATE_LIMITED"),
    (
        OpenAIServer,
        make_coded_error(429, "insufficient_quota", "Allocated quota exceeded."),
        "RATE_LIMITED",
    ),
    (
        DashScopeServer,
        make_coded_error(429, "Throttling", "Free allocated quota exceeded."),
        "QUOTA_EXHAUSTED",
    ),
    (
        DashScopeServer,
        make_coded_error(403, "AllocationQuota.FreeTierOnly", "Exhausted."),
        "QUOTA_EXHAUSTED",
    ),
    (DashScopeServer, make_coded_error(400, "Arrearage", "Access denied."), "QUOTA_EXHAUSTED"),
    (
        DashScopeServer,
        make_coded_error(403, "Model.AccessDenied", "Model access denied."),
        "ACCESS_DENIED",
    ),
    (
        DashScopeServer,
        make_coded_error(400, "data_inspection_failed", "Inappropriate content."),
        "BLOCKED",
    ),
    (
        DashScopeServer,
        make_error_reply(400, "Range of input length should be [1, 9]"),
        "CONTEXT_TOO_LONG",
    ),
    (DeepSeekServer, make_error_reply(402, "Insufficient Balance"), "QUOTA_EXHAUSTED"),
    (DeepSeekServer, make_error_reply(400, "Content Exists Risk"), "BLOCKED"),
    (DeepSeekServer, make_error_reply(400, "Model Not Exist"), "MODEL_NOT_FOUND"),
    (ResponsesServer, make_coded_error(429, "insufficient_quota", OVER_QUOTA), "QUOTA_EXHAUSTED"),
    (
        ResponsesServer,
        make_coded_error(429, "credit_balance_exhausted", "No credit."),
        "QUOTA_EXHAUSTED",
    ),
    (
        ResponsesServer,
        make_coded_error(429, "tokens", "Request too large for gpt (TPM)."),
        "CONTEXT_TOO_LONG",
    ),
    (
        ResponsesServer,
        make_coded_error(
            403, "unsupported_country_region_territory", "Country or region not supported"
        ),
        "UNSUPPORTED_REGION",
    ),
    (
        OpenRouterServer,
        make_error_reply(403, "m requires moderation. Your input was flagged"),
        "BLOCKED",
    ),
    (
        OpenRouterServer,
        make_error_reply(403, "Key limit exceeded (monthly limit)."),
        "QUOTA_EXHAUSTED",
    ),
    (
        OpenRouterServer,
        make_error_reply(403, "Not available in your region."),
        "UNSUPPORTED_REGION",
    ),
    (OpenRouterServer, make_error_reply(400, "m is not a valid model ID"), "MODEL_NOT_FOUND"),
    (OpenRouterServer, make_error_reply(408, "Your request timed out"), "TIMEOUT"),
    (
        GeminiServer,
        make_error_reply(400, "User location is not supported for the API"),
        "UNSUPPORTED_REGION",
    ),
    (
        GeminiServer,
        make_error_reply(429, "Project exceeded its monthly spending cap."),
        "QUOTA_EXHAUSTED",
    ),
    (
        GeminiServer,
        make_error_reply(429, "Your prepayment credits are depleted."),
        "QUOTA_EXHAUSTED",
    ),
    (GeminiServer, make_error_reply(429, OVER_QUOTA), "RATE_LIMITED"),
    (GeminiServer, make_error_reply(403, "Your API key was reported as leaked."), "BAD_KEY"),
    (
        OpenAIServer,
        make_error_reply(400, "Request exceeds the available context size"),
        "CONTEXT_TOO_LONG",
    ),
    (
        OpenAIServer,
        make_error_reply(429, "Rate limit. Please reduce the prompt length."),
        "RATE_LIMITED",
    ),
    (OpenAIServer, make_error_reply(400, "Odd. " + "长" * 5000), "MODEL_FAILED"),
    (OpenAIServer, Reply({"error": {"code": 502, "message": "Provider down"}}), "HOST_ERROR"),
    *(
        (server_type, make_html_page(200), "WEB_PAGE")
        for server_type in SERVERS
        if server_type is not ResponsesServer
    ),
    *((server_type, make_html_page(403), "ACCESS_DENIED") for server_type in SERVERS),
    *((server_type, make_html_page(413), "CONTEXT_TOO_LONG") for server_type in SERVERS),
    *(
        (server_type, make_error_reply(400, "An odd request."), "MODEL_FAILED")
        for server_type in SERVERS
    ),
]


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(("server_type", "reply", "code"), PROVIDER_ERRORS)
def test_provider_error_is_classified_and_reported_in_one_line(
    serve, server_type, reply, code, streamed
):
    serve(server_type(reply))
    turn = run_turn(stream=streamed)
    assert turn.error == code, turn.answer
    assert not LIBRARY_TEXT.search(turn.answer)
    assert not re.search(r"\n|<|&lt;", turn.answer)
    assert len(turn.answer) < 320


@pytest.mark.parametrize("server_type", SERVERS)
def test_provider_message_is_quoted_with_key_redacted(serve, run_chat, server_type):
    serve(server_type(make_error_reply(400, f"Odd request from {KEY}.")))
    assert run_chat("Hi.")[0].text.startswith("The model call failed (Odd request from ***); check")


@pytest.mark.parametrize(
    "server_type", [GeminiServer, OpenAIServer, DeepSeekServer, DashScopeServer]
)
def test_error_event_in_stream_is_classified(serve, server_type):
    serve(server_type(make_stream_reply([make_error_reply(400, "Content Exists Risk").body])))
    assert run_turn(stream=True).error == "BLOCKED"


def test_missing_ollama_model_suggests_pull(serve, run_chat):
    serve(OllamaServer(Reply({"error": "model 'qwen3:8b' not found"}, 404)))
    assert "`ollama pull qwen3:8b`" in run_chat("Hi.")[0].text


@pytest.mark.parametrize("model", ["anthropic/claude-x", "openai/gpt-x", "deepseek/deepseek-x"])
def test_model_not_found_on_gateway_suggests_working_model_value(serve, run_chat, model):
    def choose_step(*_):
        sent_model = server.requests[-1].json["model"]
        return (
            "Hello."
            if sent_model == model
            else make_error_reply(400, f"{sent_model} is not a valid model ID")
        )

    server = serve(OpenAIServer(choose=choose_step))
    os.environ["MODEL"] = model
    os.environ["MODEL"] = run_chat("Hi.")[0].text.split("MODEL=")[1]
    assert run_chat("Hi.")[0].text == "Hello."


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("server_type", "status", "message", "code", "request_count"),
    [
        (AnthropicServer, 401, "invalid x-api-key", "BAD_KEY", 1),
        (AnthropicServer, 400, "Your credit balance is too low", "QUOTA_EXHAUSTED", 1),
        (AnthropicServer, 400, "prompt is too long: 9 tokens > 8 maximum", "CONTEXT_TOO_LONG", 1),
        (AnthropicServer, 404, "model: claude-x", "MODEL_NOT_FOUND", 1),
        (AnthropicServer, 429, "This would exceed your rate limit", "RATE_LIMITED", 5),
        (AnthropicServer, 529, "Overloaded", "HOST_ERROR", 5),
        (OllamaServer, 500, "model requires more system memory (5 GiB)", "MODEL_LOAD_FAILED", 1),
        (OllamaServer, 500, "llama runner process has terminated: killed", "MODEL_LOAD_FAILED", 1),
        (OpenAIServer, 500, "model requires more system memory (5 GiB)", "MODEL_LOAD_FAILED", 1),
        (OllamaServer, 400, "gemma does not support tools", "MODEL_FAILED", 1),
        (OllamaServer, 500, "error parsing tool call: raw='x'", "MALFORMED_FUNCTION_CALL", 3),
        (OllamaServer, 500, "an unfamiliar cause", "HOST_ERROR", 5),
    ],
)
def test_native_protocol_error_is_classified(
    serve, server_type, status, message, code, request_count, streamed
):
    server = serve(server_type())
    server.steps = [server.make_error(status, message)]
    turn = run_turn(stream=streamed)
    assert (turn.error, len(server.requests)) == (code, request_count), turn.answer
    assert not LIBRARY_TEXT.search(turn.answer)
    if code in ("MODEL_LOAD_FAILED", "MODEL_FAILED", "HOST_ERROR"):
        assert message in turn.answer


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("model", ["openai/scripted", "openai/gpt-4", "deepseek/x", "dashscope/x"])
@pytest.mark.parametrize(
    ("body", "expected_detail"),
    [
        ({"error": "Unexpected endpoint or method."}, "Unexpected endpoint or method"),
        (b'{\n "error": {"message": "No such route."}\n}', "No such route"),
        ({"detail": "Not a route."}, "Not a route"),
        ({"code": 500, "msg": "404 NOT_FOUND", "success": False}, "404 NOT_FOUND"),
        ({"errors": [{"code": 7003, "message": "No route."}]}, "No route"),
        ([{"status": "ok"}], "its response is not a chat completion"),
        ({"status": "ok"}, "its response is not a chat completion"),
        ({}, "its response is not a chat completion"),
    ],
)
def test_http_200_without_completion_quotes_provider(serve, model, body, expected_detail, streamed):
    server = serve(OpenAIServer(Reply(body)))
    os.environ["MODEL"] = model
    expected = f"The model call failed ({expected_detail}); check MODEL and OPENAI_API_BASE."
    assert (run_turn(stream=streamed).answer, len(server.requests)) == (expected, 1)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("server_type", [GeminiServer, OpenAIServer, AnthropicServer, OllamaServer])
@pytest.mark.parametrize("body", [None, [{"error": "No."}], {"error": "No."}, b"It is running"])
def test_unreadable_body_shows_no_python_text(serve, server_type, body, streamed):
    serve(server_type(Reply(body)))
    turn = run_turn(stream=streamed)
    assert turn.error
    assert not re.search(r"Traceback|\.py|attribute|NoneType|indices|Expecting", turn.answer)


class VertexServer(GeminiServer):
    """Gemini on Vertex AI, which takes a bearer token in place of an API key."""

    @property
    def env(self):
        return {
            "GOOGLE_GENAI_USE_ENTERPRISE": "1",
            "GOOGLE_CLOUD_PROJECT": "project",
            "GOOGLE_CLOUD_LOCATION": "europe-west1",
        }

    def find_violation(self, request):
        return None if request.headers.get("authorization") == "Bearer token" else "No credentials"


def create_vertex_runner(server):
    """Return a runner for `server`. Explicit credentials keep google-auth from searching."""
    model = pick_model()
    model.client_kwargs.update(credentials=Credentials("token"), project="p", location="l")
    model.client_kwargs["http_options"].base_url = server.url
    assert model.api_client._api_client._http_options.base_url.startswith(server.url)
    return create_agent_runner(model=model)


def test_vertex_404_names_the_location(serve):
    server = serve(VertexServer(make_error_reply(404, "Publisher Model was not found.")))
    turn = run_turn(runner=create_vertex_runner(server))
    assert turn.error == "MODEL_NOT_FOUND"
    assert "europe-west1; set GOOGLE_CLOUD_LOCATION" in turn.answer


def test_part_metadata_is_not_sent_to_vertex_and_stays_in_the_session(serve):
    server = serve(VertexServer("Hello."))
    part = types.Part(text="Hi.", part_metadata={"plan": 1})
    assert run_turn([part], runner=create_vertex_runner(server)).answer == "Hello."
    assert part.part_metadata == {"plan": 1}


@pytest.mark.parametrize("status", [400, 401, 402, 403, 404])
def test_chinese_error_for_unconfigured_model_has_no_english_words(chinese, status):
    error = Exception("出错了")
    error.status_code = status
    assert re.findall(r"[a-z]+", str(to_model_error(error))) == []
