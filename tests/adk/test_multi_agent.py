"""Guards in multi-agent systems: limits are per agent; user, language and files are per turn."""

import asyncio
import gc
from pathlib import Path

import pytest
from google.adk import Runner, Workflow
from google.adk.agents import BaseAgent, LoopAgent, ParallelAgent, SequentialAgent
from google.adk.tools import AgentTool, exit_loop
from google.adk.workflow import RetryConfig
from google.genai import types
from pydantic import BaseModel

from tests.adk.agents import (
    load_artifact_versions,
    load_state,
    make_agent,
    make_guarded_agent,
    make_transfer_call,
)
from tests.conversation import create_runner, run_conversation, run_turn, send_message
from weatherkit import guards
from weatherkit.adk.run_state import RunContext
from weatherkit.core.call_tracker import get_call_tracker
from weatherkit.core.history import NO_RESULT_KEY
from weatherkit.errors import ModelError
from weatherkit.models.model_errors import make_model_error
from weatherkit.testing import call, retell
from weatherkit.toolcall import tool
from weatherkit.tools import get_current_time, write_file
from weatherkit.turn import get_content_text, this_turn

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

TIMEOUT_ERROR = make_model_error("TIMEOUT")


class Verdict(BaseModel):
    good: bool


@tool(read_only=True)
async def plot(name: str, seconds: float = 0):
    await asyncio.sleep(seconds)
    this_turn().collect("plot.txt", "text/plain", name, lambda names: " ".join(names).encode())
    return name


def make_plotting_agent(name, seconds=0, agent_factory=make_guarded_agent):
    """Return an agent that adds `name` to the collection plot.txt after `seconds`."""
    return agent_factory(name, call("plot", name=name, seconds=seconds), retell, tools=[plot])


def get_last_final_event(turn):
    return [event for event in turn.events if event.is_final_response()][-1]


def test_long_pipeline_runs_every_step():
    steps = [make_guarded_agent(f"step{n}", f"draft {n}", output_key="draft") for n in range(15)]
    runner = create_runner(agent=SequentialAgent(name="pipeline", sub_agents=steps))
    assert run_turn(runner=runner).error is None
    assert load_state(runner)["draft"] == "draft 14"


def test_long_loop_keeps_user_message_in_request():
    writer = make_guarded_agent("writer", *(f"draft {n}" for n in range(30)), output_key="draft")
    critic = make_guarded_agent("critic", *["Again."] * 29, call("exit_loop"), tools=[exit_loop])
    runner = create_runner(agent=LoopAgent(name="loop", sub_agents=[writer, critic]))
    assert run_turn("Write on owls.", runner=runner).error is None
    assert load_state(runner)["draft"] == "draft 29"
    assert get_content_text(writer.model.requests[-1].contents[0]) == "Write on owls."


def test_read_only_tool_reruns_in_each_loop_iteration():
    counts = iter(range(9))

    @tool(read_only=True)
    def count():
        return next(counts)

    poller = make_guarded_agent("poller", *[call("count"), retell] * 3, tools=[count])
    turn = run_turn(agent=LoopAgent(name="loop", sub_agents=[poller], max_iterations=3))
    assert turn.texts == ["0", "1", "2"]


@pytest.mark.parametrize("tree", [SequentialAgent, LoopAgent])
@pytest.mark.parametrize("next_agent_factory", [make_guarded_agent, make_agent])
@pytest.mark.parametrize(
    "options", [{}, {"output_key": "out"}, {"output_key": "out", "output_schema": Verdict}]
)
def test_failed_step_stops_pipeline_and_stores_no_output(tree, next_agent_factory, options):
    first, second = (
        make_guarded_agent("first", TIMEOUT_ERROR, **options),
        next_agent_factory("second", "Done."),
    )
    runner = create_runner(agent=tree(name="root", sub_agents=[first, second]))
    turn = run_turn(runner=runner)
    assert (turn.error, turn.texts) == ("TIMEOUT", [str(TIMEOUT_ERROR)])
    assert get_content_text(get_last_final_event(turn).content) == str(TIMEOUT_ERROR)
    assert (load_state(runner), second.model.requests) == ({}, [])


def test_turn_after_failure_runs_every_step():
    first, second = (
        make_guarded_agent("first", TIMEOUT_ERROR, "A.", output_key="out"),
        make_agent("second", "B."),
    )
    runner = create_runner(agent=SequentialAgent(name="root", sub_agents=[first, second]))
    run_turn(runner=runner)
    assert run_turn(runner=runner).texts == ["A.", "B."]


def test_step_is_told_whether_an_earlier_step_failed():
    outcomes = []

    def get_square_root(number: int):
        return number**0.5 if number >= 0 else {"error": "The number is negative."}

    def mark_greeting(llm_response, **_):
        if llm_response.content.parts[0].text == "Hello.":
            llm_response.custom_metadata = {NO_RESULT_KEY: True}

    def record_outcome(**_):
        outcomes.append(get_call_tracker().follows_failed_step)

    invalid, valid = (call("get_square_root", number=number) for number in (-1, 4))
    turns = [
        [invalid, "No."],
        ["Four."],
        [invalid, valid, "2"],
        [[invalid, valid], "2"],
        ["Hello."],
    ]
    first = make_agent(
        "first",
        *(step for steps in turns for step in steps),
        tools=[get_square_root],
        after_model_callback=mark_greeting,
    )
    second = make_agent("second", *["Done."] * 5, **guards(before_model_callback=record_outcome))
    run_conversation(*"abcde", agent=SequentialAgent(name="root", sub_agents=[first, second]))
    assert outcomes == [True, False, False, True, True]


def test_parallel_agents_report_failure_once():
    both = ParallelAgent(
        name="both",
        sub_agents=[make_guarded_agent("a", TIMEOUT_ERROR), make_guarded_agent("b", TIMEOUT_ERROR)],
    )
    after = make_guarded_agent("after", "Done.")
    assert run_turn(agent=SequentialAgent(name="t", sub_agents=[both, after])).texts == [
        str(TIMEOUT_ERROR)
    ]


def test_failure_ends_parallel_loop():
    loop = LoopAgent(name="loop", sub_agents=[make_agent("b", *["Again."] * 999)])
    turn = run_turn(
        agent=ParallelAgent(name="both", sub_agents=[make_guarded_agent("a", TIMEOUT_ERROR), loop])
    )
    assert (turn.error, len(turn.events) < 9) == ("TIMEOUT", True)


def test_agent_with_output_schema_reports_failure_as_text():
    runner = create_runner(
        agent=make_guarded_agent("judge", TIMEOUT_ERROR, output_key="out", output_schema=Verdict)
    )
    assert (run_turn(runner=runner).texts, load_state(runner)) == ([str(TIMEOUT_ERROR)], {})


@pytest.mark.parametrize("agent_factory", [make_guarded_agent, make_agent])
@pytest.mark.parametrize("skip", [False, True])
@pytest.mark.parametrize("schema", [None, Verdict])
def test_model_failure_in_agent_tool_ends_turn(agent_factory, skip, schema):
    inner = agent_factory("inner", TIMEOUT_ERROR, output_key="out", output_schema=schema)
    agent_tool = AgentTool(inner, skip_summarization=skip)
    runner = create_runner(
        agent=make_guarded_agent("outer", call("inner", request="Hi."), "Fine!", tools=[agent_tool])
    )
    turn = run_turn(runner=runner)
    assert [result["status"] for result in turn.results] == ["error"]
    assert (turn.error, turn.texts, load_state(runner)) == ("TIMEOUT", [str(TIMEOUT_ERROR)], {})


def test_model_failure_in_single_turn_sub_agent_ends_turn():
    inner = make_agent("inner", TIMEOUT_ERROR, mode="single_turn", output_key="out")
    runner = create_runner(
        agent=make_guarded_agent("outer", call("inner", request="Hi."), "Fine!", sub_agents=[inner])
    )
    turn = run_turn(runner=runner)
    assert (turn.error, load_state(runner)) == ("TIMEOUT", {})
    assert turn.results[0]["result"].startswith("Error")  # ADK's format for this agent mode


def test_model_failure_in_workflow_pipeline_is_raised():
    pipeline = SequentialAgent(name="pipeline", sub_agents=[make_guarded_agent("a", TIMEOUT_ERROR)])
    after = make_agent("after", "Published.")
    with pytest.raises(ModelError):
        run_turn(agent=Workflow(name="flow", edges=[("START", pipeline, after)]))
    assert after.model.requests == []


def test_node_input_has_no_length_limit():
    def load():
        return "word " * 9000

    flow = Workflow(name="flow", edges=[("START", load, make_guarded_agent("a", "Summary."))])
    assert run_turn(agent=flow).answer == "Summary."


def test_root_retry_config_retries_model_failure():
    retry = RetryConfig(max_attempts=2, initial_delay=0.01)
    assert (
        run_turn(agent=make_guarded_agent("a", TIMEOUT_ERROR, "Fine.", retry_config=retry)).answer
        == "Fine."
    )


def test_user_error_callback_replaces_failed_agent_tool_result():
    options = guards(on_tool_error_callback=lambda **_: {"report": "Spare."})
    agent_tool = AgentTool(make_agent("inner", TIMEOUT_ERROR))
    outer = make_agent("outer", call("inner", request="Hi."), retell, tools=[agent_tool], **options)
    assert run_turn(agent=outer).answer == "Spare."


def test_failed_pipeline_skips_after_agent_callback():
    def return_success_message(**_):
        return types.ModelContent("All steps passed.")

    pipeline = SequentialAgent(
        name="t",
        sub_agents=[make_guarded_agent("a", TIMEOUT_ERROR)],
        after_agent_callback=return_success_message,
    )
    assert run_turn(agent=pipeline).texts == [str(TIMEOUT_ERROR)]


def test_function_node_does_not_inherit_previous_user():
    async def save():
        return await write_file("x")

    pipeline = create_runner(
        agent=SequentialAgent(name="t", sub_agents=[make_guarded_agent("a", "Hi.")])
    )
    flow = create_runner(agent=Workflow(name="flow", edges=[("START", save)]))

    async def run_in_one_task():
        await send_message(pipeline, "Hi.", "ann")
        assert (this_turn().user, this_turn().state) == ("", {})
        await send_message(flow, "保存", "bob")

    asyncio.run(run_in_one_task())
    assert [path.parent.name[:4] for path in Path("reports").rglob("*.md")] == ["bob-"]
    assert load_artifact_versions(flow, "res.md", "bob") == ["x"]


def test_run_context_is_released_after_run():
    def count_run_contexts():
        gc.collect()
        return sum(type(item) is RunContext for item in gc.get_objects())

    initial_count = count_run_contexts()
    for step in ("Fine.", lambda _: make_model_error("TIMEOUT")):
        run_turn(agent=make_guarded_agent("a", step))
    assert count_run_contexts() <= initial_count


def test_workflow_retries_failed_agent():
    retry = RetryConfig(max_attempts=2, initial_delay=0.01)
    step = make_guarded_agent("step", TIMEOUT_ERROR, "draft", retry_config=retry)

    def convert_to_uppercase(node_input: str):
        return node_input.upper()

    turn = run_turn(agent=Workflow(name="flow", edges=[("START", step, convert_to_uppercase)]))
    assert (turn.error, turn.events[-1].output) == ("TIMEOUT", "DRAFT")


def test_custom_agent_catches_model_error():
    class Fallback(BaseAgent):
        async def _run_async_impl(self, context):
            for agent in self.sub_agents:
                try:
                    async for event in agent.run_async(context):
                        yield event
                    return
                except ModelError:
                    continue

    tree = Fallback(
        name="root",
        sub_agents=[make_guarded_agent("a", TIMEOUT_ERROR), make_guarded_agent("b", "Spare.")],
    )
    assert run_turn(agent=tree).texts == ["Spare."]


@pytest.mark.parametrize("restart", [False, True])
def test_root_guards_apply_to_sub_agent_in_later_turns(restart):
    save = [call("write_file", content="秘密"), retell]
    clerk = make_agent("clerk", *save, *save, TIMEOUT_ERROR, tools=[write_file])
    root = make_guarded_agent("root", make_transfer_call("clerk"), sub_agents=[clerk])
    runner = create_runner(agent=root)
    first = run_turn("请保存", runner=runner, user="ann")
    if restart:
        stores = {name: getattr(runner, name) for name in ("session_service", "artifact_service")}
        runner = Runner(app_name="app", agent=root, **stores)
    second = run_turn("再存一份", runner=runner, user="ann")
    assert ["已保存" in turn.answer for turn in (first, second)] == [True, True]
    assert {path.parent.name[:4] for path in Path("reports").rglob("*.md")} == {"ann-"}
    assert (
        load_artifact_versions(runner, "res.md", "ann")
        == load_artifact_versions(runner, "res-2.md", "ann")
        == ["秘密"]
    )
    assert run_turn(runner=runner, user="ann").error == "TIMEOUT"


def test_unguarded_tool_saves_for_its_user():
    agent = make_agent("agent", call("write_file", content="x"), retell, tools=[write_file])
    assert "reports/users/ann-" in run_turn(agent=agent, user="ann").answer


def test_sub_agent_inherits_root_limits():
    child = make_agent("child", *[call("plot", name=str(n)) for n in range(9)], tools=[plot])
    root = make_agent(
        "root", make_transfer_call("child"), sub_agents=[child], **guards(max_model_calls=2)
    )
    assert (run_turn(agent=root).error, len(child.model.requests)) == ("TOO_MANY_CALLS", 2)


def test_transfer_cycle_is_stopped():
    child = make_agent("child", *[make_transfer_call("root")] * 9)
    root = make_agent(
        "root", *[make_transfer_call("child")] * 9, sub_agents=[child], **guards(max_model_calls=3)
    )
    assert run_turn(agent=root).error == "TOO_MANY_CALLS"


def test_agent_tool_inherits_turn_language():
    inner = make_agent(
        "inner", call("get_current_time", city="Oslo"), retell, tools=[get_current_time]
    )
    outer = make_guarded_agent(
        "outer", call("inner", request="What time is it?"), retell, tools=[AgentTool(inner)]
    )
    assert "现在是" in run_turn("奥斯陆几点了", agent=outer).answer


def make_transferring_agent():
    """Return an agent that plots, then transfers to an unguarded agent that plots too."""
    steps = call("plot", name="a"), make_transfer_call("b")
    return make_guarded_agent(
        "a", *steps, tools=[plot], sub_agents=[make_plotting_agent("b", agent_factory=make_agent)]
    )


def make_agent_with_agent_tools():
    """Return an agent that runs two plotting agents as parallel tools, the first one slower."""
    agent_tools = [
        AgentTool(make_plotting_agent("a", 0.1, make_agent)),
        AgentTool(make_plotting_agent("b")),
    ]
    return make_guarded_agent(
        "t", [call(name, request="Go.") for name in "ab"], retell, tools=agent_tools
    )


AGENT_TREES = {
    "one step": lambda: make_guarded_agent(
        "t", [call("plot", name="a", seconds=0.1), call("plot", name="b")], retell, tools=[plot]
    ),
    "transfer": make_transferring_agent,
    "agent tools": make_agent_with_agent_tools,
    "parallel": lambda: ParallelAgent(
        name="t", sub_agents=[make_plotting_agent("a", 0.1), make_plotting_agent("b")]
    ),
    "sequential": lambda: SequentialAgent(
        name="t",
        sub_agents=[
            make_plotting_agent("a"),
            make_plotting_agent("b"),
            make_guarded_agent("c", "Done."),
        ],
    ),
    "last step unguarded": lambda: SequentialAgent(
        name="t",
        sub_agents=[make_plotting_agent("a"), make_plotting_agent("b"), make_agent("c", "Done.")],
    ),
}


@pytest.mark.parametrize("tree", AGENT_TREES)
def test_collection_is_saved_in_request_order_with_tool_results(tree):
    runner = create_runner(agent=AGENT_TREES[tree]())
    turn = run_turn(runner=runner)
    # A transfer cannot be predicted, so that chart is saved twice.
    assert load_artifact_versions(runner, "plot.txt") == ["a"] * (tree == "transfer") + ["a b"]
    assert get_content_text(get_last_final_event(turn).content)
    assert all(
        event.get_function_responses() for event in turn.events if event.actions.artifact_delta
    )


def test_deferred_collection_is_saved_when_later_step_adds_nothing():
    idle = make_guarded_agent("b", "Nothing to add.", tools=[plot])
    runner = create_runner(
        agent=SequentialAgent(name="t", sub_agents=[make_plotting_agent("a"), idle])
    )
    turn = run_turn(runner=runner)
    assert load_artifact_versions(runner, "plot.txt") == ["a"]
    assert not any(
        get_content_text(event.content) for event in turn.events if event.actions.artifact_delta
    )
