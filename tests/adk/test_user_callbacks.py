"""User callbacks and limits under `guards()`, and what `guards()` leaves unchanged."""

import asyncio
import os
from contextlib import aclosing, asynccontextmanager

import pytest
from google.adk import Agent
from google.adk.agents import LiveRequestQueue
from google.adk.models import LlmResponse
from google.adk.planners import BuiltInPlanner
from google.genai import types

from tests.adk.agents import (
    make_agent,
    make_guarded_agent,
)
from tests.commands import run_command
from tests.conversation import create_runner, run_turn
from tests.servers.models import THOUGHT, GeminiServer
from weatherkit import guards, pick_model
from weatherkit.testing import ScriptedModel, ask, call, retell
from weatherkit.toolcall import tool
from weatherkit.turn import get_content_text, this_turn


@tool(read_only=True)
def get_account():
    return {"owner": "Ann", "pin": "4711"}


def crash():
    raise OSError("no disk")


@pytest.mark.parametrize("name", guards())
@pytest.mark.parametrize("registration", ["option", "list", "append"])
def test_each_user_callback_is_called(name, registration):
    invocations = []

    def user_callback(**_):
        invocations.append(name)

    options = {"option": {name: user_callback}, "list": {name: [user_callback]}, "append": {}}[
        registration
    ]
    steps = [call("get_account"), call("crash")], OSError("down")
    agent = make_agent("agent", *steps, tools=[get_account, crash], **guards(**options))
    if registration == "append":
        getattr(agent, name).append(user_callback)
    assert ask(agent, "Go.").error == "UNREACHABLE"
    assert len(invocations) == (1 if "agent" in name or "error" in name else 2)


def test_user_error_callback_takes_precedence():
    def return_fallback(**_):
        return LlmResponse(content=types.ModelContent("Spare."))

    chat = ask(
        make_agent("agent", OSError(), **guards(on_model_error_callback=return_fallback)), "Go."
    )
    assert (chat.answer, chat.error) == ("Spare.", None)


def remove_pin_in_place(tool_response, **_):
    del tool_response["pin"]


def remove_pin_in_copy(tool_response, **_):
    return {name: value for name, value in tool_response.items() if name != "pin"}


@pytest.mark.parametrize("remove", [remove_pin_in_place, remove_pin_in_copy])
def test_redacted_field_is_absent_from_duplicates_and_partial_answer(remove):
    steps = [call("get_account")] * 9
    chat = ask(
        make_agent("a", *steps, tools=[get_account], **guards(after_tool_callback=remove)), "Go."
    )
    assert (chat.error, "Ann" in chat.answer) == ("TOO_MANY_CALLS", True)
    assert "4711" not in chat.answer + str(chat.results)


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [({"max_calls": 3}, "max_model_calls"), ({"turns_kept": 0}, "from 1 up")],
)
def test_invalid_option_raises_descriptive_error(options, expected_message):
    with pytest.raises((TypeError, ValueError), match=expected_message):
        guards(**options)


def test_history_limits_are_configurable():
    agent = make_agent("a", *"abc", **guards(turns_kept=2, max_message_characters=30_000))
    assert ask(agent, "one", "two", "x" * 25_000).answer == "c"
    assert get_content_text(agent.model.requests[-1].contents[0]) == "two"


@pytest.mark.parametrize("stream", [False, True])
def test_thoughts_are_kept_with_include_thoughts(serve, stream):
    serve(GeminiServer("The answer."))
    planner = BuiltInPlanner(thinking_config=types.ThinkingConfig(include_thoughts=True))
    runner = create_runner(agent=Agent(name="a", model=pick_model(), planner=planner, **guards()))
    parts = run_turn(runner=runner, stream=stream).events[-1].content.parts
    assert [(part.text, bool(part.thought)) for part in parts] == [
        (THOUGHT, True),
        ("The answer.", False),
    ]


@pytest.mark.parametrize(
    ("model_text", "expected"),
    [
        ("3~5°C, then -7°C~-9°C", "3～5°C, then -7°C～-9°C"),
        ("周一~周三 3 ~ 5度，7~9度", "周一~周三 3 ～ 5度，7～9度"),
        ("~~old~~ `v1~2` and `v3~4`", "~~old~~ `v1~2` and `v3~4`"),
        ("~~20 days~~ 30 days", "~~20 days~~ 30 days"),
        ("~~20~~ 30", "~~20~~ 30"),
        ("git diff a1b2c3~1 a1b2c3~2", "git diff a1b2c3~1 a1b2c3~2"),
        ("only 3~5", "only 3~5"),
    ],
)
def test_range_tildes_are_escaped(model_text, expected):
    assert ask(make_guarded_agent("a", model_text), "Go.").answer == expected


class LiveModel(ScriptedModel):
    """Responds to each message with a call, and to each result with its report."""

    @asynccontextmanager
    async def connect(self, llm_request):
        received = asyncio.Queue()

        class Connection:
            async def _send_content(self, content, partial=False):
                received.put_nowait(content.parts[0].function_response)

            send_content = _send_content

            async def receive(self):
                while True:
                    result = await received.get()
                    part = (
                        result.response["report"]
                        if result
                        else types.Part(function_call=call("tick"))
                    )
                    yield LlmResponse(content=types.ModelContent(part))
                    if result:
                        yield LlmResponse(turn_complete=True)

            async def close(self):
                pass

        yield Connection()


def test_each_live_message_starts_new_turn():
    ticks = iter(range(99))

    @tool(read_only=True)
    def tick():
        return f"{next(ticks)} {this_turn().language}"

    runner = create_runner(agent=Agent(name="a", model=LiveModel(), tools=[tick], **guards()))
    questions, queue, answers = ["What now?", "现在呢"] * 30, LiveRequestQueue(), []

    async def run_live_conversation():
        queue.send_content(types.UserContent(questions[0]))
        live = runner.run_live(user_id="ann", session_id="chat", live_request_queue=queue)
        async with aclosing(live), asyncio.timeout(60):
            async for event in live:
                answers.extend(filter(None, [get_content_text(event.content)]))
                if event.turn_complete and len(answers) == len(questions):
                    return
                if event.turn_complete:
                    queue.send_content(types.UserContent(questions[len(answers)]))

    asyncio.run(run_live_conversation())
    assert answers == [f"{n} {('en', 'zh')[n % 2]}" for n in range(60)]


def test_import_and_guards_do_not_patch_adk_or_stdout():
    script = """
import sys
import google.adk.runners, google.adk.sessions.sqlite_session_service
from google.adk.features import FeatureName, is_feature_enabled

def snapshot_callables():
    modules = [m for name, m in sys.modules.items() if name.startswith("google.adk")]
    owners = modules + [v for m in modules for v in vars(m).values() if isinstance(v, type)]
    return {(id(o), k): v for o in owners for k, v in vars(o).items() if callable(v)}

before, errors = snapshot_callables(), sys.stdout.errors
import weatherkit
weatherkit.guards()
after = snapshot_callables()
assert [key for key in before if after[key] is not before[key]] == []
assert not is_feature_enabled(FeatureName.FUNCTION_TOOL_ARG_VALIDATION)
assert sys.stdout.errors == errors
"""
    process = run_command("python", "-c", script, PYTHONIOENCODING="cp1252")
    assert (process.returncode, process.stdout) == (0, ""), process.stderr


class TestDirectAnswers:
    @pytest.fixture(autouse=True)
    def direct(self):
        os.environ["ANSWERS"] = "direct"

    def test_read_only_results_skip_second_model_call(self):
        @tool(read_only=True, combine=lambda results: " or ".join(r["report"] for r in results))
        def echo(word: str):
            return word

        agent = make_guarded_agent(
            "a", [call("echo", word=word) for word in "xyx"], "Hello.", tools=[echo]
        )
        runner = create_runner(agent=agent)
        assert (run_turn(runner=runner).answer, len(agent.model.requests)) == ("x or y", 1)
        assert run_turn(runner=runner).answer == "Hello."

    @pytest.mark.parametrize("other", [crash, tool(writes=True)(crash)])
    def test_model_answers_if_agent_has_write_tool(self, other):
        agent = make_guarded_agent("a", call("get_account"), "Worded.", tools=[get_account, other])
        assert ask(agent, "Go.").answer == "Worded."

    def test_model_answers_after_tool_error(self):
        steps = [call("get_account"), call("get_account", nobody=1)], "Worded."
        assert ask(make_guarded_agent("a", *steps, tools=[get_account]), "Go.").answer == "Worded."

    def test_model_answers_if_user_has_after_model_callback(self):
        options = guards(after_model_callback=lambda **_: None)
        agent = make_agent("a", call("get_account"), "Worded.", tools=[get_account], **options)
        assert ask(agent, "Go.").answer == "Worded."

    def test_invalid_answers_setting_is_reported(self):
        os.environ["ANSWERS"] = "quick"
        assert "model or direct" in ask(make_guarded_agent("a", retell), "Go.").answer
