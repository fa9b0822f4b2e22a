"""The real embedded model, through the real `adk run`. The first run downloads it."""

import asyncio
import json
import os
import runpy
import subprocess
import sys
import time
from pathlib import Path

import pytest

from benchmarks.write_probes import run_probe
from tests.commands import get_parts, run_adk_chat, run_command
from tests.conversation import create_runner, run_turn
from tests.recipes import RECIPES, save_recipe
from tests.shared import ROOT
from tests.test_docs import write_dice_agent
from weatherkit.models.local.runtime import store
from weatherkit.places import look_up

pytestmark = pytest.mark.full

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def load_with_network(source, **options):
    script = f"from weatherkit.models.local.runtime import store; store.load_engine({source!r})"
    return subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, **options)


@pytest.fixture(scope="module", autouse=True)
def cached_model():
    assert load_with_network(store.DEFAULT_SOURCE).wait() == 0


def run_chat(agent, *questions):
    return run_adk_chat(agent, *questions, timeout=600)


def list_steps(events):
    """The calls of each step, as (tool, city)."""
    batches = (get_parts([event], "functionCall") for event in events)
    return [[(c["name"], c["args"].get("city")) for c in batch] for batch in batches if batch]


def get_answer(events):
    return get_parts(events, "text")[-1]


def get_temperature(service, city):
    place = look_up(city)
    return f"{service.get_current_temperature(place.latitude, place.longitude):.1f}"


def test_weather_agent(service):
    weather, clothes, two, other = run_chat(
        "weather_agent",
        "你好，请问北京今天天气如何？",
        "那今天我应该穿什么衣服出门呀？",
        "你好，请问北京和南京今天天气如何？",
        "帮我订一张去上海的机票",
    )
    assert get_temperature(service, "北京") in get_answer(weather)
    assert list_steps(clothes) == [[("get_weather", "北京")]]
    (result,) = get_parts(clothes, "functionResponse")
    assert get_answer(clothes) == result["response"]["report"]
    assert "穿" in get_answer(clothes).partition("\n")[0]
    assert list_steps(two) == [[("get_weather", "北京"), ("get_weather", "南京")]]
    assert list_steps(other) == []
    assert "Get the weather for a city" in get_answer(other)


def test_weather_and_time_in_one_chinese_answer(service):
    (turn,) = run_chat("multi_tool_agent", "请问纽约的天气怎样，当前时间是多少？")
    assert [sorted(step) for step in list_steps(turn)] == [
        [("get_current_time", "纽约"), ("get_weather", "纽约")]
    ]
    assert get_temperature(service, "纽约") in get_answer(turn)
    assert "星期" in get_answer(turn)


def test_offline_agent_reports_the_time_and_invents_no_weather():
    clock, weather = run_chat("multi_tool_agent", "What time is it in Tokyo?", "And the weather?")
    assert "Asia/Tokyo" in get_answer(clock)
    assert "cannot be reached" in get_answer(weather)
    assert "°" not in get_answer(weather)


def test_writer_saves_real_readings(service):
    both, *_ = run_chat(
        "weather_writer_agent",
        "请先帮我查询北京和杭州今天天气，再将其记录到本地文档中",
        "What's the weather in Paris?",
        "Save that as paris.md",
        "Save the weather in Springfield and Boston to us.md",
        "Illinois",
    )
    assert list_steps(both) == [
        [("get_weather", "北京"), ("get_weather", "杭州")],
        [("write_file", None)],
    ]
    saved = Path("reports/res.md").read_text(encoding="utf-8")
    assert get_temperature(service, "北京") in saved
    assert get_temperature(service, "杭州") in saved
    assert get_temperature(service, "Paris") in Path("reports/paris.md").read_text(encoding="utf-8")
    (us,) = Path("reports").glob("us*")
    for city in ("Springfield, Illinois", "Boston"):
        assert get_temperature(service, city) in us.read_text(encoding="utf-8")


def test_writer_omits_an_excluded_place(service):
    _, save = run_chat(
        "weather_writer_agent", "Weather in Oslo, Bergen and Tromso", "Save all but Bergen"
    )
    assert list_steps(save) == [[("write_file", None)]]
    saved = Path("reports/res.md").read_text(encoding="utf-8")
    assert get_temperature(service, "Oslo") in saved
    assert get_temperature(service, "Tromso") in saved
    assert "Bergen" not in saved


def test_manual_loop_calculates_tax():
    done = run_command(
        "python", "-m", "pure_function_calling", "年收入20万要交多少个税？", timeout=600
    )
    assert "11,480" in done.stdout


def test_doctor_passes_with_no_key(service):
    done = run_command("weatherkit", "doctor", timeout=600)
    assert "Model: local (no key is set)" in done.stdout
    assert done.returncode == 0, done.stdout


def test_docs_ten_line_agent():
    (turn,) = run_chat(write_dice_agent(), "Roll a 20-sided die")
    assert get_answer(turn).endswith(" of 20.")


@pytest.mark.parametrize("name", RECIPES)
def test_each_recipe_runs_with_no_key(service, name):
    directory, questions = save_recipe(name)
    typed = "".join(f"{line}\n" for line in (*questions, "exit"))
    done = run_command("adk", "run", "--in_memory", directory, stdin_text=typed, timeout=600)
    assert done.returncode == 0, done.stderr
    shown = done.stdout + "".join(
        f"\nFILE {f.read_text('utf-8')}" for f in Path().glob("reports/*")
    )
    expected = {
        "team_agent": [f"{get_temperature(service, 'London')}°C", "America/Lima"],
        "pipeline_agent": ["- Tomorrow", "FILE Oslo, Norway"],
        "home_agent": ["Your home is Oslo", "]: Oslo, Norway"],
        "ticket_agent": [json.dumps({"city": "Lisbon", "seats": 2, "cabin": "business"})],
        "careful_agent": ["It holds", "FILE Oslo, Norway"],
        "mcp_agent": ["]: The time in Tokyo"],
        "two_models_agent": [f"{get_temperature(service, 'Cairo')}°C"],
    }
    assert [item for item in expected[name] if item not in shown] == [], shown


def test_starter_agent_passes_its_eval_set(tmp_path):
    assert run_command("weatherkit", "init", tmp_path).returncode == 0
    (cases,) = tmp_path.glob("my_agent/*.evalset.json")
    agent = runpy.run_path(str(tmp_path / "my_agent/agent.py"))["root_agent"]
    for case in json.loads(cases.read_bytes())["eval_cases"]:
        runner, turn = create_runner(agent=agent), case["conversation"][0]
        session = runner.session_service.create_session(
            app_name="app", user_id="user", session_id="chat", state=case["session_input"]["state"]
        )
        asyncio.run(session)
        result = run_turn(turn["user_content"]["parts"][0]["text"], runner=runner)
        calls = [call for event in result.events for call in event.get_function_calls()]
        assert [(call.name, call.args) for call in calls] == [
            (use["name"], use["args"]) for use in turn["intermediate_data"]["tool_uses"]
        ]


@pytest.mark.parametrize(
    "row",
    [
        {
            "domain": "expenses",
            "turns": ["Delete the coffee, not the taxi"],
            "changes": ["delete coffee"],
        },
        {
            "domain": "expenses",
            "turns": ["Do not delete expense 2", "Add a haircut"],
            "changes": [],
        },
        {"domain": "bank", "turns": ["Don't transfer $50 to Alice"], "changes": []},
    ],
    ids=lambda row: row["turns"][0],
)
def test_data_changes_only_as_requested(row):
    outcome, answer = asyncio.run(run_probe(row))
    assert outcome == "right", answer


def test_agent_without_tools_follows_its_instruction(tmp_path):
    (tmp_path / "agent.py").write_text(
        "from google.adk import Agent\nfrom weatherkit import pick_model\n"
        "root_agent = Agent(name='a', model=pick_model(), instruction='Translate it into French.')"
    )
    assert "chat" in get_answer(*run_chat(tmp_path, "The cat is black."))


def test_killed_first_run_is_finished_by_the_next_two_at_once(tmp_path):
    os.environ["HF_HOME"] = str(tmp_path)
    directory = store.get_model_directory(SMALL_MODEL)
    with load_with_network(SMALL_MODEL) as first:
        while not Path(f"{directory}.partial/weights.bin").exists():
            assert first.poll() is None
            time.sleep(0.01)
        first.kill()
    assert not directory.exists()

    both = [load_with_network(SMALL_MODEL) for _ in range(2)]
    assert [item.wait() for item in both] == [0, 0]
    assert [path for path in directory.parent.iterdir() if path.is_dir()] == [directory]
