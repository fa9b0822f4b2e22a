"""Generate text for an agent without tools, and JSON for one with an output schema."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any

from weatherkit.core.results import get_result_text, to_json
from weatherkit.errors import ModelError
from weatherkit.language import Text
from weatherkit.models.local.agent_spec import TRANSFER_TOOL, AgentSpec, Schema, ToolSpec
from weatherkit.models.local.generation.chat import build_chat_prompt
from weatherkit.models.local.generation.figures import FigureFilter, find_reports, remove_figures
from weatherkit.models.local.grammar import build_json_rule
from weatherkit.models.local.runtime import TokenLimitError
from weatherkit.models.local.transcript import Reply, TranscriptTurn, list_calls
from weatherkit.turn import this_turn

if TYPE_CHECKING:
    from weatherkit.models.local.runtime.engine import Engine

MAX_OUTPUT_TOKENS = 768
YES_RATIO = 0.12  # against No, which the model favours

NO_LIVE_DATA = (
    "You cannot look anything up. If asked for current data that you were not given, say so."
)
NO_FIGURES = "Add no figures of your own."
NO_JSON = Text(
    "The embedded model could not fill in the output schema from this conversation; "
    "give it more to go on, or set a key to use a hosted model.",
    "内置模型无法根据这段对话填写输出结构，请补充信息，或设置密钥以使用在线模型。",
)


def generate_text(
    engine: "Engine", agent: AgentSpec, turns: list[TranscriptTurn], max_tokens: int | None
) -> Iterator[str]:
    """Yield the reply in chunks, without any figure that the model made up from a result."""
    reports, current = _list_current_reports(agent, turns[-1]), turns[-1]
    instruction = _remove_instruction_figures(agent, turns)
    shown = [_remove_reply_figures(item, bool(_list_reports([item]))) for item in turns[:-1]]
    shown.append(_remove_reply_figures(current, bool(reports)))
    if find_reports(current.message):  # a workflow's node has its input as the user's message
        shown[-1].message = remove_figures(current.message)
    text = build_chat_prompt(engine, instruction, shown, NO_FIGURES if reports else NO_LIVE_DATA)
    chunks = engine.generate(text, max_tokens or MAX_OUTPUT_TOKENS)
    figure_filter = FigureFilter(reports, f"{instruction}\n{shown[-1].message}")
    yield from figure_filter.filter_text(chunks) if reports else chunks


def generate_json(
    engine: "Engine", agent: AgentSpec, turns: list[TranscriptTurn], schema: Schema
) -> Any:
    """Return a value that fits `schema`. Raise ModelError if the conversation provides none."""
    reports = _list_current_reports(agent, turns[-1]) or (
        _list_reports(turns)[-1:] if agent.tools else []
    )
    request = f"{_remove_instruction_figures(agent, turns)}\n{turns[-1].message}"
    figure_filter, is_restricted = FigureFilter(reports, request), reports or agent.tools
    rule = f"Answer in JSON with this schema: {to_json(schema)}"
    rule += "\nKeep text short, and put no measurements in it." if reports else ""
    text = build_chat_prompt(engine, agent.instruction, turns, rule)
    output_schema = figure_filter.restrict_numbers(schema) if is_restricted else schema
    grammar = f"start: {build_json_rule(output_schema)}"
    try:
        value = json.loads("".join(engine.generate(text, MAX_OUTPUT_TOKENS, grammar)))
    except (TokenLimitError, ValueError) as error:  # ValueError: no JSON fits the grammar
        raise ModelError("NO_JSON", NO_JSON) from error
    return figure_filter.filter_json(value) if reports else value


def generate_outcome(
    engine: "Engine", agent: AgentSpec, turns: list[TranscriptTurn], finish: ToolSpec, answer: str
) -> Any:
    """Return the arguments of `finish`: the answer itself, if it takes a single text."""
    if answer and list(finish.parameters) == ["result"] and finish.accepts_text("result"):
        return {"result": answer}
    schema = {"type": "object", "properties": finish.parameters, "required": finish.required}
    return generate_json(engine, agent, turns, schema | {"$defs": finish.definitions})


def is_condition_met(
    engine: "Engine", agent: AgentSpec, current: TranscriptTurn, tool: ToolSpec
) -> bool:
    """Return whether the instruction calls for `tool`, which has no parameters."""
    question = f"Is the condition for calling {tool.name} met? Answer Yes or No."
    latest = replace(current, replies=[reply for reply in current.replies if reply.agent][-1:])
    text = build_chat_prompt(engine, agent.instruction, [latest], question)
    return engine.score(text, "Yes") > engine.score(text, "No") * YES_RATIO


def _list_reports(turns: list[TranscriptTurn]) -> list[str]:
    """Return the text of each tool result in `turns`, except those of transfers."""
    return [
        get_result_text(c.result) for c in list_calls(turns) if c.result and c.name != TRANSFER_TOOL
    ]


def _list_current_reports(agent: AgentSpec, current: TranscriptTurn) -> list[str]:
    """Return the reports of the `current` turn.

    A step that receives no history has them in its instruction or its message.
    """
    texts = [agent.instruction, current.message, *(reply.text for reply in current.replies)]
    return _list_reports([current]) or list(dict.fromkeys(chain(*map(find_reports, texts))))


def _remove_instruction_figures(agent: AgentSpec, turns: list[TranscriptTurn]) -> str:
    """Remove the figures from the results and replies that {state} put in the instruction."""
    texts = _list_reports(turns)
    if reports := _list_current_reports(agent, turns[-1]):
        stored = (value for value in this_turn().state.values() if isinstance(value, str))
        texts += [*reports, *stored, *(reply.text for reply in turns[-1].replies)]
    instruction = agent.instruction or agent.description
    for text in sorted(texts, key=len, reverse=True):
        if " " in text or "\n" in text:  # or "3" would go from "in 3 lines" too
            instruction = instruction.replace(text, remove_figures(text))
    return instruction


def _remove_reply_figures(turn: TranscriptTurn, has_results: bool) -> TranscriptTurn:
    """Return `turn` without the figures in its replies if `has_results`, else unchanged."""
    replies = [Reply(remove_figures(item.text), item.agent) for item in turn.replies]
    return replace(turn, replies=replies if has_results else turn.replies)
