"""What holds under the `adk` commands and not under a program's own `Runner`."""

import asyncio
import json
import os
from pathlib import Path

import pytest
import requests
from google.adk import Workflow
from google.adk.agents import BaseAgent, ParallelAgent, SequentialAgent
from google.adk.apps import App, ResumabilityConfig
from google.adk.artifacts import InMemoryArtifactService
from google.adk.errors.session_not_found_error import SessionNotFoundError
from google.adk.events import Event, EventActions
from google.adk.sessions import InMemorySessionService
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.tools import AgentTool
from google.adk.workflow import RetryConfig, node
from google.genai import types
from pydantic import BaseModel

from tests.adk.agents import load_state, make_agent, make_guarded_agent, make_transfer_call
from tests.commands import ask_server, get_parts, run_command, start_adk_server
from tests.conversation import TurnResult, run_conversation, run_turn, send_message
from tests.servers.models import GeminiServer, make_error_reply
from weatherkit import guards
from weatherkit.adk.commands import CommandRunner
from weatherkit.adk.permissions import PrivateArtifactService, restrict_store_permissions
from weatherkit.errors import ModelError
from weatherkit.models.model_errors import make_model_error
from weatherkit.testing import call, retell
from weatherkit.toolcall import tool
from weatherkit.turn import get_content_text

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")

SESSION_KEY = {"app_name": "app", "user_id": "user", "session_id": "chat"}
RESUMABLE = {"resumability_config": ResumabilityConfig(is_resumable=True)}
NO_RETRY = RetryConfig(max_attempts=1)


class Verdict(BaseModel):
    good: bool


class CustomAgent(BaseAgent):
    async def _run_async_impl(self, context):
        async for event in self.sub_agents[0].run_async(context):
            yield event


def create_command_runner(root, session_service=None, **app_options):
    return CommandRunner(
        app=App(name="app", root_agent=root, **app_options),
        session_service=session_service or InMemorySessionService(),
        artifact_service=InMemoryArtifactService(),
        auto_create_session=True,
    )


def make_workflow(*nodes):
    return Workflow(name="flow", edges=[("START", *nodes)])


def make_dynamic_workflow(agent):
    @node(rerun_on_resume=True)
    async def run_agent(ctx, node_input):
        return await ctx.run_node(agent, node_input)

    return make_workflow(run_agent)


def make_caller(agent):
    steps = [call("step", request="Hi.")] * 2
    return make_guarded_agent(
        "root", *steps, retell, tools=[AgentTool(agent)], retry_config=NO_RETRY
    )


# Each puts the agent where its failure is raised. The values are (root, App options).
RAISING_TREES = {
    "workflow": lambda agent: (make_workflow(agent), {}),
    "dynamic node": lambda agent: (make_dynamic_workflow(agent), {}),
    "custom": lambda agent: (CustomAgent(name="root", sub_agents=[agent]), {}),
    "custom, parallel": lambda agent: (
        CustomAgent(name="root", sub_agents=[ParallelAgent(name="all", sub_agents=[agent])]),
        {},
    ),
    "retry": lambda agent: (agent.clone(update={"retry_config": NO_RETRY}), {}),
    "agent tool": lambda agent: (make_caller(agent), {}),
    "resumable": lambda agent: (agent, RESUMABLE),
    "resumable pipeline": lambda agent: (SequentialAgent(name="t", sub_agents=[agent]), RESUMABLE),
}


@pytest.mark.parametrize("tree", RAISING_TREES)
@pytest.mark.parametrize("failure", [lambda: make_model_error("TIMEOUT"), TimeoutError])
def test_uncaught_model_failure_becomes_event_and_chat_continues(tree, failure):
    agent = make_guarded_agent("step", failure(), "Fine.")
    root, options = RAISING_TREES[tree](agent)
    failed, answered = run_conversation(
        "你好", "再试", runner=create_command_runner(root, **options)
    )
    assert failed.events[-1].error_code == "TIMEOUT"
    assert failed.texts == ["模型响应超时，请重试，或调大 MODEL_TIMEOUT。"]
    assert (answered.error, answered.answer) == (None, "Fine.")
    assert "MODEL_TIMEOUT" not in str(agent.model.requests[-1].contents)


def test_recovered_failure_has_no_error_message():
    @node(rerun_on_resume=True)
    async def fall_back(ctx, node_input):
        try:
            await ctx.run_node(make_guarded_agent("a", make_model_error("TIMEOUT")), node_input)
        except Exception as error:
            assert isinstance(error.error, ModelError)
            await ctx.run_node(make_guarded_agent("b", "Spare."), node_input)

    assert run_turn(runner=create_command_runner(make_workflow(fall_back))).texts == ["Spare."]


@pytest.mark.parametrize("make_root", [make_workflow, SequentialAgent])
def test_failed_invocation_resumes_at_failed_step(make_root):
    steps = [
        make_guarded_agent("first", "One."),
        make_guarded_agent("second", make_model_error("TIMEOUT"), "Two."),
    ]
    is_workflow = make_root is make_workflow
    root = make_root(*steps) if is_workflow else make_root(name="root", sub_agents=steps)
    runner = create_command_runner(root, **RESUMABLE)
    invocation_id = run_turn(runner=runner).events[-1].invocation_id

    async def resume():
        events = runner.run_async(user_id="user", session_id="chat", invocation_id=invocation_id)
        return TurnResult([event async for event in events])

    assert asyncio.run(resume()).texts == ["Two."]


def test_uncaught_call_limit_shows_tool_results():
    @tool(read_only=True)
    def read():
        return "42"

    agent = make_agent("step", call("read"), tools=[read], **guards(max_model_calls=1))
    turn = run_turn(runner=create_command_runner(make_workflow(agent)))
    assert turn.answer == f"42\n\n{make_model_error('TOO_MANY_CALLS')}"


def test_exception_caused_by_model_output_shows_only_its_type(caplog):
    def parse(node_input: str):
        raise KeyError("hunter2")

    judge = make_guarded_agent("judge", "Not JSON.", output_schema=Verdict)
    for root, name in [
        (make_workflow(judge), "ValidationError"),
        (make_workflow(make_guarded_agent("step", "Text."), parse), "KeyError"),
    ]:
        turn = run_turn(runner=create_command_runner(root))
        assert turn.answer == f"The agent failed with {name}. The details are in the log."
        assert "hunter2" not in str(turn.events)
    assert "hunter2" in caplog.text


def test_stock_agent_and_exhausted_script_still_raise():
    with pytest.raises(TimeoutError):
        run_turn(runner=create_command_runner(make_agent("agent", TimeoutError())))
    with pytest.raises(AssertionError, match="no step"):
        run_turn(runner=create_command_runner(make_guarded_agent("agent")))


def test_guards_added_by_clone_hold_after_restart():
    store, failure = InMemorySessionService(), make_model_error("TIMEOUT")

    def start_runner(child_step):
        child = make_agent("child", child_step)
        root = make_agent("root", make_transfer_call("child"), sub_agents=[child])
        return create_command_runner(root.clone(update=guards(max_message_characters=9)), store)

    run_turn(runner=start_runner("Hi."))
    assert run_turn("x" * 10, runner=start_runner(failure)).error == "MESSAGE_TOO_LONG"


@pytest.mark.parametrize("factory", [make_agent, make_guarded_agent])
@pytest.mark.parametrize("open_store", [InMemorySessionService, lambda: SqliteSessionService("db")])
def test_overlapping_messages_are_answered_in_order(open_store, factory):
    async def increment(tool_context):
        await asyncio.sleep(0.02)
        tool_context.state["count"] = tool_context.state.get("count", 0) + 1
        return str(tool_context.state["count"])

    agent = factory("agent", *[call("increment"), retell] * 4, tools=[increment])
    runner = create_command_runner(agent, open_store())

    async def run_scenario():
        await send_message(runner, "a")
        tasks = [asyncio.create_task(send_message(runner, text)) for text in "bcde"]
        while len(agent.model.requests) < 3:
            await asyncio.sleep(0)
        tasks[1].cancel()
        await asyncio.wait_for(asyncio.gather(*tasks, return_exceptions=True), 30)
        return await runner.session_service.get_session(**SESSION_KEY)

    texts = (get_content_text(event.content) for event in asyncio.run(run_scenario()).events)
    assert "".join(texts) == "a1b2d3e4"
    assert "".join(map(get_content_text, agent.model.requests[-1].contents)) == "a1b2d3e"


def test_user_event_appended_by_a_tool_does_not_wait_for_its_own_turn():
    store = SqliteSessionService("db")

    async def set_theme(tool_context):
        update = Event(author="user", actions=EventActions(state_delta={"theme": "dark"}))
        await asyncio.wait_for(store.append_event(tool_context.session, update), 30)

    agent = make_guarded_agent("agent", call("set_theme"), "Fine.", tools=[set_theme])
    runner = create_command_runner(agent, store)
    assert (run_turn(runner=runner).answer, load_state(runner)) == ("Fine.", {"theme": "dark"})


def test_value_error_in_stock_agent_is_not_reported_as_invalid_message():
    runner = create_command_runner(
        make_agent("agent", ValueError("Bug.")), SqliteSessionService("db")
    )
    with pytest.raises(ValueError, match="Bug") as raised:
        run_turn(runner=runner)
    assert type(raised.value) is ValueError


def test_write_by_another_process_ends_turn_with_message():
    other_store = SqliteSessionService("db")

    async def interfere():
        await other_store.append_event(
            await other_store.get_session(**SESSION_KEY), Event(author="user")
        )

    agent = make_guarded_agent("agent", call("interfere"), "Fine.", tools=[interfere])
    runner = create_command_runner(agent, SqliteSessionService("db"))
    failed, answered = run_conversation("One.", "Two.", runner=runner)
    assert (failed.error, answered.answer) == ("SESSION_CHANGED", "Fine.")


def test_deleting_session_deletes_only_its_artifacts():
    store, artifacts = SqliteSessionService("db"), PrivateArtifactService(".adk/artifacts")
    part = types.Part(text="data")

    async def delete_and_save(tool_context):
        await store.delete_session(**SESSION_KEY)
        assert await artifacts.list_artifact_keys(**SESSION_KEY) == ["e", "user:c"]
        await tool_context.save_artifact("late", part)

    agent = make_agent("agent", call("delete_and_save"), tools=[delete_and_save])
    runner = CommandRunner(
        app_name="app", agent=agent, session_service=store, artifact_service=artifacts
    )

    async def run_scenario():
        files = [("chat", "a"), ("chat", "a"), ("chat", "a/b"), ("chat", "user:c"), ("other", "d")]
        for session_id, name in [*files, (None, "e")]:
            key = SESSION_KEY | {"session_id": session_id}
            await artifacts.save_artifact(**key, filename=name, artifact=part)
        await store.create_session(**SESSION_KEY)
        with pytest.raises(SessionNotFoundError):
            await send_message(runner, "Go.")
        await store.delete_session(**SESSION_KEY | {"session_id": ".."})
        return [
            await artifacts.list_artifact_keys(**SESSION_KEY | {"session_id": session_id})
            for session_id in ("chat", "other")
        ]

    assert asyncio.run(run_scenario()) == [["e", "user:c"], ["d", "e", "user:c"]]


def list_shared_paths(directory):
    return [path for path in [directory, *directory.rglob("*")] if path.stat().st_mode & 0o077]


def test_existing_store_becomes_private_without_following_links():
    paths = [Path(name) for name in (".adk/artifacts/chat/res.md", ".adk/session.db", "public")]
    paths[0].parent.mkdir(parents=True)
    for path in paths:
        path.touch()
    for path in Path().rglob("*"):
        path.chmod(0o755)
    Path(".adk/link").symlink_to(paths[2].resolve())
    restrict_store_permissions(Path())
    assert list_shared_paths(Path(".adk")) == [Path(".adk/link")]


WORKFLOW_AGENT = """
from google.adk import Agent, Workflow
from weatherkit import guards, pick_model
from weatherkit.tools import write_file

step = Agent(name="step", model=pick_model(), tools=[write_file], **guards())
root_agent = Workflow(name="flow", edges=[("START", step)])
"""


@pytest.fixture
def workflow_project(serve):
    """A project without services.py. Its model fails, and then saves a file."""
    Path("flow").mkdir()
    Path("flow/agent.py").write_text(WORKFLOW_AGENT)
    serve(GeminiServer(make_error_reply(401, "No."), [("write_file", {"content": "x"})], "Saved."))
    original_umask = os.umask(0o022)
    yield
    os.umask(original_umask)


def test_adk_run_survives_workflow_failure_and_keeps_files_private(workflow_project, tmp_path):
    process = run_command("adk", "run", "flow", stdin_text="Hi\nSave\nexit\n", TMPDIR=tmp_path)
    assert (process.returncode, "Traceback" in process.stdout + process.stderr) == (0, False)
    assert "refused the key" in process.stdout and "[step]: Saved." in process.stdout
    assert list(Path("flow/.adk").rglob("res.md"))
    assert list_shared_paths(Path("flow/.adk")) == []
    assert {path.stat().st_mode & 0o777 for path in Path("agents_log").iterdir()} == {0o600}


def test_single_query_exits_with_1_after_workflow_failure(workflow_project):
    process = run_command("adk", "run", "flow", "Hi")
    assert (process.returncode, "Traceback" in process.stderr) == (1, False)
    assert "Error: The model provider refused the key" in process.stderr


def test_api_server_survives_workflow_failure_on_another_store(workflow_project):
    with start_adk_server("api_server", ".", "--session_service_uri", "sqlite:///db") as server:
        failed = ask_server(server, "flow", "Hi", new=True)
        assert get_parts(ask_server(server, "flow", "Save"), "text") == ["Saved."]
        assert list(Path("flow/.adk").rglob("res.md"))
        assert list_shared_paths(Path("flow/.adk")) == []
        requests.delete(f"{server.url}/apps/flow/users/ann/sessions/chat", timeout=30)
    assert failed[-1]["errorCode"] == "BAD_KEY"
    assert "refused the key" in json.dumps(failed[-1]["content"])
    assert not list(Path("flow/.adk").rglob("res.md"))
