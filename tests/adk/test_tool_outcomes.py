"""Tool and model outcomes that would crash stock ADK, or leak, end in a result or an answer."""

import asyncio
import os

import numpy as np
import pytest
from google.adk import Runner
from google.adk.apps import App
from google.adk.models import LlmResponse
from google.adk.plugins import BasePlugin
from google.adk.tools import AgentTool, FunctionTool
from google.genai import types
from pydantic import BaseModel

from tests.adk.agents import load_state, make_agent, make_guarded_agent, make_transfer_call
from tests.conversation import create_runner, run_turn, send_message
from weatherkit import guards
from weatherkit.errors import ToolError
from weatherkit.models.model_errors import make_model_error
from weatherkit.testing import ask, call, retell
from weatherkit.toolcall import tool
from weatherkit.turn import get_content_text, this_turn


def connect(**_):
    raise ConnectionError("postgres://app:hunter2@db")


@tool(read_only=True)
def get_pin():
    return "The PIN is 4711."


@pytest.mark.parametrize(
    "make_tool",
    [
        lambda: connect,
        lambda: tool(connect),
        lambda: AgentTool(make_agent("connect", before_model_callback=connect)),
    ],
)
def test_exception_text_reaches_only_the_log(make_tool, caplog):
    agent = make_guarded_agent("agent", call("connect"), retell, tools=[make_tool()])
    turn = run_turn(agent=agent)
    assert "ConnectionError" in turn.answer
    assert "hunter2" not in str(turn.events) + str(agent.model.requests)
    assert "hunter2" in caplog.text


@pytest.mark.parametrize("decorator", [lambda function: function, tool])
@pytest.mark.parametrize("error", [SystemExit(2), asyncio.CancelledError(), ToolError("Odd {n}")])
def test_base_exception_or_tool_error_becomes_result(decorator, error):
    def fail():
        raise error

    turn = run_turn(agent=make_guarded_agent("a", call("fail"), "Sorry.", tools=[decorator(fail)]))
    assert (turn.results[0]["status"], turn.answer) == ("error", "Sorry.")


def test_plain_tool_result_is_serializable_after_user_callback_copies_it():
    def count():
        return {7: np.int64(7)}

    options = guards(after_tool_callback=lambda tool_response, **_: dict(tool_response))
    turn = run_turn(agent=make_agent("a", call("count"), "Done.", tools=[count], **options))
    assert '"response":{"7":7}' in turn.events[1].model_dump_json()


def test_tool_shared_with_unguarded_agent_keeps_stock_behaviour():
    def count():
        return np.int64(7)

    tools = [FunctionTool(count)]
    guarded = run_turn(agent=make_guarded_agent("a", call("count"), "Done.", tools=tools))
    unguarded = run_turn(agent=make_agent("a", call("count"), "Done.", tools=tools))
    assert [type(turn.results[0]["result"]) for turn in (guarded, unguarded)] == [int, np.int64]


@pytest.mark.parametrize("name", ["", None])
def test_nameless_call_beside_valid_call_is_answered_once(name):
    agent = make_guarded_agent("agent", [call(name), call("get_pin")], "Done.", tools=[get_pin])
    turn = asyncio.run(asyncio.wait_for(send_message(create_runner(agent=agent), "Go."), 30))
    assert (len(turn.results), turn.answer) == (2, "Done.")


def route(agent_name: str, tool_context):
    tool_context.actions.transfer_to_agent = agent_name


@pytest.mark.parametrize("tool_name", ["transfer_to_agent", "route"])
@pytest.mark.parametrize("target", ["nobody", "root", "grandchild", "worker", "", ["child"]])
def test_invalid_transfer_returns_valid_names(tool_name, target):
    child = make_agent("child", "Here.", sub_agents=[make_agent("grandchild")])
    steps = call(tool_name, agent_name=target), make_transfer_call("child")
    sub_agents = [child, make_agent("worker", mode="single_turn")]
    turn = run_turn(agent=make_guarded_agent("root", *steps, tools=[route], sub_agents=sub_agents))
    assert turn.results[0]["error_message"].endswith("are: child.")
    assert turn.answer == "Here."


@pytest.mark.parametrize(
    ("option", "expected"),
    [("disallow_transfer_to_parent", "are: peer."), ("disallow_transfer_to_peers", "are: root.")],
)
def test_disallowed_transfer_targets_are_not_listed(option, expected):
    child = make_agent("child", make_transfer_call("nobody"), retell, **{option: True})
    sub_agents = [child, make_agent("peer")]
    root = make_guarded_agent("root", make_transfer_call("child"), sub_agents=sub_agents)
    assert run_turn(agent=root).answer.endswith(expected)


def test_answer_violating_output_schema_ends_turn_and_is_not_stored():
    class Verdict(BaseModel):
        good: bool

    steps = "Maybe.", '```json\n{"good": true}\n```'
    agent = make_guarded_agent("judge", *steps, output_schema=Verdict, output_key="verdict")
    runner = create_runner(agent=agent)
    turn = run_turn(runner=runner)
    assert (turn.error, "output_schema" in turn.answer) == ("INVALID_OUTPUT", True)
    assert load_state(runner) == {}
    assert run_turn(runner=runner).error is None
    assert load_state(runner) == {"verdict": {"good": True}}


def redact_pin(context, response):
    if "4711" in (text := get_content_text(response.content)):
        return LlmResponse(content=types.ModelContent(text.replace("4711", "****")))
    return None


class RedactingPlugin(BasePlugin):
    async def after_model_callback(self, *, callback_context, llm_response):
        return redact_pin(callback_context, llm_response)


@pytest.mark.parametrize(("answers", "request_count"), [("direct", 1), ("model", 4)])
def test_plugin_sees_direct_and_partial_answers(answers, request_count):
    os.environ["ANSWERS"] = answers
    agent = make_guarded_agent("agent", *[call("get_pin")] * 9, tools=[get_pin])
    chat = ask(App(name="app", root_agent=agent, plugins=[RedactingPlugin("redact")]), "Go.")
    assert chat.answer.startswith("The PIN is ****.")
    assert len(agent.model.requests) == request_count


def test_failing_combine_function_falls_back_to_separate_reports():
    @tool(read_only=True, combine=lambda results: results[9])
    def echo(word: str):
        return word

    os.environ["ANSWERS"] = "direct"
    agent = make_guarded_agent("agent", [call("echo", word=word) for word in "xy"], tools=[echo])
    assert run_turn(agent=agent).answer == "x\n\ny"


def test_user_callback_sees_partial_answer():
    options = guards(after_model_callback=redact_pin)
    agent = make_agent("agent", *[call("get_pin")] * 9, tools=[get_pin], **options)
    assert run_turn(agent=agent).answer.startswith("The PIN is ****.")


def assert_no_results(results):
    assert results == ["something"]


@pytest.mark.parametrize("steps", [(), (assert_no_results,)])
@pytest.mark.parametrize("kind", ["root", "agent tool", "single turn"])
def test_script_failure_fails_the_test(steps, kind):
    agent = make_guarded_agent(
        "inner", *steps, mode="single_turn" if kind == "single turn" else None
    )
    if kind != "root":
        child = {"tools": [AgentTool(agent)]} if kind == "agent tool" else {"sub_agents": [agent]}
        agent = make_guarded_agent("outer", call("inner", request="Go."), "Done.", **child)
    with pytest.raises(AssertionError, match=r"no step|something"):
        ask(agent, "Go.")


@pytest.mark.parametrize("depth", [1, 2])
def test_root_guards_apply_from_first_message_after_restart(depth):
    def build_tree(*leaf_steps):
        agent = make_agent("level0", *leaf_steps, before_agent_callback=lambda **_: None)
        for level in range(1, depth + 1):
            options = guards(max_message_characters=99) if level == depth else {}
            transfer = make_transfer_call(agent.name)
            agent = make_agent(f"level{level}", transfer, sub_agents=[agent], **options)
        return agent

    runner = create_runner(agent=build_tree("Hello."))
    assert run_turn(runner=runner).answer == "Hello."
    for message, error_code in [("x" * 100, "MESSAGE_TOO_LONG"), ("Hi.", "TIMEOUT")]:
        root = build_tree(make_model_error("TIMEOUT"))
        restarted = Runner(app_name="app", agent=root, session_service=runner.session_service)
        turn = run_turn(message, runner=restarted)
        assert (turn.error, turn.events[0].author) == (error_code, "level0")


@pytest.mark.parametrize("factory", [make_agent, make_guarded_agent])
def test_remember_keeps_last_requested_value_for_next_turn(factory):
    @tool
    async def visit(city: str, delay: float = 0):
        await asyncio.sleep(delay)
        this_turn().remember("city", city)
        return f"{this_turn().state.get('city')} {this_turn().message}"

    step = [call("visit", city="Oslo", delay=0.02), call("visit", city="Lima")]
    steps = step, retell, call("visit", city="Rome"), retell
    runner = create_runner(agent=factory("agent", *steps, tools=[visit]))
    assert run_turn("One.", runner=runner).answer == "None One.\nNone One."
    assert run_turn("Two.", runner=runner).answer == "Lima Two."
    assert load_state(runner) == {"city": "Rome"}


def test_model_sees_session_state_and_message():
    steps = "draft", lambda _: f"{this_turn().state['out']} {this_turn().message}"
    assert ask(make_guarded_agent("a", *steps, output_key="out"), "1", "2").answer == "draft 2"


def test_failing_collection_renderer_does_not_end_turn():
    @tool
    def plot():
        this_turn().collect("plot.svg", "image/svg+xml", 1, lambda items: items[9])
        return "Plotted."

    turn = run_turn(agent=make_guarded_agent("a", call("plot"), retell, tools=[plot]))
    assert (turn.answer, turn.artifacts) == ("Plotted.", [])
