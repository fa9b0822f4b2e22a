"""Behaviour specific to Anthropic's Messages API and Ollama's native API."""

import pytest

from tests.conversation import run_turn
from tests.models.helpers import TAX, create_agent_runner, make_text_step
from tests.servers.anthropic import (
    AnthropicServer,
    make_event_stream,
    make_events,
    make_thinking_blocks,
)
from tests.servers.models import retell
from tests.servers.ollama_api import OllamaServer
from weatherkit.tools import calculate_tax


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("include_thoughts", [False, True])
def test_anthropic_thinking_blocks_are_sent_back_unchanged(serve, include_thoughts, streamed):
    server = serve(AnthropicServer([TAX], retell))
    config = {"thinking_config": {"thinking_budget": 1024, "include_thoughts": include_thoughts}}
    runner = create_agent_runner(tools=[calculate_tax], generate_content_config=config)
    turn = run_turn(runner=runner, stream=streamed)
    assert "11,480" in turn.answer
    assert server.latest.json["thinking"]["type"] == "enabled"
    assert server.latest.json["messages"][1]["content"][:-1] == make_thinking_blocks()


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("server_type", "reason", "code"),
    [
        (AnthropicServer, "max_tokens", "MAX_TOKENS"),
        (AnthropicServer, "model_context_window_exceeded", "MAX_TOKENS"),
        (AnthropicServer, "pause_turn", "MAX_TOKENS"),
        (AnthropicServer, "refusal", "BLOCKED"),
        (AnthropicServer, "error", "HOST_ERROR"),
        (AnthropicServer, "stop_sequence", None),
        (OllamaServer, "length", "MAX_TOKENS"),
    ],
)
def test_unfinished_answer_is_an_error(serve, server_type, reason, code, streamed):
    server = serve(server_type())
    server.steps = [make_text_step(server, "The low is ", "-1", reason=reason)]
    assert run_turn(stream=streamed).error == code


def test_anthropic_stream_without_message_delta_is_interrupted(serve):
    def send_unfinished_stream(_):
        blocks = [{"type": "text", "text": "It is -1"}]
        return make_event_stream(make_events(server.latest, blocks, [["It is -1"]], None)[:-2])

    server = serve(AnthropicServer(send_unfinished_stream))
    assert run_turn(stream=True).error == "INTERRUPTED"


def test_error_line_in_ollama_stream_is_quoted(serve):
    server = serve(OllamaServer())
    server.steps = [make_text_step(server, "It is -1", reason="error")]
    turn = run_turn(stream=True)
    assert turn.error
    assert "an error was encountered while running the model)" in turn.answer


@pytest.mark.parametrize(
    ("chunks", "expected"),
    [
        (("<think>", "Secret", " plan.", "</think>", "\n\nHello."), "Hello."),
        (("<think>Secret plan.</think>Hello.",), "Hello."),
        (("<th", "ink>Secret", " plan.</thi", "nk>Hel", "lo."), "Hello."),
        (("Use the ", "<think>", " tag."), "Use the <think> tag."),
    ],
)
def test_think_tags_in_ollama_reply_are_not_shown(serve, run_chat, chunks, expected):
    server = serve(OllamaServer())
    server.has_reasoning, server.steps = False, [make_text_step(server, *chunks)]
    (turn,) = run_chat("Hi.")
    assert turn.text.strip() == expected
    assert "Secret" not in turn.shown
