"""The agents under the real `adk run` and `adk web`, on scripted providers."""

import json
import re
from pathlib import Path

import pytest
import requests

from tests.commands import find_free_port, get_parts, run_adk_chat, run_command, start_adk_server
from tests.servers.base import Reply
from tests.servers.models import KEY, GeminiServer, call, make_error_reply, retell
from tests.shared import ROOT

BEIJING, NANJING, HANGZHOU = (
    call("get_weather", city=city, when="今天") for city in ("北京", "南京", "杭州")
)


def get_answer(turn):
    return get_parts(turn, "text")[-1]


def get_expected_readings(service, turn):
    """Return the service's temperature for each place in the turn's results."""
    results = (item["response"] for item in get_parts(turn, "functionResponse"))
    places = [result["place"] for result in results if "place" in result]
    return [
        f"{service.get_current_temperature(p['latitude'], p['longitude']):.1f}°C" for p in places
    ]


def test_weather_agent(provider, service):
    model = provider(
        [BEIJING],
        retell,
        make_error_reply(401, "No."),
        [BEIJING],
        retell,
        [BEIJING, NANJING],
        retell,
    )
    first, failed, clothes, both = run_adk_chat(
        "weather_agent",
        "你好，请问北京今天天气如何？",
        "谢谢",
        "那今天我应该穿什么衣服出门呀？",
        "你好，请问北京和南京今天天气如何？",
    )
    assert get_expected_readings(service, first)[0] in get_answer(first)
    assert failed[-1]["errorCode"] == "BAD_KEY"
    assert "建议" in get_answer(clothes)
    assert "请问北京今天" in json.dumps(model.requests[3].json, ensure_ascii=False)
    assert len(get_parts(both[:1], "functionCall")) == 2
    assert [reading in get_answer(both) for reading in get_expected_readings(service, both)] == [
        True,
        True,
    ]


def test_multi_tool_agent(provider, service):
    new_york = [call("get_weather", city="纽约"), call("get_current_time", city="纽约")]
    provider(new_york, retell, [call("get_current_time", city="Tokyo")], retell)
    both, tokyo = run_adk_chat(
        "multi_tool_agent", "请问纽约的天气怎样，当前时间是多少？", "What time is it in Tokyo?"
    )
    assert get_expected_readings(service, both)[0] in get_answer(both)
    assert re.search(r"现在是 .*America/New_York", get_answer(both))
    assert re.search(r"Tokyo.* is \d\d:\d\d", get_answer(tokyo))


def test_weather_writer_agent(provider, service):
    premature_write = call("write_file", content="北京：晴，25°C")
    provider(
        [BEIJING, premature_write, HANGZHOU],
        lambda r: [call("write_file", content=retell(r[::2]))],
        retell,
    )
    (turn,) = run_adk_chat(
        "weather_writer_agent", "请先帮我查询北京和杭州今天天气，再将其记录到本地文档中"
    )
    report = Path("reports/res.md").read_text(encoding="utf-8")
    assert [reading in report for reading in get_expected_readings(service, turn)] == [True, True]
    assert [path.name for path in Path("reports").iterdir()] == ["res.md"]


def test_windows_env_file_loads_on_cp1252_console_without_zone_data(service):
    run_command("weatherkit", "init", "mine")
    with GeminiServer([call("get_weather")], retell) as model:
        lines = [f'GEMINI_API_KEY = " {KEY}" ', "GOOGLE_API_KEY=", "MODEL=", "UNITS='Imperial' "]
        lines += [f"GOOGLE_GEMINI_BASE_URL={model.url}/", "export HOME_CITY=北京  # home"]
        Path("mine/.env").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
        process = run_command(
            *("adk", "run", "mine/weather_agent", "天气如何？"),
            ADK_DISABLE_LOAD_DOTENV="",
            PYTHONIOENCODING="cp1252",
            PYTHONTZPATH="",
            decode="cp1252",
        )
    assert process.returncode == 0, process.stderr
    assert "°F" in process.stdout
    assert "Model: gemini-3.8-flash (GEMINI_API_KEY is set)" in process.stderr


def test_api_keys_are_absent_from_events_store_and_debug_log(serve, service):
    weather_key = "0123456789abcdef-weather"
    run_command("weatherkit", "init", "mine")
    serve(GeminiServer([BEIJING], [NANJING], make_error_reply(400, f"Bad request with {KEY}")))
    faults = iter([Reply({"cod": 401, "message": f"Invalid API key {weather_key}"}, 401)])
    service.fault = lambda _: next(faults, None)
    process = run_command(
        *("adk", "run", "--jsonl", "--log_level", "DEBUG", "mine/weather_agent", "天气"),
        OPENWEATHER_API_KEY=weather_key,
        TMPDIR=Path.cwd(),
    )
    written = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert b"appid=***" in written
    for path in ("mine/weather_agent/.adk", "mine/weather_agent/.adk/session.db"):
        assert Path(path).stat().st_mode & 0o077 == 0
    for key in (KEY, weather_key):
        assert key not in process.stdout + process.stderr
        assert key.encode() not in written


def test_unreachable_weather_service_is_reported(serve):
    serve(GeminiServer([BEIJING], retell))
    unreachable_url = f"http://127.0.0.1:{find_free_port()}"
    (turn,) = run_adk_chat(
        "weather_agent",
        "北京天气",
        OPEN_METEO_URL=unreachable_url,
        OPEN_METEO_AIR_URL=unreachable_url,
    )
    assert "无法连接 Open-Meteo" in get_answer(turn)


@pytest.mark.parametrize(
    ("directory", "expected_apps"),
    [
        (ROOT, sorted(path.parent.name for path in ROOT.glob("*/agent.py"))),
        (ROOT / "weather_agent", ["weather_agent"]),
    ],
)
def test_adk_web_lists_only_agents(directory, expected_apps):
    with start_adk_server("web", "--no_use_local_storage", directory) as server:
        assert requests.get(f"{server.url}/list-apps", timeout=30).json() == expected_apps


@pytest.mark.parametrize(
    ("agent", "expected_request_count"),
    [("weather_agent", 1), ("weather_writer_agent", 1), ("multi_tool_agent", 0)],
)
def test_prefetch_runs_only_in_weather_agents(serve, service, agent, expected_request_count):
    serve(GeminiServer("No call.", delay=1.0))
    run_adk_chat(agent, "What time is it in Tokyo?")
    assert len(service.requests) == expected_request_count
