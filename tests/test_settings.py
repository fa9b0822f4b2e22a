"""Parsing of `.env` files, preferences, language detection and error formatting."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.commands import BIN, build_environment, run_command
from tests.shared import ROOT
from weatherkit import settings
from weatherkit.errors import SettingError, ToolError
from weatherkit.language import Text, detect_language
from weatherkit.models.config import resolve_model_config
from weatherkit.turn import Turn, use_turn


@pytest.fixture
def load_env_text():
    """Return a function that writes its text to `.env` and loads that."""

    def write_and_load(text):
        Path(".env").write_text(text, encoding="utf-8")
        del os.environ["ADK_DISABLE_LOAD_DOTENV"]
        settings.load_env()

    yield write_and_load
    os.environ["ADK_DISABLE_LOAD_DOTENV"] = "1"
    settings.load_env()


@pytest.mark.parametrize(
    "line",
    [
        '$env:GOOGLE_API_KEY="secret"',
        '"GOOGLE_API_KEY=secret"',
        "GOOGLE_API_KEY＝secret",
        "google_api_key=secret",
        "set GOOGLE_API_KEY=secret",
        'setx GOOGLE_API_KEY "secret"',
        "GOOGLE_API_KEY: secret",
        "GOOGLE_API_KEY：secret",
        'GOOGLE_API_KEY="secret',
        '"GOOGLE_API_KEY": "secret",',
        "- GOOGLE_API_KEY=secret",
        "OTHER='open\nGOOGLE_API_KEY=secret\nLAST='x'",
    ],
)
def test_malformed_line_error_names_line_and_variable(load_env_text, line):
    load_env_text(f"# keys\nUNITS=metric\n\n{line}\n")
    with pytest.raises(SettingError, match=r"\.env, line 4,.*GOOGLE_API_KEY=value") as failure:
        resolve_model_config()
    assert "secret" not in str(failure.value)


def test_unrelated_malformed_lines_are_ignored(load_env_text):
    load_env_text(
        "database_url=x\nmodel.path=y\nsource other.env\n# MODEL=z\nexport DEEPSEEK_API_KEY=k\n"
    )
    assert resolve_model_config().model.startswith("deepseek/")


def test_escaped_windows_path_raises_descriptive_error(load_env_text):
    load_env_text('REPORTS_DIR="C:\\temp\\reports"')
    with pytest.raises(SettingError, match=r"REPORTS_DIR.*leave the quotes out"):
        settings.get("REPORTS_DIR")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "gbk"])
def test_non_utf8_env_file_prints_one_line_error(encoding):
    Path(".env").write_text("HOME_CITY=北京\n", encoding=encoding)
    doctor = run_command("weatherkit", "doctor", ADK_DISABLE_LOAD_DOTENV="")
    assert (doctor.returncode, doctor.stdout) == (1, "")
    assert doctor.stderr.endswith("save it as UTF-8.\n")
    make = subprocess.run(
        ["make", "-f", ROOT / "Makefile", "-o", "x/.installed", "VENV=x", f"BIN={BIN}", "run"],
        env=build_environment(ADK_DISABLE_LOAD_DOTENV=""),
        capture_output=True,
        text=True,
    )
    assert doctor.stderr in make.stderr
    assert "Traceback" not in make.stderr


def test_user_state_overrides_environment_preference():
    os.environ["UNITS"] = "metric"
    assert settings.get_preference("UNITS") == ("UNITS", "metric")
    with use_turn(Turn(state={"user:units": " Imperial"})):
        assert settings.get_preference("UNITS") == ("user:units", "Imperial")


@pytest.mark.parametrize(
    "message",
    [
        *("保存到 weather.md", "存到 my-weather-report.txt", "Salt Lake City, Utah", "The Hague"),
        *("Gary, IN", "Rio de Janeiro, Brazil", "2", "ok", "weather.md", "What Cheer 的天气怎么样"),
        *("查一下 Salt Lake City", "转成 America/New_York", "Weather.MD 呢，存了没有"),
    ],
)
def test_neutral_message_keeps_chinese(message):
    assert detect_language("北京天气怎么样", message) == "zh"


@pytest.mark.parametrize(
    "message",
    [
        "And in Rome?",
        "Is it windy?",
        "北京 weather today",
        "Save it to 天气.md",
        "Any rain on Friday?",
    ],
)
def test_english_sentence_switches_language(message):
    assert detect_language("北京天气怎么样", message) == "en"


@pytest.mark.parametrize("value", ["<h1>Oslo</h1><img src=x>", "\\<b>", "![a](http://b/c)"])
def test_error_values_are_markdown_escaped(value):
    message = str(ToolError(Text("No {value!r}; 1 < 2.", ""), value=value))
    assert (message.count("<"), "](" in message) == (1, False)
