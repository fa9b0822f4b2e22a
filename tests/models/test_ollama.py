"""A real Ollama server, through its native API and its OpenAI-compatible one."""

import os
import zlib
from pathlib import Path

import pytest

from tests.conversation import run_conversation, run_turn
from tests.models.helpers import IMAGE
from tests.servers.ollama import can_run, serve_ollama
from weatherkit.tools import get_current_time

pytestmark = pytest.mark.full

SOURCE = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODELFILE = Path(__file__).with_name("Modelfile").read_text()
NAME = f"tiny-{zlib.crc32(MODELFILE.encode())}"  # a changed Modelfile makes a new model


@pytest.fixture(scope="module")
def ollama():
    """Start Ollama with the test model."""
    assert can_run(), "Ollama is installed with micromamba, which is not on the PATH"
    with serve_ollama() as server:
        server.create(NAME, SOURCE, MODELFILE)
        yield server


@pytest.fixture(params=["ollama_chat", "openai"], autouse=True)
def api(request, ollama):
    """Point the settings at Ollama's native API or its OpenAI-compatible one."""
    address = {"OLLAMA_API_BASE": ollama.url, "OPENAI_API_BASE": f"{ollama.url}/v1"}
    setting = "OPENAI_API_BASE" if request.param == "openai" else "OLLAMA_API_BASE"
    os.environ.update({"MODEL": f"{request.param}/{NAME}", setting: address[setting]})


@pytest.mark.parametrize("streamed", [False, True])
def test_two_turns_with_a_tool_call(streamed):
    turns = run_conversation(
        "What time is it in Oslo?", "Thanks", tools=[get_current_time], stream=streamed
    )
    assert [turn.error for turn in turns] == [None, None], [turn.answer for turn in turns]
    final_events = [event for turn in turns for event in turn.events if not event.partial]
    (tool_call,), (result,) = (
        final_events[0].get_function_calls(),
        final_events[1].get_function_responses(),
    )
    assert (result.id, result.name) == (tool_call.id, "get_current_time")
    assert result.response["status"] == "success"
    assert all(turn.answer.strip() for turn in turns)
    assert any(event.partial for event in turns[1].events) == streamed
    # Ollama counts what its template was given: the call and its result, and then the answer too.
    first, second, third = (
        event.usage_metadata.prompt_token_count for event in final_events if event.usage_metadata
    )
    assert first + 40 < second < third


def test_missing_model_suggests_pull():
    os.environ["MODEL"] = os.environ["MODEL"].replace(NAME, "absent")
    assert "`ollama pull absent`" in run_turn().answer


@pytest.mark.parametrize(
    "api", ["ollama_chat"], indirect=True
)  # the other API lists no capabilities
def test_image_is_refused_by_model_without_vision():
    refused, after = run_conversation(["What is this?", IMAGE], "Thanks", tools=[get_current_time])
    assert (refused.error, after.error) == ("FILE_REFUSED", None), refused.answer
