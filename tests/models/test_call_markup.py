"""A reply whose whole text is a call to a declared tool is a malformed call, not an answer."""

import pytest
from google.genai import types

from tests.conversation import run_turn
from tests.models.helpers import TAX, make_text_step
from tests.servers.models import OpenAIServer, retell
from weatherkit.errors import ModelError
from weatherkit.models.replies import StreamNormalizer, validate_reply
from weatherkit.tools import calculate_tax

TOOL_NAMES = ["calculate_tax", "get_time"]
JSON_CALL = '{"name": "calculate_tax", "parameters": {"income": "200k", "bonus": null}}'


@pytest.mark.parametrize(
    "text",
    [
        JSON_CALL,
        f"```json\n{JSON_CALL}\n```",
        f" [{JSON_CALL}, {JSON_CALL}]\n",
        f"{JSON_CALL}; {JSON_CALL}",
        f'{{"type": "function", "function": {JSON_CALL}}}',
        '{"parameters": {"income": "1"}, "name": "calculate_tax"}',
        '{"tool": "get_time", "args": {}}',
        '{"get_time": {"city": "Oslo"}}',
        '{"name": "functions.get_time", "params": {}}',
        JSON_CALL[:-1],
        f"{JSON_CALL}}}",
        f"{JSON_CALL}<|eom_id|>",
        f"~~~json\n{JSON_CALL}\n~~~",
        f"```json\n{JSON_CALL}\n```\n```json\n{JSON_CALL}\n```",
        '`calculate_tax(income="200k")`',
        "tool_code\nprint(default_api.get_time())",
        'calculate_tax[ARGS]{"income": "200k"}',
        'call:calculate_tax{income:"200k"}',
        'functions.calculate_tax:0 {"income": "200k"}',
        '[calculate_tax(income="200k"), get_time()]',
        'calculate_tax(income="200k")',
        'print(default_api.calculate_tax(income="200k"))',
        '```tool_code\nprint(default_api.calculate_tax(income="200k"))\n```',
    ],
)
def test_untagged_call_is_malformed_and_never_streamed(text):
    with pytest.raises(ModelError) as raised:
        validate_reply([types.Part(text=text)], "STOP", TOOL_NAMES)
    assert raised.value.code == "MALFORMED_FUNCTION_CALL"
    normalizer = StreamNormalizer(TOOL_NAMES)
    assert not any(normalizer.normalize_part(types.Part(text=character)) for character in text)


@pytest.mark.parametrize(
    "text",
    [
        "calculate_tax",
        "calculate_tax(income) returns the tax (in yuan)",
        'Call it as `calculate_tax(income="200k")`.',
        f"Send this:\n```json\n{JSON_CALL}\n```",
        '{"name": "Ada", "parameters": {"tool": "calculate_tax"}}',
        '{"name": "calculate_tax", "description": "Tax.", "parameters": {}}',
        '{"name": "calculate_tax"}',
        '{"calculate_tax": "Computes the tax."}',
        "`calculate_tax`",
        f"{JSON_CALL} is the request.",
        'other_tool(income="calculate_tax")',
        "```python\ntax = calculate_tax(1)\nprint(tax)\n```",
        "[" * 5000 + "calculate_tax",
    ],
)
def test_other_text_is_an_answer_and_is_streamed_completely(text):
    parts = [types.Part(text=text)]
    validate_reply(parts, "STOP", TOOL_NAMES)
    normalizer = StreamNormalizer(TOOL_NAMES)
    chunks = (types.Part(text=text[start : start + 7]) for start in range(0, len(text), 7))
    emitted = "".join(part.text for chunk in chunks for part in normalizer.normalize_part(chunk))
    assert emitted + normalizer.get_withheld_text(parts) == text


@pytest.mark.parametrize("text", ["can ", "北京", '{"days": [' + "1, " * 40])
def test_text_that_cannot_become_a_call_is_streamed_at_once(text):
    (part,) = StreamNormalizer(TOOL_NAMES).normalize_part(types.Part(text=text))
    assert part.text == text


def test_untagged_call_is_retried(provider, run_chat):
    server = provider()
    server.steps = [make_text_step(server, JSON_CALL[:9], JSON_CALL[9:]), [TAX], retell]
    (turn,) = run_chat("Tax?")
    assert "11,480" in turn.text
    assert "parameters" not in turn.shown


def test_partial_events_include_text_that_was_withheld(serve):
    serve(OpenAIServer('{"tax": 1}'))
    turn = run_turn(tools=[calculate_tax], stream=True)
    partial_events = [event for event in turn.events if event.partial and event.content]
    parts = [part for event in partial_events for part in event.content.parts if not part.thought]
    assert "".join(part.text for part in parts) == '{"tax": 1}'
