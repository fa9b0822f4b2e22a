"""Each provider whose key is set holds a two-turn chat with a tool call."""

import os

import pytest
from google.adk import Agent

from tests.conversation import run_conversation
from weatherkit import guards, pick_model, settings
from weatherkit.models.config import DEFAULT_MODELS, resolve_model_config
from weatherkit.tools import get_current_time

pytestmark = pytest.mark.live

MODELS = DEFAULT_MODELS | {
    "OPENROUTER_API_KEY": "openrouter/google/gemini-3.8-flash",
    "ANTHROPIC_API_KEY": "anthropic/claude-sonnet-4-5",
}
DEFAULT_URLS = {
    "GOOGLE_GEMINI_BASE_URL": "https://generativelanguage.googleapis.com",
    "DASHSCOPE_API_BASE": "https://dashscope.aliyuncs.com",
    "DEEPSEEK_API_BASE": "https://api.deepseek.com",
    "OPENAI_API_BASE": "https://api.openai.com",
    "OPENROUTER_API_BASE": "https://openrouter.ai",
    "ANTHROPIC_API_BASE": "https://api.anthropic.com",
    "OLLAMA_API_BASE": "http://localhost:11434",
}


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("setting", [*MODELS, "MODEL"])
def test_two_turns_with_a_tool_call(require_reachable, setting, streamed):
    if not settings.get(setting):
        pytest.skip(f"{setting} is not set")
    if setting == "OPENAI_API_KEY" and settings.get("OPENAI_API_BASE"):
        pytest.skip("OPENAI_API_KEY is for the endpoint in OPENAI_API_BASE, which MODEL tests")
    if setting != "MODEL":
        os.environ.update(MODEL=MODELS[setting], OPENAI_API_BASE="")
    if setting == "GEMINI_API_KEY":
        os.environ.pop("GOOGLE_API_KEY", None)  # it has precedence
    config = resolve_model_config()
    if config.kind == "local":
        pytest.skip("MODEL is the embedded model")
    if config.endpoint_setting in DEFAULT_URLS:
        require_reachable(
            settings.get_url(config.endpoint_setting, DEFAULT_URLS[config.endpoint_setting])
        )

    agent = Agent(name="agent", model=pick_model(), tools=[get_current_time], **guards())
    turns = run_conversation("What time is it in Oslo?", "Thanks", agent=agent, stream=streamed)
    assert [turn.answer for turn in turns if turn.error] == []
    assert turns[0].results[0]["status"] == "success"
    assert all(turn.answer.strip() for turn in turns)
