"""The docs' examples run, their links resolve, and they list every setting and error code."""

import json
import re
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from pure_function_calling.__main__ import main as manual_loop
from tests.commands import get_parts, run_adk_chat, run_command
from tests.servers.base import Reply
from tests.servers.models import GeminiServer, call, retell
from tests.shared import ROOT
from weatherkit.models.config import DEFAULT_MODELS
from weatherkit.models.model_errors import ERROR_MESSAGES

PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}
EXAMPLE_PATTERN = re.compile(r"```python\n(.*?)```(?:\s*```output\n(.*?)```)?", re.S)
EXAMPLES = [example for text in PAGES.values() for example in EXAMPLE_PATTERN.findall(text)]
MANUAL_TEXT = "".join(text for path, text in PAGES.items() if path.parent.name == "docs")
THIRD_PARTY_SETTINGS = {"ADK_DISABLE_LOAD_DOTENV", "XDG_CACHE_HOME"}


def write_agent(name, code):
    """Save `code` as the agent `name`, and return its directory."""
    Path(name).mkdir()
    Path(name, "agent.py").write_text(code, encoding="utf-8")
    return Path(name).resolve()


def write_dice_agent():
    """Save the first agent of docs/your-own-agent.md, and return its directory."""
    (code,) = [code for code, _ in EXAMPLES if "dice_agent" in code]
    return write_agent("dice_agent", code)


def matches_excerpt(actual, excerpt):
    """Return whether `excerpt` is `actual` with some keys omitted and "…" for any text or item."""
    if excerpt == "…":
        return True
    if isinstance(excerpt, dict):
        return all(key in actual and matches_excerpt(actual[key], excerpt[key]) for key in excerpt)
    if isinstance(excerpt, list):
        return len(actual) == len(excerpt) and all(map(matches_excerpt, actual, excerpt))
    return bool(re.fullmatch("(?s:.*)".join(map(re.escape, excerpt.split("…"))), actual))


def get_anchors(text):
    """Return the anchors that GitHub gives the headings of a Markdown page."""
    headings = re.findall(r"^#+ (.*)", re.sub(r"```.*?```", "", text, flags=re.S), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(("code", "output"), [example for example in EXAMPLES if example[1]])
def test_example_prints_the_documented_output(provider, capsys, code, output):
    def choose_step(question, results):
        city = question.rstrip("?").split()[-1]
        return retell if results else [call("get_current_time", city=city)]

    provider(choose=choose_step)
    sys.modules.pop("multi_tool_agent.agent", None)  # a cached module keeps its first provider
    exec(code, {})
    assert re.fullmatch(".*".join(map(re.escape, output.split("…"))), capsys.readouterr().out)


def test_dice_agent_runs_on_a_hosted_model(provider):
    provider([call("roll_die", sides=20)], retell)
    (turn,) = run_adk_chat(write_dice_agent(), "Roll a 20-sided die")
    assert re.fullmatch(r"You rolled \d+ of 20\.", get_parts(turn, "text")[-1])


def test_readme_agent_prints_the_documented_trace(serve):
    pattern = r'```python\n(.*?)```\s*```console\n\$ weatherkit trace (\w+) "(.*?)"\n(.*?)```'
    (example,) = {re.search(pattern, PAGES[path], re.S).groups() for path in ROOT.glob("README*")}
    code, name, question, trace = example
    serve(
        GeminiServer([call("get_weekday", day="2030-05-01")], lambda results: results[0]["result"])
    )
    output = run_command("weatherkit", "trace", write_agent(name, code), question).stdout
    assert re.findall(r"ms  (.*)", output) == re.findall(r"ms  (.*)", trace)


def test_tutorial_shows_the_requests_and_responses_that_the_command_prints(serve):
    page = PAGES[ROOT / "docs/tool-calling.md"]
    excerpts = [json.loads(block) for block in re.findall(r"```json\n(.*?)```", page, re.S)]
    answer = excerpts[-1]["candidates"][0]["content"]
    last_reply = Reply({"candidates": [{"content": answer, "finishReason": "STOP"}]})
    serve(GeminiServer([call("calculate_tax", income="200k")], last_reply))
    output = CliRunner().invoke(manual_loop, ["--show-requests", "Tax on 200k yuan?"]).stdout
    records = map(json.loads, re.findall(r"^\{$.*?^\}$", output, re.M | re.S))
    bodies = [message["body"] for record in records for message in record.values()]
    for body, excerpt in zip(bodies, excerpts, strict=True):
        assert matches_excerpt(body, excerpt), body


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve_to_files_and_headings(page):
    broken_links = []
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / name).resolve() if name else page
        if not target.exists() or (anchor and anchor not in get_anchors(PAGES.get(target, ""))):
            broken_links.append(f"{name}#{anchor}")
    assert broken_links == []


def test_architecture_names_functions_that_exist():
    pattern = r"`([\w/]+\.py)`: ((?:`\w+`(?:, )?)+)"
    references = re.findall(pattern, PAGES[ROOT / "docs/architecture.md"])
    assert references
    for path, names in references:
        source = (ROOT / "weatherkit" / path).read_text(encoding="utf-8")
        assert [name for name in re.findall(r"\w+", names) if f"def {name}(" not in source] == []


def test_every_setting_is_listed():
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("weatherkit/**/*.py"))
    getter = r"(?:\b(?:settings|environ|os)\.|(?<![.\w]))(?:_?get\w*|is_enabled)"  # not dict.get
    read_names = re.findall(getter + r'\(\s*"([A-Z][A-Z_]+)"', source)
    mentioned_names = re.findall(
        r"\b(?:GOOGLE|OPEN)[A-Z]*_[A-Z_]*(?:URL|KEY|BASE|USE_[A-Z]+)\b", source
    )
    settings = {*read_names, *mentioned_names, *DEFAULT_MODELS} - THIRD_PARTY_SETTINGS
    assert {"UNITS", "OPEN_METEO_AIR_URL", "MODEL_TIMEOUT"} <= settings
    example = (ROOT / ".env.example").read_text(encoding="utf-8")
    settings |= set(re.findall(r"^# ([A-Z_]+)=", example, re.M))
    assert [name for name in settings if not re.search(rf"\b{name}\b", example)] == []
    assert [name for name in settings if f"`{name}`" not in MANUAL_TEXT] == []


def test_default_models_and_error_codes_are_listed():
    rows = [f"| `{key}` | `{model}` |" for key, model in DEFAULT_MODELS.items()]
    assert [text for text in [*rows, *ERROR_MESSAGES] if text not in MANUAL_TEXT] == []
