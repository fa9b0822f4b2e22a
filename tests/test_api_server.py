"""One `adk api_server` on a new project and the default store: no turn ends in HTTP 500."""

import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

import pytest
import requests
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.adk import fuzz_agent
from tests.commands import ask_server, get_parts, run_command, start_adk_server
from tests.servers.models import GeminiServer, call, retell


def choose_response(message, results):
    """Save a message that starts with "save"; answer anything else with the results or itself."""
    if results:
        return retell
    return [call("write_file", content=message)] if message.startswith("save") else message


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Start `adk api_server` on a new project, with a scripted provider."""
    directory = tmp_path_factory.mktemp("project")
    with pytest.MonkeyPatch.context() as patch, GeminiServer(choose=choose_response) as provider:
        patch.chdir(directory)
        patch.setattr(os, "environ", {"PATH": os.environ["PATH"], "ADK_DISABLE_LOAD_DOTENV": "1"})
        run_command("weatherkit", "init", ".")
        Path("fuzz_agent").mkdir()
        shutil.copy(fuzz_agent.__file__, "fuzz_agent/agent.py")
        Path("weather_agent/.adk").mkdir(mode=0o755)
        with start_adk_server("api_server", ".", **provider.env) as process:
            patch.undo()
            process.directory, process.provider = directory, provider
            yield process


def get_session_url(server, agent, session):
    return f"{server.url}/apps/{agent}/users/ann/sessions/{session}"


TEXT = st.text(st.characters() | st.sampled_from("{}\0\ud83d"), max_size=5)
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda values: st.lists(values, max_size=2) | st.dictionaries(TEXT, values, max_size=2),
    max_leaves=3,
)
TOOL_NAMES = st.sampled_from([*fuzz_agent.TOOL_NAMES, "transfer_to_agent", "exit_loop"])
RESERVED_NAMES = st.sampled_from(["adk_request_confirmation", "adk_request_credential", ""])
ARGUMENT_NAMES = st.sampled_from(["agent_name", "request", "outcome", "tool_context", "self"])
VALID_CALLS = st.tuples(
    st.sampled_from(fuzz_agent.OUTCOME_TOOL_NAMES),
    st.fixed_dictionaries({"outcome": st.sampled_from(list(fuzz_agent.OUTCOMES))}),
)
ARBITRARY_CALLS = st.tuples(
    TOOL_NAMES | RESERVED_NAMES | TEXT,
    st.dictionaries(ARGUMENT_NAMES | TEXT, JSON_VALUES, max_size=2),
)
STEPS = st.lists(st.lists(VALID_CALLS | ARBITRARY_CALLS, min_size=1, max_size=4) | TEXT, max_size=3)


def assert_session_survives(server, steps):
    """Run `steps` in a new session, and assert that it answers again and can be loaded."""
    session = uuid4().hex
    events = ask_server(server, "fuzz_agent", json.dumps(steps), session=session, new=True)
    next_events = ask_server(server, "fuzz_agent", "[]", session=session)
    assert get_parts(next_events, "text") == ["Done."]
    stored = requests.get(get_session_url(server, "fuzz_agent", session), timeout=30)
    assert len(stored.json()["events"]) == len(events) + len(next_events) + 2
    assert fuzz_agent.SECRET not in stored.text


# Without shrinking, which takes minutes over HTTP.
@settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 30)), phases=[Phase.generate])
@given(steps=STEPS)
def test_generated_calls_never_break_session(server, steps):
    assert_session_survives(server, steps)


@pytest.mark.parametrize("tool_name", fuzz_agent.OUTCOME_TOOL_NAMES)
def test_every_tool_outcome_leaves_session_usable(server, tool_name):
    calls = [(tool_name, {"outcome": outcome}) for outcome in fuzz_agent.OUTCOMES]
    assert_session_survives(server, [calls])


def test_generator_tool_exception_text_is_not_stored(server):
    assert_session_survives(server, [[("generator_tool", {"outcome": ""})]])


def test_message_with_half_an_emoji_is_answered(server):
    events = ask_server(server, "multi_tool_agent", "Hi \ud83d", session=uuid4().hex, new=True)
    assert get_parts(events, "text") == ["Hi \ufffd"]


def test_overlapping_messages_are_answered_in_order(server, monkeypatch):
    agent, session = "multi_tool_agent", uuid4().hex
    ask_server(server, agent, "zero", session=session, new=True)
    monkeypatch.setattr(server.provider, "delay", 0.3)
    request_count = len(server.provider.requests)
    with ThreadPoolExecutor() as executor:
        first = executor.submit(ask_server, server, agent, "one", session=session)
        while len(server.provider.requests) == request_count and not first.done():
            time.sleep(0.01)
        second = executor.submit(ask_server, server, agent, "two", session=session)
    assert [get_parts(turn.result(), "text") for turn in (first, second)] == [["one"], ["two"]]
    events = requests.get(get_session_url(server, agent, session), timeout=30).json()["events"]
    assert get_parts(events, "text") == ["zero", "zero", "one", "one", "two", "two"]


def test_state_update_during_turn_is_stored_after_it(server, monkeypatch):
    agent, session = "multi_tool_agent", uuid4().hex
    url = get_session_url(server, agent, session)
    monkeypatch.setattr(server.provider, "delay", 0.3)
    request_count = len(server.provider.requests)
    with ThreadPoolExecutor() as executor:
        turn = executor.submit(ask_server, server, agent, "one", session=session, new=True)
        while len(server.provider.requests) == request_count and not turn.done():
            time.sleep(0.01)
        requests.patch(url, json={"stateDelta": {"theme": "dark"}}, timeout=30).raise_for_status()
    assert get_parts(turn.result(), "text") == ["one"]
    stored = requests.get(url, timeout=30).json()
    assert [event["author"] for event in stored["events"]] == ["user", "weather_time_agent", "user"]
    assert stored["state"] == {"theme": "dark"}


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ([{"functionCall": {"name": "get_weather"}}], "function calls"),
        ([{"text": "Hi"}, {"functionCall": {"name": "get_weather"}}], "function calls"),
        ([{"functionResponse": {"id": "1", "name": "get_weather", "response": {}}}], "not found"),
    ],
)
def test_invalid_message_returns_400_and_leaves_session_usable(server, parts, cause):
    agent, session = "multi_tool_agent", uuid4().hex
    ask_server(server, agent, "zero", session=session, new=True)
    turn = {"appName": agent, "userId": "ann", "sessionId": session}
    turn["newMessage"] = {"role": "user", "parts": parts}
    response = requests.post(f"{server.url}/run", json=turn, timeout=30)
    assert (response.status_code, cause in response.text) == (400, True), response.text
    assert get_parts(ask_server(server, agent, "one", session=session), "text") == ["one"]


def test_deleted_session_leaves_only_saved_report(server):
    agent, session = "weather_writer_agent", uuid4().hex
    url = get_session_url(server, agent, session)

    def find_secret():
        files = (path for path in server.directory.rglob("*") if path.is_file())
        return {
            path.relative_to(server.directory).parts[0]
            for path in files
            if b"xyzzy" in path.read_bytes()
        }

    ask_server(server, agent, "save xyzzy", session=session, new=True)
    assert requests.get(f"{url}/artifacts", timeout=30).json() == ["res.md"]
    assert find_secret() == {agent, "reports"}
    requests.delete(url, timeout=30).raise_for_status()
    assert requests.get(f"{url}/artifacts", timeout=30).json() == []
    assert find_secret() == {"reports"}


def test_store_of_unused_agent_is_private(server):
    assert (server.directory / "weather_agent/.adk").stat().st_mode & 0o077 == 0
