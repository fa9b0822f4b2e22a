"""pure_function_calling/minimal.py, copied out of the checkout and run against loopback Gemini."""

import ast
import re
import shutil
import sys
from datetime import date

import pytest

from pure_function_calling import minimal
from tests.commands import run_command
from tests.servers.base import Reply
from tests.servers.models import THOUGHT, GeminiServer, call, make_error_reply
from tests.shared import ROOT
from weatherkit.models.config import DEFAULT_MODELS

SCRIPT_PATH = ROOT / "pure_function_calling/minimal.py"


def run_copied_script(*arguments):
    return run_command("python", shutil.copy(SCRIPT_PATH, "minimal.py"), *arguments)


def test_script_is_short_and_imports_only_google_genai():
    source = SCRIPT_PATH.read_text(encoding="utf-8")
    modules = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            modules |= {prefix + alias.name for alias in node.names}
    third_party = {name for name in modules if name.split(".")[0] not in sys.stdlib_module_names}
    assert {".".join(name.split(".")[:2]) for name in third_party} == {"google.genai"}
    assert len(source.splitlines()) <= 80
    assert re.findall(r"# (\d)\. ", source) == list("12345")


def test_script_uses_the_default_gemini_model():
    assert DEFAULT_MODELS["GOOGLE_API_KEY"] == minimal.MODEL


def test_first_result_becomes_the_second_call_argument(serve):
    model = serve(
        GeminiServer(
            [call("get_today")],
            lambda results: [call("count_days", start=results[0]["output"], end="2999-01-01")],
            lambda results: f"{results[0]['output']} days.",
        )
    )
    result = run_copied_script("How long until 2999?")
    assert (result.returncode, result.stderr, model.rejections) == (0, "", [])
    today = date.fromisoformat(model.get_latest_results(model.requests[1].json)[0]["output"])
    assert result.stdout.splitlines()[-1] == f"{(date(2999, 1, 1) - today).days} days."
    assert THOUGHT not in result.stdout
    assert model.get_question(model.requests[0].json) == "How long until 2999?"


def test_invalid_calls_return_error_results_to_the_model(serve):
    invalid_calls = [call("get_year"), call("count_days", start="soon", end="2030-01-01")]
    model = serve(GeminiServer(invalid_calls, "Sorry."))
    assert run_copied_script().returncode == 0
    unknown_tool, invalid_date = model.get_latest_results(model.requests[1].json)
    assert "get_year" in unknown_tool["error"]
    assert "soon" in invalid_date["error"]


@pytest.mark.parametrize(
    ("step", "expected_text"),
    [
        ([call("get_today")], "No answer after 10 model calls"),
        (make_error_reply(400, "API key not valid."), "HTTP 400: API key not valid."),
        (Reply({"promptFeedback": {"blockReason": "SAFETY"}}), "empty or blocked"),
    ],
)
def test_failure_prints_one_line_and_exits_non_zero(serve, step, expected_text):
    serve(GeminiServer(step))
    result = run_copied_script()
    (line,) = result.stderr.splitlines()
    assert expected_text in line
    assert result.returncode == 1


def test_missing_key_points_to_the_keyless_command():
    result = run_copied_script("Hello")
    (line,) = (result.stdout + result.stderr).splitlines()
    assert "python -m pure_function_calling" in line
