"""The text that the model continues: requests as Python comments, each followed by its calls.

A small model is poor at declining and good at naming. So the general examples make up a function
for any request, and a request is off topic when the model would make one up again.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from weatherkit.core.results import to_json
from weatherkit.models.local.agent_spec import TRANSFER_TOOL, AgentSpec, Schema, ToolSpec
from weatherkit.models.local.answers import unwrap_result
from weatherkit.models.local.examples import ExampleChat, parse_examples
from weatherkit.models.local.planning.grounding import extract_terms, split_records
from weatherkit.models.local.transcript import (
    RESULTS,
    Call,
    TranscriptTurn,
    is_document,
    list_calls,
)

NO_TOOL = "other_request()"
PYTHON_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
MAX_MESSAGE_BYTES = 1000  # a token is at least a byte, so this is checked before the model loads
MAX_RESULT_CHARACTERS = 400
MAX_HISTORY_MESSAGE_CHARACTERS = 200
MAX_HISTORY_CALLS = 8  # of one turn
MAX_HISTORY_TURNS = 2  # with calls: "Which is warmer?" refers to more than the last one


@cache
def load_prompt(name: str) -> str:
    """Return the text of prompts/<name>.txt."""
    return (Path(__file__).with_name("prompts") / f"{name}.txt").read_text(encoding="utf-8")


def build_prefix(agent: AgentSpec) -> str:
    """Return the start of every prompt for `agent`. All agents share what precedes the stubs."""
    general = [format_chat(chat, {}) for chat in _load_general_examples()]
    own = [format_chat(chat, agent.tools) for chat in agent.examples]
    # As many general examples as own ones are interleaved, or every request would seem on topic.
    split = max(len(general) - len(own), 0)
    interleaved = sorted(
        ((index + 0.5) / len(chats), chat)
        for chats in (general[split:], own)
        for index, chat in enumerate(chats)
    )
    stubs = ["\n# More functions:\n", *map(_format_stub, agent.tools.values()), "\n"]
    shared = [load_prompt("chains"), *general[:split]]
    return "".join([*shared, *stubs, *(chat for _, chat in interleaved)])


def select_history(turns: list[TranscriptTurn]) -> list[TranscriptTurn]:
    """Return the earlier turns that a follow-up may build on, shortened."""
    history = []
    for turn in turns[:-1]:
        # After small talk, the model would take the next message for a new request.
        if turn.message and not turn.is_small_talk:
            calls = [call for call in turn.calls if call.name != TRANSFER_TOOL]
            calls += turn.question.calls if turn.question else []
            message = turn.message[:MAX_HISTORY_MESSAGE_CHARACTERS]
            history.append(replace(turn, message=message, calls=calls[-MAX_HISTORY_CALLS:]))
    with_arguments = [
        turn for turn in history if any(c.args and not takes_document(c) for c in turn.calls)
    ]
    kept = {id(turn) for turn in with_arguments[-MAX_HISTORY_TURNS:] + history[-1:]}
    return [turn for turn in history if id(turn) in kept]


def format_conversation(agent: AgentSpec, history: list[TranscriptTurn], message: str) -> str:
    """Return `history` with its results, and then `message`, whose calls come next."""
    recent = join_recent_messages(history, message)
    turns = [_format_message(t.message) + format_calls(agent, t.calls, recent) for t in history]
    turns = [text if text.count("\n") > 1 else f"{text}{NO_TOOL}\n" for text in turns]
    # Asked "Oslo and Lima?" after "Oslo?", the model would skip Oslo as done, so it is masked.
    # A message that also names a value of an older turn is about what was done: no mask then.
    repeated = {text for text in list_text_values(history) if len(text) > 1 and text in message}
    if history and repeated <= {*list_text_values(history[-1:])} and "\n# ->" not in turns[-1]:
        for text in sorted(repeated):
            turns[-1] = re.sub(rf"(?<![a-z_]){re.escape(text)}(?![a-z_=(])", "...", turns[-1])
    return join_turns([*turns, _format_message(message)])


def join_recent_messages(history: list[TranscriptTurn], message: str) -> str:
    """Return `message` after the one before it, which names the record that "it" refers to."""
    return " ".join([*(turn.message for turn in history[-1:]), message])


def format_calls(agent: AgentSpec, calls: list[Call], message: str) -> str:
    """Return one line for each call, and one for each result that a later call could use."""
    lines = []
    for call in calls:
        lines.append(format_call(call, agent.tools, message))
        if call.result is not None and is_result_shown(agent, call):
            lines.append(f"# -> {_format_result(unwrap_result(call.result), message)}")
    return "".join(f"{line}\n" for line in lines)


def is_result_shown(agent: AgentSpec, call: Call) -> bool:
    """Return whether the model reads the result of `call`, which takes about a second.

    It does not if the tool parses the user's words or stores a document, and every tool of the
    agent has examples: those then show all that can follow.
    """
    tool = agent.tools.get(call.name)
    is_final = takes_document(call) or (tool and any(map(tool.has_parser, tool.parameters)))
    return not (is_final and all(map(agent.has_example, agent.tools)))


def format_call(call: Call, tools: Mapping[str, ToolSpec], message: str = "") -> str:
    """Return `call` as the model writes it, with None for each omitted argument."""
    names = tools[call.name].parameters if call.name in tools else call.args
    arguments = (f"{name}={format_value(call.args.get(name), message)}" for name in names)
    return f"{call.name}({', '.join(arguments)})"


def format_value(value: object, message: str = "") -> str:
    """Return an argument as Python code. Long text is RESULTS, unless it quotes `message`."""
    if value is RESULTS or (is_document(value) and str(value).lower() not in message.lower()):
        return "RESULTS"
    return repr(value) if isinstance(value, bool | None) else to_json(value)


def format_chat(chat: ExampleChat, tools: Mapping[str, ToolSpec]) -> str:
    """Return an example chat as the model would continue it."""
    lines = ([format_call(call, tools) for call in turn.calls] or [NO_TOOL] for turn in chat)
    turns = zip(chat, lines, strict=True)
    return join_turns(["\n".join([turn.message, *calls, ""]) for turn, calls in turns])


def join_turns(turns: list[str]) -> str:
    """Join formatted turns as a request and its follow-ups."""
    return "# Request: " + "# Follow-up: ".join(turns)


def list_text_values(turns: list[TranscriptTurn]) -> list[str]:
    """Return the short text arguments of the calls in `turns`."""
    values = (value for call in list_calls(turns) for value in call.args.values())
    return [value for value in values if isinstance(value, str) and not is_document(value)]


def takes_document(call: Call) -> bool:
    """Return whether an argument of `call` is RESULTS or the text that it stood for."""
    return any(map(is_document, call.args.values()))


def is_too_long(message: str) -> bool:
    """Return whether `message` exceeds MAX_MESSAGE_BYTES."""
    return len(message.encode()) > MAX_MESSAGE_BYTES


def collapse_whitespace(text: str) -> str:
    """Return `text` on one line, so that it cannot add a line to a prompt."""
    return " ".join(text.split())


@cache
def _load_general_examples() -> list[ExampleChat]:
    """Return the example chats that every agent's prompt starts with."""
    return parse_examples(load_prompt("calls"))


def _format_message(message: str) -> str:
    """Return `message` as one line of the prompt."""
    return f"{collapse_whitespace(message)}\n"


def _format_result(data: object, message: str) -> str:
    """Return `data` as JSON. If it must be cut, records that match `message` come first."""
    if len(text := to_json(data)) > MAX_RESULT_CHARACTERS:
        terms = extract_terms(message)
        records = sorted(split_records(data), key=lambda r: -len(extract_terms(r) & terms))
        text = f"{', '.join(map(to_json, records))[:MAX_RESULT_CHARACTERS]}..."
    return text.encode(errors="replace").decode()


def _format_stub(tool: ToolSpec) -> str:
    """Return `tool` as a Python signature and docstring."""
    parameters = (
        f"{name}: {_format_type(tool, schema)}{'' if name in tool.required else ' = None'}"
        for name, schema in tool.parameters.items()
    )
    description = collapse_whitespace(tool.description)
    return f'\ndef {tool.name}({", ".join(parameters)}):\n    """{description}"""\n'


def _format_type(tool: ToolSpec, schema: Schema, depth: int = 0) -> str:
    """Return the JSON `schema` as a Python type annotation."""
    names = []
    for option in tool.resolve_types(schema):
        if "enum" in option:
            names.append(f"Literal{to_json(option['enum'])}")
        elif option.get("type") == "array" and depth < 3:  # a schema may be recursive
            names.append(f"list[{_format_type(tool, option.get('items', {}), depth + 1)}]")
        elif "properties" in option and depth < 3:
            fields = option["properties"].items()
            pairs = (f'"{key}": {_format_type(tool, value, depth + 1)}' for key, value in fields)
            names.append(f"{{{', '.join(pairs)}}}")
        else:
            names.append(PYTHON_TYPES.get(option.get("type", ""), "dict"))
    return " | ".join(names)
