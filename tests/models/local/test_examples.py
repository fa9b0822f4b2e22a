"""The examples that the embedded model is shown."""

import re

import pytest
from google.adk.models import LlmRequest
from google.adk.tools import FunctionTool

from benchmarks.rows import load_all_rows, load_rows
from tests.models.local.scripted_agents import (
    look,
    save,
)
from tests.shared import ROOT
from weatherkit.errors import SettingError
from weatherkit.models.local.agent_spec import parse_agent_spec
from weatherkit.models.local.answers import format_capabilities
from weatherkit.models.local.examples import load_examples, parse_examples
from weatherkit.models.local.planning import prompt
from weatherkit.models.local.transcript import RESULTS, Call, TranscriptTurn
from weatherkit.tools import get_current_time, get_weather

PROMPTS = ROOT / "weatherkit/models/local/planning/prompts"
FILES = [*ROOT.glob("*/examples.txt"), PROMPTS / "calls.txt"]


def build_agent_spec(tools, file=None, instruction=""):
    request = LlmRequest(config={"system_instruction": instruction})
    request.append_tools([FunctionTool(item) for item in tools])
    return parse_agent_spec(request, file)


def test_examples_are_read_from_an_instruction():
    instruction = """
        Turn a -> b(c) into prose.
        Rename x -> y(z)
        Keep Oslo -> look(city="Oslo"); then save(content=RESULTS)
          sing -> no tool
    """
    keep = TranscriptTurn(
        "Keep Oslo", [Call("look", {"city": "Oslo"}), Call("save", {"content": RESULTS})]
    )
    assert build_agent_spec([look, save], instruction=instruction).examples == [
        [keep, TranscriptTurn("sing")]
    ]


def test_agent_takes_from_a_shared_file_only_what_its_tools_can_do(tmp_path):
    (file := tmp_path / "examples.txt").write_text(
        'Oslo? -> look(city="Oslo")\n  keep it -> save(content=RESULTS)\n'
        '  Lima? -> look(city="Lima")\nNote this -> save(content="this")\nSing -> no tool\n',
        encoding="utf-8-sig",
    )
    chats = build_agent_spec([look], file).examples
    assert [[turn.message for turn in chat] for chat in chats] == [["Oslo?"], ["Sing"]]


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.parent.name)
def test_every_line_of_our_example_files_is_parsed(file):
    text = file.read_text(encoding="utf-8")
    assert sum(map(len, parse_examples(text))) == text.count(" -> ") > 0


def test_no_example_is_a_scored_message():
    lines = [
        line
        for file in {*FILES, *PROMPTS.iterdir()}
        for line in file.read_text("utf-8").split("\n")
    ]
    examples = [line.partition(" -> ")[0].rpartition(": ")[2] for line in lines]
    examples += [match[1] for line in lines if (match := re.match(r'(?:In )?"(.*?)"', line))]
    rows = [*load_all_rows(), *load_rows(ROOT / "benchmarks/write_probes.jsonl")]
    shown, scored = (
        {text.strip(" ?？.!").lower() for text in texts}
        for texts in (examples, [turn for row in rows for turn in row["turns"]])
    )
    # A few words, such as "and tomorrow", are in any conversation.
    assert {text for text in shown & scored if len(text.encode()) > 12} == set()


def test_repeated_value_is_masked_in_the_previous_turn():
    before = [TranscriptTurn("Oslo?", [Call("look", {"city": "Oslo"})])]
    assert (
        prompt.format_conversation(build_agent_spec([look]), before, "Oslo and Lima?").count("Oslo")
        == 1
    )


def test_capabilities_are_the_tool_descriptions_and_not_the_examples():
    agent_spec = build_agent_spec([get_current_time, look], ROOT / "multi_tool_agent/examples.txt")
    assert format_capabilities(agent_spec).splitlines()[1:] == [
        "- Get the current time and date in a city.",
        "- Look at the sky.",
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "  \n"),
        ("\n  ", "\n\t"),
        ("\n", "\r\n"),
        (" -> ", "\t->\t"),
        ("\n", "\n\n# x\n"),
        (" ", "\xa0"),
    ],
)
def test_whitespace_and_comments_do_not_change_the_examples(tmp_path, old, new):
    original = ROOT / "weather_writer_agent/examples.txt"
    (file := tmp_path / "a.txt").write_bytes(original.read_text("utf-8").replace(old, new).encode())
    assert load_examples(file) == load_examples(original)


@pytest.mark.parametrize(
    ("content", "message"),
    [(b'Oslo? -> look(city="Oslo")\nLima? -> look(Lima)', "line 2"), (b"\xff\xfe", "not UTF-8")],
)
def test_unreadable_example_file_names_the_cause(tmp_path, content, message):
    (file := tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(SettingError, match=message):
        load_examples(file)


def test_agents_share_the_prompt_before_their_tools():
    first, second = (prompt.build_prefix(build_agent_spec([tool])) for tool in (look, get_weather))
    assert first.partition("def look")[0] == second.partition("def get_weather")[0]
    assert len(first.partition("def look")[2]) < 100
