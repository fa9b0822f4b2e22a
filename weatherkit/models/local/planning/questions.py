"""Ask the user a question, interpret the reply, and resume the request that led to it."""

from __future__ import annotations

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from weatherkit.core.results import get_result_text
from weatherkit.models.local.agent_spec import AgentSpec, ToolSpec
from weatherkit.models.local.answers import format_data, shorten_text
from weatherkit.models.local.confirmation import format_confirmation, parse_confirmation
from weatherkit.models.local.grammar import build_choice_rule
from weatherkit.models.local.planning import prompt
from weatherkit.models.local.planning.grounding import Evidence, contains_value
from weatherkit.models.local.transcript import (
    FOLLOW_UP_SEPARATOR,
    Call,
    Question,
    Step,
    TranscriptTurn,
    is_document,
    list_calls,
)

if TYPE_CHECKING:
    from weatherkit.models.local.runtime.engine import Engine

Arguments = dict[str, Any]

OWN_WORDS, NO_ANSWER = "own words", "no answer"
MAX_LINE_CHARACTERS = 200
MAX_CHOICES = 20


def ask_confirmation(calls: list[Call], evidence: Evidence) -> Step:
    """Return a step that shows `calls`, with the records that their ids came from, and asks."""
    descriptions = []
    for call in calls:
        unstated = (v for v in call.args.values() if not contains_value(evidence.request, v))
        records = filter(None, (evidence.find_record(v) for v in unstated if not is_document(v)))
        notes = dict.fromkeys(shorten_text(format_data(record)) for record in records)
        args = {name: _preview_value(value) for name, value in call.args.items()}
        descriptions.append((call.name, args, notes))
    return Step(text=format_confirmation(descriptions), question=Question(calls))


def relay_confirmation(agent: AgentSpec, call: Call) -> Question | None:
    """If the agent tool of `call` asked for confirmation, return the call that relays a yes."""
    if call.name not in agent.tools or not agent.tools[call.name].is_agent:
        return None
    line = get_result_text(call.result or {}).rpartition("\n")[2]
    request = f"{line}{FOLLOW_UP_SEPARATOR}yes"
    return Question([Call(call.name, {"request": request})]) if parse_confirmation(line) else None


def answer_tool_questions(
    engine: Engine,
    agent: AgentSpec,
    turns: list[TranscriptTurn],
    decode_answer: Callable[[ToolSpec], Arguments],
) -> tuple[list[Call], int]:
    """If the message answers a tool's question, return the calls to repeat with the answer.

    Also return how many turns they come from: the same question may have held up several.
    `decode_answer` returns the arguments that the message gives for a tool.
    """
    questions = _find_tool_questions(agent, turns[-2])
    waiting = list(
        takewhile(lambda turn: questions.keys() & _find_tool_questions(agent, turn), turns[-2::-1])
    )[::-1]
    # Reads since the last completed write are repeated, so that the answer is complete.
    calls: list[Call] = []
    for call in (call for call in list_calls(waiting) if call.name in agent.tools):
        if call.has_failed or agent.tools[call.name].is_read_only:
            calls.append(call)
        else:
            calls = [other for other in calls if other.has_failed]
    is_answered = False
    for question, failed in questions.items():
        tool, choices = agent.tools[failed.name], _get_choices(failed)
        picks = classify_reply(engine, turns, question, choices)
        if picks:
            name = _find_ambiguous_parameter(tool, failed, choices[0])
            changes = [{name: choices[index]} for index in picks]
        elif picks is not None and not is_answered and (given := decode_answer(tool)):
            # The question may list full names: "Illinois" then means "Springfield, Illinois".
            joined = {name: f"{failed.args.get(name)}, {value}" for name, value in given.items()}
            changes = [given | {n: text for n, text in joined.items() if text in question}]
        else:
            continue
        is_answered = True
        calls = [_amend_call(agent, call, failed, change) for call in calls for change in changes]
    unique = [call for index, call in enumerate(calls) if call not in calls[:index]]
    return unique if is_answered else [], len(waiting)


def classify_reply(
    engine: Engine, turns: list[TranscriptTurn], question: str, choices: list[str]
) -> list[int] | None:
    """Return the indexes of the `choices` that the message picks.

    The list is empty for an answer in the user's own words. None means that it is no answer.
    """
    numbers = [str(number) for number in range(1, len(choices) + 1)]
    lines = [
        f"Request: {turns[-2].message}",
        f"Question: {'Which do you mean?' if choices else question}",
        *(f"{number}. {choice}" for number, choice in zip(numbers, choices, strict=True)),
        f"Reply: {turns[-1].message}",
        "Meaning:",
    ]
    engine.start_task(prefix := prompt.load_prompt("replies") + "\n")
    rule = build_choice_rule([OWN_WORDS, NO_ANSWER])
    if number := build_choice_rule(numbers):
        rule += f' | "choice " ({number}) (", " ({number}))*'
    text = "\n".join(prompt.collapse_whitespace(line)[:MAX_LINE_CHARACTERS] for line in lines)
    output, _ = engine.decode(prefix + text, rf'start: " " ({rule}) "\n\n"')
    if not output or NO_ANSWER in output:
        return None
    return sorted({int(digits) - 1 for digits in re.findall(r"\d+", output)})


def _preview_value(value: object) -> object:
    """Return `value`, or if it is a long text, its start and an ellipsis."""
    if not isinstance(value, str) or (line := shorten_text(value)) == value:
        return value
    return f"{line.removesuffix('…')}…"


def _find_tool_questions(agent: AgentSpec, turn: TranscriptTurn) -> dict[str, Call]:
    """Return the failed calls that offer choices or ask something, by the text of their error."""
    failed = (call for call in turn.calls if call.has_failed and call.name in agent.tools)
    errors = {get_result_text(call.result or {}): call for call in failed if not call.agent}
    return {t: call for t, call in errors.items() if _get_choices(call) or re.search("[?？]", t)}


def _get_choices(call: Call) -> list[str]:
    """Return the choices that the result of `call` offers."""
    result = call.result or {}
    choices = (result.get("structuredContent") or result).get("choices")  # the first is MCP's
    return [*map(str, choices[:MAX_CHOICES])] if isinstance(choices, list) else []


def _find_ambiguous_parameter(tool: ToolSpec, call: Call, choice: str) -> str:
    """Return the parameter that `choice` fits best, since the result does not name it."""

    def measure_fit(name: str) -> tuple[bool, bool, float]:
        value = str(call.args.get(name, ""))
        return (
            tool.parse_argument(name, choice) is not None,
            bool(value) and contains_value(get_result_text(call.result or {}), value),
            SequenceMatcher(None, value.lower(), choice.lower()).ratio(),
        )

    return max(tool.parameters, key=measure_fit, default="")


def _amend_call(agent: AgentSpec, call: Call, failed: Call, change: Arguments) -> Call:
    """Apply `change` to each argument of `call` that has the value that `failed` had."""
    names = [name for name in change if name in agent.tools[call.name].parameters]
    changed = {name: change[name] for name in names if call.args.get(name) == failed.args.get(name)}
    return Call(call.name, call.args | changed)
