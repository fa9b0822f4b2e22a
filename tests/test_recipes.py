"""Each recipe under `adk run`, against a scripted provider."""

import json
import warnings
from pathlib import Path

import pytest

from tests.commands import get_parts, run_adk_chat, run_command
from tests.recipes import RECIPES, save_recipe
from tests.servers.models import GeminiServer, OpenAIServer, call, make_error_reply, retell

OSLO = call("get_weather", city="Oslo")


def run_recipe(name):
    """Ask the recipe `name` the questions that the page suggests, and return the answers."""
    agent_directory, questions = save_recipe(name)
    return [get_parts(turn, "text")[-1] for turn in run_adk_chat(agent_directory, *questions)]


def test_every_recipe_has_a_test():
    assert [name for name in RECIPES if f"test_{name}" not in globals()] == []


def test_team_agent(serve, service):
    transfers = [
        [call("transfer_to_agent", agent_name=name)] for name in ("forecaster", "timekeeper")
    ]
    serve(
        GeminiServer(
            transfers[0],
            [OSLO],
            retell,
            transfers[1],
            [call("get_current_time", city="Lima")],
            retell,
        )
    )
    weather, time = run_recipe("team_agent")
    assert ("°C" in weather, "America/Lima" in time) == (True, True)


def test_pipeline_agent(serve, service):
    model = serve(
        GeminiServer([OSLO], "Oslo is mild.", [call("write_file", content="Mild.")], retell)
    )
    assert "res.md" in run_recipe("pipeline_agent")[0]
    assert "Oslo is mild." in json.dumps(model.requests[2].json["systemInstruction"])


def test_pipeline_agent_stops_at_a_failed_step(serve):
    model = serve(GeminiServer(make_error_reply(401, "No.")))
    agent_directory, questions = save_recipe("pipeline_agent")
    result = run_command("adk", "run", "--in_memory", agent_directory, *questions)
    assert "GOOGLE_API_KEY" in result.stdout + result.stderr
    assert "Traceback" not in result.stdout + result.stderr
    assert (len(model.requests), Path("reports").exists()) == (1, False)


@pytest.mark.parametrize("name", RECIPES)
def test_recipe_uses_nothing_deprecated(serve, name):
    serve(GeminiServer("Hello."))
    code = RECIPES[name][0].replace('"local"', "")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        exec(compile(code, "recipe", "exec"), {"__name__": "recipe"})
    assert [str(warning.message) for warning in caught if warning.filename == "recipe"] == []


def test_home_agent(serve, service, monkeypatch):
    monkeypatch.setenv("HOME_CITY", "Lima")
    serve(GeminiServer([call("remember_home", city="Oslo")], retell, [call("get_weather")], retell))
    assert ["Oslo, Norway" in answer for answer in run_recipe("home_agent")] == [True, True]


def test_ticket_agent(provider):
    ticket = {"city": "Lisbon", "seats": 2, "cabin": "business"}
    provider(json.dumps(ticket))
    agent_directory, questions = save_recipe("ticket_agent")
    (turn,) = run_adk_chat(agent_directory, *questions)
    assert turn[-1]["actions"]["stateDelta"] == {"ticket": ticket}


@pytest.mark.parametrize(("reply", "expected_files"), [("yes", ["res.md"]), ("no", [])])
def test_careful_agent(serve, service, reply, expected_files):
    premature_write = call("write_file", content="invented")
    serve(
        GeminiServer(
            [OSLO, premature_write],
            lambda results: [call("write_file", content=retell(results[:1]))],
            retell,
        )
    )
    agent_directory, (question, _) = save_recipe("careful_agent")
    result = run_command(
        "adk", "run", "--in_memory", agent_directory, stdin_text=f"{question}\n{reply}\nexit\n"
    )
    assert result.returncode == 0, result.stderr
    assert [
        path.name for path in Path().glob("reports/*") if "°C" in path.read_text()
    ] == expected_files


def test_mcp_agent(serve):
    invalid_call, valid_call = ([call("get_current_time", city=city)] for city in ("", "Tokyo"))
    serve(GeminiServer(invalid_call, invalid_call, valid_call, retell))
    assert "Asia/Tokyo" in run_recipe("mcp_agent")[0]


def test_two_models_agent(serve, service, monkeypatch):
    serve(GeminiServer([call("forecaster", request="Weather in Oslo?")], retell))
    with OpenAIServer([OSLO], retell) as second_provider:
        monkeypatch.setenv("DEEPSEEK_API_BASE", second_provider.url)
        monkeypatch.setenv("DEEPSEEK_API_KEY", second_provider.env["OPENAI_API_KEY"])
        code, questions = RECIPES["two_models_agent"]
        hosted_code = code.replace('"local"', '"deepseek/deepseek-flash"')
        monkeypatch.setitem(RECIPES, "two_models_agent", (hosted_code, questions))
        assert "°C" in run_recipe("two_models_agent")[0]
        assert len(second_provider.requests) == 2
