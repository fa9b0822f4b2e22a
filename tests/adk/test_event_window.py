"""Hiding old events changes neither the model's requests nor what the user's code sees."""

import asyncio

import pytest
from google.adk.tools import BaseTool

from tests.adk.agents import make_agent, make_transfer_call
from tests.conversation import create_runner, run_conversation
from weatherkit import guards
from weatherkit.adk import event_window
from weatherkit.testing import call
from weatherkit.turn import get_content_text

TURN_COUNT = 12


def run_long_conversation(should_rewind):
    """Return the model's requests, and the number of events that each kind of user code saw."""
    counts = {"tool": [], "callback": [], "request": []}

    def count_events(tool_context):
        counts["tool"].append(len(tool_context.session.events))

    def record_count(callback_context, **_):
        counts["callback"].append(len(callback_context.session.events))

    class RequestObserver(BaseTool):
        async def process_llm_request(self, *, tool_context, llm_request):
            counts["request"].append(len(tool_context.session.events))

    names = ["before_agent_callback", "before_model_callback", "after_agent_callback"]
    callbacks = dict.fromkeys(names, record_count)
    child = make_agent("child", *[make_transfer_call("root")] * 99, **callbacks)
    steps = [[call("count_events")] * 2, make_transfer_call("child"), "Done."] * 99
    options = guards(turns_kept=2, max_message_characters=9, **callbacks)
    root = make_agent(
        "root",
        *steps,
        tools=[count_events, RequestObserver(name="observer", description="")],
        sub_agents=[child],
        **options,
    )
    runner = create_runner(agent=root)
    turns = run_conversation(*map(str, range(TURN_COUNT)), runner=runner)
    if should_rewind:
        key = {"user_id": "user", "session_id": "chat"}
        invocation_id = turns[2].events[0].invocation_id
        asyncio.run(runner.rewind_async(**key, rewind_before_invocation_id=invocation_id))
    run_conversation(*["x" * 10] * 8, "last", runner=runner)
    requests = [[*map(get_content_text, request.contents)] for request in root.model.requests]
    return requests, counts


@pytest.mark.parametrize("should_rewind", [False, True])
def test_only_request_building_sees_fewer_events(monkeypatch, should_rewind):
    requests, counts = run_long_conversation(should_rewind)
    monkeypatch.setattr(event_window, "EXTRA_TURNS", 999)
    expected_requests, expected_counts = run_long_conversation(should_rewind)
    assert sum(counts.pop("request")) < sum(expected_counts.pop("request"))
    assert (requests, counts) == (expected_requests, expected_counts)


def test_instruction_provider_sees_all_events():
    counts = []

    def build_instruction(context):
        counts.append(len(context.session.events))
        return "Help."

    options = guards(turns_kept=1)
    agent = make_agent("agent", *["Done."] * TURN_COUNT, instruction=build_instruction, **options)
    run_conversation(*["Go."] * TURN_COUNT, agent=agent)
    assert counts[-1] == 2 * TURN_COUNT - 1
