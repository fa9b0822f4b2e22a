"""A failed turn does not make later turns fail."""

import asyncio
import os
from uuid import uuid4

import pytest
from google.adk import Agent, Runner
from google.adk.agents import BaseAgent, LoopAgent, ParallelAgent, SequentialAgent
from google.adk.apps import App
from google.adk.events import Event
from google.adk.plugins import BasePlugin
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.tools import AgentTool
from google.genai import types
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.conversation import create_runner, run_conversation, run_turn
from tests.models.helpers import DSML, IMAGE, TAX, get_request_text, make_text_step
from tests.servers.anthropic import AnthropicServer
from tests.servers.base import Reply
from tests.servers.models import GeminiServer, OpenAIServer, call, make_error_reply, retell
from tests.servers.ollama_api import OllamaServer
from tests.servers.vendors import DeepSeekServer
from weatherkit import guards, pick_model
from weatherkit.tools import calculate_tax

FAILURES = {
    "odd": lambda server: server.make_error(400, "Odd request."),
    "blocked": lambda server: server.make_error(400, "Content Exists Risk"),
    "too long": lambda server: server.make_error(413, "No."),
    "firewall": lambda server: Reply(b"<html>Denied</html>", 403),
    "crash": lambda server: server.make_error(500, "Oops."),
    "reset": lambda server: None,
    "empty": lambda server: make_text_step(server, ""),
    "markup": lambda server: (
        make_text_step(server, DSML) if has_tools(server) else server.make_error(400, "No.")
    ),
    "interrupted": lambda server: make_text_step(server, "It is", reason="error"),
}
ERROR_MESSAGE_MARKER = "MODEL"  # every model error message names this setting


def has_tools(server):
    return server.latest.json.get("tools")


def fail_if_poisoned(question, results, server):
    """Fail with `FAILURES[name]` while the request contains "poison:<name>" in any message."""
    for name, failure in FAILURES.items():
        if f"poison:{name}" in get_request_text(server):
            return failure(server)
    return "Fine." if results or not has_tools(server) else [TAX]


def create_agent(name, **options):
    options.setdefault("tools", [calculate_tax])
    return Agent(name=name, model=pick_model(), **options, **guards())


class CustomAgent(BaseAgent):
    async def _run_async_impl(self, ctx):
        async for event in self.sub_agents[0].run_async(ctx):
            yield event


AGENT_TREES = {
    "alone": lambda: create_agent("a"),
    "output_key": lambda: create_agent("a", output_key="answer"),
    "pipeline": lambda: SequentialAgent(
        name="team", sub_agents=[create_agent("a", output_key="draft"), create_agent("b")]
    ),
    "parallel": lambda: ParallelAgent(
        name="team", sub_agents=[create_agent("a"), create_agent("b")]
    ),
    "loop": lambda: LoopAgent(
        name="team", sub_agents=[create_agent("a"), create_agent("b")], max_iterations=2
    ),
}


def create_restarted_runner(agent, *plugins):
    """Return a new runner, which shares only the session store with earlier ones."""
    app = App(name="app", root_agent=agent, plugins=list(plugins))
    return Runner(app=app, session_service=SqliteSessionService("db"), auto_create_session=True)


@pytest.mark.parametrize("failure", FAILURES)
def test_turn_after_any_failure_succeeds(provider, run_chat, failure):
    server = provider(choose=lambda *latest: fail_if_poisoned(*latest, server))
    turns = run_chat("I am Ada.", f"poison:{failure}", "Tax?", "Again?")
    assert [turn.failed for turn in turns] == [False, True, False, False]
    assert ("I am Ada." in get_request_text(server), "poison" in get_request_text(server)) == (
        True,
        False,
    )
    assert ERROR_MESSAGE_MARKER not in str([request.json for request in server.requests])


@pytest.mark.parametrize("server_type", [AnthropicServer, OllamaServer])
def test_turn_after_any_failure_succeeds_on_native_protocols(serve, run_chat, server_type):
    server = serve(server_type(choose=lambda *latest: fail_if_poisoned(*latest, server)))
    questions = [question for name in FAILURES for question in (f"poison:{name}", "Tax?")]
    turns = run_chat("I am Ada.", *questions)
    assert [turn.failed for turn in turns] == [False] + [True, False] * len(FAILURES)
    assert "I am Ada." in get_request_text(server)
    assert ERROR_MESSAGE_MARKER not in str([request.json for request in server.requests])
    assert server.rejections == []


@pytest.mark.parametrize(
    "server_type", [GeminiServer, OpenAIServer, DeepSeekServer, AnthropicServer, OllamaServer]
)
@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    tree=st.sampled_from(sorted(AGENT_TREES)),
    streamed=st.booleans(),
    script=st.lists(st.sampled_from([None, *FAILURES]), min_size=1, max_size=3),
)
def test_any_agent_tree_recovers_across_restarts(server_type, tree, streamed, script):
    user = str(uuid4())  # the examples share one session store
    with server_type(choose=lambda *latest: fail_if_poisoned(*latest, server)) as server:
        os.environ.update(server.env)
        for failure in [*script, None]:
            question = f"poison:{failure}" if failure else "Tax?"
            runner = create_restarted_runner(AGENT_TREES[tree]())
            turn = run_turn(question, runner=runner, stream=streamed, user=user)
            assert turn.error if failure else (turn.error, turn.answer) == (None, "Fine.")
    assert ERROR_MESSAGE_MARKER not in str([request.json for request in server.requests])
    assert server.rejections == []


def test_dropped_turns_stay_dropped_after_restart(provider):
    server = provider(choose=lambda *latest: fail_if_poisoned(*latest, server))
    run_conversation("poison:crash", "Tax?", runner=create_restarted_runner(create_agent("a")))
    server.requests.clear()
    assert run_turn("Again?", runner=create_restarted_runner(create_agent("a"))).answer == "Fine."
    assert len(server.requests) == 2


def test_failure_in_agent_tool_does_not_affect_next_turn(provider):
    def choose_step(question, results):
        if "poison" in get_request_text(server):
            return make_error_reply(400, "Content Exists Risk")
        return [call("inner", request="poison")] if question == "One." else "Fine."

    server = provider(choose=choose_step)
    outer = create_agent("outer", tools=[AgentTool(create_agent("inner"))])
    assert [
        turn.error
        for turn in run_conversation("One.", "Two.", runner=create_restarted_runner(outer))
    ] == [
        "BLOCKED",
        None,
    ]


def test_exception_from_custom_agent_does_not_affect_next_turn(provider):
    server = provider(choose=lambda *latest: fail_if_poisoned(*latest, server))
    runner = create_restarted_runner(CustomAgent(name="team", sub_agents=[create_agent("a")]))
    with pytest.raises(Exception, match="blocked"):
        run_turn("poison:blocked", runner=runner)
    assert run_turn("Tax?", runner=runner).answer == "Fine."


def test_refused_turn_is_excluded_when_plugin_rewrites_messages(provider):
    class SuffixPlugin(BasePlugin):
        async def before_model_callback(self, *, callback_context, llm_request):
            for content in llm_request.contents:
                if content.role == "user" and content.parts[0].text:
                    content.parts[0].text += " (checked)"

    server = provider(choose=lambda *latest: fail_if_poisoned(*latest, server))
    turns = run_conversation(
        "Ada.",
        "poison:blocked",
        "Tax?",
        runner=create_restarted_runner(create_agent("a"), SuffixPlugin("stamp")),
    )
    assert ([turn.error for turn in turns], len(server.requests)) == ([None, "BLOCKED", None], 5)
    assert "Ada. (checked)" in get_request_text(server)


def test_rejected_earlier_answer_fails_only_one_turn(provider, run_chat):
    server = provider(
        choose=lambda q, r: "poison:blocked" if q == "One." else fail_if_poisoned(q, r, server)
    )
    turns = run_chat("One.", "Two.", "Three.", "Four.")
    assert [turn.failed for turn in turns] == [False, True, False, False]
    assert "Three." in get_request_text(server)


@pytest.mark.parametrize("tree", ["alone", "pipeline"])
def test_answer_equal_to_an_earlier_error_message_stays_in_history(provider, tree):
    server = provider(make_error_reply(401, "No."))
    runner = create_restarted_runner(AGENT_TREES[tree]())
    error_message = run_turn("One.", runner=runner).answer
    server.steps = [error_message, "Fine."]
    run_conversation("Two.", "Three.", runner=runner)
    assert get_request_text(server).count("refused the key") == 1


def test_question_stays_in_history_after_outage(provider, run_chat):
    server = provider(*[make_error_reply(503, "Busy.")] * 5, "Fine.")
    assert [turn.failed for turn in run_chat("Tax on 200k?", "Try again.")] == [True, False]
    assert (
        "Tax on 200k?" in get_request_text(server),
        ERROR_MESSAGE_MARKER in get_request_text(server),
    ) == (True, False)


def test_stopped_turn_keeps_results_without_error_message(provider):
    server = provider(choose=lambda question, _: [TAX] if question == "One." else "Fine.")
    turns = run_conversation("One.", "Two.", tools=[calculate_tax])
    assert [turn.error for turn in turns] == ["TOO_MANY_CALLS", None]
    assert (
        "11,480" in get_request_text(server),
        ERROR_MESSAGE_MARKER in get_request_text(server),
    ) == (True, False)


def test_long_outage_drops_no_turn(provider, run_chat):
    server = provider(
        choose=lambda question, _: "Fine." if "?" in question else make_error_reply(503, "Busy.")
    )
    run_chat("Ada?", "One.", "Two.", "Three.", "Now?")
    assert all(word in get_request_text(server) for word in ("Ada?", "One.", "Two.", "Three."))


@pytest.mark.parametrize("tree", ["alone", "pipeline"])
def test_truncated_answer_stays_in_history_without_error_message(provider, tree):
    server = provider()
    server.steps = [make_text_step(server, "Once upon a", reason="length"), "time."]
    assert (
        run_conversation("A story.", "Go on.", runner=create_restarted_runner(AGENT_TREES[tree]()))[
            0
        ].error
        == "MAX_TOKENS"
    )
    assert (
        "Once upon a" in get_request_text(server),
        ERROR_MESSAGE_MARKER in get_request_text(server),
    ) == (True, False)


def test_oldest_turns_are_dropped_to_fit_context_window(provider, run_chat):
    server = provider(choose=lambda question, results: "Long. " * 600 if results else [TAX])
    server.context_tokens = 8192
    turns = run_chat(*(f"Question {number}." for number in range(16)))
    assert not any(turn.failed for turn in turns)
    assert (
        "Question 14." in get_request_text(server),
        "Question 0." in get_request_text(server),
    ) == (True, False)
    assert len(server.requests) <= 2 * 16 + 4  # dropped turns are not sent again


def test_oversized_turn_is_reported_and_history_is_kept(provider, run_chat):
    server = provider("Hello.", [call("calculate_tax", income="9" * 50_000)], "Fine.")
    server.context_tokens = 8192
    _, failed, after = run_chat("I am Ada.", "Tax?", "Hi.")
    assert ("more than the model can read" in failed.text, after.text) == (True, "Fine.")
    assert "I am Ada." in get_request_text(server)


def test_oversized_argument_is_truncated_in_history(provider):
    server = provider([call("write_file", content="x" * 5_000_000)], retell, "Fine.")
    refused, after = run_conversation("Save it.", "Hi.")
    assert (refused.results[0]["status"], after.answer) == ("error", "Fine.")
    assert max(int(request.headers["content-length"]) for request in server.requests) < 20_000


def test_blocked_image_only_message_is_the_only_turn_excluded(provider):
    server = provider("Hello.", make_error_reply(400, "Content Exists Risk"), "Fine.")
    turns = run_conversation("I am Ada.", [IMAGE], "Hi.")
    assert [turn.error for turn in turns] == [None, "BLOCKED", None]
    assert ("I am Ada." in get_request_text(server), "image/" in get_request_text(server)) == (
        True,
        False,
    )


def test_earlier_image_is_dropped_for_model_without_vision(provider):
    server = provider("A sky.", "Hello.", "Fine.")
    runner = create_runner()
    run_conversation([IMAGE], "I am Ada.", runner=runner)
    server.supports_images = False
    assert run_turn("Hi.", runner=runner).answer == "Fine."
    assert "I am Ada." in get_request_text(server)


def make_legacy_error_event(code):
    """Return the fields of an error event as the previous release stored it."""
    message = "The model call failed (…); check MODEL and OPENAI_API_BASE."
    return {"content": types.ModelContent(message), "error_code": code, "error_message": message}


def make_duplicate_parts(field, **fields):
    """Return two function calls or responses that have the same id."""
    return [types.Part(**{field: {"id": "call_0", "name": "calculate_tax", **fields}})] * 2


PDF = types.Part.from_bytes(data=b"%PDF-1.7", mime_type="application/pdf")


@pytest.mark.parametrize(
    "turn",
    [
        ["poison:odd", make_legacy_error_event("MODEL_FAILED")],
        ["poison:blocked", make_legacy_error_event("BLOCKED")],
        [[PDF], make_legacy_error_event("MODEL_NOT_FOUND")],
        [[IMAGE], make_legacy_error_event("HOST_ERROR")],
        [
            "Tax?",
            {
                "content": types.ModelContent(
                    make_duplicate_parts("function_call", args={"income": "1"})
                )
            },
            {
                "content": types.UserContent(
                    make_duplicate_parts("function_response", response={"report": "0"})
                )
            },
            {"content": types.ModelContent("Nothing.")},
        ],
    ],
)
@pytest.mark.parametrize("author", ["a", "another_agent"])
def test_legacy_session_with_failed_turn_continues(serve, turn, author):
    async def store_events(sessions):
        session = await sessions.create_session(app_name="app", user_id="user", session_id="chat")
        question, *rest = turn
        events = [Event(author="user", content=types.UserContent(question))]
        for event in events + [Event(author=author, **fields) for fields in rest]:
            await sessions.append_event(session, event)

    server = serve(DeepSeekServer(choose=lambda *latest: fail_if_poisoned(*latest, server)))
    runner = create_restarted_runner(create_agent("a"))
    asyncio.run(store_events(runner.session_service))
    assert run_turn("Tax?", runner=runner).answer == "Fine."
    assert (ERROR_MESSAGE_MARKER in get_request_text(server), server.rejections) == (False, [])


def test_instruction_messages_survive_history_trimming(provider):
    server = provider("Fine.")
    static = types.UserContent([types.Part(text="Rules."), IMAGE])
    agent = Agent(
        name="a",
        model=pick_model(),
        static_instruction=static,
        instruction="Be brief.",
        **guards(turns_kept=2),
    )
    run_conversation("One.", "Two.", "Three.", runner=create_restarted_runner(agent))
    kept = [word in get_request_text(server) for word in ("image/png", "Be brief.", "One.", "Two.")]
    assert kept == [True, True, False, True]


@pytest.mark.parametrize("parts", [["For context: poison"], ["For context:", "poison"]])
def test_user_message_starting_with_for_context_is_its_own_turn(provider, parts):
    server = provider("Hello.", make_error_reply(400, "Content Exists Risk"), "Fine.")
    turns = run_conversation("I am Ada.", parts, "Hi.")
    assert [turn.error for turn in turns] == [None, "BLOCKED", None]
    assert "I am Ada." in get_request_text(server)
    assert "poison" not in get_request_text(server)


@pytest.mark.parametrize(
    ("metadata", "text"),
    [
        ({"partial_reply": "Once upon a"}, "Once upon a [any wording] MODEL"),
        (None, "Once upon a…\n\nThe reply was cut off; change MODEL."),  # an earlier version's
    ],
)
def test_stored_truncated_answer_is_sent_without_its_error_message(provider, metadata, text):
    async def store_events(sessions):
        session = await sessions.create_session(app_name="app", user_id="user", session_id="chat")
        fields = {"error_code": "MAX_TOKENS", "custom_metadata": metadata}
        for event in (
            Event(author="user", content=types.UserContent("A story.")),
            Event(author="agent", content=types.ModelContent(text), **fields),
        ):
            await sessions.append_event(session, event)

    server = provider("time.")
    runner = create_runner(tools=[])
    asyncio.run(store_events(runner.session_service))
    assert run_turn(runner=runner).answer == "time."
    assert '"Once upon a"' in get_request_text(server)
