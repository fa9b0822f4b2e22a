"""Plan for a pipeline step, whose task is in its instruction and whose input is earlier output."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from weatherkit.core.call_tracker import get_call_tracker
from weatherkit.models.local import generation, messages
from weatherkit.models.local.agent_spec import TRANSFER_TOOL, AgentSpec
from weatherkit.models.local.examples import EXAMPLE_LINE
from weatherkit.models.local.generation.figures import find_reports
from weatherkit.models.local.planning import intent
from weatherkit.models.local.planning.planner import StepInput, plan_step
from weatherkit.models.local.planning.prompt import is_too_long
from weatherkit.models.local.transcript import Call, Step, TranscriptTurn, is_document
from weatherkit.turn import this_turn

if TYPE_CHECKING:
    from weatherkit.models.local.runtime.engine import Engine

MAX_TASK_CHARACTERS = 400


def is_pipeline_step(turn: TranscriptTurn) -> bool:
    """Return whether the agent is a step. Without guards, another agent's reply shows it."""
    follows_reply = any(reply.agent for reply in turn.replies)
    was_transferred = any(call.name == TRANSFER_TOOL for call in turn.calls)
    return get_call_tracker().is_pipeline_step or (follows_reply and not was_transferred)


def plan_pipeline_step(engine: Engine, agent: AgentSpec, turns: list[TranscriptTurn]) -> Step:
    """Plan as if the user had typed the step's task, with its input text set apart as RESULTS."""
    turn, task = turns[-1], EXAMPLE_LINE.sub("", agent.instruction)
    # A Workflow passes a node its input as the user's message.
    is_input = bool(find_reports(turn.message)) or is_too_long(turn.message)
    message = "" if is_input else turn.message
    if agent.tools and not any(tool.parameters for tool in agent.tools.values()):
        return Step([] if turn.active_calls else _choose_plain_calls(engine, agent, turn, message))

    replies = [reply.text for reply in turn.replies if reply.agent]
    stored = [value for value in this_turn().state.values() if isinstance(value, str)]
    quoted = [t for t in dict.fromkeys(replies + stored) if is_document(t) and t in task]
    inputs = sorted(quoted, key=task.index) or replies[-1:]
    inputs = inputs or ([turn.message] if is_input or "\n" in message else [])
    for text in quoted:
        task = task.replace(text, "")
    task = task.strip()[:MAX_TASK_CHARACTERS]

    own_calls = [*turn.inherited_calls, *turn.active_calls]
    request = replace(turn, message=f"{task} {message}".strip(), calls=own_calls, replies=[])
    history = turns[:-1]
    if replies:
        phrase = "" if is_document(replies[-1]) else replies[-1]
        other_calls = [call for call in turn.calls if call.agent]
        history.append(TranscriptTurn(f"{message} {phrase}".strip(), other_calls))
        request.message = task or message
    # Without guards, only the relayed calls and text show that an earlier step had no result.
    has_failed = get_call_tracker().follows_failed_step or any(
        call.agent and call.has_failed for call in turn.calls
    )
    results = [
        Call("", {}, {"error" if has_failed or messages.is_fixed_reply(text) else "report": text})
        for text in inputs
    ]
    return plan_step(engine, agent, [*history, request], StepInput(message, results))


def _choose_plain_calls(
    engine: Engine, agent: AgentSpec, turn: TranscriptTurn, message: str
) -> list[Call]:
    """Return the calls without arguments, such as exit_loop, that the instruction requires."""
    return [
        Call(tool.name, {})
        for tool in agent.tools.values()
        if generation.is_condition_met(engine, agent, turn, tool)
        and not (intent.may_change_data(engine, tool) and intent.is_refusal(engine, message))
    ]
