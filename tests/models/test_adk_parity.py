"""Everything that works with ADK's Gemini and LiteLlm classes works through `pick_model()`."""

import asyncio
import json
import os
import queue
import shutil
import ssl
import subprocess
from contextlib import aclosing

import pytest
from google.adk import Agent
from google.adk.agents import LiveRequestQueue, LoopAgent, SequentialAgent
from google.adk.models import FallbackModel, Gemini
from google.adk.tools import ToolContext, google_search
from google.genai import types
from pydantic import BaseModel
from websockets.asyncio.server import serve as serve_websocket

from tests.conversation import run_turn
from tests.models.helpers import TAX, create_agent_runner, get_request_text, make_text_step
from tests.servers.base import Reply
from tests.servers.models import KEY, GeminiServer, OpenAIServer, call, make_error_reply
from tests.servers.vendors import DeepSeekServer
from weatherkit import guards, pick_model
from weatherkit.tools import calculate_tax


class Bill(BaseModel):
    tax: int


def create_stock_model():
    """Return ADK's own model class for the configured model."""
    from google.adk.models.lite_llm import LiteLlm

    name = pick_model().model
    return Gemini(model=name) if name.startswith("gemini") else LiteLlm(name)


CONFIG = types.GenerateContentConfig(
    temperature=0.3,
    max_output_tokens=99,
    stop_sequences=["END"],
    tool_config={"function_calling_config": {"mode": "ANY"}},
    http_options={"headers": {"x-team": "blue"}, "extra_body": {"extra": 1}},
)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("server_type", [GeminiServer, OpenAIServer, DeepSeekServer])
@pytest.mark.parametrize(
    "options",
    [
        {"output_schema": Bill},
        {"output_schema": Bill, "tools": [calculate_tax]},
        {"generate_content_config": CONFIG, "tools": [calculate_tax]},
        {"generate_content_config": {"thinking_config": {"thinking_budget": 0}}},
        {"static_instruction": "Rules.", "instruction": "Be brief."},
    ],
)
def test_request_matches_stock_adk(serve, server_type, options, streamed):
    server = serve(server_type('{"tax": 1}'))
    for model in (pick_model(), create_stock_model()):
        turn = run_turn(runner=create_agent_runner(model=model, **options), stream=streamed)
        assert (turn.error, turn.answer) == (None, '{"tax": 1}')
    actual, stock = server.requests
    assert {"stream": False} | actual.json == {"stream": False} | stock.json
    assert (actual.path, actual.headers.get("x-team")) == (stock.path, stock.headers.get("x-team"))


@pytest.mark.parametrize("name", ["openai/gpt-5.4-mini", "anthropic/claude-x", "gemini-3.8-flash"])
def test_capabilities_match_stock_adk(name):
    os.environ.update(MODEL=name, OPENAI_API_KEY=KEY, GOOGLE_API_KEY=KEY)
    assert pick_model().capabilities == create_stock_model().capabilities


def test_gemini_built_in_tools_and_parts_pass_through(serve):
    parts = [{"executableCode": {"language": "PYTHON", "code": "1"}}]
    grounding = {"webSearchQueries": ["news"]}
    candidate = {"content": {"role": "model", "parts": parts}, "groundingMetadata": grounding}
    server = serve(GeminiServer(Reply({"candidates": [candidate | {"finishReason": "STOP"}]})))
    turn = run_turn(runner=create_agent_runner(tools=[google_search]))
    assert (turn.error, "googleSearch" in get_request_text(server)) == (None, True)
    assert turn.events[0].content.parts[0].executable_code.code == "1"
    assert turn.events[0].grounding_metadata.web_search_queries == ["news"]


@pytest.mark.parametrize("streamed", [False, True])
def test_empty_reply_after_unmarked_tool_is_valid(provider, streamed):
    def exit_loop(tool_context: ToolContext):
        """Ends the loop."""
        tool_context.actions.escalate = True
        return {}

    server = provider()
    server.steps = [[call("exit_loop")], make_text_step(server, ""), "Done."]
    critic = Agent(name="critic", model=pick_model(), tools=[exit_loop], **guards())
    last = Agent(name="last", model=pick_model(), **guards())
    pipeline = SequentialAgent(
        name="t", sub_agents=[LoopAgent(name="l", sub_agents=[critic]), last]
    )
    assert (run_turn(agent=pipeline, stream=streamed).answer, len(server.requests)) == (
        "Done.",
        3,
    )


def test_empty_reply_after_read_only_tool_is_an_error(provider):
    server = provider()
    server.steps = [[TAX], make_text_step(server, "")]
    assert run_turn(tools=[calculate_tax]).error == "EMPTY_REPLY"


def test_agent_timeout_overrides_model_timeout(provider):
    os.environ["MODEL_TIMEOUT"] = "0.05"
    provider("Hello.", delay=0.2)
    config = {"http_options": {"timeout": 20_000}}
    assert run_turn(runner=create_agent_runner(generate_content_config=config)).answer == "Hello."


def test_fallback_model_uses_next_model_after_error(serve):
    serve(GeminiServer(make_error_reply(429, "Quota.", **{"Retry-After": "99"})))
    serve(OpenAIServer("Hello."))
    model = FallbackModel(models=[pick_model("gemini-3.8-flash"), pick_model()])
    assert run_turn(runner=create_agent_runner(model=model)).answer == "Hello."


@pytest.mark.skipif(not shutil.which("openssl"), reason="a live connection needs a certificate")
def test_run_live_connects_with_the_key(tmp_path):
    subject = ("-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1")
    request = ("req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key", "-out", "cert")
    subprocess.run(["openssl", *request, *subject], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("cert", "key")
    keys = []

    async def handle_connection(socket):
        keys.append(socket.request.headers["x-goog-api-key"])
        await socket.recv()
        await socket.send(json.dumps({"setupComplete": {}}))
        await socket.recv()
        turn = {"modelTurn": {"role": "model", "parts": [{"text": "Hello."}]}}
        await socket.send(json.dumps({"serverContent": turn}))
        await socket.wait_closed()

    async def receive_first_text():
        async with serve_websocket(handle_connection, "127.0.0.1", 0, ssl=tls) as server:
            address = f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            os.environ.update(GOOGLE_API_KEY=f" {KEY} ", GOOGLE_GEMINI_BASE_URL=address)
            os.environ["SSL_CERT_FILE"] = str(tmp_path / "cert")
            queue = LiveRequestQueue()
            queue.send_content(types.UserContent("Hi."))
            run = create_agent_runner().run_live(
                user_id="u", session_id="s", live_request_queue=queue
            )
            async with aclosing(run) as events:
                async for event in events:
                    if event.content:
                        return event.content.parts[0].text
        return None

    assert (asyncio.run(asyncio.wait_for(receive_first_text(), 30)), keys) == ("Hello.", [KEY])


@pytest.mark.parametrize("streamed", [False, True])
def test_litellm_callback_receives_the_cost_of_a_call(serve, monkeypatch, streamed):
    # LiteLLM logs a call in a background task, so a second call keeps the event loop running.
    serve(DeepSeekServer("Hi.", [TAX], "Hello."))
    runner = create_agent_runner(tools=[calculate_tax])
    run_turn(runner=runner, stream=streamed)  # a callback may be set after the first call
    import litellm

    costs = queue.SimpleQueue()

    async def record_cost(details, *_):
        costs.put(details["response_cost"])

    monkeypatch.setattr(litellm, "success_callback", [record_cost])
    monkeypatch.setattr(litellm, "_async_success_callback", [])  # LiteLLM moves it to this list
    assert run_turn(runner=runner, stream=streamed).answer == "Hello."
    assert costs.get(timeout=10) > 0


@pytest.mark.parametrize("streamed", [False, True])
def test_litellm_calculates_no_cost_without_a_callback(serve, monkeypatch, streamed):
    serve(DeepSeekServer("Hello."))
    model, calls = pick_model(), []
    model.warm_up()
    import litellm

    monkeypatch.setattr(litellm, "response_cost_calculator", lambda **_: calls.append(1))
    turn = run_turn(runner=create_agent_runner(model=model), stream=streamed)
    assert (turn.answer, calls) == ("Hello.", [])
    assert turn.events[-1].usage_metadata.total_token_count > 0
    run_turn(runner=create_agent_runner(model=create_stock_model()), stream=streamed)
    assert calls
