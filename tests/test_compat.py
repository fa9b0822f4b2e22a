"""ADK still has each name and text in compat.py, and the absence of one never widens access."""

import asyncio
import os
import re
import sys
import threading
from pathlib import Path

import pytest
from google.adk import Agent
from google.adk.agents.run_config import RunConfig, ToolThreadPoolConfig
from google.adk.cli.utils.agent_loader import AgentLoader
from google.adk.flows.llm_flows.context._fencing import fence_tool_description
from google.adk.models import BaseLlm
from google.adk.tools import exit_loop, transfer_to_agent
from google.adk.tools.set_model_response_tool import SetModelResponseTool
from google.genai import Client, types
from pydantic import BaseModel

from tests.adk.agents import make_agent, make_guarded_agent, make_transfer_call
from tests.conversation import create_runner, run_turn
from tests.servers.models import KEY, GeminiServer
from tests.shared import ROOT
from weatherkit import compat, guards, pick_model
from weatherkit.adk.registration import start_agent
from weatherkit.models.model_errors import make_model_error
from weatherkit.testing import call, retell
from weatherkit.toolcall import tool
from weatherkit.tools import write_file
from weatherkit.turn import get_content_text


class Verdict(BaseModel):
    good: bool


@pytest.fixture(params=["attribute", "module"])
def missing_tool_context(request, monkeypatch):
    """Hide ADK's context variable from `compat`, while ADK itself keeps working."""
    module_name = {"attribute": "google.adk.utils", "module": "google.adk.utils._renamed"}
    monkeypatch.setattr(compat, "SYNC_RUNNER_MODULE", module_name[request.param])


def test_unguarded_tool_raises_without_adk_context(missing_tool_context):
    agent = make_agent("agent", call("write_file", content="x"), retell, tools=[write_file])
    with pytest.raises(compat.UnsupportedAdkError, match="_SYNC_CALLABLE_CONTEXT"):
        run_turn(agent=agent, user="ann")
    assert not list(Path().rglob("*.md"))


def test_guarded_tool_identifies_user_without_adk_context(missing_tool_context):
    agent = make_guarded_agent("agent", call("write_file", content="x"), retell, tools=[write_file])
    assert "reports/users/ann-" in run_turn(agent=agent, user="ann").answer


def test_sync_tool_runs_in_configured_thread_pool():
    @tool
    def get_thread_name():
        return threading.current_thread().name

    agent = make_guarded_agent("agent", call("get_thread_name"), retell, tools=[get_thread_name])

    async def get_answer():
        events = create_runner(agent=agent).run_async(
            user_id="user",
            session_id="chat",
            new_message=types.UserContent("Go."),
            run_config=RunConfig(tool_thread_pool_config=ToolThreadPoolConfig()),
        )
        return [event async for event in events][-1].content.parts[0].text

    assert asyncio.run(get_answer()).startswith("adk_tool")


def test_invocation_storage_is_shared_within_one_invocation_only():
    counts = []

    def count_callbacks(callback_context, **_):
        storage = compat.get_invocation_storage(callback_context)
        storage["count"] = storage.get("count", 0) + 1
        counts.append(storage["count"])

    callbacks = dict.fromkeys(["before_agent_callback", "after_model_callback"], count_callbacks)
    runner = create_runner(agent=make_agent("agent", "One.", "Two.", **callbacks))
    run_turn(runner=runner)
    run_turn(runner=runner)
    assert counts == [1, 2, 1, 2]


def test_validate_output_rejects_invalid_json():
    compat.validate_output(Verdict, '{"good": true}')
    with pytest.raises(ValueError, match="good"):
        compat.validate_output(Verdict, "{}")


def test_loaded_agent_reveals_its_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    directory = tmp_path / "compat_agent"
    directory.mkdir()
    (directory / "agent.py").write_text("import google.adk as a\nroot_agent = a.Agent(name='a')")
    agent = AgentLoader(str(tmp_path)).load_agent("compat_agent")
    assert compat.get_agent_directory(agent) == directory


def test_control_flow_tools_are_recognized():
    finish_task = make_agent("agent", mode="task").tools[0]
    tools = [exit_loop, transfer_to_agent, SetModelResponseTool(Verdict), finish_task]
    assert [*map(compat.is_control_flow_tool, [*tools, write_file])] == [True] * 4 + [False]


def test_guards_can_be_reused_and_applied_by_clone():
    options, error = guards(), make_model_error("TIMEOUT")
    agents = [make_agent("a", error, **options) for _ in range(2)]
    for agent in [*agents, make_agent("a", error).clone(update=options)]:
        assert run_turn(agent=agent).error == "TIMEOUT"


def test_relayed_part_pattern_matches_reply_call_and_result():
    clerk = make_agent("clerk", "Hello.")
    root = make_agent("root", ["One\nmoment.", make_transfer_call("clerk")], sub_agents=[clerk])
    run_turn(agent=root)
    messages = filter(compat.is_relayed_message, clerk.model.requests[0].contents)
    texts = [part.text for message in messages for part in message.parts[1:]]
    assert [compat.RELAYED_PART.fullmatch(text).groupdict() for text in texts] == [
        {"agent": "root", "called": called, "returned": returned, "text": text}
        for called, returned, text in [
            (None, None, "One\nmoment."),
            ("transfer_to_agent", None, "{'agent_name': 'clerk'}"),
            (None, "transfer_to_agent", "{'result': None}"),
        ]
    ]


def test_section_patterns_cover_all_text_that_adk_appends_to_an_instruction():
    clerk = make_agent("clerk", "Hello.", description="Files.", instruction="Be brief.")
    sub_agents = [clerk, make_agent("poet", description="Writes\nverse.")]
    run_turn(agent=make_agent("root", make_transfer_call("clerk"), sub_agents=sub_agents))
    text = clerk.model.requests[0].config.system_instruction
    identity, transfer = compat.IDENTITY_SECTION.search(text), compat.TRANSFER_SECTION.search(text)
    assert identity.groupdict() == {"name": "clerk", "description": "Files."}
    assert transfer["parent"] == "root"
    targets = dict(compat.TRANSFER_TARGET.findall(transfer[0]))
    assert targets == {"root": "", "poet": "Writes\nverse."}
    assert text.replace(identity[0], "").replace(transfer[0], "").strip() == "Be brief."


def test_instruction_pattern_matches_instruction_sent_as_message():
    agent = make_agent("agent", "Hello.", static_instruction="Rules.", instruction="Be\nbrief.")
    run_turn(agent=agent)
    texts = map(get_content_text, agent.model.requests[0].contents)
    matches = filter(None, map(compat.INSTRUCTION.search, texts))
    assert [match[1] for match in matches] == ["Be\nbrief."]


def test_mcp_marker_pattern_matches_both_markers_around_a_description():
    fenced = fence_tool_description("Get the time.")
    assert compat.MCP_MARKER.subn("", fenced) == ("\nGet the time.\n", 2)


def test_constructor_reveals_sub_agents_to_guards():
    child = make_agent("child")
    make_guarded_agent("root", sub_agents=[child])
    assert child.before_agent_callback == [start_agent]


def test_only_messages_that_adk_relays_are_detected(serve):
    detections = []

    def record_detections(callback_context, llm_request):
        detections.extend(map(compat.is_relayed_message, llm_request.contents))

    serve(GeminiServer([("transfer_to_agent", {"agent_name": "clerk"})], "Hello."))
    clerk = Agent(name="clerk", before_model_callback=record_detections)
    root = Agent(name="root", model=pick_model(), sub_agents=[clerk])
    run_turn(["For context: I am away.", "Oslo?"], agent=root)
    assert detections == [False, True, True]  # the user, then the transfer and its result


@pytest.mark.parametrize("name", ["openai/gpt-5.4-mini", "anthropic/claude-x"])
def test_instruction_routing_matches_stock_adk(name):
    os.environ.update(MODEL=name, OPENAI_API_KEY=KEY)
    actual = compat.supports_instruction_routing(pick_model())
    from google.adk.models.lite_llm import LiteLlm

    assert "_supports_dynamic_instruction_routing" in vars(BaseLlm)
    assert actual == LiteLlm(name)._supports_dynamic_instruction_routing()


@pytest.mark.parametrize("is_streamed", [False, True])
def test_content_conversion_sends_the_same_request_from_dicts(serve, monkeypatch, is_streamed):
    server, validated_types = serve(GeminiServer("Hello.")), []
    function_call = types.FunctionCall(id="1", name="find", args={"name": None})
    result = types.FunctionResponse(id="1", name="find", response={"rows": [{"role": None}]})
    contents = [
        types.UserContent(["Look.", types.Part.from_bytes(data=b"\xff", mime_type="image/png")]),
        types.ModelContent(types.Part(function_call=function_call, thought_signature=b"\xfb")),
        types.Content(role="user", parts=[types.Part(function_response=result)]),
    ]
    make_parameters = types._GenerateContentParameters

    def record_types(**fields):
        validated_types.append(type(fields["contents"][-1]))
        return make_parameters(**fields)

    async def send_request(client):
        options = {"model": "gemini-x", "contents": contents}
        if is_streamed:
            return [_ async for _ in await client.aio.models.generate_content_stream(**options)]
        return await client.aio.models.generate_content(**options)

    monkeypatch.setattr(types, "_GenerateContentParameters", record_types)
    stock_client, converting_client = Client(), Client()
    compat.install_content_conversion(converting_client)
    for client in (stock_client, converting_client):
        asyncio.run(send_request(client))
    assert validated_types == [types.Content, dict]
    assert server.requests[0].json == server.requests[1].json
    assert server.rejections == []


def test_no_other_module_holds_adk_private_names_or_prompt_markers():
    pattern = re.compile(r"google\.(adk|genai)[\w.]*\._|<<<|For context:|\b_invocation_context")
    sources = ROOT.glob("weatherkit/**/*.py")
    matching = [path for path in sources if pattern.search(path.read_text(encoding="utf-8"))]
    assert matching == [ROOT / "weatherkit/compat.py"]
