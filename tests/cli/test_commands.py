"""`weatherkit trace` and `weatherkit doctor`."""

import os
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.commands import run_command
from tests.servers.base import Reply
from tests.servers.models import KEY, GeminiServer, call, make_error_reply, retell
from tests.shared import ROOT
from weatherkit.cli import main


def run_weatherkit(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_trace_prints_each_event_and_exits_non_zero_if_a_turn_fails(serve):
    serve(
        GeminiServer([call("get_current_time", city="Oslo")], retell, make_error_reply(401, "No."))
    )
    result = run_command(
        "weatherkit", "trace", ROOT / "multi_tool_agent", "Time in Oslo?", "And now?"
    )
    events = re.findall(r"^ *\d+ ms  weather_time_agent  (\w+) +(.{4})", result.stdout, re.M)
    assert events == [("step", "call"), ("step", "resu"), ("final", "The "), ("error", "BAD_")]
    assert 'get_current_time(city="Oslo")' in result.stdout
    assert result.returncode == 1


def test_trace_prints_the_traceback_of_a_tool_exception(serve):
    serve(GeminiServer([call("divide")], retell))
    Path("mine").mkdir()
    Path("mine/agent.py").write_text(
        "from google.adk import Agent\nfrom weatherkit import guards, pick_model\n"
        "def divide():\n    return 1 / 0\n"
        "root_agent = Agent(name='agent', model=pick_model(), tools=[divide], **guards())"
    )
    assert "return 1 / 0" in run_command("weatherkit", "trace", "mine", "Divide.").stderr


def test_trace_names_a_missing_agent():
    result = run_weatherkit("trace", "nobody", "Hi.")
    assert result.exit_code == 2
    assert "agent.py" in result.stderr


def test_doctor_calls_the_model_and_the_weather_service(provider, service):
    model = provider("Hello.")
    result = run_weatherkit("doctor")
    assert (result.exit_code, len(model.requests), len(service.requests)) == (0, 1, 1)
    assert "no weather key is set" in result.stdout


def test_doctor_names_the_setting_for_each_failure_and_redacts_keys(provider, service):
    provider(make_error_reply(401, f"Incorrect key {KEY}"))
    os.environ.update(UNITS="kelvin", OPENWEATHER_API_KEY=KEY)
    service.fault = Reply({"cod": 401, "message": "Invalid API key."}, 401)
    result = run_weatherkit("doctor")
    units, model, weather = re.findall("FAILED: (.*)", result.stdout)
    assert "UNITS" in units
    assert "metric or imperial" in units
    assert "_API_KEY" in model
    assert "OPENWEATHER_API_KEY" in weather
    assert result.exit_code == 1
    assert KEY not in result.output


@pytest.mark.parametrize(
    "export",
    [
        "app = App(name='mine', root_agent=agent)",
        "root_agent = Workflow(name='flow', edges=[('START', agent)])",
    ],
)
def test_trace_accepts_an_app_or_a_workflow(serve, export):
    serve(GeminiServer("Hello.", make_error_reply(401, "No.")))
    Path("mine").mkdir()
    Path("mine/agent.py").write_text(
        "from google.adk import Agent, Workflow\nfrom google.adk.apps import App\n"
        "from weatherkit import guards, pick_model\n"
        f"agent = Agent(name='agent', model=pick_model(), **guards())\n{export}"
    )
    result = run_command("weatherkit", "trace", "mine", "Hi.", "Again.")
    assert re.findall(r"(final|error) +(\w+)", result.stdout) == [
        ("final", "Hello"),
        ("error", "BAD_KEY"),
    ]
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
